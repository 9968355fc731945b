"""This process's descendants: finding them, reading their use of the machine, and ending them."""

import os
import signal
import sys
import time
from contextlib import suppress
from typing import Any, NamedTuple

# A process may end between any two looks at it.
_GONE = (FileNotFoundError, ProcessLookupError, PermissionError)
_TICKS = os.sysconf("SC_CLK_TCK")
_PF_FORKNOEXEC = 0x40
_MAXRSS_UNIT = 1 if sys.platform == "darwin" else 1024


class Reading(NamedTuple):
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


class Sharing(NamedTuple):
    resident: int
    proportional: int
    private: int
    anonymous: int


class Tree:
    """Reads /proc, which is a hundred times cheaper than asking psutil for children."""

    def __init__(self) -> None:
        self.reaped_cpu = 0.0
        self.reaped_peak = 0
        self.returncodes: dict[int, int] = {}

    def pids(self) -> list[int]:
        """Parents come first, so a child that is waited for between two readings is never counted twice."""
        found = [os.getpid()]
        for pid in found:
            with suppress(*_GONE):
                for thread in os.listdir(f"/proc/{pid}/task"):
                    with suppress(*_GONE):
                        found += map(int, _read(f"/proc/{pid}/task/{thread}/children").split())
        return list(dict.fromkeys(found[1:]))

    def readings(self) -> list[Reading]:
        return [reading for pid in self.pids() if (reading := self.read(pid))]

    def read(self, pid: int) -> Reading | None:
        try:
            fields = _read(f"/proc/{pid}/stat").rpartition(b")")[2].split()
            status = _read(f"/proc/{pid}/status")
            if fields and fields[0] == b"Z":
                # Where only its first thread has ended, the memory shows under the others.
                for thread in os.listdir(f"/proc/{pid}/task")[1:2]:
                    status = _read(f"/proc/{pid}/task/{thread}/status")
        except _GONE:
            return None
        if not fields:
            return None
        try:
            # The id of the process's CPU clock, which is exact where /proc counts in hundredths.
            cpu = time.clock_gettime((~pid << 3) | 2)
        except OSError:
            cpu = (int(fields[11]) + int(fields[12])) / _TICKS
        children_cpu = (int(fields[13]) + int(fields[14])) / _TICKS
        memory = (_kilobytes(status, name) for name in (b"VmRSS", b"VmHWM", b"RssAnon"))
        return Reading(pid, int(fields[1]), bool(int(fields[6]) & _PF_FORKNOEXEC), cpu, children_cpu, *memory)

    def sharing(self, reading: Reading) -> Sharing:
        """Slow: the kernel walks the process's page tables."""
        try:
            rollup = _read(f"/proc/{reading.pid}/smaps_rollup")
        except _GONE:
            # Either it has ended, or this kernel cannot tell and every page counts.
            now = self.read(reading.pid)
            return Sharing(*[now.resident if now else 0] * 4)
        private = _kilobytes(rollup, b"Private_Clean") + _kilobytes(rollup, b"Private_Dirty")
        return Sharing(
            _kilobytes(rollup, b"Rss"), _kilobytes(rollup, b"Pss"), private, _kilobytes(rollup, b"Anonymous")
        )

    def signal(self, number: int) -> None:
        for pid in self.pids():
            with suppress(*_GONE):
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
        """Goes on until nothing is left, since a process can fork between the listing and the signal."""
        while self.reap():
            self.signal(signal.SIGKILL)
            time.sleep(0.001)


class PortableTree(Tree):
    """Without /proc's lists of children. An orphan is followed only if it was seen before its parent ended."""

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

    def read(self, pid: int) -> Reading | None:
        try:
            times, resident = self._known[pid].cpu_times(), self._known[pid].memory_info().rss
        except (KeyError, self._psutil.Error):
            return None
        own, children = times.user + times.system, times.children_user + times.children_system
        return Reading(pid, 0, False, own, children, resident, resident, resident)

    def reap(self, wanted: int = 0) -> bool:
        return super().reap(wanted) or bool(self.pids())


def new_tree() -> Tree:
    return Tree() if os.path.exists(f"/proc/self/task/{os.getpid()}/children") else PortableTree()


def start_time(pid: int) -> str | None:
    """The boot, and the tick within it, at which the process began. With its id, that names it for good."""
    try:
        fields = _read(f"/proc/{pid}/stat").rpartition(b")")[2].split()
        return (_read("/proc/sys/kernel/random/boot_id").strip() + b"/" + fields[19]).decode() if fields else None
    except _GONE:
        return None


def own_memory(field: bytes) -> int:
    """A line of this process's /proc status, in bytes; zero where there is none."""
    try:
        return _kilobytes(_read("/proc/self/status"), field)
    except FileNotFoundError:
        return 0


def _read(path: str) -> bytes:
    with open(path, "rb", buffering=0) as file:
        return file.readall()


def _kilobytes(table: bytes, field: bytes) -> int:
    _, found, rest = table.partition(b"\n" + field + b":")
    return int(rest.split(None, 1)[0]) * 1024 if found else 0
