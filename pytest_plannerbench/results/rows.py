"""The one reader of a sandbox: a row for every run that was asked for, and notes on what was left out."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

import msgspec

from pytest_plannerbench.common.files import is_litter, shown
from pytest_plannerbench.experiment.task import Task
from pytest_plannerbench.results.lower_limit import rescored
from pytest_plannerbench.results.manifest import Manifest, read_manifest
from pytest_plannerbench.results.result import DamagedResult, Result
from pytest_plannerbench.results.row import Row, collapse, row_of
from pytest_plannerbench.results.sandbox import Sandbox, file_stem
from pytest_plannerbench.results.scan import OLDER_MARKER, load, result_files
from pytest_plannerbench.results.status import Status
from pytest_plannerbench.results.unfinished import is_running

__all__ = ["Row", "SandboxContents", "collapse", "read_rows"]

# A planner's tag, a task's id and a repetition.
_Key = tuple[str, str, int]

_REPETITION = re.compile(r"(.+)\.r([2-9]|[1-9][0-9]{1,3})")
# pyPMTEvalToolkit names a result after its task's id, with an underscore for each stretch of these.
_NOT_IN_OLDER_NAMES = re.compile(r"[^A-Za-z0-9._-]+")

_CHANGES = {
    "planner": "the planner's configuration",
    "program": "the planner's program",
    "task": "the task",
    "limits": "the limits",
    "validation": "the validation settings",
    "harness": "the harness",
}


class SandboxContents(msgspec.Struct):
    manifest: Manifest | None
    # One a run, by planner and then in the manifest's order.
    rows: list[Row]
    # Sentences for the user on results that were left out or cannot be trusted.
    notes: list[str]
    # The lower time limit under which `rows` are scored, if any, and the rows as they were measured.
    at_time_limit: float | None = None
    measured_rows: list[Row] | None = None


def read_rows(
    sandbox: Sandbox,
    *,
    text_budget: int = 0,
    at_time_limit: float | None = None,
    progress: Callable[[Sequence[str]], Iterable[str]] = iter,
) -> SandboxContents:
    """With a `text_budget`, the rows share about that many characters of their plans and logs."""
    reader = _Reader(sandbox)
    # Markers come first: a run that ends meanwhile is then seen twice, rather than not at all.
    for path in result_files(sandbox.running_dir) + result_files(sandbox.interrupted_dir):
        reader.add_marker(path)
    paths = result_files(sandbox.results_dir)
    reader.text_share = text_budget and max(text_budget // (len(paths) or 1), 200)
    for path in progress(paths):
        if path.endswith(OLDER_MARKER):
            reader.add_marker(path)
        else:
            reader.add_result(path)
    rows = reader.rows()
    notes = reader.notes() + _mixed_builds(rows)
    if at_time_limit is None:
        return SandboxContents(reader.manifest, rows, notes)
    return SandboxContents(reader.manifest, rescored(rows, at_time_limit), notes, at_time_limit, rows)


class _Reader:
    def __init__(self, sandbox: Sandbox) -> None:
        self.sandbox = sandbox
        self.manifest = manifest = read_manifest(sandbox.manifest_file)
        self.tasks = {task.task_id: task for task in manifest.tasks} if manifest else {}
        self.asked = self._asked()
        # pyPMTEvalToolkit's manifest lists only the last batch of jobs, so results outside it count too.
        self.closed = manifest is not None and manifest.format_version is not None
        self.text_share = 0
        self.results: dict[_Key, Row] = {}
        self.killed: dict[_Key, Row] = {}
        self.live: dict[_Key, Row] = {}
        self.stale: dict[_Key, list[str]] = {}
        self.damaged: dict[str, str] = {}
        # The runs that the damaged files seem to be, where no manifest says so.
        self.unreadable: dict[_Key, None] = {}
        self.outside: Counter[str] = Counter()
        self.copies: list[str] = []

    def _asked(self) -> dict[_Key, None]:
        if self.manifest is None:
            return {}
        expected, repetitions = self.manifest.expected, range(1, self.manifest.settings.repetitions + 1)
        return {
            (tag, id_, k): None for tag in expected for id_ in expected[tag] if id_ in self.tasks for k in repetitions
        }

    def add_result(self, path: str) -> None:
        if (result := self._load(path)) is None:
            return
        key = (result.planner.tag, result.task.task_id, result.run.repetition)
        if self.closed and key not in self.asked:
            self.outside[key[0]] += 1
        elif changes := self._changes(result):
            self.stale[key] = changes
        else:
            row = self._row(result, path)
            if (rival := self.results.setdefault(key, row)) is not row:
                loser, self.results[key] = sorted((row, rival), key=self._precedence)
                self.copies.append(loser.result_file or "")

    def add_marker(self, path: str) -> None:
        if (marker := self._load(path)) is None:
            return
        key = (marker.planner.tag, marker.task.task_id, marker.run.repetition)
        if (self.closed and key not in self.asked) or self._changes(marker):
            return
        alive = os.path.dirname(path) == str(self.sandbox.running_dir) and is_running(marker)
        (self.live if alive else self.killed)[key] = self._row(marker, path)

    def _load(self, path: str) -> Result | None:
        try:
            return load(path)
        except DamagedResult as error:
            self.damaged[path] = str(error)
            return None

    def _changes(self, result: Result) -> list[str]:
        if not self.closed or self.manifest is None:
            return []
        expected = self.manifest.fingerprint(result.planner.tag, result.task.task_id)
        return expected.differences(result.fingerprint) if expected else []

    def _row(self, result: Result, path: str) -> Row:
        info = result.task
        if (task := self.tasks.get(info.task_id)) is None:
            task = self.tasks[info.task_id] = Task(**msgspec.structs.asdict(info))
        row = row_of(result, task, path)
        if share := self.text_share:
            row.plan_text = None if result.plan is None else _start_of("\n".join(result.plan), share)
            row.log_text = "\n".join(result.logs)[-share // 2 :]
        return row

    def _precedence(self, row: Row) -> tuple[bool, float, bool]:
        usual = self.sandbox.files(row.planner, row.task.task_id, row.repetition).result
        return row.status is not Status.KILLED, row.started, row.result_file == usual

    def rows(self) -> list[Row]:
        found = self.killed | self.results
        if not self.closed:
            self._place_damaged_files()
        keys = self.asked | dict.fromkeys([*found, *self.live, *self.unreadable])
        if self._lacks_pairs():
            tags = sorted({tag for tag, _, _ in keys} | self._idle_planners(found.values()))
            keys = dict.fromkeys((tag, id_, 1) for tag in tags for id_ in self.tasks) | keys
        planners = {planner.tag: planner for planner in self.manifest.planners} if self.manifest else {}
        rows = {key: found.get(key) or self._missing(key) for key in keys}
        for key in self.live:
            if key not in self.results:
                rows[key] = self._missing(key)
            rows[key].running = True
        for row in rows.values() if planners else ():
            if planner := planners.get(row.planner):
                row.optimal, row.engine = planner.optimal, row.engine or planner.engine_name
        return sorted(rows.values(), key=lambda row: row.planner)

    def _missing(self, key: _Key) -> Row:
        tag, task_id, repetition = key
        reason = "no result"
        if key in self.live:
            reason = "still running"
        elif key in self.stale:
            reason = f"its result is from before a change of {_listed(self.stale[key])}"
        elif self.damaged and (key in self.unreadable or self.sandbox.files(*key).result in self.damaged):
            reason = "its result file is damaged"
        limits = self.manifest.settings.limits if self.manifest and self.closed else None
        return Row(tag, self.tasks[task_id], repetition, Status.MISSING, reason, limits=limits)

    def _lacks_pairs(self) -> bool:
        """pyPMTEvalToolkit's first manifests list only the tasks. Each planner is then taken to have had them all."""
        return self.manifest is not None and not self.closed and not self.manifest.expected

    def _idle_planners(self, found: Iterable[Row]) -> set[str]:
        """Those of which there is only a folder, without a result in it."""
        used = {os.path.dirname(path) for path in [*self.damaged, *(row.result_file or "" for row in found)]}
        folders = (each for each in self.sandbox.results_dir.glob("*") if each.is_dir() and not is_litter(each.name))
        return {folder.name for folder in folders if str(folder) not in used}

    def _place_damaged_files(self) -> None:
        """Only its folder and name say which run such a file was."""
        paths = [path for path in self.damaged if path.startswith(f"{self.sandbox.results_dir}{os.sep}")]
        if not paths:
            return
        tags = {os.path.dirname(row.result_file or ""): row.planner for row in self.results.values()}
        ids = {stem: id_ for id_ in self.tasks for stem in (_NOT_IN_OLDER_NAMES.sub("_", id_), file_stem(id_))}
        for path in paths:
            folder, stem = os.path.dirname(path), os.path.splitext(os.path.basename(path))[0]
            repetition = 1
            if stem not in ids and (numbered := _REPETITION.fullmatch(stem)):
                stem, repetition = numbered[1], int(numbered[2])
            if stem not in ids and self.manifest:
                continue  # a stray file
            task_id = ids.get(stem, stem)
            self.tasks.setdefault(task_id, Task(task_id, "", "", stem, "", None, "", ""))
            self.unreadable[tags.get(folder, os.path.basename(folder)), task_id, repetition] = None

    def notes(self) -> list[str]:
        notes = [
            f"{self._relative(path)} is damaged ({why}) and counts as MISSING." for path, why in self.damaged.items()
        ]
        stale = Counter((key[0], _listed(changes)) for key, changes in self.stale.items() if key not in self.results)
        notes += [
            f"{tag}: {count} stale result(s), from before a change of {what}, count as MISSING. "
            "--skip-existing runs them again."
            for (tag, what), count in sorted(stale.items())
        ]
        if self.outside:
            whose = ", ".join(f"{tag}: {count}" for tag, count in sorted(self.outside.items()))
            notes.append(f"{self.outside.total()} result(s) that tasks.json does not ask for are left out ({whose}).")
        if self.copies:
            notes.append(
                f"{len(self.copies)} file(s), such as {self._relative(self.copies[0])}, hold a run that another file "
                "holds too. The newest finished one counts."
            )
        if self._lacks_pairs():
            notes.append("tasks.json does not say which planner had which tasks, so each counts as having had all.")
        if self.live:
            notes.append(f"{len(self.live)} run(s) are still going.")
        return notes

    def _relative(self, path: str) -> str:
        return shown(path.removeprefix(f"{self.sandbox.root}{os.sep}"))


def _listed(changes: list[str]) -> str:
    return " and ".join(_CHANGES.get(change, change) for change in changes)


def _start_of(plan: str, size: int) -> str:
    if len(plan) <= size:
        return plan
    kept = plan[:size].rpartition("\n")[0]
    return f"{kept}\n; cut short here: the result file has the whole plan"


def _mixed_builds(rows: list[Row]) -> list[str]:
    """Only a manifest that knows a planner's program can call a result from another build stale."""
    builds = {(row.planner, row.fingerprint.program) for row in rows if row.fingerprint and row.fingerprint.program}
    counts = Counter(tag for tag, _ in builds)
    return [f"{tag}: its results come from {n} different builds." for tag, n in sorted(counts.items()) if n > 1]
