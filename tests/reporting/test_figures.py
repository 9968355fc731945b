"""The figures, measured as matplotlib lays them out."""

import matplotlib.style
import pytest
from reporting.pictures import assert_tidy
from reporting.sweeps import HOSTILE_NAMES, Sweep, random_sweep

from pytest_plannerbench.reporting.evaluation import Evaluation
from pytest_plannerbench.reporting.figure_set import OVERVIEWS, FigureSet, standard_drawings
from pytest_plannerbench.reporting.figures import figure_of, style
from pytest_plannerbench.results.rows import read_rows

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


@pytest.fixture(autouse=True)
def _settings():
    with matplotlib.style.context(["default", style.SETTINGS]):
        yield


def evaluated(sweep):
    return Evaluation(read_rows(sweep.save()))


def drawing(sweep, name):
    return standard_drawings(evaluated(sweep), {"A-vs-B": ("A", "B")})[name]()


def narrow(root):
    sweep = Sweep(root, timelimit=1.5)
    for number in range(4):
        sweep.add("A", f"d/p{number}", seconds=1.4 + number / 100, cost=number - 1, memory=2040)
        sweep.add("B", f"d/p{number}", seconds=1.45, cost=0, memory=2041)
    return sweep


def wide(root):
    sweep = Sweep(root)
    for number, cost in enumerate([-3000, 0, 2, 40, 2_000_000]):
        sweep.add("A", f"d/p{number}", cost=cost)
        sweep.add("B", f"d/p{number}", cost=cost * 2)
    return sweep


def unsolved(root):
    sweep = Sweep(root)
    sweep.add("A", "d/p", "TIMEOUT")
    sweep.ask("B", "d/p")
    return sweep


SWEEPS = {
    "one": lambda root: random_sweep(root, "A", 5),
    "twelve": lambda root: random_sweep(root, [f"planner-{n}" for n in range(12)], 12, domain_size=6),
    "hostile": lambda root: random_sweep(root, HOSTILE_NAMES, 6),
    "narrow": narrow,
    "wide": wide,
    "unsolved": unsolved,
}


@pytest.mark.parametrize("name", SWEEPS)
def test_nothing_overprints_or_leaves_the_figure(tmp_path, name):
    evaluation = evaluated(SWEEPS[name](tmp_path))
    tags = sorted(evaluation.planners)
    for make in standard_drawings(evaluation, {"two": tags[:2]} if len(tags) > 1 else {}).values():
        assert_tidy(figure_of(make()))


def test_twelve_series_differ_in_every_way_and_use_no_outcome_s_colour():
    looks = [style.series(index) for index in range(12)]
    assert [len(set(values)) for values in zip(*looks, strict=True)] == [12] * 3
    assert not set(style.SERIES_COLOURS) & {colour for colour, _ in style.OUTCOME_STYLES.values()}


def test_a_survival_line_rises_at_each_first_plan(sweep):
    sweep.add("A", "d/p1", seconds=50, plans=[(2, True, 12), (40, True, 10)])
    sweep.add("A", "d/p2", seconds=7)
    sweep.add("A", "d/p3", "INVALID", seconds=3)
    survival = drawing(sweep, "survival")
    (curve,) = survival.panels[""]
    assert (curve.start, curve.steps) == (0, [(2, 1), (7, 2)])
    assert survival.x.high == 100


def test_a_planner_without_values_gets_no_line_that_says_it_solved_nothing(sweep):
    sweep.add("A", "d/p")
    sweep.add("B", "d/p", memory=None)
    survival = drawing(sweep, "memory-survival")
    assert [curve.name for curve in survival.panels[""]] == ["A"]
    assert "no value for B" in survival.caption


def test_a_failure_is_hollow_in_its_band_and_unsupported_is_not_drawn(sweep):
    for number, status in enumerate(["SOLVED", "MEMOUT", "UNSUPPORTED"]):
        sweep.add("A", f"d/p{number}", seconds=number + 1)
        sweep.add("B", f"d/p{number}", status, seconds=5)
    scatter = drawing(sweep, "runtime-A-vs-B")
    assert scatter.groups[0].points == [(1, 5), (2, "unsolved")]
    assert "Not drawn: 1 unsupported" in scatter.caption
    dots = [line for line in figure_of(scatter).axes[0].lines if line.get_marker() == "o"]
    assert {line.get_fillstyle(): bool(line.get_ydata()[0] > 1) for line in dots} == {"full": False, "none": True}


def test_a_cost_beyond_any_axis_is_counted_and_not_drawn(sweep):
    sweep.add("A", "d/p", cost=1e308, maximize=True)
    sweep.add("B", "d/p", cost=1, maximize=True)
    assert "1 too large" in drawing(sweep, "cost-A-vs-B").caption


def test_negative_costs_do_not_squeeze_the_small_costs_together(tmp_path):
    (dots,) = [
        line for line in figure_of(drawing(wide(tmp_path), "cost-A-vs-B")).axes[0].lines if line.get_marker() == "o"
    ]
    _, _, two, forty, _ = dots.get_xdata()
    assert forty - two > 0.05


def test_a_cost_plot_s_caption_speaks_only_of_tasks_that_both_attempted(sweep):
    sweep.add("A", "d/p")
    sweep.add("B", "d/p")
    sweep.add("A", "e/p", maximize=True)
    assert "maximised" not in drawing(sweep, "cost-A-vs-B").caption
    sweep.add("B", "e/p", maximize=True)
    assert "1 task(s) is maximised" in drawing(sweep, "cost-A-vs-B").caption


def test_many_planners_are_drawn_against_one(sweep):
    for tag in "ABCDE":
        sweep.add(tag, "d/p", "SOLVED" if tag == "C" else "TIMEOUT")
    sweep.add("apart", "e/p", "TIMEOUT")
    evaluation = evaluated(sweep)
    assert list(FigureSet(()).scatter_pairs(evaluation)) == ["C-vs-A", "C-vs-B", "C-vs-D", "C-vs-E"]
    assert list(FigureSet((), reference="E").scatter_pairs(evaluation)) == ["E-vs-A", "E-vs-B", "E-vs-C", "E-vs-D"]
    assert len(FigureSet((), all_pairs=True).scatter_pairs(evaluation)) == 10


def test_any_two_names_give_a_file_name_of_their_own(sweep):
    tags = ["a", "a-vs-b", "b-vs-c", "c", "x" * 200 + "1", "x" * 200 + "2", "../up"]
    for tag in tags:
        sweep.add(tag, "d/p")
    names = FigureSet((), all_pairs=True).scatter_pairs(evaluated(sweep))
    assert len(names) == 21
    assert all(len(name) < 200 and "/" not in name for name in names)


def test_figures_stay_only_while_they_show_the_tables_numbers(sweep):
    def files():
        return {path.name for path in plots.glob("[!.]*") if ".caption." not in path.name}

    plots = sweep.sandbox.report_dir / "plots"
    sweep.add("A", "d/p")
    sweep.add("B", "d/p")
    assert sweep.command("report") == 0
    names = [*OVERVIEWS, "runtime-A-vs-B", "cost-A-vs-B"]
    assert files() == {f"{name}.{kind}" for name in names for kind in ("pdf", "png")}
    pdf = (plots / "survival.pdf").read_bytes()
    assert b"/FontFile2" in pdf
    assert b"/Type3" not in pdf
    sweep.report()
    assert (len(files()), sweep.read("report/index.html").count("data:image/png")) == (14, 7)
    (plots / "survival-final.pdf").touch()
    del sweep.expected["B"]
    assert sweep.command("report", "--formats", "SVG") == 0
    assert files() == {"survival-final.pdf", *(f"{name}.svg" for name in OVERVIEWS)}
    sweep.report()
    assert sweep.read("report/index.html").count("data:image/png") == 5
    sweep.add("A", "d/p", seconds=9)
    sweep.report()
    assert files() == {"survival-final.pdf", "coverage-per-track.svg", "memory-survival.svg", "outcomes.svg"}
    assert not (plots / "survival.caption.txt").exists()
