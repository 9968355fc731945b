"""The IPC's scores. Each gives a solved task between 0 and 1 and is summed over the tasks."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property

import msgspec

from pytest_plannerbench.reporting.claims import known_cost
from pytest_plannerbench.results.row import Row
from pytest_plannerbench.results.status import Status

_SOLVED = Status.SOLVED


def quality_score(cost: float, best: float) -> float:
    """`best / cost`, turned over where the better cost is the one further from zero."""
    if math.isclose(cost, best):
        return 1.0
    return min(cost / best, best / cost) if cost * best > 0 else 0.0


def time_score(seconds: float, best: float) -> float:
    """IPC 2011's score against the fastest planner. Any time under a second counts as one."""
    if seconds <= 1 or seconds <= best:
        return 1.0
    return 1 / (1 + math.log10(seconds / best if best > 1 else seconds))


def agile_score(seconds: float, limit: float) -> float:
    """IPC 2023's score against the limit. A limit of zero is none, and the score tends to 1 as the limit grows."""
    if seconds <= 1 or not limit:
        return 1.0
    return 1 - math.log(seconds, limit) if seconds < limit else 0.0


def comparable_costs(solutions: Sequence[Row]) -> tuple[list[float | None], bool]:
    """The costs of one task's plans, and whether they are true ones.

    If one plan has only a makespan or a length, all go by that: two measures are never mixed.
    """
    costs = [row.true_cost for row in solutions]
    if None in costs and any(row.true_cost is None and has_a_measure(row) for row in solutions):
        return [_size(row) for row in solutions], False
    return costs, True


def has_a_measure(row: Row) -> bool:
    """Whether the plan's cost, makespan or length is known. An imported run may have none."""
    return row.true_cost is not None or _size(row) is not None


def _size(row: Row) -> float | None:
    return row.plan_length if row.makespan is None else row.makespan


class _Best(msgspec.Struct, frozen=True, gc=False):
    """The best that is known for one task."""

    cost: float | None
    # False where plans go by makespan or length.
    true_costs: bool
    maximize: bool
    seconds: float


class Scorer:
    """Scores a run or a pair against the best of the given pairs on its task. An unsolved one gets 0."""

    def __init__(self, pairs: Iterable[Row]) -> None:
        self._pairs = pairs

    @cached_property
    def _best(self) -> dict[str, _Best]:
        solutions: defaultdict[str, list[Row]] = defaultdict(list)
        for pair in self._pairs:
            if pair.status is _SOLVED:
                solutions[pair.task.task_id].append(pair)
        return {task_id: _best_of(rows) for task_id, rows in solutions.items()}

    def _best_for(self, row: Row) -> _Best:
        # One repetition may have solved a task that no pair counts as solved.
        return self._best.get(row.task.task_id) or _best_of([row])

    def quality(self, row: Row) -> float:
        """The best known cost divided by this one."""
        if row.status is not _SOLVED:
            return 0.0
        best = self._best_for(row)
        return _quality(row.true_cost if best.true_costs else _size(row), best)

    def quality_of_plan(self, row: Row, cost: float | None, length: int | None) -> float:
        """The quality of one of the plans that a solved run wrote on its way."""
        best = self._best_for(row)
        if best.true_costs:
            return _quality(cost, best)
        return _quality(length if row.makespan is None else None, best)

    def time(self, row: Row) -> float:
        """The time to the first plan, against the fastest."""
        seconds = row.plan_seconds
        if seconds is None:
            return 0.0
        return 1.0 if seconds <= 1 else time_score(seconds, self._best_for(row).seconds)

    def agile(self, row: Row) -> float:
        """The time to the first plan, against the limit."""
        seconds = row.plan_seconds
        if seconds is None:
            return 0.0
        return 1.0 if seconds <= 1 else agile_score(seconds, row.limits.time_seconds if row.limits else 0)


def _best_of(solutions: list[Row]) -> _Best:
    costs, true_costs = comparable_costs(solutions)
    known = [cost for cost in costs if cost is not None]
    bound = known_cost(solutions[0])
    if true_costs and bound is not None:
        known.append(bound)
    maximize = true_costs and solutions[0].maximize
    best_cost = max(known, default=None) if maximize else min(known, default=None)
    fastest = min([row.plan_seconds for row in solutions if row.plan_seconds is not None], default=0.0)
    return _Best(best_cost, true_costs, maximize, fastest)


def _quality(cost: float | None, best: _Best) -> float:
    if cost is None or best.cost is None:
        return 0.0
    # One repetition can beat the best median.
    as_good = cost >= best.cost if best.maximize else cost <= best.cost
    return 1.0 if as_good else quality_score(cost, best.cost)
