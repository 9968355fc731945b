"""Search without grounding, for sequential problems with quantifiers, conditional effects, rules or numbers."""

import heapq
from collections.abc import Hashable, Iterator
from contextlib import suppress
from math import prod
from typing import NamedTuple

from pytest_plannerbench.pddl import model as m
from pytest_plannerbench.solving.budget import Budget
from pytest_plannerbench.solving.facts import Fact
from pytest_plannerbench.validation.derivation import Derivation
from pytest_plannerbench.validation.evaluation import Compiler, signed_conjuncts
from pytest_plannerbench.validation.schemas import Requirement, Snap, without_preferences
from pytest_plannerbench.validation.state import Changes, State
from pytest_plannerbench.validation.verdict import CannotJudge, Invalid


class _Node(NamedTuple):
    """A state, and the steps that lead to it."""

    facts: frozenset[Fact]
    values: dict[Fact, m.Number]
    plan: tuple[Fact, ...]


class _Move:
    """An action schema, compiled for one state object."""

    def __init__(self, state: State, action: m.Action) -> None:
        self.action = action
        self.compiler = Compiler(state)
        # Only atoms choose the arguments: anything else might read an undefined value and end the enumeration.
        literals = signed_conjuncts(without_preferences(action.precondition))
        atoms = [literal for literal in literals if isinstance(literal[0], m.Atom)]
        self.bindings = self.compiler.search(action.parameters, atoms)
        self.snap = Snap(self.compiler, "precondition", action.precondition, action.effects)

    def options(self, budget: Budget) -> Iterator[tuple[Fact, Changes]]:
        """Each step of this schema that applies in the present state, with its changes."""
        env = self.compiler.environment()
        for _ in self.bindings(env):
            budget.spend(10)
            # An action that reads an undefined value does not apply.
            with suppress(Invalid):
                if self.snap.requirement.holds(env):
                    changes = Changes()
                    for effect in self.snap.effects:
                        effect.collect(env, changes)
                    yield (self.action.name, *self.compiler.binding(env, self.action.parameters).values()), changes


class LiftedSearch:
    """A best-first search that expands first the states that leave the fewest parts of the goal unmet."""

    def __init__(self, domain: m.Domain, problem: m.Problem, actions: list[m.Action], budget: Budget) -> None:
        state = State(domain, problem)
        self._state = state
        if domain.derived:
            Derivation(state)
        self._budget = budget
        self._moves = [_Move(state, action) for action in actions]
        compiler = Compiler(state)
        self._goals = [Requirement(compiler, part) for part in m.conjuncts(problem.goal)]
        self._env = compiler.environment()
        self._goal_steps = _evaluation_steps(problem.goal, state)
        self._read = _functions_read(domain, problem, actions)

    def run(self) -> list[Fact] | None:
        """A plan, or None if no reachable state is a goal state."""
        queue = [(self._unmet(), 0, self._snapshot(()))]
        seen = {self._key(queue[0][2])}
        while queue:
            unmet, _, node = heapq.heappop(queue)
            if not unmet:
                return list(node.plan)
            self._restore(node)
            options = [option for move in self._moves for option in move.options(self._budget)]
            for step, changes in sorted(options, key=lambda option: option[0]):
                self._restore(node)
                with suppress(Invalid):
                    self._state.apply(changes)
                    successor = self._snapshot((*node.plan, step))
                    key = self._key(successor)
                    if key not in seen:
                        seen.add(key)
                        heapq.heappush(queue, (self._unmet(), len(seen), successor))
        if self._state.precision.rounded:
            raise CannotJudge("states that differ only beyond the digits that are kept")
        return None

    def _snapshot(self, plan: tuple[Fact, ...]) -> _Node:
        return _Node(frozenset(self._state.facts), dict(self._state.values), plan)

    def _restore(self, node: _Node) -> None:
        """Make the node's state the present one. It is done in place, since compiled formulas hold the containers."""
        state = self._state
        self._budget.spend(20 + len(node.facts) + 3 * len(node.values) + len(node.plan) + len(state.known_derived))
        state.facts.clear()
        state.facts.update(node.facts)
        state.values.clear()
        state.values.update(node.values)
        state.known_derived.clear()

    def _key(self, node: _Node) -> Hashable:
        """What tells states apart. Amounts that nothing reads, such as a total cost, would make every state new."""
        values = [(fluent, value if fluent[0] in self._read else None) for fluent, value in node.values.items()]
        return node.facts, frozenset(values)

    def _unmet(self) -> int:
        """How many parts of the goal are false in the present state."""
        self._budget.spend(self._goal_steps)
        met = 0
        for goal in self._goals:
            with suppress(Invalid):
                met += goal.holds(self._env)
        return len(self._goals) - met


def _evaluation_steps(goal: m.Condition, state: State) -> int:
    """The most steps that testing the goal can take. Nested quantifiers in an answer must not take for ever."""
    steps = 0
    pending: list[tuple[m.Condition | m.Expression, int]] = [(goal, 1)]
    while pending:
        node, bindings = pending.pop()
        if isinstance(node, m.Exists | m.Forall):
            bindings *= prod(len(state.members(variable.types)) for variable in node.variables)
        steps += bindings
        pending += [(child, bindings) for child in m.children(node)]
    return steps


def _functions_read(domain: m.Domain, problem: m.Problem, actions: list[m.Action]) -> set[str]:
    """The functions whose values some condition or effect depends on."""
    effects = [effect for action in actions for effect in action.effects]
    formulas = m.walk(
        problem.goal,
        *(rule.body for rules in domain.derived.values() for rule in rules),
        *(action.precondition for action in actions),
        *(effect.condition for effect in effects),
        *(update.value for effect in effects for update in effect.updates),
    )
    return {node.function for node in formulas if isinstance(node, m.Fluent)}
