"""`import` and `export` of Downward Lab's results."""

import json
import lzma
import os
import re
import shutil
import signal
import subprocess
import sys

import pytest
from bench import ROOT
from reporting.sweeps import Sweep

from pytest_plannerbench.cli.main import main
from pytest_plannerbench.experiment.details import Limits
from pytest_plannerbench.reporting import load_rows, write_view
from pytest_plannerbench.results.importers import lab_file
from pytest_plannerbench.results.rows import read_rows
from pytest_plannerbench.results.sandbox import Sandbox


def lab_run(problem="p1.pddl", algorithm="lama", domain="corridor", **attributes):
    return {"algorithm": algorithm, "domain": domain, "problem": problem} | attributes


def solved(problem="p1.pddl", algorithm="lama", **attributes):
    return lab_run(problem, algorithm, **{"coverage": 1, "cost": 2.0, "total_time": 0.5} | attributes)


def write_properties(path, runs):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({f"run-{number}": run for number, run in enumerate(runs)}))
    return path


class Importer:
    def __init__(self, root, capsys):
        self.root = root
        self.sandbox = Sandbox(root / "sandbox")
        self.capsys = capsys

    def command(self, *arguments, code=0):
        """Returns what the command printed."""
        found = main(["import", *map(str, arguments), "--into", str(self.sandbox.root)])
        printed = "".join(self.capsys.readouterr())
        assert found == code, printed
        return printed

    def __call__(self, runs, *flags, code=0):
        return self.command(write_properties(self.root / "eval/properties", runs), *flags, code=code)

    @property
    def rows(self):
        return read_rows(self.sandbox).rows


@pytest.fixture
def imports(tmp_path, capsys):
    return Importer(tmp_path, capsys)


def exported(sandbox, folder, *flags):
    assert main(["export", "--sandbox-dir", str(sandbox.root), "--format", "lab", "--output", str(folder), *flags]) == 0
    runs = json.loads((folder / "properties").read_text()).values()
    return {tuple(run["id"]): run for run in runs}


def test_a_solved_run_keeps_its_numbers_and_is_not_validated(imports):
    options = ["--overall-time-limit", "30m", "--overall-memory-limit", "3584M", "--overall-time-limit=5m"]
    odd = {"h_values": [1, 2], "rate": float("nan"), "bound": float("inf"), "note": "text"}
    imports([solved(plan_length=2, memory=2048, expansions=7, node="n1", driver_options=options, **odd)])
    [row] = imports.rows
    assert row.solved
    assert row.validated is None
    assert row.imported_from == "Downward Lab"
    assert row.task.task_id == "downward-lab:corridor:p1"
    assert repr(row.cost) == "2"
    assert row.plan_length == 2
    assert row.plan_seconds == 0.5
    assert row.peak_memory_mb == 2
    assert row.host == "n1"
    assert row.limits == Limits(300, 3584, "cpu")
    assert row.stats == {"total_time": 0.5, "memory": 2048, "expansions": 7}


@pytest.mark.parametrize(
    ("attributes", "status"),
    [
        ({}, "UNSOLVED"),
        ({"cost": 3}, "UNSOLVED"),
        ({"coverage": 0, "error": "none"}, "UNSOLVED"),
        ({"coverage": 0, "error": "success"}, "UNSOLVED"),
        ({"coverage": 0, "error": "a parser's own word"}, "UNSOLVED"),
        ({"coverage": 0, "error": ["a", "list"]}, "UNSOLVED"),
        ({"coverage": 0, "error": "none", "unsolvable": 1}, "UNSOLVABLE"),
        ({"coverage": 0, "error": "search-unsolvable-incomplete"}, "EXHAUSTED"),
        ({"coverage": 0, "error": "timeout"}, "TIMEOUT"),
        ({"coverage": 0, "error": "translate-out-of-memory"}, "MEMOUT"),
        ({"coverage": 0, "error": "unexplained-segfault"}, "ERROR"),
        ({"coverage": 0, "error": "exitcode--15"}, "ERROR"),
        ({"coverage": 1, "error": "search-plan-found-and-out-of-time"}, "SOLVED"),
    ],
)
def test_a_status_is_only_what_lab_recorded(imports, attributes, status):
    imports([lab_run(**attributes)])
    assert imports.rows[0].status == status


def test_long_errors_are_cut_between_lines(imports):
    imports([lab_run(coverage=0, unexplained_errors=["/proj/" + "x" * 5000 + "/ourlab/planner", "out of luck"])])
    [path] = imports.sandbox.results_dir.glob("*/*.json")
    assert json.loads(path.read_text())["logs"] == ["out of luck"]


def test_every_failure_that_lab_names_has_a_status(imports):
    from downward.outcomes import OUTCOMES

    names = {outcome.msg for outcome in OUTCOMES if outcome.msg != "success" and "plan-found" not in outcome.msg}
    imports([lab_run(name, coverage=0, error=name) for name in names])
    assert [row.task.instance for row in imports.rows if row.status == "UNSOLVED"] == []


@pytest.mark.parametrize(
    ("first", "second", "flags", "seconds"),
    [
        ({"runtime": 1, "total_time": 2}, {"runtime": 3, "total_time": 4}, [], [1, 3]),
        ({"runtime": 1, "total_time": 2}, {"total_time": 4}, [], [2, 4]),
        ({"search_time": 1}, {}, [], [1, None]),
        ({"runtime": 1, "t": 2000}, {"t": 4000}, ["--time-attribute", "t", "--time-unit", "ms"], [2, 4]),
    ],
)
def test_the_time_attribute(imports, first, second, flags, seconds):
    imports([lab_run("p1", coverage=1, **first), lab_run("p2", coverage=1, **second)], *flags)
    assert [row.plan_seconds for row in imports.rows] == seconds


def test_times_in_milliseconds_are_noticed(imports):
    assert "--time-unit ms" in imports([solved(total_time=2900, planner_wall_clock_time=3)])


def test_a_value_that_is_no_number_is_noticed(imports):
    printed = imports([solved(cost="n/a", rate=1), solved("p2", rate=float("nan"), note="text")])
    assert "2 value(s) of cost, rate are" in printed


def test_several_files_plain_packed_or_by_folder(imports, tmp_path):
    write_properties(tmp_path / "a/properties", [solved(), solved("p2.pddl")])
    plain = write_properties(tmp_path / "b.json", [solved(), solved(algorithm="ff")])
    (tmp_path / "c").mkdir()
    (tmp_path / "c/properties.xz").write_bytes(lzma.compress(json.dumps({"x": solved(algorithm="lm")}).encode()))
    imports.command(tmp_path / "a", tmp_path / "a/properties", plain, tmp_path / "c")
    assert [(row.planner, row.task.instance) for row in imports.rows] == [
        ("ff", "p1"), ("lama", "p1"), ("lama", "p2"), ("lm", "p1"),
    ]  # fmt: skip


def test_two_files_that_disagree_are_refused(imports, tmp_path):
    first = write_properties(tmp_path / "first", [solved()])
    second = write_properties(tmp_path / "second", [solved(cost=3)])
    assert "--prefix" in imports.command(first, second, code=2)
    assert imports.rows == []


def test_an_earlier_import_is_replaced_only_on_request(imports):
    imports([solved()])
    assert "1 of them were there already" in imports([solved()])
    assert "--replace" in imports([solved("p2.pddl"), solved(cost=3)], code=2)
    assert [row.cost for row in imports.rows] == [2]
    imports([solved(cost=4)], "--prefix", "new-")
    imports([solved(cost=3)], "--replace")
    assert [(row.planner, row.cost) for row in imports.rows] == [("lama", 3), ("new-lama", 4)]


def test_runs_with_one_algorithm_and_task_are_repetitions(imports):
    imports([solved(cost=2), solved(cost=4)])
    assert [(row.repetition, row.cost) for row in imports.rows] == [(1, 2), (2, 4)]


def test_names_cannot_leave_the_sandbox_or_collide(imports, tmp_path):
    imports([solved(name, "../../x", domain="a:b") for name in ("../p", "p.sas", "p.pddl", "p.r2", "p:", "p%3A")])
    assert len(imports.rows) == 6
    assert sorted(path.name for path in tmp_path.iterdir()) == ["eval", "sandbox"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is not JSON"),
        (b"[" * 100_000, "is not JSON"),
        (b"{}", "holds no runs"),
        (b'{"algorithm": "a", "domain": "d", "problem": "p"}', "'algorithm' is not a run"),
        (b'{"r": {"algorithm": "a", "problem": "p"}}', "the run 'r' has no 'domain'"),
        (json.dumps({"r": lab_run(coverage="yes")}).encode(), "the run 'r' has the coverage 'yes'"),
        (lzma.compress(b"{}" * 1000)[:-20], "damaged or incomplete xz"),
        (b" " * (2**20 + 1), "more than 1 MB"),
        (lzma.compress(b" " * 2**22), "more than 1 MB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_gets_one_message(imports, tmp_path, monkeypatch, content, message):
    monkeypatch.setattr(lab_file, "MAX_PROPERTIES_BYTES", 2**20)
    (tmp_path / "properties").write_bytes(content)
    assert message in imports.command(tmp_path / "properties", code=2)
    assert not imports.sandbox.root.exists()


KILLED_IMPORT = """
import os, signal, sys
from pytest_plannerbench.cli.main import main
import pytest_plannerbench.cli.import_

steps_left = int(sys.argv[1])
def count_step(event, arguments):
    global steps_left
    writes = event in ("os.rename", "os.mkdir", "os.rmdir") or (event == "open" and arguments[1] == "w")
    steps_left -= writes
    if steps_left < 0:
        steps_left = 1000
        os.kill(os.getpid(), signal.SIGKILL)
sys.addaudithook(count_step)
sys.exit(main(sys.argv[2:]))
"""


def test_a_kill_before_any_step_leaves_none_or_all(imports, tmp_path):
    more = write_properties(tmp_path / "more", [solved("p2"), solved("p3"), solved(algorithm="ff")])
    counts = []
    for steps in range(100):
        shutil.rmtree(imports.sandbox.root, ignore_errors=True)
        imports([solved()])
        command = [sys.executable, "-c", KILLED_IMPORT, str(steps), "import", more, "--into", imports.sandbox.root]
        code = subprocess.run(command, capture_output=True, timeout=120).returncode
        if code == 0:
            break
        assert code == -signal.SIGKILL
        counts.append(len(imports.rows))
        imports.command(more)
        assert len(list(imports.sandbox.results_dir.rglob("*.json"))) == 4
        assert sorted(set(os.listdir(imports.sandbox.results_dir)) - {".import.lock"}) == ["ff", "lama"]
    assert set(counts) == {1, 4}


@pytest.mark.parametrize("import_first", [True, False])
def test_imported_and_own_runs_meet_on_their_tasks(bench, imports, import_first):
    imports.sandbox = Sandbox(bench.sandbox)
    runs = [solved(), solved("p2.pddl"), solved(algorithm="own", cost=4), solved(domain="other")]
    bench.add_planner("own")
    if import_first:
        imports(runs)
    bench.pytest()
    if not import_first:
        imports(runs)
    assert [(row.planner, row.task.task_id, row.cost, row.validated) for row in imports.rows] == [
        ("lama", "t:corridor:p1", 2, None),
        ("lama", "t:corridor:p2", 2, None),
        ("lama", "downward-lab:other:p1", 2, None),
        ("own", "t:corridor:p1", 2, True),
        ("own (Downward Lab)", "t:corridor:p1", 4, None),
    ]


def test_a_changed_experiment_leaves_imported_results_alone(bench, imports):
    imports.sandbox = Sandbox(bench.sandbox)
    imports([solved()])
    bench.add_planner("own")
    bench.pytest()
    bench.configure(timelimit=50)
    bench.pytest("--skip-existing")
    assert main(["analyze", "--sandbox-dir", str(bench.sandbox), "--revalidate"]) == 0
    assert {tag: found["solved"] for tag, found in bench.summary().items()} == {"lama": 1, "own": 1}


def test_a_domain_that_two_folders_share_is_not_guessed(imports):
    sweep = Sweep(imports.sandbox.root)
    sweep.add("own", "2008/corridor/p1")
    sweep.add("own", "2011/corridor/p1")
    sweep.save()
    imports([solved()])
    contents = read_rows(imports.sandbox)
    assert contents.rows[0].task.task_id == "downward-lab:corridor:p1"
    assert "corridor stand apart" in " ".join(contents.notes)


def test_what_a_release_imported_still_opens():
    rows = read_rows(Sandbox(ROOT / "tests/fixtures/release-2/lab/imported")).rows
    assert [(row.status, row.cost, row.plan_seconds) for row in rows] == [
        ("SOLVED", 11, 0.25),
        ("UNSOLVED", None, None),
    ]


def test_what_a_release_exported_is_imported(imports):
    imports.command(ROOT / "tests/fixtures/release-2/lab/export")
    assert [(row.status, row.cost) for row in imports.rows] == [("SOLVED", 11), ("UNSOLVED", None)]


def test_an_import_is_exported_with_lab_s_own_numbers(imports, tmp_path):
    run = solved("0-p1.sas", **{"expansions": 7, "memory": 2048, "h-value": 3})
    imports([run])
    assert exported(imports.sandbox, tmp_path / "out")["lama", "corridor", "0-p1.sas"].items() >= run.items()


def test_only_a_valid_plan_is_exported_as_coverage(tmp_path):
    sweep = Sweep(tmp_path / "sandbox")
    sweep.add("a", "d/good", stats={"search-time": 0.5})
    sweep.add("a", "d/bad", "INVALID", reason="step 2 fails")
    sweep.ask("a", "d/absent")
    runs = exported(sweep.save(), tmp_path / "out")
    assert [run["coverage"] for run in runs.values()] == [1, 0, 0]
    assert runs["a", "d", "good"]["search_time"] == 0.5
    assert runs["a", "d", "good"]["planner_memory"] == 50 * 1024
    assert runs["a", "d", "bad"]["unexplained_errors"] == ["INVALID: step 2 fails"]
    assert "cost" not in runs["a", "d", "bad"]


def test_repetitions_are_exported_as_medians_or_one_by_one(tmp_path):
    sweep = Sweep(tmp_path / "sandbox", repetitions=3)
    sweep.add("a", "d/p", k=1, cost=10)
    sweep.add("a", "d/p", k=2, cost=20)
    sweep.add("a", "d/p", "ERROR", k=3)
    [joined] = exported(sweep.save(), tmp_path / "out").values()
    assert joined["cost"] == 15
    assert joined["unexplained_errors"] == ["ERROR: as scripted"]
    each = exported(sweep.sandbox, tmp_path / "out", "--each-run")
    assert [run["algorithm"] for run in each.values()] == ["a-r1", "a-r2", "a-r3"]


def test_tasks_of_one_name_are_exported_apart(tmp_path):
    sweep = Sweep(tmp_path / "sandbox")
    for name in ("2008/d/p", "2011/d/p", "a-b/c", "a/b-c"):
        sweep.add("x", name)
    assert len(exported(sweep.save(), tmp_path / "out")) == 4


def test_an_export_never_replaces_lab_s_own_file(imports, tmp_path):
    imports([solved()])
    before = (tmp_path / "eval/properties").read_text()
    assert main(["export", "--sandbox-dir", str(imports.sandbox.root), "--output", str(tmp_path / "eval")]) == 2
    assert (tmp_path / "eval/properties").read_text() == before


ABSOLUTE_REPORT = """
from downward.reports.absolute import AbsoluteReport
AbsoluteReport(attributes=["coverage", "cost", "error", "planner_time"], format="txt")("eval", "report.txt")
AbsoluteReport()("eval", "report.html")
"""


def test_lab_s_absolute_report_runs_on_a_real_sweep(bench):
    bench.add_problems(2)
    bench.add_planner("good")
    bench.add_planner("long", "write(LONG)")
    bench.add_planner("wrong", "write('(go hall attic)')")
    bench.pytest(code=1)
    runs = exported(Sandbox(bench.sandbox), bench.root / "eval")
    assert runs["long", "corridor", "p2.pddl"]["cost"] == 4
    bench.run(sys.executable, "-c", ABSOLUTE_REPORT)
    lines = (bench.root / "report.txt").read_text().splitlines()
    summary = next(line for line in lines if "coverage - Sum" in line)
    assert re.findall(r"\d+", summary) == ["2", "2", "0"]
    assert "invalid-plan" in (bench.root / "report.html").read_text()


def test_a_makespan_is_the_attribute_of_that_name_and_goes_back_to_lab(imports, tmp_path):
    imports([solved(makespan=3.5)])
    assert imports.rows[0].makespan == 3.5
    assert exported(imports.sandbox, tmp_path / "out")["lama", "corridor", "p1.pddl"]["makespan"] == 3.5


def test_lab_s_time_of_planners_in_turn_includes_the_earlier_turns(imports, tmp_path):
    imports([lab_run(algorithm="a", coverage=0, error="timeout"), solved(algorithm="b", total_time=3, search_time=3)])
    view = {
        "planners": ["b"],
        "virtual": {"both": {"in-turn": {"a": "10s", "b": "10s"}}},
        "tables": {"t": {"attributes": ["total_time", "search_time"]}},
    }
    values = write_view(load_rows(imports.sandbox.root), view, tmp_path / "view")["values"]
    assert values["total_time"]["both"]["total"] == 13
    assert values["search_time"]["both"]["total"] == 3


def test_one_repeated_run_does_not_halve_the_mean_coverage(imports):
    imports([solved("p1.pddl"), solved("p2.pddl"), solved("p3.pddl"), lab_run("p3.pddl", coverage=0)])
    assert main(["analyze", "--sandbox-dir", str(imports.sandbox.root)]) == 0
    summary = json.loads((imports.sandbox.analysis_dir / "summary.json").read_text())
    assert summary["planners"]["lama"]["mean-coverage"]["mean"] == 2.5
    assert summary["planners"]["lama"]["mean-coverage"]["standard-deviation"] is None
    assert any(caveat.startswith("Each pair had 1 to 2 runs.") for caveat in summary["caveats"])
