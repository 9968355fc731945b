"""One run, from its start to the last process's end."""

import os
import signal
import time
from collections.abc import Callable

from pytest_plannerbench.running.supervisor.cpu_meter import CpuMeter
from pytest_plannerbench.running.supervisor.delay_meter import DelayMeter
from pytest_plannerbench.running.supervisor.disk_watch import DiskWatch
from pytest_plannerbench.running.supervisor.kernel import exit_descriptor
from pytest_plannerbench.running.supervisor.launch import ENGINE_START_SECONDS, EngineMain, launch
from pytest_plannerbench.running.supervisor.leftovers import remove_folders
from pytest_plannerbench.running.supervisor.memory_meter import MemoryMeter
from pytest_plannerbench.running.supervisor.pid_file import PidFile
from pytest_plannerbench.running.supervisor.plan_watch import PlanWatch
from pytest_plannerbench.running.supervisor.procfs import OwnMemory
from pytest_plannerbench.running.supervisor.protocol import Clocks, Job, RunMeasurement, RunPaths, Stop
from pytest_plannerbench.running.supervisor.streams import Streams
from pytest_plannerbench.running.supervisor.tree import PortableTree, ProcessSample, new_tree

_GRACE_SECONDS = 0.1
_SHORTEST_PAUSE = 0.005
_LONGEST_PAUSE = 0.05
# About the fastest that a program can fill fresh memory.
_BYTES_A_SECOND = 4 * 2**30
_CORES = os.cpu_count() or 1
_MISSED_CHILDREN = (
    "The planner ignores SIGCHLD, so its children's CPU time and memory were only sampled, and may be too low."
)
_BUFFERED_OUTPUT = "This system has no pseudo-terminal, so a plan that the planner had not flushed may be lost."


class Watch:
    """Starts a job when it is made. `run` then samples it until it ends or must be stopped, and kills what is left."""

    def __init__(self, job: Job, paths: RunPaths, own_memory: OwnMemory, engine_main: EngineMain | None) -> None:
        self._job = job
        self._paths = paths
        self._tree = new_tree()
        self._cpu = CpuMeter(self._tree)
        self._delays = DelayMeter()
        self._disk = DiskWatch(paths)
        self._streams = Streams(job, paths, self._disk, self._now)
        # The wall time of the last sample that was within the limits.
        self._last_good_sample = 0.0
        # What an engine's process had used when its imports were done.
        self._cpu_before = 0.0
        self._base_bytes: int | None = None
        self._started = time.monotonic()
        self._plans = PlanWatch(job, paths.work_dir, self._started)
        self._child = launch(job, paths.work_dir, own_memory, engine_main)
        self._memory = MemoryMeter(self._tree, job.memory_bytes, self._child.inherited_bytes)
        self._streams.listen_to(self._child)
        self._pid_file = PidFile(paths.pid_file, self._child.pid)
        self._exit = exit_descriptor(self._child.pid)

    def run(self, session: int, told_to_stop: Callable[[], bool]) -> RunMeasurement:
        """`session` turns readable when the process that asked for the run has gone."""
        try:
            return self._conclude(self._follow(session, told_to_stop))
        finally:
            self._tree.kill()
            self._streams.close()
            if self._exit is not None:
                os.close(self._exit)
            # It refers back to this object, which would keep the plans in memory until the next collection.
            del self._streams

    def _follow(self, session: int, told_to_stop: Callable[[], bool]) -> Stop | None:
        """Sample until the first process ends, or return why the run must be stopped."""
        wakers = [session] if self._exit is None else [session, self._exit]
        next_sample = time.monotonic() + _SHORTEST_PAUSE
        while True:
            ready = self._streams.wait(wakers, min(next_sample - time.monotonic(), self._wall_left()))
            self._notice_engine_start()
            if session in ready or told_to_stop():
                return "outside"
            self._tree.reap(self._child.pid)
            if self._child.pid in self._tree.returncodes:
                return None
            if self._wall_left() <= 0:
                return "time"
            if time.monotonic() < next_sample:
                continue
            began = time.thread_time()
            samples = self._sample()
            stop = self._passed_limit()
            if stop:
                return stop
            now = self._now()
            self._last_good_sample = now.wall
            self._delays.count(samples, now)
            self._plans.look(now)
            self._disk.look()
            # A large tree is sampled less often, so that the supervisor takes little of the machine.
            rest = min(4 * (time.thread_time() - began), 0.2)
            next_sample = time.monotonic() + max(self._pause(), rest)

    def _sample(self) -> list[ProcessSample]:
        samples = self._tree.samples()
        self._cpu.count(samples)
        self._memory.count(samples)
        self._pid_file.note(samples)
        return samples

    def _pause(self) -> float:
        """The time until the next sample. It is short in a short run and near a limit, and otherwise costs nothing."""
        if self._memory.growing or self._cpu.misses_children or self._plans.caught_empty:
            return _SHORTEST_PAUSE
        now = self._now()
        pauses = [_LONGEST_PAUSE, now.wall / 20]
        if self._job.cpu_seconds:
            pauses.append((self._job.cpu_seconds - now.cpu) / _CORES)
        if self._job.memory_bytes:
            pauses.append(max((self._job.memory_bytes - self._memory.resident) / _BYTES_A_SECOND, 0.01))
        return max(min(pauses), _SHORTEST_PAUSE)

    def _now(self) -> Clocks:
        return Clocks(time.monotonic() - self._started, max(self._cpu.seconds - self._cpu_before, 0))

    @property
    def _starting(self) -> bool:
        """Whether an engine is still at its imports."""
        return self._job.engine is not None and self._base_bytes is None

    def _wall_left(self) -> float:
        limit = ENGINE_START_SECONDS if self._starting else self._job.wall_seconds
        return limit - self._now().wall if limit else _LONGEST_PAUSE

    def _passed_limit(self) -> Stop | None:
        if self._job.memory_bytes and self._memory.peak > self._job.memory_bytes:
            return "memory"
        if not self._starting and self._used_up_cpu():
            return "time"
        return None

    def _used_up_cpu(self) -> bool:
        return 0 < self._job.cpu_seconds <= self._now().cpu

    def _notice_engine_start(self) -> None:
        """Start the clocks again at an engine's first report, which gives them and its size when its imports ended."""
        reports = self._streams.reports
        if not self._starting or b"\n" not in reports:
            return
        line_length = reports.index(b"\n") + 1
        started, cpu_before, base_bytes = reports[:line_length].split()
        del reports[:line_length]
        self._started = float(started)
        self._cpu_before = float(cpu_before)
        self._base_bytes = int(base_bytes)
        self._last_good_sample = 0.0
        self._plans = PlanWatch(self._job, self._paths.work_dir, self._started)
        self._delays = DelayMeter()
        self._delays.skip(self._tree.samples())

    def _conclude(self, stop: Stop | None) -> RunMeasurement:
        """Record the state at the end, and then end the processes that are left."""
        ended = time.monotonic()
        anyone_left = self._tree.reap(self._child.pid)
        returncode = self._tree.returncodes.get(self._child.pid)
        samples = []
        if anyone_left:
            # Frozen, it can write nothing more while the state at the limit is recorded.
            self._tree.signal(signal.SIGSTOP)
            samples = self._sample()
        else:
            self._cpu.settle()
            self._memory.count([])
        self._streams.drain()
        self._notice_engine_start()
        moment = Clocks(ended - self._started, self._now().cpu)
        stop = stop or self._passed_limit()
        if stop is None and 0 < self._job.wall_seconds < moment.wall:
            stop = "time"
        self._plans.look(moment, last=True)
        if returncode and not anyone_left:
            self._disk.look_after_failure(self._streams.output.size)
        else:
            self._disk.look()
        peak_bytes = max(self._memory.recorded_peak(), self._base_bytes or 0)
        self._flush_output()
        marks = [(size, min(mark, moment)) for size, mark in self._streams.stdout_marks]
        measurement = RunMeasurement(
            moment=moment,
            peak_bytes=peak_bytes,
            base_bytes=self._base_bytes,
            returncode=returncode,
            stop=stop,
            snapshots=[snapshot for snapshot in self._plans.snapshots() if self._in_time(snapshot.moment, stop)],
            output_bytes=self._streams.output.size,
            stdout_marks=[(size, mark) for size, mark in marks if self._in_time(mark, stop)],
            reports=bytes(self._streams.reports),
            whole_tree=not isinstance(self._tree, PortableTree),
            disturbed=self._disk.disturbance or self._delay(stop, samples, moment),
            caveats=self._caveats(stop),
        )
        if anyone_left:
            self._terminate()
        return measurement

    def _delay(self, stop: Stop | None, samples: list[ProcessSample], moment: Clocks) -> str | None:
        """How the run was held up before it reached a time limit, if it was."""
        if stop != "time" or self._starting:
            return None
        # It is the supervisor that has just suspended them.
        self._delays.count([sample._replace(suspended=False) for sample in samples], moment)
        if self._used_up_cpu():
            # Waiting takes nothing from the CPU clock, and is the very reason to choose that clock.
            return self._delays.pause(self._job.cpu_seconds)
        return self._delays.disturbance(self._job.wall_seconds)

    def _caveats(self, stop: Stop | None) -> tuple[str, ...]:
        caveats = []
        if self._cpu.misses_children:
            caveats.append(_MISSED_CHILDREN)
        if stop and self._child.buffers_stdout:
            caveats.append(_BUFFERED_OUTPUT)
        return tuple(caveats)

    def _in_time(self, moment: Clocks, stop: Stop | None) -> bool:
        """Whether what was written at this moment was written within the limits."""
        if stop == "memory":
            return moment.wall <= self._last_good_sample
        return not (0 < self._job.wall_seconds < moment.wall or 0 < self._job.cpu_seconds < moment.cpu)

    def _flush_output(self) -> None:
        """Complete the log. If the disk was too full for it, the run's files make way first."""
        if self._streams.met_full_disk():
            self._disk.note("the disk of its log was full")
            self._tree.kill()
            remove_folders(self._paths)
        self._streams.flush()

    def _terminate(self) -> None:
        self._tree.signal(signal.SIGTERM)
        self._tree.signal(signal.SIGCONT)
        deadline = time.monotonic() + _GRACE_SECONDS
        while self._tree.reap() and time.monotonic() < deadline:
            self._streams.wait([], 0.002)
        self._tree.kill()
        self._streams.drain()
        self._flush_output()
