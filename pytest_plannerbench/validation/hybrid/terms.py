"""Ground formulas in which only the fluents that change continuously are left open."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from msgspec import Struct

from pytest_plannerbench.pddl.model import Fact, Number
from pytest_plannerbench.validation.arithmetic import OPERATIONS
from pytest_plannerbench.validation.state import State
from pytest_plannerbench.validation.verdict import Undecided


class Node(Struct, frozen=True, cache_hash=True):
    """An operator or function applied to terms."""

    operator: str
    operands: tuple[Term, ...]


Term = Number | Fact | Node


class Gap(Struct, frozen=True, cache_hash=True):
    """The difference between the two sides of a comparison. Where it is zero, they cross."""

    left: Term
    right: Term


class HasSign(Struct, frozen=True):
    """A comparison: the gap has one of these signs."""

    gap: Gap
    signs: tuple[int, ...]


class Junction(Struct, frozen=True):
    """All parts hold, or some part does."""

    needs_all: bool
    parts: tuple[Guard, ...]


class Disputed(Struct, frozen=True):
    """A negated comparison that has no value. PDDL makes it false and ENHSP true, so it must not decide anything."""

    reason: str


# A condition without negations.
Guard = bool | HasSign | Junction | Disputed
# Gives a gap's sign, now or just after now; None if it has no value.
Signs = Callable[[Gap], int | None]


def decide(guard: Guard, signs: Signs, deciding: list[Gap]) -> bool:
    """Whether the guard holds. The answer stays until one of the gaps that this adds to `deciding` changes its sign."""
    if isinstance(guard, bool):
        return guard
    if isinstance(guard, HasSign):
        deciding.append(guard.gap)
        return signs(guard.gap) in guard.signs
    if isinstance(guard, Disputed):
        raise Undecided(guard.reason)
    of_all_parts: list[Gap] = []
    for part in guard.parts:
        of_this_part: list[Gap] = []
        if decide(part, signs, of_this_part) != guard.needs_all:
            deciding += of_this_part
            return not guard.needs_all
        of_all_parts += of_this_part
    deciding += of_all_parts
    return guard.needs_all


def fluents_in(term: Term) -> Iterator[Fact]:
    if isinstance(term, tuple):
        yield term
    elif isinstance(term, Node):
        for operand in term.operands:
            yield from fluents_in(operand)


def evaluate(term: Term, state: State) -> Number:
    """The term's value now. Raises `Invalid` if it has none."""
    if isinstance(term, tuple):
        return state.values[term]
    if isinstance(term, Node):
        return operate(term.operator, [evaluate(operand, state) for operand in term.operands], state)
    return term


def operate(operator: str, operands: list[Number], state: State) -> Number:
    """The value of an operator or function on numbers."""
    if operator not in OPERATIONS:
        return state.precision.function(operator, operands)
    if operator == "-" and len(operands) == 1:
        return -operands[0]
    result = operands[0]
    for operand in operands[1:]:
        result = state.precision.bound(OPERATIONS[operator](result, operand))
    return result


def width(gap: Gap, state: State) -> Number:
    """The gap's value now."""
    return evaluate(gap.left, state) - evaluate(gap.right, state)
