"""Plans for PDDL+."""

from pytest_plannerbench.pddl import model as m
from pytest_plannerbench.pddl.plans import Plan
from pytest_plannerbench.validation.outcome import Outcome
from pytest_plannerbench.validation.verdict import CannotJudge


def run_hybrid_plan(
    domain: m.Domain, problem: m.Problem, plan: Plan, epsilon: m.Number, time_step: m.Number | None
) -> Outcome:
    raise CannotJudge(", ".join(dict.fromkeys(domain.unsupported + problem.unsupported)))
