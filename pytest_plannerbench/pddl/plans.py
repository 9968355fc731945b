"""Plans as planners write them: in a file of their own, or amid a planner's output."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from msgspec import Struct

from pytest_plannerbench.common.files import MB
from pytest_plannerbench.pddl.model import Number
from pytest_plannerbench.pddl.numbers import NUMBER, format_number, parse_number
from pytest_plannerbench.pddl.syntax import MAX_BYTES, PddlError, excerpt

# Every repetition below is possessive, so that no input makes matching slower than linear.
_GAP = r"[ \t]*+"
_WORD = r"[^\s()\[\];:]++"
_STAMP = rf"(?P<time>{NUMBER}){_GAP}:{_GAP}"
# LPG prints `[D:1.0; C:0.1]` on the screen, and a stray parenthesis after the duration in its files.
_DURATION = rf"{_GAP}\[{_GAP}(?:[Dd]:{_GAP})?(?P<duration>{NUMBER}){_GAP}(?:;{_GAP}[Cc]:{_GAP}{NUMBER}{_GAP})?\]\)?"
_LINE_END = rf"(?={_GAP}(?:[;\r\n]|\Z))"
_REMARKS = (
    r";|ff: found legal plan|plan cost:|time spent:|[0-9.]++ seconds (?:instantiating|reachability|creating|building"
    r"|computing|searching|total time)|step(?=[ \t]*+(?:\n|\Z))"
)
_ITEM = re.compile(
    rf"\s*+(?:(?:step{_GAP})?(?:{_STAMP})?"
    rf"(?:\(\s*+(?P<call>{_WORD}(?:\s++{_WORD})*+)\s*+\)|(?(time)(?P<bare>{_WORD}(?:[ \t]++{_WORD})*+)|(?!)))"
    rf"(?:{_DURATION})?(?(bare){_LINE_END})|(?:{_REMARKS})[^\n]*+|(?P<other>[^\n]++)|\Z)"
)
_SHAPE = "a step such as '(move a b)' or '1.5: (move a b) [2]'"


class Step(Struct, frozen=True):
    name: str
    args: tuple[str, ...] = ()
    time: Number | None = None
    duration: Number | None = None

    @property
    def call(self) -> str:
        return f"({' '.join((self.name, *self.args))})"

    def __str__(self) -> str:
        stamp = "" if self.time is None else f"{format_number(self.time, 800)}: "
        return stamp + self.call + ("" if self.duration is None else f" [{format_number(self.duration, 800)}]")


def parse_plan(text: str, source: str = "plan") -> list[Step]:
    """The steps in the order of the text. Whatever is not a step, a comment or one of FF's remarks is an error."""
    if len(text) > MAX_BYTES:
        raise PddlError(f"{source}: larger than {MAX_BYTES // MB} MB, the limit for a plan.")
    text = text.lower().removeprefix("\ufeff")
    steps: list[Step] = []
    for item in _ITEM.finditer(text):
        time, call, bare, duration, other = item.groups()
        if other:
            raise _error(item, source, _SHAPE)
        if call or bare:
            name, *args = (call or bare).split()
            step = Step(
                name, tuple(args), parse_number(time) if time else None, parse_number(duration) if duration else None
            )
            if steps and (step.time is None) != (steps[0].time is None):
                raise _error(item, source, "a time stamp on every step or on none")
            steps.append(step)
    return steps


class NormalPlan(NamedTuple):
    """A plan in our own spelling, as a result stores it. The lines get the verdict that the original text would."""

    lines: list[str]
    # The number of its actions.
    length: int


def normal_plan(text: str) -> NormalPlan:
    """The plan in a plan file's text. Raises `PddlError` if it cannot be read."""
    steps = parse_plan(text)
    return NormalPlan([str(step) for step in steps], len(steps))


def _error(item: re.Match[str], source: str, wanted: str) -> PddlError:
    text = item.string
    position = item.end() - len(item[0].lstrip())
    number = text.count("\n", 0, position) + 1
    line = text[text.rfind("\n", 0, position) + 1 : item.end()].strip()
    return PddlError(f"{source}:{number}: expected {wanted}, found '{excerpt(line)}'.")


# What FF, POPF and OPTIC, ENHSP, TFD and LPG print above a plan, and the lines of steps below it.
_HEADED_PLAN = re.compile(
    rf"\n{_GAP}(?:ff: found legal plan|;;;; Solution Found|; Plan found with metric|Found Plan:|Found new plan:"
    r"|Rescheduled Plan:|Time: \(ACTION\))[^\n]*+"
    rf"(?:\n{_GAP}(?:;(?!;;; Solution| Plan found)[^\n]*+)?+(?=\n))*+"
    rf"(?P<steps>(?:\n{_GAP}(?:step{_GAP})?{NUMBER}{_GAP}:[^\n]*+|\n{_GAP}\([^\n]*+)++)?"
)
_COMMENTS = re.compile(r"(?:\s++|;[^\n]*+)*+")


def without_planner_log(text: str) -> str:
    """Of a planner's whole output, the last plan, on the same line numbers. A plan file comes back as it is."""
    headed = [found for found in _HEADED_PLAN.finditer(text) if found["steps"]]
    if not headed or _COMMENTS.fullmatch(text, 0, headed[-1].start()):
        return text
    return "\n" * text.count("\n", 0, headed[-1].start("steps")) + headed[-1]["steps"]


_NAMES = r"[^\W\d][\w.-]*+(?:[ \t]++\w[\w.-]*+)*+"
_PRINTED_STEP = re.compile(
    rf"\n{_GAP}(?=[0-9(s])(?P<line>(?P<ff>step{_GAP})?(?:{_STAMP})?"
    rf"(?:\({_GAP}(?P<call>{_NAMES}){_GAP}\)|(?(time)(?P<bare>{_NAMES})|(?!)))(?:{_DURATION})?){_LINE_END}"
)
_DOWNWARD_STEP = re.compile(rf"({_NAMES}) ++\([0-9]++\)\s*+")
_DOWNWARD_END = re.compile(r"Plan length: ([0-9]++) step")
_EMPTY_PLANS = (re.compile(r"The empty plan solves it"), re.compile(r"Plan-Length: ?0\b"))
_ONLY_COMMENTS = re.compile(r"(?:\s++|;(?![ \t]*+(?i:cost|plan|solution|makespan))[^\n]*+)*+")


def plans_in_output(text: str) -> list[tuple[str, int]]:
    """Each plan in a planner's output, as text for `parse_plan`, with the offset of its end.

    A planner prints in one style, so only the least mistakable style that occurs is read: beside stamped steps, a
    word in parentheses is a log line.
    """
    stamped, ff, unstamped, numbered = styles = [_Printed() for _ in range(4)]
    # A pattern that starts with a literal newline is searched far faster than one that starts with `^`.
    for line in _PRINTED_STEP.finditer("\n" + text):
        if line["call"] and line["time"]:
            stamped.add_stamped(line)
        elif line["call"]:
            if line["call"] != "G":  # OPTIC's mark for a goal state.
                unstamped.add(line, continues=unstamped.adjoins(line))
        elif line["ff"] or ff.counts_on(line):
            ff.add(line, continues=ff.counts_on(line))
        elif line["bare"].isupper() and (numbered.counts_on(line) or line["time"] == "0"):
            numbered.add(line, continues=numbered.counts_on(line))
    empty = [("", found.end()) for pattern in _EMPTY_PLANS for found in pattern.finditer(text)]
    stamped_plans, ff_plans, *doubtful = (style.plans() for style in styles)
    return list(_downward_plans(text)) or stamped_plans or ff_plans or empty or doubtful[0] or doubtful[1]


class _Printed:
    """The plans that are printed in one style."""

    def __init__(self) -> None:
        self.lines: list[list[str]] = []
        self.ends: list[int] = []
        self.first_time = self.last_time = 0.0

    def add(self, line: re.Match[str], continues: bool) -> None:
        self.last_time = float(line["time"] or 0)
        if not continues:
            self.lines.append([])
            self.ends.append(0)
            self.first_time = self.last_time
        stamp = f"{line['time']}: " if line["time"] else ""
        duration = f" [{line['duration']}]" if line["duration"] else ""
        self.lines[-1].append(f"{stamp}({line['call'] or line['bare']}){duration}\n")
        self.ends[-1] = line.end()

    def add_stamped(self, line: re.Match[str]) -> None:
        time = float(line["time"])
        back, at_first = time < self.last_time, time <= self.first_time
        # Within one block the stamps need not be sorted. After a log line, they go on only if they do not go back.
        restarts = (back and at_first) if self.adjoins(line) else (back or at_first)
        self.add(line, continues=bool(self.lines) and not restarts)

    def adjoins(self, line: re.Match[str]) -> bool:
        return bool(self.ends and _ONLY_COMMENTS.fullmatch(line.string, self.ends[-1], line.start()))

    def counts_on(self, line: re.Match[str]) -> bool:
        near = bool(self.ends) and line.start() - self.ends[-1] < 200
        return near and float(line["time"]) == self.last_time + 1 and self.adjoins(line)

    def plans(self) -> list[tuple[str, int]]:
        return [("".join(lines), end - 1) for lines, end in zip(self.lines, self.ends, strict=True)]


def _downward_plans(text: str) -> Iterator[tuple[str, int]]:
    """Fast Downward prints `pick a b (1)` for each step, and then the plan's length."""
    floor = 0
    for summary in _DOWNWARD_END.finditer(text):
        end = position = text.rfind("\n", floor, summary.start())
        steps = []
        while position > floor:
            start = max(text.rfind("\n", floor, position) + 1, floor)
            if not (step := _DOWNWARD_STEP.fullmatch(text, start, position)):
                break
            steps.append(f"({step[1]})\n")
            position = start - 1
        if steps or summary[1] == "0":
            yield "".join(reversed(steps)), end if steps else summary.end()
        floor = summary.end()
