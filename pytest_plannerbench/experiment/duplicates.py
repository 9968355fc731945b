"""Finds tasks that are the same text, apart from comments, spacing, letter case and what the files call themselves.

Tasks whose objects have other names need the far slower proof in `equivalence.duplicates`.
"""

import hashlib
import re
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cache

from pytest_plannerbench.common.files import read_text
from pytest_plannerbench.experiment.discovery import domain_id
from pytest_plannerbench.experiment.discovery.heads import without_comments
from pytest_plannerbench.experiment.task import Task

_OWN_NAMES = re.compile(r"\( define \( (domain|problem) [^()]*\)(?: \( :domain [^()]*\))?")


def duplicate_groups(tasks: Sequence[Task]) -> list[list[Task]]:
    """The groups of two or more tasks that are the same, each in the order given."""
    digest = cache(_digest)
    # Each test is slower than the one before it, and sees only the tasks that are still alike.
    groups = _split([list(tasks)], lambda task: digest(task.domain_file))
    groups = _split(groups, lambda task: without_comments(read_text(task.problem_file)).count("("))
    return _split(groups, lambda task: digest(task.problem_file))


def without_duplicates(tasks: list[Task], notes: list[str]) -> list[Task]:
    """The tasks without those that repeat an earlier one. A note for each domain says which went."""
    originals = {copy.task_id: first for first, *copies in duplicate_groups(tasks) for copy in copies}
    dropped: dict[tuple[str, str], list[str]] = {}
    for task in tasks:
        original = originals.get(task.task_id)
        if original:
            equation = f"{task.instance} = {original.instance}"
            dropped.setdefault((domain_id(task), domain_id(original)), []).append(equation)
    for (domain, other), equations in dropped.items():
        notes.append(f"drop-duplicates: left out of {domain}, as they repeat tasks of {other}: {', '.join(equations)}")
    return [task for task in tasks if task.task_id not in originals]


def _split(groups: Iterable[list[Task]], key: Callable[[Task], Hashable]) -> list[list[Task]]:
    """The groups divided by `key`, without the tasks that are then alone."""
    parts = []
    for group in groups:
        by_key: dict[Hashable, list[Task]] = {}
        for task in group:
            by_key.setdefault(key(task), []).append(task)
        parts += [part for part in by_key.values() if len(part) > 1]
    return parts


def _digest(path: str) -> bytes:
    text = without_comments(read_text(path)).lower()
    words = text.replace("(", " ( ").replace(")", " ) ").split()
    nameless = _OWN_NAMES.sub(r"( define \1", " ".join(words))
    return hashlib.sha256(nameless.encode()).digest()
