"""Long lists, cut short for a message."""

from collections.abc import Sequence


def first_few(items: Sequence[str], most: int, separator: str = ", ") -> str:
    """The first items in one line, as in "a, b and 3 more"."""
    shown = separator.join(items[:most])
    if len(items) <= most:
        return shown
    return f"{shown} and {len(items) - most} more"


def first_lines(lines: Sequence[str], most: int | None, hint: str = "") -> list[str]:
    """The first lines, and then one that counts the rest. `hint` says where to find those."""
    if most is None or len(lines) <= most:
        return list(lines)
    return [*lines[:most], f"... and {len(lines) - most} more{hint}"]
