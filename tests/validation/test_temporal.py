"""Durative actions, timed literals and simultaneous events."""

import pytest

LAB = """
(:constants a b)
(:predicates (lit) (open) (clean ?x) (baked) (burnt) (safe))
(:functions (heat) (spent))
(:derived (safe) (exists (?x) (clean ?x)))
(:durative-action shine :duration (= ?duration 4) :effect (and (at start (lit)) (at end (not (lit)))))
(:durative-action read :duration (and (>= ?duration 1) (<= ?duration (* 2 (heat))))
  :condition (over all (lit)) :effect (at end (increase (spent) ?duration)))
(:durative-action guard :duration (= ?duration 2) :condition (over all (safe)))
(:durative-action leave :duration (at end (<= ?duration (heat))) :condition (at end (open)))
(:durative-action bake :duration (= ?duration 2)
  :effect (and (when (and (at start (lit)) (over all (open))) (at end (baked)))
               (forall (?x) (when (at start (clean ?x)) (at end (not (clean ?x)))))))
(:action light :effect (lit))
(:action dim :effect (not (lit)))
(:action soil :parameters (?x) :effect (not (clean ?x)))
(:action peek :precondition (or (open) (lit)))
(:action inspect :precondition (safe))
(:action singe :effect (when (lit) (burnt)))
(:action warm :effect (increase (heat) 1))
(:action cool :effect (decrease (heat) 2))
(:action reset :effect (assign (heat) 0))
(:action note :effect (assign (spent) (heat)))
"""
INIT = "(:init (open) (clean a) (= (heat) 2) (= (spent) 0) (at 10 (not (open))) (at 20 (= (heat) 9)))"


@pytest.mark.parametrize(
    ("plan", "goal"),
    [
        ("0: (read) [4]\n0: (shine) [4]", "(= (spent) 4)"),
        ("0: (shine) [4.001]\n1: (read) [0.999]", "(= (spent) 0.999)"),
        ("1: (light)\n1: (light)\n1: (warm)\n1: (cool)\n2: (note)", "(= (spent) 1)"),
        ("1: (light)\n1.00011: (dim)", "(not (lit))"),
        ("0: (guard) [2]\n1: (soil b)\n2: (soil a)", "(not (safe))"),
        ("0: (leave) [3]\n1: (warm)", "(and)"),
        ("0: (light)\n1: (bake) [2]\n2: (dim)", "(and (baked) (not (clean a)))"),
        ("1: (bake) [2]\n2: (light)", "(not (baked))"),
        ("0: (light)\n9: (bake) [2]", "(not (baked))"),
        ("21: (note)", "(= (spent) 9)"),
        ("1: (light)", "(not (open))"),
    ],
)
def test_valid(judge, plan, goal):
    verdict = judge(LAB, f"{INIT} (:goal {goal})", plan)
    assert verdict.valid is True
    assert verdict.reason == ""


@pytest.mark.parametrize(
    ("plan", "reason"),
    [
        (
            "0: (shine) [4]\n1: (read) [4]",
            "step 2 at time 1, (read): its over-all condition (lit) is false, from time 4",
        ),
        ("0: (read) [1]\n0.5: (light)", "(lit) is false, from time 0"),
        ("0: (guard) [2]\n1: (soil a)", "(safe) is false, from time 1"),
        ("0: (shine) [4.0011]", "its duration 4.0011 is not 4"),
        ("0: (read) [5]", "its duration 5 is not <= 4, the value of (* 2 (heat)), with (heat) = 2"),
        ("0: (leave) [2]\n1: (cool)", "its duration 2 is not <= 0"),
        ("0: (leave) [-1]", "its duration is negative"),
        ("0: (shine)\n5: (light)", "its duration is missing"),
        ("9: (leave) [2]", "step 1 at time 9, (leave), ending at 11: its at-end condition (open) is false"),
        ("1: (light)\n1.0001: (dim)", "it adds (lit), and clashes with step 2 at time 1.0001, (dim), which deletes it"),
        ("1: (light)\n1: (peek)", "(peek): it reads (lit)"),
        ("1: (light)\n1: (singe)", "(singe): it reads (lit)"),
        ("1: (light)\n1: (bake) [2]", "(bake): it reads (lit)"),
        ("1: (soil b)\n1: (inspect)", "it reads (clean b)"),
        ("1: (warm)\n1: (note)", "it reads (heat)"),
        ("0: (light)\n1: (warm)\n1: (read) [1]", "it reads (heat)"),
        ("1: (warm)\n1: (reset)", "it assigns (heat)"),
        ("1: (reset)\n1: (reset)", "it assigns (heat)"),
        ("10: (peek)", "clashes with the timed literal at time 10, which deletes it"),
        ("19.99995: (warm)", "the timed literal at time 20: it assigns (heat)"),
    ],
)
def test_invalid(judge, plan, reason):
    verdict = judge(LAB, f"{INIT} (:goal (and))", plan)
    assert verdict.valid is False
    assert verdict.fault == "step"
    assert reason in verdict.reason


@pytest.mark.parametrize(("metric", "cost"), [("", 5.5), ("(:metric minimize (+ (total-time) (heat)))", 7.5)])
def test_later_timed_literals_do_not_change_the_cost(judge, metric, cost):
    verdict = judge(LAB, f"{INIT} (:goal (and)) {metric}", "1.5: (shine) [4]\n2: (peek)")
    assert verdict.cost == cost
    assert verdict.makespan == 5.5


def test_epsilon_sets_both_tolerances(judge):
    assert judge(LAB, f"{INIT} (:goal (and))", "0: (shine) [4.05]", epsilon=0.1).valid
    assert judge(LAB, f"{INIT} (:goal (and))", "1: (light)\n1.005: (dim)", epsilon=0.1).valid is False


def test_a_last_step_without_its_duration_looks_cut_short(judge):
    assert judge(LAB, f"{INIT} (:goal (and))", "0: (light)\n1: (shine)").fault == "syntax"


SWITCHES = """
(:action trip :effect (when (and (armed) (live)) (and (tripped) (assign (saved) (load)))))
(:action log :effect (when (armed) (assign (saved) (load))))
(:action test :effect (when (and (live) (> (unset) 0)) (tripped)))
(:action sweep :effect (forall (?x) (when (and (wired ?x) (on ?x)) (tripped))))
(:action arm :effect (armed))
(:action power :effect (live))
(:action raise :effect (increase (load) 1))
(:action press :parameters (?x) :effect (on ?x))
"""


@pytest.mark.parametrize(
    ("plan", "clash"),
    [
        ("1: (trip)\n1: (power)", None),
        ("0: (arm)\n1: (trip)\n1: (power)", "(live)"),
        ("1: (trip)\n1: (power)\n1: (arm)", "(armed)"),
        ("1: (log)\n1: (raise)", None),
        ("0: (arm)\n1: (log)\n1: (raise)", "(load)"),
        ("1: (test)\n1: (power)", "(live)"),
        ("1: (sweep)\n1: (press b)", None),
        ("1: (sweep)\n1: (press a)", "(on a)"),
    ],
)
def test_an_effect_that_stays_off_in_any_order_clashes_with_nothing(judge, plan, clash):
    verdict = judge(SWITCHES, "(:objects a b) (:init (wired a) (= (load) 0)) (:goal (and))", plan)
    assert verdict.valid is (clash is None), verdict.reason
    assert clash is None or f"it reads {clash}, and clashes" in verdict.reason
