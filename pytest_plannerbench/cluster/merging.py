"""Joins sandboxes, such as those of a CI matrix, into one. The sources are only read."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

from msgspec.structs import replace

from pytest_plannerbench.cluster.conflicts import Part, require_agreement
from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.common.files import is_litter, write_atomically
from pytest_plannerbench.results.history import copy_history
from pytest_plannerbench.results.importers.toolkit import TOOLKIT
from pytest_plannerbench.results.manifest import Manifest, write_manifest
from pytest_plannerbench.results.rows import Row, read_rows
from pytest_plannerbench.results.sandbox import Sandbox
from pytest_plannerbench.results.status import Status

T = TypeVar("T")


class Merger(NamedTuple):
    results: int
    # Runs that more than one sandbox had finished, with the same outcome.
    repeated: int
    missing: int
    notes: list[str]


def merge(sources: Iterable[Sandbox], target: Sandbox) -> Merger:
    """What `target` holds already is one more part, so merging again changes nothing."""
    own = Part(target, read_rows(target))
    others = {os.path.realpath(source.root): _read_source(source) for source in sources}
    others.pop(os.path.realpath(target.root), None)
    parts = [own, *others.values()]
    require_agreement(parts)

    candidates: dict[tuple[str, str, int], list[tuple[Row, Sandbox]]] = {}
    for sandbox, sweep in parts:
        for row in sweep.rows:
            if row.result_file:
                candidates.setdefault((row.planner, row.task.task_id, row.repetition), []).append((row, sandbox))
    for found in candidates.values():
        # The earliest finished run counts: taking the fastest would flatter the planner.
        row, sandbox = min(found, key=lambda each: (each[0].status is Status.KILLED, each[0].started))
        if sandbox is not target:
            _carry(row, sandbox, target)
    for part in others.values():
        copy_history(part.sandbox, target)
        if any(row.imported_from == TOOLKIT for row in part.sweep.rows):
            _carry_older_errors(part.sandbox, target)
    if manifests := [part.sweep.manifest for part in parts if part.sweep.manifest]:
        write_manifest(target.manifest_file, _joined(manifests))

    merged = read_rows(target)
    missing = sum(row.status is Status.MISSING for row in merged.rows)
    repeated = sum(sum(row.status is not Status.KILLED for row, _ in found) > 1 for found in candidates.values())
    notes = [f"{part.sandbox.root}: {note}" for part in others.values() for note in part.sweep.notes]
    return Merger(len(merged.rows) - missing, repeated, missing, notes + merged.notes)


def _read_source(sandbox: Sandbox) -> Part:
    sweep = read_rows(sandbox)
    if sweep.manifest is None and not sweep.rows:
        problem = "has neither tasks.json nor results" if sandbox.root.is_dir() else "is not a folder"
        inner = sandbox.root / "sandbox"
        mend = f"Did you mean {inner}?" if inner.is_dir() else "Name the folders that hold tasks.json and results/."
        raise UserError(f"{sandbox.root}: {problem}. {mend}")
    return Part(sandbox, sweep)


def _carry(row: Row, source: Sandbox, target: Sandbox) -> None:
    """The result goes last, so that one which has arrived has its log."""
    assert row.result_file
    if row.imported_from:
        _copy(row.result_file, target.root / os.path.relpath(row.result_file, source.root))
        return
    old, new = (sandbox.files(row.planner, row.task.task_id, row.repetition) for sandbox in (source, target))
    # A run that was killed outright has left its output beside its marker.
    is_marker = not Path(row.result_file).is_relative_to(source.results_dir)
    log = row.result_file.removesuffix(".json") + ".log" if is_marker else old.log
    for origin, place in ((log, new.log), (old.error, new.error)):
        if os.path.isfile(origin):
            _copy(origin, place)
        else:
            Path(place).unlink(missing_ok=True)  # it would be that of the run which this one replaces
    _copy(row.result_file, new.result)


def _carry_older_errors(source: Sandbox, target: Sandbox) -> None:
    for path in source.errors_dir.glob("*"):
        if path.is_file() and not is_litter(path.name):
            _copy(path, target.errors_dir / path.name)


def _copy(origin: str | Path, place: str | Path) -> None:
    try:
        content = Path(origin).read_bytes()
    except OSError as error:
        raise UserError(f"{origin}: cannot read it ({error.strerror}). Mend that, and merge again.") from error
    write_atomically(place, content)


def _joined(manifests: Sequence[Manifest]) -> Manifest:
    """Every pair that any of them asked for. Paths come from a checkout that exists here, if there is one."""
    manifests = sorted(manifests, key=lambda each: not any(os.path.isfile(t.problem_file) for t in each.tasks[:1]))
    expected: dict[str, dict[str, None]] = {}
    for manifest in manifests:
        for tag, ids in manifest.expected.items():
            expected.setdefault(tag, {}).update(dict.fromkeys(ids))
    known = [manifest.digests for manifest in manifests if manifest.digests]
    programs = [entry for each in known for entry in each.programs.items()]
    digests = known and replace(
        known[0],
        planners=_union(each.planners.items() for each in known),
        programs=dict(programs) | {tag: digest for tag, digest in programs if digest},
        tasks=_union(each.tasks.items() for each in known),
        codes=_union((each.codes or {}).items() for each in known),
    )
    return replace(
        manifests[0],
        planners=list(_union(((p.tag, p) for p in each.planners) for each in manifests).values()),
        tasks=list(_union(((t.task_id, t) for t in each.tasks) for each in manifests).values()),
        expected={tag: list(ids) for tag, ids in expected.items()},
        digests=digests or None,
    )


def _union(groups: Iterable[Iterable[tuple[str, T]]]) -> dict[str, T]:
    """The first value of each key."""
    joined: dict[str, T] = {}
    for group in groups:
        for key, value in group:
            joined.setdefault(key, value)
    return joined
