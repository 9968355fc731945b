"""Domains and problems: the model, what is forgiven, and what errors say."""

import gc
from fractions import Fraction

import pytest

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.pddl import PddlError, parse_domain, parse_problem, read_domain, syntax
from pytest_plannerbench.pddl import model as m
from pytest_plannerbench.pddl.fit import misfits
from pytest_plannerbench.pddl.hierarchy import Hierarchy

POST = parse_domain("""
(define (domain post)
  (:types van bike - vehicle town)
  (:constants hub - town)
  (:predicates (at ?v - vehicle ?t - town) (open))
  (:functions (fuel ?v - vehicle) (rate) - number))
""")


def domain(body):
    return parse_domain(f"(define (domain d)\n{body})", "d.pddl")


def problem(body):
    return parse_problem(f"(define (problem p) (:domain other) (:objects v - van t - town)\n{body})", POST, "p.pddl")


def test_an_initial_state_is_sorted_into_facts_values_and_timed_changes():
    read = problem(
        "(:INIT (At V t) (not (open)) (= (fuel v) 0.1) (= rate 2) (at 5 (not (open))) (at 6 (= (rate) 3)))"
        "(:goal (open))"
    )
    assert read.facts == {("at", "v", "t")}
    assert read.values == {("fuel", "v"): Fraction(1, 10), ("rate",): 2}
    assert read.timed == (
        m.TimedChange(5, m.Effect(deletes=(m.Atom("open"),))),
        m.TimedChange(6, m.Effect(updates=(m.Update("assign", m.Fluent("rate"), 3),))),
    )


def test_effects_are_flat_and_no_variable_hides_another():
    read = domain("(:action a :parameters (?x) :effect (and (p ?x) (when (q ?x) (forall (?x) (not (p ?x))))))")
    assert set(read.actions["a"].effects) == {
        m.Effect(adds=(m.Atom("p", ("?x",)),)),
        m.Effect((m.Parameter("?x?"),), m.Atom("q", ("?x",)), deletes=(m.Atom("p", ("?x?",)),)),
    }


def test_equality_is_numeric_only_for_numbers_and_functions():
    goal = problem("(:goal (and (= v t) (= rate 2) (= 1 1)))").goal
    assert goal.parts == (m.Equals("v", "t"), m.Comparison("=", m.Fluent("rate"), 2), m.Comparison("=", 1, 1))


@pytest.mark.parametrize(
    "body",
    [
        "(:action a :parameters (?x) :precondition (p?x))",
        "(:action a :parameters (?x -object) :precondition (and (and) (p ?x) ()) :effect ())",
        "(:types) (:constants) (:action a :precondition (and (p ?x) `) :parameters (?x))",
        "(:predicates (p ?y ?y)) (:requirements :made-up) (:action a :parameters (?x) :precondition (p ?x))",
    ],
)
def test_sloppy_actions_are_read(body):
    assert domain(body).actions["a"] == m.Action("a", (m.Parameter("?x"),), m.Atom("p", ("?x",)))


def test_lisp_before_the_definition_and_a_repeated_metric_are_read():
    text = '(in-package "PDDL") (define (problem p) (:goal ()) (:metric minimize (rate)) (:metric minimize rate))\x1a'
    read = parse_problem(text, POST)
    assert read.metric == m.Metric(False, m.Fluent("rate"))
    assert read.unsupported == ()


def test_types_may_be_cyclic_and_objects_repeated():
    cyclic = domain("(:types a - b b - a c d)")
    members = Hierarchy(
        cyclic, parse_problem("(define (problem p) (:objects x - a x - c y) (:goal ()))", cyclic)
    ).members
    assert [list(members(types)) for types in [("b",), ("c",), ("d",), ("d", "object")]] == [
        ["x"],
        ["x"],
        [],
        ["x", "y"],
    ]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("(:predicates (p))\n(:acton a)", "d.pddl:3: a domain has no section ':acton'. Did you mean ':action'?"),
        ("(:action a\n:precondtion (p))", "d.pddl:3: unexpected ':precondtion'. Did you mean ':precondition'?"),
        ("; (\n(:action a :effect\n(p ?y))", "d.pddl:4: expected a parameter or a quantified variable, found '?y'."),
        ("(:action a :precondition\n(not (p) (q)))", "d.pddl:3: expected (not CONDITION), found '(not (p) (q))'."),
        ("(:predicates (p)\n(:action a)", "d.pddl:2: expected a ')' to close '(:predicates"),
        ("(:predicates (p)))\n(:action a)", "d.pddl:3: expected the end of the file, found a ')'"),
        ("(:durative-action a\n:condition (p))", "d.pddl:3: expected (at start ...), (over all ...) or (at end ...)"),
        ("(:durative-action a\n:effect (p))", "d.pddl:3: expected (at start EFFECT), (at end EFFECT) or"),
        ("(:durative-action a :effect (when (at end (p)) (at start (q))))", "cannot depend on a later condition"),
        ("(:action a :precondition (not (preference x (p))))", "a preference can stand only below"),
        ("(:action a :precondition (> ?duration 1))", "found '?duration'"),
    ],
)
def test_an_error_gives_the_file_the_line_and_what_was_expected(body, message):
    with pytest.raises(PddlError) as error:
        domain(body)
    assert message in str(error.value)
    assert gc.isenabled()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "found an empty file"),
        ("(define (domain post))", "expected a problem, found a domain"),
        ("(define (problem p) (:init))", "expected a section (:goal CONDITION)"),
        ("(define (problem p) (:goal (open)))\n(:metric minimize (rate))", ":2: expected ':metric' inside (define"),
        ("(define (problem p) (:init (at ?v t)) (:goal (open)))", "expected a fact about objects"),
        ("(define (problem p) (:init (= (rate) 1e999999999)) (:goal (open)))", "3 in the exponent"),
        (f"(define (problem p) (:init (= (rate) {'9' * 5000})) (:goal (open)))", "at most 400 digits"),
        ("(define (problem p) (:init (= (rate) \N{SUPERSCRIPT TWO})) (:goal (open)))", "expected a number"),
    ],
    ids=lambda value: value[:30],
)
def test_a_broken_problem_is_refused(text, message):
    with pytest.raises(PddlError) as error:
        parse_problem(text, POST)
    assert message in str(error.value)


@pytest.mark.parametrize(("opening", "depth"), [("(", 200_000), ("(not ", 5000), ("(or (and ", 2500)])
def test_deep_nesting_is_refused(opening, depth):
    with pytest.raises(PddlError, match="which is the limit"):
        problem(f"(:goal {opening * depth}(open){')' * depth * opening.count('(')})")


def test_long_chains_of_one_operator_are_not_deep():
    read = problem(f"(:goal {'(and (open) ' * 5000}{')' * 5000}) (:metric minimize {'(+ 1 ' * 5000}1{')' * 5000})")
    assert len(read.goal.parts) == 5000
    assert len(read.metric.expression.operands) == 5001


def test_a_huge_file_is_refused_unread(tmp_path):
    with open(tmp_path / "huge.pddl", "wb") as file:
        file.truncate(syntax.MAX_BYTES + 1)
    with pytest.raises(UserError, match=r"huge\.pddl: larger than 128 MB"):
        read_domain(tmp_path / "huge.pddl")


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("(:init (at v hub) (= (total-cost) 0)) (:goal (exists (?t - town) (at v ?t)))", []),
        ("(:init (at w t)) (:goal (open))", ["the object 'w' is not declared"]),
        ("(:goal (not (closed)))", ["the predicate 'closed' is not declared"]),
        ("(:goal (at v))", ["the predicate 'at' takes 2 argument(s), not 1"]),
        ("(:goal (> (fuel t) 1))", ["'t' is not of type vehicle, as the function 'fuel' requires"]),
        ("(:objects s - ship) (:goal (open))", ["the type 'ship' is not declared"]),
    ],
)
def test_misfits_are_read_but_can_be_listed(body, expected):
    assert misfits(POST, problem(body)) == expected


def test_a_word_processors_dash_is_not_taken_for_an_object():
    domain = parse_domain("(define (domain d) (:types book))")
    with pytest.raises(PddlError, match="expected a plain '-' before a type"):
        parse_problem("(define (problem p) (:domain d) (:objects atlas \N{EN DASH} book) (:goal (and)))", domain)


def test_a_repeated_fluent_follows_a_variable_that_is_declared_again():
    domain = parse_domain("(define (domain d) (:functions (f ?x)))")
    goal = "(exists (?x) (and (> (f ?x) 0) (exists (?x) (> (f ?x) 0))))"
    problem = parse_problem(f"(define (problem p) (:domain d) (:goal {goal}))", domain)
    outer, inner = problem.goal.body.parts
    assert outer.left.args == ("?x",)
    assert inner.body.left.args == (inner.variables[0].name,)
    assert inner.body.left != outer.left
