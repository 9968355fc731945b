"""Spreads work on every run of a bundle over the machine's cores."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from pytest_plannerbench.running.processes import in_processes

_Item = TypeVar("_Item")
_Answer = TypeVar("_Answer")

_BATCH_SIZE = 200


def in_batches(work: Callable[[Sequence[_Item]], _Answer], items: Sequence[_Item], label: str) -> Iterator[_Answer]:
    """What `work` gives for each stretch of the items, in order."""
    batches = [items[start : start + _BATCH_SIZE] for start in range(0, len(items), _BATCH_SIZE)]
    return in_processes(work, batches, label)
