"""What a session and its helper processes tell each other."""

import os
import pickle
from typing import Any, Literal, NamedTuple

Stop = Literal["time", "memory", "outside"]


class RunPaths(NamedTuple):
    """A run's files, sent before any of them exists, so that whoever survives can put them in order."""

    marker: str
    output: str
    stdout: str
    work_dir: str
    temp_dir: str
    keep_work_dir: bool
    result: str
    log: str
    interrupted: str
    # A temporary folder of the session's, which nobody else would remove if the session died.
    scratch: str | None = None

    @property
    def pid_file(self) -> str:
        return self.marker.removesuffix(".json") + ".pids"


class Job(NamedTuple):
    """What to run, under which limits, and where its plans appear."""

    # Exactly one of these: a program to execute, or a request for the Unified Planning adapter.
    argv: list[str] | None
    engine: dict[str, Any] | None
    env: dict[str, str]
    # Zero means no limit.
    wall_seconds: float
    cpu_seconds: float
    memory_bytes: int
    # Relative to the working directory. A match of the regular expression there is a plan file too.
    plan_globs: tuple[str, ...] = ()
    plan_names: str = ""
    capture_stdout: bool = False
    # The only CPUs that it may use; if there are none, it is not pinned.
    cpus: tuple[int, ...] = ()


class Clocks(NamedTuple):
    """Both clocks, counted from the planner's start."""

    wall: float
    cpu: float


class PlanSnapshot(NamedTuple):
    """A plan file's content, and when it was written."""

    moment: Clocks
    content: bytes
    # Whether the planner later put something else in its place.
    replaced: bool = False


class RunMeasurement(NamedTuple):
    """What was measured; none of it rests on the planner's word but `reports`."""

    moment: Clocks
    peak_bytes: int
    # What an engine's process held before it began.
    base_bytes: int | None
    # Negative for a signal; None where the supervisor stopped it.
    returncode: int | None
    stop: Stop | None
    snapshots: list[PlanSnapshot]
    # How much of the output came before the stop.
    output_bytes: int
    # When captured standard output reached each size.
    stdout_marks: list[tuple[int, Clocks]]
    # The adapter's messages, a JSON object a line.
    reports: bytes
    whole_tree: bool
    # Why the run says nothing about the planner, as when it waited for a core until its limit.
    disturbed: str | None = None
    # Sentences on measurements that may be too low or too high.
    caveats: tuple[str, ...] = ()


def send(descriptor: int, message: object) -> None:
    body = pickle.dumps(message)
    write_all(descriptor, len(body).to_bytes(8) + body)


def write_all(descriptor: int, data: bytes) -> None:
    rest = memoryview(data)
    while rest:
        rest = rest[os.write(descriptor, rest) :]


def receive(descriptor: int) -> Any:
    """The next message. Nothing is read ahead, so `select` tells the truth about what follows."""
    size = int.from_bytes(_read_exactly(descriptor, 8))
    return pickle.loads(_read_exactly(descriptor, size))


def _read_exactly(descriptor: int, size: int) -> bytearray:
    data = bytearray()
    while len(data) < size:
        chunk = os.read(descriptor, min(size - len(data), 2**20))
        if not chunk:
            raise EOFError
        data += chunk
    return data
