"""The patterns that read statistics from a planner's output."""

import re
from collections.abc import Mapping
from typing import Literal

import msgspec

Take = Literal["first", "last", "sum", "min", "max", "count"]


class Pattern(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A regular expression with one group, and what to make of its matches. `count` needs no group."""

    regex: str
    take: Take = "last"


def spelled_out(pattern: str | Pattern) -> Pattern:
    """The pattern in its long form. A bare expression stands for its last match."""
    return Pattern(pattern) if isinstance(pattern, str) else pattern


def pattern_mistake(patterns: Mapping[str, str | Pattern]) -> str | None:
    """What is wrong with the first faulty pattern, after its place in the file."""
    for name, written in patterns.items():
        pattern = spelled_out(written)
        mistake = regex_mistake(pattern.regex)
        if mistake:
            return f"patterns.{name}: {mistake}"
        groups = re.compile(pattern.regex).groups
        if groups != 1 and pattern.take != "count":
            return (
                f"patterns.{name}: '{pattern.regex}' has {groups} groups. "
                "Put exactly one, in brackets, around the value."
            )
    return None


def regex_mistake(regex: str) -> str | None:
    """Why the text is no regular expression, if it is none."""
    try:
        re.compile(regex)
    except (re.error, OverflowError, RecursionError) as error:
        return f"'{regex}' is not a regular expression ({error})."
    return None
