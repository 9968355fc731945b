"""Puts a run's files in order. Every step may have been done already, by another survivor."""

import os
import stat
from contextlib import suppress

from pytest_plannerbench.running.supervisor.output import keep_as_log
from pytest_plannerbench.running.supervisor.pid_file import kill_listed
from pytest_plannerbench.running.supervisor.protocol import RunPaths

_DEEPEST_BYTES = 400


def abandon(paths: RunPaths) -> None:
    """Record the run as KILLED, unless it has been released, and never in place of an earlier result."""
    try:
        kill_listed(paths.pid_file)
        with suppress(FileNotFoundError):
            if os.path.exists(paths.marker):
                is_result = _publish(paths)
                log = paths.log if is_result else paths.interrupted.removesuffix(".json") + ".log"
                keep_as_log(paths.output, log)
    finally:
        release(paths)


def _publish(paths: RunPaths) -> bool:
    """Make the marker the pair's result and return True; or, if there is a result, file it as interrupted."""
    os.makedirs(os.path.dirname(paths.result), exist_ok=True)
    try:
        # Unlike a rename, a link refuses to replace a file.
        os.link(paths.marker, paths.result)
    except FileNotFoundError:
        raise
    except OSError:
        taken = os.path.exists(paths.result)  # if not, the file system has no links
        target = paths.interrupted if taken else paths.result
        os.makedirs(os.path.dirname(target), exist_ok=True)
        os.replace(paths.marker, target)
        return not taken
    return True


def release(paths: RunPaths) -> None:
    """Remove all that the run had for itself."""
    for file in (paths.marker, paths.output, paths.stdout, paths.pid_file):
        with suppress(FileNotFoundError, NotADirectoryError):
            os.unlink(file)
    remove_folders(paths)


def remove_folders(paths: RunPaths) -> None:
    """Remove the folders that the planner wrote in, but for a working directory that is to be kept."""
    remove_tree(paths.temp_dir)
    if not paths.keep_work_dir:
        remove_tree(paths.work_dir)


def remove_tree(path: str) -> None:
    """Remove a folder, also what a planner made read-only, and at any depth. Links are removed, never followed."""
    with suppress(OSError):  # most are empty; whatever else is in the way is dealt with below
        os.rmdir(path)
        return
    pending = [path]
    folders = []
    while pending:
        with suppress(FileNotFoundError, NotADirectoryError):
            entry = pending.pop()
            mode = os.lstat(entry).st_mode
            if not stat.S_ISDIR(mode):
                os.unlink(entry)
                continue
            if mode & stat.S_IRWXU != stat.S_IRWXU:
                os.chmod(entry, stat.S_IRWXU)
            if len(os.fsencode(entry)) > len(os.fsencode(path)) + _DEEPEST_BYTES:
                # Any deeper and the path would be too long for the kernel.
                shallow = os.path.join(path, os.urandom(8).hex())
                os.rename(entry, shallow)
                entry = shallow
            folders.append(entry)
            pending += [os.path.join(entry, name) for name in os.listdir(entry)]
    for folder in reversed(folders):
        with suppress(FileNotFoundError):
            os.rmdir(folder)
