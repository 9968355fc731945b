"""What must not change a verdict, and the code that says what kind of mistake a plan has."""

from itertools import permutations

import pytest

OFFICE = """
(:derived (signs-for ?p ?p) (boss ?p))
(:action sign :parameters (?a ?b) :precondition (signs-for ?a ?b))
(:action refuse :parameters (?a ?b) :precondition (not (signs-for ?a ?b)))
(:action greet :parameters (?a ?a) :precondition (boss ?a))
"""


@pytest.mark.parametrize(
    ("plan", "valid"),
    [
        ("(sign chief chief)", True),
        ("(sign clerk chief)", False),
        ("(sign chief clerk)", False),
        ("(refuse clerk chief)", True),
        ("(greet chief chief)", True),
        ("(greet clerk chief)", None),
    ],
)
def test_a_repeated_variable_is_one_object(judge, plan, valid):
    assert judge(OFFICE, "(:objects clerk chief) (:init (boss chief)) (:goal (and))", plan).valid is valid


JARS = """
(:derived (stocked ?j) (> (leaves ?j) 0))
(:derived (supplied ?j) (or (exists (?k) (and (pours ?k ?j) (supplied ?k))) (> (leaves ?j) 0)))
(:derived (open ?j) (> (leaves ?j) 0)) (:derived (open ?j) (pours ?j ?j))
(:action pick :vars (?j) :precondition (>= (leaves ?j) 0))
"""


@pytest.mark.parametrize(
    ("goal", "plan", "valid"),
    [
        ("(exists (?j) (> (leaves ?j) 0))", "", True),
        ("(not (forall (?j) (> (leaves ?j) 0)))", "", True),
        ("(exists (?j ?k) (> (leaves ?j) (leaves ?k)))", "", True),
        ("(exists (?j) (stocked ?j))", "", True),
        ("(supplied {empty})", "", True),
        ("(open {unknown})", "", True),
        ("(not (supplied {unknown}))", "", False),
        ("(forall (?j) (>= (leaves ?j) 0))", "", False),
        ("(not (exists (?j) (> (leaves ?j) 5)))", "", False),
        ("(and)", "(pick)", None),
    ],
)
def test_neither_order_nor_names_of_objects_matter(judge, goal, plan, valid):
    verdicts = set()
    for full, empty, unknown in permutations("abc"):
        init = f"(= (leaves {full}) 3) (= (leaves {empty}) 0) (pours {full} {empty}) (pours {unknown} {empty})"
        problem = f"(:objects a b c) (:init {init} (pours {unknown} {unknown})) (:goal {goal})"
        verdicts.add(judge(JARS, problem.format(empty=empty, unknown=unknown), plan).valid)
    assert verdicts == {valid}


SHOP = """
(:types tool) (:constraints (always (not (broken))))
(:action use :parameters (?t - tool) :precondition (not (busy)) :effect (done))
(:action lock :effect (busy)) (:action smash :effect (broken)) (:action count :effect (increase (unset) 1))
(:durative-action work :duration (= ?duration 2) :condition (over all (not (busy))))
"""


@pytest.mark.parametrize(
    ("plan", "cause", "fault"),
    [
        ("(use saw)", None, None),
        ("(use saw", "syntax", "syntax"),
        ("(fly)", "unknown-action", "step"),
        ("(use rock)", "bad-arguments", "step"),
        ("-1: (lock)", "bad-time", "step"),
        ("0: (work) [3]", "duration", "step"),
        ("(lock) (use saw)", "precondition", "step"),
        ("0: (work) [2] 1: (lock)", "invariant", "step"),
        ("0: (lock) 0: (use saw)", "interference", "step"),
        ("(count)", "undefined-value", "step"),
        ("(smash)", "constraint", "step"),
        ("", "goal", "goal"),
    ],
)
def test_each_kind_of_mistake_has_its_cause(judge, plan, cause, fault):
    verdict = judge(SHOP, "(:objects saw - tool rock) (:goal (done))", plan)
    assert verdict.cause == cause
    assert verdict.fault == fault


def test_a_repeated_step_sees_what_has_changed(judge):
    domain = """(:durative-action rest :duration (= ?duration (need)) :effect (at end (increase (sum) (need))))
                (:action tire :effect (increase (need) 1))"""
    problem = "(:init (= (need) 1) (= (sum) 0)) (:goal (and)) (:metric minimize (sum))"
    assert judge(domain, problem, "0: (rest) [1] 2: (tire) 3: (rest) [1]").cause == "duration"
    assert judge(domain, problem, "0: (rest) [1] 2: (rest) [1] 2.5: (tire)").cost == 3
