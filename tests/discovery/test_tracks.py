from pathlib import Path

import pytest

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.experiment.discovery import discover_suite, track_of

COSTS = "(:functions (total-cost) (toll ?a) - number) (:action a :effect (increase (total-cost) (toll ?a)))"
FILLER = "(:action a :effect (p))\n" * 8000

# The track where action costs count as classical, and where they count as numeric.
BODIES = {
    "plain": ("(:action a)", "classical", "classical"),
    "unused requirements": ("(:requirements :durative-actions :fluents) (:functions)", "classical", "classical"),
    "comments": ("; (:durative-action a\n;(:functions (f))\n", "classical", "classical"),
    "a predicate called assign": ("(:action assign :effect (assign crew job))", "classical", "classical"),
    "costs": (COSTS, "classical", "numeric"),
    "costs and such a predicate": (COSTS + "(:action b :effect (assign ?x ?y))", "classical", "numeric"),
    "undeclared costs": ("(:action a :effect (increase (total-cost) 1))", "classical", "numeric"),
    "costs and fuel": (COSTS + "(:action b :effect (DECREASE(fuel)1))", "numeric", "numeric"),
    "no brackets": ("(:functions (total-cost) (fuel)) (:action b :effect (assign fuel 1))", "numeric", "numeric"),
    "static numbers": ("(:functions (size ?x)) (:action a :precondition (> (size ?x) 1))", "numeric", "numeric"),
    "durative": ("( :DURATIVE-ACTION a", "temporal", "temporal"),
    "process": ("(:functions (f)) (:process p)", "temporal", "temporal"),
    "methods": ("(:task t) (:method m :task (t)) (:durative-action a)", "hierarchical", "hierarchical"),
    "only actions in a network": ("(:requirements :hierarchy) (:action a)", "hierarchical", "hierarchical"),
    "a predicate called task": ("(:predicates (task ?t) (method ?m))", "classical", "classical"),
    "long": (FILLER, "classical", "classical"),
    "long with costs": ("(:functions (total-cost))" + FILLER, "classical", "numeric"),
    "long, late fuel": (COSTS + FILLER + "(:action b :effect (decrease (toll ?a) 1))", "numeric", "numeric"),
    "long, late time": (f"(:requirements :durative-actions){FILLER}(:durative-action b)", "temporal", "temporal"),
}


@pytest.mark.parametrize("case", BODIES)
def test_the_content_decides(suite, case):
    body, *expected = BODIES[case]
    suite.domains("temporal-numeric.pddl", body=body)
    file = suite.root / "temporal-numeric.pddl"
    assert [track_of(file), track_of(file, "numeric")] == expected


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(UserError, match=r"gone\.pddl"):
        track_of(tmp_path / "gone.pddl")


def test_the_demo_has_two_domains_a_track():
    tasks, notes = discover_suite("demo", str(Path(__file__).parents[2] / "benchmarks/tasks"))
    assert not notes
    for track in ("classical", "numeric", "temporal"):
        assert len({task.domain for task in tasks if task.track == track}) >= 2
