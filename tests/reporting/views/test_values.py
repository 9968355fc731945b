"""A view's numbers, against values worked out from the rules."""

import math

import pytest
from msgspec.structs import replace
from scipy import stats


def totals(build, attribute, keys=None, **view):
    view = {"tables": {"t": {"attributes": [attribute]}}, "attributes": {attribute: keys} if keys else {}, **view}
    return {tag: found["total"] for tag, found in build(view)["values"][attribute].items()}


@pytest.fixture
def counted(sweep):
    """Both solve three tasks of two domains, and only A a fourth."""
    for name, count in [("d/p1", 0), ("d/p2", 8), ("e/p1", 1000)]:
        sweep.add("A", name, stats={"node-count": count})
        sweep.add("B", name, stats={"node_count": 2 * count})
    sweep.add("A", "e/p2", stats={"node-count": 50})
    sweep.add("B", "e/p2", "TIMEOUT", stats={"node_count": 7})


@pytest.mark.usefixtures("counted")
@pytest.mark.parametrize(
    ("keys", "of_a", "of_b"),
    [
        ({"aggregate": "sum"}, 1008, 2016),
        ({"aggregate": "mean"}, 336, 672),
        ({"aggregate": "median"}, 8, 16),
        ({"aggregate": "min"}, 0, 0),
        ({"aggregate": "max"}, 1000, 2000),
        ({"aggregate": "geomean"}, 20, 32000 ** (1 / 3)),
        ({"aggregate": "geomean", "floor": 10}, 100000 ** (1 / 3), 320000 ** (1 / 3)),
        ({"aggregate": "sum", "over": "all"}, 1058, 2023),
    ],
)
def test_a_total_aggregates_tasks_and_not_domains(build, keys, of_a, of_b):
    assert totals(build, "node_count", keys) == pytest.approx({"A": of_a, "B": of_b})


@pytest.mark.usefixtures("counted")
def test_common_tasks_are_those_of_the_shown_planners(build):
    assert totals(build, "node-count", {"aggregate": "sum"}, planners=["A"]) == {"A": 1058}


@pytest.mark.usefixtures("counted")
def test_a_floor_is_stated_with_how_many_values_it_lifted(build, sweep):
    totals(build, "node_count")
    assert "floor of 1, to which it lifts 2 smaller" in sweep.read("report/paper/t.txt")


@pytest.mark.usefixtures("counted")
@pytest.mark.parametrize(
    ("formula", "total"),
    [
        ("node_count / cpu_seconds + 1", 1062),
        ("100 / node_count", 14.6),
        ("node_count > 10", 2),
        ("min(node_count, 9) + max(1, 2) ** 2", 42),
        ("log(node_count, 10)", math.log10(8 * 1000 * 50)),
        ("log_score(node_count, 10, 1000)", 2 + math.log10(20) / 2),
        ("log_score(node_count, 1000, 10)", 1 + math.log10(5) / 2),
        ("log_score(makespan, 1, 10)", 0),
        ("makespan + 1", None),
        ("plan_cost if domain == 'd' and status in ['SOLVED'] else 0", 20),
        ("9 ** 9 ** 9 ** 9", None),
    ],
)
def test_formulas(build, formula, total):
    assert totals(build, "x", {"formula": formula}, planners="A") == pytest.approx({"A": total})


def test_a_formula_can_build_on_another_and_replace_an_attribute(build, sweep):
    sweep.add("A", "d/p", cost=10)
    attributes = {"plan_cost": {"formula": "plan_cost + 1"}, "twice": {"formula": "2 * plan_cost"}}
    values = build({"attributes": attributes, "tables": {"t": {"attributes": "twice"}}})["values"]
    assert values["twice"]["A"]["total"] == 22


@pytest.mark.parametrize(
    ("where", "solved"),
    [("track == 'numeric'", 1), ("matches(domain, 'b*')", 2), ("ipc != '2008'", 2), ("domain not in ('a', 'b1')", 1)],
)
def test_where_chooses_tasks(build, sweep, where, solved):
    sweep.add("A", "a/p", track="numeric")
    sweep.add("A", "b1/p", ipc="2008")
    sweep.add("A", "b2/p", ipc="2011")
    assert totals(build, "coverage", where=where) == {"A": solved}
    assert f"Only the {solved} of 3 tasks" in sweep.read("report/paper/t.txt")


@pytest.mark.parametrize(
    ("groups", "domains"),
    [
        ("ipc", {"barman": 2, "logistics": 2, "parcprinter": 1, "n-15": 1}),
        ({"x": ["b*", "n-15"], "y": "*"}, {"x": 3, "y": 3}),
    ],
)
def test_domains_can_be_grouped(build, sweep, groups, domains):
    for name in "barman-sat11-strips barman-opt14-strips logistics00 logistics98 parcprinter-08-strips n-15".split():  # noqa: SIM905
        sweep.add("A", f"{name}/p")
    assert build({"group-domains": groups})["values"]["coverage"]["A"]["domains"] == domains


def test_a_planner_that_attempted_none_of_the_chosen_tasks_has_no_value(build, sweep):
    sweep.add("A", "a/p", track="numeric")
    sweep.add("B", "b/p")
    assert totals(build, "coverage", where="track == 'numeric'", planners="B") == {"B": None}


@pytest.fixture
def rivals(sweep):
    sweep.add("A", "d/p1", seconds=5, cost=20, stats={"nodes": 3})
    sweep.add("B", "d/p1", seconds=30, cost=10, stats={"nodes": 9})
    sweep.add("A", "d/p2", "MEMOUT", seconds=4, stats={"nodes": 1})
    sweep.add(
        "B", "d/p2", seconds=100, cost=5, plans=[(7, True, 20), (15, True, 10), (90, True, 5)], stats={"nodes": 8}
    )
    sweep.add("A", "d/p3", seconds=11, stats={"nodes": 4})
    sweep.add("B", "d/p3", "TIMEOUT", seconds=100)


@pytest.mark.usefixtures("rivals")
@pytest.mark.parametrize(
    ("attribute", "best", "in_turn"),
    [
        ("coverage", 3, 2),
        ("plan_cost", 25, 30),
        ("first_plan_seconds", 23, 16),
        ("nodes", 15, 3),
        ("quality_score", 3, 1),
    ],
)
def test_virtual_planners(build, attribute, best, in_turn):
    virtual = {"best": {"best-of": "*"}, "turns": {"in-turn": {"A": "10s", "B": 20}}}
    found = totals(build, attribute, {"aggregate": "sum", "over": "all"}, virtual=virtual)
    assert (found["best"], found["turns"]) == (best, in_turn)


@pytest.mark.usefixtures("rivals")
@pytest.mark.parametrize("name", ["quality", "time", "agile"])
def test_scores_are_the_standard_report_s_whatever_is_shown(build, sweep, name):
    standard = sweep.report()["planners"]["A"][f"ipc-{name}-score"]
    view = {"planners": ["A"], "virtual": {"best": {"best-of": ["A", "B"]}}}
    assert totals(build, f"{name}_score", **view)["A"] == pytest.approx(standard)


def test_a_turn_beyond_the_real_limit_is_used_up_and_stated(build, sweep):
    sweep.add("A", "d/p", "TIMEOUT", seconds=100)
    sweep.add("B", "d/p", seconds=3)
    view = {"planners": "v", "virtual": {"v": {"in-turn": {"A": "5m", "B": "5s"}}}}
    assert totals(build, "first_plan_seconds", **view) == {"v": 303}
    assert "A really had only 100 s" in sweep.read("report/paper/t.txt")


@pytest.mark.usefixtures("rivals")
def test_a_lower_time_limit_reaches_a_view(build):
    values = build({}, "--at-time-limit", "10s")["values"]["coverage"]
    assert (values["A"]["total"], values["B"]["total"]) == (1, 1)


def test_a_comparison_counts_tasks_and_tests_domains(build, sweep):
    for domain in range(8):
        for task in range(3):
            sweep.add("A", f"d{domain}/p{task}", cost=10, seconds=8)
            sweep.add("B", f"d{domain}/p{task}", cost=13 if domain == 0 else 10 - task, seconds=2)
    table = {"attributes": ["plan_cost", "first_plan_seconds"], "compare": [["A", "B"]]}
    found = build({"tables": {"t": table}})["comparisons"]
    (cost,), (time,) = found["plan_cost"], found["first_plan_seconds"]
    assert [cost[key] for key in ("better", "worse", "domains-better", "domains-worse")] == [14, 3, 7, 1]
    assert cost["effect"] == -12
    assert cost["p-value"] == pytest.approx(stats.binomtest(7, 8).pvalue)
    assert time["p-value-holm"] == pytest.approx(2 * stats.binomtest(8, 8).pvalue)
    assert time["effect-interval"] == pytest.approx([0.25, 0.25])
    assert cost["effect-interval"][0] == pytest.approx(-24)


def test_a_higher_cost_is_better_where_the_metric_is_maximised(build, sweep):
    sweep.add("A", "d/p", cost=1, maximize=True)
    sweep.add("B", "d/p", cost=2, maximize=True)
    sweep.add("A", "e/p", cost=1)
    sweep.add("B", "e/p", cost=5)
    build({"tables": {"t": {"attributes": "plan_cost", "per": "domain", "compare": ["A", "B"]}}})
    rows = sweep.read("report/paper/t.md").splitlines()[4:7]
    assert rows == [
        "| d (1) | 1 | **2** | +1 | 1 | 0 |",
        "| e (1) | **1** | 5 | +4 | 0 | 1 |",
        "| total (2) | 2 | 7 | +5 | 1 | 1 |",
    ]


def test_planners_are_compared_along_an_axis_within_their_own_grid(build, sweep):
    for grid in ("astar", "gbfs"):
        for revision in ("old", "new"):
            for heuristic in ("lm", "ff"):
                tag = f"{grid}-{revision}-{heuristic}"
                sweep.matrix[tag] = {"rev": revision, "h": heuristic}
                sweep.add(tag, "d/p")
    found = build({"tables": {"t": {"compare": "rev"}}})["comparisons"]["coverage"]
    expected = {(f"{grid}-old-{h}", f"{grid}-new-{h}") for grid in ("astar", "gbfs") for h in ("lm", "ff")}
    assert {(each["a"], each["b"]) for each in found} == expected
    assert totals(build, "x", {"formula": "matrix_h == 'ff'"}, planners="astar-old-*") == {
        "astar-old-lm": 0,
        "astar-old-ff": 1,
    }


def test_repetitions_do_not_lower_the_floor_of_a_count(build, sweep):
    sweep.settings = replace(sweep.settings, repetitions=2)
    for k in (1, 2):
        sweep.add("A", "d/p1", k=k, stats={"expansions": 0})
        sweep.add("A", "d/p2", k=k, stats={"expansions": 11 + k})
    assert totals(build, "expansions") == {"A": pytest.approx(math.sqrt(1 * 12.5))}


def test_a_run_without_cost_or_length_takes_no_score_from_the_others(build, sweep):
    sweep.add("A", "d/p", cost=10, length=None)
    sweep.add("B", "d/p", cost=20, length=None)
    sweep.add("C", "d/p", cost=None, length=None)
    assert totals(build, "quality_score") == {"A": 1, "B": 0.5, "C": 0}
    assert "1 solved pair(s) have no recorded cost" in sweep.read("report/paper/t.txt")


@pytest.mark.usefixtures("counted")
def test_a_table_says_what_better_and_best_mean_for_an_attribute_without_a_better_end(build, sweep):
    table = {"attributes": ["coverage", "nodes"], "compare": [["A", "B"]]}
    formulas = {"nodes": {"formula": "node_count"}}
    build({"tables": {"t": table}, "attributes": formulas, "virtual": {"best": {"best-of": ["A", "B"]}}})
    text = sweep.read("report/paper/t.md")
    assert "For nodes, with no better end, better counts the higher values" in text
    assert "the value of its fastest member" in text


@pytest.mark.usefixtures("counted")
def test_a_formula_may_have_line_breaks_and_unbreakable_spaces(build):
    assert totals(build, "twice", {"formula": "node_count\N{NO-BREAK SPACE}*\n2"}) == {"A": 2016, "B": 4032}


@pytest.mark.usefixtures("counted")
@pytest.mark.parametrize("virtual", [{"best-of": ["Ours", "B"]}, {"in-turn": {"B": "1s", "Ours": "9s"}}])
def test_a_virtual_planner_s_member_may_go_by_its_name(build, virtual):
    assert totals(build, "coverage", planners={"A*": "Ours"}, virtual={"both": virtual}) == {"A": 4, "both": 4}


def test_a_comparison_without_tasks_is_no_test(build, sweep):
    for domain in "defghi":
        sweep.add("A", f"{domain}/p", "TIMEOUT")
        sweep.add("B", f"{domain}/p")
    numbers = build({"tables": {"t": {"attributes": ["coverage", "plan_cost"], "compare": [["A", "B"]]}}})
    assert numbers["comparisons"]["coverage"][0]["p-value-holm"] == pytest.approx(2 / 64)
    assert "0 of 0" not in sweep.read("report/paper/t.txt")
