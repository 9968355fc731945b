"""A counter on the terminal for steps that take a while."""

import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

_Item = TypeVar("_Item")
_INTERVAL_SECONDS = 0.2
_CLEAR_LINE = "\r\x1b[K"


def with_progress(items: Sequence[_Item], label: str) -> Iterable[_Item]:
    """The items, counted on the terminal as they are taken."""
    return _counting(items, label) if sys.stderr.isatty() else items


def _counting(items: Sequence[_Item], label: str) -> Iterator[_Item]:
    due, shown = time.monotonic() + _INTERVAL_SECONDS, False
    try:
        for done, item in enumerate(items):
            now = time.monotonic()
            if now > due:
                print(f"{_CLEAR_LINE}{label} {done}/{len(items)}", end="", file=sys.stderr, flush=True)
                due, shown = now + _INTERVAL_SECONDS, True
            yield item
    finally:
        if shown:
            print(_CLEAR_LINE, end="", file=sys.stderr, flush=True)
