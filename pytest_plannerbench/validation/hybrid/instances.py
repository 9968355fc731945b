"""The ground processes, events and invariants that matter in the current state."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

from pytest_plannerbench.pddl import model as m
from pytest_plannerbench.validation.evaluation import Compiler, Search, signed_conjuncts
from pytest_plannerbench.validation.explanation import Binding
from pytest_plannerbench.validation.hybrid.grounding import Grounder
from pytest_plannerbench.validation.hybrid.terms import Guard, Node, Term
from pytest_plannerbench.validation.schemas import Variables, quantified_parts
from pytest_plannerbench.validation.state import show_fact
from pytest_plannerbench.validation.uses import Use
from pytest_plannerbench.validation.verdict import Cause


class Instance:
    """A source with objects for its variables, and its condition as a guard."""

    def __init__(self, source: Source, binding: Binding, guard: Guard) -> None:
        self.source = source
        self.binding = binding
        self.guard = guard

    @property
    def args(self) -> tuple[str, ...]:
        """The objects for the parameters of its process or event."""
        assert isinstance(self.source.owner, m.Action), "only those have parameters"
        return tuple(self.binding[parameter.name] for parameter in self.source.owner.parameters)

    def describe(self) -> str:
        """Its process, or the step that it belongs to."""
        owner = self.source.owner
        if isinstance(owner, m.Action):
            return f"the process {show_fact((owner.name, *self.args))}"
        return owner if isinstance(owner, str) else owner.describe()

    @cached_property
    def rates(self) -> list[tuple[m.Fact, Term]]:
        """How fast it raises each fluent. Raises `Invalid` if that reads an undefined value."""
        grounder = self.source.grounder
        rates = []
        for update in self.source.updates:
            if isinstance(self.source.owner, Use):
                fluent: m.Fact | None = grounder.fluent(update.target, self.binding)
            else:
                fluent = grounder.target(update.target, self.binding)
            if fluent:
                rate = grounder.term(update.value, self.binding)
                rates.append((fluent, rate if update.operator == "increase" else Node("-", (rate,))))
        return rates


class Source:
    """An event, or one continuous effect of a process or a running step.

    Its instances are those whose condition time alone can make true. They are kept until something that it mentions
    is changed by a step or an event.
    """

    def __init__(
        self,
        grounder: Grounder,
        owner: m.Action | Use | str,
        variables: Variables,
        condition: m.Condition,
        updates: tuple[m.Update, ...] = (),
    ) -> None:
        self.grounder = grounder
        self.owner = owner
        self.variables = variables
        self.condition = condition
        self.updates = updates
        self._outer: Binding = owner.call.schema.binding(owner.call.env) if isinstance(owner, Use) else {}
        self._mentioned = {update.target.function for update in updates}
        for node in m.walk(condition, *(update.value for update in updates)):
            if isinstance(node, m.Atom):
                self._mentioned.add(node.predicate)
            elif isinstance(node, m.Fluent):
                self._mentioned.add(node.function)
        self._uses_rules = not self._mentioned.isdisjoint(grounder.state.domain.derived)
        self._instances: list[Instance] | None = None

    def note_changes(self, names: set[str]) -> None:
        """Forgets the instances if they depend on these predicates and functions."""
        if self._uses_rules or not self._mentioned.isdisjoint(names):
            self._instances = None

    def instances(self) -> list[Instance]:
        if self._instances is None:
            self._instances = list(self._ground())
        return self._instances

    def _ground(self) -> Iterator[Instance]:
        compiler, search, numeric = self._search
        env = compiler.environment(list(self._outer.values()))
        for _ in search(env):
            binding = {**self._outer, **compiler.binding(env, self.variables)}
            guard = self.grounder.guard(numeric, binding)
            if guard is not False:
                yield Instance(self, binding, guard)

    @cached_property
    def _search(self) -> tuple[Compiler, Search, m.Condition]:
        """A search for the bindings that the condition's facts allow, and the rest of the condition."""
        state = self.grounder.state
        logical = []
        numeric = []
        for part, wanted in signed_conjuncts(self.condition):
            if state.reads_numbers(part):
                numeric.append(part if wanted else m.Not(part))
            else:
                logical.append((part, wanted))
        compiler = Compiler(state, self._outer)
        return compiler, compiler.search(self.variables, logical), m.conjoin(*numeric)


class Invariant(Source):
    """One part of an `over all` condition or of a constraint. Its instances are those that time alone can break."""

    @property
    def cause(self) -> Cause:
        return "invariant" if isinstance(self.owner, Use) else "constraint"

    def _ground(self) -> Iterator[Instance]:
        for binding in self.grounder.bindings(self.variables, self._outer):
            guard = self.grounder.guard(self.condition, binding)
            if guard is not True:
                yield Instance(self, binding, guard)


def invariants(grounder: Grounder, owner: Use | str, condition: m.Condition) -> list[Invariant]:
    """The parts of the condition that must hold. The owner is a step, or the words for a constraint."""
    found = []
    for variables, part in quantified_parts(condition):
        if not isinstance(part, m.Preference):
            found.append(Invariant(grounder, owner, variables, part))
    return found


def continuous_effects(grounder: Grounder, owner: m.Action | Use, effects: tuple[m.Effect, ...]) -> list[Source]:
    """A source for each effect of a process or of a running step."""
    parameters = owner.parameters if isinstance(owner, m.Action) else ()
    precondition = owner.precondition if isinstance(owner, m.Action) else m.TRUE
    sources = []
    for effect in effects:
        condition = m.conjoin(precondition, effect.condition)
        sources.append(Source(grounder, owner, parameters + effect.variables, condition, effect.updates))
    return sources
