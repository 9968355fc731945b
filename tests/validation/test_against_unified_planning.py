"""Random walks made by Unified Planning's simulator, and damaged copies judged by its validator."""

import random

import pytest
from unified_planning.engines import SequentialPlanValidator, UPSequentialSimulator, ValidationResultStatus
from unified_planning.io import PDDLReader
from unified_planning.plans import ActionInstance, SequentialPlan

from pytest_plannerbench.pddl import parse_domain, parse_problem
from pytest_plannerbench.validation.judge import judge_plan

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:unified_planning")

DOMAIN = """
(define (domain ferry) (:requirements :adl :fluents)
  (:types dock cargo - object crate - cargo)
  (:predicates (moored ?d - dock) (route ?d ?e - dock) (at ?c - cargo ?d - dock) (aboard ?c - cargo) (wet ?c - cargo))
  (:functions (fuel) (load) (weight ?c - cargo) (spent))
  (:action sail :parameters (?d ?e - dock)
    :precondition (and (moored ?d) (not (= ?d ?e)) (or (route ?d ?e) (route ?e ?d)) (>= (fuel) (+ 1 (/ (load) 4))))
    :effect (and (not (moored ?d)) (moored ?e) (decrease (fuel) (+ 1 (/ (load) 4))) (increase (spent) (load))
                 (forall (?c - crate) (when (aboard ?c) (wet ?c)))))
  (:action lift :parameters (?c - cargo ?d - dock)
    :precondition (and (moored ?d) (at ?c ?d) (<= (+ (load) (weight ?c)) 4))
    :effect (and (aboard ?c) (not (at ?c ?d)) (increase (load) (weight ?c))))
  (:action land :parameters (?c - cargo ?d - dock)
    :precondition (and (moored ?d) (aboard ?c) (imply (wet ?c) (not (exists (?o - crate) (at ?o ?d)))))
    :effect (and (not (aboard ?c)) (at ?c ?d) (decrease (load) (weight ?c))))
  (:action refuel :parameters ()
    :precondition (and (< (fuel) 3) (forall (?c - crate) (imply (aboard ?c) (wet ?c))))
    :effect (and (assign (fuel) 5) (increase (spent) (- 5 (fuel))))))
"""
PROBLEM = """
(define (problem crossing) (:domain ferry) (:objects x y z - dock a b - crate c - cargo)
  (:init (moored x) (route x y) (route y z) (at a x) (at b y) (at c x)
         (= (fuel) 4) (= (load) 0) (= (spent) 0) (= (weight a) 1.5) (= (weight b) 2) (= (weight c) 2.5))
  (:goal (>= (fuel) 0)) (:metric minimize (spent)))
"""


@pytest.fixture(scope="module")
def theirs():
    return PDDLReader().parse_problem_string(DOMAIN, PROBLEM)


def ours(actions):
    domain = parse_domain(DOMAIN)
    plan = "\n".join(f"({step.action.name} {' '.join(map(str, step.actual_parameters))})" for step in actions)
    return judge_plan(domain, parse_problem(PROBLEM, domain), plan)


def random_walk(problem, chance):
    simulator = UPSequentialSimulator(problem)
    state = simulator.get_initial_state()
    walk = []
    while len(walk) < 15:
        options = sorted(simulator.get_applicable_actions(state), key=str)
        if not options:
            break
        action, arguments = chance.choice(options)
        state = simulator.apply(state, action, arguments)
        walk.append(ActionInstance(action, arguments))
    return walk


@pytest.mark.parametrize("seed", range(6))
def test_walks_are_accepted_and_damaged_ones_judged_alike(theirs, seed):
    chance = random.Random(seed)
    walk = random_walk(theirs, chance)
    assert ours(walk).valid
    plans = [walk] + [[step for step in walk if step is not dropped] for dropped in chance.sample(walk, 4)]
    verdicts = [ours(plan) for plan in plans]
    assert not all(verdict.valid for verdict in verdicts)
    for plan, verdict in zip(plans, verdicts, strict=True):
        result = SequentialPlanValidator().validate(theirs, SequentialPlan(plan))
        assert verdict.valid is (result.status is ValidationResultStatus.VALID)
        if verdict.valid:
            assert [verdict.cost] == [float(value) for value in result.metric_evaluations.values()]
