"""Judges the plan in a written answer: it is extracted, and then validated."""

from dataclasses import dataclass

from pytest_plannerbench.common.files import read_text
from pytest_plannerbench.common.plain_text import printable
from pytest_plannerbench.modelling.json_answers import is_unread_step
from pytest_plannerbench.modelling.plan_extraction import (
    MAX_ANSWER_BYTES,
    ExtractedPlan,
    extract_hierarchical_plan,
    extract_plan,
)
from pytest_plannerbench.modelling.vocabulary import Vocabulary
from pytest_plannerbench.pddl import Domain, Problem, read_domain, read_problem
from pytest_plannerbench.pddl.syntax import excerpt
from pytest_plannerbench.validation import Verdict
from pytest_plannerbench.validation.judge import judge_plan

NO_PLAN = "no-plan"
SYNTAX = "syntax"
# The validator passes over this step, which FF adds to its plans. In an answer it is an invented action.
_FF_LAST_STEP = "(reach-goal)"
_JSON_STEP = '{"action": "move", "args": ["a", "b"]}'


@dataclass(frozen=True)
class PlanVerdict:
    """What an answer's plan is, and what the validator says of it."""

    verdict: Verdict
    # None if the answer has no plan.
    extracted: ExtractedPlan | None

    @property
    def failure(self) -> str | None:
        """The kind of mistake: `no-plan`, or the validator's cause. None unless the plan is invalid."""
        return self.verdict.cause if self.extracted else NO_PLAN

    def extraction_summary(self) -> dict[str, object]:
        """The keys that `validate --extract --json` adds to the verdict."""
        found = self.extracted
        if found is None:
            return {"failure": self.failure, "plan": None, "lines": None, "lists": 0}
        lines = [found.first_line, found.last_line]
        return {"failure": self.failure, "plan": found.lines, "lines": lines, "lists": found.lists}

    def extraction_lines(self) -> list[str]:
        """The extracted plan for a terminal, below a comment on where it stood."""
        found = self.extracted
        if found is None:
            return []
        among = f", one of {found.lists} lists of steps" if found.lists > 1 else ""
        return [f"; from lines {found.first_line} to {found.last_line}{among}", *map(printable, found.lines)]


def judge_answer(domain: Domain, problem: Problem, answer: str, epsilon: float = 0.001) -> PlanVerdict:
    """Extract the answer's plan and validate it."""
    extracted = extract_hierarchical_plan(answer) if problem.htn else None
    if extracted is None:
        extracted = extract_plan(answer, Vocabulary.of(domain, problem))
    if extracted is None:
        return PlanVerdict(_unreadable("no plan: the answer has no list of steps such as (move a b)"), None)
    if extracted.damaged:
        line = extracted.damaged
        if is_unread_step(line.text):
            reason = f"no plan: line {line.written_at} has JSON that is broken, or is no step like {_JSON_STEP}"
            return PlanVerdict(_unreadable(reason), None)
        reason = f"line {line.written_at} stands among the steps, but is none: '{excerpt(line.text.strip())}'"
        return PlanVerdict(_unreadable(reason), extracted)
    if _FF_LAST_STEP in extracted.lines[-1] and "reach-goal" not in domain.actions:
        reason = f"step {len(extracted.lines)}, {_FF_LAST_STEP}: there is no action 'reach-goal'"
        return PlanVerdict(Verdict(False, reason=reason, fault="step", cause="unknown-action"), extracted)
    return PlanVerdict(judge_plan(domain, problem, "\n".join(extracted.lines), epsilon), extracted)


def judge_answer_file(domain_path: str, problem_path: str, answer_path: str, epsilon: float) -> PlanVerdict:
    """As `judge_answer`, on files."""
    domain = read_domain(domain_path)
    problem = read_problem(problem_path, domain)
    return judge_answer(domain, problem, read_text(answer_path, MAX_ANSWER_BYTES), epsilon)


def _unreadable(reason: str) -> Verdict:
    return Verdict(False, reason=printable(reason), fault="syntax", cause="syntax")
