"""What a planner's processes write to the supervisor: their output, and an engine's reports."""

import errno
import os
import select
from collections.abc import Callable

from pytest_plannerbench.running.supervisor.disk_watch import DiskWatch
from pytest_plannerbench.running.supervisor.launch import Child
from pytest_plannerbench.running.supervisor.output import Spool
from pytest_plannerbench.running.supervisor.protocol import Clocks, Job, RunPaths

# No pipe or terminal holds more.
_BUFFER_BYTES = 2**20
# Of standard output, the time is noted this often at most, and less often in a long run.
_MARK_SECONDS = 0.005


class Streams:
    """Reads the descriptors of one run, and keeps what comes.

    Attributes:
        output: standard output and standard error together, for the log.
        stdout_marks: when captured standard output reached each size.
        reports: what an engine has reported.
    """

    def __init__(self, job: Job, paths: RunPaths, disk: DiskWatch, now: Callable[[], Clocks]) -> None:
        self._disk = disk
        self._now = now
        self._sinks: dict[int, Callable[[bytes], None]] = {}
        self.output = Spool(paths.output)
        self._stdout = Spool(paths.stdout) if job.capture_stdout else None
        self._spools = [self.output, self._stdout] if self._stdout else [self.output]
        self.stdout_marks: list[tuple[int, Clocks]] = []
        self.reports = bytearray()

    def listen_to(self, child: Child) -> None:
        self._sinks[child.output] = self._take_output
        if child.stdout is not None:
            self._sinks[child.stdout] = self._take_stdout
        if child.reports is not None:
            self._sinks[child.reports] = self.reports.extend

    def wait(self, others: list[int], seconds: float) -> list[int]:
        """Wait until something has been read or one of `others` is readable. Return the descriptors that were."""
        ready, _, _ = select.select([*self._sinks, *others], [], [], max(seconds, 0))
        for descriptor in ready:
            if descriptor in self._sinks:
                self._read(descriptor)
        return ready

    def drain(self) -> None:
        """Read what is waiting now. Reading on without a bound could follow a writer for ever."""
        for descriptor in list(self._sinks):
            left = _BUFFER_BYTES
            while left > 0 and descriptor in self._sinks and select.select([descriptor], [], [], 0)[0]:
                left -= self._read(descriptor)

    def met_full_disk(self) -> bool:
        return any(spool.met_full_disk for spool in self._spools)

    def flush(self) -> None:
        """Write out what the spools hold in memory. It is dated by the last output."""
        for spool in self._spools:
            spool.flush()
        if self._stdout and self.stdout_marks:
            _, last_moment = self.stdout_marks.pop()
            self.stdout_marks.append((self._stdout.size, last_moment))

    def close(self) -> None:
        for descriptor in self._sinks:
            os.close(descriptor)
        for spool in self._spools:
            spool.close()

    def _read(self, descriptor: int) -> int:
        try:
            chunk = os.read(descriptor, 2**16)
        except OSError as error:
            if error.errno != errno.EIO:
                raise
            chunk = b""  # this is how a terminal says that its last writer has gone
        if chunk:
            self._sinks[descriptor](chunk)
        else:
            del self._sinks[descriptor]
            os.close(descriptor)
        return len(chunk)

    def _take_output(self, chunk: bytes) -> None:
        self.output.add(chunk)
        self._disk.read_output(chunk)

    def _take_stdout(self, chunk: bytes) -> None:
        assert self._stdout
        self._take_output(chunk)
        self._stdout.add(chunk)
        now = self._now()
        marks = self.stdout_marks
        if len(marks) > 1:
            _, last_but_one = marks[-2]
            if now.wall - last_but_one.wall < max(_MARK_SECONDS, now.wall / 1000):
                marks.pop()
        marks.append((self._stdout.size, now))
