"""Whether a run under one set of limits tells what would happen under another, as `--reuse` asks."""

import math
from collections.abc import Set
from contextlib import suppress

from msgspec.structs import replace

from pytest_plannerbench.experiment.details import Limits
from pytest_plannerbench.results.history import Stored
from pytest_plannerbench.results.judging import claim_of
from pytest_plannerbench.results.lower_limit import under_time_limit
from pytest_plannerbench.results.record import Cause
from pytest_plannerbench.results.result import Result
from pytest_plannerbench.results.status import Status
from pytest_plannerbench.running.backends.base import Limit
from pytest_plannerbench.running.fingerprint import limits_digest

# Every JVM prints this when it takes the size of its heap from us.
_JAVA_GREETING = b"Picked up JAVA_TOOL_OPTIONS"


def holds_under(stored: Stored, limits: Limits, told: Set[Limit]) -> bool:
    """Whether a stored run tells what a run under these limits would give. The planner knows the `told` limits."""
    result, had = stored.result, stored.result.limits
    if had.clock != limits.clock:
        return False
    if had.time_seconds != limits.time_seconds and "time" in told:
        return False
    if _is_above(limits.time_seconds, had.time_seconds) and claim_of(result).cause is Cause.TIME_LIMIT:
        return False
    if had.memory_mb == limits.memory_mb:
        return True
    if "memory" in told or _may_be_java(stored):
        return False
    if _is_above(limits.memory_mb, had.memory_mb):
        return claim_of(_under_time(result, limits)).status is not Status.MEMOUT
    return (result.metrics.peak_memory_mb or math.inf) <= limits.memory_mb


def under_limits(result: Result, limits: Limits) -> Result:
    """A result for which `holds_under` is true, as it would have been under these limits."""
    assert result.fingerprint
    return replace(
        _under_time(result, limits),
        limits=limits,
        reused_from=result.reused_from or result.limits,
        fingerprint=replace(result.fingerprint, limits=limits_digest(limits)),
    )


def _under_time(result: Result, limits: Limits) -> Result:
    if _is_above(result.limits.time_seconds, limits.time_seconds):
        return under_time_limit(result, limits.time_seconds)
    return result


def _is_above(one: float, other: float) -> bool:
    """Zero stands for no limit."""
    return (one or math.inf) > (other or math.inf)


def _may_be_java(stored: Stored) -> bool:
    if any(word.endswith((".jar", "/java")) for word in stored.result.planner.command or ()):
        return True
    with suppress(FileNotFoundError), open(stored.log, "rb") as file:
        return _JAVA_GREETING in file.read()
    return True
