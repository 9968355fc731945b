"""The verdicts on hierarchical plans, and their reasons."""

import subprocess
import sys

import pytest
from bench import ROOT, TASKS

from pytest_plannerbench.pddl import parse_domain, parse_problem
from pytest_plannerbench.validation import validate_plan
from pytest_plannerbench.validation.judge import judge_plan

DOMAIN = """(define (domain lamp) (:types bulb - part  fuse)
  (:predicates (lit) (spare ?p - part)) (:functions (total-cost) (heat))
  (:task look) (:task idle) (:task shift) (:task mend :parameters (?p - part)) (:task stock) (:task touch)
  (:method by-light :task (look) :precondition (lit) :subtasks (nod))
  (:method at-a-glance :task (look) :precondition (lit))
  (:method in-the-dark :task (look) :precondition (not (lit)) :subtasks (look))
  (:method nothing :task (idle))
  (:method with-a-break :task (shift) :ordered-subtasks (and (on) (idle) (off)))
  (:method and-so-on :task (shift) :ordered-subtasks (and (nod) (shift)))
  (:method enough :task (shift))
  (:method swap :parameters (?old ?new - part) :task (mend ?old) :subtasks (fit ?new)
    :constraints (and (not (= ?old ?new)) (sortof ?new - bulb)))
  (:method count :parameters (?a ?b - bulb) :task (stock) :precondition (and (spare ?a) (spare ?b))
    :constraints (not (= ?a ?b)))
  (:method by-fuse :parameters (?f - fuse) :task (stock))
  (:method if-cool :task (touch) :precondition (< (heat) 1) :subtasks (nod))
  (:action on :effect (and (lit) (assign (heat) 1) (increase (total-cost) 5)))
  (:action off :effect (and (not (lit)) (assign (heat) 0)))
  (:action nod)
  (:action fit :parameters (?p - part)))"""


def judge(network, plan, init="", rest="", domain_text=DOMAIN):
    """`plan` has a comma for each line break."""
    domain = parse_domain(domain_text)
    sections = f"(:objects b1 b2 - bulb shade - part) (:htn {network}) (:init {init}) {rest}"
    problem = parse_problem(f"(define (problem p) (:domain lamp) {sections})", domain)
    return judge_plan(domain, problem, "==>\n" + plan.replace(",", "\n"))


ANY_ORDER = ":subtasks (and (on) (off) (look))"
IN_ORDER = ":ordered-subtasks (and (on) (off) (look))"
SHIFT = ":subtasks (shift)"
MEND = ":parameters (?p - part) :subtasks (mend ?p)"

VALID = {
    "a precondition that held earlier": (ANY_ORDER, "1 on, 2 off, 3 nod, root 1 2 0, 0 look -> by-light 3"),
    "an empty method amid steps": (ANY_ORDER, "1 on, 2 off, root 0 2 1, 0 look -> at-a-glance"),
    "nested preconditions in turn": (
        ANY_ORDER,
        "1 on, 2 off, root 1 2 0, 0 look -> in-the-dark 3, 3 look -> at-a-glance",
    ),
    "the wrapper": (SHIFT, "root 9, 9 __top -> __top_method 0, 0 shift -> enough"),
    "a parameter of the network": (MEND, "1 fit b2, root 0, 0 mend b1 -> swap 1"),
    "no tasks at all": ("", "root"),
    "the second pairing": (
        ":subtasks (and (x (nod)) (y (nod)) (z (on))) :ordering (< x z)",
        "1 nod, 2 on, 3 nod, root 3 1 2",
    ),
    "a value that is undefined at first": (
        ":subtasks (and (on) (off) (touch))",
        "1 on, 2 off, 3 nod, root 1 2 0, 0 touch -> if-cool 3",
    ),
}


@pytest.mark.parametrize("case", VALID)
def test_valid(case):
    verdict = judge(*VALID[case])
    assert verdict.valid, verdict.reason


INVALID = {
    "task 0 (look), by method by-light: its precondition (lit) is false before step 3": (
        IN_ORDER,
        "1 on, 2 off, 3 nod, root 1 2 0, 0 look -> by-light 3",
    ),
    "task 0 (look), by method at-a-glance: its precondition (lit) is false at the plan's end": (
        IN_ORDER,
        "1 on, 2 off, root 1 2 0, 0 look -> at-a-glance",
    ),
    "(lit) is false before step 2, and the precondition holds in no earlier state, back to before step 1": (
        ANY_ORDER,
        "2 off, 3 nod, 1 on, root 1 2 0, 0 look -> by-light 3",
    ),
    "task 0 (touch), by method if-cool: its precondition reads (heat), which is undefined": (
        ":subtasks (touch)",
        "1 nod, root 0, 0 touch -> if-cool 1",
    ),
    "by method with-a-break: action 1 (on) must come before action 2 (off), but it ends with step 2": (
        SHIFT,
        "2 off, 1 on, root 0, 0 shift -> with-a-break 1 3 2, 3 idle -> nothing",
    ),
    "(idle) must come before action 2 (off), but the ids are not listed in that order": (
        SHIFT,
        "1 on, 2 off, root 0, 0 shift -> with-a-break 1 2 3, 3 idle -> nothing",
    ),
    "by method with-a-break: its subtask (idle) is missing": (
        SHIFT,
        "1 on, 2 off, root 0, 0 shift -> with-a-break 1 2",
    ),
    "by method enough: it has no place for action 1 (nod)": (SHIFT, "1 nod, root 0, 0 shift -> enough 1"),
    "the initial network: its subtask (shift) is missing": (SHIFT, "root"),
    "the initial network: it needs (fit b1), and has action 1 (fit b2)": (":subtasks (fit b1)", "1 fit b2, root 1"),
    "its constraint (not (= b1 b1)) is false": (MEND, "1 fit b1, root 0, 0 mend b1 -> swap 1"),
    "its constraint (exists (?object - bulb) (= ?object shade)) is false": (
        MEND,
        "1 fit shade, root 0, 0 mend b1 -> swap 1",
    ),
    "in task 0 (mend b3), 'b3' is no object of type part": (MEND, "1 fit b1, root 0, 0 mend b3 -> swap 1"),
    "there is no object of the type that ?f requires": (":subtasks (stock)", "root 0, 0 stock -> by-fuse"),
    "action 1 (nod) is no subtask of any task": (SHIFT, "1 nod, root 0, 0 shift -> enough"),
    "action 1 (nod) is used twice": (":subtasks (and (nod) (nod))", "1 nod, root 1 1"),
    "action 1 (nod) and action 1 (nod) have the same id": (":subtasks (and (nod) (nod))", "1 nod, 1 nod, root 1 1"),
    "task 2 (look) does not descend from the root": (SHIFT, "root 0, 0 shift -> enough, 2 look -> in-the-dark 2"),
    "'shift' has no method 'enogh'. Did you mean 'enough'?": (SHIFT, "root 0, 0 shift -> enogh"),
    "'shift' is a compound task, which needs a method": (SHIFT, "0 shift, root 0"),
    "'nod' is an action, which has no methods": (":subtasks (nod)", "root 0, 0 nod -> enough"),
}


@pytest.mark.parametrize("reason", INVALID)
def test_invalid(reason):
    verdict = judge(*INVALID[reason])
    assert verdict.valid is False
    assert reason in verdict.reason
    assert verdict.cause == ("unknown-action" if "has no method" in reason else "decomposition")


@pytest.mark.parametrize(("init", "valid"), [("(spare b1) (spare b2)", True), ("(spare b1) (spare shade)", False)])
def test_hidden_parameters_meet_the_constraints_and_the_precondition_together(init, valid):
    assert judge(":subtasks (stock)", "root 0, 0 stock -> count", init).valid is valid


def test_the_goal_must_hold_too():
    verdict = judge(":subtasks (nod)", "1 nod, root 1", rest="(:goal (lit))")
    assert verdict.reason == "the goal is not met: (lit) is false"


@pytest.mark.parametrize(("metric", "cost"), [("", 2), ("(:metric minimize (total-cost))", 5)])
def test_the_cost_is_the_metric_or_the_number_of_steps(metric, cost):
    assert judge(":subtasks (and (on) (nod))", "1 on, 2 nod, root 1 2", rest=metric).cost == cost


def test_a_plan_that_is_cut_short_has_a_fault_in_its_text():
    assert judge(SHIFT, "1 nod, root 0, 0 shift -> and-so-on 1 2").fault == "syntax"


def test_a_plan_without_its_decomposition_cannot_be_judged():
    verdict = judge(":subtasks (nod)", "1 nod, <==")
    assert verdict.valid is None
    assert "without its decomposition" in verdict.reason


@pytest.mark.parametrize(
    ("new", "feature"),
    [
        ("(:method nothing :task (idle) :effect (lit))", "effects of methods"),
        ("(:task rest :precondition (lit))", "preconditions and effects of compound tasks"),
        ("(:durative-action wait :duration (= ?duration 1))", "durative actions in a hierarchical task"),
    ],
)
def test_what_cannot_be_judged_is_named(new, feature):
    domain = DOMAIN.replace("(:method nothing :task (idle))", new)
    verdict = judge(":subtasks (nod)", "1 nod, root 1", domain_text=domain)
    assert verdict.valid is None
    assert feature in verdict.reason


def test_a_tree_far_deeper_than_python_s_stack():
    depth = 5000
    lines = [f"{2 * level + 1} nod" for level in range(depth)] + ["root 0"]
    lines += [f"{2 * level} shift -> and-so-on {2 * level + 1} {2 * level + 2}" for level in range(depth)]
    lines.append(f"{2 * depth} shift -> enough")
    assert judge(SHIFT, ",".join(lines)).cost == depth


@pytest.mark.parametrize("key", [":subtasks", ":ordered-subtasks"])
def test_many_equal_tasks_are_refuted_without_trying_every_order(key):
    count = 2000
    lines = [f"root {' '.join(map(str, range(count + 1)))}", f"{count} look -> at-a-glance"]
    lines += [f"{number} idle -> nothing" for number in range(count)]
    assert judge(f"{key} (and {'(idle) ' * count} (look))", ",".join(lines)).valid is False


def test_too_many_pairings_are_named_and_not_guessed():
    variables = [f"?p{number}" for number in range(12)]
    tasks = " ".join(f"(fit {variable})" for variable in variables)
    network = f":parameters ({' '.join(variables)}) :subtasks (and {tasks}) :constraints (not (= ?p0 ?p1))"
    lines = [f"{number} fit b1" for number in range(12)] + [f"root {' '.join(map(str, range(12)))}"]
    verdict = judge(network, ",".join(lines))
    assert verdict.valid is None
    assert "so many ways to pair the subtasks of the initial network" in verdict.reason


def test_an_ordinary_plan_imports_none_of_this(tmp_path):
    (tmp_path / "plan").write_text("(no-such-step)\n")
    files = [TASKS / "canal/domain.pddl", TASKS / "canal/p01.pddl", tmp_path / "plan"]
    script = (
        "import sys; from pytest_plannerbench.validation import validate_plan; validate_plan(*sys.argv[1:]);"
        "print([name for name in sys.modules if name.endswith(('.hddl', '.hierarchical', 'plans.output'))])"
    )
    done = subprocess.run([sys.executable, "-c", script, *files], capture_output=True, text=True, check=True)
    assert done.stdout == "[]\n"


def test_the_example_in_the_docs(tmp_path):
    page = (ROOT / "docs/hierarchical.md").read_text()
    plan = page.split("```text\n")[1].split("```")[0]
    task = (TASKS / "greenhouse/domain.hddl", TASKS / "greenhouse/p01.hddl")
    (tmp_path / "plan").write_text(plan)
    (tmp_path / "wrong").write_text(plan.replace("go-and-fill", "already-full"))
    assert validate_plan(*task, tmp_path / "plan").cost == 3
    assert f"invalid: {validate_plan(*task, tmp_path / 'wrong').reason}\n" in page
