"""Spreads long work on stored results over several processes."""

import signal
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from pytest_plannerbench.common.progress import with_progress
from pytest_plannerbench.running.host import usable_cores

_Part = TypeVar("_Part")
_Answer = TypeVar("_Answer")

_MOST_PROCESSES = 8

# In a worker, the function that it calls. It is sent once, since it may hold a whole manifest.
_work: list[Callable[[Any], Any]] = []


def in_processes(
    work: Callable[[_Part], _Answer], parts: Sequence[_Part], label: str, *, per_core: int = 1
) -> Iterator[_Answer]:
    """What `work` gives for each part, in order, with progress on a terminal. A single part needs no other process."""
    processes = min(per_core * usable_cores(), _MOST_PROCESSES, len(parts))
    if processes < 2:
        yield from map(work, with_progress(parts, label))
        return
    from concurrent.futures import ProcessPoolExecutor

    pool = ProcessPoolExecutor(processes, initializer=_begin, initargs=(work,))
    try:
        for future in with_progress([pool.submit(_call, part) for part in parts], label):
            yield future.result()
    finally:
        pool.shutdown(cancel_futures=True)


def _begin(work: Callable[[Any], Any]) -> None:
    from pytest_plannerbench.running.supervisor.kernel import die_with_parent

    die_with_parent()
    # Ctrl-C is for the parent to handle.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    _work.append(work)


def _call(part: Any) -> Any:
    return _work[0](part)
