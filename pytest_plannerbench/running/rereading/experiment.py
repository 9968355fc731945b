"""Applies an experiment's present tags, patterns, messages and validation settings to its stored runs."""

import time
from functools import cached_property
from typing import NamedTuple

from msgspec.structs import replace

from pytest_plannerbench.common.listing import first_few
from pytest_plannerbench.experiment.details import Settings
from pytest_plannerbench.experiment.loading import load_details, load_planners
from pytest_plannerbench.experiment.pair import Pair
from pytest_plannerbench.experiment.planner import Planner
from pytest_plannerbench.results import history
from pytest_plannerbench.results.manifest import Manifest
from pytest_plannerbench.results.result import Result
from pytest_plannerbench.results.sandbox import PairFiles, Sandbox
from pytest_plannerbench.running.fingerprint import (
    planner_digest,
    run_digest,
    validation_digest,
    with_reading_of,
)
from pytest_plannerbench.running.processes import in_processes
from pytest_plannerbench.running.reading.stored import OtherTask
from pytest_plannerbench.running.rereading.moved_tasks import any_exists, no_task_files
from pytest_plannerbench.running.rereading.revalidation import with_validation_of
from pytest_plannerbench.running.rereading.tally import Tally
from pytest_plannerbench.running.resume import Match, Resumer

_BATCH_SIZE = 500
# How long a result may wait to be written. That bounds the memory, and the work that an interruption undoes.
_BURST_SECONDS = 0.1


def apply_experiment(sandbox: Sandbox, swept: Manifest, exp_dir: str, revalidate: bool) -> tuple[list[str], Manifest]:
    """Read the sandbox's runs again. Returns lines for the user, and the manifest that fits the results now."""
    now = load_details(exp_dir).cfgs
    settings = with_validation_of(now, swept.settings, validate=revalidate or now.validate_plans)
    must_validate = revalidate or validation_digest(settings) != validation_digest(swept.settings)
    if settings.validate_plans and must_validate and not any_exists(swept.tasks):
        raise no_task_files(sandbox)
    manifest, notes = _with_readings(swept, load_planners(exp_dir), settings)
    if now.limits != swept.settings.limits:
        notes.append(f"The results are those under {swept.settings.limits}, not under the experiment's present limits.")
    history.remember_planners(sandbox, swept)
    # The first release's verdicts are all given anew.
    validates = settings.validate_plans and (must_validate or swept.is_of_first_release)
    tally = _read_all(_Rereader(sandbox, manifest, revalidate), validates=validates)
    return [*tally.lines("Read"), *notes], manifest


class _NewReading(NamedTuple):
    """A result that is yet to be stored."""

    match: Match
    result: Result
    pair: Pair
    files: PairFiles


class _Rereader:
    """Brings a sandbox's results to the reading of a manifest, some tasks at a time."""

    def __init__(self, sandbox: Sandbox, manifest: Manifest, revalidate: bool) -> None:
        self._sandbox = sandbox
        self._manifest = manifest
        self._revalidate = revalidate
        by_task: dict[str, list[Pair]] = {}
        for pair in manifest.pairs():
            by_task.setdefault(pair.task.task_id, []).append(pair)
        # A task's pairs stay together, since one planner may take over the result of another.
        self.batches: list[list[Pair]] = [[]]
        for pairs in by_task.values():
            if len(self.batches[-1]) >= _BATCH_SIZE:
                self.batches.append([])
            self.batches[-1] += pairs

    @cached_property
    def _resumer(self) -> Resumer:
        return Resumer(str(self._sandbox.root), self._manifest.planners, self._manifest.settings)

    def read(self, batch: int) -> Tally:
        """Read one batch. Results that stay in their place are written in bursts, which is a fifth quicker."""
        tally = Tally()
        waiting: list[_NewReading] = []
        due = time.monotonic() + _BURST_SECONDS
        for pair in self.batches[batch]:
            new = self._read_pair(pair, tally)
            if new is None:
                continue
            waiting.append(new)
            # A run that moves changes what the next pair finds.
            if new.match.stored.path != new.files.result or time.monotonic() >= due:
                self._store(waiting)
                waiting = []
                due = time.monotonic() + _BURST_SECONDS
        self._store(waiting)
        return tally

    def _read_pair(self, pair: Pair, tally: Tally) -> _NewReading | None:
        """The pair's new result, or None if it has no run or keeps the result that it has."""
        tag, task_id = pair.planner.tag, pair.task.task_id
        files = self._sandbox.files(tag, task_id, pair.repetition)
        expected = self._manifest.fingerprint(tag, task_id)
        assert expected
        match = self._resumer.find(pair, files, expected, disturbed=True)
        if match is None:
            return None
        if not self._revalidate and self._resumer.is_replay(match, pair, files):
            tally.note_lack(match.stored.result)
            return None
        try:
            result = self._resumer.read(match, pair, revalidate=self._revalidate)
        except OtherTask as why:
            tally.skip(match.stored.path, why)
            return None
        tally.count(match.stored.result, result)
        tally.note_lack(result)
        return _NewReading(match, result, pair, files)

    def _store(self, readings: list[_NewReading]) -> None:
        for new in readings:
            self._resumer.store(new.match, new.result, new.pair, new.files)


def _read_all(rereader: _Rereader, *, validates: bool) -> Tally:
    """Read every batch. A process waits for the disk for much of its time, so each core gets two.

    One that `validates` gets a core to itself, since the validator's budget is on the wall clock.
    """
    total = Tally()
    batches = range(len(rereader.batches))
    per_core = 1 if validates else 2
    for tally in in_processes(rereader.read, batches, "reading runs again", per_core=per_core):
        total.add(tally)
    return total


def _with_readings(swept: Manifest, present: list[Planner], settings: Settings) -> tuple[Manifest, list[str]]:
    """The manifest with each planner read as its present file says, and notes on those that would now run otherwise."""
    assert swept.digests
    successors = _successors(swept.planners, present)
    planners, old_tags, notes = [], {}, []
    for planner in swept.planners:
        successor = successors.get(planner.tag)
        planners.append(with_reading_of(successor, planner) if successor else planner)
        old_tags[planners[-1].tag] = planner.tag
        if successor is None:
            notes.append(f"{planner.tag} is no longer in the experiment. Its results are shown as they were.")
        elif _run_as_typed(successor) != _run_as_typed(planner):
            notes.append(f"{planner.tag} would now run otherwise. Its results are those from before that change.")
    unswept = [planner.tag for planner in present if planner.tag not in old_tags]
    if unswept:
        notes.append(f"The sandbox has no results of {first_few(unswept, 5)}.")
    known = swept.digests
    digests = replace(
        known,
        planners={planner.tag: planner_digest(planner) for planner in planners},
        programs={tag: known.programs[old] for tag, old in old_tags.items()},
        codes={tag: known.codes[old] for tag, old in old_tags.items() if known.codes and old in known.codes},
        validation=validation_digest(settings),
    )
    expected = {tag: swept.expected[old] for tag, old in old_tags.items()}
    return replace(swept, settings=settings, planners=planners, expected=expected, digests=digests), notes


def _successors(swept: list[Planner], present: list[Planner]) -> dict[str, Planner]:
    """By the tag that a planner had, the one that it is now: the same run under any tag, or else the same tag."""
    successors: dict[str, Planner] = {}
    free = {planner.tag: planner for planner in present}
    swept_tags = {planner.tag for planner in swept}
    for wants_same_tag, wants_same_run in ((True, True), (False, True), (True, False)):
        for planner in (each for each in swept if each.tag not in successors):
            for candidate in free.values():
                same_run = _run_as_typed(candidate) == _run_as_typed(planner)
                if (candidate.tag == planner.tag, same_run) == (wants_same_tag, wants_same_run):
                    successors[planner.tag] = free.pop(candidate.tag)
                    break
    # A planner that has left the experiment keeps its tag, so no other can take that.
    while True:
        kept = swept_tags - successors.keys()
        clashing = [tag for tag, successor in successors.items() if successor.tag in kept]
        if not clashing:
            return successors
        del successors[clashing[0]]


def _run_as_typed(planner: Planner) -> tuple[str, object]:
    """The run that a planner's file describes. It needs no repository, since the revision counts as it is spelled."""
    source = planner.source and (planner.source.revision, planner.source.build)
    return run_digest(replace(planner, source=None)), source
