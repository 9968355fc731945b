"""Keeps measurements, so that marking again needs no run."""

import hashlib
import json
import os
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

import msgspec

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.common.files import hashed_name, is_litter, safe_name, write_atomically, writing
from pytest_plannerbench.common.storage import check_version
from pytest_plannerbench.competition.contest import Case, CompetitionConfig
from pytest_plannerbench.competition.evaluation import evaluate
from pytest_plannerbench.competition.measurement import Measurement
from pytest_plannerbench.competition.overlay import Submission, harness_entries, read_submission, submission_folders
from pytest_plannerbench.competition.readiness import SCRIPT_SUFFIXES, as_written
from pytest_plannerbench.running.fingerprint import limits_digest, planner_digest, task_digest

FORMAT_VERSION = 1


class _Fingerprint(msgspec.Struct, frozen=True):
    """All that decides a measurement. References, rules and weights only decide its mark."""

    submission: str
    harness: str
    case: str
    limits: str


class _Versioned(msgspec.Struct, rename="kebab"):
    format_version: int


class _Stored(_Versioned):
    submission: str
    question: str
    case: str
    fingerprint: _Fingerprint
    measurement: Measurement


class Store:
    def __init__(self, contest: CompetitionConfig, sandbox: Path) -> None:
        self.contest = contest
        self.sandbox = sandbox
        self.folders = submission_folders(contest)
        self._submissions: dict[str, tuple[Submission, str]] = {}
        self._cases: dict[Case, str] = {}

    def submission(self, name: str) -> Submission:
        if name not in self._submissions:
            found = read_submission(self.folders[name], self.contest.allow)
            self._submissions[name] = found, _digest([_contents(found.files), found.refusal])
        return self._submissions[name][0]

    def path(self, folder: str, name: str, case: Case, suffix: str = "") -> Path:
        return self.sandbox / folder / safe_name(name) / f"{hashed_name(case.id)}{suffix}"

    def measure(self, name: str, case: Case, *, keep_run_dir: bool = False) -> Measurement:
        fingerprint, log = self._fingerprint(name, case), self.path("logs", name, case, ".log")
        with writing(str(log)):
            log.unlink(missing_ok=True)
        keep = self.path("runs", name, case) if keep_run_dir else None
        measurement = evaluate(self.contest, case, self.submission(name), log=log, keep=keep)
        stored = _Stored(FORMAT_VERSION, name, case.question, case.name, fingerprint, measurement)
        content = msgspec.json.format(msgspec.json.encode(stored), indent=1) + b"\n"
        write_atomically(self.path("measurements", name, case, ".json"), content)
        return measurement

    def current(self, name: str, case: Case) -> Measurement | None:
        """None if there is none, or a damaged or stale one: running the case is the mend for each."""
        file = self.path("measurements", name, case, ".json")
        try:
            content = file.read_bytes()
            check_version(msgspec.json.decode(content, type=_Versioned).format_version, FORMAT_VERSION, file)
            stored = msgspec.json.decode(content, type=_Stored)
        except (FileNotFoundError, msgspec.DecodeError, UnicodeDecodeError):
            return None
        except OSError as error:
            raise UserError(f"{file}: cannot read it ({error.strerror}). Check its permissions.") from error
        return stored.measurement if stored.fingerprint == self._fingerprint(name, case) else None

    def _fingerprint(self, name: str, case: Case) -> _Fingerprint:
        self.submission(name)
        if case not in self._cases:
            self._cases[case] = self._case_digest(case)
        limits = limits_digest(case.settings.limits)
        return _Fingerprint(self._submissions[name][1], self._harness_digest, self._cases[case], limits)

    @cached_property
    def _harness_digest(self) -> str:
        entries = harness_entries(self.contest).items()
        return _digest(_contents({name: path for name, path in entries if path.is_file() and not is_litter(path.name)}))

    def _case_digest(self, case: Case) -> str:
        arguments = enumerate(as_written(self.contest, case).command)
        scripts = {str(n): Path(a) for n, a in arguments if os.path.isabs(a) and a.endswith(SCRIPT_SUFFIXES)}
        files = _contents({**{n: path for n, path in scripts.items() if path.is_file()}, **case.files})
        task = case.task and task_digest(case.task)
        return _digest([case.id, planner_digest(case.planner), dict(case.values), files, task])


def _contents(files: Mapping[str, Path]) -> dict[str, str]:
    digests = {}
    for name, path in files.items():
        try:
            with open(path, "rb") as file:
                digests[name] = hashlib.file_digest(file, "sha256").hexdigest()
        except OSError as error:
            raise UserError(f"{path}: cannot read it ({error.strerror}). Check its permissions.") from error
    return digests


def _digest(value: object) -> str:
    # msgspec would refuse a file name that is not UTF-8.
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]
