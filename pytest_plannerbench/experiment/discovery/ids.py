"""Gives tasks their ids: a task's own path, with the parts that say nothing left off."""

import os
from typing import NamedTuple

from pytest_plannerbench.experiment.discovery.layout import home_of, is_instance_folder
from pytest_plannerbench.experiment.discovery.names import natural_key, stem
from pytest_plannerbench.experiment.discovery.walk import Folder, PddlFile
from pytest_plannerbench.experiment.task import Task, Track


class TaskFiles(NamedTuple):
    """A problem that has found its domain file."""

    folder: Folder
    problem: PddlFile
    domain: PddlFile
    ipc: str | None


class Place(NamedTuple):
    """What a folder contributes to the names of its tasks."""

    domain: str
    # `suite:folder`, the start of each id.
    domain_id: str
    # The way from the domain's folder to this one, such as `easy/`.
    subfolder: str
    # The instance's name, where the folder gives it.
    instance: str | None


def domain_id(task: Task) -> str:
    """`suite:folder`, which tells apart domains of one name, such as those of two IPC years."""
    return task.task_id.rpartition(":")[0]


def place_of(folder: Folder, label: str, root: Folder) -> Place:
    """The place of a folder within the suite `label`."""
    home = home_of(folder)
    home_id = f"{_escaped(label)}:{_escaped(_within(root, home.path) or home.name)}"
    if is_instance_folder(folder):
        return Place(home.name, home_id, "", folder.name)
    below = [part for part in _within(home, folder.path).split(os.sep) if part]
    if below and below[0].lower() == "instances":
        del below[0]
    return Place(home.name, home_id, "".join(f"{part}/" for part in below), None)


def named_tasks(label: str, root: Folder, found: list[TaskFiles], tracks: dict[str, Track]) -> list[Task]:
    """The tasks, in natural order. `tracks` goes by the domain file's path."""
    places = {folder: place_of(folder, label, root) for folder in {files.folder for files in found}}
    # By domain and by id, each task after the name that it is sorted by.
    by_domain: dict[str, dict[str, tuple[str, Task]]] = {}
    # Only p1.pddl beside instances/p1.pddl or p1.PDDL can want the same id. The shallower file keeps it.
    for folder, problem, domain, ipc in sorted(found, key=lambda files: files.problem.path.count(os.sep)):
        place = places[folder]
        instance = place.instance or stem(problem.name)
        path = _within(root, problem.path)
        named = by_domain.setdefault(place.domain_id, {})
        task_id = f"{place.domain_id}:{_escaped(place.subfolder + instance)}"
        if task_id in named:
            task_id = f"{place.domain_id}:./{_escaped(path)}"
        task = Task(task_id, label, place.domain, instance, tracks[domain.path], ipc, domain.path, problem.path, path)
        named[task_id] = place.subfolder + instance, task
    tasks = []
    for name in sorted(by_domain, key=natural_key):
        in_order = sorted(by_domain[name].values(), key=lambda entry: natural_key(entry[0]))
        tasks += [task for _, task in in_order]
    return tasks


def _within(folder: Folder, path: str) -> str:
    """The part of the path below the folder."""
    return path[len(folder.path) :].lstrip(os.sep)


def _escaped(part: str) -> str:
    """The part without colons, which separate the parts of an id. Two of them would also split a pytest node id."""
    return part.replace("%", "%25").replace(":", "%3A")
