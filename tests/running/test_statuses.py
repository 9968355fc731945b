"""From what a planner does to the status that it gets."""

import json
import sys

import pytest
from bench import DOMAIN, PROBLEM, scripted

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.experiment.planner import planner_from
from pytest_plannerbench.running.availability import problem_with


@pytest.mark.parametrize(
    ("script", "status", "words"),
    [
        ("write()", "SOLVED", ""),
        ("write(); sys.exit(3)", "SOLVED", ""),
        ("write(); sys.exit(11)", "SOLVED", ""),
        ("write('(fly hall attic)\\n')", "INVALID", "fly"),
        ("write('(go hall study)\\n')", "INVALID", "in attic"),
        ("write('')", "INVALID", "in attic"),
        ("write('(go study hall)\\n', '.1'); write(GOOD, '.2')", "INVALID", "plan 1 of 2"),
        ("write(''); sys.exit(11)", "UNSOLVABLE", "11"),
        ("write(''); sys.exit(3)", "ERROR", "code 3"),
        ("write('(go hall st'); os.abort()", "ERROR", "SIGABRT"),
        ("print('bye')", "ERROR", "code 0 and left no plan: bye"),
        ("sys.exit(255)", "ERROR", "255"),
        ("os.mkfifo(plan)", "ERROR", "no plan"),
        ("print('gave up')", "EXHAUSTED", "gave up"),
        ("print('what(): std::bad_alloc', flush=True); os.abort()", "MEMOUT", "bad_alloc"),
        ("fill(50_000)", "MEMOUT", "MemoryError"),
        ("write(GOOD[:16]); os.kill(os.getpid(), signal.SIGKILL)", "KILLED", "SIGKILL"),
        ("write(); os.killpg(0, signal.SIGTERM)", "SOLVED", ""),
        ("write(''); write(GOOD, '.1')", "SOLVED", ""),
        ("write('no plan found'); sys.exit(11)", "UNSOLVABLE", "11"),
        ("write('no plan found')", "INVALID", "expected a step"),
        ("write(LONG, '.1'); write('(go hall st', '.2'); sys.exit(1)", "SOLVED", ""),
        ("os.rmdir(os.getcwd())", "ERROR", "no plan"),
    ],
)
def test_the_status(bench, script, status, words):
    result = bench.solve(scripted(script, **{"exit-codes": {"11": "UNSOLVABLE"}, "messages": {"^gave": "EXHAUSTED"}}))
    assert result.status == status, result.reason
    assert words in (result.reason or "")
    assert (result.reason is None) == (status == "SOLVED")
    assert bool(list(bench.sandbox.glob("errors/*"))) == (status == "ERROR")
    assert (bench.sandbox / result.run.log_file).is_file()
    assert not bench.leftovers()


@pytest.mark.parametrize(
    ("newest", "status"),
    [("GOOD[:20]", "SOLVED"), ("GOOD[:16]", "SOLVED"), ("''", "SOLVED"), ("'(go attic hall)\\n'", "INVALID")],
)
def test_at_a_limit_only_a_plan_that_a_cut_explains_is_ignored(bench, newest, status):
    planner = scripted(f"write(LONG, '.1'); write({newest}, '.2'); sys.exit(9)", **{"exit-codes": {"9": "TIMEOUT"}})
    assert bench.solve(planner).status == status


def test_each_plan_of_an_anytime_planner_is_recorded(bench):
    result = bench.solve("write(LONG, '.9'); time.sleep(0.3); write(GOOD, '.10')")
    first, second = result.plans
    assert result.cost == 2
    assert first.cost == 4
    assert second.cost == 2
    assert first.seconds + 0.2 < second.seconds <= result.timings.total_seconds


def test_a_plan_that_is_written_over_still_counts(bench):
    result = bench.solve("write(LONG); time.sleep(1); write(GOOD[:9]); os.abort()")
    assert result.status == "SOLVED"
    assert result.cost == 4


@pytest.mark.parametrize(
    "script",
    [
        "print('(thinking hard)\\nFound:'); print(LONG); print('Better:'); print(GOOD)",
        "print('0: GO HALL STUDY\\n1: GO STUDY ATTIC')",
        "print('(go hall study)\\nstill going\\n(go study attic)')",
        "print('(go attic hall)', file=sys.stderr); print(GOOD)",
        "print('\\x1b[1;32m' + GOOD + '\\x1b[0m')",
        "print('10%\\r100%\\r' + GOOD)",
        "print('100%\\r\\x1b[K' + GOOD)",
    ],
)
def test_a_plan_on_standard_output(bench, script):
    result = bench.solve(scripted(script, **{"plan-from": "stdout"}))
    assert result.status == "SOLVED"
    assert result.cost == 2


@pytest.mark.parametrize(("code", "status"), [(0, "INVALID"), (3, "ERROR"), (9, "TIMEOUT")])
def test_a_remark_in_brackets_is_a_plan_only_if_the_planner_ends_well(bench, code, status):
    keys = {"plan-from": "stdout", "exit-codes": {"9": "TIMEOUT"}}
    assert bench.solve(scripted(f"print('(thinking hard)'); sys.exit({code})", **keys)).status == status


def test_no_step_is_a_plan_where_the_goal_holds(bench):
    quiet = scripted("pass", **{"plan-from": "stdout"})
    assert bench.solve(quiet).status == "ERROR"
    bench.problem.write_text(PROBLEM.replace("(:goal (in attic))", "(:goal (in hall))"))
    assert bench.solve(quiet).cost == 0


def test_plan_files_by_glob(bench):
    planner = scripted("os.mkdir('out'); open('out/a.sol', 'w').write(GOOD)", **{"plan-files": "out/*.sol"})
    assert bench.solve(planner).status == "SOLVED"


def test_a_plan_that_was_there_before_the_run_is_not_the_planner_s(bench):
    keys = {"plan-files": "{config-dir}/shared.sol"}
    writes = scripted(f"open({str(bench.root / 'shared.sol')!r}, 'w').write(GOOD)", **keys)
    assert [bench.solve(planner).status for planner in (writes, scripted("pass", **keys))] == ["SOLVED", "ERROR"]


def test_a_planner_that_writes_beside_its_problem_gets_a_copy(bench):
    planner = scripted("plan = sys.argv[2]; write(GOOD, '.soln')", **{"plan-files": "{problem}.soln"})
    planner["command"].append("{problem}")
    assert bench.solve(planner).status == "SOLVED"
    assert sorted(bench.problem.parent.iterdir()) == [bench.domain, bench.problem]


def test_a_planner_cannot_make_its_task_easier(bench):
    result = bench.solve(
        f"open({str(bench.problem)!r}, 'w').write({PROBLEM.replace('(in attic)', '(in hall)')!r}); write('')"
    )
    assert result.status == "ERROR"
    assert "changed" in result.reason


def test_with_validation_off_nothing_is_said_of_the_cost(bench):
    result = bench.solve("write('(fly hall attic)')", validate=False)
    assert result.status == "SOLVED"
    assert result.metrics.validated is None
    assert result.cost is None
    assert result.metrics.plan_length == 1


def test_a_task_that_cannot_be_judged_keeps_its_plan(bench):
    object_fluent = "(:types lamp) (:functions (nearest) - lamp)"
    bench.domain.write_text(DOMAIN.replace("(:action", f"{object_fluent} (:action"))
    result = bench.solve("write()")
    assert result.status == "UNVERIFIED"
    assert len(result.plan) == 2
    assert result.cost is None


def test_placeholders_environment_and_directories(bench):
    script = "import json; print(json.dumps([sys.argv[2:], os.listdir(), os.environ['TMPDIR'], os.environ['MINE']]))"
    planner = scripted(script, env={"MINE": "{config-dir}/x"})
    planner["command"] += ["{time-limit}/{memory-limit}/{seed}", "{other}{}", "{problem}", "tasks/corridor/domain.pddl"]
    result = bench.solve(planner, seconds=30, megabytes=200, seed=3)
    arguments, listing, temporary, mine = json.loads((bench.sandbox / result.run.log_file).read_text())
    assert arguments == ["30/200/3", "{other}{}", str(bench.problem), str(bench.domain)]
    assert listing == []
    assert "plannerbench-" in temporary
    assert mine == f"{bench.root}/x"


def test_patterns_take_the_last_match_and_survive_a_flood(bench):
    script = """
        print("early 1,234"); print("late 1", flush=True)
        for _ in range(30):
            os.write(1, b"\\xff" * 2**20 + b"\\n")
        print("late 2.5e1"); print("word fast"); write()
    """
    patterns = {name: rf"^{name} (\S+)" for name in ("early", "late", "word", "absent")}
    result = bench.solve(scripted(script, patterns=patterns))
    assert result.stats == {"early": 1234, "late": 25.0, "word": "fast"}
    log = (bench.sandbox / result.run.log_file).read_bytes()
    assert len(log) <= 10_000_000
    assert log[:5] == b"early"
    assert log[-5:] == b"fast\n"


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"command": ["no-such-planner"]}, "not on the PATH"),
        ({"command": ["./tasks/corridor/p1.pddl"]}, "chmod +x"),
        ({"command": ["./solve {domain} {problem}"]}, "each argument an item"),
        ({"command": [sys.executable, "{config-dir}/planer.py"]}, "planer.py"),
        ({"preset": "symk", "executable": "build/fast-downward.py"}, "build/fast-downward.py"),
        ({"preset": "enhsp", "env": {"PATH": "/nowhere"}}, "needs Java"),
    ],
)
def test_a_planner_that_cannot_start_is_named(bench, keys, words):
    problem = problem_with(planner_from(keys, bench.root / "mine.json"))
    assert "mine.json" in problem
    assert words in problem


@pytest.mark.parametrize(
    ("start", "words"),
    [
        (b"#!/bin/sh\r\n", "Windows line ends"),
        (b"#! /usr/bin/env python3\r\n", "Windows line ends"),
        (b"\xef\xbb\xbf#!/bin/sh\n", "byte order mark"),
        (b"#!/home/ann/venv/bin/python\n", "there is no /home/ann/venv/bin/python"),
        (b"#!/usr/bin/env sh\n# saved on Windows\r\n", None),
    ],
)
def test_a_script_that_the_system_would_not_start_is_named(bench, start, words):
    script = bench.write("solve", "")
    script.write_bytes(start)
    script.chmod(0o755)
    problem = problem_with(planner_from({"command": ["./solve"]}, bench.root / "mine.json"))
    assert words in problem if words else problem is None


def test_a_misspelt_plan_placeholder_is_pointed_at(bench):
    assert "its command has no {plan}" in bench.solve({"command": ["touch", "{plan_file}"]}).reason


def test_a_command_that_leaves_no_plan_is_pointed_to_messages(bench):
    assert '"messages"' in bench.solve("print('nothing found')").reason
    assert '"messages"' not in bench.solve("os.abort()").reason
    assert '"messages"' not in bench.solve("1 / 0").reason


def test_python_hashes_by_the_seed_unless_the_planner_s_file_says_otherwise(bench, monkeypatch):
    monkeypatch.setenv("PYTHONHASHSEED", "random")
    planner = scripted("print('seed', os.environ['PYTHONHASHSEED'])", patterns={"seed": r"seed (\S+)"})
    assert bench.solve(planner, seed=3).stats == {"seed": 3}
    assert bench.solve(planner | {"env": {"PYTHONHASHSEED": "7"}}, seed=3).stats == {"seed": 7}


def test_a_missing_task_file_is_the_user_s_mistake(bench):
    with pytest.raises(UserError, match=r"absent\.pddl"):
        bench.solve("write()", task=(bench.domain, bench.root / "absent.pddl"))
