"""What Linux tells of processes and CPUs in /proc. On other systems its files are simply not found."""

import os
from collections.abc import Collection

# A process may end between any two looks at it.
GONE = (FileNotFoundError, ProcessLookupError, PermissionError)
# The place in the list that `stat_fields` returns.
_START_TICK = 19


def read(name: str) -> bytes:
    """Read a file below /proc, with as few system calls as can be."""
    descriptor = os.open(f"/proc/{name}", os.O_RDONLY)
    try:
        content = b""
        while True:
            chunk = os.read(descriptor, 16384)
            if not chunk:
                return content
            content += chunk
    finally:
        os.close(descriptor)


def size_in(table: bytes, field: bytes) -> int:
    """The size in bytes on a line such as `VmRSS: 12 kB`; zero where there is none."""
    _, found, rest = table.partition(b"\n" + field + b":")
    return int(rest.split(None, 1)[0]) * 1024 if found else 0


def stat_fields(pid: int) -> list[bytes]:
    """The fields of a process's `stat` that follow its name, which may itself hold spaces and brackets."""
    return read(f"{pid}/stat").rpartition(b")")[2].split()


def threads(pid: int) -> list[str]:
    try:
        return os.listdir(f"/proc/{pid}/task")
    except GONE:
        return []


def start_time(pid: int) -> str | None:
    """The boot, and the tick within it, at which the process began. With its id, that names it for good."""
    try:
        fields = stat_fields(pid)
        boot = read("sys/kernel/random/boot_id").strip()
    except GONE:
        return None
    return (boot + b"/" + fields[_START_TICK]).decode() if fields else None


class OwnMemory:
    """This process's memory in bytes, at the moment of the call.

    Attributes:
        anonymous: what is resident and backed by no file. A forked child starts with all of it.
        peak_resident: the high-water mark, which passes to a program that is spawned.
        peak_anonymous: that mark without the files that are resident now.
        data: what counts towards RLIMIT_DATA.
    """

    def __init__(self) -> None:
        try:
            status = read("self/status")
        except GONE:
            status = b""
        self.anonymous = size_in(status, b"RssAnon")
        self.peak_resident = size_in(status, b"VmHWM")
        self.peak_anonymous = self.peak_resident - size_in(status, b"VmRSS") + self.anonymous
        self.data = size_in(status, b"VmData")


def seconds_waited(pid: int, thread: int | str) -> float | None:
    """How long a thread has waited for a core in all, or None if it has gone. A wait counts once it is over."""
    try:
        return int(read(f"{pid}/task/{thread}/schedstat").split()[1]) / 1e9
    except GONE:
        return None


def busy_ticks() -> dict[int, int]:
    """For each CPU, the clock ticks since the boot in which it ran any process or served interrupts."""
    try:
        lines = read("stat").splitlines()
    except GONE:
        return {}
    busy = {}
    for line in lines[1:]:
        if line.startswith(b"cpu"):
            name, user, nice, system, _idle, _iowait, irq, softirq = line.split()[:8]
            busy[int(name.removeprefix(b"cpu"))] = sum(map(int, (user, nice, system, irq, softirq)))
    return busy


def busy_seconds_since(earlier: dict[int, int], cpus: Collection[int]) -> float:
    """How long these CPUs were busy in all, since `busy_ticks` returned `earlier`."""
    now = busy_ticks()
    ticks = sum(now[cpu] - earlier[cpu] for cpu in cpus if cpu in now and cpu in earlier)
    return ticks / os.sysconf("SC_CLK_TCK")


def bytes_written() -> int:
    """All that this process, and the descendants that were waited for, have written to files and pipes."""
    try:
        return int(read("self/io").partition(b"wchar:")[2].split()[0])
    except GONE:
        return 0
