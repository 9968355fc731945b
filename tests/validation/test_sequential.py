"""Instantaneous actions: types, conditions, numbers, and what a reason says."""

import copy

import pytest

from pytest_plannerbench.pddl import parse_domain, parse_problem
from pytest_plannerbench.validation import Verdict
from pytest_plannerbench.validation.judge import judge_plan

FARM = """
(:types hen goat - animal kid - goat pen)
(:constants yard - pen)
(:predicates (in ?a - animal ?p - pen) (gate ?p ?q - pen) (fed ?a - animal))
(:functions (grain) (hay) (appetite ?a - animal) (total-cost))
(:action lead :parameters (?g - goat ?from ?to - pen)
  :precondition (and (in ?g ?from) (or (gate ?from ?to) (= ?from ?to)))
  :effect (and (in ?g ?to) (not (in ?g ?from)) (increase (total-cost) 2)))
(:action feed :parameters (?a - (either hen kid))
  :precondition (imply (not (fed ?a)) (>= (grain) (appetite ?a)))
  :effect (when (not (fed ?a)) (and (fed ?a) (decrease (grain) (appetite ?a)))))
(:action lock :parameters (?p - pen) :precondition (forall (?a - animal) (imply (in ?a ?p) (fed ?a))))
(:action count :parameters (?p - pen) :precondition (not (exists (?g - goat) (in ?g ?p))))
(:action trade :effect (and (assign (grain) (hay)) (assign (hay) (grain))))
(:action share :effect (scale-down (grain) (hay)))
(:action spill :effect (and (assign (grain) 1) (increase (grain) 1)))
(:action harvest :effect (forall (?g - goat) (increase (hay) 1)))
"""
START = """
(:objects ada bea - hen gus - goat kit - kid shed - pen)
(:init (in gus yard) (in kit yard) (gate yard shed) (= (grain) 0.3) (= (hay) 0)
       (= (appetite ada) 0.1) (= (appetite kit) 0.2))
"""


@pytest.mark.parametrize(
    ("plan", "goal"),
    [
        ("", "(in gus yard)"),
        ("(LEAD kit yard shed)", "(and (in kit shed) (not (in kit yard)))"),
        ("(lead gus yard yard)", "(in gus yard)"),
        ("(feed ada) (feed kit) (feed kit)", "(= (grain) 0)"),
        ("(trade)", "(and (= (grain) 0) (= (hay) 0.3))"),
        ("(harvest) (share)", "(= (- (grain)) (/ -3 20))"),
        ("2: (count yard)\n1: (lead gus yard shed) [7]\n1: (lead kit yard shed)", "(= (total-cost) 4)"),
        ("0: TRADE\n1: REACH-GOAL", "(or (> (hay) 0) (> (appetite bea) 0))"),
    ],
)
def test_valid(judge, plan, goal):
    verdict = judge(FARM, f"{START} (:goal {goal})", plan)
    assert verdict.valid is True
    assert verdict.reason == ""


@pytest.mark.parametrize(
    ("plan", "reason"),
    [
        ("(trade) (led gus)", "step 2, (led gus): there is no action 'led'. Did you mean 'lead'?"),
        ("(feed adda)", "there is no object 'adda'. Did you mean 'ada'?"),
        ("(feed gus)", "'gus' is not of type hen or kid, as ?a requires"),
        ("(feed)", "'feed' takes 1 argument(s), not 0"),
        ("(lead gus shed yard)", "step 1, (lead gus shed yard): its precondition (in gus shed) is false"),
        (
            "1: (trade)\n2.5: (feed ada)",
            "step 2 at time 2.5, (feed ada): its precondition (>= (grain) (appetite ada))"
            " is false, with (grain) = 0, (appetite ada) = 0.1",
        ),
        ("(lock yard)", "its precondition (fed gus) is false"),
        ("(count yard)", "its precondition (not (in gus yard)) is false"),
        ("(feed bea)", "reads (appetite bea), which is undefined"),
        ("(share)", "step 1, (share): divides by zero"),
        ("(spill)", "changes (grain) twice"),
        ("-1: (trade)", "its time is negative"),
    ],
)
def test_a_failing_step_is_explained(judge, plan, reason):
    verdict = judge(FARM, f"{START} (:goal (and))", plan)
    assert verdict.valid is False
    assert verdict.cost is None
    assert verdict.fault == "step"
    assert reason in verdict.reason


def test_the_unmet_goals_are_listed(judge):
    verdict = judge(FARM, f"{START} (:goal (and (fed ada) (in gus yard) (> (hay) 0)))", "")
    assert verdict.fault == "goal"
    assert verdict.reason == "the goal is not met: (fed ada) is false; (> (hay) 0) is false, with (hay) = 0"


def test_a_plan_that_was_cut_short_has_a_syntax_fault(judge):
    verdict = judge(FARM, f"{START} (:goal (and))", "(trade)\n(feed a")
    assert verdict.valid is False
    assert verdict.fault == "syntax"
    assert verdict.reason.startswith("plan:2: expected a step")


@pytest.mark.parametrize(
    ("metric", "cost"),
    [
        ("", 2),
        ("(:metric minimize (total-cost))", 4),
        ("(:metric minimize (+ total-time (grain)))", 2.3),
        ("(:metric maximize (- 1 (total-cost)))", -3),
    ],
)
def test_cost(judge, metric, cost):
    verdict = judge(FARM, f"{START} (:goal (and)) {metric}", "7: (lead gus yard shed)\n7: (lead kit yard shed)")
    assert verdict == Verdict(True, cost, maximize="maximize" in metric, length=2)
    assert type(verdict.cost) is type(cost)


def test_a_condition_and_the_effect_below_it_may_name_their_variables_alike(judge):
    spread = "(:action spread :effect (when (exists (?x) (ill ?x)) (forall (?x) (ill ?x))))"
    assert judge(spread, "(:objects a b) (:init (ill a)) (:goal (ill b))", "(spread)").valid


def test_an_undefined_metric_is_invalid(judge):
    verdict = judge(FARM, f"{START} (:goal (and)) (:metric minimize (appetite bea))", "")
    assert verdict.valid is False
    assert verdict.reason == "the metric reads (appetite bea), which is undefined"


@pytest.mark.parametrize(("init", "valid"), [("(at a)", True), ("", False), ("(at a) (at b)", None)])
def test_vars_are_bound_by_the_precondition(judge, init, valid):
    hop = "(:action hop :parameters (?to) :vars (?x) :precondition (at ?x) :effect (and (not (at ?x)) (at ?to)))"
    assert judge(hop, f"(:objects a b c) (:init {init}) (:goal (and (at c) (not (at a))))", "(hop c)").valid is valid


@pytest.mark.parametrize(
    ("domain", "problem", "feature"),
    [
        ("(:process leak :effect (assign (x) (* #t 1)))", "", "other than increase and decrease"),
        ("(:process leak :effect (decrease (x) (* #t #t)))", "", "not a rate times #t"),
        ("(:action pour :effect (increase (x) (* #t 2)))", "", "#t outside"),
        (
            "(:functions (where) - place) (:action go :effect (assign (where) a))",
            "(:init (= (where) a))",
            "object fluents",
        ),
        ("", "(:constraints (always (sometime (p))))", "nested trajectory operators"),
        ("(:derived (p) (not (q))) (:derived (q) (p))", "", "not stratified"),
        ("(:action a) (:action a)", "", "two actions of one name"),
    ],
)
def test_what_cannot_be_judged_is_named(judge, domain, problem, feature):
    verdict = judge(domain, f"{problem} (:goal (and))", "")
    assert verdict.valid is None
    assert verdict.fault is None
    assert feature in verdict.reason


def test_a_plan_for_an_unsupported_task_is_not_blamed_for_its_syntax(judge):
    assert judge("(:action a :effect (oneof (p) (q)))", "(:goal (and))", "if (p) then (a)").valid is None


def test_judging_leaves_the_task_as_it_was():
    domain = parse_domain(f"(define (domain d) {FARM})")
    problem = parse_problem(f"(define (problem p) {START} (:goal (and)))", domain)
    before = copy.deepcopy((domain, problem))
    assert judge_plan(domain, problem, "(lead gus yard shed) (trade)").valid
    assert (domain, problem) == before
