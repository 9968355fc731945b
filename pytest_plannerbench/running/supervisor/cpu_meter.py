"""The CPU time of a whole process tree, the dead included."""

import os

from pytest_plannerbench.running.supervisor.tree import ProcessSample, Tree

# Two sums of the same processes' times can differ by this much.
_ROUNDING_SECONDS = 0.02


class CpuMeter:
    """Adds up the time in two ways, each a lower bound, and keeps the higher.

    The kernel passes a process's time to the parent that waits for it, which is exact. A parent that ignores SIGCHLD is
    told nothing, so what was last seen of each process is summed too.

    Attributes:
        seconds: the tree's CPU time so far.
        misses_children: whether processes may have ended without anyone being told their time.
    """

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._living: dict[int, float] = {}
        self._departed = 0.0
        self.seconds = 0.0
        self.misses_children = False

    def count(self, samples: list[ProcessSample]) -> None:
        waited_for = self._tree.reaped_cpu + sum(sample.cpu + sample.children_cpu for sample in samples)
        living = {sample.pid: sample.cpu for sample in samples}
        for pid in self._living.keys() - living.keys():
            if _is_gone(pid):
                self._departed += self._living.pop(pid)
        self._living |= living
        last_seen = self._departed + sum(self._living.values())
        self.seconds = max(self.seconds, waited_for, last_seen)
        if any(sample.ignores_sigchld for sample in samples):
            self.misses_children = True

    def settle(self) -> None:
        """Count for the last time, after every process has ended."""
        self.count([])
        # The flag SA_NOCLDWAIT acts like ignoring the signal, and shows only in that the two sums differ.
        if self.seconds > self._tree.reaped_cpu + _ROUNDING_SECONDS:
            self.misses_children = True


def _is_gone(pid: int) -> bool:
    """Whether a process has really ended. One that is passed to a new parent can be missing from one listing."""
    try:
        os.kill(pid, 0)
    except (ProcessLookupError, PermissionError):
        return True
    return False
