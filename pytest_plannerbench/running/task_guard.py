"""Keeps the earlier text of a task file that changes under a run, and stops the changed one from counting."""

import hashlib
import os
from pathlib import Path
from typing import NamedTuple

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.common.files import shown, write_atomically
from pytest_plannerbench.common.listing import first_lines
from pytest_plannerbench.experiment.task import Task
from pytest_plannerbench.results.sandbox import CHANGED_TASKS_FOLDER
from pytest_plannerbench.running.digests import digest, task_file_digest, text_digest

_MOST_WARNINGS = 5
# Beside the text of a file that has gone, this one holds its path.
_DELETED_FROM = "deleted-from"


class TaskFile(NamedTuple):
    path: str
    content: bytes


class TaskText(NamedTuple):
    """A task's two files as they were when a run began."""

    domain: TaskFile
    problem: TaskFile

    @classmethod
    def of(cls, task: Task) -> "TaskText":
        return cls(_read(task.domain_file), _read(task.problem_file))


def _read(path: str) -> TaskFile:
    try:
        with open(path, "rb", buffering=0) as file:
            return TaskFile(path, file.readall())
    except OSError as error:
        raise UserError(f"{path}: cannot read it ({error.strerror}). Check the path and its permissions.") from error


def keep_if_changed(text: TaskText, sandbox_root: str) -> str | None:
    """Save each file that is no longer as it was, and say so. None if both are unchanged."""
    reasons = []
    for file in dict.fromkeys(text):
        is_readable = os.path.isfile(file.path) and os.access(file.path, os.R_OK)
        present = _read(file.path).content if is_readable else b""
        if present == file.content or text_digest(present) == text_digest(file.content):
            continue
        folder = _folder(sandbox_root, file.path, text_digest(present))
        # Runs that overlap may have seen different earlier texts.
        earlier = hashlib.sha256(file.content).hexdigest()[:8]
        write_atomically(folder / f"{earlier}-{os.path.basename(file.path)}", file.content)
        if not present:
            write_atomically(folder / _DELETED_FROM, os.fsencode(file.path))
        reasons.append(_reason(file.path, folder))
    return " ".join(reasons) or None


def change_of(task: Task, sandbox_root: str) -> str | None:
    """Why the task must not count, if one of its files is as it became under an earlier run."""
    if not os.path.isdir(os.path.join(sandbox_root, CHANGED_TASKS_FOLDER)):
        return None
    for path in (task.domain_file, task.problem_file):
        folder = _folder(sandbox_root, path, task_file_digest(path))
        if folder.is_dir():
            return _reason(path, folder)
    return None


def deleted_tasks(sandbox_root: Path) -> list[str]:
    """A warning for each task file that went under a run and is not back. Its task is simply absent from a sweep."""
    lines = []
    for note in sorted(sandbox_root.glob(f"{CHANGED_TASKS_FOLDER}/*/{_DELETED_FROM}")):
        path = os.fsdecode(note.read_bytes())
        if not (os.path.isfile(path) and os.path.getsize(path)):
            lines.append(
                f"warning: {shown(path)} was deleted or emptied while a planner ran. Its text is in {note.parent}. "
                "Copy that back, or delete that folder to accept the loss."
            )
    return first_lines(lines, _MOST_WARNINGS, f" in {sandbox_root / CHANGED_TASKS_FOLDER}")


def _folder(sandbox_root: str, path: str, changed_digest: str) -> Path:
    """Named after the changed text and the file's name, so that it holds wherever the tasks are moved."""
    name = digest([changed_digest, [os.fsencode(part).hex() for part in Path(path).parts[-2:]]])
    return Path(sandbox_root, CHANGED_TASKS_FOLDER, name)


def _reason(path: str, folder: Path) -> str:
    return (
        f"{path} changed while a planner ran, so no plan for it counts. Its earlier text is in {folder}. "
        "Copy that back, or delete that folder to accept the change."
    )
