"""What is read of HDDL, and what is refused."""

import re

import pytest
from bench import TASKS
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_plannerbench.pddl import PddlError, parse_domain, parse_problem
from pytest_plannerbench.pddl.hddl.model import Task
from pytest_plannerbench.validation.judge import judge_plan

DOMAIN = (TASKS / "greenhouse/domain.hddl").read_text()
PROBLEM = (TASKS / "greenhouse/p01.hddl").read_text()
PLAN = """==>
1 fill tank
2 walk tank basil
3 water basil
root 0
0 tend basil -> clear-and-water 4 5 6 3
4 clear basil -> already-clear
5 have-water -> go-and-fill 7 1
6 reach basil -> by-way-of 8 2
7 reach tank -> already-there
8 reach tank -> already-there
<==
"""


def network(fields):
    domain = parse_domain(f"(define (domain d) (:task t) (:method m :task (t) {fields}) (:action a) (:action b))")
    return domain.htn.methods["t"]["m"].network


@pytest.mark.parametrize(
    "fields",
    [
        ":ordered-subtasks (and (a) (b))",
        ":ordered-tasks (and (x (a)) (y (b))) :ordering () :constraints (and)",
        ":subtasks (and (y (b)) (x (a))) :ordering (< x y)",
        ":tasks (and (y (b)) (and (x (a)))) :order (and (x < y))",
    ],
)
def test_each_way_to_write_an_order_is_read(fields):
    read = network(fields)
    assert read.tasks == (Task("a"), Task("b"))
    assert read.predecessors == ((), (0,))


@pytest.mark.parametrize("fields", ["", ":subtasks ()", ":ordered-subtasks (and)"])
def test_a_method_may_have_no_subtasks(fields):
    assert network(fields).tasks == ()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("(weed ?b)))", "(wed ?b)))", "the task or action 'wed' is not declared. Did you mean 'weed'?"),
        ("(weed ?b)))", "(weed ?b ?b)))", "the task or action 'weed' takes 1 argument(s), not 2"),
        ("(weed ?b)))", "(weed ?c)))", "expected a parameter or a quantified variable, found '?c'"),
        (":task (tend ?b)", ":task (water ?b)", "the compound task 'water' is not declared"),
        (":precondition (can-full)", ":precondition (can-ful)", "the predicate 'can-ful' is not declared"),
        (":parameters (?via ?p - place)", ":parameters (?via ?p - plaice)", "the type 'plaice' is not declared"),
        ("(< going pouring)", "(< going poring)", "no subtask has the label 'poring'"),
        ("(< going pouring)", "(> going pouring)", "expected (< LABEL LABEL)"),
        ("(filling (have-water))", "(weeding (have-water))", "two subtasks have the label 'weeding'"),
        ("(not (= ?via ?p))", "(at ?via)", "expected (= TERM TERM) or (sortof VARIABLE - TYPE)"),
        ("(:method go-and-weed", "(:method already-clear", "two methods of one task are called 'already-clear'"),
        ("(:task have-water", "(:task water", "there is already a task or an action 'water'"),
        (":ordering (and", ":odering (and", "unexpected ':odering'. Did you mean ':ordering'?"),
    ],
)
def test_a_mistake_in_a_domain_is_named_with_its_line(old, new, message):
    line = DOMAIN.count("\n", 0, DOMAIN.index(old)) + 1
    with pytest.raises(PddlError, match=f"^domain:{line}: {re.escape(message)}"):
        parse_domain(DOMAIN.replace(old, new, 1))


def test_a_cyclic_ordering_is_refused():
    with pytest.raises(PddlError, match="before itself"):
        network(":subtasks (and (x (a)) (y (b))) :ordering (and (< x y) (< y x))")


def test_an_undeclared_object_in_the_initial_network_is_refused():
    with pytest.raises(PddlError, match=r"^problem:4: the initial network uses the object 'basel'"):
        parse_problem(PROBLEM.replace("(tend basil)", "(tend basel)"), parse_domain(DOMAIN))


TOKEN = re.compile(r"[()]|[^\s()]+|\n")


@st.composite
def damaged(draw, text):
    """The text with a few words, or pairs of parentheses, dropped, added or exchanged."""
    tokens = TOKEN.findall(text)
    places = st.integers(0, len(tokens) - 1)
    spare = st.sampled_from([*tokens, "", "()", "(and)", "(x)", "-", "?z", "sortof", "(either bed tap)", "9" * 40])
    for _ in range(draw(st.integers(1, 3))):
        place = draw(places)
        if tokens[place] not in ("(", ")"):
            tokens[place] = draw(spare | st.just(f"({tokens[place]})"))
    return " ".join(tokens)


@settings(derandomize=True, deadline=None, database=None, max_examples=400)
@given(
    st.tuples(damaged(DOMAIN), st.just(PROBLEM), st.just(PLAN))
    | st.tuples(st.just(DOMAIN), damaged(PROBLEM), st.just(PLAN))
    | st.tuples(st.just(DOMAIN), st.just(PROBLEM), damaged(PLAN))
)
def test_damaged_files_get_a_message_or_a_verdict(texts):
    try:
        domain = parse_domain(texts[0])
        problem = parse_problem(texts[1], domain)
    except PddlError:
        return
    verdict = judge_plan(domain, problem, texts[2])
    assert bool(verdict.reason) == (verdict.valid is not True)
