"""Reading, editing and printing a task's text, without any planner."""

import random
import re

import pytest
from bench import TASKS

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.shrinking.candidates import Standard, candidate_of
from pytest_plannerbench.shrinking.text.editing import edited
from pytest_plannerbench.shrinking.text.layout import as_written, laid_out
from pytest_plannerbench.shrinking.text.reading import read_tree
from pytest_plannerbench.shrinking.text.reductions import REDUCTIONS, joined
from pytest_plannerbench.shrinking.text.requirements import missing_requirements
from pytest_plannerbench.shrinking.text.tree import Role, walk

DOMAINS = sorted(TASKS.glob("*/domain.*ddl"))
DOMAIN = """(define (domain Yard) ; a remark
  (:requirements :adl :fluents :durative-actions :time :timed-initial-literals :preferences)
  (:types Truck van - vehicle vehicle place)
  (:constants Depot - place)
  (:predicates (at ?v - vehicle ?p - place) (truck ?v - vehicle) (open))
  (:functions (fuel ?v - vehicle) (rate))
  (:durative-action drive :parameters (?t - Truck ?p - place) :duration (= ?duration (rate))
    :condition (and (at start (at ?t Depot)) (over all (open)))
    :effect (and (at end (at ?t ?p)) (at end (when (open) (truck ?t)))))
  (:process leak :parameters (?v - vehicle) :precondition (> (fuel ?v) 0)
    :effect (decrease (fuel ?v) (* #t (rate))))
  (:event close :parameters () :precondition (and (open) (forall (?p - place) (exists (?t - van) (at ?t ?p))))
    :effect (not (open))))"""
PROBLEM = """(define (problem one) (:domain Yard) (:objects truck - Truck v1 - van shop - place)
  (:init (at truck Depot) (at 10 (open)) (= (fuel truck) 12.75) (= (rate) 2))
  (:goal (and (at truck shop) (preference soon (at v1 shop))))
  (:metric minimize (+ (total-time) (is-violated soon))))"""


def tokens(text):
    return re.findall(r"[()]|[^\s()]+", re.sub(";.*", "", text))


def tree_of(domain_file):
    problem_file = domain_file.with_stem("p01")
    return read_tree(domain_file.read_text(), problem_file.read_text(), "domain", "problem")


def without(role, name):
    """The text of the task above, in one line, once this name's declaration is removed."""
    tree = read_tree(DOMAIN, PROBLEM, "domain", "problem")
    declarations = [node for node in walk(*tree) if node.declares and node.role is role and node.word == name]
    smaller = edited(tree, {declarations[0].key: None})
    return " ".join((laid_out(smaller.domain) + laid_out(smaller.problem)).split())


@pytest.mark.parametrize("layout", [laid_out, as_written])
@pytest.mark.parametrize("domain_file", DOMAINS, ids=lambda file: file.parent.name)
def test_printing_keeps_every_word_as_it_was_spelled(domain_file, layout):
    tree = tree_of(domain_file)
    assert tokens(layout(tree.domain)) == tokens(domain_file.read_text())
    assert tokens(layout(tree.problem)) == tokens(domain_file.with_stem("p01").read_text())


def test_only_the_layout_as_written_keeps_comments():
    tree = read_tree(DOMAIN, PROBLEM, "domain", "problem")
    assert as_written(tree.domain) == DOMAIN + "\n"
    assert "remark" not in laid_out(tree.domain)


@pytest.mark.parametrize("domain_file", [*DOMAINS, None], ids=lambda file: file.parent.name if file else "yard")
def test_any_steps_leave_the_task_well_formed(domain_file):
    tree = tree_of(domain_file) if domain_file else read_tree(DOMAIN, PROBLEM, "domain", "problem")
    standard = Standard(candidate_of(tree, laid_out))
    chance = random.Random(1)
    for _ in range(60):
        reduction = chance.choice([each for each in REDUCTIONS if each.name != "removing requirements"])
        steps = reduction.steps(tree)
        # Of what is unused, a requirement can go only together with the declarations that need it.
        count = len(steps) if "unused" in reduction.name else min(len(steps), 2)
        tree = edited(tree, joined(chance.sample(steps, count)))
        assert standard.is_met_by(candidate_of(tree, laid_out)), reduction.name


def test_an_object_goes_with_its_facts_but_not_with_its_namesakes():
    text = without(Role.OBJECT, "truck")
    assert "(:init (at 10 (open)) (= (rate) 2))" in text
    assert "(truck ?t)" in text
    assert "?t - Truck" in text


def test_a_predicate_named_at_leaves_the_timed_forms_alone():
    text = without(Role.PREDICATE, "at")
    assert ":condition (and (over all (open)))" in text
    assert "(at 10 (open))" in text
    assert "(:goal (and))" in text


def test_a_preference_leaves_the_metric_with_its_goal():
    assert "(:metric minimize (total-time))" in without(Role.OBJECT, "v1")


def test_a_conditional_effect_outlives_its_condition():
    assert "(at end (truck ?t))" in without(Role.PREDICATE, "open")


def test_a_duration_outlives_its_function():
    assert ":duration (= ?duration 1)" in without(Role.FUNCTION, "rate")


def test_a_type_gives_way_to_its_supertype():
    assert "(?t - vehicle ?p - place)" in without(Role.TYPE, "Truck")


def test_names_that_lose_their_type_do_not_take_the_next_one():
    tree = read_tree(DOMAIN.replace("Truck van - vehicle vehicle", "van - vehicle vehicle Truck"), PROBLEM, "d", "p")
    (declaration,) = [node for node in walk(*tree) if node.declares and node.word == "Truck"]
    assert "(?t - object ?p - place)" in laid_out(edited(tree, {declaration.key: None}).domain)


def test_a_variable_belongs_to_its_own_action():
    text = without(Role.VARIABLE, "?p")
    assert ":parameters (?t - Truck) " in text
    assert "(exists (?t - van) (at ?t ?p))" in text


def test_a_requirement_that_is_needed_stays():
    original = candidate_of(read_tree(DOMAIN, PROBLEM, "d", "p"), laid_out)
    lacking = candidate_of(read_tree(DOMAIN.replace(":adl", ":typing"), PROBLEM, "d", "p"), laid_out)
    assert missing_requirements(original.tree) == set()
    assert ":conditional-effects" in missing_requirements(lacking.tree)
    assert not Standard(original).is_met_by(lacking)


@pytest.mark.parametrize(
    ("problem", "words"),
    [
        (PROBLEM[:-1], r"p\.pddl:1: expected a '\)'"),
        (DOMAIN, "Check the files' order"),
        (PROBLEM.replace("(at v1 shop)", "(and " * 200 + ")" * 200), r"p\.pddl:3: nested more than 100 deep"),
    ],
    ids=["unclosed", "swapped", "deep"],
)
def test_a_file_that_cannot_be_shrunk_is_named(problem, words):
    with pytest.raises(UserError, match=words):
        read_tree(DOMAIN, problem, "d.pddl", "p.pddl")
