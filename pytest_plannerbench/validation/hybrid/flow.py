"""How the fluents move from one instant on, while their rates stay the same formulas."""

from __future__ import annotations

from functools import cache, cached_property, reduce
from typing import TYPE_CHECKING

from pytest_plannerbench.common.files import MB
from pytest_plannerbench.pddl.model import Fact, Number
from pytest_plannerbench.pddl.numbers import format_number
from pytest_plannerbench.validation.hybrid import polynomials
from pytest_plannerbench.validation.hybrid.approximation import Approximation
from pytest_plannerbench.validation.hybrid.polynomials import Polynomial, trimmed
from pytest_plannerbench.validation.hybrid.terms import Gap, Node, Signs, Term, evaluate, fluents_in, operate, width
from pytest_plannerbench.validation.state import State, show_fact
from pytest_plannerbench.validation.verdict import Invalid

if TYPE_CHECKING:
    from pytest_plannerbench.validation.hybrid.integration import Integration

_MAX_DEGREE = 16
_ROOM_FOR_SCIPY = 384 * MB


class Flow:
    """The paths of the fluents from the current state on, for at most `horizon`. Time counts from 0 here.

    paths: those that are polynomials.
    unsolved: the rates of the others, which must be integrated.
    """

    def __init__(
        self,
        state: State,
        precision: Approximation,
        rates: dict[Fact, Term],
        start: Number,
        horizon: Number,
        sign_now: Signs,
    ) -> None:
        self.state = state
        self.precision = precision
        self.start = start
        self.horizon = horizon
        self.paths: dict[Fact, Polynomial] = {}
        self.unsolved = dict(rates)
        self._sign_now = sign_now
        self._signs: dict[Gap, int | None] = {}
        while self.unsolved and (self._solve_explicit() or self._solve_resting()):
            pass

    def _solve_explicit(self) -> bool:
        """Solves the fluents whose rates are polynomials in what is solved. Says whether there were any."""
        count = len(self.unsolved)
        for fluent, term in list(self.unsolved.items()):
            rate = self._rate(fluent, term)
            if rate is not None:
                self.paths[fluent] = polynomials.integral(rate, self.state.values[fluent])
                del self.unsolved[fluent]
        return len(self.unsolved) < count

    def _solve_resting(self) -> bool:
        """Solves the fluents that keep each other at rest, as drag does a car that stands."""
        candidates = self.unsolved
        resting = set(candidates)
        while resting:
            self.unsolved = {fluent: rate for fluent, rate in candidates.items() if fluent not in resting}
            moving = {fluent for fluent in resting if not self._stays_zero(candidates[fluent])}
            if not moving:
                return True
            resting -= moving
        self.unsolved = candidates
        return False

    def _stays_zero(self, rate: Term) -> bool:
        try:
            return self.polynomial(rate) == ()
        except Invalid:
            # It has no value at rest. Whether it has one in motion is for the integration to find.
            return False

    def _rate(self, fluent: Fact, term: Term) -> Polynomial | None:
        try:
            return self.polynomial(term)
        except Invalid as error:
            raise rate_error(fluent, self.start, error) from None

    def polynomial(self, term: Term) -> Polynomial | None:
        """The term's value over time, if that is a polynomial. Raises `Invalid` if it has no value at any time."""
        if isinstance(term, tuple):
            if term in self.unsolved:
                return None
            return self.paths[term] if term in self.paths else trimmed([self.state.values[term]])
        if not isinstance(term, Node):
            return trimmed([term])
        operands = [self.polynomial(operand) for operand in term.operands]
        if term.operator == "*" and () in operands:
            return ()
        known = [operand for operand in operands if operand is not None]
        if len(known) < len(operands):
            return None
        if all(len(operand) <= 1 for operand in known):
            return trimmed([operate(term.operator, [sum(operand) for operand in known], self.state)])
        return self._combine(term.operator, known)

    def _combine(self, operator: str, operands: list[Polynomial]) -> Polynomial | None:
        first, *others = operands
        if operator == "+":
            return reduce(polynomials.add, operands)
        if operator == "-":
            return reduce(polynomials.subtract, operands) if others else polynomials.subtract((), first)
        factors = operands
        if operator != "*":
            if not others or any(len(operand) > 1 for operand in others):
                return None
            constants = [sum(operand) for operand in others]
            if operator == "/":
                factors = [first, (operate("/", [1, *constants], self.state),)]
            elif constants[0] in range(_MAX_DEGREE + 1):
                factors = [(1,), *[first] * int(constants[0])]
            else:
                return None
        if sum(len(factor) - 1 for factor in factors) > _MAX_DEGREE:
            return None
        return reduce(polynomials.multiply, factors)

    def _gap_polynomial(self, gap: Gap) -> Polynomial | None:
        """The gap over time, without the leading coefficients that are only error. It has the same sign after 0."""
        difference = self.polynomial(Node("-", (gap.left, gap.right)))
        while difference and not self.precision.sign(difference[0]):
            difference = difference[1:]
        return difference

    def sign_after(self, gap: Gap) -> int | None:
        """The gap's sign just after the start."""
        if gap not in self._signs:
            self._signs[gap] = self._sign_now(gap) or self._sign_on_leaving(gap)
        return self._signs[gap]

    def _sign_on_leaving(self, gap: Gap) -> int | None:
        try:
            difference = self._gap_polynomial(gap)
        except Invalid:
            # It has no value, now or later.
            return None
        if difference is None:
            return self._integration.sign_on_leaving(gap)
        return self.precision.sign(difference[0]) if difference else 0

    @cached_property
    def _integration(self) -> Integration:
        # Only here is scipy needed, which takes longer to import than most plans take to validate.
        _require_room_for_scipy()
        from pytest_plannerbench.validation.hybrid.integration import Integration

        self.precision.note_use()
        return Integration(self)

    def advance(self, gaps: list[Gap]) -> Number:
        """Moves the state on to the first time at which one of the gaps is zero, or to the horizon. Gives that time."""
        time = self.horizon
        exact = True
        crossed: list[Gap] = []
        curved: dict[Gap, int] = {}
        for gap in dict.fromkeys(gaps):
            sign = self.sign_after(gap)
            if not sign:
                continue
            difference = self._gap_polynomial(gap)
            if difference is None:
                curved[gap] = sign
                continue
            roots = polynomials.roots(difference, time)
            if roots and self.precision.sign(time - roots[0]):
                time = roots[0]
                exact = polynomials.value_at(difference, time) == 0
                crossed = [gap]
        if not exact:
            time = min(self.precision.irrational_time(time), self.horizon)
        values: dict[Fact, Number] = {}
        if self.unsolved or curved:
            time, values, reached = self._integration.first_crossing(time, curved)
            crossed = reached or crossed
        for fluent, path in self.paths.items():
            values[fluent] = self.precision.bound(polynomials.value_at(path, time))
        self.state.values.update(values)
        for gap in crossed:
            self._close(gap)
        return time

    def _close(self, gap: Gap) -> None:
        """Makes a gap that has just been crossed count as zero, whatever error is left in it."""
        if self._sign_now(gap) in (0, None):
            return
        for side, other in ((gap.left, gap.right), (gap.right, gap.left)):
            if isinstance(side, tuple) and side in self.unsolved and side not in fluents_in(other):
                self.state.values[side] = evaluate(other, self.state)
                return
        self.precision.declare_tie(width(gap, self.state))


@cache
def _require_room_for_scipy() -> None:
    """Raises `MemoryError` under a tight limit, where scipy's linear algebra would hang or end the whole process.

    The memory is only reserved, and never touched.
    """
    bytes(_ROOM_FOR_SCIPY)


def rate_error(fluent: Fact, time: Number, error: Invalid) -> Invalid:
    """The error for a rate that has no value."""
    return error.after(f"at time {format_number(time, 10)}, the rate of {show_fact(fluent)}")
