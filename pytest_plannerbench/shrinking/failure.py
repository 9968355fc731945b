"""What makes two failures the same one, so that shrinking does not slip from one bug to another."""

import re
from collections.abc import Container
from itertools import takewhile
from typing import Literal, NamedTuple

from msgspec.structs import replace

from pytest_plannerbench.results.record import Cause
from pytest_plannerbench.results.result import Result
from pytest_plannerbench.results.row import Row
from pytest_plannerbench.results.status import Status

Kind = Literal["crash", "invalid-plan", "false-proof", "false-optimum", "regression", "keep-if"]

_COMPLAINT = re.compile(r"(?i)error|exception|assert|fatal|panic|fail|(?<!de)fault|what\(\)|\bbug\b")
# Where an exception was raised: the last frame of Python's traceback, or the first of Java's.
_PYTHON_FRAME = re.compile(r'  File "[^"]*?([^"/]+)", line (\d+)')
_JAVA_FRAME = re.compile(r"\s+at ([\w.$<>/]+)\(")
_SOURCE_LINE = re.compile(r"(\w+\.(?:c|cc|cpp|cxx|h|hpp|py|java|rs|go|ml|hs))\W{1,3}(?:line )?(\d+)")
_ERROR_NUMBER = re.compile(r"(?i)\b(?:error|errno|code|status|bug)\W{1,3}(\d+)\b(?!\.\d)")
_PATH_OR_ADDRESS = re.compile(r"\S*/\S*|\b0x[0-9a-f]+")
_WORD = re.compile(r"\??[a-z_][\w-]*")


class Failure(NamedTuple):
    """A kind of failure, and the marks that tell it from others of its kind."""

    kind: Kind
    marks: tuple[object, ...] = ()


def failure_of(result: Result, output: str, task_words: Container[str]) -> Failure | None:
    """The crash or invalid plan of a run, if it has one. `output` is the end of what the planner printed."""
    if result.status is Status.INVALID:
        # None where the planner claims success and has no plan.
        mistake = next((plan.cause for plan in result.plans if plan.steps is None), None)
        if mistake == "decomposition":
            # This cause covers many faults, such as a missing subtask and a wrong order.
            return Failure("invalid-plan", (mistake, _gist(result.reason or "", task_words)))
        return Failure("invalid-plan", (mistake,))
    if result.status not in (Status.ERROR, Status.KILLED):
        return None
    cause = result.claim.cause if result.claim else None
    message, place = _error_message(output, was_cut=result.run.signal is not None)
    if result.error:
        message = f"{result.error.type}: {result.error.message}"
    if cause is Cause.MESSAGE:
        message += f" {result.reason}"
    return Failure("crash", (cause, result.run.signal, result.run.exit_code, place, _gist(message, task_words)))


def makes_claim(result: Result) -> bool:
    """Whether the run says what only another plan can refute: that there is none, or none better."""
    return result.status is Status.UNSOLVABLE or (result.status is Status.SOLVED and result.planner.optimal)


def refutes(evidence: Row, claim: Row, epsilon: float) -> bool:
    """Whether one run's plan shows that another's claim is false, by the rule of a sweep's report."""
    from pytest_plannerbench.reporting.claims import find_contradictions

    # Known bounds hold only for the original task.
    claim = replace(claim, task=replace(claim.task, bounds=None))
    return any(found.claim is claim for found in find_contradictions([claim, evidence], epsilon))


def _error_message(output: str, *, was_cut: bool) -> tuple[str, str]:
    """What the planner says went wrong, and the place in its code if a traceback gives one.

    Without Python's traceback, the last line counts too, unless a signal has cut the output at an arbitrary point.
    """
    lines = [line for line in output.splitlines() if line.strip()]
    for index in reversed(range(len(lines))):
        python_frame = _PYTHON_FRAME.match(lines[index])
        if python_frame:
            exception = next((line for line in lines[index:] if not line.startswith(" ")), "")
            return "\n".join([*_final_complaints(lines[:index]), exception]), f"{python_frame[1]}:{python_frame[2]}"
    last_line = [] if was_cut else lines[-1:]
    for index in reversed(range(len(lines))):
        if _COMPLAINT.search(lines[index]) and not _JAVA_FRAME.match(lines[index]):
            java_frame = _JAVA_FRAME.match("".join(lines[index + 1 : index + 2]))
            message = "\n".join([*_final_complaints(lines[:index]), lines[index], *last_line])
            return message, java_frame[1] if java_frame else ""
    return "".join(last_line), ""


def _final_complaints(lines: list[str]) -> list[str]:
    """The errors with which these lines end, stack frames aside.

    A driver or wrapper script follows any error of its planner with the same one of its own, so both must be kept.
    """
    said = [line for line in lines if not line.startswith((" ", "\t", "Traceback ("))]
    return list(takewhile(_COMPLAINT.search, reversed(said)))


def _gist(message: str, task_words: Container[str]) -> tuple[str, ...]:
    """A message without what changes as the task shrinks: the task's own words, paths, and most numbers."""
    places = [f"{file}:{line}" for file, line in _SOURCE_LINE.findall(message)]
    words = _WORD.findall(_PATH_OR_ADDRESS.sub(" ", message.lower()))
    own_words = [word for word in words if word not in task_words and not re.search(r"\d", word)]
    return tuple(dict.fromkeys([*places, *_ERROR_NUMBER.findall(message), *own_words]))
