"""Judges one answer of a study and stores the verdict, or finds it stored already."""

from pytest_plannerbench.equivalence.comparison import judge_candidate
from pytest_plannerbench.modelling.answers import PlanAnswer, ProblemAnswer
from pytest_plannerbench.modelling.plan_verdicts import judge_answer
from pytest_plannerbench.modelling.verdict_files import (
    StoredComparison,
    StoredPlan,
    read_verdict,
    store_comparison,
    store_plan,
)
from pytest_plannerbench.results.sandbox import Sandbox


def verdict_on_problem(sandbox: Sandbox, answer: ProblemAnswer, reuse: bool) -> StoredComparison:
    """The verdict on a problem. With `reuse` a stored one serves, unless it is unknown and the budget has grown."""
    stored = read_verdict(sandbox, answer, StoredComparison) if reuse else None
    if stored and (stored.equivalent is not None or stored.budget >= answer.budget):
        return stored
    verdict = judge_candidate(answer.read_reference(), answer.candidate, answer.placeholder, budget=answer.budget)
    return store_comparison(sandbox, answer, verdict)


def verdict_on_plan(sandbox: Sandbox, answer: PlanAnswer, reuse: bool) -> StoredPlan:
    """The verdict on a plan. With `reuse` a stored one serves, unless it is unknown: a later validator may know."""
    stored = read_verdict(sandbox, answer, StoredPlan) if reuse else None
    if stored and stored.valid is not None:
        return stored
    judged = judge_answer(answer.domain.read(), answer.read_problem(), answer.plan)
    return store_plan(sandbox, answer, judged)
