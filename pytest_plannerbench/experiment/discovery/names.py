"""What file names say: their order, and which domain file goes with which problem."""

import re
from collections.abc import Iterable

EXTENSIONS = (".pddl", ".hddl")
_NUMBER = re.compile(r"([0-9]+)")
_WORD = re.compile(r"[0-9]+|[^\W0-9_]+")
_ROLES = frozenset({"domain", "dom", "problem"})
_FILLERS = frozenset({"d", "p", "pb", "prob", "pfile", "inst", "instance", "task"})

Words = tuple[str | int, ...]


def natural_key(name: str) -> tuple[list[str | int], str]:
    """Sorts p2 before p10. Text and numbers alternate in the list, so like is always compared with like."""
    parts: list[str | int] = _NUMBER.split(name.lower())
    parts[1::2] = map(int, parts[1::2])
    return parts, name


def stem(name: str) -> str:
    """The name without its extension; `pfile1.5` has none."""
    before, _, extension = name.rpartition(".")
    return before if before and extension.isalpha() else name


def words(name: str) -> Words:
    """What a name says besides the file's role: `p01-domain.pddl` and `p1.pddl` both give ("p", 1)."""
    found = _WORD.findall(stem(name).lower())
    return tuple(int(word) if word.isdecimal() else word for word in found if word not in _ROLES)


def without_filler(key: Words) -> Words:
    """Makes `domain-3`, `d03`, `instance-3` and `p03` alike."""
    return key[1:] if key and key[0] in _FILLERS else key


def shape(key: Words) -> Words:
    """The same for all names of one numbered series."""
    return tuple(0 if isinstance(word, int) else word for word in key)


def listed(names: Iterable[str], most: int | None = None) -> str:
    ordered = sorted(names, key=natural_key)
    if most is None or len(ordered) <= most:
        return ", ".join(ordered)
    return f"{', '.join(ordered[:most])} and {len(ordered) - most} more"
