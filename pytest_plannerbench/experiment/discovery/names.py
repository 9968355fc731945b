"""What file names say: their order, and which domain file goes with which problem."""

import re
from functools import lru_cache

EXTENSIONS = (".pddl", ".hddl")

_NUMBER = re.compile(r"([0-9]+)")
_WORD = re.compile(r"[0-9]+|[^\W0-9_]+")
_ROLES = frozenset({"domain", "dom", "problem"})
_GLUED_ROLE = re.compile(r"(?:domain|problem|dom|prob|instance|pfile)$|^(?:domain|problem|dom|prob)")
_FILLERS = frozenset({"d", "p", "pb", "prob", "pfile", "inst", "instance", "task"})

Words = tuple[str | int, ...]


@lru_cache(maxsize=4096)
def natural_key(name: str) -> tuple[Words, str]:
    """A key that sorts p2 before p10. Text and numbers alternate in it, so like is always compared with like."""
    parts: list[str | int] = _NUMBER.split(name.lower())
    parts[1::2] = map(int, parts[1::2])
    return tuple(parts), name


@lru_cache(maxsize=4096)
def stem(name: str) -> str:
    """The name without its extension; `pfile1.5` has none."""
    before, _, extension = name.rpartition(".")
    return before if before and extension.isalpha() else name


@lru_cache(maxsize=4096)
def words(name: str) -> Words:
    """What a name says besides the file's role: `p01-domain.pddl` and `p1.pddl` both give ("p", 1)."""
    found = _WORD.findall(stem(name).lower())
    return tuple(int(word) if word.isdecimal() else word for word in found if word not in _ROLES)


def without_filler(key: Words) -> Words:
    """The words without a first one that says nothing, so that `domain-3`, `d03`, `instance-3` and `p03` are alike."""
    return key[1:] if key and key[0] in _FILLERS else key


@lru_cache(maxsize=4096)
def without_glued_roles(key: Words) -> Words:
    """The words without a role that is glued to one, so that `satdom01` and `satprob01` are alike."""
    bare = [_GLUED_ROLE.sub("", word) if isinstance(word, str) else word for word in key]
    return without_filler(tuple(word for word in bare if word != ""))


def numbers(key: Words) -> Words:
    """Only the numbers among the words."""
    return tuple(word for word in key if isinstance(word, int))


def shape(key: Words) -> Words:
    """The words with 0 for each number, which is the same for all names of one numbered series."""
    return tuple(0 if isinstance(word, int) else word for word in key)
