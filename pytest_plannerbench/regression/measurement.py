"""What the gate keeps of a run."""

import math
from collections.abc import Iterable
from typing import Annotated, NamedTuple

import msgspec
from msgspec.structs import replace

from pytest_plannerbench.experiment.details import Clock, Limits
from pytest_plannerbench.experiment.pair import Pair
from pytest_plannerbench.experiment.planner import Planner
from pytest_plannerbench.experiment.tolerances import Policy, Tolerances
from pytest_plannerbench.results.row import Row, is_number
from pytest_plannerbench.results.status import FAULTS, Status

# A planner that is told its time limit stops a little before it.
_WHOLE_LIMIT = 0.95
# Peak memory is sampled, and a limit also counts memory that was asked for and never touched.
_MEMORY_MARGIN = 1.25

_Amount = Annotated[float, msgspec.Meta(ge=0, le=1e300)]
_Number = int | Annotated[float, msgspec.Meta(ge=-1e308, le=1e308)]


class Key(NamedTuple):
    """A run. Each repetition has its own seed, so it is held against the same repetition of the baseline."""

    planner: str
    # As in its item's node id.
    task: str

    @classmethod
    def of(cls, row: Row) -> "Key":
        return cls(row.planner, Pair(Planner(row.planner), row.task, row.repetition).name)

    def __str__(self) -> str:
        return f"{self.planner} on {self.task}"


class Setup(msgspec.Struct, frozen=True, rename="kebab", omit_defaults=True, forbid_unknown_fields=True):
    """The conditions of a run, which it shares with many others."""

    cpu: str | None
    time_seconds: _Amount
    memory_mb: int
    clock: Clock

    @property
    def limits(self) -> Limits:
        return Limits(self.time_seconds, self.memory_mb, self.clock)


class Figures(msgspec.Struct, frozen=True, rename="kebab", omit_defaults=True, forbid_unknown_fields=True):
    """A line of a baseline, but for its setup. Only a SOLVED run has more than a status and a task digest."""

    status: Status
    cost: _Number | None = None
    maximize: bool = False
    cpu_seconds: _Amount | None = None
    # The first valid plan and, if it is another, the best one. Both are on the clock that the limit used.
    plan_seconds: _Amount | None = None
    best_plan_seconds: _Amount | None = None
    # It used its whole time, as an anytime planner does, so how much work it did says nothing.
    cut_off: bool = False
    # For whoever reads the file. The gate works it out again, from the limits of the day.
    borderline: bool = False
    memory_mb: _Amount | None = None
    stats: dict[str, _Number] = {}
    # None in pyPMTEvalToolkit's results.
    task_digest: str | None = None


class Measurement(Figures, frozen=True, kw_only=True):
    """All that the gate's rule needs to know of a run."""

    setup: Setup
    # Never stored, since it may hold a path.
    reason: str | None = None
    # Why the run says nothing about the planner. Such a run is never stored.
    disturbed: str | None = None

    @property
    def is_recordable(self) -> bool:
        """Whether a baseline may expect this of the planner."""
        return self.status not in FAULTS and not self.disturbed

    @property
    def solved(self) -> bool:
        return self.status is Status.SOLVED


class Policies:
    """Each planner's tolerances."""

    def __init__(self, common: Tolerances, planners: Iterable[Planner]) -> None:
        self._common = Policy().under(common)
        self._own = {planner.tag: self._common.under(planner.regression) for planner in planners}

    def __getitem__(self, tag: str) -> Policy:
        return self._own.get(tag, self._common)


def measure(row: Row, policy: Policy) -> Measurement:
    """What the gate keeps of this row."""
    limits = row.limits or Limits(0, 0)
    found = Measurement(
        row.status,
        task_digest=row.fingerprint.task if row.fingerprint else None,
        setup=Setup(row.cpu_model, float(limits.time_seconds), limits.memory_mb, limits.clock),
        disturbed=row.disturbed,
    )
    if not row.solved:
        return replace(found, reason=row.reason)
    used_seconds = row.cpu_seconds if limits.clock == "cpu" else row.total_seconds
    best_seconds = min((plan.seconds for plan in row.plans if plan.valid and plan.cost == row.cost), default=None)
    found = replace(
        found,
        cost=row.cost,
        maximize=row.maximize,
        cpu_seconds=_rounded(row.cpu_seconds, 3),
        plan_seconds=_rounded(row.plan_seconds, 3),
        best_plan_seconds=None if best_seconds == row.plan_seconds else _rounded(best_seconds, 3),
        cut_off=0 < _WHOLE_LIMIT * limits.time_seconds <= (used_seconds or 0),
        memory_mb=_rounded(row.peak_memory_mb, 1),
        stats=_kept_stats(row, policy),
    )
    borderline = near_time_limit(found.plan_seconds, limits, policy) or near_memory_limit(found.memory_mb, limits)
    return replace(found, borderline=borderline)


def _kept_stats(row: Row, policy: Policy) -> dict[str, int | float]:
    """Every count, so that a tolerance can be added later, and those other numbers that have one.

    The rest would only churn the file.
    """
    numbers = {name: value for name, value in sorted(row.stats.items()) if is_number(value)}
    return {name: value for name, value in numbers.items() if isinstance(value, int) or name in policy.stats}


def is_timed(run: Measurement, policy: Policy) -> bool:
    """Whether noise in its time would move its threshold much, which is not so where the slack or the limit decides."""
    is_within_slack = (run.cpu_seconds or 0) <= (policy.time.slack or 0)
    return policy.time.check and not (run.borderline or run.cut_off or is_within_slack)


def with_best_times(last: Measurement, earlier: Iterable[Measurement]) -> Measurement:
    """The fastest of a pair's runs, if its plan costs what the last one's does. Noise only ever adds time."""
    if not last.solved:
        return last
    fastest = min([last, *earlier], key=lambda run: run.cpu_seconds or 0)
    return fastest if fastest.cost == last.cost else last


def near_time_limit(seconds: float | None, limits: Limits, policy: Policy) -> bool:
    """Whether a run within its tolerance could time out. No tolerance makes it so in the first half of the limit."""
    if seconds is None:
        return False
    return seconds + min(policy.time.allowance(seconds), seconds) >= (limits.time_seconds or math.inf)


def near_memory_limit(megabytes: float | None, limits: Limits) -> bool:
    """Whether a run with this peak could pass the limit by chance."""
    return megabytes is not None and megabytes * _MEMORY_MARGIN >= (limits.memory_mb or math.inf)


def _rounded(value: float | None, places: int) -> float | None:
    return None if value is None else round(value, places)
