"""Puts imported rows beside those of the sandbox's own sweep.

Imported results are no part of `tasks.json`: no experiment asks for them, so none can drop them or make them stale.
They meet the sweep's tasks by name each time that the sandbox is read, so it does not matter which came first.
"""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from pytest_plannerbench.common.listing import first_few
from pytest_plannerbench.experiment.discovery import domain_id
from pytest_plannerbench.experiment.discovery.names import natural_key
from pytest_plannerbench.experiment.task import Task
from pytest_plannerbench.results.row import Row

# By a domain's name, its folders, of which there are several if suites share the name. In each, the tasks by instance.
_Domains = dict[str, dict[str, dict[str, Task]]]


def join_imported(own: Sequence[Row], imported: Sequence[Row]) -> tuple[list[Row], list[str]]:
    """All the rows, by planner, and notes on how they were joined. The imported rows are changed in place."""
    own_tags = {row.planner for row in own}
    own_tasks = {row.task.task_id: row.task for row in own}
    domains = _by_domain(own_tasks.values())
    foreign = {row.task.task_id: row.task for row in imported}
    in_order = sorted(foreign.values(), key=lambda task: (task.domain, natural_key(task.instance)))
    position = {task.task_id: index for index, task in enumerate(in_order)}
    counterparts = {task.task_id: _counterpart(task, domains) for task in in_order}

    rows = sorted(imported, key=lambda row: (position[row.task.task_id], row.repetition))
    renamed = set()
    for row in rows:
        row.task = counterparts[row.task.task_id]
        if row.planner in own_tags:
            row.planner = f"{row.planner} ({row.imported_from})"
            renamed.add(row.planner)

    notes = []
    if own and imported:
        shared = sum(task.task_id in own_tasks for task in counterparts.values())
        notes.append(
            f"{shared} of the {len(foreign)} imported task(s) have the domain and name of a task that was run here, "
            "and count as that task. Their files could not be compared."
        )
    ambiguous = sorted({task.domain for task in in_order if len(domains.get(task.domain, ())) > 1})
    if ambiguous:
        notes.append(
            f"The imported tasks of {first_few(ambiguous, 5)} stand apart, as several folders here have that name."
        )
    if renamed:
        notes.append(f"Imported planners with the tag of one here are shown as {first_few(sorted(renamed), 5)}.")
    return sorted([*own, *rows], key=lambda row: row.planner), notes


def _by_domain(tasks: Iterable[Task]) -> _Domains:
    domains: _Domains = {}
    for task in tasks:
        folders = domains.setdefault(task.domain, {})
        folders.setdefault(domain_id(task), {})[task.instance] = task
    return domains


def _counterpart(task: Task, domains: _Domains) -> Task:
    """The own task of the same domain and name. A task that was not run here still joins its domain."""
    folders = domains.get(task.domain, {})
    if len(folders) != 1:
        return task
    [(folder, instances)] = folders.items()
    if task.instance in instances:
        return instances[task.instance]
    sibling = next(iter(instances.values()))
    last_part = task.task_id.rpartition(":")[2]
    return replace(task, task_id=f"{folder}:{last_part}", suite=sibling.suite, track=sibling.track, ipc=sibling.ipc)
