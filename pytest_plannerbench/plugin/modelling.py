"""A modelling study as pytest items: one for each answer that an author gave."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pytest

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.common.files import try_writing_in
from pytest_plannerbench.equivalence.oracles.registry import known_oracles
from pytest_plannerbench.experiment.loading import absolute
from pytest_plannerbench.modelling.answers import PlanAnswer, ProblemAnswer, check_tasks, load_answers
from pytest_plannerbench.modelling.counts import is_optimal
from pytest_plannerbench.modelling.judging import verdict_on_plan, verdict_on_problem
from pytest_plannerbench.modelling.plan_verdicts import NO_PLAN
from pytest_plannerbench.modelling.tally import write_analysis
from pytest_plannerbench.modelling.verdict_files import StoredComparison, StoredPlan
from pytest_plannerbench.plugin.study import Case, Group, Outcome, Study, Summary
from pytest_plannerbench.results.sandbox import Sandbox

# A comparison has its own budget, so only an oracle that never returns gets this far beyond it.
_BACKSTOP_SECONDS = 3600


class Modelling(Study):
    """The study in a directory with a `modelling.json`."""

    def __init__(self, directory: Path, config: pytest.Config, shared: bytes | None) -> None:
        super().__init__(directory, config, shared)
        self.answers = load_answers(directory)
        given = config.getoption("--sandbox-dir")
        self.sandbox = Sandbox(absolute(given, config.invocation_params.dir) if given else directory / "sandbox")

    def check(self) -> list[str]:
        for flag in ("--tasks-dir", "--no-validate"):
            if self.config.getoption(flag):
                raise UserError(f"{flag} has no meaning in a modelling study. Leave it out.")
        known_oracles()
        check_tasks(self.answers)
        try_writing_in(self.sandbox.root)
        authors = {answer.author for answer in self.answers}
        return [f"modelling: {len(self.answers)} answer(s) by {len(authors)} author(s), sandbox {self.sandbox.root}"]

    def cases(self) -> list[Case]:
        groups: dict[Path, Group] = {}
        cases = []
        for answer in self.answers:
            if answer.file not in groups:
                groups[answer.file] = Group(answer.file, answer.author)
            budget = answer.budget if isinstance(answer, ProblemAnswer) else 0
            cases.append(Case(groups[answer.file], answer.id, budget + _BACKSTOP_SECONDS, answer))
        return cases

    def run(self, case: Case) -> Outcome:
        answer = case.subject
        reuse = self.config.getoption("--skip-existing")
        if isinstance(answer, PlanAnswer):
            return _plan_outcome(verdict_on_plan(self.sandbox, answer, reuse), answer.best_cost)
        return _problem_outcome(verdict_on_problem(self.sandbox, answer, reuse))

    def finish(self, data: Sequence[Mapping[str, Any]], sharded: bool) -> Summary:
        if sharded:
            return Summary(
                "When all shards are done, run again without --shard and with --skip-existing for the table."
            )
        tables = write_analysis(self.sandbox, self.answers)
        return Summary(f"{tables}\n\nsummary: {self.sandbox.analysis_dir / 'summary.json'}")


def _problem_outcome(verdict: StoredComparison) -> Outcome:
    if not verdict.parseable:
        letter, word = "p", "UNPARSEABLE"
    elif verdict.solvable is False:
        letter, word = "u", "UNSOLVABLE"
    elif verdict.equivalent is None:
        letter, word = "?", "UNKNOWN"
    elif verdict.equivalent:
        letter, word = ".", "EQUIVALENT"
    else:
        letter, word = "d", "DIFFERENT"
    names = ("author", "id", "domain", "placeholder", "parseable", "solvable", "equivalent", "reason")
    data = {name: getattr(verdict, name) for name in names} | {"status": word}
    return Outcome("passed" if verdict.equivalent else "xfailed", letter, word, verdict.reason, data)


def _plan_outcome(verdict: StoredPlan, best_cost: float | None) -> Outcome:
    if verdict.valid:
        letter, word = ".", "VALID"
    elif verdict.valid is None:
        letter, word = "?", "UNKNOWN"
    elif verdict.failure == NO_PLAN:
        letter, word = "n", "NO_PLAN"
    else:
        letter, word = "I", "INVALID"
    names = ("author", "id", "domain", "parseable", "valid", "failure", "cost", "reason")
    data = {name: getattr(verdict, name) for name in names}
    data |= {"optimal": is_optimal(verdict, best_cost), "status": word}
    return Outcome("passed" if verdict.valid else "xfailed", letter, word, verdict.reason, data)
