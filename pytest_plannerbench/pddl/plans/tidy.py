"""A fast reader for the plan files that most planners write. `files` reads every other, and gives every error."""

import re

from pytest_plannerbench.pddl.numbers import NUMBER, parse_number
from pytest_plannerbench.pddl.plans import grammar
from pytest_plannerbench.pddl.plans.model import Step

_CALL = re.compile(rf" *+\(([^()\[\];:]++)\)(?: *+\[({NUMBER})\])?\s*+")


def read_tidy(text: str) -> list[Step] | None:
    """The steps, if every line is `(move a b)`, or every line is `1.5: (move a b) [2]`; else None.

    Blank lines and lines of comment may stand between them. A call that repeats is read only once.
    """
    lines = [line for line in text.split("\n") if line and line[0] != ";"]
    if lines and ":" in lines[0]:
        return _stamped_steps(lines)
    calls: dict[str, Step] = {}
    for line in set(lines):
        call = _call(line)
        if call is None:
            return None
        calls[line] = call
    return [calls[line] for line in lines]


def _stamped_steps(lines: list[str]) -> list[Step] | None:
    calls: dict[str, Step] = {}
    steps = []
    for line in lines:
        stamp, _, rest = line.partition(":")
        time = parse_number(stamp)
        call = calls.get(rest) or _call(rest)
        if time is None or call is None:
            return None
        calls[rest] = call
        steps.append(Step(call.name, call.args, time, call.duration))
    return steps


def _call(text: str) -> Step | None:
    """The step in `(move a b)` or `(move a b) [2]`, or None if the text is anything else."""
    match = _CALL.fullmatch(text)
    if match is None:
        return None
    call, bracket = match.groups()
    words = call.split()
    if not words or words[0] in (grammar.PLAN_END, grammar.WAITING):
        return None
    duration = parse_number(bracket) if bracket else None
    return Step(words[0], tuple(words[1:]), None, duration)
