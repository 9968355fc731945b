"""A fast reader for the plan files that most planners write. `files` reads every other, and gives every error."""

import re

from pytest_plannerbench.pddl.numbers import NUMBER, parse_number
from pytest_plannerbench.pddl.plans import grammar
from pytest_plannerbench.pddl.plans.model import Step

_CALL = rf" *+\( *+(?!{grammar.PLAN_END}|{grammar.WAITING})[^\s()\[\];:][^\n()\[\];:]*+\)"
_NO_STEP = r";[^\n]*+|\r?+"
_UNSTAMPED = re.compile(rf"(?:(?:{_CALL}\r?+|{_NO_STEP})(?:\n|\Z))*+")
_STAMPED_CALL = re.compile(rf"({_CALL})(?: *+\[({NUMBER})\])?\s*+")


def read_tidy(text: str) -> list[Step] | None:
    """The steps, if every line is `(move a b)`, or every line is `1.5: (move a b) [2]`; else None.

    Blank lines and lines of comment may stand between them. A call that repeats is read only once.
    """
    lines = [line for line in text.split("\n") if line not in ("", "\r") and line[0] != ";"]
    if lines and ":" in lines[0]:
        return _stamped_steps(lines)
    if not _UNSTAMPED.fullmatch(text):
        return None
    known: dict[str, Step] = {}
    steps = []
    for line in lines:
        step = known.get(line)
        if step is None:
            words = line.strip("() \r").split()
            step = Step(words.pop(0), tuple(words))
            known[line] = step
        steps.append(step)
    return steps


def _stamped_steps(lines: list[str]) -> list[Step] | None:
    known: dict[str, Step] = {}
    steps = []
    for line in lines:
        stamp, _, rest = line.partition(":")
        time = parse_number(stamp)
        if time is None:
            return None
        step = known.get(rest)
        if step is None:
            match = _STAMPED_CALL.fullmatch(rest)
            if match is None:
                return None
            call, bracket = match.groups()
            words = call.strip("() ").split()
            step = Step(words.pop(0), tuple(words), time, parse_number(bracket) if bracket else None)
            known[rest] = step
        else:
            step = Step(step.name, step.args, time, step.duration)
        steps.append(step)
    return steps
