"""PDDL+ as it is published, damaged, and met in a sweep."""

import re
import subprocess
import sys
from contextlib import suppress

import pytest
from bench import TASKS
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_plannerbench.cli.main import main
from pytest_plannerbench.pddl import PddlError, parse_domain, parse_problem
from pytest_plannerbench.validation import validate_plan

MILL = (TASKS / "watermill/domain.pddl", TASKS / "watermill/p01.pddl")


@pytest.mark.parametrize(
    "effect",
    [
        "(increase (x ?g) (* #t 2))",
        "(increase (x ? g) (* 2 #t))",
        "(decrease (x ?g) (- (/ (* 4 (#t)) 2)))",
        "(increase (x ?g) (+ #t #t))",
        "(over all (increase (x ?g) (* #t (^ 2 1))))",
    ],
)
def test_ways_to_write_a_rate(judge, effect):
    domain = f"(:durative-action run :parameters (? g) :duration (= ? duration 3) :effect {effect})"
    assert judge(domain, "(:objects o) (:init (= (x o) 0)) (:goal (= (x o) 6))", "0: (run o) [3]").valid


def test_only_a_last_spare_parenthesis_is_forgiven():
    domain = parse_domain("(define (domain d) (:process p :effect (increase (x) #t)))")
    assert parse_problem("(define (problem p) (:init (a)) (:goal (a))))\n", domain).facts == {("a",)}
    with pytest.raises(PddlError, match="inside"):
        parse_problem("(define (problem p) (:goal (a))) (:init (a)))", domain)


def test_code_that_knows_only_actions_is_warned():
    assert parse_domain(MILL[0].read_text()).unsupported == ("PDDL+ processes", "PDDL+ events")


def test_the_sample_domain(tmp_path):
    plan = tmp_path / "plan"
    plan.write_text("0: (load rye)\n4: (open-sluice)\n7: @PlanEND\n")
    assert validate_plan(*MILL, plan).cost == 7
    plan.write_text("0: (load rye)\n6: (open-sluice)\n9: @PlanEND\n")
    assert "(not (flooded)) is false" in validate_plan(*MILL, plan).reason


def test_the_command_takes_a_time_step(tmp_path, capsys):
    plan = tmp_path / "plan"
    plan.write_text("0: (load rye)\n4: (open-sluice)\n7: @PlanEND\n")
    arguments = ["validate", *map(str, MILL), str(plan), "--time-step"]
    assert main([*arguments, "1"]) == 0
    assert main([*arguments, "0"]) == 2
    assert "time step must be a positive number" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("task", "plan", "loaded"),
    [("bakery", "", []), ("watermill", "4: (open-sluice)", ["pytest_plannerbench.validation.hybrid"])],
)
def test_a_plan_imports_only_what_its_task_needs(tmp_path, task, plan, loaded):
    (tmp_path / "plan").write_text(plan)
    script = """import sys
from pytest_plannerbench.validation import validate_plan
assert validate_plan(*sys.argv[1:]).cause == "goal"
print(*[name for name in sys.modules if name.endswith((".hybrid", ".hierarchical", ".hddl")) or name == "numpy"])"""
    files = [TASKS / task / "domain.pddl", TASKS / task / "p01.pddl", tmp_path / "plan"]
    output = subprocess.check_output([sys.executable, "-c", script, *files], text=True)
    assert output.split() == loaded


SOUND = (
    """(:types t) (:functions (x ?a - t) (v) (k)) (:derived (far ?a - t) (> (x ?a) 1))
    (:constraint c :parameters (?a - t) :condition (< (x ?a) 99))
    (:process p :parameters (?a - t) :precondition (and (on) (< (v) 9))
      :effect (and (increase (x ?a) (* #t (^ (v) 2))) (when (far ?a) (decrease (v) (* (/ (k) 4) #t)))))
    (:event e :parameters (?a - t) :precondition (and (not (done)) (>= (x ?a) (sqrt 2)))
      :effect (and (done) (assign (k) (cos (k)))))
    (:action a :precondition (not (on)) :effect (on))
    (:durative-action b :parameters (?a - t) :duration (<= ?duration 3)
      :condition (over all (or (on) (>= (x ?a) 0))) :effect (and (increase (v) #t) (at end (increase (k) 1))))""",
    "(:objects o - t) (:init (= (x o) 0) (= (v) 1) (= (k) 1) (at 1 (late))) (:goal (done)) (:metric minimize (k))",
    "0: (a) 0: (b o) [2]\n3: @PlanEND",
)
TOKEN = re.compile(r"\([^()]*\)|[()\n]|[^\s()]+")
SPARES = sorted({*TOKEN.findall(" ".join(SOUND)), "", "()", "0", "-1", "1e400", "0.5", "log", "(preference (on))"})


def test_the_task_that_gets_damaged_is_sound(judge):
    assert judge(*SOUND).cost == pytest.approx(1.540302306)


@settings(derandomize=True, deadline=None, database=None, max_examples=300)
@given(
    st.lists(st.tuples(st.integers(0, 2), st.integers(0, 999), st.sampled_from(SPARES)), min_size=1, max_size=2),
    st.sampled_from([None, 1]),
)
def test_damaged_text_raises_only_our_own_error(judge, damage, time_step):
    tokens = [TOKEN.findall(text) for text in SOUND]
    for file, place, spare in damage:
        tokens[file][place % len(tokens[file])] = spare
    with suppress(PddlError):
        verdict = judge(*map(" ".join, tokens), time_step=time_step)
        assert bool(verdict.reason) is not bool(verdict.valid)


@pytest.mark.parametrize(("time_step", "status"), [(None, "INVALID"), (1, "SOLVED")])
def test_a_sweep_judges_by_its_time_step(bench, time_step, status):
    domain = "(define (domain d) (:process p :effect (increase (x) (* #t (x)))) (:action a))"
    bench.write("hybrid/growth/domain.pddl", domain)
    bench.write("hybrid/growth/p.pddl", "(define (problem p) (:domain d) (:init (= (x) 1)) (:goal (= (x) 8)))")
    bench.configure(tasks={"dirs": ["h=../hybrid"]}, **{"time-step": time_step})
    bench.add_planner("euler", "write('0: (a)\\n3: @PlanEND\\n')")
    bench.pytest(code=0 if time_step else 1)
    assert [result["status"] for result in bench.results().values()] == [status]
