"""Finds a sandbox's tasks where they are now."""

import os
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.experiment.details import TaskSettings
from pytest_plannerbench.experiment.loading import load_details
from pytest_plannerbench.experiment.task import Task
from pytest_plannerbench.results.manifest import Manifest
from pytest_plannerbench.results.sandbox import Sandbox
from pytest_plannerbench.running.fingerprint import (
    task_digest,
)


def with_moved_tasks(manifest: Manifest, suites: Sequence[str], exp_dir: str | None) -> Manifest:
    """The manifest with the paths that its tasks have in these suites, or in the experiment's if theirs are gone."""
    if not suites and (not exp_dir or any_exists(manifest.tasks)):
        return manifest
    from pytest_plannerbench.experiment.selection import find_tasks

    folders = tuple(suites) or tuple(filter(_is_there, load_details(exp_dir or "").tasks.dirs))
    by_name: dict[tuple[str, str], list[Task]] = {}
    for task in find_tasks(TaskSettings(dirs=folders))[0] if folders else ():
        by_name.setdefault((task.domain, task.instance), []).append(task)
    tasks = [_moved(task, by_name.get((task.domain, task.instance), []), manifest) for task in manifest.tasks]
    if suites and not any((task.domain, task.instance) in by_name for task in tasks):
        raise UserError(f"--tasks-dir: {', '.join(suites)} holds none of the sandbox's tasks. Name their folder.")
    return replace(manifest, tasks=tasks)


def _is_there(suite: str) -> bool:
    return os.path.isdir(suite) or os.path.isdir(suite.partition("=")[2])


def any_exists(tasks: Iterable[Task]) -> bool:
    return any(os.path.isfile(task.problem_file) for task in tasks)


def _moved(task: Task, namesakes: list[Task], manifest: Manifest) -> Task:
    """The task with the files of the namesake that has its text, or else its id."""
    digest = manifest.digests and manifest.digests.tasks.get(task.task_id)
    same_id = [each for each in namesakes if each.task_id == task.task_id]
    same_text = (each for each in [*same_id, *namesakes] if not digest or task_digest(each) == digest)
    found = next(same_text, same_id[0] if same_id else task)
    return replace(task, domain_file=found.domain_file, problem_file=found.problem_file)


def no_task_files(sandbox: Sandbox) -> UserError:
    return UserError(
        f"{sandbox.root}: its task files are not on this machine, so no plan can be validated. "
        "Say where they are with --tasks-dir [LABEL=]PATH."
    )
