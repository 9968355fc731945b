"""Polynomials in time with exact coefficients, and their roots.

Floating-point root finders cannot tell whether a curve touches a bound or just misses it, nor give a rational root
exactly, which a condition such as `(= (v) 0)` needs.
"""

from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise, zip_longest
from math import ceil, floor, lcm
from typing import TypeVar

from pytest_plannerbench.pddl.model import Number
from pytest_plannerbench.validation.hybrid.approximation import GRID, is_tiny, sign_of

# The coefficients from the constant one up. The last is not zero, so the polynomial 0 is empty.
Polynomial = tuple[Number, ...]
N = TypeVar("N", Number, int)

_LARGEST_ROOT_DENOMINATOR = 10**30
_NEWTON_STEPS = 100


def trimmed(coefficients: Sequence[Number]) -> Polynomial:
    length = len(coefficients)
    while length and not coefficients[length - 1]:
        length -= 1
    return tuple(coefficients[:length])


def add(first: Polynomial, second: Polynomial) -> Polynomial:
    return trimmed([a + b for a, b in zip_longest(first, second, fillvalue=0)])


def subtract(first: Polynomial, second: Polynomial) -> Polynomial:
    return trimmed([a - b for a, b in zip_longest(first, second, fillvalue=0)])


def multiply(first: Polynomial, second: Polynomial) -> Polynomial:
    product: list[Number] = [0] * (len(first) + len(second))
    for i, a in enumerate(first):
        for j, b in enumerate(second):
            product[i + j] += a * b
    return trimmed(product)


def integral(rate: Polynomial, start: Number) -> Polynomial:
    """The polynomial that has this value at time 0, and changes at this rate."""
    higher = [Fraction(coefficient, power) for power, coefficient in enumerate(rate[1:], 2)]
    return trimmed([start, *rate[:1], *higher])


def derivative(polynomial: Sequence[N]) -> tuple[N, ...]:
    return tuple(power * coefficient for power, coefficient in enumerate(polynomial) if power)


def value_at(polynomial: Sequence[N], time: N) -> N:
    if not polynomial:
        return 0
    value = polynomial[-1]
    for coefficient in reversed(polynomial[:-1]):
        value = value * time + coefficient
    return value


def roots(polynomial: Polynomial, end: Number) -> list[Number]:
    """The times strictly between 0 and `end` at which it is zero, in order. An irrational one is rounded to the grid.

    Between two roots of its derivative a polynomial is monotone, so it has at most one root there.
    """
    signs = {sign_of(coefficient.numerator) for coefficient in polynomial}
    if not {1, -1} <= signs:
        return []
    if len(polynomial) == 2:
        root = Fraction(-polynomial[0], polynomial[1])
        return [root] if root < end else []
    points: list[tuple[Number, int]] = [(0, sign_of(polynomial[0]))]
    for time in (*roots(derivative(polynomial), end), end):
        value = value_at(polynomial, time)
        points.append((time, 0 if is_tiny(value) else sign_of(value)))
    found: list[Number] = []
    for (earlier, earlier_sign), (later, later_sign) in pairwise(points):
        if earlier_sign * later_sign < 0:
            found.append(_root_between(polynomial, earlier, later, later_sign))
        elif later_sign == 0 and later != end:
            found.append(later)
    return found


def _root_between(polynomial: Polynomial, start: Number, end: Number, sign_at_end: int) -> Number:
    """The one root in the interval, by Newton's method within a shrinking bracket. All of it is done in integers."""
    scale = lcm(*[coefficient.denominator for coefficient in polynomial])
    degree = len(polynomial) - 1
    on_grid = [int(coefficient * scale) * GRID ** (degree - power) for power, coefficient in enumerate(polynomial)]
    slopes = derivative(on_grid)
    low = floor(start * GRID)
    high = ceil(end * GRID)
    guess = (low + high) // 2
    steps = 0
    while high - low > 1:
        value = value_at(on_grid, guess)
        slope = value_at(slopes, guess)
        if abs(value) <= abs(slope):
            break
        if sign_of(value) == sign_at_end:
            high = guess
        else:
            low = guess
        steps += 1
        if slope and steps < _NEWTON_STEPS:
            guess -= value // slope
        if not low < guess < high:
            guess = (low + high) // 2
    root = Fraction(max(guess, 1), GRID)
    simple = root.limit_denominator(_LARGEST_ROOT_DENOMINATOR)
    return simple if simple > start and value_at(polynomial, simple) == 0 else root
