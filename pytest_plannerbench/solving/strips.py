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
    # For each argument of each predicate, the types that it admits, subtypes included.
    predicates: Mapping[str, tuple[frozenset[str], ...]]
    constants: Mapping[str, str]
    schemas: Mapping[str, Schema]

    def fluent_predicates(self) -> set[str]:
        return {fact[0] for schema in self.schemas.values() for fact in schema.adds + schema.deletes}

    def final_state(self, init: Iterable[Fact], valid_plan: Iterable[Fact]) -> frozenset[Fact]:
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
    return [tuple([binding.get(term, term) for term in fact]) for fact in facts]


def is_of(declared: str, types: frozenset[str]) -> bool:
    """An object that was declared with several types has them all, with spaces between."""
    return not types.isdisjoint(declared.split())
