"""Starts the planner's first process."""

import math
import os
import resource
import signal
import sys
import tty
from collections.abc import Callable, Collection
from typing import Any, NamedTuple, NoReturn

from pytest_plannerbench.running.supervisor.kernel import can_take_along, die_with_parent, take_along
from pytest_plannerbench.running.supervisor.procfs import OwnMemory
from pytest_plannerbench.running.supervisor.protocol import Job

# Takes a job's `engine` request and a descriptor to report on.
EngineMain = Callable[[dict[str, Any], int], None]

# An engine's imports are not charged to it, so they have a limit of their own.
ENGINE_START_SECONDS = 300
# The supervisor takes these for a request to stop.
STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGQUIT, signal.SIGUSR1)
_CORES = os.cpu_count() or 1
# Address space that programs set aside and never touch. Thread pools and BLAS take some for each core.
_RESERVED_BYTES = (512 + 64 * _CORES) * 2**20
# These ask a program that writes to a terminal for plain text all the same.
_PLAIN_TERMINAL = {"TERM": "dumb", "NO_COLOR": "1"}


class Child(NamedTuple):
    """The planner's first process, and the descriptors on which the supervisor reads from it."""

    pid: int
    # Standard error, and standard output unless that is captured.
    output: int
    stdout: int | None
    reports: int | None
    # Whether captured standard output is only a pipe.
    buffers_stdout: bool
    # The supervisor's memory with which the kernel starts the process's high-water mark.
    inherited_bytes: int


def launch(job: Job, work_dir: str, own_memory: OwnMemory, engine_main: EngineMain | None) -> Child:
    """Start the job in a session of its own."""
    rlimits = _rlimits(job, own_memory.data)
    output, their_output = os.pipe()
    stdout, their_stdout = None, their_output
    reports, their_reports = None, their_output
    if job.capture_stdout:
        stdout, their_stdout = _open_terminal()
        job = job._replace(env=job.env | _PLAIN_TERMINAL)
    if job.engine is not None:
        reports, their_reports = os.pipe()
    pid = _spawn(job, work_dir, rlimits, their_stdout, their_output)
    inherited_bytes = own_memory.peak_resident
    if pid is None:
        inherited_bytes = own_memory.anonymous
        pid = os.fork()
        if pid == 0:
            _become_planner(job, work_dir, rlimits, engine_main, their_stdout, their_output, their_reports)
    for descriptor in {their_output, their_stdout, their_reports}:
        os.close(descriptor)
    buffers_stdout = stdout is not None and not os.isatty(stdout)
    return Child(pid, output, stdout, reports, buffers_stdout, inherited_bytes)


def _open_terminal() -> tuple[int, int]:
    """A pseudo-terminal that passes bytes on as they are: the end to read, and the end to write.

    To a pipe, C and Python write only when a buffer is full, so a plan could be lost at the limit. To a terminal they
    write each line at once.
    """
    try:
        ours, theirs = os.openpty()
    except OSError:  # a container without /dev/pts; the result says so
        return os.pipe()
    tty.setraw(theirs)
    return ours, theirs


def _spawn(job: Job, work_dir: str, rlimits: dict[int, tuple[int, int]], stdout: int, stderr: int) -> int | None:
    """Start a program without copying this process, which takes longer than a small planner. None if that cannot be.

    Nothing can be done in the child, so the supervisor takes on its folder, CPUs and rlimits for a moment.
    """
    if not job.argv or not can_take_along() or not os.access(".", os.X_OK):
        return None
    redirections = [(os.POSIX_SPAWN_DUP2, stdout, 1), (os.POSIX_SPAWN_DUP2, stderr, 2)]
    own_folder = os.open(".", os.O_PATH)
    own_cpus = os.sched_getaffinity(0)
    own_rlimits = {kind: resource.getrlimit(kind) for kind in rlimits}
    try:
        _take_on(work_dir, job.cpus, rlimits)
        pid = os.posix_spawn(job.argv[0], job.argv, job.env, file_actions=redirections, setsid=True)
    except NotImplementedError:  # a C library that cannot start a session this way
        return None
    except (OSError, ValueError):
        return None  # a forked child fails in the same way, and can say so in the run's log
    finally:
        _take_on(own_folder, own_cpus if job.cpus else (), own_rlimits)
        os.close(own_folder)
    take_along(pid)
    return pid


def _become_planner(
    job: Job,
    work_dir: str,
    rlimits: dict[int, tuple[int, int]],
    engine_main: EngineMain | None,
    stdout: int,
    stderr: int,
    reports: int,
) -> NoReturn:
    code = 127
    try:
        os.setsid()
        die_with_parent()
        os.dup2(stdout, 1)
        os.dup2(stderr, 2)
        _take_on(work_dir, job.cpus, rlimits)
        if job.argv:
            # This also puts back the default for every signal that the supervisor handles.
            os.execve(job.argv[0], job.argv, job.env)
        elif engine_main and job.engine:
            for number in (*STOP_SIGNALS, signal.SIGXCPU):
                signal.signal(number, signal.SIG_DFL)
            os.environ.clear()
            os.environ.update(job.env)
            engine_main(job.engine, reports)
            code = 0
    except BaseException as error:  # noqa: BLE001 (it goes to the log; this process must never return to the loop)
        if job.argv:
            print(f"plannerbench: cannot start {job.argv[0]}: {error}", file=sys.stderr, flush=True)
        else:
            sys.excepthook(type(error), error, error.__traceback__)
    finally:
        os._exit(code)


def _rlimits(job: Job, own_data_bytes: int) -> dict[int, tuple[int, int]]:
    """Each process's own bounds, soft and hard. They are wide enough to fire only if the supervisor does not.

    RLIMIT_DATA counts what is reserved as well as what is used, and an engine starts with `own_data_bytes` of it.
    Under RLIMIT_AS a JVM would not even start.
    """
    wanted = {resource.RLIMIT_CORE: 0}
    if job.memory_bytes:
        wanted[resource.RLIMIT_DATA] = own_data_bytes + 2 * job.memory_bytes + _RESERVED_BYTES
    seconds = job.cpu_seconds or job.wall_seconds * _CORES
    if seconds:
        spare = 2 if job.argv else ENGINE_START_SECONDS
        wanted[resource.RLIMIT_CPU] = math.ceil(seconds) + spare
    rlimits = {}
    for kind, value in wanted.items():
        soft, hard = resource.getrlimit(kind)
        if soft == resource.RLIM_INFINITY or value < soft:
            # The hard limit stays, since planners' drivers set limits of their own and fail if they cannot.
            rlimits[kind] = (value, hard)
    return rlimits


def _take_on(folder: str | int, cpus: Collection[int], rlimits: dict[int, tuple[int, int]]) -> None:
    """Give this process a working directory, CPUs if any are named, and rlimits."""
    os.chdir(folder)
    if cpus:
        os.sched_setaffinity(0, cpus)
    for kind, bounds in rlimits.items():
        try:
            resource.setrlimit(kind, bounds)
        except ValueError:
            # macOS refuses a memory limit below what it has mapped already. Results from there say "best-effort".
            if sys.platform == "linux":
                raise
