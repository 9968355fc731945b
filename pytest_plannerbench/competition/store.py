"""Keeps measurements, so that marking again needs no run."""

import hashlib
import json
import os
from functools import cached_property
from pathlib import Path

import msgspec

from pytest_plannerbench.common.files import hashed_name, is_litter, safe_name, writing
from pytest_plannerbench.common.storage import DamagedFile, read_stored, write_stored
from pytest_plannerbench.competition.definition import Case, CompetitionConfig
from pytest_plannerbench.competition.evaluation import evaluate
from pytest_plannerbench.competition.measurement import Measurement
from pytest_plannerbench.competition.overlay import content_hashes, harness_entries
from pytest_plannerbench.competition.readiness import SCRIPT_SUFFIXES, as_written
from pytest_plannerbench.competition.submissions import Submission, find_submissions, read_submission
from pytest_plannerbench.running.fingerprint import limits_digest, planner_digest, task_digest

FORMAT_VERSION = 1


class _Fingerprint(msgspec.Struct, frozen=True):
    """All that decides a measurement. References, rules and weights only decide its mark."""

    submission: str
    harness: str
    case: str
    limits: str


class _Stored(msgspec.Struct, rename="kebab"):
    format_version: int
    submission: str
    question: str
    case: str
    fingerprint: _Fingerprint
    measurement: Measurement


class Store:
    """A competition's submissions and the measurements in its sandbox. Each submission is read once."""

    def __init__(self, competition: CompetitionConfig, sandbox: Path) -> None:
        self.competition = competition
        self.sandbox = sandbox
        # Each submission's folder or archive, by its name.
        self.roots = find_submissions(competition)
        self._submissions: dict[str, Submission] = {}
        self._submission_digests: dict[str, str] = {}
        self._case_digests: dict[Case, str] = {}

    def submission(self, name: str) -> Submission:
        if name not in self._submissions:
            self._submissions[name] = read_submission(self.roots[name], self.competition.allow)
        return self._submissions[name]

    def submission_digest(self, name: str) -> str:
        """A hash of the files that a run gets from the submission, however they were packed."""
        if name not in self._submission_digests:
            submission = self.submission(name)
            self._submission_digests[name] = _digest([content_hashes(submission.files), submission.refusal])
        return self._submission_digests[name]

    def path(self, folder: str, name: str, case: Case, suffix: str = "") -> Path:
        return self.sandbox / folder / safe_name(name) / f"{hashed_name(case.id)}{suffix}"

    def measure(self, name: str, case: Case, *, keep_run_dir: bool = False) -> Measurement:
        """Run the submission on the case, and store what came back."""
        fingerprint = self._fingerprint(name, case)
        log = self.path("logs", name, case, ".log")
        with writing(str(log)):
            log.unlink(missing_ok=True)
        keep = self.path("runs", name, case) if keep_run_dir else None
        measurement = evaluate(self.competition, case, self.submission(name), log=log, keep=keep)
        stored = _Stored(FORMAT_VERSION, name, case.question, case.name, fingerprint, measurement)
        write_stored(self.path("measurements", name, case, ".json"), stored)
        return measurement

    def current(self, name: str, case: Case) -> Measurement | None:
        """The stored measurement. None if it is absent, damaged or stale: running the case is the mend for each."""
        try:
            stored = read_stored(self.path("measurements", name, case, ".json"), _Stored, FORMAT_VERSION)
        except DamagedFile:
            return None
        if stored is None or stored.fingerprint != self._fingerprint(name, case):
            return None
        return stored.measurement

    def _fingerprint(self, name: str, case: Case) -> _Fingerprint:
        if case not in self._case_digests:
            self._case_digests[case] = self._case_digest(case)
        limits = limits_digest(case.settings.limits)
        return _Fingerprint(self.submission_digest(name), self._harness_digest, self._case_digests[case], limits)

    @cached_property
    def _harness_digest(self) -> str:
        entries = harness_entries(self.competition).items()
        files = {name: path for name, path in entries if path.is_file() and not is_litter(path.name)}
        return _digest(content_hashes(files))

    def _case_digest(self, case: Case) -> str:
        """A hash of the case's command, values and files, and of the scripts that the command names."""
        scripts = {}
        for place, argument in enumerate(as_written(self.competition, case).command):
            if os.path.isabs(argument) and argument.endswith(SCRIPT_SUFFIXES) and os.path.isfile(argument):
                scripts[str(place)] = Path(argument)
        files = content_hashes({**scripts, **case.files})
        task = task_digest(case.task) if case.task else None
        return _digest([case.id, planner_digest(case.planner), dict(case.values), files, task])


def _digest(value: object) -> str:
    # msgspec would refuse a file name that is not UTF-8.
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]
