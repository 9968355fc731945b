"""The states that a plan goes through, visited in any order."""

from typing import NamedTuple

from pytest_plannerbench.pddl import model as m
from pytest_plannerbench.pddl.plans import Step
from pytest_plannerbench.validation.outcome import initial_state
from pytest_plannerbench.validation.schemas import Schema
from pytest_plannerbench.validation.state import Changes


class _Undo(NamedTuple):
    """What takes one step back."""

    facts: Changes
    # Each fluent's earlier value, or None if it had none.
    values: dict[m.Fact, m.Number | None]


class History:
    """One state, which is moved forwards and backwards along steps that are known to be executable.

    A copy of every state would take the plan's length times the state's size. In a totally ordered plan the state
    only ever moves forwards.
    """

    def __init__(self, domain: m.Domain, problem: m.Problem, steps: list[Step]) -> None:
        self.state = initial_state(domain, problem)
        self.steps = steps
        self._schemas: dict[str, Schema] = {}
        self._undo: list[_Undo] = []

    def go_to(self, position: int) -> None:
        """Makes the state that after so many steps."""
        while len(self._undo) < position:
            self._apply(self.steps[len(self._undo)])
        while len(self._undo) > position:
            self._take_back(self._undo.pop())

    def _apply(self, step: Step) -> None:
        state = self.state
        if step.name not in self._schemas:
            self._schemas[step.name] = Schema(state, state.domain.actions[step.name])
        schema = self._schemas[step.name]
        changes = schema.start.changes(schema.environment(step.args, None))
        opposite = Changes()
        opposite.adds = [fact for fact in changes.deletes if fact in state.facts]
        opposite.deletes = [fact for fact in changes.adds if fact not in state.facts]
        values = {fluent: state.values.get(fluent) for _, fluent, _ in changes.updates}
        self._undo.append(_Undo(opposite, values))
        state.apply(changes)

    def _take_back(self, undo: _Undo) -> None:
        self.state.apply(undo.facts)
        for fluent, value in undo.values.items():
            if value is None:
                del self.state.values[fluent]
            else:
                self.state.values[fluent] = value
