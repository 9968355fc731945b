"""Plans for one goal fact after another, as a tower is built from the bottom. Finding no plan here proves nothing."""

from contextlib import suppress

from pytest_plannerbench.solving.budget import Budget, OutOfStepsError
from pytest_plannerbench.solving.facts import Fact
from pytest_plannerbench.solving.grounding import bits
from pytest_plannerbench.solving.invariants import Invariants
from pytest_plannerbench.solving.search import find_plan

# One stage may look at each action this often.
_VISITS = 150
# A goal with fewer layers is quicker to search for as a whole.
_FEWEST_LAYERS = 4


def plan_in_stages(invariants: Invariants, goal: int, budget: Budget) -> list[Fact] | None:
    """A plan that achieves the goal's atoms one after another, if this finds one.

    A fact that the finished ones stand in the way of is achieved alone, and then the agenda starts again.
    """
    by_step = {action.step: action for action in invariants.actions}
    agenda = _ordered(invariants, goal)
    state = invariants.task.init
    plan: list[Fact] = []
    done = 0
    restarts = len(agenda)
    while restarts and budget.left > 0:
        atom = next((atom for atom in agenda if not done >> atom & 1), None)
        if atom is None:
            return plan
        done |= 1 << atom
        steps = _stage(invariants, state, done, budget) if done & ~state else []
        if steps is None:
            steps = _stage(invariants, state, 1 << atom, budget)
            done = 0
            restarts -= 1
            if not steps:
                return None
        plan += steps
        for step in steps:
            state = by_step[step].apply(state)
    return None


def _stage(invariants: Invariants, state: int, goal: int, total: Budget) -> list[Fact] | None:
    """A plan for one stage, from a short search whose steps are charged to `total`."""
    allowed = 20_000 + _VISITS * len(invariants.actions)
    budget = Budget(allowed, total.deadline)
    steps = None
    with suppress(OutOfStepsError):
        steps = find_plan(invariants.actions, state, goal, budget)
    total.left -= allowed - budget.left
    return steps


def _ordered(invariants: Invariants, goal: int) -> list[int]:
    """The goal's atoms, each before those that must be false to achieve it. Empty if that gives little order."""
    later: dict[int, int] = {}
    for action in invariants.actions:
        for atom in bits(action.add & goal):
            later[atom] = later.get(atom, goal) & (action.delete | invariants.false_before(action)) & ~action.add
    waiting = [atom for atom in later if later[atom]]
    for middle in waiting:
        for atom in waiting:
            if later[atom] >> middle & 1:
                later[atom] |= later[middle]
    if len({atoms.bit_count() for atoms in later.values()}) < _FEWEST_LAYERS:
        return []
    return sorted(bits(goal), key=lambda atom: -later.get(atom, goal).bit_count())
