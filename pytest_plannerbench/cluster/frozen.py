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


class FrozenJob(NamedTuple):
    directory: Path
    pairs: Sequence[Pair]
    # The experiment, if it has a conftest.py.
    hooks_dir: str | None

    def pytest_arguments(self, sandbox: Sandbox) -> list[str]:
        """With its own ini file, no configuration and no conftest.py above the job or the experiment has a say."""
        return [
            f"--exp-dir={self.directory}",
            f"--sandbox-dir={sandbox.root}",
            f"--config-file={self.directory / _INI_FILE}",
            f"--confcutdir={self.hooks_dir}" if self.hooks_dir else "--noconftest",
            "-p",
            "no:cacheprovider",
        ]


def freeze(sandbox: Sandbox, name: str, manifest: Manifest, pairs: Sequence[Pair]) -> FrozenJob:
    """The folder is named after its content, so generating again either finds it as it is or makes another."""
    content = msgspec.json.encode(_with_only(manifest, pairs))
    hooks_dir = _hooks_dir(manifest)
    digest = hashlib.sha256(content + os.fsencode(hooks_dir or "")).hexdigest()[:12]
    directory = sandbox.root / "jobs" / f"{name}-{digest}"
    if not (directory / MANIFEST_FILE).is_file():
        write_atomically(directory / _INI_FILE, "[pytest]\n")
        if hooks_dir:
            with writing(str(directory)), suppress(FileExistsError):
                (directory / "experiment").symlink_to(hooks_dir)
        write_atomically(directory / MANIFEST_FILE, content)
    return FrozenJob(directory, pairs, hooks_dir)


def _with_only(manifest: Manifest, pairs: Sequence[Pair]) -> Manifest:
    planners = {pair.planner.tag: pair.planner for pair in pairs}
    return replace(
        manifest,
        planners=list(planners.values()),
        tasks=list({pair.task.task_id: pair.task for pair in pairs}.values()),
        expected={tag: list({p.task.task_id: None for p in pairs if p.planner.tag == tag}) for tag in planners},
        digests=None,
        runs=[(pair.planner.tag, pair.task.task_id, pair.repetition) for pair in pairs],
    )


def _hooks_dir(manifest: Manifest) -> str | None:
    assert manifest.experiment_dir
    folder = Path(os.path.realpath(manifest.experiment_dir))
    return str(folder) if any((place / "conftest.py").is_file() for place in (folder, folder / "planners")) else None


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
