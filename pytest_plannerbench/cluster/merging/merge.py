"""Carries the parts' results into the target. Each step leaves whole files, so after a kill it can be run again."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from pytest_plannerbench.cluster.merging.conflicts import require_agreement
from pytest_plannerbench.cluster.merging.manifests import joined_manifest
from pytest_plannerbench.cluster.merging.parts import Part, commits, is_imported, with_revisions_apart
from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.common.files import write_atomically
from pytest_plannerbench.common.progress import with_progress
from pytest_plannerbench.results import history
from pytest_plannerbench.results.history import Stored
from pytest_plannerbench.results.importers import toolkit
from pytest_plannerbench.results.manifest import Manifest, write_manifest
from pytest_plannerbench.results.result import write_result
from pytest_plannerbench.results.row import Row
from pytest_plannerbench.results.rows import read_rows
from pytest_plannerbench.results.sandbox import Sandbox
from pytest_plannerbench.results.scan import load, result_files
from pytest_plannerbench.results.status import Status


class Merger(NamedTuple):
    """What the merged sandbox holds."""

    results: int
    # Runs that more than one sandbox had finished, with the same outcome.
    repeated: int
    missing: int
    notes: list[str]


class _Candidate(NamedTuple):
    """One part's result of a run."""

    row: Row
    part: Part


def merge(sources: Iterable[Sandbox], target: Sandbox) -> Merger:
    """Join the sources into the target. What that holds already is one more part, so merging again changes nothing."""
    others = {os.path.realpath(source.root): _read_source(source) for source in sources}
    others.pop(os.path.realpath(target.root), None)
    as_found = [Part(target, read_rows(target), {}), *others.values()]
    parts = with_revisions_apart(as_found)
    require_agreement(parts)

    for part in as_found:
        if part.contents.manifest:
            history.remember_planners(target, part.contents.manifest)
    for part in others.values():
        _carry_uncounted(part, target)
    runs = _candidates_by_run(parts)
    for candidates in with_progress(runs, "merging"):
        _carry_run(candidates, target)
    manifests = [part.contents.manifest for part in parts if part.contents.manifest]
    if manifests:
        manifest = joined_manifest(manifests)
        write_manifest(target.manifest_file, manifest)
        _retire_old_tags(target, manifest)

    merged = read_rows(target)
    missing = sum(row.status is Status.MISSING for row in merged.rows)
    repeated = sum(_was_repeated(candidates) for candidates in runs)
    return Merger(len(merged.rows) - missing, repeated, missing, _notes(parts) + merged.notes)


def _read_source(sandbox: Sandbox) -> Part:
    contents = read_rows(sandbox)
    if contents.manifest is None and not contents.rows:
        problem = "has neither tasks.json nor results" if sandbox.root.is_dir() else "is not a folder"
        inner = sandbox.root / "sandbox"
        mend = f"Did you mean {inner}?" if inner.is_dir() else "Name the folders that hold tasks.json and results/."
        raise UserError(f"{sandbox.root}: {problem}. {mend}")
    return Part(sandbox, contents, {})


def _notes(parts: list[Part]) -> list[str]:
    notes = []
    for part in parts:
        for new, old in part.old_tags.items():
            notes.append(f"{part.sandbox.root}: its {old} is {new} here, since another part has another revision.")
    for part in parts[1:]:
        notes += [f"{part.sandbox.root}: {note}" for note in part.contents.notes]
    return notes


def _candidates_by_run(parts: list[Part]) -> list[list[_Candidate]]:
    """For each run, its results in the parts, with the one that counts first."""
    by_run: dict[object, list[_Candidate]] = {}
    for part in parts:
        for row in part.stored_rows():
            # An imported row takes its names from the sweep beside it, so only its file names it in every part.
            key = part.relative_path(row) if is_imported(row) else (row.planner, row.task.task_id, row.repetition)
            by_run.setdefault(key, []).append(_Candidate(row, part))
    return [sorted(candidates, key=_rank) for candidates in by_run.values()]


def _rank(candidate: _Candidate) -> tuple[bool, bool, bool, float]:
    """The earliest finished, undisturbed run counts. Taking the fastest would flatter the planner."""
    row = candidate.row
    return row.status is Status.KILLED, bool(row.disturbed), bool(row.reused_from), row.started


def _was_repeated(candidates: list[_Candidate]) -> bool:
    return sum(row.status is not Status.KILLED and not row.disturbed for row, _ in candidates) > 1


def _carry_uncounted(part: Part, target: Sandbox) -> None:
    """Copy what a source holds beside the results that count. Its stale ones go to the target's history."""
    history.copy_history(part.sandbox, target)
    counted = {row.result_file for row in part.contents.rows}
    for path in result_files(part.sandbox.results_dir):
        if path not in counted:
            _shelve(path, part.sandbox, target)
    if any(map(toolkit.is_its_row, part.contents.rows)):
        for error_file in toolkit.error_files(part.sandbox):
            _copy(error_file, target.errors_dir / error_file.name)


def _carry_run(candidates: list[_Candidate], target: Sandbox) -> None:
    """Put the result that counts in its place, and other measurements of the run into the history."""
    (row, part), *rivals = candidates
    for rival in rivals:
        if rival.row.started != row.started:
            assert rival.row.result_file
            _shelve(rival.row.result_file, rival.part.sandbox, target)
    if part.sandbox is target and row.planner not in part.old_tags:
        return
    assert row.result_file
    if row.imported_from:
        place = str(target.root / part.relative_path(row))
        _clear(place, row, target)
        _copy(row.result_file, place)
    else:
        _carry_own(row, part, target)


def _carry_own(row: Row, part: Part, target: Sandbox) -> None:
    """Copy one of our results with its log and error file. The result goes last, so it never lacks them."""
    assert row.result_file
    old_tag = part.old_tags.get(row.planner, row.planner)
    old = part.sandbox.files(old_tag, row.task.task_id, row.repetition)
    new = target.files(row.planner, row.task.task_id, row.repetition)
    _clear(new.result, row, target)
    history.copy_log(_log_of(row.result_file, old.log, part.sandbox), new.log)
    history.copy_log(old.error, new.error)
    if old_tag == row.planner:
        _copy(row.result_file, new.result)
        return
    result = load(row.result_file)
    if result:
        planner = replace(result.planner, tag=row.planner)
        run = replace(result.run, log_file=os.path.relpath(new.log, target.root))
        write_result(new.result, replace(result, planner=planner, run=run, fingerprint=row.fingerprint))


def _clear(place: str, newcomer: Row, target: Sandbox) -> None:
    """Move the result that stands in this place to the history, unless it is the newcomer's own measurement."""
    standing = _finished(place, target)
    if standing is None:
        return
    if (standing.result.run.started, standing.result.limits) != (newcomer.started, newcomer.limits):
        history.retire(standing, str(target.root))


def _shelve(path: str, source: Sandbox, target: Sandbox) -> None:
    stored = _finished(path, source)
    if stored:
        history.shelve(stored, str(target.root))


def _finished(path: str, sandbox: Sandbox) -> Stored | None:
    """The finished result in this file of the sandbox, with its log."""
    stored = history.finished(path, log="")
    if stored is None:
        return None
    result = stored.result
    usual = sandbox.files(result.planner.tag, result.task.task_id, result.run.repetition)
    return Stored(result, path, _log_of(path, usual.log, sandbox))


def _log_of(path: str, usual_log: str, sandbox: Sandbox) -> str:
    """Where the log of a result file is. A run that was killed outright has left it beside its marker."""
    if Path(path).is_relative_to(sandbox.results_dir):
        return usual_log
    return path.removesuffix(".json") + ".log"


def _retire_old_tags(target: Sandbox, manifest: Manifest) -> None:
    """Move the target's results under TAG to the history, now that TAG@COMMIT has a copy of each."""
    old_tags = {tag.rpartition("@")[0] for tag in commits(manifest) if "@" in tag} - manifest.expected.keys()
    for tag in old_tags:
        for path in result_files(os.path.dirname(target.files(tag, "any").result)):
            stored = _finished(path, target)
            if stored and not stored.result.imported_from:
                history.retire(stored, str(target.root))


def _copy(origin: str | Path, place: str | Path) -> None:
    try:
        content = Path(origin).read_bytes()
    except OSError as error:
        raise UserError(f"{origin}: cannot read it ({error.strerror}). Mend that, and merge again.") from error
    write_atomically(place, content)
