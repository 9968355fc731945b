"""The one state that a plan is run in, changed in place."""

from collections.abc import Callable
from functools import cached_property

from pytest_plannerbench.pddl import model as m
from pytest_plannerbench.pddl.hierarchy import Hierarchy
from pytest_plannerbench.validation.arithmetic import OPERATIONS, Precision
from pytest_plannerbench.validation.verdict import Invalid

ADDITIVE = ("increase", "decrease")


def show_fact(fact: m.Fact) -> str:
    return f"({' '.join(fact)})"


def undefined(fluent: m.Fact) -> Invalid:
    return Invalid(f"reads {show_fact(fluent)}, which is undefined", "undefined-value")


class Changes:
    """What one event does, worked out before any of it is applied."""

    __slots__ = ("adds", "deletes", "updates")

    def __init__(self) -> None:
        self.adds: list[m.Fact] = []
        self.deletes: list[m.Fact] = []
        self.updates: list[tuple[str, m.Fact, m.Number]] = []


class State:
    def __init__(self, domain: m.Domain, problem: m.Problem) -> None:
        self.domain = domain
        self.problem = problem
        self.members = Hierarchy(domain, problem).members
        self.facts = set(problem.facts)
        self.values: dict[m.Fact, m.Number] = {("total-cost",): 0, **problem.values}
        self.precision = Precision()
        # Whether an atom holds. `Derivation` takes this over where the domain has rules.
        self.holds: Callable[[m.Fact], bool] = self.facts.__contains__
        self.known_derived: dict[m.Fact, bool] = {}
        self._indexes: dict[object, dict[m.Fact, list[str]]] = {}

    def apply(self, changes: Changes) -> None:
        if changes.adds or changes.deletes:
            self.facts.difference_update(changes.deletes)
            self.facts.update(changes.adds)
        if self.known_derived:
            self.known_derived.clear()
        if len(changes.updates) > 1:
            _refuse_double_update(changes)
        for operator, fluent, value in changes.updates:
            if operator != "assign":
                if fluent not in self.values:
                    raise undefined(fluent)
                value = OPERATIONS[operator](self.values[fluent], value)
            self.values[fluent] = self.precision.bound(value)

    @cached_property
    def changing_predicates(self) -> set[str]:
        effects = [effect for action in self.domain.actions.values() for effect in m.effects_of(action)]
        effects += [change.effect for change in self.problem.timed]
        return {atom.predicate for effect in effects for atom in effect.adds + effect.deletes}.union(
            self.domain.derived
        )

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
            members, last = self.members(types), max((wanted, *given))
            for fact in self._initial_facts_by_predicate.get(predicate, ()):
                if len(fact) > last + 1 and fact[wanted + 1] in members:
                    found.setdefault((predicate, *[fact[place + 1] for place in given]), set()).add(fact[wanted + 1])
            self._indexes[key] = {known: sorted(objects) for known, objects in found.items()}
        return self._indexes[key]


def _refuse_double_update(changes: Changes) -> None:
    earlier: dict[m.Fact, str] = {}
    for operator, fluent, _ in changes.updates:
        if fluent in earlier and not (operator in ADDITIVE and earlier[fluent] in ADDITIVE):
            raise Invalid(f"changes {show_fact(fluent)} twice, in ways that do not add up", "interference")
        earlier[fluent] = operator
