"""`plannerbench validate`, on files as people save them."""

import json
import subprocess
import sys

import pytest

from pytest_plannerbench.cli.main import main

TEXTS = {
    "dömain file": "; Zoë's (draft\n(define (domain d) (:action ring :precondition (not (rung)) :effect (rung)))",
    "problem": "(define (problem p) (:domain d)\n(:goal (rung)))",
    "plan": "(ring)\n",
}


@pytest.fixture
def validate(tmp_path, capsys):
    def run(*options, save=str.encode, **changed):
        for name, text in (TEXTS | changed).items():
            (tmp_path / name).write_bytes(save(text))
        code = main(["validate", *(str(tmp_path / name) for name in TEXTS), *options])
        return code, "".join(capsys.readouterr())

    return run


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "latin-1"])
def test_encodings_line_ends_and_case_do_not_matter(validate, encoding):
    saved = validate(save=lambda text: text.upper().replace("\n", "\r\n").encode(encoding))
    assert saved == (0, "valid: cost 1, 1 step\n")


@pytest.mark.parametrize(
    "output",
    [
        "ff: parsing domain file\n\nff: found legal plan as follows\n\nstep    0: RING\n   \n\ntime spent: 0.00",
        "Number of literals: 1\n(G)\n; Plan found with metric 2\n0.000: (ring) [1]\n1.001: (ring) [1]\n\n"
        "b (0 | 1)\n;;;; Solution Found\n; States evaluated: 3\n; Time 0.00\n0.000: (ring)  [0.001]\n",
        "Domain parsed\nProblem Solved\n\nFound Plan:\n0.0: (ring)\n\nPlan-Length:1\n",
        "Simplifying transitions\nFound new plan:\n0.00100000: (ring) [1.00000000]\nSolution with makespan 1\n",
        "Plan computed:\n   Time: (ACTION) [action Duration; action Cost]\n 0.0000: (RING) [D:1.00; C:1.00]\n\nDone\n",
        "; Plan found with metric 1\n(ring)\n; Plan found with metric 1\n",
    ],
)
def test_a_planner_s_whole_output_is_read(validate, output):
    assert validate(plan=output) == (0, "valid: cost 1, 1 step\n")


@pytest.mark.parametrize(
    "plan", ["Domain parsed\nFound Plan:\n0: (ring)\n1: (ri\n", "; mine\nff: found legal plan\nstep 0: RING\nring\n"]
)
def test_a_damaged_step_below_a_heading_is_not_skipped(validate, plan):
    code, output = validate(plan=plan)
    assert code == 1
    assert "plan:4: expected a step" in output


def test_an_invalid_plan_exits_1(validate):
    assert validate(plan="(ring) (ring)") == (1, "invalid: step 2, (ring): its precondition (not (rung)) is false\n")


def test_what_cannot_be_judged_exits_3(validate):
    code, output = validate("--json", problem="(define (problem p) (:htn) (:goal ()))")
    assert code == 3
    assert json.loads(output)["valid"] is None


def test_json(validate):
    assert json.loads(validate("--json")[1]).items() >= {"valid": True, "cost": 1, "reason": ""}.items()


def test_a_broken_task_exits_2(validate):
    code, output = validate(problem="(define (problem p)\n(:gaol (rung)))")
    assert code == 2
    assert "problem:2: a problem has no section ':gaol'. Did you mean ':goal'?\n" in output


@pytest.mark.parametrize("epsilon", ["-1", "nan", "inf"])
def test_a_senseless_epsilon_exits_2(validate, epsilon):
    code, output = validate(f"--epsilon={epsilon}")
    assert code == 2
    assert "epsilon must be" in output


@pytest.mark.parametrize(("error", "said"), [(MemoryError, "ran out of memory"), (SystemError, "the validator failed")])
def test_trouble_in_the_validator_is_not_an_invalid_plan(validate, monkeypatch, error, said):
    def fail(*_):
        raise error

    monkeypatch.setattr("pytest_plannerbench.validation.judge.read_problem", fail)
    code, output = validate()
    assert code == 3
    assert said in output


@pytest.mark.skipif(sys.platform != "linux", reason="the limit on address space holds only on Linux")
@pytest.mark.parametrize("cause", ["large", "integrated"])
def test_a_task_that_needs_more_memory_cannot_be_judged(tmp_path, cause):
    facts = " ".join(f"(link n{number} m{number})" for number in range(700_000 if cause == "large" else 0))
    changed = {"problem": f"(define (problem p) (:init (= (x) 1) {facts}) (:goal (and)))"}
    if cause == "integrated":
        changed["dömain file"] = "(define (domain d) (:action ring) (:process p :effect (increase (x) (* #t (x)))))"
    for name, text in (TEXTS | changed).items():
        (tmp_path / name).write_text(text)
    command = ["sh", "-c", 'ulimit -v 200000; exec "$@"', "sh", sys.executable, "-m", "pytest_plannerbench", "validate"]
    done = subprocess.run([*command, *TEXTS], cwd=tmp_path, capture_output=True, text=True, timeout=60, check=False)
    assert done.stdout == "cannot judge: the validator ran out of memory\n"
    assert done.returncode == 3
