"""Runs that have begun and not ended. Each has a marker in `running/`: its result, should it be killed."""

import os
import time
from functools import cache

from pytest_plannerbench.results.result import Result

# Beyond its wall limit, a run may need this long to start its engine and to validate its plans.
_ALLOWANCE_SECONDS = 600


@cache
def pid_namespace() -> int | None:
    """The number of this process's PID namespace, on Linux. Containers can share a host name, but not their pids."""
    try:
        return os.stat("/proc/self/ns/pid").st_ino
    except FileNotFoundError:
        return None


def is_running(marker: Result) -> bool:
    """Whether the run goes on. Where its process cannot be seen, it counts as killed once its limit has long passed."""
    if _can_see_process(marker):
        return _process_lives(marker)
    limit = marker.limits.wall_seconds
    return not limit or time.time() < marker.run.started + limit + _ALLOWANCE_SECONDS


def _can_see_process(marker: Result) -> bool:
    # A marker of format 1 names no namespace.
    return marker.run.host == os.uname().nodename and marker.run.pid_namespace in (None, pid_namespace())


def _process_lives(marker: Result) -> bool:
    import psutil

    try:
        process = psutil.Process(marker.run.pid)
        # A process that is younger than the run only reuses its id. Start times are good to about a second.
        return bool(process.status() != psutil.STATUS_ZOMBIE and process.create_time() < marker.run.started + 5)
    except (psutil.NoSuchProcess, psutil.AccessDenied):
        return False
