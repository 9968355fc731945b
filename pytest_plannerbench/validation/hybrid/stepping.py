"""Time that passes in steps, as it does for a discretising planner."""

from pytest_plannerbench.pddl import model as m
from pytest_plannerbench.pddl.numbers import format_number
from pytest_plannerbench.pddl.plans import Plan
from pytest_plannerbench.validation.hybrid.approximation import Approximation
from pytest_plannerbench.validation.hybrid.flow import rate_error
from pytest_plannerbench.validation.hybrid.simulation import Simulation
from pytest_plannerbench.validation.hybrid.task import HybridTask
from pytest_plannerbench.validation.hybrid.terms import evaluate
from pytest_plannerbench.validation.outcome import Outcome
from pytest_plannerbench.validation.verdict import CannotJudge, Invalid

_MAX_TIME_STEPS = 1_000_000


def times_of(plan: Plan) -> list[m.Number]:
    """When the plan's steps start and end, and when it says that it ends."""
    times = [plan.end or 0]
    for number, step in enumerate(plan.steps, 1):
        start = number if step.time is None else step.time
        times += [start, start + (step.duration or 0)]
    return times


class SteppedSimulation(Simulation):
    """Euler's method: the rates at the start of a time step hold for all of it, and nothing happens within it."""

    def __init__(self, task: HybridTask, epsilon: m.Number, precision: Approximation, time_step: m.Number) -> None:
        super().__init__(task, epsilon, precision)
        self._time_step = time_step

    def run(self, plan: Plan) -> Outcome:
        if max(times_of(plan)) > _MAX_TIME_STEPS * self._time_step:
            raise CannotJudge(f"more than {_MAX_TIME_STEPS:,} time steps (of {format_number(self._time_step)} each)")
        return super().run(plan)

    def advance(self, limit: m.Number) -> None:
        self.check_invariants(self.sign_now, [], "at")
        next_multiple = (self.now // self._time_step + 1) * self._time_step
        until = min(next_multiple, limit)
        length = until - self.now
        values = {}
        for fluent, rate in self.rates(self.active_effects(self.sign_now, [])).items():
            try:
                values[fluent] = self.precision.bound(self.state.values[fluent] + length * evaluate(rate, self.state))
            except Invalid as error:
                raise rate_error(fluent, self.now, error) from None
        self.state.values.update(values)
        self.now = until
