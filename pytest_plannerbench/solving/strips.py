"""A STRIPS domain as plain data: all that the proofs know about actions."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from pytest_plannerbench.solving.facts import Fact

EQUALS = "="


@dataclass(frozen=True)
class Schema:
    """An action. A term of its facts is a parameter, with its question mark, or a constant."""

    name: str
    # For each parameter, in order, the types that its value may be declared with, subtypes included.
    parameters: Mapping[str, frozenset[str]]
    needs: tuple[Fact, ...]
    forbids: tuple[Fact, ...]
    adds: tuple[Fact, ...]
    deletes: tuple[Fact, ...]


@dataclass(frozen=True)
class StripsDomain:
    """A domain whose actions have only literals as conditions and effects."""

    # For each argument of each predicate, the types that it admits, subtypes included.
    predicates: Mapping[str, tuple[frozenset[str], ...]]
    constants: Mapping[str, str]
    schemas: Mapping[str, Schema]

    def fluent_predicates(self) -> set[str]:
        """The predicates that some action changes."""
        return {fact[0] for schema in self.schemas.values() for fact in schema.adds + schema.deletes}

    def fixed_names(self) -> set[str]:
        """The objects that the domain names: its constants, and any that its actions use without declaring them."""
        names = set(self.constants)
        for schema in self.schemas.values():
            for fact in schema.needs + schema.forbids + schema.adds + schema.deletes:
                names.update(term for term in fact[1:] if term not in schema.parameters)
        return names

    def final_state(self, init: Iterable[Fact], valid_plan: Iterable[Fact]) -> frozenset[Fact]:
        """The state after a plan, whose preconditions are not checked."""
        state = set(init)
        for name, *arguments in valid_plan:
            schema = self.schemas[name]
            binding = dict(zip(schema.parameters, arguments, strict=True))
            state.difference_update(bind(schema.deletes, binding))
            state.update(bind(schema.adds, binding))
        return frozenset(state)


@dataclass(frozen=True)
class LiftedTask:
    """A problem of a STRIPS domain, before it is grounded."""

    domain: StripsDomain
    # The type of each object, the domain's constants included.
    objects: Mapping[str, str]
    init: frozenset[Fact]
    # It may have negated facts.
    goal: frozenset[Fact]


def bind(facts: Iterable[Fact], binding: Mapping[str, str]) -> list[Fact]:
    """The facts with their parameters replaced by objects."""
    return [tuple([binding.get(term, term) for term in fact]) for fact in facts]


def is_of(declared: str, types: frozenset[str]) -> bool:
    """Whether an object of the declared type fits. Several declared types stand with spaces between them."""
    return not types.isdisjoint(declared.split())
