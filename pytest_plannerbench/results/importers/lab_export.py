"""Writes rows as Downward Lab's `properties`, under the attribute names that Lab's reports expect."""

import json
import os
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.common.files import write_atomically
from pytest_plannerbench.experiment.discovery import domain_id
from pytest_plannerbench.experiment.discovery.names import stem
from pytest_plannerbench.experiment.task import Task
from pytest_plannerbench.results.importers.lab import LAB
from pytest_plannerbench.results.importers.lab_file import EXPORT_MARK, read_lab_runs
from pytest_plannerbench.results.importers.lab_outcomes import lab_name_of
from pytest_plannerbench.results.row import Row, collapse
from pytest_plannerbench.results.status import FAULTS, Status

FORMAT_VERSION = 1


def export_to_lab(rows: Sequence[Row], folder: Path, *, each_run: bool) -> int:
    """Write `properties` into the folder, and return how many runs it has.

    Lab has one run for an algorithm and a task. So repetitions are joined as in our tables or, with `each_run`,
    become algorithms of their own.
    """
    _require_no_results_of_lab(folder)
    numbered = each_run and any(row.repetition > 1 for row in rows)
    names = _task_names({row.task.task_id: row.task for row in rows}.values())
    runs: dict[str, dict[str, Any]] = {}
    for row in rows if each_run else collapse(rows):
        algorithm = f"{row.planner}-r{row.repetition}" if numbered else row.planner
        domain, problem = names[row.task.task_id]
        # Lab's key joins the id with hyphens, which two different ids can have in common.
        key = f"{algorithm}-{domain}-{problem}"
        while key in runs:
            key += "+"
        identity = {"id": [algorithm, domain, problem], "algorithm": algorithm, "domain": domain, "problem": problem}
        runs[key] = _attributes(row) | identity
    lines = [f"{json.dumps(key)}: {json.dumps(run, sort_keys=True)}" for key, run in runs.items()]
    write_atomically(folder / "properties", "{\n" + ",\n".join(lines) + "\n}\n")
    return len(runs)


def _require_no_results_of_lab(folder: Path) -> None:
    """An earlier export is replaced. What Lab itself wrote may be the only copy of an experiment."""
    refusal = UserError(f"{folder}: holds a properties file that is no export of ours. Give --output another folder.")
    if (folder / "properties.xz").exists():
        raise refusal
    if not (folder / "properties").exists():
        return
    try:
        earlier = read_lab_runs([folder])
    except UserError as error:
        raise refusal from error
    if not all(EXPORT_MARK in run.attributes for run in earlier):
        raise refusal


def _task_names(tasks: Iterable[Task]) -> dict[str, tuple[str, str]]:
    """By task id, Lab's domain and problem. A domain whose name several folders share is named by suite and folder."""
    tasks = list(tasks)
    folders = {(task.domain, domain_id(task)) for task in tasks}
    namesakes = Counter(name for name, _ in folders)
    names = {}
    for task in tasks:
        domain = task.domain if namesakes[task.domain] == 1 else domain_id(task)
        names[task.task_id] = (domain, _problem_name(task))
    counts = Counter(names.values())
    for task_id, (domain, problem) in names.items():
        if counts[domain, problem] > 1:
            names[task_id] = (domain, task_id.rpartition(":")[2])
    return names


def _problem_name(task: Task) -> str:
    """The file's name, unless the problem is known by its folder, as `p01/problem.pddl` is."""
    file_name = os.path.basename(task.problem_file)
    if not task.domain_file and task.problem_file:
        return task.problem_file  # it was imported, and this is Lab's own name
    return file_name if stem(file_name) == task.instance else task.instance


def _attributes(row: Row) -> dict[str, Any]:
    """All but the run's id. Lab expects an attribute without a value to be absent."""
    statistics = {name.replace("-", "_"): value for name, value in row.stats.items()}
    outcome = {
        "coverage": int(row.solved),
        "error": lab_name_of(row.status),
        "unsolvable": int(row.status is Status.UNSOLVABLE),
        "cost": row.true_cost,
        "plan_length": row.plan_length if row.solved else None,
        "makespan": row.makespan if row.solved else None,
        "unexplained_errors": _faults(row) or None,
    }
    context = {
        EXPORT_MARK: FORMAT_VERSION,
        "status": row.status.value,
        "reason": row.reason,
        "validated": int(bool(row.validated)) if row.solved else None,
        "track": row.task.track,
        "node": row.host or None,
        "global_revision": row.commit,
        # Lab's table of errors names each run's folder.
        "run_dir": f"results/{Path(row.result_file).parent.name}" if row.result_file else "",
    }
    matrix = {f"matrix_{axis}": name for axis, name in row.matrix.items()}
    if row.imported_from == LAB:
        # Lab's own numbers go back under their own names.
        attributes = _limits(row) | context | row.stats | outcome
    else:
        attributes = statistics | _limits(row) | _measurements(row) | context | matrix | outcome
    return {name: value for name, value in attributes.items() if value is not None}


def _limits(row: Row) -> dict[str, float | None]:
    if row.limits is None:
        return {}
    return {"planner_time_limit": row.limits.time_seconds or None, "planner_memory_limit": row.limits.memory_mb or None}


def _measurements(row: Row) -> dict[str, float | None]:
    """As in Lab, only a solved run has `planner_time` and `planner_memory`, and memory is in KB."""
    measured = {"planner_wall_clock_time": row.total_seconds}
    if row.solved:
        measured["planner_time"] = row.cpu_seconds
        measured["first_plan_time"] = row.plan_seconds
        measured["planner_memory"] = None if row.peak_memory_mb is None else round(row.peak_memory_mb * 1024)
    return measured


def _faults(row: Row) -> list[str]:
    """What somebody has to look into, also where other repetitions outvoted it."""
    runs = row.runs or [row]
    faults = [f"{run.status}: {run.reason}" for run in runs if run.status in FAULTS]
    return faults + [f"disturbed: {run.disturbed}" for run in runs if run.disturbed]
