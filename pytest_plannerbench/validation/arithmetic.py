"""Exact arithmetic whose numbers cannot grow without bound."""

import operator
from collections.abc import Callable
from decimal import ROUND_05UP, Context
from fractions import Fraction

from pytest_plannerbench.pddl.model import Number
from pytest_plannerbench.validation.verdict import CannotJudge, Invalid

_MAX_BITS = 4096  # Enough for 1e1200.
_EXACT_BITS = 1024
# This mode never rounds to a short decimal, so a rounded value stays on its side of any number in the task.
_ROUNDING = Context(prec=100, rounding=ROUND_05UP)
_LONG_DENOMINATOR = 10**40
_TOO_CLOSE = Fraction(1, 10**80)


def divide(left: Number, right: Number) -> Number:
    if not right:
        raise Invalid("divides by zero", "undefined-value")
    return Fraction(left, right)


OPERATIONS: dict[str, Callable[[Number, Number], Number]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": divide,
    "increase": operator.add,
    "decrease": operator.sub,
    "scale-up": operator.mul,
    "scale-down": divide,
}
COMPARISONS: dict[str, Callable[[Number, Number], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    "=": operator.eq,
    ">=": operator.ge,
    ">": operator.gt,
}


class Precision:
    """Repeated scaling adds digits at each step, which would make a long plan take quadratic time, or far worse."""

    def __init__(self) -> None:
        self.rounded = False

    def bound(self, value: Number) -> Number:
        if type(value) is int and value.bit_length() <= _MAX_BITS:
            return value
        numerator, denominator = value.as_integer_ratio()
        if numerator.bit_length() > _MAX_BITS or denominator.bit_length() > _MAX_BITS:
            raise CannotJudge("numbers beyond 1e1200, or that close to zero")
        if denominator == 1:
            return numerator
        if denominator.bit_length() <= _EXACT_BITS:
            return value
        shorter = Fraction(_ROUNDING.divide(numerator, denominator))
        self.rounded |= shorter != value
        return shorter

    def refuse_near_tie(self, left: Number, right: Number) -> None:
        long = max(left.denominator, right.denominator) > _LONG_DENOMINATOR
        if long and abs(Fraction(left - right)) <= abs(left * _TOO_CLOSE):
            raise CannotJudge("a comparison that needs more than 80 digits of a value that was rounded")
