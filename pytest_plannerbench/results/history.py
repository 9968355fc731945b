"""`history/`: results that another configuration has superseded, kept for when theirs comes back.

There is no index and no lock. A result's place follows from its content, and every step leaves a whole copy behind.
"""

import hashlib
import os
from contextlib import suppress
from typing import NamedTuple

from pytest_plannerbench.common.files import safe_name, write_atomically, writing
from pytest_plannerbench.common.storage import DamagedFile, read_stored, write_stored
from pytest_plannerbench.experiment.planner import Planner
from pytest_plannerbench.results.manifest import FORMAT_VERSION, Manifest
from pytest_plannerbench.results.result import DamagedResult, Result
from pytest_plannerbench.results.sandbox import HISTORY_FOLDER, PairFiles, Sandbox, file_stem
from pytest_plannerbench.results.scan import load
from pytest_plannerbench.results.status import Status

# Begins the name of a result whose fingerprint has no digest of the run alone, as those of the first release have not.
_UNKNOWN_RUN = "earlier"


class Stored(NamedTuple):
    """A result, with where it and its log lie."""

    result: Result
    path: str
    log: str


def finished(path: str, log: str) -> Stored | None:
    """The result in this file, unless it is absent, damaged or KILLED. Running the pair again mends each of those."""
    try:
        result = load(path)
    except DamagedResult:
        return None
    if result is None or result.status is Status.KILLED:
        return None
    return Stored(result, path, log)


def entries(root: str, task_id: str, repetition: int, run_digest: str) -> list[Stored]:
    """The superseded results for this task that may be runs of the planner with this digest."""
    folder = os.path.join(root, HISTORY_FOLDER, file_stem(task_id, repetition))
    try:
        names = sorted(os.listdir(folder))
    except (FileNotFoundError, NotADirectoryError):
        return []
    paths = [f"{folder}/{name}" for name in names if name.startswith((run_digest, _UNKNOWN_RUN))]
    found = [finished(path, _log_beside(path)) for path in paths if path.endswith(".json")]
    return [each for each in found if each]


def shelve(stored: Stored, root: str) -> None:
    """Copy a result and its log into a sandbox's history, unless that has a better one with the same fingerprint."""
    path = _entry_path(stored.result, root)
    rival = finished(path, _log_beside(path))
    if rival and _merit(rival.result) >= _merit(stored.result):
        return
    copy_log(stored.log, _log_beside(path))
    with suppress(FileNotFoundError), open(stored.path, "rb") as file:  # another session has just shelved it
        write_atomically(path, file.read())


def _merit(result: Result) -> tuple[bool, bool, float]:
    return not result.run.disturbed, not result.reused_from, result.run.started


def copy_log(origin: str, place: str) -> None:
    """Copy a log. If there is none, none is left in its place either."""
    try:
        with open(origin, "rb") as file:
            content = file.read()
    except (FileNotFoundError, NotADirectoryError):
        remove(place)
    else:
        write_atomically(place, content)


def make_room(files: PairFiles, newcomer: Result) -> None:
    """Move the result that stands in a pair's place into the history, unless the newcomer is the same run again."""
    standing = finished(files.result, files.log)
    if standing and not is_same_run(standing.result, newcomer):
        retire(standing, files.root)


def retire(stored: Stored, root: str) -> None:
    """Move a result and its log into the history."""
    shelve(stored, root)
    remove(stored.path, stored.log)


def remove(*paths: str) -> None:
    for path in paths:
        with writing(path), suppress(FileNotFoundError, NotADirectoryError):
            os.unlink(path)


def is_same_run(one: Result, other: Result) -> bool:
    """Whether two results have the same fingerprint, but for how they were read."""
    return _identity(one) == _identity(other)


def _identity(result: Result) -> tuple[str, str]:
    fingerprint = result.fingerprint
    if fingerprint is None:
        return _UNKNOWN_RUN, repr(result.run.started)
    parts = (fingerprint.run or fingerprint.planner, fingerprint.program, fingerprint.code)
    return fingerprint.run or _UNKNOWN_RUN, repr((*parts, fingerprint.task, fingerprint.limits))


def _entry_path(result: Result, root: str) -> str:
    run, rest = _identity(result)
    name = f"{run}-{hashlib.sha256(rest.encode()).hexdigest()[:16]}-{safe_name(result.planner.tag)}.json"
    return os.path.join(root, HISTORY_FOLDER, file_stem(result.task.task_id, result.run.repetition), name)


def _log_beside(path: str) -> str:
    return path.removesuffix(".json") + ".log"


def is_entry(stored: Stored, root: str) -> bool:
    """Whether a result lies in this sandbox's history."""
    return stored.path.startswith(os.path.join(root, HISTORY_FOLDER, ""))


def remember_planners(sandbox: Sandbox, manifest: Manifest) -> None:
    """Keep the planners of a manifest that the first release wrote, before it is replaced.

    That release's results hold only a digest of the whole planner, so only the planner itself tells run from reading.
    """
    if not manifest.is_of_first_release:
        return
    assert manifest.digests
    for planner in manifest.planners:
        path = _planner_path(str(sandbox.root), manifest.digests.planners[planner.tag])
        write_stored(path, Manifest(format_version=FORMAT_VERSION, planners=[planner], tasks=[]))


def earlier_planner(root: str, planner_digest: str) -> Planner | None:
    """The planner with this digest, if `remember_planners` has kept it."""
    try:
        kept = read_stored(_planner_path(root, planner_digest), Manifest, FORMAT_VERSION)
    except DamagedFile:
        return None  # its results then count as another planner's, and run again
    return kept.planners[0] if kept and kept.planners else None


def _planner_path(root: str, planner_digest: str) -> str:
    return os.path.join(root, HISTORY_FOLDER, "planners", f"{safe_name(planner_digest)}.json")


def copy_history(source: Sandbox, target: Sandbox) -> None:
    """Add what one sandbox's history holds to another's."""
    for path in sorted(source.history_dir.glob("*/*.json")):
        if path.parent.name == "planners":
            write_atomically(target.history_dir / "planners" / path.name, path.read_bytes())
            continue
        stored = finished(str(path), _log_beside(str(path)))
        if stored:
            shelve(stored, str(target.root))
