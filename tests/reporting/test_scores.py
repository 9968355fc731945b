"""Scores, refuted claims and rescoring, against numbers worked out from the rules."""

import math

import pytest
from reporting.sweeps import Sweep, edit

from pytest_plannerbench.reporting import load_rows
from pytest_plannerbench.reporting.session import build_all


def column(sweep, key, *flags):
    return [planner[key] for planner in sweep.report(*flags)["planners"].values()]


@pytest.mark.parametrize(
    ("costs", "given", "scores"),
    [
        ([8, 10], {}, [1, 0.8]),
        ([0, 0], {}, [1, 1]),
        ([0, 3], {}, [1, 0]),
        ([-10, -4, 2], {}, [1, 0.4, 0]),
        ([8, 10, 0], {"maximize": True}, [0.8, 1, 0]),
        ([-4, -10], {"maximize": True}, [1, 0.4]),
        ([8, 10], {"bounds": (2, 4)}, [0.5, 0.4]),
        ([8, 10], {"bounds": (2, 20)}, [1, 0.8]),
        ([8, 10], {"bounds": (2, None)}, [1, 0.8]),
        ([8, 10], {"bounds": (20, 40), "maximize": True}, [0.4, 0.5]),
    ],
)
def test_quality_follows_the_metric(sweep, costs, given, scores):
    for tag, cost in zip("ABC", costs, strict=False):
        sweep.add(tag, "d/p", cost=cost, **given)
    assert column(sweep, "ipc-quality-score") == pytest.approx(scores)


def test_a_cost_is_never_compared_with_a_length(sweep):
    sweep.add("A", "d/p", cost=500, length=4)
    sweep.add("B", "d/p", cost=None, length=8, validated=None)
    assert column(sweep, "ipc-quality-score") == pytest.approx([1, 0.5])


def test_an_older_result_has_its_true_cost_once_it_is_validated_again(sweep):
    for tag, cost, length in [("A", 10, 8), ("B", 40, 4)]:
        edit(sweep.add(tag, "d/p", cost=cost, length=length), lambda content: content.pop("format-version"))
    assert column(sweep, "ipc-quality-score") == pytest.approx([1, 0.25])
    assert [row["plan_cost"] for row in load_rows(sweep.sandbox.root)] == [10, 40]
    assert "stands in" not in sweep.read("report/scores.tex")


def test_time_scores_count_the_first_plan_and_at_least_a_second(sweep):
    sweep.add("A", "d/p", seconds=0.01)
    sweep.add("B", "d/p", seconds=0.9)
    sweep.add("C", "d/p", seconds=100, plans=[(10, True, 12), (90, True, 10)])
    sweep.add("D", "d/p", seconds=100.2)
    sweep.add("E", "d/p", "TIMEOUT")
    assert column(sweep, "ipc-time-score") == pytest.approx([1, 1, 0.5, 1 / (1 + math.log10(100.2)), 0])
    assert column(sweep, "ipc-agile-score") == pytest.approx([1, 1, 0.5, 0, 0])


def test_an_invalid_or_falsely_optimal_plan_forfeits_its_domain_only(sweep):
    sweep.optimal = {"B"}
    for tag in "ABC":
        sweep.add(tag, "d/p1", ipc="2008")
        sweep.add(tag, "d/p1", ipc="2011")
    sweep.add("A", "d/p2", "INVALID", ipc="2008")
    sweep.add("B", "d/p2", cost=11, ipc="2008")
    sweep.add("C", "d/p2", cost=10, ipc="2008")
    assert column(sweep, "solved") == [2, 3, 3]
    assert column(sweep, "forfeited-domains") == [["d (2008)"], ["d (2008)"], []]
    assert [after["ipc-quality-score"] for after in column(sweep, "after-forfeits")] == [1, 1, 3]


def test_folders_of_one_name_are_two_domains(sweep):
    sweep.add("A", "optimal/d/p1")
    sweep.add("A", "optimal/d/p2", "INVALID")
    sweep.add("A", "satisficing/d/p1")
    planner = sweep.report()["planners"]["A"]
    assert {row["domain"]: row["attempted"] for row in planner["per-domain"]} == {"optimal/d": 2, "satisficing/d": 1}
    assert (planner["forfeited-domains"], planner["after-forfeits"]["solved"]) == (["optimal/d"], 1)


@pytest.mark.parametrize(
    ("claim", "other", "refuted"),
    [
        ({"status": "UNSOLVABLE"}, {}, True),
        ({"status": "UNSOLVABLE"}, {"validated": None}, False),
        ({"status": "UNSOLVABLE"}, {"status": "INVALID"}, False),
        ({"status": "UNSOLVABLE", "bounds": (1, 9)}, {"status": "TIMEOUT"}, True),
        ({"status": "UNSOLVABLE", "bounds": (1, None)}, {"status": "TIMEOUT"}, False),
        ({"status": "EXHAUSTED"}, {}, False),
        ({"cost": 11}, {"cost": 10}, True),
        ({"cost": 10}, {"cost": 10}, False),
        ({"cost": 0.1 + 0.2}, {"cost": 0.3}, False),
        ({"cost": 10, "bounds": (1, 9)}, {"cost": 10}, True),
        ({"cost": 11, "maximize": True}, {"cost": 10, "maximize": True}, False),
        ({"cost": 9, "maximize": True}, {"cost": 10, "maximize": True}, True),
        ({"cost": 10.001, "track": "temporal"}, {"cost": 10}, False),
        ({"cost": 10.1, "track": "temporal"}, {"cost": 10}, True),
    ],
)
def test_claims_are_held_against_valid_plans_and_bounds(sweep, claim, other, refuted):
    sweep.optimal = {"A"}
    sweep.add("A", "d/p", **claim)
    sweep.add("B", "d/p", **other)
    findings = build_all(sweep.save(), plots=False)
    assert len(findings.contradictions) == refuted
    assert ("contradiction" in findings.text.lower()) == refuted


@pytest.mark.parametrize(
    ("optimal", "claim", "other", "refuted"),
    [
        (True, {"stats": {"initial-h-value": 11}}, {}, True),
        (True, {"stats": {"initial_h_value": 11}, "status": "TIMEOUT"}, {}, True),
        (True, {"stats": {"initial-h-value": 10}}, {}, False),
        (True, {"stats": {"initial-h-value": 11}, "status": "TIMEOUT"}, {"validated": None}, False),
        (False, {"stats": {"initial-h-value": 11}}, {}, False),
    ],
)
def test_an_optimal_planner_s_heuristic_must_not_overestimate(sweep, optimal, claim, other, refuted):
    sweep.optimal = {"A"} if optimal else set()
    sweep.add("A", "d/p", **claim)
    sweep.add("B", "d/p", **other)
    report = sweep.report()
    assert len(report["contradictions"]) == refuted
    assert report["planners"]["A"]["forfeited-domains"] == []


def test_a_plan_below_a_proven_bound_is_noted(sweep):
    sweep.add("A", "d/p", cost=3, bounds=(5, 6))
    (note,) = sweep.report()["notes"]
    assert "beyond the proven bound 5" in note


def test_a_lower_limit_keeps_what_came_in_time(sweep):
    sweep.add("anytime", "d/p", seconds=100, cost=5, plans=[(2, True, 20), (8, True, 10), (50, True, 5)])
    sweep.add("early-wrong", "d/p", "INVALID", seconds=50, plans=[(2, False, None), (40, True, 5)])
    sweep.add("late", "d/p", seconds=11)
    sweep.add("late-crash", "d/p", "ERROR", seconds=11)
    sweep.add("late-wrong", "d/p", "INVALID", seconds=50, plans=[(2, True, 40), (40, False, None)])
    sweep.add("unsupported", "d/p", "UNSUPPORTED", seconds=11)
    flags = ("--at-time-limit", "10s")
    expected = ["SOLVED", "INVALID", "TIMEOUT", "TIMEOUT", "SOLVED", "UNSUPPORTED"]
    assert column(sweep, "outcomes", *flags) == [{status: 1} for status in expected]
    assert column(sweep, "ipc-quality-score", *flags) == pytest.approx([1, 0, 0, 0, 0.25, 0])
    assert column(sweep, "ipc-agile-score", *flags)[0] == pytest.approx(1 - math.log10(2))
    assert "Rescored at 10 s" in sweep.read("report/coverage.tex")


def test_a_lower_limit_is_on_the_sweep_s_clock(tmp_path):
    sweep = Sweep(tmp_path, clock="cpu")
    sweep.add("A", "d/p", seconds=16)
    sweep.add("B", "d/p", seconds=22)
    assert column(sweep, "solved", "--at-time-limit", 10) == [1, 0]


def test_a_higher_limit_is_refused(sweep, capsys):
    sweep.add("A", "d/p")
    assert sweep.command("report", "--at-time-limit", "5m") == 2
    assert "at most 100s" in capsys.readouterr().err
