"""The part of a flow that is not polynomial: scipy integrates it, and finds where its gaps are zero."""

from __future__ import annotations

import operator
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from functools import reduce
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.polynomial import chebyshev
from scipy.integrate import DOP853, Radau
from scipy.optimize import approx_fprime, brentq

from pytest_plannerbench.pddl.model import Fact, Number
from pytest_plannerbench.pddl.numbers import format_number
from pytest_plannerbench.validation.hybrid import polynomials
from pytest_plannerbench.validation.hybrid.approximation import FUNCTION_ERROR, sign_of
from pytest_plannerbench.validation.hybrid.terms import Gap, Node, Term
from pytest_plannerbench.validation.state import show_fact
from pytest_plannerbench.validation.verdict import CannotJudge, Undecided

if TYPE_CHECKING:
    from pytest_plannerbench.validation.hybrid.flow import Flow

# From a time and the integrated values then, to a term's value. Both may be arrays, with an entry for each time.
Curve = Callable[[Any, Any], Any]

_RELATIVE_TOLERANCE = 1e-12
_ABSOLUTE_TOLERANCE = 1e-14
# The deliberate error of a rate, relative to the rate and to its value, which counts as at least _SMALL.
_RATE_ERROR = 1e-8
_SMALL = 1e-3
# The deliberate error of an integrated value itself, relative to its size, which counts as at least 100 * _SMALL.
_VALUE_ERROR = 1e-10
# A gap that starts at zero has left it once it is this share of its sides.
_NOISE = 1e-11
# How many steps of the explicit method lie between two tests of whether the system is stiff.
_STIFFNESS_INTERVAL = 100
_MAX_STEPS = 50_000
_HUGE = 1e150

# Within one step of the solver a gap is sampled at these points, and replaced by the polynomial through them.
_NODES = chebyshev.chebpts2(17)
_TO_COEFFICIENTS = np.linalg.inv(chebyshev.chebvander(_NODES, len(_NODES) - 1))
_MAX_HALVINGS = 40


def _power(base: Any, exponent: Any) -> Any:
    """A power. A tank that empties by Torricelli's law takes the root of a level that error has made just negative."""
    just_negative = (base < 0) & (base > -1e-6) & (exponent % 1 != 0)
    return np.power(np.where(just_negative, -base, base), exponent)


_ARITHMETIC: dict[str, Callable[[Any, Any], Any]] = {"+": operator.add, "-": operator.sub, "*": operator.mul}
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "/": lambda *operands: reduce(np.divide, operands),
    "^": _power,
    "sqrt": lambda base: _power(base, 0.5),
    "abs": np.abs,
    "sin": np.sin,
    "cos": np.cos,
    "tan": np.tan,
    "asin": np.arcsin,
    "acos": np.arccos,
    "atan": np.arctan,
    "exp": np.exp,
    "log": np.log,
}


class _Piece(NamedTuple):
    """One step of the solver, with the values at any time within it."""

    start: float
    end: float
    values_at: Callable[[Any], Any]


@contextmanager
def _floating_point() -> Iterator[None]:
    """Values that are not finite are looked for where they matter, so the libraries need not warn of them."""
    try:
        with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
            yield
    except OverflowError:
        raise CannotJudge("numbers beyond 1e308 in dynamics that must be integrated") from None


def _implicit_if_stiff(derivative: Curve, solver: Any) -> Any:
    """The solver to go on with. If a step outlasts the system's fastest motion, only stability limits its length."""
    offsets = 1e-7 * (np.abs(solver.y) + _SMALL)
    jacobian = np.atleast_2d(approx_fprime(solver.y, lambda values: derivative(solver.t, values), offsets))
    fastest = np.abs(np.linalg.eigvals(jacobian)).max()
    if fastest * solver.step_size < 2:
        return solver
    # A value that comes to rest at zero cannot be known more finely than the terms that cancel in its rate.
    cancelling = np.abs(jacobian) @ np.abs(solver.y) / fastest
    absolute = _ABSOLUTE_TOLERANCE + solver.rtol * cancelling
    return Radau(derivative, solver.t, solver.y, solver.t_bound, rtol=solver.rtol, atol=absolute)


class Integration:
    """Follows one flow in floating point."""

    def __init__(self, flow: Flow) -> None:
        self._flow = flow
        # Sorted, so that no result depends on the order in which the task lists things.
        self._fluents = sorted(flow.unsolved)
        # For a gap that starts at zero, when it has clearly left it.
        self._left_at: dict[Gap, float] = {}
        self._samplings = 0
        # Where the argument of a function is zero or turns. A narrow peak lies there, so no step may pass over one.
        self._landmarks: set[float] = set()

    def _curve(self, term: Term) -> Curve:
        polynomial = self._flow.polynomial(term)
        # A formula is not multiplied out, since the large terms of its polynomial would cancel in floating point.
        if polynomial is not None and (len(polynomial) <= 1 or isinstance(term, tuple)):
            coefficients = [float(coefficient) for coefficient in reversed(polynomial)]
            return lambda time, _: reduce(lambda value, next_one: value * time + next_one, coefficients, 0.0)
        if isinstance(term, tuple):
            index = self._fluents.index(term)
            return lambda _, values: values[index]
        assert isinstance(term, Node), "a number is a polynomial"
        operands = [self._curve(operand) for operand in term.operands]
        if term.operator == "-" and len(operands) == 1:
            return lambda time, values: -operands[0](time, values)
        if term.operator in _ARITHMETIC:
            operate = _ARITHMETIC[term.operator]
            return lambda time, values: reduce(operate, [operand(time, values) for operand in operands])
        self._note_landmarks(term)
        function = _FUNCTIONS[term.operator]
        error = 1 + FUNCTION_ERROR * self._flow.precision.push(list(_FUNCTIONS).index(term.operator))
        return lambda time, values: error * function(*[operand(time, values) for operand in operands])

    def _note_landmarks(self, call: Node) -> None:
        for operand in call.operands:
            argument = self._flow.polynomial(operand) or ()
            for polynomial in (argument, polynomials.derivative(argument)):
                self._landmarks.update(map(float, polynomials.roots(polynomial, self._flow.horizon)))

    def _gap_curve(self, gap: Gap, sign: int) -> Curve:
        """The gap over time. In a pushed trial it must pass zero clearly, which a value that only fades does not."""
        left = self._curve(gap.left)
        right = self._curve(gap.right)
        margin = sign * _VALUE_ERROR if self._fluents and self._flow.precision.direction else 0.0

        def curve(time: Any, values: Any) -> Any:
            a = left(time, values)
            b = right(time, values)
            return a - b + margin * (abs(a) + abs(b) + 100 * _SMALL)

        return curve

    def _derivative(self) -> Callable[[float, Any], Any]:
        """The rates of all integrated fluents, with this trial's deliberate errors."""
        rates = [self._curve(self._flow.unsolved[fluent]) for fluent in self._fluents]
        pushes = [self._flow.precision.push(seed) for seed in range(3 * len(rates))]
        of_rate, of_value, constant = _RATE_ERROR * np.array(pushes).reshape(3, len(rates))
        horizon = float(self._flow.horizon)

        def derivative(time: float, values: Any) -> Any:
            best = np.array([rate(time, values) for rate in rates])
            return best * (1 + of_rate) + (of_value * values + constant * _SMALL) / horizon

        return derivative

    def _pieces(self, end: float) -> Iterator[_Piece]:
        """The solution from time 0 on."""
        derivative = self._derivative()
        values = np.array([float(self._flow.state.values[fluent]) for fluent in self._fluents])
        landmarks = sorted(time for time in self._landmarks if 0 < time < end)
        for start, stop in pairwise([0.0, *landmarks, end]):
            if not self._fluents:
                yield _Piece(start, stop, lambda _: ())
                continue
            for piece in self._solve(derivative, values, start, stop):
                yield piece
            values = piece.values_at(stop)

    def _solve(self, derivative: Curve, values: Any, start: float, end: float) -> Iterator[_Piece]:
        if not np.isfinite(derivative(start, values)).all():
            raise self._blow_up(start, derivative(start, values))
        # The trials that err on purpose are integrated more finely, so that they also show the first one's error.
        relative = _RELATIVE_TOLERANCE / 10 if self._flow.precision.direction else _RELATIVE_TOLERANCE
        solver = DOP853(derivative, start, values, end, rtol=relative, atol=_ABSOLUTE_TOLERANCE)
        for count in range(1, _MAX_STEPS):
            start = solver.t
            try:
                if count % _STIFFNESS_INTERVAL == 0 and isinstance(solver, DOP853):
                    solver = _implicit_if_stiff(derivative, solver)
                solver.step()
            except ValueError:
                # This is how linear algebra refuses a Jacobian that is not finite.
                raise self._blow_up(start, derivative(start, solver.y)) from None
            if solver.status == "failed" or not (np.abs(solver.y) < _HUGE).all():
                raise self._blow_up(start, derivative(solver.t, solver.y))
            yield _Piece(start, solver.t, solver.dense_output())
            if solver.status == "finished":
                return
        raise CannotJudge(
            f"dynamics that take over {_MAX_STEPS:,} steps to integrate (at time {self._clock(solver.t)})"
        )

    def _blow_up(self, time: float, rates: Any) -> Undecided:
        fastest = self._fluents[np.argmax(np.nan_to_num(np.abs(rates), nan=np.inf))]
        return Undecided(
            f"a blow-up near time {self._clock(time)}: {show_fact(fastest)} or its rate grows without bound, "
            "or has no value"
        )

    def _clock(self, time: float) -> str:
        return format_number(self._flow.start + Fraction(time), 8)

    def sign_on_leaving(self, gap: Gap) -> int:
        """The sign that a gap which is zero now takes first; 0 if it stays zero until the horizon."""
        with _floating_point():
            left = self._curve(gap.left)
            right = self._curve(gap.right)
            for piece in self._pieces(float(self._flow.horizon)):
                times = piece.start + (piece.end - piece.start) * np.logspace(-15, 0, 100)
                values = piece.values_at(times)
                a, b = np.broadcast_arrays(left(times, values), right(times, values))
                clear = np.flatnonzero(np.abs(a - b) > _NOISE * (np.abs(a) + np.abs(b) + _SMALL))
                if clear.size:
                    self._left_at[gap] = times[clear[0]]
                    return sign_of(float((a - b)[clear[0]]))
        return 0

    def first_crossing(self, end: Number, signs: dict[Gap, int]) -> tuple[Number, dict[Fact, Number], list[Gap]]:
        """When a gap first loses its sign, or else `end`; the integrated values then; and the gaps that are zero."""
        with _floating_point():
            curves = {gap: self._gap_curve(gap, sign) for gap, sign in signs.items()}
            for piece in self._pieces(float(end)):
                zeros = {}
                for gap, curve in curves.items():
                    zero = self._first_zero(curve, signs[gap], piece, self._left_at.get(gap, 0.0))
                    if zero is not None:
                        zeros[gap] = zero
                if zeros:
                    time = min(zeros.values())
                    reached = [gap for gap, zero in zeros.items() if zero <= time * (1 + FUNCTION_ERROR)]
                    return min(Fraction(time), end), self._exact_values(piece, time), reached
            return end, self._exact_values(piece, piece.end), []

    def _exact_values(self, piece: _Piece, time: float) -> dict[Fact, Number]:
        """The integrated values as fractions, with this trial's deliberate errors."""
        values: dict[Fact, Number] = {}
        for seed, (fluent, value) in enumerate(zip(self._fluents, piece.values_at(time), strict=True)):
            # With the seed of the constant error in its rate, so that the two do not cancel.
            push = self._flow.precision.push(2 * len(self._fluents) + seed)
            values[fluent] = Fraction(value + push * _VALUE_ERROR * (abs(value) + 100 * _SMALL))
        return values

    def _first_zero(self, curve: Curve, sign: int, piece: _Piece, not_before: float) -> float | None:
        """The first time within the piece at which the curve no longer has its sign."""

        def height(time: Any) -> Any:
            return sign * curve(time, piece.values_at(time))

        if not_before >= piece.end:
            return None
        # The intervals that are still to be searched, the earliest last.
        pending = [(max(piece.start, not_before), piece.end, 0)]
        while pending:
            start, end, halvings = pending.pop()
            times = self._telling_times(height, start, end)
            if times is None and halvings < _MAX_HALVINGS:
                middle = (start + end) / 2
                pending += [(middle, end, halvings + 1), (start, middle, halvings + 1)]
                continue
            earlier = None
            for time in (start, end) if times is None else times:
                value = height(time)
                if not abs(value) < _HUGE or (times is None and value < -1 / _SMALL):
                    raise Undecided(
                        f"a blow-up near time {self._clock(time)}: a compared value is unbounded or undefined"
                    )
                if value <= 0:
                    return float(time if earlier is None else brentq(height, earlier, time, xtol=1e-300, disp=False))
                earlier = time
        return None

    def _telling_times(self, height: Callable[[Any], Any], start: float, end: float) -> list[float] | None:
        """The times between which the height is monotone; none if it stays positive; None if it is too rough to say."""
        self._samplings += 1
        if self._samplings > 10 * _MAX_STEPS:
            raise CannotJudge(f"a comparison that changes too fast to follow (at time {self._clock(start)})")
        middle = (start + end) / 2
        radius = (end - start) / 2
        coefficients = _TO_COEFFICIENTS @ height(middle + radius * _NODES)
        sizes = np.abs(coefficients)
        tail = sizes[-4:].sum()
        if not tail <= 1e-7 * sizes.sum() + _ABSOLUTE_TOLERANCE:
            return None
        if coefficients[0] > sizes[1:].sum() + 10 * tail:
            return []
        turns = chebyshev.chebroots(chebyshev.chebder(chebyshev.chebtrim(coefficients, 1e-13 * sizes.sum())))
        inner = sorted(turn.real for turn in turns if abs(turn.imag) < 1e-3 and abs(turn.real) < 1)
        return [start, *(middle + radius * turn for turn in inner), end]
