"""What the page shows of a single run: its plans, the end of its log, its files and the command that repeats it."""

import os
import re
import shlex
import zlib
from typing import Any

import msgspec
from msgspec.structs import replace

from pytest_plannerbench.common.files import MB
from pytest_plannerbench.common.progress import with_progress
from pytest_plannerbench.experiment.pair import Pair
from pytest_plannerbench.reporting.evaluation import Evaluation
from pytest_plannerbench.reporting.page.failing_step import plan_around_failure
from pytest_plannerbench.results.reproduction import reproduction
from pytest_plannerbench.results.row import Row
from pytest_plannerbench.results.sandbox import Sandbox
from pytest_plannerbench.results.status import Status

# The details of this many runs are compressed together. The browser unpacks only the packs that it shows.
PACK_SIZE = 200

_LOG_BUDGET = 32 * MB
_LONGEST_LOG = 6000
_PATH_MARK = re.compile("@(planner|domain|problem)-file@")


def detail_parts(evaluation: Evaluation, sandbox: Sandbox) -> dict[str, bytes]:
    """The packs, by their names in the page. `detailsOf` in `data.js` reads them."""
    runs = evaluation.runs
    details = _Details(evaluation, sandbox)
    packs = {}
    for start in with_progress(range(0, len(runs), PACK_SIZE), "packing plans and logs"):
        pack = details.of(runs[start : start + PACK_SIZE])
        packs[f"pack-{start // PACK_SIZE}"] = zlib.compress(msgspec.json.encode(pack), 1)
    return packs


class _Details:
    """Gathers the details of runs. Every path in them comes from the sandbox's own files."""

    def __init__(self, evaluation: Evaluation, sandbox: Sandbox) -> None:
        self._root = f"{sandbox.root}{os.sep}"
        self._log_size = min(_LOG_BUDGET // len(evaluation.runs), _LONGEST_LOG)
        self._settings = evaluation.settings
        planners = evaluation.manifest.planners if evaluation.manifest else []
        self._planners = {planner.tag: planner for planner in planners}
        self._refuted = {found.claim.name for found in evaluation.contradictions}
        # By tag and repetition, the command with marks in place of its paths.
        self._commands: dict[tuple[str, int], str] = {}

    def of(self, runs: list[Row]) -> dict[str, list[Any]]:
        """A list for each kind of detail, with an entry for each run."""
        invalid = Status.INVALID
        return {
            "plan": [run.plan_text for run in runs],
            "failure": [plan_around_failure(run) if run.status is invalid else None for run in runs],
            "plans": [run.plans if len(run.plans) > 1 else None for run in runs],
            "log": [self._log(run) if run.log_file else run.log_text for run in runs],
            "logFile": [run.log_file for run in runs],
            "resultFile": [self._within(run.result_file) for run in runs],
            "statistics": [run.stats for run in runs],
            "host": [run.host for run in runs],
            "commit": [run.commit for run in runs],
            "matrix": [run.matrix for run in runs],
            "caveats": [run.caveats for run in runs],
            "importedFrom": [run.imported_from for run in runs],
            "validated": [run.validated for run in runs],
            "reusedFrom": [run.reused_from and str(run.reused_from) for run in runs],
            "command": [self._command(run) if self._failed(run) else None for run in runs],
        }

    def _failed(self, run: Row) -> bool:
        return not run.solved or (run.optimal and run.name in self._refuted)

    def _within(self, path: str | None) -> str | None:
        """The path from the sandbox, if the file lies in it."""
        if path is None or not path.startswith(self._root) or not path.isprintable():
            return None
        return path[len(self._root) :]

    def _command(self, run: Row) -> str | None:
        """The command that repeats the run, with the paths as the sandbox has them, so that it works anywhere."""
        planner = self._planners.get(run.planner)
        if planner is None or run.imported_from:
            return None
        key = (run.planner, run.repetition)
        if key not in self._commands:
            marked_planner = replace(planner, config_file="@planner-file@")
            marked_task = replace(run.task, domain_file="@domain-file@", problem_file="@problem-file@")
            self._commands[key] = reproduction(Pair(marked_planner, marked_task, run.repetition), self._settings)
        paths = {"planner": planner.config_file, "domain": run.task.domain_file, "problem": run.task.problem_file}
        return _PATH_MARK.sub(lambda mark: shlex.quote(paths[mark[1]]), self._commands[key])

    def _log(self, run: Row) -> str:
        """The end of the log file. Logs are often left behind when results are copied; the result's copy stands in."""
        name = run.log_file or ""
        # A page gets passed around, so a result from elsewhere must not pull other files of this machine into it.
        if ".." in name.split("/") or "\0" in name:
            return run.log_text
        try:
            return _end_of(self._root + name, self._log_size) or run.log_text
        except FileNotFoundError:
            return run.log_text
        except OSError as error:
            return f"[cannot read the log: {error.strerror}]"


def _end_of(path: str, size: int) -> str:
    """About the last `size` bytes of a file, from the start of a line."""
    descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    try:
        length = os.lseek(descriptor, 0, os.SEEK_END)
        end = os.pread(descriptor, size, max(0, length - size))
    finally:
        os.close(descriptor)
    if length <= size:
        return end.decode(errors="replace")
    # The cut may have fallen within a character or a colour code.
    whole_lines = end.partition(b"\n")[2]
    if whole_lines.strip():
        end = whole_lines
    return f"[the log file has {length - len(end)} bytes before these]\n{end.decode(errors='replace')}"
