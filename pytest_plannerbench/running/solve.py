"""The one way in which a pair is run, for pytest's items, the commands, the fixture and competitions alike."""

import errno
import os
import tempfile
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.common.files import WriteError, write_atomically, writing
from pytest_plannerbench.experiment.details import Limits, Settings
from pytest_plannerbench.experiment.pair import Pair
from pytest_plannerbench.experiment.planner import Planner
from pytest_plannerbench.experiment.task import Task
from pytest_plannerbench.results.result import Fingerprint, Result, write_result
from pytest_plannerbench.results.sandbox import PairFiles, Sandbox
from pytest_plannerbench.results.status import Status
from pytest_plannerbench.running import fingerprint as digests
from pytest_plannerbench.running.assessment import assess
from pytest_plannerbench.running.helper_pool import helper_pool
from pytest_plannerbench.running.helper_process import HelperDied
from pytest_plannerbench.running.job import make_job
from pytest_plannerbench.running.marker import killed_result
from pytest_plannerbench.running.run_paths import is_disk_full, make_folders, new_run_paths
from pytest_plannerbench.running.supervisor.leftovers import abandon, release
from pytest_plannerbench.running.supervisor.output import keep_as_log
from pytest_plannerbench.running.supervisor.protocol import RunMeasurement, RunPaths

PathLike = str | os.PathLike[str]


def fingerprint_of(pair: Pair, settings: Settings, program: str | None = None) -> Fingerprint:
    """`program` is the planner's `program_digest`, which a session computes once."""
    return Fingerprint(
        planner=digests.planner_digest(pair.planner),
        program=program or digests.program_digest(pair.planner),
        task=digests.task_digest(pair.task),
        limits=digests.limits_digest(settings.limits),
        validation=digests.validation_digest(settings),
    )


def solve_pair(
    pair: Pair,
    settings: Settings,
    files: PairFiles,
    *,
    program: str | None = None,
    keep_run_dir: bool = False,
    scratch: str | None = None,
) -> Result:
    """Run it, validate its plans and write its result. Raises `UserError` only for what is no fault of the run.

    `scratch` is a temporary folder of the caller's, to be removed should this process die.
    """
    paths = new_run_paths(files, pair.planner.tag, keep_run_dir)._replace(scratch=scratch)
    marker = killed_result(pair, settings, fingerprint_of(pair, settings, program), files, paths)
    with writing(tempfile.gettempdir()):
        supervisor = helper_pool().supervisor(pair.planner)
    with writing(files.root):
        try:
            supervisor.send(paths)
            write_result(paths.marker, marker)
            make_folders(paths)
            job = make_job(pair, settings.limits, paths)
            supervisor.send(job)
            ending = supervisor.receive(lifeline=helper_pool().lifeline)
            if isinstance(ending, OSError):
                raise ending
            started = replace(marker, planner=replace(marker.planner, command=job.argv))
            return _conclude(pair, settings, started, ending, paths, files)
        except HelperDied as death:
            abandon(paths)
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
            raise


def _conclude(
    pair: Pair, settings: Settings, started: Result, ending: RunMeasurement, paths: RunPaths, files: PairFiles
) -> Result:
    result, traceback = assess(pair, settings, started, ending, paths)
    if result.status in (Status.ERROR, Status.INVALID) and is_disk_full(paths):
        raise WriteError(paths.work_dir, OSError(errno.ENOSPC, os.strerror(errno.ENOSPC)))
    if result.status is Status.KILLED:
        write_result(paths.marker, result)
        abandon(paths)
        return result
    outdated = [files.interrupted, files.interrupted.removesuffix(".json") + ".log"]
    if traceback or result.status is Status.ERROR:
        details = traceback or "\n".join(result.logs)
        write_atomically(files.error, f"{pair.planner.tag} on {pair.name}: {result.reason}\n\n{details}\n")
    else:
        outdated.append(files.error)
    keep_as_log(paths.output, files.log)
    write_result(files.result, result)
    release(paths)
    for path in outdated:
        with suppress(FileNotFoundError):
            os.unlink(path)
    return result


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
    seed: int = 1,
    folder: PathLike | None = None,
) -> Result:
    """Outside any experiment. The result and the log stay in `folder`, laid out as a sandbox, if one is given."""
    pair = Pair(planner, lone_task(domain, problem), seed)
    settings = Settings(limits.time_seconds, limits.memory_mb, limits.clock, validate_plans=validate, epsilon=epsilon)
    if folder is not None:
        return solve_pair(pair, settings, Sandbox(folder).files(planner.tag, pair.task.task_id, seed))
    with tempfile.TemporaryDirectory(prefix="plannerbench-") as scratch:
        result = solve_pair(
            pair, settings, Sandbox(scratch).files(planner.tag, pair.task.task_id, seed), scratch=scratch
        )
    return replace(result, run=replace(result.run, log_file=None))
