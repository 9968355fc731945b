"""Applies the first steps of a long sequence faster, for as long as they only add and delete facts.

It gives no verdict. It stops before the first step that is of another kind or has anything wrong with it, and leaves
that step and the rest to `execution`.
"""

from collections.abc import Container, Sequence
from operator import contains
from typing import NamedTuple

from pytest_plannerbench.pddl import model as m
from pytest_plannerbench.pddl.plans import Step
from pytest_plannerbench.validation.arithmetic import Test
from pytest_plannerbench.validation.closures import FactMaker
from pytest_plannerbench.validation.schemas import Schema
from pytest_plannerbench.validation.state import State

# Below this, compiling an action a second time can cost more than is saved.
_FEWEST_STEPS = 200


class _PlainAction(NamedTuple):
    """An action without numbers, whose effects are the same in every state."""

    # The objects that each parameter may stand for.
    types: Sequence[Container[str]]
    # What follows the arguments in a step's environment.
    other_slots: tuple[object, ...]
    holds: Test
    deletes: list[FactMaker]
    adds: list[FactMaker]


def is_worthwhile(state: State, steps: list[Step]) -> bool:
    """Whether the task allows the shortcut, and the plan gains by it.

    `execution` shares the work of equal steps, which the plan reader makes one object, and is faster if most repeat.
    """
    if len(steps) < _FEWEST_STEPS or state.domain.derived:
        return False
    if m.conjoin(state.domain.constraints, state.problem.constraints) != m.TRUE:
        return False
    sample = steps[:5000]
    return 2 * len(set(map(id, sample))) > len(sample)


def apply_plain_steps(state: State, steps: list[Step]) -> int:
    """Applies steps from the start of the plan, and returns how many."""
    facts = state.facts
    actions: dict[str, _PlainAction] = {}
    for index, step in enumerate(steps):
        action = actions.get(step.name) or _plain_action(state, step.name)
        if action is None:
            return index
        actions[step.name] = action
        types, other_slots, holds, deletes, adds = action
        args = step.args
        if len(args) != len(types) or not all(map(contains, types, args)):
            return index
        env = [*args, step.duration, *other_slots]
        if not holds(env):
            return index
        for fact in deletes:
            facts.discard(fact(env))
        for fact in adds:
            facts.add(fact(env))
    return len(steps)


def _plain_action(state: State, name: str) -> _PlainAction | None:
    """The action of this name, if there is one and it is plain."""
    action = state.domain.actions.get(name)
    if not isinstance(action, m.Action) or action.variables or m.repeated_parameters(action.parameters):
        return None
    if any(isinstance(node, (m.Comparison, m.Preference)) for node in m.walk(action.precondition)):
        return None
    if any(effect.variables or effect.updates or effect.condition != m.TRUE for effect in action.effects):
        return None
    schema = Schema(state, action)
    deletes = [fact for effect in schema.start.effects for fact in effect.deletes]
    adds = [fact for effect in schema.start.effects for fact in effect.adds]
    return _PlainAction(schema.types, tuple(schema.other_slots), schema.start.requirement.holds, deletes, adds)
