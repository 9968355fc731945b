"""Rows as flat records: the lines of `results.csv` and `pairs.csv`, and the dicts for a notebook."""

import csv
import io
import os
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.common.plain_text import csv_cell
from pytest_plannerbench.results.rows import Row, collapse, read_rows
from pytest_plannerbench.results.sandbox import Sandbox

# Up to `problem_file` they are pyPMTEvalToolkit's, whose users' scripts count on the order.
_RUN_COLUMNS = (
    "planner", "engine", "suite", "track", "domain", "instance", "ipc", "status", "up_status", "plan_length",
    "makespan", "validated", "parse_seconds", "solve_seconds", "total_seconds", "peak_memory_mb", "time_limit",
    "memory_limit", "task_id", "domain_file", "problem_file", "plan_cost", "cpu_seconds", "first_plan_seconds",
    "repetition", "reason", "host", "cpu_model",
)  # fmt: skip
_PAIR_COLUMNS = (
    "runs", "solved_runs", "first_plan_seconds_min", "first_plan_seconds_max", "plan_cost_min", "plan_cost_max",
)  # fmt: skip


def load_rows(sandbox_dir: str | os.PathLike[str], *, per_pair: bool = False) -> list[dict[str, Any]]:
    """A dict for each run that a sandbox was asked for, with the columns of `results.csv`.

    With `per_pair`, one dict stands for all repetitions of a pair, as in `pairs.csv`. Damaged and stale results are
    MISSING, with the cause under `reason`. `pandas.DataFrame(load_rows("experiment/sandbox"))` makes a table of them.
    """
    sandbox = Sandbox(os.path.expanduser(sandbox_dir))
    rows = read_rows(sandbox).rows
    if not rows:
        raise no_results(sandbox)
    header, *records = _records(collapse(rows) if per_pair else rows, per_pair, _Verbatim())
    return [dict(zip(header, record, strict=True)) for record in records]


def no_results(sandbox: Sandbox) -> UserError:
    inner = sandbox.root / "sandbox"
    hint = f"Did you mean {inner}?" if inner.is_dir() else "Name the sandbox of an experiment that has run."
    return UserError(f"{sandbox.results_dir}: holds no results, and no tasks.json asks for any. {hint}")


def as_csv(rows: Sequence[Row], *, per_pair: bool = False) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(_records(rows, per_pair, _Defused()))
    return text.getvalue()


class _Verbatim(dict[Any, Any]):
    """Gives for each text the cell that holds it. As a dict, it works out each distinct text once."""

    def __missing__(self, text: str | None) -> str | None:
        cell = self[text] = text and self.cell(text)
        return cell

    def cell(self, text: str) -> str:
        return text

    def statistic(self, value: Any) -> Any:
        return value


class _Defused(_Verbatim):
    def cell(self, text: str) -> str:
        return csv_cell(text)

    def statistic(self, value: Any) -> Any:
        if isinstance(value, dict | list):
            return msgspec.json.encode(value).decode()
        return self[value] if isinstance(value, str) else value


def _records(rows: Sequence[Row], per_pair: bool, cells: _Verbatim) -> Iterator[list[Any]]:
    """The header, and then a record for each row."""
    statistics = sorted({name for row in rows for name in row.stats})
    header = [*_RUN_COLUMNS, *(_PAIR_COLUMNS if per_pair else ())]
    taken = {*_RUN_COLUMNS, *_PAIR_COLUMNS}
    for name in statistics:
        while name in taken:
            name = f"stats_{name}"
        taken.add(name)
        header.append(cells[name])
    yield header
    for row in rows:
        task, limits = row.task, row.limits
        record = [
            cells[row.planner], cells[row.engine], cells[task.suite], cells[task.track], cells[task.domain],
            cells[task.instance], cells[task.ipc], str(row.status), cells[row.up_status], row.plan_length,
            row.makespan, row.validated, row.parse_seconds, row.solve_seconds, row.total_seconds, row.peak_memory_mb,
            limits and _whole(limits.time_seconds), limits and limits.memory_mb, cells[task.task_id],
            cells[task.domain_file], cells[task.problem_file], row.true_cost, row.cpu_seconds,
            row.plan_seconds, None if per_pair else row.repetition, cells[row.reason], cells[row.host],
            cells[row.cpu_model],
        ]  # fmt: skip
        if per_pair:
            record += _spreads(row)
        if statistics:
            record += [cells.statistic(row.stats.get(name)) for name in statistics]
        yield record


def _whole(number: float) -> float:
    return int(number) if number == int(number) else number


def _spreads(pair: Row) -> list[float | None]:
    runs, unknown = pair.runs or (pair,), (None, None)
    costs = pair.spread("true_cost")
    return [len(runs), sum(run.solved for run in runs), *(pair.spread("plan_seconds") or unknown), *(costs or unknown)]
