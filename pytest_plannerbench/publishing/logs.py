"""Compares a result with what its log says. `verify` does so, and `bundle` after it has changed a log."""

import math
import os
from typing import Any, NamedTuple

from msgspec.structs import replace

from pytest_plannerbench.results.judging import claim_of
from pytest_plannerbench.results.record import Cause, Claim
from pytest_plannerbench.results.result import Result
from pytest_plannerbench.results.row import is_number
from pytest_plannerbench.running.reading.output import Output
from pytest_plannerbench.running.reading.reading import Reading, output_of

# The harness found these itself, whatever the planner printed.
_NOT_FROM_THE_LOG = (Cause.STOPPED_FROM_OUTSIDE, Cause.CHANGED_TASK, Cause.BROKEN_TASK)
_TOLERANCE = 1e-9


class LogReading(NamedTuple):
    """What a run's log says today."""

    # By name, each statistic that the log can tell. None stands for one that it does not have.
    values: dict[str, Any]
    # None where the result's claim cannot be read again.
    claim: Claim | None


def read_log(reading: Reading, result: Result, path: str) -> LogReading:
    """The statistics and the claim in the log at this path. A run that printed nothing needs no file."""
    silent = result.record is not None and result.record.log_bytes == 0
    size = 0 if silent else os.path.getsize(path)
    output = output_of(result, path, size)
    values = _statistics(reading, result, output)
    if result.reused_from and result.run.stopped_at and differing_statistics(result, values):
        # A lower limit may have stopped it afterwards, when it only had to exit. Its last line counted then.
        ended = replace(result, run=replace(result.run, stopped_at=None))
        values = _statistics(reading, result, output_of(ended, path, size))
    if silent and not result.stats:
        # The planner may never have been started, and then has not even a count of zero.
        values = dict.fromkeys(values)
    return LogReading(values, _claim(reading, result, output))


def _statistics(reading: Reading, result: Result, output: Output) -> dict[str, Any]:
    stored = result.record
    if stored and stored.shortened:
        # Its log goes on beyond its limit, so it has no statistics.
        return dict.fromkeys(result.stats)
    found, uncertain = reading.statistics(output, reading.patterns)
    assert result.fingerprint
    if result.fingerprint.statistics == reading.fingerprint.statistics:
        names = [*reading.patterns, *result.stats]
    else:
        # Another release read it, whose presets had other patterns. Today's can confirm a value, but refute none.
        own = reading.planner.patterns
        names = [name for name, value in result.stats.items() if name in own or same_value(value, found.get(name))]
    of_engine = stored.engine.stats if stored and stored.engine else {}
    certain = [name for name in names if name not in uncertain]
    return {name: found.get(name) for name in certain if name in found or name not in of_engine}


def _claim(reading: Reading, result: Result, output: Output) -> Claim | None:
    assert result.fingerprint
    stored = claim_of(result)
    if stored.cause in _NOT_FROM_THE_LOG:
        return stored
    if result.plans and all(plan.valid and plan.length for plan in result.plans):
        # Valid plans decide the status whatever is claimed, and searching for messages is half of the work.
        return stored
    if result.run.stopped_at or result.fingerprint.claim == reading.fingerprint.claim:
        return reading.claim(result, output.end())
    return None


def differing_statistics(result: Result, values: dict[str, Any]) -> list[str]:
    """The names of the values that are not the result's."""
    return [name for name, value in values.items() if not same_value(result.stats.get(name), value)]


def same_value(one: Any, other: Any) -> bool:
    """Whether two values are equal, but for the last digits of a float, which differ between machines."""
    if is_number(one) and is_number(other) and (isinstance(one, float) or isinstance(other, float)):
        return math.isclose(one, other, rel_tol=_TOLERANCE)
    return bool(one == other)
