"""How a time from one processor reads on another."""

import heapq
import time
from collections.abc import Mapping
from typing import NamedTuple

from pytest_plannerbench.experiment.tolerances import Policy
from pytest_plannerbench.running.host import cpu_model

# A planner does not gain from a processor exactly what the reference search does.
_SCALING_MARGIN = 1.5
# Where nothing was measured: how much slower a processor may be, before a timeout counts against the planner.
_UNKNOWN_MARGIN = 3.0
_ROUNDS = 9


class Scale(NamedTuple):
    """How times from an earlier processor translate to the present one."""

    # What a time from before is expected to be now. None leaves times out.
    factor: float | None = 1.0
    # By how much that may be off, either way.
    margin: float = 1.0
    notice: str | None = None

    def at_most(self, seconds: float | None) -> float | None:
        """The longest that an earlier time may be expected to be now."""
        return None if seconds is None else seconds * (self.factor or 1) * self.margin


def scale_between(before: str | None, now: str | None, references: Mapping[str, float], policy: Policy) -> Scale:
    """The scale from one processor to another. `references` joins what `reference_here` gave on each machine."""
    if before == now:
        return Scale()
    change = f"other hardware ({before or 'unknown'} before, {now or 'unknown'} now)"
    there = references.get(before or "")
    here = references.get(now or "")
    if policy.other_hardware == "ignore" or not (there and here):
        return Scale(None, _UNKNOWN_MARGIN, f"{change}: times are left out")
    factor = here / there
    notice = f"{change}: times are scaled by a measured {factor:.2f}, with a further margin of {_SCALING_MARGIN:g}"
    return Scale(factor, _SCALING_MARGIN, notice)


def reference_for(others: Mapping[str, float]) -> dict[str, float]:
    """This machine's reference time, if there is another processor's to hold it against."""
    return reference_here() if others.keys() - {cpu_model()} else {}


def reference_here() -> dict[str, float]:
    """This machine's processor, with the least CPU time that a fixed search takes on it."""
    times = []
    for _ in range(_ROUNDS):
        start = time.thread_time()
        _reference_search()
        times.append(time.thread_time() - start)
    return {cpu_model(): round(min(times), 4)}


def _reference_search() -> None:
    """Use hashing and a priority queue, as a planner does. Baselines store its time, so it must never change."""
    queue = [(0, 1)]
    seen = {1}
    for _ in range(10_000):
        cost, state = heapq.heappop(queue)
        for step in (3, 5, 7):
            successor = (state * 48271 + step) % 2147483647
            if successor not in seen:
                seen.add(successor)
                heapq.heappush(queue, (cost + successor % 10, successor))
