"""Time that passes continuously, from one crossing to the next."""

import gc
from collections import deque
from fractions import Fraction

from pytest_plannerbench.common.listing import first_few
from pytest_plannerbench.pddl import model as m
from pytest_plannerbench.validation.hybrid.approximation import Approximation
from pytest_plannerbench.validation.hybrid.flow import Flow
from pytest_plannerbench.validation.hybrid.instances import Instance
from pytest_plannerbench.validation.hybrid.simulation import Simulation
from pytest_plannerbench.validation.hybrid.task import HybridTask
from pytest_plannerbench.validation.hybrid.terms import Gap, decide
from pytest_plannerbench.validation.uses import Use
from pytest_plannerbench.validation.verdict import CannotJudge, Undecided

_MAX_CROSSINGS = 100_000
# So many crossings within so short a time count as infinitely many.
_ZENO_CROSSINGS = 100
_ZENO_TIME = Fraction(1, 10**6)
# A few crossings within this time, and then an event loop, are Zeno behaviour that has become finer than floats are.
_LAST_CROSSINGS = 3
_LAST_CROSSINGS_TIME = Fraction(1, 10**4)
_MAX_SWITCHES = 100
_FLOWS_BETWEEN_COLLECTIONS = 200


class ContinuousSimulation(Simulation):
    """What is true just after an instant decides what starts at it: so `(> (x) 5)` takes effect where x is 5."""

    def __init__(self, task: HybridTask, epsilon: m.Number, precision: Approximation) -> None:
        super().__init__(task, epsilon, precision)
        self._crossings = 0
        self._flows = 0
        self._latest_crossings: deque[m.Number] = deque(maxlen=_ZENO_CROSSINGS)

    def advance(self, limit: m.Number) -> None:
        while True:
            flow, deciding = self._consistent_flow(limit - self.now)
            if not self.fire_events(flow.sign_after, deciding):
                break
            self.cascade()
        self.check_invariants(flow.sign_after, deciding, "just after")
        self.now += flow.advance(deciding)
        self._flows += 1
        if self._flows % _FLOWS_BETWEEN_COLLECTIONS == 0:
            # The collector is paused while a plan is judged, but each of scipy's solvers refers to itself.
            gc.collect(0)
        if self.now < limit:
            self.now = self.precision.bound(self.now)
            self._count_crossing()

    def _consistent_flow(self, horizon: m.Number) -> tuple[Flow, list[Gap]]:
        """The flow under which just those effects are on that make it up, with the gaps that could end it."""
        active = self.active_effects(self.sign_now, [])
        tried: list[list[Instance]] = []
        while tried.count(active) < 2 and len(tried) < _MAX_SWITCHES:
            flow = Flow(self.state, self.precision, self.rates(active), self.now, horizon, self.sign_now)
            deciding: list[Gap] = []
            following = self.active_effects(flow.sign_after, deciding)
            if following == active or (active in tried and self._rests_on_a_bound(flow, active, following)):
                return flow, deciding
            tried.append(active)
            active = following
        switching = set(tried[-1]).symmetric_difference(active)
        names = first_few(sorted({instance.describe() for instance in switching}), 4)
        raise Undecided(f"a sliding mode at time {self.clock()}, where these switch on and off without end: {names}")

    def _rests_on_a_bound(self, flow: Flow, active: list[Instance], following: list[Instance]) -> bool:
        """Whether the effects that would start are on only at a bound, which nothing else moves the values from.

        A tank that drains while `(>= (level) 0)` stops when it is empty.
        """
        if not set(active) <= set(following):
            return False
        for instance in set(following) - set(active):
            gaps: list[Gap] = []
            decide(instance.guard, flow.sign_after, gaps)
            signs_at_bounds = {flow.sign_after(gap) for gap in gaps if self.sign_now(gap) == 0}
            if signs_at_bounds != {0}:
                return False
        return True

    def fired_twice(self, use: Use) -> Undecided:
        if self._crossed_lately(_LAST_CROSSINGS, _LAST_CROSSINGS_TIME):
            return self._zeno()
        return super().fired_twice(use)

    def _crossed_lately(self, count: int, within: Fraction) -> bool:
        latest = self._latest_crossings
        return len(latest) >= count and self.now - latest[-count] < within

    def _zeno(self) -> Undecided:
        return Undecided(f"Zeno behaviour: ever more happens in ever less time, towards time {self.clock()}")

    def _count_crossing(self) -> None:
        self._latest_crossings.append(self.now)
        if self._crossed_lately(_ZENO_CROSSINGS, _ZENO_TIME):
            raise self._zeno()
        self._crossings += 1
        if self._crossings > _MAX_CROSSINGS:
            raise CannotJudge(f"more than {_MAX_CROSSINGS:,} crossings in one plan (by time {self.clock()})")
