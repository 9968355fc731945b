"""Which two crashes count as the same."""

import pytest

from pytest_plannerbench.experiment.details import Limits
from pytest_plannerbench.results.result import PlanInfo, PlannerInfo, Result, RunInfo, TaskInfo
from pytest_plannerbench.results.status import Status
from pytest_plannerbench.shrinking.failure import failure_of

JAVA = (
    'Exception in thread "main" java.lang.NullPointerException\n\tat a.{}.run(A.java:7)\n\tat a.Main.main(B.java:1)\n'
)
TRACEBACK = 'Traceback (most recent call last):\n  File "run.py", line 3, in <module>\n    main()\n{}\n'
WRAPPER = TRACEBACK.format("subprocess.CalledProcessError: Command 'solve' returned non-zero exit status {}.")


def crash(output, signal=None):
    run = RunInfo(signal=signal, exit_code=None if signal else 1)
    result = Result(status=Status.ERROR, task=TaskInfo("t"), planner=PlannerInfo("p"), limits=Limits(1, 1), run=run)
    return failure_of(result, output, {"hall", "attic", "go"})


@pytest.mark.parametrize(
    ("one", "other", "signal"),
    [
        ("error: cannot ground (go hall attic) in /tmp/a/domain.pddl", "error: cannot ground (go) in /tmp/b/d", None),
        ("fatal: 120 states at 0x7f3a\nTime: 1.5 s", "fatal: 3 states at 0xbeef\nTime: 0.1 s", None),
        ("expanding state 17 of the sea", "parsing the dom", "SIGSEGV"),
        (JAVA.format("Ground"), "Parsed.\n" + JAVA.format("Ground"), None),
        ("error 7 at hall\nerror 7 at attic\nPlanner failed.", "error 7 at hall\nPlanner failed.", None),
        ("3 lookups failed\nParsed.\nerror: no door", "Parsed.\nerror: no door", None),
    ],
)
def test_what_changes_with_the_task_does_not_matter(one, other, signal):
    assert crash(one, signal) == crash(other, signal)


@pytest.mark.parametrize(
    ("one", "other", "signal"),
    [
        ("search.cc:120: Assertion `ok' failed.", "search.cc:340: Assertion `ok' failed.", "SIGABRT"),
        ("internal error 17", "internal error 42", None),
        ("no way out", "too many doors", None),
        (JAVA.format("Ground"), JAVA.format("Search"), None),
        ("error: table overflow\nPlanner failed.", "error: nothing to do\nPlanner failed.", None),
        ("failed lookups: 0\ntable overflow", "failed lookups: 0\nnothing to do", None),
        ("error: table overflow\nParsed.\nusing the default", "error: no door\nParsed.\nusing the default", "SIGABRT"),
        (TRACEBACK.format("KeyError") + WRAPPER.format(1), TRACEBACK.format("IndexError") + WRAPPER.format(1), None),
        (WRAPPER.format(3), WRAPPER.format(4), None),
    ],
)
def test_another_message_or_place_is_another_crash(one, other, signal):
    assert crash(one, signal) != crash(other, signal)


def wrong_decomposition(reason):
    plans = [PlanInfo(0, 0, cause="decomposition")]
    task = TaskInfo("t")
    result = Result(
        status=Status.INVALID, task=task, planner=PlannerInfo("p"), limits=Limits(1, 1), reason=reason, plans=plans
    )
    return failure_of(result, "", {"hall", "attic", "go", "visit", "on-foot"})


def test_faults_of_a_decomposition_are_told_apart():
    missing = wrong_decomposition("task 3 (visit hall), by method on-foot: its subtask (go hall) is missing")
    assert missing == wrong_decomposition("task 0 (visit attic), by method on-foot: its subtask (go) is missing")
    assert missing != wrong_decomposition("task 3 (visit hall), by method on-foot: it has no place for action 1 (go)")
