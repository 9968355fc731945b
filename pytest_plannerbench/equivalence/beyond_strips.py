"""Is there a plan for a problem that is not STRIPS? A small search on the validator's semantics, then Fast Downward."""

from pytest_plannerbench.equivalence.fast_downward import lama_first
from pytest_plannerbench.equivalence.solvability import Solvability
from pytest_plannerbench.equivalence.statement import Statement
from pytest_plannerbench.pddl import model as m
from pytest_plannerbench.solving.budget import Budget, Deadline, OutOfStepsError
from pytest_plannerbench.solving.facts import Fact, show_some
from pytest_plannerbench.solving.lifted_search import LiftedSearch
from pytest_plannerbench.validation.verdict import CannotJudge

_STEPS = 2_000_000


def solvability_beyond_strips(statement: Statement, deadline: Deadline) -> Solvability:
    """Find a plan, or prove that there is none, for any problem that the reader has a model of."""
    domain = statement.domain
    problem = statement.problem
    unread = domain.unsupported + problem.unsupported
    if unread:
        return Solvability(None, f"no plan is sought for a problem with {unread[0]}", attempted=False)
    missing = _never_added(domain, problem)
    if missing:
        return Solvability(False, f"no action achieves {show_some(missing)}")
    actions = [action for action in domain.actions.values() if isinstance(action, m.Action)]
    if len(actions) < len(domain.actions) or problem.timed:
        return Solvability(None, "no plan is sought for a temporal problem", attempted=False)
    searched = _searched(statement, actions, deadline)
    if searched:
        return searched
    if not _is_classical(statement, actions):
        return Solvability(None, "the built-in search found no plan, and no planner is asked", attempted=False)
    attempt = lama_first(statement, deadline)
    if attempt.plan is None:
        return Solvability(None, f"the built-in search found no plan, and {attempt.ending}", attempted=attempt.searched)
    return Solvability(True, "a plan is valid", tuple(attempt.plan))


def _searched(statement: Statement, actions: list[m.Action], deadline: Deadline) -> Solvability | None:
    """What the built-in search proves, if anything."""
    if any(action.variables for action in actions):
        return None
    try:
        plan = LiftedSearch(statement.domain, statement.problem, actions, Budget(_STEPS, deadline)).run()
    except (OutOfStepsError, CannotJudge):
        return None
    if plan is None:
        return Solvability(False, "a complete search finds no goal state")
    # The search ignores constraints, so its plan may break one.
    if statement.is_solved_by(plan):
        return Solvability(True, "a plan is valid", tuple(plan))
    return None


def _is_classical(statement: Statement, actions: list[m.Action]) -> bool:
    """Whether it has neither constraints nor numbers that change, apart from the total cost."""
    effects = [effect for action in actions for effect in action.effects]
    updated = {update.target.function for effect in effects for update in effect.updates}
    constraints = m.conjoin(statement.domain.constraints, statement.problem.constraints)
    return updated <= {"total-cost"} and constraints == m.TRUE


def _never_added(domain: m.Domain, problem: m.Problem) -> list[Fact]:
    """The goal's facts that are false at the start, and whose predicate nothing makes true."""
    effects = [effect for action in domain.actions.values() for effect in m.effects_of(action)]
    effects += [change.effect for change in problem.timed]
    addable = {atom.predicate for effect in effects for atom in effect.adds}.union(domain.derived)
    wanted = [(part.predicate, *part.args) for part in m.conjuncts(problem.goal) if isinstance(part, m.Atom)]
    return [fact for fact in wanted if fact[0] not in addable and fact not in problem.facts]
