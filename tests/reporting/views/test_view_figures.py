"""What a view's figures show, and how they are laid out."""

import matplotlib.style
import pytest
from reporting.pictures import assert_tidy
from reporting.sweeps import random_sweep

from pytest_plannerbench.reporting.evaluation import Evaluation
from pytest_plannerbench.reporting.figures import figure_of, style
from pytest_plannerbench.reporting.views.definition import view_from
from pytest_plannerbench.reporting.views.files import ComputedView
from pytest_plannerbench.results.rows import read_rows


def drawing(sweep, keys, **view):
    definition = view_from({"figures": {"f": keys}, **view}, "v", "v.json")
    return ComputedView(definition, Evaluation(read_rows(sweep.save()))).drawings["f"]()


def laid_out(sweep, keys):
    with matplotlib.style.context(["default", style.SETTINGS]):
        figure = figure_of(drawing(sweep, keys))
        assert_tidy(figure)
    return figure


@pytest.fixture
def awkward(sweep):
    """Zeros and failures on either side."""
    for number, counts in enumerate([(10, 40), (0, 0), (0, 5), (7, 0), (3, None), (None, 9), (None, None)]):
        for tag, count in zip("AB", counts, strict=True):
            sweep.add(tag, f"d/p{number}", "TIMEOUT" if count is None else "SOLVED", stats={"nodes": count or 0})
    return sweep


@pytest.mark.parametrize(
    ("relative", "points"),
    [
        (False, [(10, 40), ("0", "0"), ("0", 5), (7, "0"), (3, "unsolved"), ("unsolved", 9)]),
        (True, [(10, 4), ("0", 1), ("0", "∞"), (7, "0"), (3, "lost"), (9, "gained")]),
    ],
)
def test_zeros_and_failures_lie_in_named_bands(awkward, relative, points):
    keys = {"kind": "scatter", "attribute": "nodes", "relative": relative}
    scatter = drawing(awkward, keys)
    assert scatter.groups[0].points == points
    assert "Not drawn: 1 solved by neither" in scatter.caption
    laid_out(awkward, keys)


def test_points_outside_a_range_are_counted(awkward):
    scatter = drawing(awkward, {"kind": "scatter", "attribute": "nodes", "y-range": [1, 10]})
    assert (10, 40) not in scatter.groups[0].points
    assert "1 outside the axes' ranges" in scatter.caption
    assert "counts leave out the tasks outside" in scatter.caption


@pytest.mark.parametrize("key", ["x-range", "y-range"])
def test_a_range_from_zero_makes_the_axes_linear(awkward, key):
    scatter = drawing(awkward, {"kind": "scatter", "attribute": "nodes", key: [0, 50]})
    assert (scatter.x.scale, scatter.y.scale) == ("linear", "linear")
    assert (0, 5) in scatter.groups[0].points


def test_a_zero_counts_from_the_start_of_a_survival_plot(awkward):
    curve = drawing(awkward, {"attribute": "nodes"}).panels[""][0]
    assert (curve.start, curve.steps) == (2, [(3, 3), (7, 4), (10, 5)])


def test_a_survival_plot_falls_where_higher_is_better(awkward):
    survival = drawing(awkward, {"attribute": "nodes"}, attributes={"nodes": {"better": "higher"}})
    curve = survival.panels[""][0]
    assert [curve.start, *(height for _, height in curve.steps)] == [3, 2, 1, 0]
    assert "at least" in survival.caption


def test_quality_rises_with_each_better_plan(sweep):
    sweep.add("A", "d/p", seconds=90, cost=10, plans=[(2, True, 40), (5, True, 50), (30, True, 10)])
    sweep.add("B", "d/p", seconds=8, cost=20)
    curves = drawing(sweep, {"kind": "quality-over-time"}, virtual={"v": {"best-of": "*"}}).panels[""]
    assert {curve.name: curve.steps for curve in curves} == {
        "A": [(2, 0.25), (30, 1)],
        "B": [(8, 0.5)],
        "v†": [(2, 0.25), (8, 0.5), (30, 1)],
    }


def test_of_many_domains_those_that_differ_most_are_coloured(sweep):
    for number in range(12):
        sweep.add("A", f"d{number:02}/p", cost=100)
        sweep.add("B", f"d{number:02}/p", cost=100 + number)
    groups = drawing(sweep, {"kind": "scatter", "attribute": "plan_cost", "colour": "domain"}).groups
    assert [group.name for group in groups] == [*(f"d{number:02}" for number in range(4, 12)), "others"]


@pytest.mark.parametrize("legend", ["auto", "inside", "above", "right", False])
def test_size_labels_and_legend_can_be_set(tmp_path, legend):
    keys = {"size": [4, 2], "x-label": "$5", "y-label": "solved", "y-range": [0, 50], "legend": legend}
    figure = laid_out(random_sweep(tmp_path, "AB", 10), keys)
    (axes,) = figure.axes
    assert list(figure.get_size_inches()) == [4, 2]
    assert (axes.get_xlabel(), axes.get_ylabel(), axes.get_ylim()) == ("$5", "solved", (0, 50))
    assert bool(figure.legends) == (legend in ("above", "right"))
    assert bool(axes.get_legend()) == (legend in ("auto", "inside"))


def test_a_figure_stays_without_plots_only_while_its_numbers_do(build, sweep):
    def files():
        return {path.name for path in (sweep.sandbox.report_dir / "paper").glob("f*")}

    sweep.matrix = {"old": {"rev": "old"}, "new": {"rev": "new"}}
    sweep.add("old", "d/p")
    sweep.add("new", "d/p")
    view = {"figures": {"f": {"attribute": "plan_cost", "compare": "rev"}}}
    build(view, plots=True)
    build(view)
    assert files() == {f"f-old-vs-new.{kind}" for kind in ("pdf", "png", "caption.txt", "caption.tex")}
    sweep.add("new", "d/p", cost=11)
    build(view)
    assert files() == set()
