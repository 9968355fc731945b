"""Rows as flat records: the lines of `results.csv` and `pairs.csv`, and the dicts for a notebook."""

import os
from collections.abc import Sequence
from itertools import compress
from operator import attrgetter
from typing import Any

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.common.tables import csv_of_columns
from pytest_plannerbench.reporting.attributes import (
    COLUMNS,
    OCCASIONAL_COLUMNS,
    Column,
    matrix_columns,
    statistic_names,
)
from pytest_plannerbench.results.row import Row, collapse
from pytest_plannerbench.results.rows import read_rows
from pytest_plannerbench.results.sandbox import Sandbox

# So few that they stay in the processor's cache from one column to the next.
_ROWS_AT_ONCE = 500


def _spread_column(name: str, field: str, end: int) -> Column:
    """The least (0) or the greatest (1) value of a field over a pair's solved runs."""
    return Column(name, lambda pair: (pair.spread(field) or (None, None))[end])


_NO_REPETITION = Column("repetition", lambda pair: None)
_PAIR_COLUMNS = [
    Column("runs", lambda pair: len(pair.runs) or 1),
    Column("solved_runs", lambda pair: sum(run.solved for run in pair.runs or (pair,))),
    _spread_column("first_plan_seconds_min", "plan_seconds", 0),
    _spread_column("first_plan_seconds_max", "plan_seconds", 1),
    _spread_column("plan_cost_min", "true_cost", 0),
    _spread_column("plan_cost_max", "true_cost", 1),
]


def read_records(sandbox_dir: str | os.PathLike[str], per_pair: bool) -> list[dict[str, Any]]:
    """A dict for each run of a sandbox, or for each pair."""
    sandbox = Sandbox(os.path.expanduser(sandbox_dir))
    rows = read_rows(sandbox).rows
    if not rows:
        raise no_results(sandbox)
    rows = collapse(rows) if per_pair else rows
    columns = _columns(rows, per_pair)
    return [{column.name: column.of(row) for column in columns} for row in rows]


def no_results(sandbox: Sandbox) -> UserError:
    """The error for a folder with nothing to report on."""
    inner = sandbox.root / "sandbox"
    hint = f"Did you mean {inner}?" if inner.is_dir() else "Name the sandbox of an experiment that has run."
    return UserError(f"{sandbox.results_dir}: holds no results, and no tasks.json asks for any. {hint}")


def as_csv(rows: Sequence[Row], *, per_pair: bool = False) -> bytes:
    """The content of `results.csv`, or with `per_pair` that of `pairs.csv`."""
    columns = _columns(rows, per_pair)
    parts = (rows[start : start + _ROWS_AT_ONCE] for start in range(0, len(rows), _ROWS_AT_ONCE))
    blocks = ([list(map(column.of, part)) for column in columns] for part in parts)
    return csv_of_columns([column.name for column in columns], blocks)


def _columns(rows: Sequence[Row], per_pair: bool) -> list[Column]:
    """The columns of a file of these rows."""
    columns = list(COLUMNS)
    if per_pair:
        columns = [_NO_REPETITION if column.name == "repetition" else column for column in columns] + _PAIR_COLUMNS
    occasional = matrix_columns(filter(None, map(attrgetter("matrix"), rows)))
    for field, column in OCCASIONAL_COLUMNS.items():
        candidates = compress(rows, map(attrgetter(field), rows))
        if any(column.of(row) is not None for row in candidates):
            occasional.append(column)
    taken = {column.name for column in [*columns, *_PAIR_COLUMNS, *occasional]}
    for statistic in statistic_names(rows):
        name = statistic
        while name in taken:
            name = f"stats_{name}"
        taken.add(name)
        columns.append(_statistic_column(name, statistic))
    return columns + occasional


def _statistic_column(name: str, statistic: str) -> Column:
    return Column(name, lambda row: row.stats.get(statistic))
