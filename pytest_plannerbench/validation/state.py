"""The one state that a plan is run in, changed in place."""

from collections.abc import Callable
from functools import cached_property

from msgspec import Struct

from pytest_plannerbench.pddl import model as m
from pytest_plannerbench.pddl.hierarchy import Hierarchy
from pytest_plannerbench.validation.arithmetic import OPERATIONS, Precision
from pytest_plannerbench.validation.verdict import Invalid

ADDITIVE = ("increase", "decrease")


def show_fact(fact: m.Fact) -> str:
    return f"({' '.join(fact)})"


def undefined(fluent: m.Fact) -> Invalid:
    """The error for reading a fluent that has no value."""
    return Invalid(f"reads {show_fact(fluent)}, which is undefined", "undefined-value")


class Changes(Struct, eq=False):
    """What one event does, worked out before any of it is applied."""

    adds: list[m.Fact] = []
    deletes: list[m.Fact] = []
    # The operator, such as "increase", the fluent and the amount.
    updates: list[tuple[str, m.Fact, m.Number]] = []


class State:
    """A task with its current facts and values, and what is known never to change in it.

    Compiled formulas hold on to `facts` and `values`, so those are changed in place while a plan runs.
    """

    def __init__(self, domain: m.Domain, problem: m.Problem, precision: Precision | None = None) -> None:
        self.domain = domain
        self.problem = problem
        self.members = Hierarchy(domain, problem).members
        self.facts = set(problem.facts)
        self.values: dict[m.Fact, m.Number] = {("total-cost",): 0, **problem.values}
        self.precision = precision or Precision()
        # Whether an atom holds. `Derivation` takes this over where the domain has rules.
        self.holds: Callable[[m.Fact], bool] = self.facts.__contains__
        self.known_derived: dict[m.Fact, bool] = {}
        self._indexes: dict[object, dict[m.Fact, list[str]]] = {}

    def apply(self, changes: Changes) -> None:
        """Makes the changes. Adds beat deletes."""
        if changes.deletes:
            self.facts.difference_update(changes.deletes)
        if changes.adds:
            self.facts.update(changes.adds)
        if self.known_derived:
            self.known_derived.clear()
        if not changes.updates:
            return
        if len(changes.updates) > 1:
            _refuse_double_update(changes)
        values = self.values
        for operator, fluent, value in changes.updates:
            if operator != "assign":
                try:
                    value = OPERATIONS[operator](values[fluent], value)
                except KeyError:
                    raise undefined(fluent) from None
            values[fluent] = self.precision.bound(value)

    @cached_property
    def _effects(self) -> list[m.Effect]:
        """Every effect in the task."""
        effects = [change.effect for change in self.problem.timed]
        for action in (*self.domain.actions.values(), *self.domain.events):
            effects += m.effects_of(action)
        return effects + m.continuous_effects(self.domain)

    @cached_property
    def changing_predicates(self) -> set[str]:
        names = set(self.domain.derived)
        for effect in self._effects:
            names.update(atom.predicate for atom in effect.adds + effect.deletes)
        return names

    @cached_property
    def changing_functions(self) -> set[str]:
        names: set[str] = set()
        for effect in self._effects:
            names.update(update.target.function for update in effect.updates)
        return names

    def is_static(self, *formulas: m.Condition | m.Expression) -> bool:
        """Whether the formulas have the same value in every state."""
        for node in m.walk(*formulas):
            if isinstance(node, m.Atom) and node.predicate in self.changing_predicates:
                return False
            if isinstance(node, m.Fluent) and node.function in self.changing_functions:
                return False
        return True

    def reads_numbers(self, condition: m.Condition) -> bool:
        """Whether the condition may compare numbers, also through a rule, and so may meet an undefined value."""
        for node in m.walk(condition):
            if isinstance(node, m.Comparison):
                return True
            if isinstance(node, m.Atom) and node.predicate in self.domain.derived and self._rules_read_numbers:
                return True
        return False

    @cached_property
    def _rules_read_numbers(self) -> bool:
        return any(isinstance(node, m.Comparison) for node in m.walk(*m.rule_bodies(self.domain)))

    @cached_property
    def _initial_facts_by_predicate(self) -> dict[str, list[m.Fact]]:
        grouped: dict[str, list[m.Fact]] = {}
        for fact in self.problem.facts:
            grouped.setdefault(fact[0], []).append(fact)
        return grouped

    def static_index(
        self, predicate: str, given: tuple[int, ...], wanted: int, types: tuple[str, ...]
    ) -> dict[m.Fact, list[str]]:
        """From a static predicate and its arguments at the `given` places, to the objects at the `wanted` place."""
        key = predicate, given, wanted, types
        if key not in self._indexes:
            found: dict[m.Fact, set[str]] = {}
            members = self.members(types)
            last = max((wanted, *given))
            for fact in self._initial_facts_by_predicate.get(predicate, ()):
                args = fact[1:]
                if last < len(args) and args[wanted] in members:
                    known = (predicate, *[args[place] for place in given])
                    found.setdefault(known, set()).add(args[wanted])
            self._indexes[key] = {known: sorted(objects) for known, objects in found.items()}
        return self._indexes[key]


def _refuse_double_update(changes: Changes) -> None:
    earlier: dict[m.Fact, str] = {}
    for operator, fluent, _ in changes.updates:
        if fluent in earlier and not (operator in ADDITIVE and earlier[fluent] in ADDITIVE):
            raise Invalid(f"changes {show_fact(fluent)} twice, in ways that do not add up", "interference")
        earlier[fluent] = operator
