"""One run, from the fork to the last process's end."""

import os
import select
import signal
import time
from collections.abc import Callable

from pytest_plannerbench.running.supervisor.cpu_meter import CpuMeter
from pytest_plannerbench.running.supervisor.kernel import exit_descriptor
from pytest_plannerbench.running.supervisor.launch import ENGINE_START_SECONDS, EngineMain, launch
from pytest_plannerbench.running.supervisor.memory_meter import MemoryMeter
from pytest_plannerbench.running.supervisor.output import Spool
from pytest_plannerbench.running.supervisor.pid_file import PidFile
from pytest_plannerbench.running.supervisor.plan_watch import PlanWatch
from pytest_plannerbench.running.supervisor.protocol import Clocks, Job, RunMeasurement, RunPaths, Stop
from pytest_plannerbench.running.supervisor.tree import PortableTree, Tree

_GRACE_SECONDS = 0.1
_SHORTEST_PAUSE = 0.005
_LONGEST_PAUSE = 0.05
# About the fastest that a program can fill fresh memory.
_BYTES_A_SECOND = 4 * 2**30
_CORES = os.cpu_count() or 1


class Watch:
    def __init__(self, job: Job, paths: RunPaths, tree: Tree, engine_main: EngineMain | None) -> None:
        self._job, self._paths, self._tree = job, paths, tree
        self._cpu = CpuMeter(tree)
        self._memory = MemoryMeter(tree, job.memory_bytes)
        self._output = Spool(paths.output)
        self._stdout = Spool(paths.stdout) if job.capture_stdout else None
        self._stdout_marks: list[tuple[int, Clocks]] = []
        self._reports = bytearray()
        self._cpu_before = 0.0
        self._last_good_sample = 0.0
        self._base_bytes: int | None = None
        self._started = time.monotonic()
        self._plans = PlanWatch(job, paths.work_dir, self._started)
        self._child = child = launch(job, paths.work_dir, engine_main)
        self._pid_file = PidFile(paths.pid_file, child.pid)
        self._exit = exit_descriptor(child.pid)
        sinks = {child.output: self._output.add, child.stdout: self._take_stdout, child.reports: self._take_report}
        self._sinks: dict[int, Callable[[bytes], None]] = {fd: sink for fd, sink in sinks.items() if fd is not None}

    def run(self, session: int, told_to_stop: Callable[[], bool]) -> RunMeasurement:
        """`session` turns readable when the process that asked for the run has gone."""
        try:
            return self._conclude(self._follow(session, told_to_stop))
        finally:
            self._tree.kill()
            for descriptor in filter(None, (*self._sinks, self._exit)):
                os.close(descriptor)
            for spool in filter(None, (self._output, self._stdout)):
                spool.close()

    def _follow(self, session: int, told_to_stop: Callable[[], bool]) -> Stop | None:
        next_sample = time.monotonic() + _SHORTEST_PAUSE
        while True:
            pause = min(next_sample - time.monotonic(), self._wall_left())
            ready = self._wait([session, *filter(None, [self._exit])], pause)
            if session in ready or told_to_stop():
                return "outside"
            self._tree.reap(self._child.pid)
            if self._child.pid in self._tree.returncodes:
                return None
            if self._wall_left() <= 0:
                return "time"
            if time.monotonic() >= next_sample:
                cost = time.thread_time()
                self._sample()
                if stop := self._passed_limit():
                    return stop
                self._last_good_sample = (now := self._now()).wall
                self._plans.look(now)
                next_sample = time.monotonic() + max(self._pause(), min(4 * (time.thread_time() - cost), 0.2))

    def _sample(self) -> None:
        readings = self._tree.readings()
        self._cpu.count(readings)
        self._memory.count(readings)
        self._pid_file.note(readings)

    def _wait(self, others: list[int], seconds: float) -> list[int]:
        ready = select.select([*self._sinks, *others], [], [], max(seconds, 0))[0]
        for descriptor in ready:
            if descriptor in self._sinks:
                if chunk := os.read(descriptor, 2**20):
                    self._sinks[descriptor](chunk)
                else:
                    del self._sinks[descriptor]
                    os.close(descriptor)
        return ready

    def _pause(self) -> float:
        """Samples come often in a short run and near a limit, and seldom enough otherwise to cost nothing."""
        now, job = self._now(), self._job
        pauses = [0 if self._memory.growing else _LONGEST_PAUSE, now.wall / 20]
        if job.cpu_seconds:
            pauses.append((job.cpu_seconds - now.cpu) / _CORES)
        if job.memory_bytes:
            pauses.append(max((job.memory_bytes - self._memory.resident) / _BYTES_A_SECOND, 0.01))
        return max(min(pauses), _SHORTEST_PAUSE)

    def _now(self) -> Clocks:
        return Clocks(time.monotonic() - self._started, max(self._cpu.seconds - self._cpu_before, 0))

    @property
    def _starting(self) -> bool:
        return self._job.engine is not None and self._base_bytes is None

    def _wall_left(self) -> float:
        limit = ENGINE_START_SECONDS if self._starting else self._job.wall_seconds
        return limit - self._now().wall if limit else _LONGEST_PAUSE

    def _passed_limit(self) -> Stop | None:
        if self._job.memory_bytes and self._memory.peak > self._job.memory_bytes:
            return "memory"
        if self._job.cpu_seconds and not self._starting and self._now().cpu >= self._job.cpu_seconds:
            return "time"
        return None

    def _take_stdout(self, chunk: bytes) -> None:
        assert self._stdout
        self._output.add(chunk)
        self._stdout.add(chunk)
        now, marks = self._now(), self._stdout_marks
        if len(marks) > 1 and now.wall - marks[-2][1].wall < max(_SHORTEST_PAUSE, now.wall / 1000):
            marks.pop()
        marks.append((self._stdout.size, now))

    def _take_report(self, chunk: bytes) -> None:
        """An engine's first line says that its imports are done: the clocks and its resident size at that time."""
        self._reports += chunk
        if self._starting and b"\n" in self._reports:
            line, _, self._reports = self._reports.partition(b"\n")
            self._started, self._cpu_before, base = map(float, line.split())
            self._base_bytes, self._last_good_sample = int(base), 0.0
            self._plans = PlanWatch(self._job, self._paths.work_dir, self._started)

    def _conclude(self, stop: Stop | None) -> RunMeasurement:
        ended = time.monotonic()
        if anyone_left := self._tree.reap(self._child.pid):
            # Frozen, it can write nothing more while the state at the limit is recorded.
            self._tree.signal(signal.SIGSTOP)
            self._sample()
        else:
            self._cpu.count([])
            self._memory.settle()
        self._drain()
        moment = self._now()._replace(wall=ended - self._started)
        stop = stop or self._passed_limit() or ("time" if 0 < self._job.wall_seconds < moment.wall else None)
        self._plans.look(moment, last=True)
        marks = [(size, min(mark, moment)) for size, mark in self._stdout_marks]
        ending = RunMeasurement(
            moment=moment,
            peak_bytes=max(self._memory.peak, self._base_bytes or 0),
            base_bytes=self._base_bytes,
            returncode=self._tree.returncodes.get(self._child.pid),
            stop=stop,
            snapshots=[seen for seen in self._plans.snapshots() if self._in_time(seen.moment, stop)],
            output_bytes=self._output.size,
            stdout_marks=[(size, mark) for size, mark in marks if self._in_time(mark, stop)],
            reports=bytes(self._reports),
            whole_tree=not isinstance(self._tree, PortableTree),
        )
        if anyone_left:
            self._terminate()
        return ending

    def _in_time(self, moment: Clocks, stop: Stop | None) -> bool:
        if stop == "memory":
            return moment.wall <= self._last_good_sample
        return not (0 < self._job.wall_seconds < moment.wall or 0 < self._job.cpu_seconds < moment.cpu)

    def _terminate(self) -> None:
        self._tree.signal(signal.SIGTERM)
        self._tree.signal(signal.SIGCONT)
        deadline = time.monotonic() + _GRACE_SECONDS
        while self._tree.reap() and time.monotonic() < deadline:
            self._wait([], 0.002)
        self._tree.kill()
        self._drain()

    def _drain(self) -> None:
        # A pipe holds a megabyte at most, which one read takes. Reading on could follow a writer for ever.
        self._wait([], 0)
        for spool in filter(None, (self._output, self._stdout)):
            spool.flush()
