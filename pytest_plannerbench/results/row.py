"""The part of a result that tables need, and one such row for all the repetitions of a pair."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import msgspec
from msgspec.structs import replace

from pytest_plannerbench.experiment.details import Limits
from pytest_plannerbench.experiment.task import Task
from pytest_plannerbench.results.result import Fingerprint, Result
from pytest_plannerbench.results.status import Status


class TimedPlan(msgspec.Struct, frozen=True, gc=False):
    """One of a run's plans, without its steps."""

    # On the clock that the limit used.
    seconds: float
    valid: bool | None
    cost: float | None
    length: int | None


class Row(msgspec.Struct, gc=False):
    """One run, or with `runs` one pair. A run without a result has little more than its status."""

    planner: str
    task: Task
    repetition: int
    status: Status
    reason: str | None = None
    engine: str | None = None
    optimal: bool = False
    limits: Limits | None = None
    # Only a SOLVED run has a cost. See also `true_cost`.
    cost: float | None = None
    maximize: bool = False
    plan_length: int | None = None
    makespan: float | None = None
    validated: bool | None = None
    up_status: str | None = None
    # When a SOLVED run had its first valid plan, on the clock that the limit used.
    plan_seconds: float | None = None
    parse_seconds: float | None = None
    solve_seconds: float | None = None
    total_seconds: float | None = None
    cpu_seconds: float | None = None
    peak_memory_mb: float | None = None
    base_memory_mb: float | None = None
    plans: tuple[TimedPlan, ...] = ()
    stats: dict[str, Any] = {}
    fingerprint: Fingerprint | None = None
    host: str = ""
    cpu_model: str | None = None
    enforcement: str | None = None
    started: float = 0.0
    # The file that the row was read from; None for a MISSING row.
    result_file: str | None = None
    # Relative to the sandbox.
    log_file: str | None = None
    # Whether a process is at work on this run now.
    running: bool = False
    # pyPMTEvalToolkit recorded no cost. Until its plan is validated again, `cost` is the makespan or plan length.
    cost_is_stand_in: bool = False
    # The start of the plan and the end of the output, if `read_rows` was asked for them.
    plan_text: str | None = None
    log_text: str = ""
    # These are the result's fields of the same names.
    disturbed: str | None = None
    commit: str | None = None
    matrix: dict[str, str] = {}
    imported_from: str | None = None
    reused_from: Limits | None = None
    # What the claim rests on, such as "exit-code" or "crash"; None in results of the first release.
    cause: str | None = None
    # Doubts about a measurement or about the reading.
    caveats: tuple[str, ...] = ()
    # Whether a lower time limit, applied afterwards, stopped the run. It then claims no optimality.
    shortened: bool = False
    # The repetitions that `collapse` joined; empty for a single run.
    runs: tuple["Row", ...] = ()

    @property
    def solved(self) -> bool:
        return self.status is Status.SOLVED

    @property
    def true_cost(self) -> float | None:
        """The cost by the task's metric, if that is known."""
        return None if self.cost_is_stand_in else self.cost

    @property
    def name(self) -> str:
        """The run's name in a message."""
        return f"{self.planner} on {self.task.task_id}" + (f" (run {self.repetition})" if self.repetition > 1 else "")

    def spread(self, field: str) -> tuple[float, float] | None:
        """The least and the greatest value of a field over the solved runs."""
        solved = [getattr(run, field) for run in self.runs or [self] if run.solved]
        values = [value for value in solved if value is not None]
        return (min(values), max(values)) if values else None


def row_of(result: Result, task: Task, result_file: str | None = None) -> Row:
    """The row of one result."""
    planner, run, timings, metrics = result.planner, result.run, result.timings, result.metrics
    row = Row(planner.tag, task, run.repetition, result.status, result.reason)
    # One by one, since this is done once a result and keywords take three times as long.
    row.engine = planner.engine
    row.optimal = planner.optimal
    row.commit = planner.commit
    row.matrix = planner.matrix
    row.limits = result.limits
    row.maximize = metrics.maximize
    row.plan_length = metrics.plan_length
    row.makespan = metrics.makespan
    row.validated = metrics.validated
    row.up_status = metrics.up_status
    row.peak_memory_mb = metrics.peak_memory_mb
    row.base_memory_mb = metrics.base_memory_mb
    row.parse_seconds = timings.parse_seconds
    row.solve_seconds = timings.solve_seconds
    row.total_seconds = timings.total_seconds
    row.cpu_seconds = timings.cpu_seconds
    row.host = run.host
    row.cpu_model = run.cpu_model
    row.enforcement = run.enforcement
    row.started = run.started
    row.log_file = run.log_file
    row.disturbed = run.disturbed
    row.stats = result.stats
    row.fingerprint = result.fingerprint
    row.imported_from = result.imported_from
    row.reused_from = result.reused_from
    row.result_file = result_file
    if result.claim:
        row.cause = result.claim.cause
    if run.caveats or result.record:
        row.caveats = _caveats(result)
    if result.record and result.record.shortened:
        row.shortened = True
        row.optimal = False
    if row.validated is False and row.status is Status.SOLVED:
        # No release writes this, but a file that was edited or converted may say it.
        row.status = Status.INVALID
        row.reason = row.reason or "the plan failed validation"
    _add_plans(row, result)
    return row


def _add_plans(row: Row, result: Result) -> None:
    """Give the row its plans' times on the clock that the limit used and, if it is SOLVED, its cost."""
    on_cpu = result.limits.clock == "cpu"
    for plan in result.plans:
        if plan.complete or plan.valid:
            seconds = plan.cpu_seconds if on_cpu else plan.seconds
            row.plans += (TimedPlan(seconds, plan.valid, plan.cost, plan.length),)
    if row.status is not Status.SOLVED:
        return
    row.cost = result.metrics.plan_cost
    row.cost_is_stand_in = result.metrics.cost_is_stand_in
    row.plan_seconds = row.cpu_seconds if on_cpu else row.total_seconds
    if row.plans:
        counted = [plan.seconds for plan in row.plans if plan.valid is row.validated]
        row.plan_seconds = min(counted, default=row.plan_seconds)


def _caveats(result: Result) -> tuple[str, ...]:
    caveats = list(result.run.caveats)
    if result.record and result.record.lacks:
        caveats.append(f"{result.record.lacks}. --skip-existing runs such runs again")
    if result.metrics.validated and len(result.plans) > 1 and any(plan.valid is None for plan in result.plans):
        caveats.append(
            "a plan is UNVERIFIED beside a valid one, as when cfgs.validation-timelimit runs out, "
            "so the first plan may have come earlier and the best may be better"
        )
    return tuple(caveats)


_MEASURED = (
    "cost", "plan_length", "makespan", "plan_seconds", "parse_seconds", "solve_seconds", "total_seconds",
    "cpu_seconds", "peak_memory_mb",
)  # fmt: skip
_RANK = {status: rank for rank, status in enumerate(Status)}


def collapse(rows: Sequence[Row]) -> list[Row]:
    """One row a pair: SOLVED if more than half of its runs are, else with the commonest other status.

    Its numbers are medians over the runs that have this status, and `runs` holds them all.
    """
    if all(row.repetition == 1 for row in rows):
        return list(rows)
    pairs: dict[tuple[str, str], list[Row]] = {}
    for row in rows:
        pairs.setdefault((row.planner, row.task.task_id), []).append(row)
    return [_joined(runs) for runs in pairs.values()]


def _joined(runs: list[Row]) -> Row:
    counts = Counter(run.status for run in runs)
    if 2 * counts.pop(Status.SOLVED, 0) > len(runs):
        status = Status.SOLVED
    else:
        # A tie goes to the graver status.
        status = max(counts, key=lambda status: (counts[status], _RANK[status]))
    alike = [run for run in runs if run.status is status]
    medians = {field: median(getattr(run, field) for run in alike) for field in _MEASURED}
    stats = {name: value for run in reversed(alike) for name, value in run.stats.items()}
    for name in stats:
        numbers = [run.stats[name] for run in alike if is_number(run.stats.get(name))]
        if numbers:
            stats[name] = median(numbers)
    running = any(run.running for run in runs)
    return replace(alike[0], repetition=1, runs=tuple(runs), stats=stats, running=running, **medians)


def median(values: Iterable[float | None]) -> float | None:
    """The median of the values that are known. That of equal whole numbers stays a whole number."""
    import statistics

    known = [value for value in values if value is not None]
    if not known:
        return None
    middle = statistics.median(known)
    return known[known.index(middle)] if middle in known else middle


def is_number(value: object) -> bool:
    """Whether the value is a number that arithmetic can take. A pattern may have matched hundreds of digits."""
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e300
