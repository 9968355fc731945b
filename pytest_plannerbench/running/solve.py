"""The one way in which a pair is run, for pytest's items, the commands, the fixture and competitions alike."""

import os
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.common.files import writing
from pytest_plannerbench.experiment.details import Limits, Settings
from pytest_plannerbench.experiment.pair import Pair
from pytest_plannerbench.experiment.planner import Planner
from pytest_plannerbench.experiment.task import Task
from pytest_plannerbench.results.judging import judged
from pytest_plannerbench.results.record import Cause, Claim, RunRecord, StoredRecord
from pytest_plannerbench.results.result import Fingerprint, Result, write_result
from pytest_plannerbench.results.sandbox import PairFiles, Sandbox
from pytest_plannerbench.results.status import Status
from pytest_plannerbench.running.backends.engine_report import EngineReport, read_reports
from pytest_plannerbench.running.cores import reserved_cpus
from pytest_plannerbench.running.fingerprint import task_digest
from pytest_plannerbench.running.helper_pool import helper_pool
from pytest_plannerbench.running.helper_process import HelperDied
from pytest_plannerbench.running.job import make_job
from pytest_plannerbench.running.marker import killed_result
from pytest_plannerbench.running.program_stamp import CHANGING_PROGRAM, ProgramStamp, stamp_of
from pytest_plannerbench.running.reading.reading import Reading
from pytest_plannerbench.running.recording import run_record, with_measurements
from pytest_plannerbench.running.run_paths import make_folders, new_run_paths
from pytest_plannerbench.running.storing import store_run
from pytest_plannerbench.running.supervisor.leftovers import abandon, release, remove_folders
from pytest_plannerbench.running.supervisor.protocol import RunMeasurement, RunPaths
from pytest_plannerbench.running.task_guard import TaskText, change_of, keep_if_changed

PathLike = str | os.PathLike[str]

_REBUILD_SECONDS = 10
_TOLD_TO_STOP = Claim(
    Status.KILLED,
    "the supervisor was told to stop, as a scheduler does when it cancels a job",
    Cause.STOPPED_FROM_OUTSIDE,
)


class _Run(NamedTuple):
    """One run that is under way."""

    pair: Pair
    files: PairFiles
    paths: RunPaths
    text: TaskText
    cpus: tuple[int, ...]


class Solver:
    """Runs one planner. A session keeps one for each planner, so that what its pairs share is worked out once."""

    def __init__(self, planner: Planner, settings: Settings, stamp: ProgramStamp | None = None) -> None:
        self.reading = Reading(planner, settings)
        self._stamp = stamp or stamp_of(planner)
        # Whether an engine's supervisor may still hold the modules of an earlier build.
        self._has_old_helpers = False
        self._was_touched = False

    def fingerprint(self, task: Task) -> Fingerprint:
        """That of a run on this task, were it started now."""
        self._look_at_program(_REBUILD_SECONDS)
        stamp = self._stamp
        return replace(self.reading.fingerprint, program=stamp.program, code=stamp.code, task=task_digest(task))

    def _look_at_program(self, patience: float) -> bool:
        """Take a new stamp if a file of the program has been written, and say whether it is another build."""
        # A stamp that was taken in the middle of a build may lack files, so after one change none is trusted.
        if not self._was_touched and self._stamp.is_untouched():
            return False
        self._was_touched = True
        before, self._stamp = self._stamp, self._new_stamp(patience)
        if self._stamp.same_build_as(before):
            return False
        self._has_old_helpers = True
        return True

    def _new_stamp(self, patience: float) -> ProgramStamp:
        """The program's stamp. A build removes it for a moment, so it is waited for this many seconds."""
        deadline = time.monotonic() + patience
        while True:
            try:
                return stamp_of(self.reading.planner)
            except UserError as error:
                if time.monotonic() >= deadline:
                    raise UserError(f"{error} It was there at the start; --skip-existing goes on from here.") from error
            time.sleep(0.2)

    def solve(self, pair: Pair, files: PairFiles, *, keep_run_dir: bool = False, scratch: str | None = None) -> Result:
        """Run the pair, validate its plans and write its result. Raises `UserError` for what is no fault of the run.

        `scratch` is a temporary folder of the caller's, to be removed should this process die.
        """
        paths = new_run_paths(files, pair.planner.tag, keep_run_dir)._replace(scratch=scratch)
        with reserved_cpus(self.reading.settings.cores, files.root) as cpus:
            return self._run(_Run(pair, files, paths, TaskText.of(pair.task), cpus))

    def _run(self, run: _Run) -> Result:
        pair, files, paths = run.pair, run.files, run.paths
        marker = killed_result(pair, self.reading, self.fingerprint(pair.task), files, paths, run.cpus)
        unstarted = self._without_a_run(marker, run)
        if unstarted:
            return store_run(replace(unstarted, run=replace(unstarted.run, log_file=None)), files, None, None)
        if self._has_old_helpers:
            helper_pool().close()
            self._has_old_helpers = False
        with writing(tempfile.gettempdir()):
            supervisor = self.reading.backend.supervisor(pair.repetition)
        with writing(files.root):
            try:
                supervisor.send(paths)
                write_result(paths.marker, marker)
                make_folders(paths)
                job = make_job(self.reading.backend, pair, self.reading.settings.limits, paths, run.text)
                supervisor.send(job._replace(cpus=run.cpus))
                measurement = supervisor.receive(lifeline=helper_pool().lifeline)
                if isinstance(measurement, OSError):
                    raise measurement
                report = read_reports(measurement.reports)
                if job.engine and measurement.base_bytes is None and measurement.stop == "time":
                    report = replace(report, missing="the engine's modules never finished loading")
                    measurement = measurement._replace(stop=None)
                started = replace(marker, planner=replace(marker.planner, command=job.argv))
                return self._conclude(run, with_measurements(started, measurement, report, paths), measurement, report)
            except HelperDied as death:
                abandon(paths)
                keep_if_changed(run.text, files.root)
                if str(death):
                    # Such as when Unified Planning cannot be imported: every further pair would fail the same way.
                    raise UserError(f"the supervisor of {pair.planner.tag} failed:\n{death}") from death
                return replace(marker, reason="the supervisor was killed")
            except BaseException as error:
                if isinstance(error, OSError | UserError):
                    # The run is not to blame, so nothing is recorded against it.
                    release(paths)
                supervisor.close()
                abandon(paths)
                keep_if_changed(run.text, files.root)
                raise

    def _without_a_run(self, marker: Result, run: _Run) -> Result | None:
        """The result of a pair for which it is pointless to start the planner."""
        earlier_change = change_of(run.pair.task, run.files.root)
        if earlier_change:
            return _on_changed_task(marker, RunRecord(), earlier_change)
        refusal = self.reading.backend.refusal(run.pair.task.track)
        if refusal:
            stored = StoredRecord(patterns=self.reading.pattern_digests, reader=self.reading.reader_digest, log_bytes=0)
            return judged(replace(marker, record=stored), RunRecord(), refusal, None)
        return None

    def _conclude(self, run: _Run, result: Result, measurement: RunMeasurement, report: EngineReport) -> Result:
        """Read the run that has ended, and store its result."""
        paths = run.paths
        record = run_record(run.pair.task, self.reading.backend, measurement, paths, run.text)
        result, output_end = self.reading.with_output(result, paths.output)
        task_change = keep_if_changed(run.text, run.files.root)
        traceback = None
        if measurement.stop == "outside":
            result = judged(result, record, _TOLD_TO_STOP, None)
        elif task_change:
            result = _on_changed_task(result, record, task_change)
        else:
            claim = self.reading.claim(result, output_end)
            result, traceback = self.reading.validated(
                result, record, claim, run.pair.task, partial(remove_folders, paths)
            )
        result = self.reading.with_last_words(result, output_end)
        if result.status is Status.KILLED:
            write_result(paths.marker, result)
            abandon(paths)
            return result
        return store_run(self._after_look_at_program(result), run.files, paths, report.traceback or traceback)

    def _after_look_at_program(self, result: Result) -> Result:
        """The result, disturbed if its program is no longer the one that it began with."""
        try:
            return _of_no_build(result) if self._look_at_program(patience=0) else result
        except UserError:
            # There is no other build yet that it could have run.
            return replace(result, run=replace(result.run, disturbed="its program was removed while it ran"))


def _on_changed_task(result: Result, record: RunRecord, reason: str) -> Result:
    disturbed = replace(result, run=replace(result.run, disturbed="its task changed while a planner ran"))
    return judged(disturbed, record, Claim(Status.ERROR, reason, Cause.CHANGED_TASK), None)


def _of_no_build(result: Result) -> Result:
    """A run during which its program changed may have executed either build, so it gets the stamp of neither."""
    assert result.fingerprint
    return replace(
        result,
        run=replace(result.run, disturbed="its program changed while it ran"),
        fingerprint=replace(result.fingerprint, program=CHANGING_PROGRAM),
    )


def solve_pair(
    pair: Pair, settings: Settings, files: PairFiles, *, keep_run_dir: bool = False, scratch: str | None = None
) -> Result:
    """`Solver.solve` for a planner that is run once."""
    return Solver(pair.planner, settings).solve(pair, files, keep_run_dir=keep_run_dir, scratch=scratch)


def lone_task(domain: PathLike, problem: PathLike) -> Task:
    """A task that belongs to no suite, named after its problem's folder and file."""
    from pytest_plannerbench.experiment.discovery import track_of

    domain_file, problem_file = Path(os.path.abspath(domain)), Path(os.path.abspath(problem))
    for file in (domain_file, problem_file):
        if not file.is_file():
            raise UserError(f"{file}: there is no such file. Check the path.")
    folder, instance = problem_file.parent.name, problem_file.stem
    track = track_of(str(domain_file))
    return Task(f"{folder}:{instance}", "", folder, instance, track, None, str(domain_file), str(problem_file))


def solve_once(
    planner: Planner,
    domain: PathLike,
    problem: PathLike,
    limits: Limits,
    *,
    validate: bool = True,
    epsilon: float = 0.001,
    time_step: float | None = None,
    seed: int = 1,
    folder: PathLike | None = None,
) -> Result:
    """Run a planner outside any experiment. The result and the log stay in `folder`, as a sandbox, if one is given."""
    pair = Pair(planner, lone_task(domain, problem), seed)
    settings = Settings(limits.time_seconds, limits.memory_mb, limits.clock)
    settings = replace(settings, validate_plans=validate, epsilon=epsilon, time_step=time_step)
    if folder is not None:
        return solve_pair(pair, settings, Sandbox(folder).files(planner.tag, pair.task.task_id, seed))
    with tempfile.TemporaryDirectory(prefix="plannerbench-") as scratch:
        files = Sandbox(scratch).files(planner.tag, pair.task.task_id, seed)
        result = solve_pair(pair, settings, files, scratch=scratch)
    return replace(result, run=replace(result.run, log_file=None))
