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
                keep_as_log(paths.output, paths.log if _publish(paths) else f"{paths.interrupted[:-5]}.log")
    finally:
        release(paths)


def _publish(paths: RunPaths) -> bool:
    os.makedirs(os.path.dirname(paths.result), exist_ok=True)
    try:
        # Unlike a rename, a link refuses to replace a file.
        os.link(paths.marker, paths.result)
    except FileNotFoundError:
        raise
    except OSError:
        taken = os.path.exists(paths.result)  # if not, the file system has no links
        os.makedirs(os.path.dirname(paths.interrupted if taken else paths.result), exist_ok=True)
        os.replace(paths.marker, paths.interrupted if taken else paths.result)
        return not taken
    return True


def release(paths: RunPaths) -> None:
    for file in (paths.marker, paths.output, paths.stdout, paths.pid_file):
        with suppress(FileNotFoundError, NotADirectoryError):
            os.unlink(file)
    remove_tree(paths.temp_dir)
    if not paths.keep_work_dir:
        remove_tree(paths.work_dir)


def remove_tree(path: str) -> None:
    """Also what a planner made read-only, and at any depth. Links are removed, never followed."""
    pending, folders = [path], []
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
                too_deep, entry = entry, os.path.join(path, os.urandom(8).hex())
                os.rename(too_deep, entry)
            folders.append(entry)
            pending += [os.path.join(entry, name) for name in os.listdir(entry)]
    for folder in reversed(folders):
        with suppress(FileNotFoundError):
            os.rmdir(folder)
