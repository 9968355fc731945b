"""The one reader of a sandbox: a row for every run that was asked for, and notes on what was left out."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from operator import attrgetter

import msgspec

from pytest_plannerbench.common.files import shown
from pytest_plannerbench.experiment.task import Task
from pytest_plannerbench.results.importers import toolkit
from pytest_plannerbench.results.lower_limit import require_lower, under_time_limit
from pytest_plannerbench.results.manifest import Manifest, read_manifest
from pytest_plannerbench.results.notes import mixed_builds, run_caveats
from pytest_plannerbench.results.read_ahead import read_ahead
from pytest_plannerbench.results.result import DamagedResult, Result, described
from pytest_plannerbench.results.row import Row, collapse, row_of
from pytest_plannerbench.results.sandbox import Sandbox, file_stem
from pytest_plannerbench.results.scan import load, result_files
from pytest_plannerbench.results.status import Status
from pytest_plannerbench.results.unfinished import is_running

__all__ = ["Row", "SandboxContents", "collapse", "read_rows"]

# A planner's tag, a task's id and a repetition.
_Key = tuple[str, str, int]

_REPETITION = re.compile(r"(.+)\.r([2-9]|[1-9][0-9]{1,3})")


class SandboxContents(msgspec.Struct):
    """What a sandbox holds, as tables need it."""

    manifest: Manifest | None
    # One a run, by planner and then in the manifest's order.
    rows: list[Row]
    # Sentences for the user on results that were left out or cannot be trusted.
    notes: list[str]
    # The lower time limit under which `rows` are scored, if any, and the rows as they were measured.
    at_time_limit: float | None = None
    measured_rows: list[Row] | None = None
    # Sentences that belong under every table.
    caveats: list[str] = []


def read_rows(
    sandbox: Sandbox,
    *,
    text_budget: int = 0,
    at_time_limit: float | None = None,
    progress: Callable[[Sequence[str]], Iterable[str]] = iter,
    manifest: Manifest | None = None,
) -> SandboxContents:
    """The sandbox's rows, for its own `tasks.json` or for another `manifest`.

    With a `text_budget`, the rows share about that many characters of their plans and logs.
    """
    reader = _Reader(sandbox, manifest or read_manifest(sandbox.manifest_file), at_time_limit)
    # Markers come first: a run that ends meanwhile is then seen twice, rather than not at all.
    for path in result_files(sandbox.running_dir) + result_files(sandbox.interrupted_dir):
        reader.add_marker(path)
    paths = result_files(sandbox.results_dir)
    reader.text_share = text_budget and max(text_budget // (len(paths) or 1), 200)
    for path, content in zip(progress(paths), read_ahead(paths), strict=True):
        if path.endswith(toolkit.MARKER_SUFFIX):
            reader.add_marker(path)
        else:
            reader.add_result(path, content)
    rows = reader.rows()
    notes = reader.notes() + mixed_builds(rows)
    if reader.imported:
        from pytest_plannerbench.results.importers.joining import join_imported

        rows, joining_notes = join_imported(rows, list(reader.imported.values()))
        notes += joining_notes
    caveats = reader.caveats() + run_caveats(rows)
    if at_time_limit is None:
        return SandboxContents(reader.manifest, rows, notes, caveats=caveats)
    require_lower(at_time_limit, (row.limits for row in rows))
    return SandboxContents(reader.manifest, list(map(reader.lowered, rows)), notes, at_time_limit, rows, caveats)


class _Reader:
    """Takes a sandbox's files one by one, and then gives the rows and the notes."""

    def __init__(self, sandbox: Sandbox, manifest: Manifest | None, at_time_limit: float | None) -> None:
        self.sandbox = sandbox
        self.manifest = manifest
        self.at_time_limit = at_time_limit
        # Our own manifest lists every run that counts. Without one, whatever is found does.
        self.listing = None if toolkit.is_its_manifest(manifest) else manifest
        self.tasks = {task.task_id: task for task in manifest.tasks} if manifest else {}
        self.asked = self._asked()
        self.text_share = 0
        self.results: dict[_Key, Row] = {}
        self.imported: dict[_Key, Row] = {}
        self.killed: dict[_Key, Row] = {}
        self.live: dict[_Key, Row] = {}
        # By file, its row under the lower time limit.
        self.under_limit: dict[str | None, Row] = {}
        self.stale: dict[_Key, list[str]] = {}
        self.stale_disturbed: set[_Key] = set()
        self.damaged: dict[str, str] = {}
        # The runs that the damaged files seem to be, where no manifest says so.
        self.unreadable: dict[_Key, None] = {}
        self.outside: Counter[str] = Counter()
        self.copies: list[str] = []

    def _asked(self) -> dict[_Key, None]:
        if self.manifest is None:
            return {}
        repetitions = range(1, self.manifest.settings.repetitions + 1)
        asked: dict[_Key, None] = {}
        for tag, task_ids in self.manifest.expected.items():
            known = [task_id for task_id in task_ids if task_id in self.tasks]
            asked |= {(tag, task_id, repetition): None for task_id in known for repetition in repetitions}
        return asked

    def add_result(self, path: str, content: bytes | None) -> None:
        result = self._load(path, content)
        if result is None:
            return
        key = (result.planner.tag, result.task.task_id, result.run.repetition)
        if result.imported_from and result.format_version:
            # `import` wrote it, so no experiment asks for it and none makes it stale.
            self._keep(self.imported, key, self._row(result, path))
        elif self.listing is None:
            self._keep(self.results, key, self._row(result, path))
        elif key not in self.asked:
            self.outside[key[0]] += 1
        else:
            self._add_asked(key, result, path)

    def _add_asked(self, key: _Key, result: Result, path: str) -> None:
        changes = self._changes(result)
        if not changes:
            self._keep(self.results, key, self._row(result, path))
            return
        self.stale[key] = changes
        if result.run.disturbed:
            self.stale_disturbed.add(key)

    def _keep(self, rows: dict[_Key, Row], key: _Key, row: Row) -> None:
        rival = rows.setdefault(key, row)
        if rival is not row:
            loser, rows[key] = sorted((row, rival), key=self._precedence)
            self.copies.append(loser.result_file or "")

    def add_marker(self, path: str) -> None:
        marker = self._load(path)
        if marker is None:
            return
        key = (marker.planner.tag, marker.task.task_id, marker.run.repetition)
        if (self.listing and key not in self.asked) or self._changes(marker):
            return
        alive = os.path.dirname(path) == str(self.sandbox.running_dir) and is_running(marker)
        (self.live if alive else self.killed)[key] = self._row(marker, path)

    def _load(self, path: str, content: bytes | None = None) -> Result | None:
        try:
            return load(path, content)
        except DamagedResult as error:
            self.damaged[path] = str(error)
            return None

    def _changes(self, result: Result) -> list[str]:
        expected = self.listing and self.listing.fingerprint(result.planner.tag, result.task.task_id)
        return expected.differences(result.fingerprint) if expected else []

    def _row(self, result: Result, path: str) -> Row:
        if self.at_time_limit is not None:
            self.under_limit[path] = self._plain_row(under_time_limit(result, self.at_time_limit), path)
        return self._plain_row(result, path)

    def _plain_row(self, result: Result, path: str) -> Row:
        info = result.task
        task = self.tasks.get(info.task_id)
        if task is None:
            task = self.tasks[info.task_id] = Task(**msgspec.structs.asdict(info))
        row = row_of(result, task, path)
        if self.text_share:
            row.plan_text = None if result.plan is None else _start_of("\n".join(result.plan), self.text_share)
            row.log_text = "\n".join(result.logs)[-self.text_share // 2 :]
        return row

    def lowered(self, row: Row) -> Row:
        """One of the finished rows, under the lower time limit."""
        lower = self.under_limit.get(row.result_file)
        if lower is None:
            limits = row.limits and msgspec.structs.replace(row.limits, time_seconds=self.at_time_limit)
            return msgspec.structs.replace(row, limits=limits)
        lower.planner, lower.task, lower.engine, lower.running = row.planner, row.task, row.engine, row.running
        lower.optimal = row.optimal and not lower.shortened
        return lower

    def _precedence(self, row: Row) -> tuple[bool, bool, float, bool]:
        usual = self.sandbox.files(row.planner, row.task.task_id, row.repetition).result
        return row.status is not Status.KILLED, not row.disturbed, row.started, row.result_file == usual

    def rows(self) -> list[Row]:
        """One row a run, by planner."""
        all_ended = not (self.killed or self.live or self.damaged)
        is_plain = all_ended and self.asked and self.results.keys() == self.asked.keys()
        rows = [self.results[key] for key in self.asked] if is_plain else self._rows_with_gaps()
        self._describe_planners(rows)
        return sorted(rows, key=attrgetter("planner"))

    def _rows_with_gaps(self) -> list[Row]:
        found = self.killed | self.results
        if self.listing is None:
            self._place_damaged_files()
        keys = self.asked | dict.fromkeys([*found, *self.live, *self.unreadable])
        if toolkit.lists_only_tasks(self.manifest):
            files = [*self.damaged, *(row.result_file or "" for row in [*found.values(), *self.imported.values()])]
            tags = sorted({tag for tag, _, _ in keys} | toolkit.idle_planners(self.sandbox, files))
            keys = dict.fromkeys((tag, task_id, 1) for tag in tags for task_id in self.tasks) | keys
        rows = {key: found.get(key) or self._missing(key) for key in keys}
        for key in self.live:
            if key not in self.results:
                rows[key] = self._missing(key)
            rows[key].running = True
        return list(rows.values())

    def _describe_planners(self, rows: Iterable[Row]) -> None:
        """Give each row what the manifest says of its planner, which a run without a result has no other source for."""
        planners = {planner.tag: planner for planner in self.manifest.planners} if self.manifest else {}
        for row in rows if planners else ():
            planner = planners.get(row.planner)
            if planner:
                row.optimal = planner.optimal and not row.shortened
                row.engine = row.engine or planner.engine_name
                row.matrix = planner.matrix
                if planner.source:
                    row.commit = row.commit or planner.source.commit

    def _missing(self, key: _Key) -> Row:
        tag, task_id, repetition = key
        reason = "no result"
        if key in self.live:
            reason = "still running"
        elif key in self.stale:
            reason = f"its result does not fit after a change of {described(self.stale[key])}"
        elif self.damaged and (key in self.unreadable or self.sandbox.files(*key).result in self.damaged):
            reason = "its result file is damaged"
        limits = self.listing.settings.limits if self.listing else None
        return Row(tag, self.tasks[task_id], repetition, Status.MISSING, reason, limits=limits)

    def _place_damaged_files(self) -> None:
        """Work out which run each damaged file was. Only its folder and its name tell."""
        paths = [path for path in self.damaged if path.startswith(f"{self.sandbox.results_dir}{os.sep}")]
        if not paths:
            return
        tags = {os.path.dirname(row.result_file or ""): row.planner for row in self.results.values()}
        ids = {stem: id_ for id_ in self.tasks for stem in (toolkit.file_stem(id_), file_stem(id_))}
        for path in paths:
            folder = os.path.dirname(path)
            stem, repetition = os.path.splitext(os.path.basename(path))[0], 1
            numbered = _REPETITION.fullmatch(stem)
            if numbered and stem not in ids:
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
        stale = Counter((key[0], described(changes)) for key, changes in self.stale.items() if key not in self.results)
        notes += [
            f"{tag}: {count} stale result(s), after a change of {what}, count as MISSING. "
            "--skip-existing brings them up to date."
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
        if toolkit.lists_only_tasks(self.manifest):
            notes.append("tasks.json does not say which planner had which tasks, so each counts as having had all.")
        if self.live:
            notes.append(f"{len(self.live)} run(s) are still going.")
        return notes

    def caveats(self) -> list[str]:
        caveats = []
        if self.listing and self.listing.sample:
            caveats.append(str(self.listing.sample))
        if self.stale_disturbed:
            count = len(self.stale_disturbed)
            caveats.append(f"{count} run(s) were disturbed by a change of their program or task, and count as MISSING.")
        return caveats

    def _relative(self, path: str) -> str:
        return shown(path.removeprefix(f"{self.sandbox.root}{os.sep}"))


def _start_of(plan: str, size: int) -> str:
    if len(plan) <= size:
        return plan
    kept = plan[:size].rpartition("\n")[0]
    return f"{kept}\n; cut short here: the result file has the whole plan"
