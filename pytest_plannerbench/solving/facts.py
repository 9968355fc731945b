"""Facts as tuples of names, their negations, and how messages show them."""

from collections.abc import Iterable, Mapping

from pytest_plannerbench.common.listing import first_few

# A predicate or an action with its arguments, in lower case: ("on", "a", "b").
Fact = tuple[str, ...]

# Starts the predicate of a negated fact. No PDDL name holds a space.
_NOT = "not "


def renamed(fact: Fact, mapping: Mapping[str, str]) -> Fact:
    """The fact with each argument replaced by its image."""
    return (fact[0], *(mapping[name] for name in fact[1:]))


def negation(fact: Fact) -> Fact:
    """The negated fact, or the plain one if it is negated already."""
    if is_negated(fact):
        return (fact[0].removeprefix(_NOT), *fact[1:])
    return (_NOT + fact[0], *fact[1:])


def is_negated(fact: Fact) -> bool:
    return fact[0].startswith(_NOT)


def show(fact: Fact) -> str:
    """The fact as PDDL."""
    if is_negated(fact):
        return f"(not {show(negation(fact))})"
    return f"({' '.join(fact)})"


def show_some(facts: Iterable[Fact], most: int = 4) -> str:
    """The first few facts in alphabetical order, and how many more there are."""
    return first_few([show(fact) for fact in sorted(facts)], most, " ")
