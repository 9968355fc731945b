"""The registry of attributes: every number that a run has, with its unit, its direction and how it is summed up.

The CSV files, the standard report, views and the page all read it, so a new column is added here and nowhere else.
"""

import math
import re
import statistics
from collections.abc import Callable, Iterable, Mapping, Sequence
from operator import attrgetter
from typing import Any, Literal

import msgspec

from pytest_plannerbench.reporting.claims import known_cost
from pytest_plannerbench.reporting.scores import Scorer
from pytest_plannerbench.results.row import Row, is_number

Aggregate = Literal["sum", "mean", "median", "geomean", "min", "max"]
Better = Literal["lower", "higher"]
Over = Literal["common", "all"]

# A logarithm needs a time above zero, and no clock here is good below this.
SHORTEST_SECONDS = 0.001

_MINOR_STATISTIC = re.compile(
    r"(translator|score|planner|limit)_.*|.*_until_last_jump|.*_limit"
    r"|evaluated|evaluator_calls|reopened|dead_ends|(raw_)?memory|unsolvable"
)


class Column(msgspec.Struct, frozen=True):
    """A column of `results.csv`. `of` gives a row's value in it, or None."""

    name: str
    of: Callable[[Row], Any]


class Attribute(Column, frozen=True):
    """A number that tables and figures can show. A row may be one run, or all repetitions of a pair."""

    label: str
    unit: str = ""
    # None where neither end is the better one.
    better: Better | None = "lower"
    aggregate: Aggregate = "geomean"
    # Which tasks are summed up: those that every planner solved and has a value for, or all that have a value.
    over: Over = "common"
    # A geometric mean lifts smaller values to this. None means 1 for whole numbers, and else 0.001.
    floor: float | None = None
    # How many decimals a table shows. None means about three figures.
    decimals: int | None = None
    # Whether higher is better on a task whose metric is maximised.
    follows_metric: bool = False

    @property
    def title(self) -> str:
        """The label with its unit, as an axis or a table names it."""
        return f"{self.label} ({self.unit})" if self.unit else self.label

    def better_on(self, row: Row) -> Better | None:
        """Which end is the better one on this row's task."""
        return "higher" if self.follows_metric and row.maximize else self.better


def _seconds(name: str, of: Callable[[Row], Any], label: str) -> Attribute:
    return Attribute(name, of, label, "s", floor=SHORTEST_SECONDS)


def _score(name: str, of: Callable[[Row], Any], label: str, decimals: int | None = 2) -> Attribute:
    return Attribute(name, of, label, better="higher", aggregate="sum", over="all", decimals=decimals)


def _time_limit(row: Row) -> float | None:
    if row.limits is None:
        return None
    seconds = row.limits.time_seconds
    return int(seconds) if seconds == int(seconds) else seconds


def _memory_limit(row: Row) -> int | None:
    return row.limits.memory_mb if row.limits else None


def _plan_history(row: Row) -> str | None:
    """The valid plans of an anytime run, each as seconds:cost."""
    if len(row.plans) < 2 or not row.solved:
        return None
    good = [plan for plan in row.plans if plan.valid is not False and plan.cost is not None]
    return " ".join(f"{plan.seconds}:{plan.cost}" for plan in good) or None


def _solved_share(row: Row) -> float:
    runs = row.runs or (row,)
    return sum(run.solved for run in runs) / len(runs)


PLAN_COST = Attribute("plan_cost", attrgetter("true_cost"), "plan cost", aggregate="sum", follows_metric=True)
FIRST_PLAN_SECONDS = _seconds("first_plan_seconds", attrgetter("plan_seconds"), "time to the first plan")
PEAK_MEMORY = Attribute("peak_memory_mb", attrgetter("peak_memory_mb"), "peak memory", "MB", floor=1)

# Up to `problem_file` they are pyPMTEvalToolkit's, whose users' scripts count on the order.
COLUMNS: tuple[Column, ...] = (
    Column("planner", attrgetter("planner")),
    Column("engine", attrgetter("engine")),
    Column("suite", attrgetter("task.suite")),
    Column("track", attrgetter("task.track")),
    Column("domain", attrgetter("task.domain")),
    Column("instance", attrgetter("task.instance")),
    Column("ipc", attrgetter("task.ipc")),
    Column("status", lambda row: str(row.status)),
    Column("up_status", attrgetter("up_status")),
    Attribute("plan_length", attrgetter("plan_length"), "plan length", aggregate="sum"),
    Attribute("makespan", attrgetter("makespan"), "makespan", aggregate="sum"),
    Column("validated", attrgetter("validated")),
    _seconds("parse_seconds", attrgetter("parse_seconds"), "parsing time"),
    _seconds("solve_seconds", attrgetter("solve_seconds"), "solving time"),
    _seconds("total_seconds", attrgetter("total_seconds"), "wall time"),
    PEAK_MEMORY,
    Attribute("time_limit", _time_limit, "time limit", "s", better=None, aggregate="max", over="all"),
    Attribute("memory_limit", _memory_limit, "memory limit", "MB", better=None, aggregate="max", over="all"),
    Column("task_id", attrgetter("task.task_id")),
    Column("domain_file", attrgetter("task.domain_file")),
    Column("problem_file", attrgetter("task.problem_file")),
    PLAN_COST,
    _seconds("cpu_seconds", attrgetter("cpu_seconds"), "CPU time"),
    FIRST_PLAN_SECONDS,
    Attribute("repetition", attrgetter("repetition"), "repetition", better=None, aggregate="max", over="all"),
    Column("reason", attrgetter("reason")),
    Column("host", attrgetter("host")),
    Column("cpu_model", attrgetter("cpu_model")),
)

# Most sweeps have no use for these, so a file has each only where some row has a value in it.
# Each stands under the field of a row without which it has none.
OCCASIONAL_COLUMNS: dict[str, Column] = {
    "commit": Column("commit", attrgetter("commit")),
    "disturbed": Column("disturbed", attrgetter("disturbed")),
    "imported_from": Column("imported_from", attrgetter("imported_from")),
    "reused_from": Column("reused_from", lambda row: row.reused_from and str(row.reused_from)),
    "limits": Column("cpu_clock", lambda row: True if row.limits and row.limits.clock == "cpu" else None),
    "maximize": Column("metric_maximized", lambda row: row.maximize or None),
    "optimal": Column("claims_optimal", lambda row: row.optimal or None),
    "task.bounds": Attribute("known_cost", known_cost, "known cost", better=None, aggregate="sum"),
    "plans": Column("plan_history", _plan_history),
}
ALL_COLUMNS = (*COLUMNS, *OCCASIONAL_COLUMNS.values())

MATRIX_PREFIX = "matrix_"


def matrix_columns(places: Iterable[Mapping[str, str]]) -> list[Column]:
    """A column for each axis that these places in a grid have."""
    axes = sorted(set().union(*places))
    return [_matrix_column(axis) for axis in axes]


def _matrix_column(axis: str) -> Column:
    return Column(MATRIX_PREFIX + axis, lambda row: row.matrix.get(axis))


def statistic_names(rows: Iterable[Row]) -> list[str]:
    """The names of the statistics that any of these rows has, as the planners spell them."""
    return sorted(set().union(*map(attrgetter("stats"), rows)))


def attribute_name(spelling: str) -> str:
    """The name by which a formula can refer to it: `search-time` is `search_time`."""
    return re.sub(r"\W", "_", spelling)


def attributes_of(rows: Sequence[Row], scorer: Scorer) -> dict[str, Attribute]:
    """Every attribute that these rows can be asked for, by name."""
    numeric: set[str] = set()
    for row in rows:
        if not numeric.issuperset(row.stats):
            numeric.update(name for name, value in row.stats.items() if is_number(value))
    return registry(numeric, scorer)


def registry(statistic_spellings: Iterable[str], scorer: Scorer) -> dict[str, Attribute]:
    """The built-in attributes and these statistics, by name. Spellings of one name are one statistic."""
    built_in = [
        _score("coverage", lambda row: int(row.solved), "coverage", decimals=None),
        _score("mean_coverage", _solved_share, "mean coverage"),
        _score("quality_score", scorer.quality, "quality score"),
        _score("time_score", scorer.time, "time score"),
        _score("agile_score", scorer.agile, "agile score"),
        *ALL_COLUMNS,
    ]
    taken = {column.name for column in built_in}
    spellings: dict[str, list[str]] = {}
    for spelling in sorted(statistic_spellings):
        name = attribute_name(spelling)
        spellings.setdefault(f"stats_{name}" if name in taken else name, []).append(spelling)
    attributes = {column.name: column for column in built_in if isinstance(column, Attribute)}
    return attributes | {name: statistic(name, found) for name, found in spellings.items()}


def statistic(name: str, spellings: Sequence[str]) -> Attribute:
    """A number that a planner reported. The names that Fast Downward and Downward Lab use say what kind it is."""

    def of(row: Row) -> Any:
        for spelling in spellings:
            value = row.stats.get(spelling)
            if is_number(value):
                return value
        return None

    label = name.replace("_", " ")
    if name.startswith("score_"):
        return _score(name, of, label)
    if name == "unsolvable":
        return _score(name, of, label, decimals=None)
    if name == "initial_h_value":
        return Attribute(name, of, label, better="higher", aggregate="sum")
    if name.endswith(("time", "seconds")):
        return Attribute(name, of, label, floor=SHORTEST_SECONDS)
    return Attribute(name, of, label)


def is_minor_statistic(spelling: str) -> bool:
    """Whether it is one of the dozens of details that Fast Downward and Downward Lab record beside the usual counts."""
    return _MINOR_STATISTIC.fullmatch(attribute_name(spelling)) is not None


def aggregated(values: Sequence[float], how: Aggregate, floor: float) -> float | None:
    """One number for all the values, whatever their order. None if there are none."""
    if not values:
        return None
    if how == "sum":
        whole = set(map(type, values)) == {int}
        return sum(values) if whole else math.fsum(values)
    if how == "mean":
        return statistics.fmean(values)
    if how == "median":
        return statistics.median(values)
    if how == "geomean":
        lifted = [value if value > floor else floor for value in values]
        # The round trip through logarithms would turn 7 into 6.999999999999999.
        return lifted[0] if min(lifted) == max(lifted) else statistics.geometric_mean(lifted)
    return min(values) if how == "min" else max(values)
