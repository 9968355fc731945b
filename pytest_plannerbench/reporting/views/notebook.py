"""`write_view`: a view of rows that a user has loaded, filtered or added to."""

import json
import math
import numbers
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from pytest_plannerbench.common.errors import UserError, suggest
from pytest_plannerbench.experiment.details import Limits
from pytest_plannerbench.experiment.task import Task
from pytest_plannerbench.reporting.attributes import ALL_COLUMNS, MATRIX_PREFIX
from pytest_plannerbench.reporting.drawings.folder import DEFAULT_FORMATS
from pytest_plannerbench.reporting.evaluation import Evaluation
from pytest_plannerbench.reporting.views.definition import read_view, view_from
from pytest_plannerbench.reporting.views.files import ComputedView
from pytest_plannerbench.reporting.views.places import NUMBERS_FILE
from pytest_plannerbench.results.row import Row, TimedPlan
from pytest_plannerbench.results.rows import SandboxContents
from pytest_plannerbench.results.status import Status

_COLUMN_NAMES = frozenset(column.name for column in ALL_COLUMNS)


def write_view_of_records(
    records: Iterable[Mapping[str, Any]],
    view: Mapping[str, Any] | str | os.PathLike[str],
    output_dir: str | os.PathLike[str],
) -> dict[str, Any]:
    """Build the view into the folder, and return the content of its `view.json`."""
    folder = Path(os.path.abspath(os.path.expanduser(output_dir)))
    if isinstance(view, str | os.PathLike):
        # No copy is kept, or the next report would build it again from the rows that the user left out.
        definition = replace(read_view(os.path.expanduser(view)), text=None)
    else:
        definition = view_from(view, folder.name, "the view")
    computed = ComputedView(definition, Evaluation(SandboxContents(None, _rows(records), [])))
    computed.write(folder, DEFAULT_FORMATS)
    content: dict[str, Any] = json.loads(computed.files[NUMBERS_FILE])
    return content


def _rows(records: Iterable[Mapping[str, Any]]) -> list[Row]:
    rows: dict[tuple[str, str, int], Row] = {}
    tasks: dict[str, Task] = {}
    for index, record in enumerate(records):
        if not isinstance(record, Mapping):
            raise UserError(f'rows[{index}]: not a dict. For a DataFrame, pass frame.to_dict("records").')
        row = _Record(record, f"rows[{index}]").row()
        row.task = tasks.setdefault(row.task.task_id, row.task)
        if rows.setdefault((row.planner, row.task.task_id, row.repetition), row) is not row:
            raise UserError(f"rows[{index}]: {row.name} is there twice. Give one another planner or repetition.")
    if not rows:
        raise UserError("rows: there are none. Check the filter that made them.")
    return list(rows.values())


class _Record:
    """One of the user's dicts. pandas has NaN for a value that is missing, and numbers of numpy's types."""

    def __init__(self, record: Mapping[str, Any], place: str) -> None:
        plain = {str(name): _plain(value) for name, value in record.items()}
        self._values = {name: value for name, value in plain.items() if value is not None}
        self._place = place

    def row(self) -> Row:
        text, number = self._text, self._number
        if "solved_runs" in self._values and number("runs") != 1:
            raise UserError(f"{self._place}: stands for several runs. Pass the rows of load_rows without per_pair.")
        status = self._status()
        solved = status is Status.SOLVED
        validated = self._flag("validated")
        matrix = [name for name in self._values if name.startswith(MATRIX_PREFIX)]
        limits = self._limits()
        return Row(
            planner=self._required("planner"),
            task=self._task(),
            repetition=int(number("repetition") or 1),
            status=status,
            reason=text("reason"),
            engine=text("engine"),
            optimal=bool(self._flag("claims_optimal")),
            limits=limits,
            cost=number("plan_cost") if solved else None,
            maximize=bool(self._flag("metric_maximized")),
            plan_length=number("plan_length"),
            makespan=number("makespan"),
            validated=validated,
            up_status=text("up_status"),
            plan_seconds=number("first_plan_seconds") if solved else None,
            parse_seconds=number("parse_seconds"),
            solve_seconds=number("solve_seconds"),
            total_seconds=number("total_seconds"),
            cpu_seconds=number("cpu_seconds"),
            peak_memory_mb=number("peak_memory_mb"),
            plans=self._plans(validated),
            stats=self._statistics(matrix),
            host=text("host") or "",
            cpu_model=text("cpu_model"),
            disturbed=text("disturbed"),
            commit=text("commit"),
            matrix={name.removeprefix(MATRIX_PREFIX): str(self._values[name]) for name in matrix},
            imported_from=text("imported_from"),
            # Only that it was kept across limits reaches a view.
            reused_from=limits if text("reused_from") else None,
        )

    def _task(self) -> Task:
        domain, instance, suite = self._required("domain"), self._required("instance"), self._text("suite") or ""
        known = self._number("known_cost")
        bounds = (known, None) if self._flag("metric_maximized") else (None, known)
        return Task(
            task_id=self._text("task_id") or f"{suite}:{domain}:{instance}",
            suite=suite,
            domain=domain,
            instance=instance,
            track=self._text("track") or "",
            ipc=self._text("ipc"),
            domain_file=self._text("domain_file") or "",
            problem_file=self._text("problem_file") or "",
            bounds=None if known is None else bounds,
        )

    def _status(self) -> Status:
        word = self._required("status")
        if word.upper() not in Status.__members__:
            raise UserError(f"{self._place}: status: unknown value '{word}'. {suggest(word, Status.__members__)}")
        return Status[word.upper()]

    def _limits(self) -> Limits:
        seconds, megabytes = self._number("time_limit") or 0, self._number("memory_limit") or 0
        return Limits(seconds, int(megabytes), "cpu" if self._flag("cpu_clock") else "wall")

    def _plans(self, validated: bool | None) -> tuple[TimedPlan, ...]:
        history = self._text("plan_history") or ""
        try:
            steps = [word.split(":") for word in history.split()]
            return tuple(TimedPlan(float(seconds), validated, float(cost), None) for seconds, cost in steps)
        except ValueError as error:
            raise UserError(f'{self._place}: plan_history: write seconds and costs as in "0.5:37 2:27".') from error

    def _statistics(self, matrix: list[str]) -> dict[str, Any]:
        """Every other column, so that one which the user adds is an attribute."""
        return {name: value for name, value in self._values.items() if name not in _COLUMN_NAMES and name not in matrix}

    def _required(self, name: str) -> str:
        value = self._text(name)
        if value is None:
            raise UserError(f"{self._place}: has no '{name}'. A row needs planner, domain, instance and status.")
        return value

    def _text(self, name: str) -> str | None:
        return str(self._values[name]) if name in self._values else None

    def _flag(self, name: str) -> bool | None:
        value = self._values.get(name)
        if value not in (None, True, False):
            raise UserError(f"{self._place}: {name}: {value!r} is neither True nor False. Convert the column.")
        return None if value is None else bool(value)

    def _number(self, name: str) -> Any:
        value = self._values.get(name)
        if not isinstance(value, int | float | None):
            raise UserError(f"{self._place}: {name}: {value!r} is not a number. Convert the column.")
        return value


def _plain(value: Any) -> Any:
    """A number as Python's own, with True as 1. What is not finite is missing."""
    if hasattr(value, "item") and getattr(value, "ndim", None) == 0:
        value = value.item()
    if isinstance(value, numbers.Integral):
        return int(value)
    if isinstance(value, numbers.Real):
        return float(value) if math.isfinite(value) else None
    return value
