"""Is there a plan for a problem that is not STRIPS? A small search on the validator's semantics, then Fast Downward."""

from contextlib import suppress

from pytest_plannerbench.equivalence.fast_downward import lama_first
from pytest_plannerbench.equivalence.solvability import Solvability
from pytest_plannerbench.equivalence.statement import Statement
from pytest_plannerbench.pddl import model as m
from pytest_plannerbench.solving.budget import Budget, OutOfStepsError
from pytest_plannerbench.solving.facts import Fact, show_some
from pytest_plannerbench.solving.lifted_search import LiftedSearch
from pytest_plannerbench.validation.verdict import CannotJudge

_STEPS = 2_000_000


def solvability_beyond_strips(statement: Statement) -> Solvability:
    domain, problem = statement.domain, statement.problem
    if unread := domain.unsupported + problem.unsupported:
        return Solvability(None, f"no plan can be validated with {unread[0]}", attempted=False)
    if missing := _never_added(domain, problem):
        return Solvability(False, f"no action achieves {show_some(missing)}")
    actions = [action for action in domain.actions.values() if isinstance(action, m.Action)]
    if len(actions) < len(domain.actions) or problem.timed:
        return Solvability(None, "no plan is sought for a temporal problem", attempted=False)
    if not any(action.variables for action in actions):
        with suppress(OutOfStepsError, CannotJudge):
            plan = LiftedSearch(domain, problem, actions, Budget(_STEPS)).run()
            if plan is None:
                return Solvability(False, "a complete search finds no goal state")
            # The search ignores constraints, so its plan may break one.
            if statement.is_solved_by(plan):
                return Solvability(True, "a plan is valid", tuple(plan))
    updated = {update.target.function for action in actions for effect in action.effects for update in effect.updates}
    if updated - {"total-cost"} or m.conjoin(domain.constraints, problem.constraints) != m.TRUE:
        return Solvability(None, "the built-in search found no plan, and no planner is asked", attempted=False)
    plan, status = lama_first(statement)
    if plan is None:
        return Solvability(None, f"the built-in search found no plan, and Fast Downward ended with {status}")
    return Solvability(True, "a plan is valid", tuple(plan))


def _never_added(domain: m.Domain, problem: m.Problem) -> list[Fact]:
    effects = [effect for action in domain.actions.values() for effect in m.effects_of(action)]
    effects += [change.effect for change in problem.timed]
    addable = {atom.predicate for effect in effects for atom in effect.adds}.union(domain.derived)
    wanted = [(part.predicate, *part.args) for part in m.conjuncts(problem.goal) if isinstance(part, m.Atom)]
    return [fact for fact in wanted if fact[0] not in addable and fact not in problem.facts]
