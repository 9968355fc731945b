"""A modelling experiment: one item for each answer that an author gave."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pytest

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.equivalence.comparison import Verdict, judge_candidate
from pytest_plannerbench.equivalence.oracles.registry import known_oracles
from pytest_plannerbench.experiment.loading import absolute
from pytest_plannerbench.modelling.answers import Answer, load_answers
from pytest_plannerbench.modelling.tally import write_analysis
from pytest_plannerbench.modelling.verdict_files import read_verdict, record, write_verdict
from pytest_plannerbench.plugin.study import Case, Group, Outcome, Study, Summary
from pytest_plannerbench.results.sandbox import Sandbox

# Every stage of a comparison has its own budget, so only an oracle that never returns gets this far.
_BACKSTOP_SECONDS = 3600


class Modelling(Study):
    def __init__(self, directory: Path, config: pytest.Config, shared: bytes | None) -> None:
        super().__init__(directory, config, shared)
        self.answers = load_answers(directory)
        given = config.getoption("--sandbox-dir")
        self.sandbox = Sandbox(absolute(given, config.invocation_params.dir) if given else directory / "sandbox")

    def check(self) -> list[str]:
        for flag in ("--tasks-dir", "--no-validate"):
            if self.config.getoption(flag):
                raise UserError(f"{flag} has no meaning in a modelling experiment. Leave it out.")
        known_oracles()
        for answer in {(answer.domain.path, answer.reference): answer for answer in reversed(self.answers)}.values():
            answer.read_reference()
        authors = {answer.author for answer in self.answers}
        return [f"modelling: {len(self.answers)} answer(s) by {len(authors)} author(s), sandbox {self.sandbox.root}"]

    def cases(self) -> list[Case]:
        groups = {answer.file: Group(answer.file, answer.author) for answer in self.answers}
        return [Case(groups[answer.file], answer.id, _BACKSTOP_SECONDS, answer) for answer in self.answers]

    def run(self, case: Case) -> Outcome:
        answer: Answer = case.subject
        verdict = read_verdict(self.sandbox, answer) if self.config.getoption("--skip-existing") else None
        if verdict is None:
            verdict = judge_candidate(answer.read_reference(), answer.candidate, answer.placeholder)
            write_verdict(self.sandbox, answer, verdict)
        letter, word = _status(verdict)
        data = record(answer, verdict) | {"status": word}
        return Outcome("passed" if verdict.equivalent else "xfailed", letter, word, str(data["reason"]), data)

    def finish(self, data: Sequence[Mapping[str, Any]], sharded: bool) -> Summary:
        if sharded:
            return Summary(
                "When all shards are done, run again without --shard and with --skip-existing for the table."
            )
        table = write_analysis(self.sandbox, self.answers)
        return Summary(f"{table}\n\nsummary: {self.sandbox.analysis_dir / 'summary.json'}")


def _status(verdict: Verdict) -> tuple[str, str]:
    if not verdict.parseable:
        return "p", "UNPARSEABLE"
    if verdict.solvable is False:
        return "u", "UNSOLVABLE"
    return {True: (".", "EQUIVALENT"), False: ("d", "DIFFERENT"), None: ("?", "UNKNOWN")}[verdict.equivalent]
