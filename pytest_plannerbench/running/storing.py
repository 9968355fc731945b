"""Puts a run's result, log and error file in their places, without losing what stood there."""

import os

from msgspec.structs import replace

from pytest_plannerbench.common.files import write_atomically
from pytest_plannerbench.results import history
from pytest_plannerbench.results.result import Result, write_result
from pytest_plannerbench.results.sandbox import PairFiles
from pytest_plannerbench.results.status import Status
from pytest_plannerbench.running.program_stamp import CHANGING_PROGRAM
from pytest_plannerbench.running.supervisor.leftovers import release, remove_folders
from pytest_plannerbench.running.supervisor.output import keep_as_log
from pytest_plannerbench.running.supervisor.protocol import RunPaths


def store_run(result: Result, files: PairFiles, paths: RunPaths | None, traceback: str | None) -> Result:
    """Store the result of a run that has ended, and clear up after it. A pair that was not started has no `paths`."""
    if paths and result.run.disturbed:
        # It may have filled the disk, on which its result has to go.
        remove_folders(paths)
    aside_log = files.interrupted.removesuffix(".json") + ".log"
    goes_aside = _must_not_replace(result, files)
    if goes_aside:
        path, log = files.interrupted, aside_log
        result = replace(result, run=replace(result.run, log_file=os.path.relpath(log, files.root)))
    else:
        path, log = files.result, files.log
        history.make_room(files, result)
        update_error_file(result, files, traceback)
    if paths:
        keep_as_log(paths.output, log)
        assert result.record
        result = replace(result, record=replace(result.record, log_bytes=os.path.getsize(log)))
    else:
        history.remove(log)
    write_result(path, result)
    if paths:
        release(paths)
    if not goes_aside and os.path.exists(files.interrupted):
        history.remove(files.interrupted, aside_log)
    return result


def _must_not_replace(result: Result, files: PairFiles) -> bool:
    """Whether this run is disturbed, and an undisturbed one stands in its place."""
    if not result.run.disturbed:
        return False
    standing = history.finished(files.result, files.log)
    if standing is None or standing.result.run.disturbed or standing.result.fingerprint is None:
        return False
    assert result.fingerprint
    is_current = not result.fingerprint.differences(standing.result.fingerprint)
    return is_current or history.is_same_run(standing.result, result) or result.fingerprint.program == CHANGING_PROGRAM


def update_error_file(result: Result, files: PairFiles, traceback: str | None = None) -> None:
    """Write the traceback or the last words of a crash. For any other result, remove what an earlier one left."""
    if not traceback and result.status is not Status.ERROR:
        history.remove(files.error)
        return
    name = result.task.task_id + (f":r{result.run.repetition}" if result.run.repetition > 1 else "")
    details = traceback or "\n".join(result.logs)
    write_atomically(files.error, f"{result.planner.tag} on {name}: {result.reason}\n\n{details}\n")
