"""How far a sweep has come, and how long the rest may take."""

import time
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from statistics import fmean

import msgspec

from pytest_plannerbench.cluster.frozen import RunName
from pytest_plannerbench.cluster.queue import REPORT_SCRIPT, QueuedJob, SlurmError, has_used_slurm, queued_jobs
from pytest_plannerbench.cluster.today import rows_of_today
from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.experiment.loading import Experiment
from pytest_plannerbench.results.result import DamagedResult
from pytest_plannerbench.results.rows import Row, read_rows
from pytest_plannerbench.results.sandbox import Sandbox
from pytest_plannerbench.results.scan import load, result_files
from pytest_plannerbench.results.status import FAULTS, Status

STATES = ("done", "running", "failed", "remaining")


class Queue(msgspec.Struct):
    """The sandbox's part of Slurm's queue. Each element of an array counts once."""

    # The ids of the jobs and arrays.
    jobs: list[str]
    running: int
    pending: int
    # By Slurm's reason, how many wait for it.
    reasons: dict[str, int]


class Progress(msgspec.Struct, rename="kebab"):
    """What `status` prints."""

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
    # The runs that are going, or the jobs if those are more, as they are between two runs.
    at_a_time: int
    # None if the sandbox has had no Slurm job, or Slurm cannot be asked.
    queue: Queue | None


def read_progress(sandbox: Sandbox, experiment: Experiment | None = None) -> Progress:
    """The progress of the sandbox's own sweep or, if one is given, of the experiment as it is today."""
    rows, notes = rows_of_today(sandbox, experiment) if experiment else _rows_of_sweep(sandbox)
    jobs = _ask_slurm(sandbox, notes)
    by_planner: dict[str, list[Row]] = {}
    for row in rows:
        by_planner.setdefault(row.planner, []).append(row)
    total = _counts(rows)
    working_jobs = sum(not job.waits and job.script != REPORT_SCRIPT for job in jobs or ())
    at_a_time = max(total["running"], working_jobs)

    ages = _ages(sandbox)
    overall = _times(rows)
    estimates = []
    for own_rows in by_planner.values():
        estimates += _seconds_to_go(own_rows, _times(own_rows) or overall, ages)
    known = [seconds for seconds in estimates if seconds is not None]
    work = sum(known) if len(known) == len(estimates) else None
    left = None
    if work is not None and (at_a_time or not known):
        # However many run at once, the sweep does not end before its longest run.
        left = max([work / max(at_a_time, 1), *known])
    return Progress(
        planners={tag: _counts(own_rows) for tag, own_rows in by_planner.items()},
        total=total,
        failures=dict(Counter(str(row.status) for row in rows if _state(row) == "failed")),
        ended=not estimates,
        work_seconds=work,
        seconds_left=left,
        notes=notes,
        at_a_time=at_a_time,
        queue=None if jobs is None else _queue_of(jobs),
    )


def _rows_of_sweep(sandbox: Sandbox) -> tuple[list[Row], list[str]]:
    contents = read_rows(sandbox)
    if not contents.rows:
        raise UserError(
            f"{sandbox.root}: holds no sweep. Name the folder with tasks.json and results/ as --sandbox-dir, "
            "or its experiment as --exp-dir."
        )
    notes = list(contents.notes)
    disturbed = sum(bool(row.disturbed) for row in contents.rows)
    if disturbed:
        notes.append(f"{disturbed} run(s) were disturbed. --skip-existing runs them again.")
    return contents.rows, notes


def _ask_slurm(sandbox: Sandbox, notes: list[str]) -> list[QueuedJob] | None:
    if not has_used_slurm(sandbox):
        return None
    try:
        return queued_jobs(sandbox)
    except SlurmError as error:
        notes.append(f"The queue is not shown: {error}")
        return None


def _queue_of(jobs: list[QueuedJob]) -> Queue:
    reasons = Counter(job.reason for job in jobs if job.waits)
    return Queue(
        jobs=sorted({job.id for job in jobs}, key=int),
        running=len(jobs) - reasons.total(),
        pending=reasons.total(),
        reasons=dict(reasons.most_common()),
    )


def _state(row: Row) -> str:
    if row.running:
        return "running"
    if row.status is Status.MISSING:
        return "remaining"
    return "failed" if row.status in FAULTS else "done"


def _counts(rows: Sequence[Row]) -> dict[str, int]:
    counts = Counter(map(_state, rows))
    return {state: counts[state] for state in STATES} | {"total": len(rows)}


def _ages(sandbox: Sandbox) -> dict[RunName, float]:
    """The seconds since each unfinished run began."""
    ages = {}
    now = time.time()
    for path in result_files(sandbox.running_dir):
        with suppress(DamagedResult):  # the sweep's notes name it
            marker = load(path)
            if marker:
                ages[marker.planner.tag, marker.task.task_id, marker.run.repetition] = now - marker.run.started
    return ages


def _times(rows: Sequence[Row]) -> list[float]:
    return [row.total_seconds for row in rows if row.total_seconds is not None and row.status is not Status.KILLED]


def _seconds_to_go(rows: Sequence[Row], taken: list[float], ages: dict[RunName, float]) -> list[float | None]:
    """For each unfinished run: the mean of the times taken so far or, without any, the limit."""
    limit = next((row.limits.time_seconds for row in rows if row.limits), 0) or None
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
