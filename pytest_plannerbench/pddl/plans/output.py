"""Finds the plans amid a planner's output."""

import re
from collections.abc import Iterable, Iterator

from msgspec import Struct

from pytest_plannerbench.common.plain_text import TERMINAL_CODE
from pytest_plannerbench.pddl.plans.grammar import GAP, LINE_END
from pytest_plannerbench.pddl.plans.lines import NAMES, Gap, Line, Style, candidate_lines

# Where a step may start amid a line: after a progress bar's carriage return, or after `Plan:` above further steps.
_CARRIAGE_RETURN = re.compile(r"\r(?=[^\r\n])")
_HEADING_BEFORE_STEP = re.compile(r"lan: (?=\([^\n()]*+\)\s*+\()")
_COMMENTS = r"(?:\s++|;[^\n]*+)*+"
_OPENS_WITH_STEP = re.compile(rf"{_COMMENTS}(?:[0-9.]++{GAP}:?{GAP})?\(")
# Punctuation that no step has, however it is damaged.
_PROSE = re.compile(r"^[^\n;]*?(?:[^\W\d]:|\.\.\.|[^\W\d]\.(?:\s|\Z)|[=!])", re.MULTILINE)

_DOWNWARD_STEP = re.compile(rf"({NAMES}) ++\([0-9]++\)\s*+")
_DAMAGED_DOWNWARD_STEP = re.compile(r"[\w. -]++(?:\([0-9]*+\)?|\))\s*+")
_DOWNWARD_SUMMARY = re.compile(r"Plan length: ([0-9]{1,9}+) step")

_HIERARCHICAL_START = re.compile(rf"\n{GAP}==>{LINE_END}(?={_COMMENTS}(?:[0-9]++[ \t]|root\b))")
_HIERARCHICAL_LINES = re.compile(rf"(?:{_COMMENTS}(?:[0-9]++[ \t]|root\b)[^\n]*+)*+")

# How FF and LPG, ENHSP, Madagascar, K*, TFD and POPF announce a plan of no steps.
_EMPTY_PLANS = [
    re.compile(r"The empty plan solves it"),
    re.compile(r"Plan-Length: ?0\b"),
    re.compile(r"\n0 actions in the plan"),
    re.compile(r"Plan 1, of cost 0(?=\r?\n\r?\n)"),
    re.compile(r"Found new plan:\s++(?:Rescheduled Plan:\s++)?+Solution with"),
    re.compile(r";;;; Solution Found(?:\s++;(?! Time)[^\n]*+){0,9}+\s++; Time[^\n]*+(?!\s*+[0-9(;])"),
]


class PrintedPlan(Struct):
    """The lines of one plan in a planner's output."""

    lines: list[Line]
    # The offset at which the whole plan has been printed.
    end: int
    style: Style = Style.UNSTAMPED
    # Whether the output says that this is a plan, by a heading or a summary.
    announced: bool = True
    # A hierarchical plan is kept whole, as its only line.
    hierarchical: bool = False

    @property
    def start(self) -> int:
        return self.lines[0].start if self.lines else self.end

    def text(self) -> str:
        return "".join(f"{line.text}\n" for line in self.lines)


def find_plans(text: str, only: tuple[Style, ...] = ()) -> list[PrintedPlan]:
    """The plans in a planner's output, in order. With `only`, just those that are printed in these styles.

    A planner prints in one style, so only the least mistakable style that occurs is read: beside stamped steps, a
    word in parentheses is a log line.
    """
    text = TERMINAL_CODE.sub(lambda code: " " * len(code[0]), text)
    text = _CARRIAGE_RETURN.sub("\n", text)
    text = _HEADING_BEFORE_STEP.sub("lan:\n", text)
    if not only:
        plans = list(_hierarchical_plans(text)) or list(_downward_plans(text))
        if plans:
            return plans
    by_style = _plans_by_style(candidate_lines(text))
    if only:
        return _first_found(by_style[style] for style in only)
    unmistakable = _first_found(plans for plans in by_style.values() if any(map(_is_unmistakable, plans)))
    doubtful = _first_found(by_style[style] for style in (Style.NUMBERED, Style.UNSTAMPED, Style.BARE))
    return unmistakable or _empty_plans(text) or doubtful


def last_plan_of_log(text: str, unreadable_at: int) -> str | None:
    """The last plan of a text that is a planner's whole output, on the same line numbers.

    `unreadable_at` is the first place that a plan file could not have. None means that the text is rather a plan file
    with a damaged step there.
    """
    plans = find_plans(text)
    if not plans or unreadable_at > plans[-1].start:
        return None
    last = plans[-1]
    if not last.announced:
        is_log = not _OPENS_WITH_STEP.match(text) and _PROSE.search(text, 0, plans[0].start)
        # Without stamps, two blocks of steps may as well be one plan with a damaged line in it.
        if not is_log or (last.style is Style.UNSTAMPED and len(plans) > 1):
            return None
    pieces = []
    position = 0
    for line in last.lines:
        pieces.append("\n" * text.count("\n", position, line.start) + line.text)
        position = line.end
    return "".join(pieces)


def _first_found(choices: Iterable[list[PrintedPlan]]) -> list[PrintedPlan]:
    return next(filter(None, choices), [])


def _is_unmistakable(plan: PrintedPlan) -> bool:
    if plan.style is Style.BARE:
        return plan.announced or plan.lines[0].text.startswith("step")
    return plan.style in (Style.PARALLEL, Style.STAMPED) or plan.announced


def _empty_plans(text: str) -> list[PrintedPlan]:
    ends = sorted(found.end() for pattern in _EMPTY_PLANS for found in pattern.finditer(text))
    return [PrintedPlan([], end) for end in ends]


def _plans_by_style(lines: Iterable[Line]) -> dict[Style, list[PrintedPlan]]:
    by_style: dict[Style, list[PrintedPlan]] = {style: [] for style in Style}
    for block in _blocks(lines):
        plan = _plan_in(block)
        if plan is None:
            continue
        earlier = by_style[plan.style]
        if earlier and _resumes(plan, earlier[-1]):
            earlier[-1].lines += [*_lost_step(earlier[-1].lines[-1], plan.lines[0]), *plan.lines]
            earlier[-1].end = plan.end
        else:
            for copy in split_repeat(plan.lines):
                earlier.append(PrintedPlan(copy, copy[-1].end, plan.style, plan.announced))
    return by_style


def _blocks(lines: Iterable[Line]) -> Iterator[list[Line]]:
    """Groups the lines that follow each other, until a log line or until the stamps start again."""
    block: list[Line] = []
    for line in lines:
        if block and (line.gap in (Gap.LOG, Gap.HEADING) or _starts_again(block, line)):
            yield block
            block = []
        block.append(line)
    if block:
        yield block


def _starts_again(block: list[Line], line: Line) -> bool:
    first = block[0]
    last = block[-1]
    falls_back = line.place < last.place and line.place <= first.place
    if line.style is Style.UNSTAMPED or not line.calls or not falls_back:
        return False
    # TFD prints a plan agent by agent, so its stamps fall back.
    may_fall_back = first.gap is Gap.HEADING or bool(last.duration and line.duration)
    return not (line.style is Style.STAMPED and line.gap is Gap.NOTHING and may_fall_back)


def _plan_in(block: list[Line]) -> PrintedPlan | None:
    """The block as a plan, without the log lines at its edges. Whatever stands between two steps stays."""
    announced = block[0].gap is Gap.HEADING
    styles = {line.style for line in block if line.convincing}
    style = next((style for style in Style if style in styles), None)
    if style is None:
        if not announced:
            return None
        style = block[0].style
    kept: list[int] = []
    for index, line in enumerate(block):
        directly_below_heading = announced and index == len(kept) and line.gap is not Gap.COMMENTS
        lacks_only_its_stamp = style is Style.STAMPED and line.style is Style.UNSTAMPED and line.duration
        if line.style is style or directly_below_heading or lacks_only_its_stamp:
            kept.append(index)
    lines = block[kept[0] : kept[-1] + 1]
    return PrintedPlan(lines, lines[-1].end, style, announced)


def _resumes(plan: PrintedPlan, earlier: PrintedPlan) -> bool:
    """Whether these steps go on with a plan that a log line interrupted. Only stamps or numbers can tell."""
    if plan.announced or plan.style is Style.UNSTAMPED:
        return False
    place = plan.lines[0].place
    return place >= earlier.lines[-1].place and place > earlier.lines[0].place


def _lost_step(before: Line, after: Line) -> list[Line]:
    """A damaged step, if a number is missing where other output stands between two numbered steps."""
    if not (before.style is after.style is Style.NUMBERED and after.place > before.place + 1):
        return []
    return [Line(before.end + 1, before.end + 1, f"{before.place + 1:.0f}. ...", Style.NUMBERED)]


def split_repeat(lines: list[Line]) -> list[list[Line]]:
    """Splits a plan that is printed twice in a row. Only stamps that start again tell that from a plan that loops."""
    middle = len(lines) // 2
    first = lines[:middle]
    second = lines[middle:]
    if not first or first[0].place == first[-1].place:
        return [lines]
    if [line.text for line in first] != [line.text for line in second]:
        return [lines]
    return [first, second]


def _downward_plans(text: str) -> Iterator[PrintedPlan]:
    """Fast Downward prints `pick a b (1)` for each step, and then the plan's length."""
    floor = 0
    for summary in _DOWNWARD_SUMMARY.finditer(text):
        length = int(summary[1])
        lines = _downward_steps(text, floor, text.rfind("\n", floor, summary.start()), length)
        if length == 0:
            yield PrintedPlan([], summary.end())
        elif any(line.calls or _DAMAGED_DOWNWARD_STEP.fullmatch(line.text) for line in lines):
            yield PrintedPlan(lines, lines[-1].end)
        floor = summary.end()


def _downward_steps(text: str, floor: int, end: int, length: int) -> list[Line]:
    """So many steps, read backwards from `end`. A line that should be one of them and is not comes first."""
    lines: list[Line] = []
    while end > floor and len(lines) < length:
        start = max(text.rfind("\n", floor, end) + 1, floor)
        step = _DOWNWARD_STEP.fullmatch(text, start, end)
        if not step:
            lines.append(Line(start, end, text[start:end], Style.UNSTAMPED))
            break
        lines.append(Line(start, end, f"({step[1]})", Style.UNSTAMPED, calls=(step[1],)))
        end = start - 1
    return lines[::-1]


def _hierarchical_plans(text: str) -> Iterator[PrintedPlan]:
    """A hierarchical plan reaches from `==>` to `<==`, or else for as long as its lines start with an id."""
    # The added newline shifts every offset by one, from the end of a line to the start of the next.
    openings = list(_HIERARCHICAL_START.finditer("\n" + text))
    limits = [opening.start() for opening in openings[1:]] + [len(text)]
    for opening, limit in zip(openings, limits, strict=False):
        start = opening.start()
        body = opening.end() - 1
        closing = text.find("<==", body, limit)
        if closing >= 0:
            end = closing + len("<==")
        else:
            lines = _HIERARCHICAL_LINES.match(text, body, limit)
            end = lines.end() if lines else body
        yield PrintedPlan([Line(start, end, text[start:end], Style.UNSTAMPED)], end, hierarchical=True)
