"""A list on disk of a run's processes, so that they can be ended even if the supervisor and its guardian both die."""

import os
import signal
from contextlib import suppress

from pytest_plannerbench.running.supervisor.tree import Reading, start_time


class PidFile:
    def __init__(self, path: str, first: int) -> None:
        self._path = path
        # The kernel ends the first process with its parent, so a planner that starts no other needs no list.
        self._listed = {first}

    def note(self, readings: list[Reading]) -> None:
        new = [reading.pid for reading in readings if reading.pid not in self._listed]
        self._listed = {reading.pid for reading in readings}
        if lines := [f"{pid} {started}\n" for pid in new if (started := start_time(pid))]:
            with open(self._path, "a") as file:
                file.writelines(lines)


def kill_listed(path: str) -> None:
    """Never a process that only reuses an id, here or on another machine."""
    with suppress(FileNotFoundError, NotADirectoryError), open(path) as file:
        for pid, _, started in (line.strip().partition(" ") for line in file):
            if pid.isdigit() and start_time(int(pid)) == started:
                with suppress(ProcessLookupError, PermissionError):
                    os.kill(int(pid), signal.SIGKILL)
