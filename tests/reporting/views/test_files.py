"""What a view's tables look like, in every format, and when its files come and go."""

import csv
import io
import json
import shutil

import numpy
import pytest
from bench import ROOT
from reporting.pictures import compile_latex
from reporting.sweeps import HOSTILE_NAMES, Sweep, random_sweep

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.experiment.details import Limits
from pytest_plannerbench.reporting import load_rows, write_view
from pytest_plannerbench.reporting.session import build_all

FORMATS = ("txt", "md", "csv", "tex")


def markdown_rows(sweep):
    return [line.strip("| ").split(" | ") for line in sweep.read("report/paper/t.md").splitlines() if line[:1] == "|"]


def test_equal_rows_fold_and_a_virtual_planner_is_marked_and_never_bold(build, sweep):
    for domain, status in [("a", "SOLVED"), ("b", "TIMEOUT"), ("c", "SOLVED")]:
        for task in ("p1", "p2"):
            sweep.add("A", f"{domain}/{task}")
            sweep.add("B", f"{domain}/{task}", status)
    view = {"planners": {"B": "mine", "*": None}, "virtual": {"v": {"best-of": "*"}}}
    build(view | {"tables": {"t": {"per": "domain", "fold": True}}})
    header, _, *rows = markdown_rows(sweep)
    assert header == ["domain", "mine", "A", "v†"]
    assert rows == [
        ["b (2)", "0", "**2**", "2"],
        ["2 other domains (4)", "**4**", "**4**", "4"],
        ["total (6)", "4", "**6**", "6"],
    ]
    assert all("v is virtual" in sweep.read(f"report/paper/t.{kind}") for kind in FORMATS)


def test_values_on_different_tasks_are_neither_ranked_nor_subtracted(build, sweep):
    sweep.add("A", "d/p1", cost=5)
    sweep.add("A", "d/p2", cost=5)
    sweep.add("B", "d/p1", cost=6)
    table = {"attributes": ["plan_cost", "coverage"], "compare": ["A", "B"]}
    build({"attributes": {"plan_cost": {"over": "all"}}, "tables": {"t": table}})
    assert markdown_rows(sweep)[2:] == [
        ["plan cost, sum (2)", "10", "6 (1)", "-", "0", "1"],
        ["coverage (2)", "2", "1/1", "-", "0", "0"],
    ]


def test_a_task_s_row_has_its_own_value_and_the_csv_every_digit(build, sweep):
    sweep.add("A", "d/p1", stats={"nodes": 0})
    sweep.add("A", "d/p2", stats={"nodes": 2})
    build({"tables": {"t": {"attributes": "nodes", "per": "task"}}})
    records = list(csv.DictReader(io.StringIO(sweep.read("report/paper/t.csv"))))
    assert [(record["domain"], record["task"]) for record in records] == [("d", "p1"), ("d", "p2"), ("total", "")]
    assert [float(record["A"]) for record in records] == pytest.approx([0, 2, 2**0.5], rel=1e-12)


def test_what_a_reader_must_know_stands_under_the_table_in_every_format(build, sweep):
    sweep.settings = Sweep("", time_step=0.5).settings
    sweep.duplicates = [["s:d:p1", "s:d:p2"]]
    sweep.add("A", "d/p1", "TIMEOUT", run={"disturbed": "it waited"})
    sweep.add("A", "d/p2", reused_from=Limits(10, 2048))
    lab = sweep.add("lab", "d/p1", validated=None, imported_from="Downward Lab")
    lab.write_text(lab.read_text().replace('"time-seconds": 100.0', '"time-seconds": 0'))
    del sweep.expected["lab"]
    build({"tables": {"t": {}}})
    sweep.report()
    phrases = [
        "1 run(s) were disturbed",
        "1 result(s) were reused",
        "not validated here: lab",
        "time not recorded, 2048 MB (lab)",
        "time step of 0.5",
        "1 task(s) are duplicates",
    ]
    for name in [*(f"paper/t.{kind}" for kind in FORMATS), "results.txt", "per-domain-coverage.tex"]:
        text = " ".join(sweep.read(f"report/{name}").split())
        assert [phrase for phrase in phrases if phrase not in text] == []
    assert sweep.read("report/results.txt").count("were disturbed") >= 2


def test_a_caveat_about_a_planner_that_is_not_shown_is_left_out(build, sweep):
    sweep.add("A", "d/p")
    sweep.add("B", "d/p", "UNSOLVABLE", run={"disturbed": "it waited"})
    assert "disturbed" not in " ".join(build({"planners": "A"})["caveats"])
    assert "Refuted claims of optimality or unsolvability: mine." in build({"planners": {"B": "mine"}})["caveats"]


def test_names_stay_text_and_every_fragment_compiles(build, sweep):
    many = random_sweep(sweep.sandbox.root, HOSTILE_NAMES, 330, domain_size=30)
    sweep.tasks, sweep.expected = many.tasks, many.expected
    tables = {
        per: {"per": per, "attributes": ["coverage", "expansions"], "compare": [HOSTILE_NAMES[:2]]}
        for per in ("total", "track", "domain", "task")
    }
    planners = {HOSTILE_NAMES[3]: {"text": "$h$", "latex": r"$h^{\max}$"}, "*": None}
    build({"planners": planners, "virtual": {"50%": {"best-of": "*"}}, "tables": tables})
    folder = sweep.sandbox.report_dir / "paper"
    assert r"$h^{\max}$" in (folder / "total.tex").read_text()
    assert r"\<b\>50%\&\$^\$" in (folder / "total.md").read_text()
    assert f"'{HOSTILE_NAMES[0]}" in next(csv.reader((folder / "total.csv").read_text().splitlines()))
    compile_latex(folder, sorted(folder.glob("*.tex")))


def test_a_macro_gives_its_number_and_an_unknown_one_stops_latex(build, sweep):
    sweep.add("a_1", "d/p", cost=1234)
    build({"tables": {"t": {"attributes": "plan_cost"}}})
    folder = sweep.sandbox.report_dir / "paper"
    check = r"\setbox0\hbox{\viewvalue{paper/plan_cost/a_1/in/d}}\setbox2\hbox{1234}\ifdim\wd0=\wd2 \else\undefined\fi"
    compile_latex(folder, [folder / "macros.tex"], check)
    with pytest.raises(AssertionError, match="No view has the value"):
        compile_latex(folder, [folder / "macros.tex"], r"\viewvalue{paper/plan_cost/b}")


def experiment_with_a_view(sweep, view):
    experiment = sweep.sandbox.root.parent
    (experiment / "exp-details.json").write_text("{}")
    (experiment / "views").mkdir(exist_ok=True)
    (experiment / "views/mine.json").write_text(json.dumps(view))
    return experiment / "views/mine.json"


def test_outdated_files_go_and_the_user_s_stay(sweep):
    def files():
        return {path.name for path in (sweep.sandbox.report_dir / "mine").glob("[!.]*")}

    sweep.add("A", "d/p")
    experiment_with_a_view(sweep, {"tables": {"old": {}}})
    sweep.report()
    (sweep.sandbox.report_dir / "mine/notes.tex").touch()
    view = experiment_with_a_view(sweep, {"tables": {"new": {}}})
    sweep.report()
    assert files() == {*(f"new.{kind}" for kind in FORMATS), "macros.tex", "view.json", "view-source.json", "notes.tex"}
    view.unlink()
    sweep.report()
    assert files() == {"notes.tex"}


def test_a_sandbox_without_its_experiment_builds_the_same_files_from_its_copy(sweep, tmp_path_factory):
    many = random_sweep(sweep.sandbox.root, "AB", 30, domain_size=5)
    experiment_with_a_view(many, {"tables": {"t": {"per": "domain", "compare": ["A", "B"]}}})
    many.report()
    before = {path.name: path.read_bytes() for path in (many.sandbox.report_dir / "mine").iterdir()}
    moved = shutil.move(many.sandbox.root, tmp_path_factory.mktemp("laptop"))
    many.sandbox = Sweep(moved).sandbox
    (many.sandbox.report_dir / "mine/t.tex").unlink()
    many.report()
    assert {path.name: path.read_bytes() for path in (many.sandbox.report_dir / "mine").iterdir()} == before


def test_a_view_that_no_longer_fits_loses_its_numbers_and_spares_the_report(sweep, capsys):
    sweep.add("A", "d/p")
    sweep.add("B", "d/p")
    experiment_with_a_view(sweep, {"planners": ["A", "B"]})
    sweep.report()
    del sweep.expected["B"]
    assert "warning: a view was not built" in build_all(sweep.save(), plots=False).text
    assert not (sweep.sandbox.report_dir / "mine/coverage.tex").exists()
    assert sweep.command("report", "--no-plots") == 2
    assert "mine.json: planners: there is no planner 'B'" in capsys.readouterr().err


def test_what_this_release_wrote_is_built_again(sweep):
    stored = ROOT / "tests/fixtures/release-2/views/paper"
    folder = shutil.copytree(stored, sweep.sandbox.report_dir / "paper")
    sweep.add("A", "d/p", cost=7)
    sweep.report()
    assert (
        json.loads((folder / "view.json").read_text())["values"]
        == json.loads((stored / "view.json").read_text())["values"]
    )


def test_rows_from_a_notebook_give_the_sandbox_s_numbers(build, sweep, tmp_path):
    sweep.add("A", "d/p1", cost=5, seconds=90, plans=[(2, True, 20), (50, True, 5)], bounds=(1, 4))
    sweep.add("B", "d/p1", "TIMEOUT", bounds=(1, 4))
    sweep.add("A", "d/p2", cost=4, maximize=True, stats={"search-time": 0.5})
    sweep.add("B", "d/p2", cost=8, maximize=True, stats={"search-time": 2})
    view = {
        "virtual": {"v": {"in-turn": {"A": 10, "B": 10}}},
        "tables": {"t": {"attributes": ["coverage", "quality_score", "time_score", "agile_score", "search_time"]}},
    }
    expected = build(view)
    assert write_view(load_rows(sweep.sandbox.root), view, tmp_path / "out") == expected


def test_a_notebook_can_filter_rows_and_add_columns_and_planners(sweep, tmp_path):
    sweep.add("A", "d/p1")
    sweep.add("A", "d/p2")
    rows = [row | {"watts": numpy.int64(3), "makespan": numpy.nan} for row in load_rows(sweep.save().root)[:1]]
    rows.append({"planner": "B", "suite": "s", "domain": "d", "instance": "p1", "status": "solved", "watts": 5.0})
    values = write_view(rows, {"tables": {"t": {"attributes": "watts"}}}, tmp_path / "out")["values"]["watts"]
    assert (values["A"]["total"], values["B"]["total"]) == (3, 5)
    assert not (tmp_path / "out/view-source.json").exists()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"status": "SOLVD"}, r"rows\[1\]: status: .*Did you mean 'SOLVED'"),
        ({"planner": None}, "has no 'planner'"),
        ({"plan_cost": "7"}, "plan_cost: '7' is not a number"),
        ({"runs": 3, "solved_runs": 2}, "without per_pair"),
        ({"planner": "A"}, "is there twice"),
    ],
)
def test_a_faulty_row_is_named(tmp_path, change, message):
    row = {"planner": "A", "domain": "d", "instance": "p", "status": "SOLVED"}
    with pytest.raises(UserError, match=message):
        write_view([row, row | {"planner": "B"} | change], {}, tmp_path)
