"""The patterns that read statistics from a planner's output."""

from typing import Literal

import msgspec

Take = Literal["first", "last", "sum", "min", "max", "count"]


class Pattern(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A regular expression with one group, and what to make of its matches."""

    regex: str
    take: Take = "last"


def spelled_out(pattern: str | Pattern) -> Pattern:
    """A bare expression stands for its last match."""
    return Pattern(pattern) if isinstance(pattern, str) else pattern
