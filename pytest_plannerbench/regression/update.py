"""Writes a session's runs into a baseline that other sessions may be updating too."""

import errno
import fcntl
import math
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress

from msgspec.structs import replace

from pytest_plannerbench.common.files import WriteError, write_atomically
from pytest_plannerbench.regression.baseline import Baseline, encode_baseline, read_baseline
from pytest_plannerbench.regression.measurement import Measurement

# A line whose figures all moved by less than a tenth, or by less than these amounts, is left as it is.
_NOISE_SHARE = 0.1
_NOISE: Mapping[str, float] = {"cpu_seconds": 0.1, "plan_seconds": 0.1, "best_plan_seconds": 0.1, "memory_mb": 8}
_NO_LOCKS = (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP)


def require_updatable(path: str) -> None:
    """Refuse a baseline that cannot be read or written, before the runs and not after them."""
    with _locked(os.path.realpath(path)):
        _existing(path)


def update_baseline(path: str, new: Baseline, *, drop_others: bool) -> Baseline:
    """Write the new runs into the file, and return the baseline as it was.

    A run that failed or was disturbed leaves its line alone.
    """
    target = os.path.realpath(path)
    with _locked(target):
        old = _existing(path)
        runs = {key: run for key, run in old.runs.items() if key in new.runs or not drop_others}
        recordable = {key: run for key, run in new.runs.items() if run.is_recordable}
        for key, run in recordable.items():
            if key not in runs or not _alike(runs[key], run):
                runs[key] = run
        references = dict(old.references)
        for cpu, seconds in new.references.items():
            if not _close(references.get(cpu), seconds):
                references[cpu] = seconds
        recorded_tags = {key.planner for key in recordable}
        commits = {tag: commit for tag, commit in old.commits.items() if tag not in recorded_tags}
        commits |= {tag: commit for tag, commit in new.commits.items() if tag in recorded_tags}
        write_atomically(target, encode_baseline(Baseline(runs, references, commits)))
    return old


def _existing(path: str) -> Baseline:
    if os.path.exists(path) and os.path.getsize(path):
        return read_baseline(path)
    return Baseline()


def _alike(old: Measurement, new: Measurement) -> bool:
    """Whether two runs differ only by jitter, which a diff of the file should not show."""
    steady = all(_close(getattr(old, name), getattr(new, name), amount) for name, amount in _NOISE.items())
    noisy_figures = {name: getattr(old, name) for name in _NOISE}
    return steady and old == replace(new, reason=None, **noisy_figures)


def _close(old: float | None, new: float | None, amount: float = 0) -> bool:
    if old is None or new is None:
        return old == new
    return math.isclose(old, new, rel_tol=_NOISE_SHARE, abs_tol=amount)


@contextmanager
def _locked(path: str) -> Iterator[None]:
    """Hold a lock on the baseline. It is on a file beside it, since the baseline itself is replaced."""
    folder, name = os.path.split(path)
    lock = os.path.join(folder, f".{name}.lock")
    try:
        os.makedirs(folder, exist_ok=True)
        descriptor = _acquire(lock)
    except OSError as error:
        raise WriteError(path, error) from error
    try:
        yield
    finally:
        with suppress(FileNotFoundError):
            os.unlink(lock)
        os.close(descriptor)


def _acquire(lock: str) -> int:
    """Wait for the lock, and return its descriptor. Its file is removed after use, as it lies in a checkout."""
    while True:
        descriptor = os.open(lock, os.O_RDWR | os.O_CREAT, 0o666)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        except OSError as error:
            if error.errno in _NO_LOCKS:
                return descriptor  # as on some cluster file systems, where a lone session must still work
            os.close(descriptor)
            raise
        # The holder before us has removed the file, unless we made it.
        with suppress(FileNotFoundError):
            if os.path.samestat(os.fstat(descriptor), os.stat(lock)):
                return descriptor
        os.close(descriptor)
