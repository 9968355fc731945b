"""How far a sweep has come, and how long the rest may take."""

import time
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from itertools import groupby
from statistics import fmean

import msgspec

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.results.result import DamagedResult
from pytest_plannerbench.results.rows import Row, read_rows
from pytest_plannerbench.results.sandbox import Sandbox
from pytest_plannerbench.results.scan import load, result_files
from pytest_plannerbench.results.status import FAULTS, Status

STATES = ("done", "running", "failed", "remaining")
# By tag, task id and repetition, the seconds since a run began.
_Ages = dict[tuple[str, str, int], float]


class Progress(msgspec.Struct, rename="kebab"):
    # By planner tag and then by state, the number of runs.
    planners: dict[str, dict[str, int]]
    total: dict[str, int]
    failures: dict[str, int]
    # Whether every run has a result.
    ended: bool
    # What is left, were it run one pair at a time. None where neither a finished run nor a limit tells.
    work_seconds: float | None
    # At the present number of runs at a time. None while nothing runs and something is left.
    seconds_left: float | None
    notes: list[str]


def read_progress(sandbox: Sandbox) -> Progress:
    sweep = read_rows(sandbox)
    if not sweep.rows:
        raise UserError(
            f"{sandbox.root}: holds no sweep. Name the folder with tasks.json and results/ as --sandbox-dir, "
            "or its experiment as --exp-dir."
        )
    by_planner = {tag: list(rows) for tag, rows in groupby(sweep.rows, key=lambda row: row.planner)}
    total, ages = _counts(sweep.rows), _ages(sandbox)
    overall = _times(sweep.rows)
    estimates = [
        seconds for rows in by_planner.values() for seconds in _seconds_to_go(rows, _times(rows) or overall, ages)
    ]
    known = [seconds for seconds in estimates if seconds is not None]
    work = sum(known) if len(known) == len(estimates) else None
    left = None
    if work is not None and (total["running"] or not known):
        # However many run at once, the sweep does not end before its longest run.
        left = max([work / max(total["running"], 1), *known])
    failures = Counter(str(row.status) for row in sweep.rows if _state(row) == "failed")
    planners = {tag: _counts(rows) for tag, rows in by_planner.items()}
    return Progress(planners, total, dict(failures), not estimates, work, left, sweep.notes)


def _state(row: Row) -> str:
    if row.running:
        return "running"
    if row.status is Status.MISSING:
        return "remaining"
    return "failed" if row.status in FAULTS else "done"


def _counts(rows: Sequence[Row]) -> dict[str, int]:
    counts = Counter(map(_state, rows))
    return {state: counts[state] for state in STATES} | {"total": len(rows)}


def _ages(sandbox: Sandbox) -> _Ages:
    ages, now = {}, time.time()
    for path in result_files(sandbox.running_dir):
        with suppress(DamagedResult):  # the sweep's notes name it
            if marker := load(path):
                ages[marker.planner.tag, marker.task.task_id, marker.run.repetition] = now - marker.run.started
    return ages


def _times(rows: Sequence[Row]) -> list[float]:
    return [row.total_seconds for row in rows if row.total_seconds is not None and row.status is not Status.KILLED]


def _seconds_to_go(rows: Sequence[Row], taken: list[float], ages: _Ages) -> list[float | None]:
    """For each unfinished run: the mean of the times taken so far or, without any, the limit."""
    limit = next((row.limits.wall_seconds for row in rows if row.limits), 0) or None
    usual = fmean(taken) if taken else limit
    estimates: list[float | None] = [usual for row in rows if _state(row) == "remaining"]
    for row in rows:
        if row.running:
            # A run that has lasted this long is like those that lasted longer.
            elapsed = ages.get((row.planner, row.task.task_id, row.repetition), 0)
            longer = [seconds for seconds in taken if seconds > elapsed]
            whole = fmean(longer) if longer else limit
            estimates.append(None if whole is None else max(whole - elapsed, 0))
    return estimates
