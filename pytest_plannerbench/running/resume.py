"""Finds a stored run that spares a new one, reads it as today's experiment does, and puts it in the pair's place."""

import os
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from msgspec.structs import replace

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.common.files import safe_name
from pytest_plannerbench.experiment.details import Settings
from pytest_plannerbench.experiment.pair import Pair
from pytest_plannerbench.experiment.planner import Planner
from pytest_plannerbench.results import history
from pytest_plannerbench.results.history import Stored
from pytest_plannerbench.results.result import Fingerprint, Result, task_info, write_result
from pytest_plannerbench.results.sandbox import PairFiles, Sandbox
from pytest_plannerbench.results.status import Status
from pytest_plannerbench.running.fingerprint import run_digest
from pytest_plannerbench.running.other_limits import holds_under, under_limits
from pytest_plannerbench.running.program_stamp import first_release_program
from pytest_plannerbench.running.reading.reading import Reading
from pytest_plannerbench.running.reading.stored import OtherTask, claim_again, is_read_by, read_again
from pytest_plannerbench.running.run_sources import Reuse, RunSource
from pytest_plannerbench.running.storing import update_error_file
from pytest_plannerbench.running.task_guard import change_of


class Match(NamedTuple):
    """A stored run that can stand for a pair's."""

    stored: Stored
    # The planner as it was, for a result of the first release.
    earlier: Planner | None
    # The fingerprint of a new run, which has the program's stamp as it is taken today.
    expected: Fingerprint


class Resumer:
    """Serves one session, with these planners and settings, from one sandbox."""

    def __init__(self, root: str, planners: Sequence[Planner], settings: Settings, reuse: Reuse | None = None) -> None:
        self._reuse = reuse or Reuse()
        self._own = RunSource(root)
        self._others = [RunSource(other, is_another=True) for other in self._reuse.other_sandboxes if other != root]
        self._planners = {planner.tag: planner for planner in planners}
        self._settings = settings
        self._first_release_program = cache(self._program_with_caches)
        self.reading = cache(lambda tag: Reading(self._planners[tag], settings))

    def _program_with_caches(self, tag: str) -> str | None:
        planner = self._planners[tag]
        try:
            return first_release_program(planner) if planner.fingerprint_files else None
        except UserError:  # it is not installed here, so its results are another build's
            return None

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
        stored_runs = list(self._elsewhere(pair, expected))
        matches = [own, *(self._match(stored, store, pair, expected) for stored, store in stored_runs)]
        known = [stored.result for stored, _ in stored_runs] + ([standing.result] if standing else [])
        if any(_has_other_code(result, expected) for result in known):
            # The code has changed since, so a run whose code is unknown cannot pass for one of today's.
            matches = [match for match in matches if match and _fingerprint_of(match).code is not None]
        usable = [
            match
            for match in matches
            if match and (disturbed or not match.stored.result.run.disturbed) and self._fits(match, pair, expected)
        ]
        return max(usable, key=lambda match: _preference(match, pair, expected), default=None)

    def _elsewhere(self, pair: Pair, expected: Fingerprint) -> Iterator[tuple[Stored, RunSource]]:
        assert expected.run
        tag, task_id, own = pair.planner.tag, pair.task.task_id, self._own
        found: list[Stored] = []
        # These come first, so that of two copies of a run the one under an old tag is the one that is moved.
        if self._reuse.across_tags:
            found += own.current_results(task_id, pair.repetition, but_for=safe_name(tag))
        found += history.entries(own.root, task_id, pair.repetition, expected.run)
        for earlier_id in self._reuse.earlier_ids.get(task_id, ()):
            found += own.current_results(earlier_id, pair.repetition)
            found += history.entries(own.root, earlier_id, pair.repetition, expected.run)
        for stored in found:
            if stored.result.planner.tag == tag or self._is_free(stored.result, pair, expected):
                yield stored, own
        for other in self._others:
            for other_id in other.ids_of(pair.task):
                digests = other.run_digests(pair.planner, expected.run)
                found = [
                    each for run in digests for each in history.entries(other.root, other_id, pair.repetition, run)
                ]
                for stored in [*other.current_results(other_id, pair.repetition), *found]:
                    yield stored, other

    def _is_free(self, result: Result, pair: Pair, expected: Fingerprint) -> bool:
        """Whether a run under another tag may be taken over. Two equal planners side by side each get their own."""
        if not self._reuse.across_tags:
            return False
        twins = [tag for tag in self._planners if self.reading(tag).fingerprint.run == expected.run]
        if result.planner.tag in twins:
            return False
        for tag in twins if len(twins) > 1 else ():
            files = Sandbox(self._own.root).files(tag, pair.task.task_id, pair.repetition)
            theirs = history.finished(files.result, files.log)
            if theirs and tag != pair.planner.tag and theirs.result.run.started == result.run.started:
                return False
        return True

    def _match(self, stored: Stored, store: RunSource, pair: Pair, expected: Fingerprint) -> Match | None:
        """The stored run, if it is one of the same program with the same arguments on the same task."""
        found = stored.result.fingerprint
        if found is None or found.task != expected.task:
            return None
        assert expected.run
        digests = store.run_digests(pair.planner, expected.run)
        if found.run is not None:
            return Match(stored, None, expected) if found.run in digests and expected.is_build_of(found) else None
        earlier = pair.planner if found.planner == expected.planner else store.earlier_planner(found.planner)
        if earlier is None or run_digest(earlier) not in digests:
            return None
        same_build = expected.is_build_of(found) or found.program == self._first_release_program(pair.planner.tag)
        return Match(stored, earlier, expected) if same_build else None

    def _fits(self, match: Match, pair: Pair, expected: Fingerprint) -> bool:
        if _has_limits(match, expected):
            return True
        if not self._reuse.across_limits:
            return False
        reading, stored = self.reading(pair.planner.tag), match.stored
        if _fingerprint_of(match).claim != reading.fingerprint.claim:
            # What counts is whether a limit stopped it by today's exit codes and messages.
            claim = claim_again(reading, stored.result, stored.log)
            stored = stored._replace(result=replace(stored.result, claim=claim))
        return holds_under(stored, self._settings.limits, reading.backend.told_limits())

    def is_replay(self, match: Match, pair: Pair, files: PairFiles) -> bool:
        """Whether the stored result is in its place and up to date, so that there is nothing to do."""
        result = match.stored.result
        in_place = match.stored.path == files.result and result.limits == self._settings.limits
        is_stamped = _fingerprint_of(match).code is not None or match.expected.code is None
        return in_place and is_stamped and is_read_by(self.reading(pair.planner.tag), result)

    def read(self, match: Match, pair: Pair, *, revalidate: bool = False) -> Result:
        """What today's experiment makes of the stored run. It writes nothing, and may raise `OtherTask`."""
        stored, reading = match.stored, self.reading(pair.planner.tag)
        result = read_again(reading, stored.result, stored.log, pair.task, match.earlier, revalidate=revalidate)
        found, expected = result.fingerprint, match.expected
        assert found
        if found.code is None and expected.code is not None:
            # The first release took no stamp of the code. It gets today's, so that the next edit is noticed.
            result = replace(result, fingerprint=replace(found, program=expected.program, code=expected.code))
        if result.limits != self._settings.limits:
            result = under_limits(result, self._settings.limits)
        return result

    def adopt(self, match: Match, pair: Pair, files: PairFiles) -> Result:
        """Read the stored run and make it the pair's result."""
        if self.is_replay(match, pair, files):
            return match.stored.result
        return self.store(match, self.read(match, pair), pair, files)

    def store(self, match: Match, result: Result, pair: Pair, files: PairFiles) -> Result:
        """Put what `read` gave in the pair's place. At every moment, some file holds the run."""
        stored = match.stored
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
        elif stored.path.startswith(f"{files.root}/results/") and self._is_left_behind(stored.result, pair):
            # Under its old name it would only be a result that nobody asks for.
            history.retire(stored, files.root)
        return result

    def _is_left_behind(self, result: Result, pair: Pair) -> bool:
        return result.planner.tag not in self._planners or result.task.task_id != pair.task.task_id


def _fingerprint_of(match: Match) -> Fingerprint:
    assert match.stored.result.fingerprint
    return match.stored.result.fingerprint


def _has_limits(match: Match, expected: Fingerprint) -> bool:
    return _fingerprint_of(match).limits == expected.limits


def _has_other_code(result: Result, expected: Fingerprint) -> bool:
    """Whether a result is of the same command and program, with other modules or libraries behind it."""
    found = result.fingerprint
    if found is None or (found.run, found.program) != (expected.run, expected.program):
        return False
    return not expected.is_build_of(found)


def _preference(match: Match, pair: Pair, expected: Fingerprint) -> tuple[bool, bool, bool, float, bool]:
    """Never by its outcome, which would flatter the planner."""
    result = match.stored.result
    own_tag = result.planner.tag == pair.planner.tag
    return not result.run.disturbed, _has_limits(match, expected), not result.reused_from, result.run.started, own_tag


def _moved(result: Result, pair: Pair, files: PairFiles) -> Result:
    return replace(
        result,
        task=task_info(pair.task),
        planner=replace(result.planner, config_file=pair.planner.config_file),
        run=replace(result.run, log_file=files.log.removeprefix(files.root + os.sep)),
    )
