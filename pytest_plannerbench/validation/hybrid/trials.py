"""Runs a hybrid plan often enough to know that numerical error does not decide its verdict."""

import math
from fractions import Fraction
from functools import partial
from typing import NamedTuple

from pytest_plannerbench.pddl import model as m
from pytest_plannerbench.pddl.numbers import format_number
from pytest_plannerbench.pddl.plans import Plan
from pytest_plannerbench.validation.hybrid.approximation import Approximation
from pytest_plannerbench.validation.hybrid.continuous import ContinuousSimulation
from pytest_plannerbench.validation.hybrid.simulation import Simulation
from pytest_plannerbench.validation.hybrid.stepping import SteppedSimulation, times_of
from pytest_plannerbench.validation.hybrid.task import HybridTask
from pytest_plannerbench.validation.outcome import Outcome, initial_state, run_plan
from pytest_plannerbench.validation.state import show_fact
from pytest_plannerbench.validation.verdict import CannotJudge, Invalid, Undecided

_DYNAMICS = frozenset([m.PROCESSES, m.EVENTS, m.CONTINUOUS_EFFECTS, m.GLOBAL_CONSTRAINTS])
# The time steps that planners are usually run with. ENHSP's default is 1.
_USUAL_TIME_STEPS = (Fraction(1), Fraction(1, 2), Fraction(1, 10), Fraction(1, 100))
_MAX_STEPS_FOR_A_HINT = 5000
_COST_TOLERANCE = 1e-4
_COST_DIGITS = 9
# Trials whose last values differ by more than this share have drifted apart, and could agree only by chance.
_DRIFT = Fraction(1, 100)


class _Trial(NamedTuple):
    """How one run of the plan ended, with which arithmetic, and with which values."""

    result: Outcome | Invalid
    precision: Approximation
    values: dict[m.Fact, m.Number]


def run_hybrid_plan(
    domain: m.Domain, problem: m.Problem, plan: Plan, epsilon: m.Number, time_step: m.Number | None
) -> Outcome:
    """Runs the plan in continuous time, or in steps of `time_step`. Raises `Invalid` or `CannotJudge`."""
    runner = _Runner(domain, problem, plan, epsilon)
    result = runner.certain_result(time_step)
    if isinstance(result, Outcome):
        return result
    if time_step is None and m.continuous_effects(domain):
        own_step = runner.time_step_that_holds()
        if own_step:
            shown = format_number(own_step)
            hint = f"The plan holds at time step {shown} (--time-step or cfgs.time-step), but not in continuous time"
            raise Invalid(f"{result}. {hint}", result.cause, result.fault)
    raise result


class _Runner:
    """One plan, to be run any number of times."""

    def __init__(self, domain: m.Domain, problem: m.Problem, plan: Plan, epsilon: m.Number) -> None:
        self._domain = domain
        self._problem = problem
        self._plan = plan
        self._epsilon = epsilon
        # A task that only uses functions such as `sin` keeps all the rules of an ordinary one.
        self._task = None if _DYNAMICS.isdisjoint(domain.unsupported) else HybridTask(domain, problem)

    def certain_result(self, time_step: m.Number | None) -> Outcome | Invalid:
        """The result, if it is exact, or stays the same when every approximation is pushed one way and the other."""
        best = self._trial(0, time_step)
        if not best.precision.used:
            return best.result
        for direction in (1, -1):
            _require_agreement(best, self._trial(direction, time_step))
        if isinstance(best.result, Invalid) or isinstance(best.result.cost, int):
            return best.result
        cost = float(f"{best.result.cost:.{_COST_DIGITS}g}")
        return Outcome(cost, best.result.makespan)

    def _trial(self, direction: int, time_step: m.Number | None) -> _Trial:
        precision = Approximation(direction)
        if self._task is None:
            state = initial_state(self._domain, self._problem, precision)
            run = partial(run_plan, state, self._plan.steps, self._epsilon)
        else:
            simulation = self._simulation(self._task, precision, time_step)
            state = simulation.state
            run = partial(simulation.run, self._plan)
        try:
            return _Trial(run(), precision, state.values)
        except Invalid as error:
            return _Trial(error, precision, state.values)

    def _simulation(self, task: HybridTask, precision: Approximation, time_step: m.Number | None) -> Simulation:
        if time_step is None:
            return ContinuousSimulation(task, self._epsilon, precision)
        return SteppedSimulation(task, self._epsilon, precision, time_step)

    def time_step_that_holds(self) -> m.Number | None:
        """A time step that the plan may have been found with, and at which it is valid."""
        times = times_of(self._plan)
        scale = math.lcm(*(time.denominator for time in times))
        common_divisor = Fraction(math.gcd(*(int(time * scale) for time in times)), scale)
        candidates = [step for step in _USUAL_TIME_STEPS if common_divisor % step == 0]
        # Durations are the domain's, and steps at only one or two times are multiples of nearly any time step.
        has_durations = any(step.duration for step in self._plan.steps)
        if not has_durations and len(set(times)) > 3 and common_divisor not in candidates:
            candidates.append(common_divisor)
        for step in candidates:
            if max(times) <= _MAX_STEPS_FOR_A_HINT * step and self._holds_at(step):
                return step
        return None

    def _holds_at(self, time_step: m.Number) -> bool:
        try:
            return isinstance(self.certain_result(time_step), Outcome)
        except CannotJudge:
            # Then it is not known to hold there, and the verdict in continuous time stands without a hint.
            return False


def _require_agreement(best: _Trial, pushed: _Trial) -> None:
    """Raises `Undecided` unless both trials took the same decisions, and came to the same result."""
    doubt = "numerical error could change the verdict"
    mistakes = [trial.result for trial in (best, pushed) if isinstance(trial.result, Invalid)]
    same_way = best.precision.decisions == pushed.precision.decisions
    if len(mistakes) == 1 or (mistakes and not same_way):
        raise Undecided(f"{doubt}; a tiny error decides whether this is so: {mistakes[0]}")
    if not same_way:
        raise Undecided(f"{doubt}: a condition compares two values that are too close to tell apart")
    for fluent, value in best.values.items():
        other = pushed.values.get(fluent, value)
        if max(value - other, other - value) > _DRIFT * max(value, -value, _DRIFT):
            shown = f"from {format_number(value, 4)} to {format_number(other, 4)}"
            raise Undecided(f"{doubt}: a tiny error takes {show_fact(fluent)} {shown}")
    if isinstance(best.result, Outcome) and isinstance(pushed.result, Outcome):
        costs = best.result.cost, pushed.result.cost
        if not math.isclose(*costs, rel_tol=_COST_TOLERANCE, abs_tol=_COST_TOLERANCE / 100):
            raise Undecided(f"numerical error could change the cost, from {costs[0]} to {costs[1]}")
