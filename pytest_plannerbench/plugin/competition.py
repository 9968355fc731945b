"""A competition as pytest items: every submission on every case."""

import os
from collections.abc import Mapping, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import pytest

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.common.files import try_writing_in
from pytest_plannerbench.competition.config import load_competition
from pytest_plannerbench.competition.definition import SUBMISSIONS_FOLDER
from pytest_plannerbench.competition.evaluation import Killed
from pytest_plannerbench.competition.leaderboard import publish
from pytest_plannerbench.competition.marking import Mark, mark
from pytest_plannerbench.competition.readiness import path_leaks, require_markable, require_runnable
from pytest_plannerbench.competition.references import Reference, load_references, reference_warnings
from pytest_plannerbench.competition.store import Store
from pytest_plannerbench.competition.submissions import unmarked_entries
from pytest_plannerbench.experiment.discovery import track_of
from pytest_plannerbench.experiment.loading import absolute
from pytest_plannerbench.plugin.study import Case, Group, Outcome, Study, Summary
from pytest_plannerbench.running.host import crowding_warnings

_REFUSED_FLAGS = {
    "--tasks-dir": "its tasks are those of competition.json",
    "--no-validate": "no marks are given for a plan that is not validated",
}
_LETTERS = {"TIMEOUT": "T", "MEMOUT": "M", "INVALID": "I", "ERROR": "E", "UNVERIFIED": "?"}
# For copying the harness, and for starting the supervisor on a busy machine.
_SPARE_SECONDS = 600


class Competition(Study):
    """The competition in a directory with a `competition.json`."""

    def __init__(self, directory: Path, config: pytest.Config, shared: bytes | None) -> None:
        super().__init__(directory, config, shared)
        for flag, why in _REFUSED_FLAGS.items():
            if config.getoption(flag):
                raise UserError(f"{flag}: does not apply to a competition, since {why}. Leave it out.")
        self.competition = load_competition(directory)
        given = config.getoption("--sandbox-dir")
        sandbox = Path(absolute(given, config.invocation_params.dir)) if given else directory / "sandbox"
        self.store = Store(self.competition, sandbox)

    @cached_property
    def references(self) -> dict[str, Reference]:
        return load_references(self.competition, self.competition.cases)

    def check(self) -> list[str]:
        competition = self.competition
        cases = competition.cases
        require_runnable(competition, cases)
        require_markable(competition, cases)
        warnings = [*reference_warnings(cases, self.references), *path_leaks(competition)]
        self._require_sandbox()
        # A file that cannot be read should stop the session now, and not after hours.
        for name in self.store.roots:
            self.store.submission_digest(name)
        warnings += unmarked_entries(competition, self.store.roots)
        workers = len(getattr(self.config.option, "tx", None) or [None])
        warnings += crowding_warnings(workers, max(case.settings.memorylimit for case in cases))
        counts = (
            f"{len(self.store.roots)} submission(s), {len(competition.questions)} question(s), {len(cases)} case(s)"
        )
        return [f"competition: {counts}", *(f"warning: {warning}" for warning in warnings)]

    def _require_sandbox(self) -> None:
        """Refuse a sandbox that cannot be written, or that runs would get a copy of."""
        sandbox = self.store.sandbox
        for copied in filter(None, (self.competition.harness, self.directory / SUBMISSIONS_FOLDER)):
            if sandbox.resolve().is_relative_to(copied.resolve()):
                raise UserError(f"--sandbox-dir: {sandbox} is within {copied}, which runs get copies of. Move it out.")
        try_writing_in(sandbox)

    def cases(self) -> list[Case]:
        track = cache(lambda domain: track_of(domain) if os.path.isfile(domain) else None)
        items = []
        for name, root in self.store.roots.items():
            group = Group(root, name)
            for case in self.competition.cases:
                timeout = case.settings.limits.wall_seconds + 2 * case.settings.validation_timelimit + _SPARE_SECONDS
                items.append(Case(group, case.id, timeout, case, track(case.task.domain_file) if case.task else None))
        return items

    def run(self, case: Case) -> Outcome:
        name = case.group.label
        subject = case.subject
        data = {"submission": name, "question": subject.question, "case": subject.name}
        stored = self.store.current(name, subject) if self.config.getoption("--skip-existing") else None
        keep = self.config.getoption("--keep-run-dir")
        try:
            measurement = stored or self.store.measure(name, subject, keep_run_dir=keep)
        except Killed as error:
            return Outcome("failed", "K", "KILLED", f"KILLED: {error}", data | {"status": "KILLED"})
        return _outcome(mark(subject, measurement, self.references[subject.id]), data | {"replayed": bool(stored)})

    def finish(self, data: Sequence[Mapping[str, Any]], sharded: bool) -> Summary:
        if sharded:
            return Summary("A shard builds no leaderboard. After the last, run with --skip-existing and no --shard.")
        return Summary(*publish(self.store, self.references))


def _outcome(marked: Mark, data: dict[str, Any]) -> Outcome:
    status = marked.finding.status
    reason = marked.finding.reason
    data |= {"status": status, "reason": reason, "rule": marked.case.rule, "value": marked.finding.value}
    data |= {"basis": marked.basis, "points": marked.points, "runtime": marked.measurement.runtime}
    if marked.share:
        return Outcome("passed", ".", status, data=data)
    return Outcome("xfailed", _LETTERS.get(status, "x"), status, reason, data)
