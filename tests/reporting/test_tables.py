"""What the two commands and a session write and print."""

import csv
import io
import json
import os
import pty
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reporting.pictures import compile_latex
from reporting.sweeps import HOSTILE_NAMES, Sweep, random_sweep

from pytest_plannerbench.cli.main import main
from pytest_plannerbench.common import progress
from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.common.tables import Table, csv_of_columns, csv_text
from pytest_plannerbench.experiment.task import TRACKS
from pytest_plannerbench.reporting import load_rows
from pytest_plannerbench.reporting.session import build_all
from pytest_plannerbench.results.status import Status


def records(sweep, name="results"):
    return list(csv.DictReader(io.StringIO(sweep.read(f"analysis/{name}.csv"))))


def test_coverage_stands_beside_claims_and_supported_tasks(sweep):
    for number, status in enumerate(["SOLVED", "INVALID", "UNVERIFIED", "UNSUPPORTED", "TIMEOUT"]):
        sweep.add("A", f"d/p{number}", status)
    sweep.add("A", "e/p", track="numeric")
    text = build_all(sweep.save(), plots=False).text
    assert text.splitlines()[3].split() == ["A", "1/5", "1/1", "2/6", "33%", "4/6", "2/5"]
    summary = json.loads(sweep.read("analysis/summary.json"))["planners"]["A"]
    assert summary["per-track"] == {
        "classical": {"attempted": 5, "solved": 1},
        "numeric": {"attempted": 1, "solved": 1},
    }
    assert summary["status-counts"] == {"SOLVED": 2, "TIMEOUT": 1, "UNVERIFIED": 1, "UNSUPPORTED": 1, "INVALID": 1}


def test_failures_sort_by_name(sweep):
    for tag, status, seconds in [("c", "ERROR", 1), ("b", "TIMEOUT", 100), ("z", "SOLVED", 50)]:
        sweep.add(tag, "d/p", status, seconds=seconds)
    assert [line[0] for line in build_all(sweep.save(), plots=False).text.splitlines()[3:6]] == ["z", "b", "c"]


def test_every_table_says_that_validation_was_off(sweep):
    sweep.add("A", "d/p", validated=None)
    sweep.add("B", "d/p", run={"host": "there", "cpu_model": "6502"})
    assert sweep.report()["planners"]["A"]["solved"] == 1
    fragments = [path.read_text() for path in sweep.sandbox.report_dir.glob("*.tex")]
    assert len(fragments) == 7
    for phrase in ("plans not validated", "single run", "Mixed hardware"):
        assert all(phrase in text for text in [*fragments, sweep.read("report/results.txt")])


@pytest.mark.parametrize(
    ("model", "sentence"),
    [("Z80", "Hardware: 2 hosts (here, there) with the same CPU model"), (None, "Possibly mixed hardware: 2 hosts")],
)
def test_several_hosts_are_stated(sweep, model, sentence):
    sweep.add("A", "d/p")
    sweep.add("B", "d/p", run={"host": "there", "cpu_model": model})
    assert sentence in " ".join(sweep.report()["caveats"])


def test_the_terminal_gets_at_most_100_columns(sweep):
    for number, status in enumerate(list(Status)[:-1]):
        sweep.add("a-planner-with-a-name-of-forty-characters", f"d/p{number}", status)
    *lines, _, _ = build_all(sweep.save(), plots=False).text.splitlines()
    assert max(map(len, lines)) <= 100
    assert all(status in "".join(lines) for status in list(Status)[:-1])


def test_no_cell_starts_a_formula_and_no_name_moves_the_cursor(sweep, capsys):
    statistics = {"+name": "-2+3", "number": -2, "status": "mine"}
    sweep.add("=1+1", "@d/\tp", "ERROR", reason=" =cmd\r=x\x1b[2J", stats=statistics)
    assert sweep.command("analyze") == 0
    (row,) = records(sweep)
    expected = {"planner": "'=1+1", "domain": "'@d", "instance": "'\tp", "reason": "' =cmd =x\x1b[2J"}
    expected |= {"'+name": "'-2+3", "number": "-2", "status": "ERROR", "stats_status": "mine"}
    assert {key: row[key] for key in expected} == expected
    assert "\x1b" not in capsys.readouterr().out


def test_repetitions_give_a_row_a_run_and_a_row_a_pair(tmp_path):
    sweep = Sweep(tmp_path, repetitions=3)
    for k, status in enumerate(["SOLVED", "INVALID", "SOLVED"], 1):
        sweep.add("A", "d/p", status, k=k, seconds=k)
    assert sweep.command("analyze", "--strict") == 1
    assert [row["repetition"] for row in records(sweep)] == ["1", "2", "3"]
    (pair,) = records(sweep, "pairs")
    keys = ("solved_runs", "first_plan_seconds_min", "first_plan_seconds", "first_plan_seconds_max")
    assert [float(pair[key]) for key in keys] == [2, 1, 2, 3]
    planner = sweep.report()["planners"]["A"]
    assert (planner["attempted"], planner["solved"], planner["forfeited-domains"]) == (1, 1, ["d"])
    assert planner["spread"] == {"mixed-pairs": 1, "median-range": 1, "max-range": 1}
    assert len(load_rows(tmp_path, per_pair=True)) == 1


def test_a_notebook_gets_plain_values_under_the_csv_s_names(sweep):
    sweep.add("=A", "d/p", cost=7, stats={"expansions": 3})
    sweep.ask("B", "d/p")
    sweep.command("analyze")
    first, second = load_rows(sweep.sandbox.root)
    assert list(first) == list(records(sweep)[0])
    assert (first["planner"], first["plan_cost"], first["expansions"], first["validated"]) == ("=A", 7, 3, True)
    assert (second["status"], type(second["status"]), second["expansions"]) == ("MISSING", str, None)
    with pytest.raises(UserError, match="Did you mean"):
        load_rows(sweep.sandbox.root.parent)


@pytest.mark.parametrize("status", list(Status))
def test_strict_fails_on_what_somebody_must_look_into(sweep, status):
    path = sweep.add("A", "d/p", str(status))
    if status is Status.MISSING:
        path.unlink()
    expected = int(status in ("INVALID", "ERROR", "KILLED", "MISSING"))
    assert (sweep.command("analyze"), sweep.command("analyze", "--strict")) == (0, expected)
    assert sweep.command("report", "--no-plots", "--strict") == expected


def test_strict_fails_on_a_refuted_claim(sweep):
    sweep.add("A", "d/p")
    sweep.add("B", "d/p", "UNSOLVABLE")
    assert (sweep.command("analyze"), sweep.command("analyze", "--strict")) == (0, 1)


def test_results_and_output_can_be_elsewhere(sweep, tmp_path, capsys):
    sweep.add("A", "d/p")
    sweep.ask("A", "d/q")
    moved = sweep.save().results_dir.rename(sweep.sandbox.root / "dumped")
    assert main(["analyze", "--dump-results-dir", str(moved), "--output-dir", str(tmp_path / "out")]) == 0
    assert "1/2" in capsys.readouterr().out
    assert (tmp_path / "out/results.csv").is_file()


@pytest.mark.parametrize(
    ("flags", "hint"),
    [
        (["--formats", "pdf,pgn"], "Did you mean 'png'"),
        (["--reference", "lamma"], "Did you mean 'lama'"),
        (["--results-dir", "nowhere"], "not a folder"),
        (["--sandbox-dir", "nowhere"], "holds no results"),
    ],
)
def test_a_mistake_is_named_before_anything_is_written(sweep, capsys, flags, hint):
    sweep.add("lama", "d/p")
    assert sweep.command("report", *flags) == 2
    assert hint in capsys.readouterr().err
    assert not sweep.sandbox.report_dir.exists()


def test_a_session_without_plots_imports_nothing_heavy(tmp_path):
    random_sweep(tmp_path, "AB", 20).save()
    script = (
        "import sys; from pytest_plannerbench.reporting.session import Sandbox, build_all;"
        "build_all(Sandbox(sys.argv[1]), plots=False);"
        "print({'numpy', 'matplotlib', 'unified_planning', 'pytest'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, tmp_path], text=True) == "set()\n"


def test_progress_shows_on_a_terminal_only(monkeypatch, capsys):
    monkeypatch.setattr(progress, "_INTERVAL_SECONDS", -1)
    assert list(progress.with_progress("ab", "reading")) == ["a", "b"]
    assert not capsys.readouterr().err
    screen, terminal = pty.openpty()
    with open(screen, "rb", buffering=0) as shown, open(terminal, "w") as stderr, monkeypatch.context() as patch:
        patch.setattr(sys, "stderr", stderr)
        assert list(progress.with_progress("ab", "reading")) == ["a", "b"]
        os.write(terminal, b"\n")
        assert b"reading 1/2" in shown.readline()


def test_the_best_value_is_bold(sweep):
    sweep.add("A", "d/p", cost=10)
    sweep.add("B", "d/p", cost=20)
    sweep.add("C", "d/p", "TIMEOUT")
    sweep.report()
    assert r"B & \textbf{1/1} & \textbf{1/1} & 100\%" in sweep.read("report/coverage.tex")
    assert "C & 0/1 & 0/1 &" in sweep.read("report/coverage.tex")
    assert r"B & 1 & \textbf{1} & 0.50 &" in sweep.read("report/scores.tex")


def test_totals_over_different_tasks_do_not_compete(sweep):
    sweep.add("A", "d/p")
    sweep.add("A", "e/p", track="numeric")
    sweep.add("B", "d/p")
    sweep.report()
    assert r"A & \textbf{1/1} & \textbf{1/1} & 2/2 &" in sweep.read("report/coverage.tex")
    assert r"\textbf" not in sweep.read("report/scores.tex")
    assert "attempted different tasks" in sweep.read("report/scores.tex")


@pytest.mark.parametrize("tags", [HOSTILE_NAMES, [f"planner-{n}" for n in range(12)]], ids=["hostile", "twelve"])
def test_the_fragments_compile_with_booktabs_alone(tmp_path, tags):
    sweep = random_sweep(tmp_path, tags, 80, domain_size=1)
    sweep.add(tags[0], "[50%_&]/p", "INVALID", stats={"#{": 1})
    sweep.report()
    folder = sweep.sandbox.report_dir
    compile_latex(folder, sorted(folder.glob("*.tex")))


@pytest.mark.parametrize("tag", ["h{}", "ipc2018-agl-lapkt-dual-bfws-{}"])
@pytest.mark.parametrize("tracks", [1, 4])
def test_five_planners_on_65_domains_fit_one_float(sweep, tag, tracks):
    for number in range(65):
        domain = "organic-synthesis-split-opt18-strips" if number == 7 else f"woodworking-opt{number}-strips"
        for planner in range(5):
            sweep.add(tag.format(planner), f"{domain}/p", track=TRACKS[number % tracks])
    sweep.report()
    path = sweep.sandbox.report_dir / "per-domain-coverage.tex"
    assert path.read_text().count(r"\begin{table") == 1
    assert path.read_text().count("classical") == (tracks > 1)
    assert r"woodworking-opt1-strips (1) & \textbf{1} & " in path.read_text()
    compile_latex(path.parent, [path])


def test_a_short_time_is_not_zero(sweep):
    sweep.add("A", "d/p", seconds=0.004)
    sweep.report()
    assert "A & 1 & 0.004 &" in sweep.read("report/runtime.tex")


def test_mean_coverage_and_outvoted_faults_show_beside_the_majority(tmp_path):
    sweep = Sweep(tmp_path, repetitions=4)
    for k, statuses in enumerate(
        [("SOLVED", "SOLVED"), ("SOLVED", "SOLVED"), ("TIMEOUT", "SOLVED"), ("TIMEOUT", "INVALID")], 1
    ):
        sweep.add("A", "d/p", statuses[0], k=k)
        sweep.add("B", "d/p", statuses[1], k=k)
    planners = sweep.report()["planners"]
    assert (planners["A"]["solved"], planners["B"]["solved"]) == (0, 1)
    assert planners["B"]["mean-coverage"] == {"mean": 0.75, "standard-deviation": 0.5, "per-repetition": [1, 1, 1, 0]}
    text = build_all(sweep.sandbox, plots=False).text
    assert "0.50 ± 0.58" in text
    assert "1 INVALID of B" in text
    assert "Invalid" in sweep.read("report/outcomes.tex")


def test_a_grid_s_axes_are_columns_and_a_plain_sweep_gets_none_of_the_occasional_ones(sweep):
    sweep.add("A", "d/p", stats={"nodes": 1})
    assert list(load_rows(sweep.save().root)[0])[-2:] == ["cpu_model", "nodes"]
    sweep.matrix = {"A": {"h": "ff"}}
    assert load_rows(sweep.save().root)[0]["matrix_h"] == "ff"


@given(
    st.lists(st.one_of(st.none(), st.integers(), st.floats(allow_nan=False, allow_infinity=False)), min_size=1),
    st.text(),
    st.booleans(),
)
@settings(derandomize=True, max_examples=60, deadline=None)
def test_columns_are_written_as_the_csv_module_writes_rows(numbers, text, flag):
    columns = {"a": numbers, "b": [text] * len(numbers), "c": [flag, *numbers[1:]]}
    assert csv_of_columns(list(columns), [columns.values()]).decode() == csv_text(
        [list(columns), *zip(*columns.values(), strict=True)]
    )


def test_minor_statistics_get_no_table_and_stay_in_the_numbers(sweep):
    sweep.add("A", "d/p", stats={"expansions": 5, "translator-facts": 7, "dead-ends": 0})
    assert set(sweep.report()["statistics"]) == {"expansions", "translator-facts", "dead-ends"}
    text = sweep.read("report/results.txt")
    assert "Median expansions" in text
    assert "translator-facts" not in text
    assert "2 more statistic(s) are in results.csv" in text


def test_a_split_table_keeps_attached_columns_together():
    table = Table("", ["domain", "A", "B", "B - A", "better", "worse"], [], attached=(4, 5))
    parts = table.split([1] * 6, room=5)
    assert [part.header for part in parts] == [["domain", "A", "B"], ["domain", "B - A", "better", "worse"]]
