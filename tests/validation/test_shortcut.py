"""The shortcut for long plans changes no verdict."""

from random import Random

import pytest

from pytest_plannerbench.pddl import parse_domain, parse_problem
from pytest_plannerbench.validation import shortcut
from pytest_plannerbench.validation.judge import judge_plan

STOPS = 40
DOMAIN = parse_domain("""(define (domain d) (:types stop ticket) (:predicates (at ?s) (seen ?s) (shut ?s))
  (:functions (fare))
  (:action go :parameters (?s ?t - stop)
   :precondition (and (at ?s) (not (shut ?t)) (forall (?u - stop) (imply (at ?u) (= ?u ?s))))
   :effect (and (at ?t) (not (at ?s)) (seen ?t)))
  (:action pay :parameters () :effect (increase (fare) 2))
  (:action close :parameters () :effect (forall (?s - stop) (when (seen ?s) (shut ?s)))))""")
PROBLEM = parse_problem(
    f"""(define (problem p) (:domain d) (:objects {" ".join(f"s{n}" for n in range(STOPS))} - stop day - ticket)
    (:init (at s0) (= (fare) 0)) (:goal (seen s1)) (:metric minimize (+ (total-time) (fare))))""",
    DOMAIN,
)
ODD_STEPS = ["(pay)", "(close)", "(fly s1)", "(go s1)", "(go s1 day)", "(go s1 nowhere)", "(go s2 s3)"]


def walk(chance, length):
    route = [0] + [chance.randrange(STOPS) for _ in range(length)]
    return [f"(go s{route[n]} s{route[n + 1]})" for n in range(length)]


@pytest.mark.parametrize("seed", range(40))
def test_the_verdict_is_that_of_the_ordinary_way(seed, monkeypatch):
    chance = Random(seed)
    steps = walk(chance, 300)
    for odd in chance.choices(ODD_STEPS, k=seed % 3):
        steps.insert(chance.randrange(len(steps)), odd)
    with_shortcut = judge_plan(DOMAIN, PROBLEM, "\n".join(steps))
    monkeypatch.setattr(shortcut, "is_worthwhile", lambda *_: False)
    assert with_shortcut == judge_plan(DOMAIN, PROBLEM, "\n".join(steps))


def test_a_long_plan_takes_the_shortcut_up_to_its_first_other_step(monkeypatch):
    applied = []
    apply = shortcut.apply_plain_steps
    monkeypatch.setattr(shortcut, "apply_plain_steps", lambda *both: applied.append(apply(*both)) or applied[0])
    steps = walk(Random(0), 300)
    steps.insert(250, "(pay)")
    assert judge_plan(DOMAIN, PROBLEM, "\n".join(steps)).cost == 303
    assert applied == [250]
