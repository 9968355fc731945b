"""Matches the paths of a submission against the entries of `allow`: files, globs and whole folders."""

from collections.abc import Sequence
from fnmatch import fnmatchcase


def is_allowed(name: str, allow: Sequence[str]) -> bool:
    """Whether the path is allowed as it is spelled."""
    return any(_matches(name.split("/"), entry.split("/")) for entry in allow)


def leads_to_allowed(name: str, allow: Sequence[str]) -> bool:
    """Whether a folder of this path could hold an allowed file. Entries with `**`, which fit any, are left out."""
    return any(_matches(name.split("/"), entry.split("/"), partly=True) for entry in allow if "**" not in entry)


def allowed_spelling(name: str, allow: Sequence[str]) -> str | None:
    """The path in the letter case that `allow` has, or None if it has none or several."""
    if is_allowed(name, allow):
        return name
    spellings = set()
    for entry in allow:
        parts = name.split("/")
        for place, (part, wanted) in enumerate(zip(parts, entry.split("/"), strict=False)):
            if part.casefold() == wanted.casefold():
                parts[place] = wanted
        if _matches(parts, entry.split("/")):
            spellings.add("/".join(parts))
    return spellings.pop() if len(spellings) == 1 else None


def _matches(parts: list[str], pattern: list[str], *, partly: bool = False) -> bool:
    """Whether the pattern fits the path or a folder above it. With `partly`, a folder on the way to a match fits."""
    if not pattern or not parts:
        return not pattern or partly
    if pattern[0] == "**":
        return any(_matches(parts[skipped:], pattern[1:], partly=partly) for skipped in range(len(parts) + 1))
    same = parts[0] == pattern[0] or fnmatchcase(parts[0], pattern[0])
    return same and _matches(parts[1:], pattern[1:], partly=partly)
