"""A job's own copy of what it has to run. Nothing changes it, so nothing can shift a job that waits in a queue."""

import hashlib
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from pytest_plannerbench.common.errors import UserError, suggest
from pytest_plannerbench.common.files import write_atomically, writing
from pytest_plannerbench.experiment.details import Settings
from pytest_plannerbench.experiment.pair import Pair
from pytest_plannerbench.results.manifest import MANIFEST_FILE, Manifest, read_manifest
from pytest_plannerbench.results.sandbox import Sandbox

_INI_FILE = "pytest.ini"
_JOBS_FOLDER = "jobs"

# A planner's tag, a task's id and a repetition.
RunName = tuple[str, str, int]


class FrozenJob(NamedTuple):
    """A folder in `jobs/`, and the runs that it lists."""

    directory: Path
    pairs: Sequence[Pair]
    # The experiment, if it has a conftest.py.
    hooks_dir: str | None

    def pytest_arguments(self, sandbox: Sandbox) -> list[str]:
        """The options that run it. With its own ini file, no configuration above it has a say."""
        return [
            f"--exp-dir={self.directory}",
            f"--sandbox-dir={sandbox.root}",
            f"--config-file={self.directory / _INI_FILE}",
            f"--confcutdir={self.hooks_dir}" if self.hooks_dir else "--noconftest",
            "-p",
            "no:cacheprovider",
        ]


def freeze(sandbox: Sandbox, name: str, manifest: Manifest, pairs: Sequence[Pair]) -> FrozenJob:
    """Write a job's folder. It is named after its content, so generating again never changes one."""
    content = msgspec.json.encode(_with_only(manifest, pairs))
    hooks_dir = _hooks_dir(manifest)
    digest = hashlib.sha256(content + os.fsencode(hooks_dir or "")).hexdigest()[:12]
    directory = sandbox.root / _JOBS_FOLDER / f"{name}-{digest}"
    if not (directory / MANIFEST_FILE).is_file():
        write_atomically(directory / _INI_FILE, "[pytest]\n")
        if hooks_dir:
            with writing(str(directory)), suppress(FileExistsError):
                (directory / "experiment").symlink_to(hooks_dir)
        write_atomically(directory / MANIFEST_FILE, content)
    return FrozenJob(directory, pairs, hooks_dir)


def _with_only(manifest: Manifest, pairs: Sequence[Pair]) -> Manifest:
    planners = {pair.planner.tag: pair.planner for pair in pairs}
    tasks = {pair.task.task_id: pair.task for pair in pairs}
    task_ids: dict[str, dict[str, None]] = {tag: {} for tag in planners}
    for pair in pairs:
        task_ids[pair.planner.tag][pair.task.task_id] = None
    return replace(
        manifest,
        planners=list(planners.values()),
        tasks=list(tasks.values()),
        expected={tag: list(ids) for tag, ids in task_ids.items()},
        digests=None,
        runs=[run_name(pair) for pair in pairs],
    )


def _hooks_dir(manifest: Manifest) -> str | None:
    assert manifest.experiment_dir
    folder = Path(os.path.realpath(manifest.experiment_dir))
    has_hooks = (folder / "conftest.py").is_file() or (folder / "planners" / "conftest.py").is_file()
    return str(folder) if has_hooks else None


def run_name(pair: Pair) -> RunName:
    return pair.planner.tag, pair.task.task_id, pair.repetition


def runs_of_job(sandbox: Sandbox, name: str) -> set[RunName]:
    """The runs of the job with this folder. One whose folder has been removed makes none."""
    manifest = read_manifest(sandbox.root / _JOBS_FOLDER / name / MANIFEST_FILE)
    return set(manifest.runs or ()) if manifest else set()


def frozen_pair(directory: str, task_id: str, repetition: int) -> tuple[Pair, Settings]:
    """One run of a planner's job, as it was when the job was generated."""
    file = os.path.join(directory, MANIFEST_FILE)
    manifest = read_manifest(file)
    if manifest is None or manifest.runs is None or len(manifest.planners) != 1:
        raise UserError(f"{directory}: is not the job of one planner. Run `plannerbench generate` again.")
    tasks = {task.task_id: task for task in manifest.tasks}
    if task_id not in tasks:
        raise UserError(f"{file}: has no task '{task_id}'. {suggest(task_id, tasks)}")
    return Pair(manifest.planners[0], tasks[task_id], repetition), manifest.settings
