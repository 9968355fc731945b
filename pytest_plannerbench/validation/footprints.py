"""What a formula reads and an event writes: for clashes, and to re-check only what a change can have touched."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Generic, TypeVar

from pytest_plannerbench.pddl import model as m
from pytest_plannerbench.validation.state import Changes, State

# A fact in which a quantified variable is the tuple of its types. The name of a fluent starts with `=`.
Pattern = tuple[str | tuple[str, ...], ...]
Formula = m.Condition | m.Expression
T = TypeVar("T")


def as_place(fluent: m.Fact) -> m.Fact:
    """The fluent as a place that is read or written. It is marked, since a predicate may have its name."""
    return "=" + fluent[0], *fluent[1:]


def written(changes: Iterable[Changes]) -> list[m.Fact]:
    """The places that the changes write to."""
    places = []
    for change in changes:
        places += change.adds
        places += change.deletes
        for _, fluent, _ in change.updates:
            places.append(as_place(fluent))
    return places


def patterns(formulas: Iterable[Formula], variables: Iterable[m.Parameter] = ()) -> list[Pattern]:
    """All that the formulas mention, whether or not evaluation gets there. Free variables stay as they are."""
    found: list[Pattern] = []
    outermost = {variable.name: variable.types for variable in variables}
    pending = [(formula, outermost) for formula in formulas]
    while pending:
        node, types = pending.pop()
        if isinstance(node, m.Atom | m.Fluent):
            name = node.predicate if isinstance(node, m.Atom) else "=" + node.function
            found.append((name, *[types.get(term, term) for term in node.args]))
        elif isinstance(node, m.Exists | m.Forall):
            types = types | {variable.name: variable.types for variable in node.variables}
        pending += [(child, types) for child in m.children(node)]
    return list(dict.fromkeys(reversed(found)))


def effect_reads(effect: m.Effect, variables: Iterable[m.Parameter]) -> list[Pattern]:
    """What the effect's condition and amounts mention."""
    return patterns([effect.condition, *(update.value for update in effect.updates)], variables)


class Footprints:
    """Tells which places a pattern stands for in one task."""

    def __init__(self, state: State) -> None:
        self._state = state
        self._rules = state.domain.derived
        self._below: dict[Pattern, list[Pattern]] = {}
        self._rule_patterns: dict[str, list[tuple[list[str], list[Pattern]]]] = {}

    def reads(self, lifted: list[Pattern], binding: Mapping[str, str]) -> list[Pattern]:
        """The patterns under a binding. A derived atom reads whatever its rules read."""
        bound = _substitute(lifted, binding)
        if not self._rules:
            return bound
        reads = []
        for pattern in bound:
            reads += self._expand(pattern) if self.is_derived(pattern) else [pattern]
        return reads

    def may_change(self, pattern: Pattern) -> bool:
        name = str(pattern[0])
        if name.startswith("="):
            return name[1:] in self._state.changing_functions
        return name in self._state.changing_predicates

    def is_derived(self, pattern: Pattern) -> bool:
        return pattern[0] in self._rules

    def matches(self, pattern: Pattern, place: m.Fact) -> bool:
        if len(pattern) != len(place):
            return False
        for wanted, term in zip(pattern, place, strict=True):
            allowed = (wanted,) if isinstance(wanted, str) else self._state.members(wanted)
            if term not in allowed:
                return False
        return True

    def _expand(self, derived: Pattern) -> list[Pattern]:
        """The derived atom, and all that its rules read, directly or through other rules."""
        if derived in self._below:
            return self._below[derived]
        seen = {derived: None}
        pending = [derived]
        while pending:
            name, *args = pending.pop()
            for parameters, lifted in self._patterns_of_rules(str(name)):
                for pattern in _substitute(lifted, dict(zip(parameters, args, strict=False))):
                    if pattern not in seen and self.is_derived(pattern):
                        pending.append(pattern)
                    seen[pattern] = None
        self._below[derived] = list(seen)
        return self._below[derived]

    def _patterns_of_rules(self, name: str) -> list[tuple[list[str], list[Pattern]]]:
        """For each rule of the predicate, its parameters and what its body mentions."""
        if name not in self._rule_patterns:
            self._rule_patterns[name] = []
            for rule in self._rules[name]:
                parameters = [parameter.name for parameter in rule.parameters]
                self._rule_patterns[name].append((parameters, patterns([rule.body])))
        return self._rule_patterns[name]


def _substitute(lifted: list[Pattern], binding: Mapping[Any, Any]) -> list[Pattern]:
    return [tuple(map(binding.get, pattern, pattern)) for pattern in lifted]


def is_ground(pattern: Pattern) -> bool:
    return tuple not in map(type, pattern)


class Index(Generic[T]):
    """Finds, for a written fact, the items that may read it."""

    def __init__(self) -> None:
        self._items: dict[object, dict[T, None]] = {}
        self._quantified: set[object] = set()

    def keys(self, reads: Sequence[Pattern]) -> list[object]:
        """The keys under which to add an item with these reads."""
        return [pattern if is_ground(pattern) else self._coarse_key(pattern) for pattern in reads]

    def add(self, item: T, keys: list[object]) -> None:
        for key in keys:
            self._items.setdefault(key, {})[item] = None

    def remove(self, item: T, keys: list[object]) -> None:
        for key in keys:
            self._items[key].pop(item, None)

    def readers(self, places: list[m.Fact]) -> dict[T, None]:
        """The items that may read any of the places: a set that keeps its order."""
        items = self._items
        found: dict[T, None] = {}
        for place in places:
            if place in items:
                found.update(items[place])
            if place[0] in self._quantified:
                for position, term in enumerate(place):
                    found.update(items.get((place[0], position, term), {}))
        return found

    def _coarse_key(self, pattern: Pattern) -> object:
        """The key of a pattern with variables: its last object, or else its name alone."""
        self._quantified.add(pattern[0])
        position = max(position for position, term in enumerate(pattern) if isinstance(term, str))
        return pattern[0], position, pattern[position]
