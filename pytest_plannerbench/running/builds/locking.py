"""Lets one process at a time change a folder of the build directory."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from pytest_plannerbench.common.files import writing

# Shows the user one line.
Say = Callable[[str], object]


@contextmanager
def locked(folder: Path, activity: str, say: Say) -> Iterator[None]:
    """Wait for whoever is at this `activity` in the folder. The system frees the lock of a process that is killed."""
    import filelock

    lock = filelock.FileLock(f"{folder}.lock")
    with writing(str(folder)):
        folder.parent.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire(blocking=False)
        except filelock.Timeout:
            say(f"waiting for another process, which is {activity}")
            lock.acquire()
    try:
        yield
    finally:
        lock.release()
