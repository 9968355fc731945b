"""The plans in the text of one run, as the audit shows them: with the planner's own spelling of each action."""

import math
import re

from msgspec import Struct

from pytest_plannerbench.pddl import PddlError
from pytest_plannerbench.pddl.numbers import NUMBER
from pytest_plannerbench.pddl.plans import read_plan
from pytest_plannerbench.pddl.plans.grammar import UnreadableLine
from pytest_plannerbench.pddl.plans.lines import Line, Style, candidate_lines, lets_time_pass
from pytest_plannerbench.pddl.plans.output import find_plans, split_repeat

# The extension prints whatever stood in parentheses as a step, even what no validator would read.
_ODD_STEP = re.compile(rf"(?:(?P<time>{NUMBER})[ \t]*+:[ \t]*+)?+(?P<action>\([^\[;]*\))")


class Step(Struct, frozen=True):
    """One step of a logged plan."""

    # With its arguments and parentheses: `(move a b)`.
    action: str
    time: float | None = None
    duration: float | None = None

    def __str__(self) -> str:
        text = self.action
        if self.time is not None:
            text = f"{self.time!r}: {text}"
        if self.duration is not None:
            text = f"{text} [{self.duration!r}]"
        return text


class LoggedPlan(Struct, frozen=True):
    """A plan in a log."""

    steps: tuple[Step, ...] = ()
    # Its lines that are damaged, and so not among the steps.
    damaged: tuple[str, ...] = ()
    # What the validator is given: every line, with a PDDL+ plan's waiting and a hierarchical plan's decomposition.
    text: str = ""

    @property
    def is_stamped(self) -> bool:
        return bool(self.steps) and self.steps[0].time is not None


def answered_plan(answer: str) -> LoggedPlan:
    """The plan in a service's answer, where every line that has the form of a step is one."""
    lines = [line for line in candidate_lines(answer) if _extension_reads(line)]
    return _logged(split_repeat(lines)[-1])


def plans_in_any_style(text: str) -> list[LoggedPlan]:
    """Every plan, also in a planner's own style such as Fast Downward's `move a b (1)` or FF's `0: MOVE A B`."""
    plans = find_plans(text)
    return [_hierarchical(plan.text()) if plan.hierarchical else _logged(plan.lines) for plan in plans]


def parenthesised_plans(text: str) -> list[LoggedPlan]:
    """Only the plans in the one style that the extension reads."""
    return [_logged(plan.lines) for plan in find_plans(text, (Style.STAMPED, Style.UNSTAMPED))]


def is_readable(text: str) -> bool:
    """Whether `validate` would take the text for a plan, or for a planner's output with one."""
    try:
        read_plan(text)
    except PddlError:
        return False
    return True


def _extension_reads(line: Line) -> bool:
    return line.style in (Style.STAMPED, Style.UNSTAMPED)


def _hierarchical(text: str) -> LoggedPlan:
    try:
        steps = read_plan(text).steps
    except UnreadableLine as error:
        return LoggedPlan(damaged=(error.line,), text=text)
    return LoggedPlan(tuple(Step(step.call) for step in steps), text=text)


def _logged(lines: list[Line]) -> LoggedPlan:
    steps: list[Step] = []
    damaged: list[str] = []
    for line in lines:
        found = _steps_on(line)
        steps += found
        if not found and not line.calls:
            damaged.append(line.text)
    return LoggedPlan(tuple(steps), tuple(damaged), "".join(f"{line.text}\n" for line in lines))


def _steps_on(line: Line) -> list[Step]:
    time = _number(line.time)
    duration = _number(line.duration)
    if line.calls:
        return [Step(f"({call})", time, duration) for call in line.calls if not lets_time_pass(call)]
    odd = _ODD_STEP.fullmatch(line.text)
    if odd:
        return [Step(odd["action"], _number(odd["time"]))]
    return []


def _number(text: str | None) -> float | None:
    """The number, unless there is none or JSON could not hold it."""
    if text is None or not math.isfinite(float(text)):
        return None
    return float(text)
