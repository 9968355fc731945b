"""Copies the tasks into a bundle, each suite into a folder of its own."""

import os
from collections.abc import Mapping
from itertools import count
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from pytest_plannerbench.common.files import is_utf8, safe_name, write_atomically
from pytest_plannerbench.common.progress import with_progress
from pytest_plannerbench.experiment.task import Task
from pytest_plannerbench.publishing.anonymity.files import anonymous_task
from pytest_plannerbench.publishing.anonymity.scrubber import Scrubber
from pytest_plannerbench.publishing.layout import TASKS_FOLDER, stays_inside
from pytest_plannerbench.publishing.packing.sources import suite_folder
from pytest_plannerbench.running.fingerprint import task_digest


class TaskCopy(NamedTuple):
    """A task's files by their names in the bundle, and its digest before and after its comments were scrubbed."""

    domain_file: str
    problem_file: str
    old_digest: str
    new_digest: str


def copy_tasks(tasks: Mapping[str, Task], root: Path, scrubber: Scrubber | None) -> dict[str, TaskCopy]:
    """Write the tasks' files below the bundle's folder, and return the copies by task id."""
    names: dict[str, str] = {}
    taken: set[str] = set()
    copies = {}
    for task in with_progress(list(tasks.values()), "copying tasks"):
        for path in (task.domain_file, task.problem_file):
            if path not in names:
                names[path] = free_name(_name_of(path, task), taken)
                content = Path(path).read_bytes()
                write_atomically(root / names[path], anonymous_task(content, scrubber) if scrubber else content)
        domain, problem = names[task.domain_file], names[task.problem_file]
        copied = replace(task, domain_file=str(root / domain), problem_file=str(root / problem))
        copies[task.task_id] = TaskCopy(domain, problem, task_digest(task), task_digest(copied))
    return copies


def _name_of(path: str, task: Task) -> str:
    within = path.removeprefix(f"{suite_folder(task)}/")
    if not stays_inside(within) or not is_utf8(within):
        within = safe_name(os.path.basename(path))
    return f"{TASKS_FOLDER}/{safe_name(task.suite or 'tasks')}/{within}"


def free_name(wanted: str, taken: set[str]) -> str:
    """The name, with a number if another file has it in any letter case. It is then taken."""
    stem, suffix = os.path.splitext(wanted)
    numbered = (f"{stem}-{number}{suffix}" for number in count(2))
    name = wanted
    while name.casefold() in taken:
        name = next(numbered)
    taken.add(name.casefold())
    return name


def file_names_of(task_id: str, problem_file: str, copies: Mapping[str, TaskCopy]) -> dict[str, str]:
    """A task's `domain_file` and `problem_file` in the bundle. One that has no copy keeps only its problem's name."""
    copy = copies.get(task_id)
    if copy:
        return {"domain_file": copy.domain_file, "problem_file": copy.problem_file}
    name = os.path.basename(problem_file)
    return {"domain_file": "", "problem_file": name if stays_inside(name) else ""}


def new_digest(task_id: str, digest: str, copies: Mapping[str, TaskCopy]) -> str:
    """What a stored digest of this task becomes. One of another text stays."""
    copy = copies.get(task_id)
    return copy.new_digest if copy and copy.old_digest == digest else digest
