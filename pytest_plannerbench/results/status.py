"""How a pair ended."""

from enum import StrEnum


class Status(StrEnum):
    """In the order that tables show them."""

    SOLVED = "SOLVED"
    UNSOLVABLE = "UNSOLVABLE"
    EXHAUSTED = "EXHAUSTED"
    TIMEOUT = "TIMEOUT"
    MEMOUT = "MEMOUT"
    # Only in imported results: the other tool recorded a failure, and no cause.
    UNSOLVED = "UNSOLVED"
    UNVERIFIED = "UNVERIFIED"
    UNSUPPORTED = "UNSUPPORTED"
    INVALID = "INVALID"
    ERROR = "ERROR"
    KILLED = "KILLED"
    # Never stored: a report's word for a pair that was asked for and has no current result.
    MISSING = "MISSING"


# What somebody has to look into, as opposed to a task that was too hard.
FAULTS = frozenset({Status.INVALID, Status.ERROR, Status.KILLED, Status.MISSING})
