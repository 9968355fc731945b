"""Finds the tasks of a benchmark set that are the same up to the names of their objects."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field

from msgspec import structs

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.equivalence.isomorphism import Structure, find_isomorphism, outline
from pytest_plannerbench.equivalence.structures import written_structure
from pytest_plannerbench.experiment.task import Task
from pytest_plannerbench.pddl import Domain, read_domain, read_problem
from pytest_plannerbench.solving.budget import Budget, OutOfStepsError

_STEPS = 100_000_000


@dataclass
class Duplicates:
    """The groups of tasks that are the same, and what could not be compared."""

    # Each has two tasks or more, in the order in which they were given.
    groups: list[list[Task]] = field(default_factory=list)
    # Tasks and pairs about which nothing could be proved.
    notes: list[str] = field(default_factory=list)


def find_duplicates(tasks: Sequence[Task]) -> Duplicates:
    """Group the tasks that have the same domain, apart from its name, and problems that a renaming makes equal."""
    found = Duplicates()
    for domain, members in _by_domain(tasks, found.notes):
        if len(members) < 2:
            continue
        alike: dict[Hashable, list[Task]] = defaultdict(list)
        for task in members:
            try:
                alike[outline(_structure(domain, task))].append(task)
            except UserError as error:
                found.notes.append(f"{task.task_id} was not compared: {error}")
        for suspects in alike.values():
            if len(suspects) > 1:
                found.groups += [group for group in _classes(domain, suspects, found.notes) if len(group) > 1]
    return found


def _by_domain(tasks: Sequence[Task], notes: list[str]) -> list[tuple[Domain, list[Task]]]:
    """The tasks of each distinct domain, whichever files it stands in."""
    classes: dict[Hashable, list[tuple[Domain, list[Task]]]] = defaultdict(list)
    by_file: dict[str, list[Task]] = defaultdict(list)
    for task in tasks:
        by_file[task.domain_file].append(task)
    for file, members in by_file.items():
        try:
            domain = structs.replace(read_domain(file), name="", requirements=frozenset())
        except UserError as error:
            notes.append(f"the {len(members)} task(s) of a domain were not compared: {error}")
            continue
        similar = classes[frozenset(domain.actions), frozenset(domain.predicates)]
        same = next((known for other, known in similar if other == domain), None)
        if same:
            same += members
        else:
            similar.append((domain, members))
    return [entry for similar in classes.values() for entry in similar]


def _structure(domain: Domain, task: Task) -> Structure:
    problem = read_problem(task.problem_file, domain)
    unread = domain.unsupported + problem.unsupported
    if unread:
        raise UserError(f"the reader has no model of {unread[0]}.")
    return written_structure(domain, problem)


def _classes(domain: Domain, tasks: list[Task], notes: list[str]) -> list[list[Task]]:
    """The tasks in classes of isomorphic ones.

    Their structures are made again here, since those of a whole benchmark set would not fit in memory.
    """
    classes: list[tuple[Structure, list[Task]]] = []
    for task in tasks:
        structure = _structure(domain, task)
        for known, members in classes:
            try:
                if find_isomorphism(known, structure, Budget(_STEPS)) is not None:
                    members.append(task)
                    break
            except OutOfStepsError:
                notes.append(f"the steps ran out while comparing {members[0].task_id} and {task.task_id}.")
        else:
            classes.append((structure, [task]))
    return [members for _, members in classes]
