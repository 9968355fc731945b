"""PDDL3: constraints, preferences and their count."""

from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

SWITCHES = """
(:constants a b c)
(:predicates (on ?x) (next ?x ?y))
(:action set :parameters (?x) :precondition (forall (?y) (preference alone (not (on ?y)))) :effect (on ?x))
(:action clear :parameters (?x) :effect (not (on ?x)))
(:durative-action wait :duration (= ?duration 9) :condition (forall (?x) (preference dark (over all (not (on ?x))))))
"""


def spans(trace):
    """Each state with the time until which it lasts."""
    return [(*state, after[0]) for state, after in pairwise([*trace, (float("inf"),)])]


# Each operator, straight from its definition on a trace of (time, a, b).
DEFINITIONS = {
    "(at end (on a))": lambda trace: trace[-1][1],
    "(always (on a))": lambda trace: all(a for _, a, _ in trace),
    "(sometime (on a))": lambda trace: any(a for _, a, _ in trace),
    "(within 3 (on a))": lambda trace: any(a and t <= 3 for t, a, _ in trace),
    "(at-most-once (on a))": lambda trace: sum(y[1] and not x[1] for x, y in pairwise([(0, False), *trace])) <= 1,
    "(sometime-after (on a) (on b))": lambda trace: all(
        any(b for _, _, b in trace[i:]) for i, (_, a, _) in enumerate(trace) if a
    ),
    "(sometime-before (on a) (on b))": lambda trace: all(
        any(b for _, _, b in trace[:i]) for i, (_, a, _) in enumerate(trace) if a
    ),
    "(always-within 2 (on a) (on b))": lambda trace: all(
        any(b and u <= t + 2 for u, _, b in trace[i:]) for i, (t, a, _) in enumerate(trace) if a
    ),
    "(hold-during 2 5 (on a))": lambda trace: all(a for t, a, _, until in spans(trace) if t < 5 and until > 2),
    "(hold-after 4 (on a))": lambda trace: all(a for _, a, _, until in spans(trace) if until > 4),
}


@settings(derandomize=True, deadline=None, database=None, max_examples=120)
@given(st.booleans(), st.booleans(), st.lists(st.tuples(st.integers(1, 3), st.booleans(), st.booleans()), max_size=6))
def test_operators_follow_their_definitions(judge, a, b, moves):
    trace = [(0, a, b)]
    for gap, *values in moves:
        trace.append((trace[-1][0] + gap, *values))
    plan = "\n".join(f"{t}: (turn-{int(x)}{int(y)})" for t, x, y in trace[1:])
    literal = ("(not (on {}))", "(on {})")
    domain = " ".join(
        f"(:action turn-{x}{y} :effect (and {literal[x].format('a')} {literal[y].format('b')}))"
        for x in (0, 1)
        for y in (0, 1)
    )
    start = f"(:objects a b) (:init {'(on a)' * a} {'(on b)' * b}) (:goal (and))"
    for constraint, definition in DEFINITIONS.items():
        kept = definition(trace)
        assert judge(domain, f"{start} (:constraints {constraint})", plan).valid is kept, constraint
        soft = f"{start} (:constraints (preference x {constraint})) (:metric minimize (is-violated x))"
        assert judge(domain, soft, plan).cost == (not kept), constraint


@pytest.mark.parametrize(
    ("sections", "name", "count"),
    [
        ("(:goal (forall (?x) (preference x (not (on ?x)))))", "x", 2),
        ("(:goal (preference x (forall (?x) (not (on ?x)))))", "x", 1),
        ("(:goal (and (preference x (on c)) (preference x (on c))))", "x", 2),
        ("(:goal (and)) (:constraints (forall (?x ?y) (preference x (always (imply (next ?x ?y) (on ?y))))))", "x", 2),
        ("(:goal (and)) (:constraints (preference x (forall (?x) (and (always (on ?x)) (at end (on ?x))))))", "x", 1),
        ("(:goal (and))", "alone", 2),
        ("(:goal (and))", "dark", 2),
        ("(:goal (and))", "unknown", 0),
        ("(:goal (preference (on c)))", "unknown", 1),
    ],
)
def test_violations_are_counted(judge, sections, name, count):
    plan = "0: (wait) [9]\n1: (set a)\n2: (set b)\n3: (clear a)\n4: (set a)"
    problem = f"(:init (next a b) (next b c)) {sections} (:metric minimize (is-violated {name}))"
    assert judge(SWITCHES, problem, plan).cost == count


@pytest.mark.parametrize(
    ("constraint", "fault", "reason"),
    [
        ("(always (on c))", "step", "in the initial state: the constraint (always (on c)) is broken: (on c) is false"),
        (
            "(forall (?x) (always (not (on ?x))))",
            "step",
            "after step 1 at time 1, (set a): the constraint (always (not",
        ),
        ("(within 2 (on b))", "step", "after step 2 at time 3, (set b): the constraint (within 2 (on b)) is broken"),
        ("(within 9 (on c))", "goal", "the constraint (within 9 (on c)) is not met when the plan ends"),
        ("(forall (?x) (at end (on ?x)))", "goal", "the constraint (at end (on c)) is broken: (on c) is false"),
    ],
)
def test_a_broken_constraint_is_explained(judge, constraint, fault, reason):
    verdict = judge(f"{SWITCHES} (:constraints {constraint})", "(:goal (and))", "1: (set a)\n3: (set b)")
    assert verdict.valid is False
    assert verdict.fault == fault
    assert verdict.reason.startswith(reason)
