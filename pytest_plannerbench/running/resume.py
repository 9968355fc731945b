"""Finds a stored run that spares a new one, reads it as today's experiment does, and puts it in the pair's place."""

import os
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from typing import NamedTuple

from msgspec.structs import replace

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.common.files import safe_name
from pytest_plannerbench.experiment.details import Settings
from pytest_plannerbench.experiment.pair import Pair
from pytest_plannerbench.experiment.planner import Planner
from pytest_plannerbench.experiment.task import Task
from pytest_plannerbench.results import history
from pytest_plannerbench.results.history import Stored
from pytest_plannerbench.results.manifest import read_manifest
from pytest_plannerbench.results.result import Fingerprint, Result, task_info, write_result
from pytest_plannerbench.results.sandbox import PairFiles, Sandbox, file_stem
from pytest_plannerbench.results.status import Status
from pytest_plannerbench.running.fingerprint import planner_digest, run_digest
from pytest_plannerbench.running.other_limits import holds_under, under_limits
from pytest_plannerbench.running.reading.reading import Reading
from pytest_plannerbench.running.reading.stored import OtherTask, is_read_by, read_again
from pytest_plannerbench.running.storing import update_error_file
from pytest_plannerbench.running.task_guard import change_of


class Reuse(NamedTuple):
    """Where stored runs may come from, beyond the pair's own place and its history."""

    # From under a tag that no longer stands for the same run. A job, which knows only some planners, cannot tell.
    across_tags: bool = True
    across_limits: bool = False
    other_sandboxes: Sequence[str] = ()


class _Store:
    """A sandbox in which runs are looked for."""

    def __init__(self, root: str) -> None:
        self.root = root
        self._sandbox = Sandbox(root)
        self.earlier_planner = cache(self._earlier_planner)

    @cached_property
    def folders(self) -> list[str]:
        """The names of its planners' folders."""
        results = self._sandbox.results_dir
        return sorted(os.listdir(results)) if results.is_dir() else []

    @cached_property
    def _manifest_parts(self) -> tuple[dict[str, Planner], dict[tuple[str, str], list[str]]]:
        manifest = read_manifest(self._sandbox.manifest_file)
        planners = {planner_digest(planner): planner for planner in manifest.planners} if manifest else {}
        task_ids: dict[tuple[str, str], list[str]] = {}
        for task in manifest.tasks if manifest else ():
            task_ids.setdefault((task.domain, task.instance), []).append(task.task_id)
        return planners, task_ids

    def _earlier_planner(self, digest: str) -> Planner | None:
        """The planner that a result of the first release was written for."""
        return self._manifest_parts[0].get(digest) or history.earlier_planner(self.root, digest)

    def ids_of(self, task: Task) -> list[str]:
        """The ids that the task may have here, where its suite may have had another label."""
        return list(dict.fromkeys([task.task_id, *self._manifest_parts[1].get((task.domain, task.instance), ())]))

    def current_results(self, task_id: str, repetition: int, but_for: str = "") -> Iterator[Stored]:
        stem = file_stem(task_id, repetition)
        for folder in self.folders:
            if folder != but_for:
                path, log = f"{self.root}/results/{folder}/{stem}.json", f"{self.root}/logs/{folder}/{stem}.log"
                stored = history.finished(path, log)
                if stored:
                    yield stored


class Match(NamedTuple):
    """A stored run that can stand for a pair's."""

    stored: Stored
    # The planner as it was, for a result of the first release.
    earlier: Planner | None


class Resumer:
    """Serves one session, with these planners and settings, from one sandbox."""

    def __init__(self, root: str, planners: Sequence[Planner], settings: Settings, reuse: Reuse | None = None) -> None:
        self._reuse = reuse or Reuse()
        self._own = _Store(root)
        self._others = [_Store(other) for other in self._reuse.other_sandboxes if other != root]
        self._planners = {planner.tag: planner for planner in planners}
        self._settings = settings
        self.reading = cache(lambda tag: Reading(self._planners[tag], settings))

    def obtain(self, pair: Pair, files: PairFiles, expected: Fingerprint) -> Result | None:
        """The pair's result, if a stored run gives all of it. `expected` is the fingerprint of a new run."""
        match = self.find(pair, files, expected)
        if match is None:
            return None
        try:
            result = self.adopt(match, pair, files)
        except OtherTask:  # its files have changed this very moment
            return None
        lacks = result.record and result.record.lacks
        return None if lacks or result.status is Status.KILLED else result

    def find(self, pair: Pair, files: PairFiles, expected: Fingerprint, *, disturbed: bool = False) -> Match | None:
        """The best stored run for the pair, which may be a `disturbed` one on request. It writes nothing."""
        if not disturbed and change_of(pair.task, files.root):
            return None
        if expected.run is None:
            # A manifest does not hold this part.
            expected = replace(expected, run=self.reading(pair.planner.tag).fingerprint.run)
        standing = history.finished(files.result, files.log)
        own = standing and self._match(standing, self._own, pair, expected)
        if own and _has_limits(own, expected) and not own.stored.result.run.disturbed:
            return own
        matches = [own, *(self._match(*each, pair, expected) for each in self._elsewhere(pair, expected))]
        usable = [
            match
            for match in matches
            if match and (disturbed or not match.stored.result.run.disturbed) and self._fits(match, pair, expected)
        ]
        return max(usable, key=lambda match: _preference(match, pair, expected), default=None)

    def _elsewhere(self, pair: Pair, expected: Fingerprint) -> Iterator[tuple[Stored, _Store]]:
        assert expected.run
        tag, task_id, own = pair.planner.tag, pair.task.task_id, self._own
        found = history.entries(own.root, task_id, pair.repetition, expected.run)
        if self._reuse.across_tags:
            found += own.current_results(task_id, pair.repetition, but_for=safe_name(tag))
        for stored in found:
            if stored.result.planner.tag == tag or self._is_free(stored.result.planner.tag, expected):
                yield stored, own
        for other in self._others:
            for other_id in other.ids_of(pair.task):
                found = history.entries(other.root, other_id, pair.repetition, expected.run)
                for stored in [*other.current_results(other_id, pair.repetition), *found]:
                    yield stored, other

    def _is_free(self, tag: str, expected: Fingerprint) -> bool:
        """Whether a run under another tag may be taken over. Two equal planners side by side each get their own."""
        if not self._reuse.across_tags:
            return False
        return tag not in self._planners or self.reading(tag).fingerprint.run != expected.run

    def _match(self, stored: Stored, store: _Store, pair: Pair, expected: Fingerprint) -> Match | None:
        """The stored run, if it is one of the same program with the same arguments on the same task."""
        found = stored.result.fingerprint
        if found is None or found.task != expected.task or not expected.is_build_of(found):
            return None
        if found.run is not None:
            return Match(stored, None) if found.run == expected.run else None
        earlier = pair.planner if found.planner == expected.planner else store.earlier_planner(found.planner)
        return Match(stored, earlier) if earlier and run_digest(earlier) == expected.run else None

    def _fits(self, match: Match, pair: Pair, expected: Fingerprint) -> bool:
        if _has_limits(match, expected):
            return True
        if not self._reuse.across_limits:
            return False
        told = self.reading(pair.planner.tag).backend.told_limits()
        return holds_under(match.stored, self._settings.limits, told)

    def is_replay(self, match: Match, pair: Pair, files: PairFiles) -> bool:
        """Whether the stored result is in its place and up to date, so that there is nothing to do."""
        result = match.stored.result
        in_place = match.stored.path == files.result and result.limits == self._settings.limits
        return in_place and is_read_by(self.reading(pair.planner.tag), result)

    def read(self, match: Match, pair: Pair, *, revalidate: bool = False) -> Result:
        """What today's experiment makes of the stored run. It writes nothing, and may raise `OtherTask`."""
        stored, reading = match.stored, self.reading(pair.planner.tag)
        result = read_again(reading, stored.result, stored.log, pair.task, match.earlier, revalidate=revalidate)
        if result.limits != self._settings.limits:
            result = under_limits(result, self._settings.limits)
        return result

    def adopt(self, match: Match, pair: Pair, files: PairFiles, *, revalidate: bool = False) -> Result:
        """Read the stored run and make it the pair's result. At every moment, some file holds it."""
        stored = match.stored
        if not revalidate and self.is_replay(match, pair, files):
            return stored.result
        result = self.read(match, pair, revalidate=revalidate)
        if result.status is Status.KILLED:
            return result
        is_whole = result.limits == stored.result.limits
        if stored.path == files.result:
            if not is_whole:
                history.shelve(stored, files.root)
            write_result(files.result, result)
            if result.status is not stored.result.status:
                update_error_file(result, files)
            return result
        result = _moved(result, pair, files)
        if not is_whole and not history.is_entry(stored, files.root):
            history.shelve(stored, files.root)
        history.make_room(files, result)
        history.copy_log(stored.log, files.log)
        write_result(files.result, result)
        update_error_file(result, files)
        if history.is_entry(stored, files.root):
            if is_whole:
                history.remove(stored.path, stored.log)
        elif stored.path.startswith(f"{files.root}/results/") and stored.result.planner.tag not in self._planners:
            # Under its old tag it would only be a result that nobody asks for.
            history.retire(stored, files.root)
        return result


def _has_limits(match: Match, expected: Fingerprint) -> bool:
    assert match.stored.result.fingerprint
    return match.stored.result.fingerprint.limits == expected.limits


def _preference(match: Match, pair: Pair, expected: Fingerprint) -> tuple[bool, bool, bool, bool, float]:
    """Never by its outcome, which would flatter the planner."""
    result = match.stored.result
    own_tag = result.planner.tag == pair.planner.tag
    return not result.run.disturbed, _has_limits(match, expected), not result.reused_from, own_tag, result.run.started


def _moved(result: Result, pair: Pair, files: PairFiles) -> Result:
    return replace(
        result,
        task=task_info(pair.task),
        planner=replace(result.planner, config_file=pair.planner.config_file),
        run=replace(result.run, log_file=files.log.removeprefix(files.root + os.sep)),
    )


def reuse_from(paths: Sequence[str], *, across_limits: bool, across_tags: bool = True) -> Reuse:
    """What `--reuse` and `--reuse-from` ask for. Each path is a sandbox, or an experiment with one."""
    roots = []
    for path in paths:
        found = [each for each in (Sandbox(path), Sandbox(os.path.join(path, "sandbox"))) if each.results_dir.is_dir()]
        if not found:
            problem = "has no results/ folder" if os.path.isdir(path) else "is no folder"
            raise UserError(f"--reuse-from: {path} {problem}. Name the sandbox of an earlier sweep.")
        roots.append(str(found[0].root))
    return Reuse(across_tags, across_limits or bool(roots), roots)
