"""Exact arithmetic whose numbers cannot grow without bound."""

import operator
from collections.abc import Callable
from decimal import ROUND_05UP, Context
from fractions import Fraction
from typing import Any

from pytest_plannerbench.pddl.model import Number
from pytest_plannerbench.validation.verdict import CannotJudge, Invalid

# The environment of a compiled formula, and the two kinds of closure that read it. `evaluation` explains them.
Env = list[Any]
Test = Callable[[Env], bool]
Value = Callable[[Env], Number]

_LARGEST = 2**4096  # Enough for 1e1200.
_SMALLEST = -_LARGEST
_LARGEST_EXACT_DENOMINATOR = 2**1024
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
    "!=": operator.ne,
    ">=": operator.ge,
    ">": operator.gt,
}
NEGATED = {"<": ">=", "<=": ">", "=": "!=", ">=": "<", ">": "<="}


class Precision:
    """Keeps computed numbers short, and compares them.

    Repeated scaling adds digits at each step, which would make a long plan take quadratic time, or far worse.
    """

    def __init__(self) -> None:
        # Whether any value has lost digits.
        self.rounded = False
        # How many digits of a value a reason shows.
        self.digits = 15

    def bound(self, value: Number) -> Number:
        """The value, as an integer if it is one, and rounded if it is very long."""
        if type(value) is int and _SMALLEST < value < _LARGEST:
            return value
        numerator, denominator = value.as_integer_ratio()
        if not _SMALLEST < numerator < _LARGEST or denominator >= _LARGEST:
            raise CannotJudge("numbers beyond 1e1200, or that close to zero")
        if denominator == 1:
            return numerator
        if denominator < _LARGEST_EXACT_DENOMINATOR:
            return value
        shorter = Fraction(_ROUNDING.divide(numerator, denominator))
        if shorter != value:
            self.rounded = True
        return shorter

    def sign(self, difference: Number) -> int:
        """-1, 0 or 1."""
        return (difference.numerator > 0) - (difference.numerator < 0)

    def function(self, name: str, arguments: list[Number]) -> Number:
        """The value of a function such as `sin`, which only the hybrid validator can approximate."""
        raise CannotJudge(f"the operator '{name}'")

    def comparison(self, symbol: str, left: Value, right: Value) -> Test:
        """A test that compares two compiled values."""
        compare = COMPARISONS[symbol]

        def test(env: Env) -> bool:
            a = left(env)
            b = right(env)
            if type(a) is int and type(b) is int:
                return compare(a, b)
            if self.rounded:
                _refuse_near_tie(a, b)
            # Twice as fast as comparing the fractions themselves.
            a_numerator, a_denominator = a.as_integer_ratio()
            b_numerator, b_denominator = b.as_integer_ratio()
            return compare(a_numerator * b_denominator, b_numerator * a_denominator)

        return test


def _refuse_near_tie(left: Number, right: Number) -> None:
    is_long = max(left.denominator, right.denominator) > _LONG_DENOMINATOR
    if is_long and abs(Fraction(left - right)) <= abs(left * _TOO_CLOSE):
        raise CannotJudge("a comparison that needs more than 80 digits of a value that was rounded")
