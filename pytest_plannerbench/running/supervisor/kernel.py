"""Controls over processes that only Linux has. Elsewhere they do nothing."""

import ctypes
import fcntl
import os
import signal
import sys
from functools import cache

_PR_SET_PDEATHSIG = 1
_PR_SET_CHILD_SUBREAPER = 36
_ZERO = ctypes.c_ulong(0)
_prctl = ctypes.CDLL(None, use_errno=True).prctl if sys.platform == "linux" else None


def adopt_orphans() -> bool:
    """Make descendants that lose their parent children of this process, so that none can slip away."""
    return _control(_PR_SET_CHILD_SUBREAPER, 1)


def die_with_parent(by: int = signal.SIGKILL) -> None:
    """Have the kernel send this process a signal when its parent ends."""
    _control(_PR_SET_PDEATHSIG, by)


def take_along(group: int) -> None:
    """Have the kernel kill a process group when this process ends. It replaces the group that was named before."""
    for descriptor in _tripwire():
        fcntl.fcntl(descriptor, fcntl.F_SETOWN, -group)


def can_take_along() -> bool:
    return bool(_tripwire())


@cache
def _tripwire() -> tuple[int, ...]:
    """A pipe that nothing uses. When this process's death closes one end, the other sends its owner SIGKILL."""
    if sys.platform != "linux":
        return ()
    ends = os.pipe()
    try:
        for descriptor in ends:
            fcntl.fcntl(descriptor, fcntl.F_SETSIG, signal.SIGKILL)
            fcntl.fcntl(descriptor, fcntl.F_SETFL, os.O_ASYNC)
    except OSError:  # a kernel that only imitates Linux
        return ()
    return ends


def _control(option: int, value: int) -> bool:
    if _prctl is None:
        return False
    return bool(_prctl(option, ctypes.c_ulong(value), _ZERO, _ZERO, _ZERO) == 0)


def exit_descriptor(pid: int) -> int | None:
    """A descriptor that turns readable when the process ends, where the kernel has them."""
    try:
        return os.pidfd_open(pid) if hasattr(os, "pidfd_open") else None
    except OSError:  # before Linux 5.3, or refused by a container's filter
        return None
