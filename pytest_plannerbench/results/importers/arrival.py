"""Puts imported results into a sandbox, all or none.

They are written to a hidden folder, which no reader sees. One rename then makes that folder a part of `results/`,
where readers find results at any depth. Last, each file moves to its usual place. So whenever the process is killed,
the sandbox has either none of the results or all of them, and the next import tidies up.
"""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from filelock import FileLock

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.common.files import try_writing_in, writing
from pytest_plannerbench.common.progress import with_progress
from pytest_plannerbench.results.result import DamagedResult, Result, encode_result
from pytest_plannerbench.results.sandbox import Sandbox
from pytest_plannerbench.results.scan import load

_DRAFT = ".importing"
# No planner's folder has a space in its name.
_ARRIVED = "just imported"
_LOCK = ".import.lock"


def store_imported(sandbox: Sandbox, results: Sequence[Result], *, replace: bool) -> int:
    """Add the results, and return how many of them were new or changed."""
    draft = sandbox.results_dir / _DRAFT
    arrived = sandbox.results_dir / _ARRIVED
    try_writing_in(sandbox.results_dir)
    with writing(str(sandbox.results_dir)), FileLock(sandbox.results_dir / _LOCK):
        if draft.exists():
            shutil.rmtree(draft)
        if arrived.exists():
            _move_into_place(arrived)
        changed = _changed_files(sandbox, results, replace)
        if changed:
            _write_draft(draft, changed)
            draft.rename(arrived)
            _move_into_place(arrived)
    return len(changed)


def _changed_files(sandbox: Sandbox, results: Sequence[Result], replace: bool) -> dict[str, Result]:
    """The results that the sandbox does not have yet, by their path within `results/`."""
    changed = {}
    for result in results:
        path = sandbox.files(result.planner.tag, result.task.task_id, result.run.repetition).result
        present = _result_at(path)
        if present == result:
            continue
        if present is not None and present.imported_from != result.imported_from:
            raise UserError(f"{path}: holds a run of your own, which no import replaces. Give --prefix.")
        if present is not None and not replace:
            raise UserError(
                f"{sandbox.root}: already has another result of {result.planner.tag} on {result.task.task_id}, so "
                "nothing was imported. Give --prefix to keep both, or --replace to keep the new ones."
            )
        changed[path.removeprefix(f"{sandbox.results_dir}{os.sep}")] = result
    return changed


def _result_at(path: str) -> Result | None:
    try:
        return load(path)
    except DamagedResult:
        return None  # importing it again is the mend


def _write_draft(draft: Path, files: dict[str, Result]) -> None:
    for folder in {os.path.dirname(name) for name in files}:
        (draft / folder).mkdir(parents=True)
    for name in with_progress(list(files), "writing results"):
        with open(f"{draft}/{name}", "wb") as file:
            file.write(encode_result(files[name]))


def _move_into_place(arrived: Path) -> None:
    for folder in list(arrived.iterdir()):
        target = arrived.parent / folder.name
        if not target.exists():
            folder.rename(target)
            continue
        for file in list(folder.iterdir()):
            shutil.move(file, target / file.name)
        folder.rmdir()
    arrived.rmdir()
