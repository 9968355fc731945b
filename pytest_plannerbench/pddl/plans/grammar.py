"""How planners write a step, as pieces of regular expressions.

    (move a b)                        most planners' plan files
    1.5: (move a b) [2]               temporal planners, and ENHSP without the duration
    step 0: MOVE A B                  FF, which writes `step` on the first line only
    1. (move a b)                     K*
    STEP 1.0: move(a,b) load(c)       Madagascar: several steps, to be applied in this order
    1.5: -----waiting---- [4]         ENHSP: no step, but the plan lasts until 4
    4: @PlanEND                       the same

Every repetition is possessive, so that no input makes matching slower than linear.
"""

import re

from pytest_plannerbench.pddl.numbers import NUMBER
from pytest_plannerbench.pddl.syntax import PddlError, excerpt

GAP = r"[ \t]*+"
LINE_END = rf"(?={GAP}(?:[;\r\n]|\Z))"

_WORD = r"[^\s()\[\];:]++"
_PREFIX = rf"(?:(?:step|STEP){GAP})?(?:(?P<time>{NUMBER}){GAP}:{GAP}|(?P<number>[0-9]{{1,9}}+)\.{GAP})?"
_CALL = rf"\(\s*+(?P<call>{_WORD}(?:\s++{_WORD})*+)\s*+\)"
_PARALLEL = rf"(?P<parallel>(?:{GAP}{_WORD}\([^\n()\[\];:]*+\))++){LINE_END}"
_BARE = rf"(?P<bare>{_WORD}(?:[ \t]++{_WORD})*+)"
# LPG prints `[D:1.0; C:0.1]` on the screen, and a stray parenthesis after the duration in its files.
_DURATION = rf"{GAP}\[{GAP}(?:[Dd]:{GAP})?(?P<duration>{NUMBER}){GAP}(?:;{GAP}[Cc]:{GAP}{NUMBER}{GAP})?\]\)?"

# Without parentheses around it, a step needs a stamp before it and the end of the line after it.
STEP = rf"{_PREFIX}(?:{_CALL}|(?(time)(?:{_PARALLEL}|{_BARE})|(?!)))(?:{_DURATION})?(?(bare){LINE_END})"

# The names under which ENHSP lets time pass, in lower case.
PLAN_END = "@planend"
WAITING = "-----waiting----"

_PARALLEL_CALL = re.compile(rf"({_WORD})\(([^()]*+)\)")


def parallel_calls(text: str) -> list[list[str]]:
    """The words of each of Madagascar's steps in the group `parallel`."""
    return [[name, *args.replace(",", " ").split()] for name, args in _PARALLEL_CALL.findall(text)]


class UnreadableLine(PddlError):
    """A line that has no place in a plan. `position` is its offset in the text."""

    def __init__(self, text: str, position: int, source: str, wanted: str) -> None:
        number = text.count("\n", 0, position) + 1
        start = text.rfind("\n", 0, position) + 1
        line = text[start : position + 200].partition("\n")[0].strip()
        super().__init__(f"{source}:{number}: expected {wanted}, found '{excerpt(line)}'.")
        self.position = position
        self.line = line
