"""Controls over processes that only Linux has. Elsewhere they do nothing."""

import ctypes
import os
import signal
import sys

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
