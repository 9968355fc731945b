"""What a run would have given under a lower time limit, from the recorded times of its plans."""

from collections.abc import Iterable

from msgspec.structs import replace

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.experiment.details import Limits
from pytest_plannerbench.results.judging import judged, record_of, stored_validator
from pytest_plannerbench.results.record import Cause, Claim, StoredRecord
from pytest_plannerbench.results.result import Result
from pytest_plannerbench.results.status import Status

# These say nothing about how long the planner needs.
_TIMELESS = (Status.UNSUPPORTED, Status.KILLED)


def require_lower(seconds: float, limits: Iterable[Limits | None]) -> None:
    """Refuse a time limit that is above one that the runs had."""
    lowest = min((each.time_seconds for each in limits if each and each.time_seconds), default=seconds)
    if seconds > lowest:
        raise UserError(
            f"--at-time-limit: {seconds:g} s is above the {lowest:g} s that these runs had, and nobody knows what they "
            f"would have done after that. Give at most {lowest:g}s."
        )


def under_time_limit(result: Result, seconds: float) -> Result:
    """The result as it would have been, had the planner been stopped at this time."""
    limits = replace(result.limits, time_seconds=seconds)
    result = replace(result, limits=limits)
    record = record_of(result)
    share = _share_in_time(record.seconds, record.cpu_seconds, limits)
    # An imported result may not say how long it took, and is then not known to be in time.
    used = result.timings.cpu_seconds if limits.clock == "cpu" else result.timings.total_seconds
    in_time = share == 1 and (used is not None or result.status is not Status.SOLVED)
    if in_time or result.status in _TIMELESS:
        return result
    written = record.plans
    plans = [plan for plan in written if _share_in_time(plan.seconds, plan.cpu_seconds, limits) == 1]
    if plans and len(plans) < len(written):
        # Whatever took its place came too late.
        plans[-1] = replace(plans[-1], replaced=False)
    validator = stored_validator(result)
    stopped = _stopped(result, share, only_had_to_exit=bool(plans) and plans == written and not result.run.stopped_at)
    claim = Claim(Status.TIMEOUT, f"no plan within {seconds:g} s (rescored)", Cause.TIME_LIMIT)
    return judged(stopped, replace(record, plans=plans, signalled=False), claim, validator)


def _share_in_time(seconds: float, cpu_seconds: float, limits: Limits) -> float:
    """How much of a span lies within the limits. Under a CPU limit, the wall limit behind it counts too."""
    share = 1.0
    if seconds > limits.wall_seconds:
        share = limits.wall_seconds / seconds
    if limits.clock == "cpu" and cpu_seconds > limits.time_seconds:
        share = min(share, limits.time_seconds / cpu_seconds)
    return share


def _stopped(result: Result, share: float, *, only_had_to_exit: bool) -> Result:
    """The result without what the planner said and used later. One that had written all its plans keeps its word."""
    timings = result.timings
    timings = replace(
        timings,
        solve_seconds=_part(timings.solve_seconds, share),
        total_seconds=_part(timings.total_seconds, share),
        cpu_seconds=_part(timings.cpu_seconds, share),
    )
    run = replace(result.run, exit_code=None, signal=None, stopped_at="time")
    result = replace(result, run=run, timings=timings, error=None)
    if only_had_to_exit:
        return result
    stored = replace(result.record or StoredRecord(), shortened=True, engine=None, lacks=None)
    return replace(result, record=stored, stats={}, metrics=replace(result.metrics, up_status=None))


def _part(seconds: float | None, share: float) -> float | None:
    return None if seconds is None else round(seconds * share, 4)
