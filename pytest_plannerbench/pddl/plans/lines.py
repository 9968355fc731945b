"""Finds the lines of a planner's output that may be steps, and says what stands between them."""

import re
from collections.abc import Iterator
from enum import Enum

from msgspec import Struct
from msgspec.structs import replace

from pytest_plannerbench.pddl.numbers import NUMBER
from pytest_plannerbench.pddl.plans import grammar
from pytest_plannerbench.pddl.plans.grammar import GAP, LINE_END

NAMES = r"[^\W\d][\w.-]*+(?:[ \t]++\w[\w.-]*+)*+"
_is_names = re.compile(NAMES).fullmatch

_NAMED_CALL = rf"\({GAP}{NAMES}{GAP}\)"
_DAMAGED = "|".join(
    [
        # It goes wrong after its stamp. `12:30` is a time of day.
        rf"(?:(?:step|STEP){GAP})?(?P<damaged_time>{NUMBER}){GAP}:(?![0-9])[^\n]*+",
        # It goes wrong after its number.
        rf"(?P<damaged_number>[0-9]{{1,9}}+)\.{GAP}(?:\([^\n]*+|{NAMES}\){LINE_END})",
        # Its stamp is damaged, or lacks the colon.
        rf"(?P<broken_stamp>[0-9:.][\w.,]*+{GAP}:?){GAP}{_NAMED_CALL}(?:{GAP}\[[^\n]*+|{LINE_END})",
        # The start of one of Madagascar's lines is damaged.
        r"(?P<broken_parallel>[STEP]{3,4}+[ 0-9.:]++)[\w-]++\([^\n]*+",
        # One of FF's indented steps lacks its colon.
        rf"(?<=    )[0-9]++ ++[A-Z][A-Z0-9_ -]*+{LINE_END}",
        # It goes wrong after its opening parenthesis, or lacks only that.
        rf"\({GAP}[^\W\d][^\n]*+|{NAMES}\){LINE_END}",
    ]
)
# OPTIC's mark for a goal state, and the likes of `(12 states)` and `(time: 3 s)`.
_REMARK = rf"\(G\)|\({GAP}[0-9]|\([^\n():=]*+[:=]"
# A pattern that starts with a literal newline is searched far faster than one that starts with `^`.
_CANDIDATE = re.compile(
    rf"\n{GAP}(?=[\w(:.+-])(?!{_REMARK})(?P<line>(?=[0-9(sS.+-]){grammar.STEP}{LINE_END}|{_DAMAGED})"
)

# A stamped step at the end of a line of other output, as when two threads print at once.
# Without a duration, a number that stands apart is no stamp: `Goal 3: (at a b)`.
_STEP_AFTER_OUTPUT = re.compile(
    rf"(?:[0-9]:{GAP}{_NAMED_CALL}{GAP}\[[^\[\]]*+\]|(?<![ 0-9])[0-9]++:{GAP}{_NAMED_CALL})\s*+\Z"
)

_KNOWN_HEADING = re.compile(
    r"ff: found legal plan|;;;; Solution Found|;;;; Post-hoc optimised solution|; Plan found with metric"
    r"|Time: \(ACTION\)|PLAN FOUND: "
)
# ENHSP's `Found Plan:`, TFD's `Rescheduled Plan:`, K*'s `Plan 2, of cost 11` and their like.
_PLAIN_HEADING = re.compile(
    r"(?:(?:found|new|rescheduled|best|final) ){0,2}(?:plan|solution)(?: #?[0-9]++)?(?: found| computed)?"
    r"(?:, of cost [0-9.]++)?[:.!]?",
    re.IGNORECASE,
)
# A comment such as `; cost = 3` ends a plan, or starts the next.
_ONLY_COMMENTS = re.compile(r"(?:\s++|;(?![ \t;]*+(?i:cost|plan|solution|makespan|post-hoc))[^\n]*+)*+")


class Style(Enum):
    """A way to print a step. The earlier it stands here, the less likely a log line has that form by chance."""

    PARALLEL = "STEP 0: move(a,b)"
    STAMPED = "0.5: (move a b)"
    BARE = "0: MOVE A B"
    NUMBERED = "1. (move a b)"
    UNSTAMPED = "(move a b)"


class Gap(Enum):
    """What stands between a line and the one that was found before it."""

    NOTHING = "nothing"
    COMMENTS = "blank lines and comments"
    LOG = "other output"
    HEADING = "output that ends by announcing a plan"


class Line(Struct, frozen=True):
    """A line that is a step, or a damaged one, or only looks so. Its neighbours decide which."""

    start: int
    end: int
    # As a plan file would have it.
    text: str
    style: Style
    gap: Gap = Gap.NOTHING
    # Whether it is taken for a step even with no other step beside it.
    convincing: bool = False
    # Its stamp or its number, whichever it has.
    place: float = 0.0
    # The parts of a readable step, as they were printed. A damaged line has no calls.
    calls: tuple[str, ...] = ()
    time: str | None = None
    duration: str | None = None


def candidate_lines(text: str) -> Iterator[Line]:
    """Each line of the text that has the form of a step, or nearly."""
    previous_end = 0
    previous = None
    for found in _CANDIDATE.finditer("\n" + text):
        # The added newline shifts every offset by one.
        gap = _gap(text, previous_end, found.start())
        if gap is Gap.LOG:
            above = _buried_step(text, text.rfind("\n", 0, found.start() - 1) + 1) if found["call"] else None
            below = _buried_step_below(text, previous)
            for buried in filter(None, (below, above)):
                if buried.start >= previous_end and buried.end <= found.start():
                    yield replace(buried, gap=_gap(text, previous_end, buried.start))
                    previous_end = buried.end
            gap = _gap(text, previous_end, found.start())
        previous_end = found.end() - 1
        previous = _line(found, gap)
        yield previous
    last = _buried_step_below(text, previous)
    if last:
        yield last


def _buried_step_below(text: str, line: Line | None) -> Line | None:
    """`_buried_step` for the line directly below a stamped one."""
    if line is None or line.style is not Style.STAMPED:
        return None
    line_end = text.find("\n", line.end)
    return _buried_step(text, line_end + 1) if line_end >= 0 else None


def _buried_step(text: str, start: int) -> Line | None:
    """The line that starts here, as a damaged step, if other output runs into a stamped step on it."""
    end = text.find("\n", start)
    line = text[start:end] if end >= 0 else text[start:]
    if line.lstrip().startswith(";") or not _STEP_AFTER_OUTPUT.search(line):
        return None
    return Line(start, start + len(line), line.strip(), Style.STAMPED)


def lets_time_pass(call: str) -> bool:
    """Whether this is ENHSP's waiting or its end of the plan, which are printed like steps."""
    return call.lower() in (grammar.PLAN_END, grammar.WAITING)


def _line(found: re.Match[str], gap: Gap) -> Line:
    text = found["line"].rstrip()
    stamp = found["time"] or found["damaged_time"]
    number = found["number"] or found["damaged_number"]
    call = found["call"] or found["bare"] or ""
    calls: tuple[str, ...] = (call,) if call else ()
    convincing = bool(_is_names(call))
    time = found["time"]
    if found["broken_parallel"] or (text.startswith("STEP") and not call):
        style = Style.PARALLEL
        calls = tuple(" ".join(words) for words in grammar.parallel_calls(found["parallel"] or ""))
        convincing = bool(calls)
        time = None
    elif stamp and lets_time_pass(call):
        style = Style.STAMPED
        convincing = True
    elif stamp and not found["call"] and "(" not in text and ")" not in text:
        style = Style.BARE
        # FF starts a plan with `step 0:`. Its relatives leave out the word, but keep the capitals.
        convincing = convincing and (text.startswith("step") or (call.isupper() and stamp == "0"))
    elif stamp or found["broken_stamp"]:
        style = Style.STAMPED
    elif number:
        style = Style.NUMBERED
    else:
        style = Style.UNSTAMPED
    start = found.start("line") - 1
    place = float(stamp or number or 0)
    return Line(start, start + len(text), text, style, gap, convincing, place, calls, time, found["duration"])


def _gap(text: str, start: int, end: int) -> Gap:
    if end - start <= 2 and text.count("\n", start, end) <= 1:
        return Gap.NOTHING
    if _ends_with_heading(text, start, end):
        return Gap.HEADING
    if _ONLY_COMMENTS.fullmatch(text, start, end):
        return Gap.COMMENTS if text.count("\n", start, end) > 1 else Gap.NOTHING
    return Gap.LOG


def _ends_with_heading(text: str, start: int, end: int) -> bool:
    """Whether a heading is the last thing in this part of the text, but for blank lines and comments."""
    while end > start:
        line_start = max(text.rfind("\n", start, end), start)
        line = text[line_start:end].strip()
        # POPF prints its heading at the end of a line of progress.
        if _KNOWN_HEADING.search(line) or _PLAIN_HEADING.fullmatch(line):
            return True
        if line and not line.startswith(";"):
            return False
        end = line_start
    return False
