"""Finds the line of an invalid plan that the validator's reason names."""

import re

import msgspec

from pytest_plannerbench.results.result import DamagedResult
from pytest_plannerbench.results.row import Row
from pytest_plannerbench.results.scan import load

# As in "step 12 at time 3.5, (load truck box): ...", and in "plan:12:1: ..." for a line that cannot be read.
_STEP = re.compile(r"\bstep (?P<number>\d{1,9})(?: at time [^,]*)?, (?P<call>\([^()]*\))")
_LINE = re.compile(r"\bplan:(?P<number>\d{1,9}):")
# As in "task 5 (have-water), by method ...", where the number is the id that starts a line of a hierarchical plan.
_NODE = re.compile(r"\b(?:task|action) (?P<id>\d+) \(")
_HIERARCHICAL_START = "==>"
_LINES_AROUND = 10


class Failure(msgspec.Struct, frozen=True):
    """Where a plan fails. If the page has only the plan's start, `lines` are those around the place."""

    # Both count from 1.
    line: int
    first: int = 1
    lines: list[str] = []


def plan_around_failure(run: Row) -> Failure | None:
    """None if the reason names no step, as when the goal is not met."""
    reason = run.reason or ""
    step = _STEP.search(reason)
    if run.plan_text and run.plan_text.startswith(_HIERARCHICAL_START):
        return _hierarchical_failure(run.plan_text.split("\n"), reason, step)
    named = step or _LINE.search(reason)
    if named is None or run.plan_text is None:
        return None
    number = int(named["number"])
    lines = run.plan_text.split("\n")
    # The last line that the page has may be the remark that the plan was cut short.
    is_shown = number < len(lines) or not lines[-1].startswith(";")
    if not is_shown:
        lines = _whole_plan(run)
    # A wrong mark is worse than none, as in a plan whose lines are not its steps.
    if not 0 < number <= len(lines) or (step and step["call"] not in lines[number - 1]):
        return None
    if is_shown:
        return Failure(number)
    first = max(1, number - _LINES_AROUND)
    return Failure(number, first, lines[first - 1 : number + _LINES_AROUND])


def _hierarchical_failure(lines: list[str], reason: str, step: re.Match[str] | None) -> Failure | None:
    """The steps follow the first line in their order, and a task or an action is found by its id."""
    if step:
        number = int(step["number"]) + 1
        is_that_step = number <= len(lines) and step["call"].strip("()") in lines[number - 1].lower()
        return Failure(number) if is_that_step else None
    node = _NODE.search(reason)
    ids = [line.partition(" ")[0] for line in lines]
    if node is None or ids.count(node["id"]) != 1:
        return None
    return Failure(ids.index(node["id"]) + 1)


def _whole_plan(run: Row) -> list[str]:
    try:
        result = load(run.result_file) if run.result_file else None
    except DamagedResult:
        return []  # it changed since the rows were read, and the next report will say so
    return (result.plan or []) if result else []
