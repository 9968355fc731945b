"""Makes candidate tasks, and refuses those that are less well formed than the original."""

from collections.abc import Callable
from typing import NamedTuple

from pytest_plannerbench.pddl import PddlError, parse_domain, parse_problem
from pytest_plannerbench.pddl.fit import misfits
from pytest_plannerbench.shrinking.text.requirements import missing_requirements
from pytest_plannerbench.shrinking.text.tree import Node, TaskTree
from pytest_plannerbench.shrinking.trials import TaskFiles

# From a definition to the text of its file.
Layout = Callable[[Node], str]


class Candidate(NamedTuple):
    """A task, as a tree and as the files that a planner gets."""

    tree: TaskTree
    files: TaskFiles


def candidate_of(tree: TaskTree, layout: Layout) -> Candidate:
    return Candidate(tree, TaskFiles(layout(tree.domain).encode(), layout(tree.problem).encode()))


class Standard:
    """How well formed a candidate must be: it may have the flaws of the original, as many IPC tasks have some.

    The edits are meant to keep a task well formed. The validator's reader checks that they did.
    """

    def __init__(self, original: Candidate) -> None:
        self._missing_requirements = missing_requirements(original.tree)
        self._misfits = _misfits(original.files)

    def is_met_by(self, candidate: Candidate) -> bool:
        if not missing_requirements(candidate.tree) <= self._missing_requirements:
            return False
        if self._misfits is None:
            return True
        found = _misfits(candidate.files)
        # A misfit names types, which may have given way to others.
        return found is not None and len(found) <= len(self._misfits)


def _misfits(files: TaskFiles) -> list[str] | None:
    """What a strict reader would refuse in the task, or None if not even a lenient one can read it."""
    try:
        domain = parse_domain(files.domain.decode())
        return misfits(domain, parse_problem(files.problem.decode(), domain))
    except PddlError:
        return None
