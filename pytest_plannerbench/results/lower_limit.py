"""What a sweep would have given under a lower time limit, from the recorded times of its plans."""

from msgspec.structs import replace

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.results.row import Row, TimedPlan
from pytest_plannerbench.results.status import Status

# These say nothing about how long the planner needs.
_TIMELESS = (Status.UNSUPPORTED, Status.KILLED, Status.MISSING)


def rescored(rows: list[Row], limit: float) -> list[Row]:
    lowest = min((row.limits.time_seconds for row in rows if row.limits and row.limits.time_seconds), default=limit)
    if limit > lowest:
        raise UserError(
            f"--at-time-limit: {limit:g} s is above the {lowest:g} s that these runs had, and nobody knows what they "
            f"would have done after that. Give at most {lowest:g}s."
        )
    return [_rescored(row, limit) for row in rows]


def _rescored(row: Row, limit: float) -> Row:
    if row.limits is None:
        return row
    limits = replace(row.limits, time_seconds=limit)
    used = (row.cpu_seconds if limits.clock == "cpu" else row.total_seconds) or 0
    # Under a CPU limit, a planner that only waits is stopped by the wall limit behind it.
    ended = used <= limit and (row.total_seconds or 0) <= limits.wall_seconds
    if ended or row.status in _TIMELESS:
        return replace(row, limits=limits)
    plans = tuple(plan for plan in row.plans if plan.seconds <= limit)
    if plans and plans == row.plans:
        return replace(row, limits=limits)
    # It would have been stopped, so it claims neither optimality nor anything else that it said later.
    stopped = replace(
        row, limits=limits, plans=plans, status=Status.TIMEOUT, reason=f"no plan within {limit:g} s (rescored)",
        optimal=False, cost=None, plan_length=None, makespan=None, validated=None, plan_seconds=None, up_status=None,
        stats={}, plan_text=None,
    )  # fmt: skip
    return _judged(stopped, row) if plans else stopped


def _judged(stopped: Row, whole: Row) -> Row:
    """By the plans that were written in time."""
    if any(plan.valid is False for plan in stopped.plans):
        return replace(stopped, status=Status.INVALID, reason=whole.reason, validated=False)
    validation_off = whole.solved and whole.validated is None
    good = [plan for plan in stopped.plans if plan.valid or validation_off]
    if not good:
        return replace(stopped, status=Status.UNVERIFIED, reason="the validator could not judge its plan")

    def badness(plan: TimedPlan) -> float:
        return (plan.length or 0) if plan.cost is None else -plan.cost if whole.maximize else plan.cost

    best = min(good, key=badness)
    stopped = replace(stopped, status=Status.SOLVED, reason=None, validated=best.valid)
    return replace(stopped, cost=best.cost, plan_length=best.length, plan_seconds=min(plan.seconds for plan in good))
