"""Where a sweep keeps what."""

import os
import re
from pathlib import Path

import msgspec

from pytest_plannerbench.common.files import hashed_name, safe_name
from pytest_plannerbench.results.manifest import MANIFEST_FILE

HISTORY_FOLDER = "history"
CHANGED_TASKS_FOLDER = "changed-tasks"

# Its first two underscores can only be the id's colons, so no two such ids share a name.
_PLAIN_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9.+-]{0,40}:[A-Za-z0-9.+-]{1,70}:[A-Za-z0-9_.+-]{1,60}")
_LIKE_A_REPETITION = re.compile(r"\.r\d+$")


class PairFiles(msgspec.Struct, frozen=True):
    """Where one run of a pair writes."""

    # Paths within a result are relative to this.
    root: str
    result: str
    log: str
    # A crash's traceback, or the end of its output.
    error: str
    # Holds a ready KILLED result while the pair runs, in case nobody is left to write one.
    running_dir: str
    # Where that KILLED result goes if an earlier result stands in its place.
    interrupted: str
    # Holds the planner's own directory while it runs.
    runs_dir: str


class Sandbox:
    """The folder of one sweep, and the place of each file in it."""

    def __init__(self, root: str | os.PathLike[str]) -> None:
        self.root = Path(os.path.abspath(root))
        self.manifest_file = self.root / MANIFEST_FILE
        self.results_dir = self.root / "results"
        self.logs_dir = self.root / "logs"
        self.errors_dir = self.root / "errors"
        self.running_dir = self.root / "running"
        self.interrupted_dir = self.root / "interrupted"
        self.history_dir = self.root / HISTORY_FOLDER
        self.runs_dir = self.root / "runs"
        self.analysis_dir = self.root / "analysis"
        self.report_dir = self.root / "report"

    def files(self, tag: str, task_id: str, repetition: int = 1) -> PairFiles:
        planner, stem = safe_name(tag), file_stem(task_id, repetition)
        return PairFiles(
            root=str(self.root),
            result=f"{self.results_dir}/{planner}/{stem}.json",
            log=f"{self.logs_dir}/{planner}/{stem}.log",
            error=f"{self.errors_dir}/{_shortened(planner)}__{stem}.log",
            running_dir=str(self.running_dir),
            interrupted=f"{self.interrupted_dir}/{planner}/{stem}.json",
            runs_dir=str(self.runs_dir),
        )


def _shortened(folder: str) -> str:
    """A planner's folder name, short enough to share a file name with a task's."""
    return folder if len(folder) <= 60 else f"{folder[:51]}-{hashed_name(folder)[-8:]}"


def files_around(results_dir: str, tag: str, task_id: str, repetition: int = 1) -> PairFiles:
    """With the result straight in this folder. The rest goes to the sandbox that it is part of, or else below it."""
    folder = Path(results_dir)
    root = next((each.parent for each in (folder.parent, folder) if each.name == "results"), folder)
    files = Sandbox(root).files(tag, task_id, repetition)
    return msgspec.structs.replace(files, result=str(folder / os.path.basename(files.result)))


def file_stem(task_id: str, repetition: int = 1) -> str:
    plain = _PLAIN_ID.fullmatch(task_id) and not _LIKE_A_REPETITION.search(task_id)
    stem = task_id.replace(":", "_") if plain else hashed_name(task_id)
    return stem if repetition == 1 else f"{stem}.r{repetition}"
