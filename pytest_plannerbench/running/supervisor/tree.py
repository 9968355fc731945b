"""This process's descendants: finding them, sampling their use of the machine, and ending them."""

import os
import signal
import sys
import time
from contextlib import suppress
from typing import Any, NamedTuple

from pytest_plannerbench.running.supervisor import procfs
from pytest_plannerbench.running.supervisor.procfs import GONE

_TICKS_A_SECOND = os.sysconf("SC_CLK_TCK")
_PF_FORKNOEXEC = 0x40
_MAXRSS_UNIT = 1 if sys.platform == "darwin" else 1024
# Places in the list that `procfs.stat_fields` returns.
_STATE = 0
_PARENT = 1
_FLAGS = 6
_OWN_TICKS = slice(11, 13)
_CHILDREN_TICKS = slice(13, 15)
_IGNORED_SIGNALS = 30


class ProcessSample(NamedTuple):
    """One process at one moment. Times are in seconds, and sizes in bytes."""

    pid: int
    parent: int
    # It has not executed a program of its own.
    only_forked: bool
    cpu: float
    # Of the children that it has waited for.
    children_cpu: float
    resident: int
    peak_resident: int
    # The part that no file backs.
    anonymous: int
    # It has a core, or waits for one.
    runnable: bool = False
    # A signal such as SIGSTOP has suspended it.
    suspended: bool = False
    ignores_sigchld: bool = False


class Sharing(NamedTuple):
    """How much of a process's resident memory is its own, in bytes."""

    resident: int
    # Each page divided by the number of processes that share it.
    proportional: int
    private: int
    anonymous: int


class Tree:
    """The processes of one run. It reads /proc, which is a hundred times cheaper than asking psutil for children.

    Attributes:
        reaped_cpu: the CPU seconds of the processes that `reap` has collected, with those of their children.
        reaped_peak: the highest peak among the same processes, in bytes.
        returncodes: of the processes that `reap` was asked about, by id.
    """

    def __init__(self) -> None:
        self.reaped_cpu = 0.0
        self.reaped_peak = 0
        self.returncodes: dict[int, int] = {}

    def pids(self) -> list[int]:
        """List the descendants. Parents come first, so a child that is waited for meanwhile is never counted twice."""
        found = [os.getpid()]
        for pid in found:
            for thread in procfs.threads(pid):
                with suppress(*GONE):
                    found += map(int, procfs.read(f"{pid}/task/{thread}/children").split())
        return list(dict.fromkeys(found[1:]))

    def samples(self) -> list[ProcessSample]:
        samples = map(self.sample, self.pids())
        return [sample for sample in samples if sample is not None]

    def sample(self, pid: int) -> ProcessSample | None:
        """Measure one process, unless it has gone."""
        try:
            fields = procfs.stat_fields(pid)
            status = procfs.read(f"{pid}/status")
            if fields and fields[_STATE] == b"Z":
                # Where only its first thread has ended, the memory shows under the others.
                for thread in procfs.threads(pid)[1:2]:
                    status = procfs.read(f"{pid}/task/{thread}/status")
        except GONE:
            return None
        if not fields:
            return None
        try:
            # The id of the process's CPU clock, which is exact where /proc counts in hundredths.
            cpu = time.clock_gettime((~pid << 3) | 2)
        except OSError:
            cpu = _seconds(fields[_OWN_TICKS])
        return ProcessSample(
            pid=pid,
            parent=int(fields[_PARENT]),
            only_forked=bool(int(fields[_FLAGS]) & _PF_FORKNOEXEC),
            cpu=cpu,
            children_cpu=_seconds(fields[_CHILDREN_TICKS]),
            resident=procfs.size_in(status, b"VmRSS"),
            peak_resident=procfs.size_in(status, b"VmHWM"),
            anonymous=procfs.size_in(status, b"RssAnon"),
            runnable=fields[_STATE] == b"R",
            suspended=fields[_STATE] == b"T",
            ignores_sigchld=bool(int(fields[_IGNORED_SIGNALS]) & (1 << (signal.SIGCHLD - 1))),
        )

    def sharing(self, pid: int) -> Sharing:
        """Tell a process's own pages from shared ones. This is slow: the kernel walks its page tables."""
        try:
            rollup = procfs.read(f"{pid}/smaps_rollup")
        except GONE:
            # Either it has ended, or this kernel cannot tell and every page counts.
            now = self.sample(pid)
            resident = now.resident if now else 0
            return Sharing(resident, resident, resident, resident)
        return Sharing(
            resident=procfs.size_in(rollup, b"Rss"),
            proportional=procfs.size_in(rollup, b"Pss"),
            private=procfs.size_in(rollup, b"Private_Clean") + procfs.size_in(rollup, b"Private_Dirty"),
            anonymous=procfs.size_in(rollup, b"Anonymous"),
        )

    def signal(self, number: int) -> None:
        for pid in self.pids():
            with suppress(*GONE):
                os.kill(pid, number)

    def reap(self, wanted: int = 0) -> bool:
        """Collect the children that have ended, and `wanted`'s return code. True while any process is left."""
        while True:
            try:
                pid, status, usage = os.wait4(-1, os.WNOHANG)
            except ChildProcessError:
                return False
            if not pid:
                return True
            self.reaped_cpu += usage.ru_utime + usage.ru_stime
            self.reaped_peak = max(self.reaped_peak, usage.ru_maxrss * _MAXRSS_UNIT)
            if pid == wanted:
                self.returncodes[pid] = os.waitstatus_to_exitcode(status)

    def kill(self) -> None:
        """Kill until nothing is left, since a process can fork between the listing and the signal."""
        while self.reap():
            self.signal(signal.SIGKILL)
            time.sleep(0.001)


class PortableTree(Tree):
    """A tree that does without /proc. An orphan is followed only if it was seen before its parent ended."""

    def __init__(self) -> None:
        import psutil

        super().__init__()
        self._psutil = psutil
        self._known: dict[int, Any] = {}

    def pids(self) -> list[int]:
        living: dict[int, Any] = {}
        for root in [self._psutil.Process(), *self._known.values()]:
            with suppress(self._psutil.Error):
                if root.pid not in living and root.is_running() and root.status() != self._psutil.STATUS_ZOMBIE:
                    living |= {process.pid: process for process in [root, *root.children(recursive=True)]}
        living.pop(os.getpid(), None)
        self._known = living
        return list(living)

    def sample(self, pid: int) -> ProcessSample | None:
        try:
            times = self._known[pid].cpu_times()
            resident = self._known[pid].memory_info().rss
        except (KeyError, self._psutil.Error):
            return None
        return ProcessSample(
            pid=pid,
            parent=0,
            only_forked=False,
            cpu=times.user + times.system,
            children_cpu=times.children_user + times.children_system,
            resident=resident,
            peak_resident=resident,
            anonymous=resident,
        )

    def reap(self, wanted: int = 0) -> bool:
        return super().reap(wanted) or bool(self.pids())


_PROC_LISTS_CHILDREN = os.path.exists(f"/proc/self/task/{os.getpid()}/children")


def new_tree() -> Tree:
    return Tree() if _PROC_LISTS_CHILDREN else PortableTree()


def _seconds(ticks: list[bytes]) -> float:
    return sum(map(int, ticks)) / _TICKS_A_SECOND
