"""Reads the one plan of a plan file, strictly: no line of a plan is ever skipped."""

import re

from pytest_plannerbench.common.files import MB
from pytest_plannerbench.pddl.model import Number
from pytest_plannerbench.pddl.numbers import parse_number
from pytest_plannerbench.pddl.plans import grammar
from pytest_plannerbench.pddl.plans.grammar import UnreadableLine
from pytest_plannerbench.pddl.plans.model import Plan, Step
from pytest_plannerbench.pddl.plans.tidy import read_tidy
from pytest_plannerbench.pddl.syntax import MAX_BYTES, PddlError

# Comments, and what FF and Madagascar write around their steps.
_REMARK = (
    r";|ff: found legal plan|plan cost:|time spent:|[0-9.]++ seconds (?:instantiating|reachability|creating|building"
    r"|computing|searching|total time)|step(?=[ \t]*+(?:\n|\Z))|[0-9]++ actions in the plan|cost of the plan is"
)
_ITEM = re.compile(rf"\s*+(?:{grammar.STEP}|(?:{_REMARK})[^\n]*+|(?P<other>[^\n]++)|\Z)")
_SHAPE = "a step such as '(move a b)' or '1.5: (move a b) [2]'"
_HIERARCHICAL = re.compile(rf"(?:\s++|;[^\n]*+)*+==>{grammar.LINE_END}")
# These pass for remarks, so a text that has several may be several plans with nothing unreadable between them.
_QUIET_HEADINGS = (";;;; Solution Found", "; Plan found with metric", ";;;; Post-hoc", "ff: found legal plan", "==>")
_TIME_PASSES = (grammar.PLAN_END, grammar.WAITING)


def read_plan(text: str, source: str = "plan") -> Plan:
    """The plan in a plan file's text, or the last plan if the text is a planner's whole output.

    Raises `PddlError`, which names `source` and the line, if there is no plan or a line of it is damaged.
    """
    if len(text) > MAX_BYTES:
        raise PddlError(f"{source}: larger than {MAX_BYTES // MB} MB, the limit for a plan.")
    text = text.removeprefix("\ufeff")
    try:
        plan = _parse(text, source)
    except UnreadableLine as error:
        last_plan = _last_plan(text, error.position)
        if last_plan is None:
            raise
        return _parse(last_plan, source)
    if sum(map(text.count, _QUIET_HEADINGS)) > 1:
        return _parse(_last_plan(text, 0) or text, source)
    return plan


def parse_plan(text: str, source: str = "plan") -> list[Step]:
    """The steps of `read_plan`."""
    return read_plan(text, source).steps


def _last_plan(text: str, unreadable_at: int) -> str | None:
    # Imported here, since compiling its patterns takes longer than validating a short plan.
    from pytest_plannerbench.pddl.plans.output import last_plan_of_log

    return last_plan_of_log(text, unreadable_at)


def _parse(text: str, source: str) -> Plan:
    """Reads a text that is one plan and nothing else."""
    text = text.lower()
    if _HIERARCHICAL.match(text):
        from pytest_plannerbench.pddl.plans.decomposition import parse_hierarchical

        return parse_hierarchical(text, source)
    tidy = read_tidy(text)
    if tidy is not None:
        return Plan(tidy)
    steps: list[Step] = []
    ends: list[Number] = []
    for item in _ITEM.finditer(text):
        stamp, _number, call, parallel, bare, bracket, other = item.groups()
        if call or bare:
            name, *args = (call or bare).split()
            time = parse_number(stamp) if stamp else None
            duration = parse_number(bracket) if bracket else None
            step = Step(name, tuple(args), time, duration)
            if name in _TIME_PASSES:
                ends.append(_end_time(step, item, source))
                continue
            steps.append(step)
        elif parallel:
            steps.extend(Step(name, tuple(args)) for name, *args in grammar.parallel_calls(parallel))
        elif other:
            raise _error(item, source, _SHAPE)
        else:
            continue
        if (steps[-1].time is None) != (steps[0].time is None):
            raise _error(item, source, "a time stamp on every step or on none")
    return Plan(steps, max(ends, default=None))


def _end_time(line: Step, item: re.Match[str], source: str) -> Number:
    """Until when `4: @PlanEND` or `1: -----waiting---- [4]` lets time pass. The bracket is a time, not a duration."""
    end = line.time if line.name == grammar.PLAN_END else line.duration
    if end is None or line.args:
        raise _error(item, source, "'4: @PlanEND' or '1: -----waiting---- [4]'")
    return end


def _error(item: re.Match[str], source: str, wanted: str) -> UnreadableLine:
    position = item.end() - len(item[0].lstrip())
    return UnreadableLine(item.string, position, source, wanted)
