"""From what the supervisor measured to a run's record. Nothing is judged here."""

import os

from msgspec.structs import replace

from pytest_plannerbench.common.files import MB
from pytest_plannerbench.experiment.task import Task
from pytest_plannerbench.results.record import RunRecord, StoredRecord
from pytest_plannerbench.results.result import ErrorInfo, Metrics, Result, Timings
from pytest_plannerbench.running.backends.base import Backend
from pytest_plannerbench.running.backends.engine_report import EngineReport
from pytest_plannerbench.running.reading.claims import signal_name
from pytest_plannerbench.running.supervisor.protocol import RunMeasurement, RunPaths
from pytest_plannerbench.running.task_guard import TaskText
from pytest_plannerbench.running.written_plans import plans_in_files, plans_in_stdout


def with_measurements(started: Result, measurement: RunMeasurement, report: EngineReport, paths: RunPaths) -> Result:
    """The result of a run that has begun, with all that was measured of it."""
    code, clocks = measurement.returncode, measurement.moment
    run = replace(
        started.run,
        enforcement="process-tree" if measurement.whole_tree else "best-effort",
        exit_code=code if code is not None and code >= 0 else None,
        signal=signal_name(code),
        stopped_at=None if measurement.stop == "outside" else measurement.stop,
        disturbed=measurement.disturbed,
        caveats=list(measurement.caveats),
    )
    timings = Timings(
        parse_seconds=report.parse_seconds and round(report.parse_seconds, 4),
        solve_seconds=round(report.solve_seconds or max(clocks.wall - (report.parse_seconds or 0), 0), 4),
        total_seconds=round(clocks.wall, 4),
        cpu_seconds=round(clocks.cpu, 4),
    )
    metrics = Metrics(
        problem_kind=report.problem_kind,
        up_status=report.up_status,
        peak_memory_mb=round(measurement.peak_bytes / MB, 2),
        base_memory_mb=measurement.base_bytes and round(measurement.base_bytes / MB, 2),
    )
    late_bytes = max(os.path.getsize(paths.output) - measurement.output_bytes, 0)
    return replace(
        started,
        run=run,
        timings=timings,
        metrics=metrics,
        error=ErrorInfo(report.error_type, report.error_message) if report.error_type else None,
        record=StoredRecord(late_bytes=late_bytes, engine=report.words()),
    )


def run_record(task: Task, backend: Backend, measurement: RunMeasurement, paths: RunPaths, text: TaskText) -> RunRecord:
    """The plans that the run left, and how it ended."""
    from_stdout = backend.plans_on_stdout()
    if measurement.stop == "outside":
        # Its plans so far say nothing of what it would have found.
        plans = []
    elif from_stdout:
        plans = plans_in_stdout(measurement, paths.stdout, text.domain.content)
    else:
        plans = plans_in_files(measurement)
    return RunRecord(
        plans=plans,
        seconds=round(measurement.moment.wall, 4),
        cpu_seconds=round(measurement.moment.cpu, 4),
        signalled=(measurement.returncode or 0) < 0,
        from_stdout=from_stdout,
        temporal=task.track == "temporal",
    )
