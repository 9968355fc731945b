"""Arithmetic that is exact where it can be, and errs on purpose where it cannot."""

import math
import random
from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache

from pytest_plannerbench.pddl.model import Number
from pytest_plannerbench.pddl.numbers import format_number
from pytest_plannerbench.validation.arithmetic import COMPARISONS, Env, Precision, Test, Value, divide
from pytest_plannerbench.validation.verdict import CannotJudge, Invalid

# An irrational time is a multiple of 1 / GRID, about 1e-77. Values that depend on one are equal within 1 / _TIE.
GRID = 2**256
_TIE = 10**50
_LARGEST_EXACT_DENOMINATOR = 2**2048
# Of 2, so about 1e-1000 and 1e1200.
_SMALLEST_EXPONENT = -3400
_LARGEST_EXPONENT = 4096
_LARGEST_EXACT_POWER = 1000
# The deliberate errors, each far above the true one: of a long fraction, and of a floating-point function.
_ROUNDING_ERROR = Fraction(1, 2**230)
FUNCTION_ERROR = 1e-13

_FUNCTIONS: dict[str, Callable[..., float]] = {
    "^": math.pow,
    "sin": math.sin,
    "cos": math.cos,
    "tan": math.tan,
    "asin": math.asin,
    "acos": math.acos,
    "atan": math.atan,
    "exp": math.exp,
    "log": math.log,
}
_AT_ZERO = {"sin": 0, "cos": 1, "tan": 0, "asin": 0, "atan": 0, "exp": 1}
_AT_ONE = {"acos": 0, "log": 0, "^": 1}


def sign_of(number: Number | float) -> int:
    return (number > 0) - (number < 0)


def is_tiny(number: Number) -> bool:
    """Whether the number is no more than the error that an irrational time leaves."""
    return abs(number.numerator) * _TIE < number.denominator


class Approximation(Precision):
    """The arithmetic of one trial of a plan.

    direction: 0 for the best values; 1 and -1 push every approximation, opposite ways, by more than its error.
    used: whether anything has been approximated.
    decisions: how each comparison in the plan's steps and in the goal came out.
    """

    def __init__(self, direction: int) -> None:
        super().__init__()
        self.direction = direction
        self.used = False
        self.decisions: list[int] = []
        self._after_irrational_time = False
        self._residuals: set[Number] = set()

    def note_use(self) -> None:
        self.used = True
        self.digits = 8

    def push(self, seed: int) -> float:
        """A factor for a deliberate error. It differs with the seed, so that two errors do not cancel."""
        return self.direction * _scatter(seed) if self.direction else 0.0

    def bound(self, value: Number) -> Number:
        if value.denominator >= _LARGEST_EXACT_DENOMINATOR:
            self.note_use()
            size = value.numerator.bit_length() - value.denominator.bit_length()
            if size < _SMALLEST_EXPONENT:
                # A decay is cut off, at another size in each trial, so that they differ if it ever grows back.
                return sign_of(value) * Fraction(2) ** (_SMALLEST_EXPONENT + 100 * self.direction)
            unit = Fraction(2) ** size / GRID
            value = round(value * (1 + self.direction * _ROUNDING_ERROR) / unit) * unit
        if value.numerator.bit_length() > value.denominator.bit_length() + _LARGEST_EXPONENT:
            raise CannotJudge("numbers beyond 1e1200")
        return value.numerator if value.denominator == 1 else value

    def irrational_time(self, time: Number) -> Number:
        """Takes note that a crossing has no exact time, and gives the one to use."""
        self.note_use()
        self._after_irrational_time = True
        return time * (1 + self.direction * _ROUNDING_ERROR) if self.direction else time

    def declare_tie(self, difference: Number) -> None:
        """Two values have just crossed, so what still lies between them is error, and counts as nothing."""
        self._residuals.update((difference, -difference))

    def sign(self, difference: Number) -> int:
        """The sign of a difference, or 0 if it is known to be only error."""
        if self._after_irrational_time and is_tiny(difference):
            return 0
        if self._residuals and difference in self._residuals:
            return 0
        return super().sign(difference)

    def comparison(self, symbol: str, left: Value, right: Value) -> Test:
        compare = COMPARISONS[symbol]

        def test(env: Env) -> bool:
            sign = self.sign(left(env) - right(env))
            holds = compare(sign, 0)
            # Values that should be equal miss each other in every trial, but on different sides.
            self.decisions.append(sign if symbol in ("=", "!=") else holds)
            return holds

        return test

    def function(self, name: str, arguments: list[Number]) -> Number:
        if name == "sqrt":
            return self.function("^", [arguments[0], Fraction(1, 2)])
        if not self.sign(arguments[0]):
            arguments = [0, *arguments[1:]]
        exact = _exact_value(name, arguments)
        if exact is not None:
            return self.bound(exact)
        self.note_use()
        try:
            first, *others = map(float, arguments)
            if name not in ("asin", "acos"):
                first *= 1 + FUNCTION_ERROR * self.push(hash(first))
            value = _FUNCTIONS[name](first, *others)
            return Fraction(value * (1 + FUNCTION_ERROR * self.push(hash(value) + 1)))
        except OverflowError:
            raise CannotJudge(f"the operator '{name}' beyond 1e308") from None
        except ValueError:
            shown = " ".join(format_number(argument, self.digits) for argument in arguments)
            raise Invalid(f"computes ({name} {shown}), which is undefined", "undefined-value") from None


@lru_cache(maxsize=1024)
def _scatter(seed: int) -> float:
    """A number between 0.5 and 1 in size, of either sign."""
    chance = random.Random(seed)
    return chance.choice((-1, 1)) * chance.uniform(0.5, 1)


def _exact_value(name: str, arguments: list[Number]) -> Number | None:
    """The function's value where that is rational for a simple reason."""
    first = arguments[0]
    if name == "abs":
        return max(first, -first)
    if first == 1 and name in _AT_ONE:
        return _AT_ONE[name]
    if name == "^":
        return _exact_power(first, arguments[1])
    return _AT_ZERO.get(name) if first == 0 else None


def _exact_power(base: Number, exponent: Number) -> Number | None:
    if abs(exponent.numerator) > _LARGEST_EXACT_POWER or exponent.denominator > 2:
        return 0 if base == 0 and exponent > 0 else None
    if exponent.denominator == 2:
        root = Fraction(math.isqrt(abs(base.numerator)), math.isqrt(base.denominator))
        if root * root != base:
            return None
        base = root
    power: Number = base ** abs(exponent.numerator)
    return power if exponent >= 0 else divide(1, power)
