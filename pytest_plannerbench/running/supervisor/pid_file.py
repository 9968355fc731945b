"""A list on disk of a run's processes, so that they can be ended even if the supervisor and its guardian both die."""

import os
import signal
from contextlib import suppress

from pytest_plannerbench.running.supervisor.disk_watch import is_for_lack_of_room
from pytest_plannerbench.running.supervisor.procfs import start_time
from pytest_plannerbench.running.supervisor.tree import ProcessSample


class PidFile:
    """Adds a line with the id and the start time of each process, when it is first seen."""

    def __init__(self, path: str, first: int) -> None:
        self._path = path
        # The kernel ends the first process with the supervisor, so a planner that starts no other needs no list.
        self._listed = {first}

    def note(self, samples: list[ProcessSample]) -> None:
        living = {sample.pid for sample in samples}
        start_times = {pid: start_time(pid) for pid in living - self._listed}
        lines = [f"{pid} {started}\n" for pid, started in start_times.items() if started]
        try:
            if lines:
                with open(self._path, "a") as file:
                    file.writelines(lines)
        except OSError as error:
            if is_for_lack_of_room(error):
                return  # the next sample tries again
            raise
        self._listed = living


def kill_listed(path: str) -> None:
    """Kill the listed processes that still live; never one that only reuses an id, here or on another machine."""
    with suppress(FileNotFoundError, NotADirectoryError), open(path) as file:
        for line in file:
            pid, _, started = line.strip().partition(" ")
            if pid.isdigit() and start_time(int(pid)) == started:
                with suppress(ProcessLookupError, PermissionError):
                    os.kill(int(pid), signal.SIGKILL)
