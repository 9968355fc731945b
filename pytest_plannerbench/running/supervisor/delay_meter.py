"""The wall time that a run lost to the rest of the machine, by waiting for a core or by being paused."""

import os
import time
from contextlib import suppress

from pytest_plannerbench.running.supervisor import procfs
from pytest_plannerbench.running.supervisor.protocol import Clocks
from pytest_plannerbench.running.supervisor.tree import ProcessSample

# The share of its limit that a run may lose and still count.
_TOLERATED_SHARE = 0.1
# The kernel reports a wait when it is over, so waits are weighed against stretches that are longer than most of them.
_STRETCH_SECONDS = 0.25
# Samples come more often than this, unless the supervisor was paused itself.
_LONGEST_GAP_SECONDS = 0.25


class DelayMeter:
    """Tells a run that was held up from one that was slow, slept, or kept its own threads waiting.

    It is given every sample of a run, with the run's clocks at that time.
    """

    def __init__(self) -> None:
        self._previous = Clocks(0, 0)
        self._supervisor_active = _own_activity()
        self._paused = 0.0
        # Each living thread's waiting in all, at the last sample.
        self._waited_by_thread: dict[str, float] = {}
        # The stretch that is under way: its start, its threads' waiting, and the time in which none of them got a core.
        self._stretch_start = Clocks(0, 0)
        self._stretch_waited = 0.0
        self._stretch_stalled = 0.0
        # The CPUs that the run's processes may use.
        self._cpus: set[int] = set()
        self._lost = 0.0
        # Read at the first sample, so that a short run does not pay for it.
        self._busy_at_first: dict[int, int] | None = None
        self._cpu_at_first = 0.0

    def skip(self, samples: list[ProcessSample]) -> None:
        """Leave out what these processes have waited so far."""
        self._new_waiting(samples)

    def count(self, samples: list[ProcessSample], now: Clocks) -> None:
        if self._busy_at_first is None:
            self._busy_at_first = procfs.busy_ticks()
            self._cpu_at_first = now.cpu + time.thread_time()
            self._cpus = _cpus_of(samples)
        elapsed = now.wall - self._previous.wall
        used = now.cpu - self._previous.cpu
        self._previous = now
        self._paused += self._pause_in(samples, elapsed, used)
        self._stretch_waited += self._new_waiting(samples)
        if used == 0 and any(sample.runnable for sample in samples):
            self._stretch_stalled += elapsed
        if now.wall - self._stretch_start.wall >= _STRETCH_SECONDS:
            self._end_stretch(samples)

    def disturbance(self, limit: float) -> str | None:
        """Why reaching this limit on the wall clock says nothing about the planner, if that is so."""
        self._end_stretch([])
        # No run loses more to other processes than they used of its CPUs.
        waited = min(self._lost, self._used_by_others())
        if waited + self._paused <= _TOLERATED_SHARE * limit:
            return None
        if self._paused > waited:
            return _reason("was paused", self._paused, limit)
        return _reason("waited for a core", waited, limit)

    def pause(self, limit: float) -> str | None:
        """Like `disturbance`, but only pauses count."""
        if self._paused <= _TOLERATED_SHARE * limit:
            return None
        return _reason("was paused", self._paused, limit)

    def _pause_in(self, samples: list[ProcessSample], elapsed: float, used: float) -> float:
        """For how much of the time since the previous sample the run was paused."""
        active_before = self._supervisor_active
        self._supervisor_active = _own_activity()
        unexplained = elapsed - used - (self._supervisor_active - active_before)
        if unexplained > _LONGEST_GAP_SECONDS:
            return unexplained  # the whole job was suspended or frozen, with the supervisor
        # A portfolio may suspend some of its own processes, but then another one runs.
        if any(sample.suspended for sample in samples) and used < elapsed / 100:
            return elapsed
        return 0

    def _new_waiting(self, samples: list[ProcessSample]) -> float:
        """The seconds that all threads together have waited for a core since the previous sample."""
        before = self._waited_by_thread
        self._waited_by_thread = {}
        new = 0.0
        for sample in samples:
            for thread in procfs.threads(sample.pid):
                waited = procfs.seconds_waited(sample.pid, thread)
                if waited is not None:
                    self._waited_by_thread[thread] = waited
                    new += max(waited - before.get(thread, 0), 0)
        return new

    def _end_stretch(self, samples: list[ProcessSample]) -> None:
        self._cpus = _cpus_of(samples) or self._cpus
        self._lost += seconds_lost(
            elapsed=self._previous.wall - self._stretch_start.wall,
            used=self._previous.cpu - self._stretch_start.cpu,
            waited=max(self._stretch_waited, self._stretch_stalled),
            cpus=len(self._cpus) or 1,
        )
        self._stretch_start = self._previous
        self._stretch_waited = 0.0
        self._stretch_stalled = 0.0

    def _used_by_others(self) -> float:
        """The CPU seconds that went to neither the run nor its supervisor, on the CPUs that the run may use."""
        busy = procfs.busy_seconds_since(self._busy_at_first or {}, self._cpus)
        own = self._previous.cpu + time.thread_time() - self._cpu_at_first
        return max(busy - own, 0)


def _reason(delay: str, seconds: float, limit: float) -> str:
    return f"it {delay} for {seconds:.2f} s, and then reached the limit of {limit:g} s"


def seconds_lost(elapsed: float, used: float, waited: float, cpus: int) -> float:
    """The wall time that threads lost, which ran for `used` and waited for `waited` seconds in all.

    Alone on the machine they would have run instead of waiting, as far as their CPUs have room for that.
    """
    alone = min(used + waited, cpus * elapsed)
    if alone <= used:
        return 0
    at_once = max(alone / elapsed, 1)
    return (alone - used) / at_once


def _cpus_of(samples: list[ProcessSample]) -> set[int]:
    """The CPUs that the processes which want one may use; if none does, those that any of them may use."""
    cpus: set[int] = set()
    if hasattr(os, "sched_getaffinity"):
        runnable = [sample for sample in samples if sample.runnable]
        for sample in runnable or samples:
            with suppress(*procfs.GONE):
                cpus |= os.sched_getaffinity(sample.pid)
    return cpus


def _own_activity() -> float:
    """The seconds that the supervisor has run or waited for a core, in which it was not paused."""
    waited = procfs.seconds_waited(os.getpid(), os.getpid()) or 0.0
    return time.thread_time() + waited
