"""Runs a plan from the initial state, tests the goal and computes the cost."""

import sys
from collections import Counter
from typing import NamedTuple

from pytest_plannerbench.common.listing import first_few
from pytest_plannerbench.pddl import model as m
from pytest_plannerbench.pddl.plans import Step
from pytest_plannerbench.validation import shortcut
from pytest_plannerbench.validation.arithmetic import Precision
from pytest_plannerbench.validation.derivation import Derivation
from pytest_plannerbench.validation.evaluation import Compiler
from pytest_plannerbench.validation.execution import Execution
from pytest_plannerbench.validation.explanation import why_not
from pytest_plannerbench.validation.schemas import compile_preferences, without_preferences
from pytest_plannerbench.validation.state import State
from pytest_plannerbench.validation.timeline import Timeline
from pytest_plannerbench.validation.uses import plan_uses
from pytest_plannerbench.validation.verdict import CannotJudge, Invalid

_MAX_GOALS_SHOWN = 5


class Outcome(NamedTuple):
    """What a valid plan achieves. Only a temporal plan has a makespan."""

    cost: int | float
    makespan: float | None


def initial_state(domain: m.Domain, problem: m.Problem, precision: Precision | None = None) -> State:
    state = State(domain, problem, precision)
    if domain.derived:
        Derivation(state)
    return state


def run_plan(state: State, steps: list[Step], epsilon: m.Number) -> Outcome:
    """Runs a plan in which nothing changes between the steps. Raises `Invalid` or `CannotJudge`."""
    temporal = is_temporal(state)
    stamped = bool(steps) and steps[0].time is not None
    # With a huge epsilon, even steps at the times 1 and 2 are simultaneous.
    is_sequence = not (temporal or stamped or epsilon >= 10)
    applied = 0
    if is_sequence and shortcut.is_worthwhile(state, steps):
        applied = shortcut.apply_plain_steps(state, steps)
    uses = plan_uses(state, steps, applied)
    execution = Execution(state, epsilon)
    if is_sequence:
        execution.run_sequence(uses)
        return conclude(execution, len(steps), temporal=False)
    timeline = Timeline(state, uses, epsilon)
    execution.run_timeline(timeline)
    return conclude(execution, timeline.end if temporal else len(steps), temporal)


def is_temporal(state: State) -> bool:
    """Whether the task's `total-time` is a time, and not a number of steps."""
    durative = any(isinstance(action, m.DurativeAction) for action in state.domain.actions.values())
    return durative or bool(state.problem.timed or state.domain.processes)


def conclude(execution: Execution, total_time: m.Number, temporal: bool) -> Outcome:
    """Checks what must hold when the plan has ended, and measures it."""
    execution.finish()
    _check_goal(execution)
    state = execution.state
    state.values = execution.values_at_end
    cost = total_time
    if state.problem.metric:
        cost = _metric(state, state.problem.metric, total_time, execution.violations)
    if max(cost, -cost, total_time) > sys.float_info.max:
        raise CannotJudge("a cost or makespan above 1e308")
    makespan = float(total_time) if temporal else None
    return Outcome(int(cost) if cost.denominator == 1 else float(cost), makespan)


def _check_goal(execution: Execution) -> None:
    state = execution.state
    compiler = Compiler(state)
    goal = state.problem.goal
    preferences = compile_preferences(compiler, goal)
    hard = without_preferences(goal) if preferences else goal
    try:
        if compiler.holds_now(hard):
            execution.count_violations(preferences, compiler.environment())
            return
    except Invalid as error:
        raise error.after("the goal", "goal") from None
    reasons = [_unmet(state, part) for part in m.conjuncts(hard)]
    unmet = [reason for reason in reasons if reason]
    raise Invalid(f"the goal is not met: {first_few(unmet, _MAX_GOALS_SHOWN, '; ')}", "goal", "goal")


def _unmet(state: State, goal: m.Condition) -> str:
    """Why this part of the goal does not hold, or nothing."""
    try:
        return "" if Compiler(state).holds_now(goal) else why_not(state, goal, {})
    except Invalid as error:
        return f"it {error}"


def _metric(state: State, metric: m.Metric, total_time: m.Number, violations: Counter[str]) -> m.Number:
    def measured(term: m.Expression) -> m.Number:
        return violations[term.preference] if isinstance(term, m.IsViolated) else total_time

    compiler = Compiler(state)
    value = compiler.value(metric.expression, measured)
    # A preference without a name cannot be mentioned, so PDDL3 gives it the weight 1.
    penalty = -violations[""] if metric.maximize else violations[""]
    try:
        return value(compiler.environment()) + penalty
    except Invalid as error:
        raise error.after("the metric", "goal") from None
