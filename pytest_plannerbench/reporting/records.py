"""Rows as flat records: the lines of `results.csv` and `pairs.csv`, and the dicts for a notebook."""

import os
from collections.abc import Sequence
from operator import attrgetter
from typing import Any

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.common.tables import csv_of_columns
from pytest_plannerbench.reporting.attributes import COLUMNS, OCCASIONAL_COLUMNS, matrix_columns, statistic_names
from pytest_plannerbench.results.row import Row, collapse
from pytest_plannerbench.results.rows import read_rows
from pytest_plannerbench.results.sandbox import Sandbox

PAIR_COLUMNS = (
    "runs", "solved_runs", "first_plan_seconds_min", "first_plan_seconds_max", "plan_cost_min", "plan_cost_max",
)  # fmt: skip


def read_records(sandbox_dir: str | os.PathLike[str], per_pair: bool) -> list[dict[str, Any]]:
    """A dict for each run of a sandbox, or for each pair."""
    sandbox = Sandbox(os.path.expanduser(sandbox_dir))
    rows = read_rows(sandbox).rows
    if not rows:
        raise no_results(sandbox)
    columns = _columns(collapse(rows) if per_pair else rows, per_pair)
    return [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]


def no_results(sandbox: Sandbox) -> UserError:
    """The error for a folder with nothing to report on."""
    inner = sandbox.root / "sandbox"
    hint = f"Did you mean {inner}?" if inner.is_dir() else "Name the sandbox of an experiment that has run."
    return UserError(f"{sandbox.results_dir}: holds no results, and no tasks.json asks for any. {hint}")


def as_csv(rows: Sequence[Row], *, per_pair: bool = False) -> str:
    """The text of `results.csv`, or with `per_pair` that of `pairs.csv`."""
    return csv_of_columns(_columns(rows, per_pair))


def _columns(rows: Sequence[Row], per_pair: bool) -> dict[str, Sequence[Any]]:
    """The values of each column, by its name."""
    columns: dict[str, Sequence[Any]] = {column.name: list(map(column.of, rows)) for column in COLUMNS}
    if per_pair:
        columns["repetition"] = [None] * len(rows)
        columns.update(zip(PAIR_COLUMNS, zip(*map(_spreads, rows), strict=True), strict=True))
    occasional = {}
    possible = [column for field, column in OCCASIONAL_COLUMNS.items() if any(map(attrgetter(field), rows))]
    for column in [*matrix_columns(map(attrgetter("matrix"), rows)), *possible]:
        values = list(map(column.of, rows))
        if values.count(None) < len(values):
            occasional[column.name] = values
    for statistic in statistic_names(rows):
        name = statistic
        while name in columns or name in PAIR_COLUMNS or name in occasional:
            name = f"stats_{name}"
        columns[name] = [row.stats.get(statistic) for row in rows]
    return columns | occasional


def _spreads(pair: Row) -> list[float | None]:
    """A pair's values in `PAIR_COLUMNS`."""
    runs = pair.runs or (pair,)
    seconds = pair.spread("plan_seconds") or (None, None)
    costs = pair.spread("true_cost") or (None, None)
    return [len(runs), sum(run.solved for run in runs), *seconds, *costs]
