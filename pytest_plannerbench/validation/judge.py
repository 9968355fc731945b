"""From a task and the text of a plan to a verdict."""

import math
import os
import sys
from collections import Counter
from dataclasses import replace
from fractions import Fraction

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.common.files import read_text
from pytest_plannerbench.common.plain_text import printable
from pytest_plannerbench.pddl import PddlError, read_domain, read_problem
from pytest_plannerbench.pddl import model as m
from pytest_plannerbench.pddl.plans import Step, parse_plan, without_planner_log
from pytest_plannerbench.pddl.syntax import MAX_BYTES, collector_paused
from pytest_plannerbench.validation.derivation import Derivation
from pytest_plannerbench.validation.evaluation import Compiler
from pytest_plannerbench.validation.execution import Execution
from pytest_plannerbench.validation.explanation import why_not
from pytest_plannerbench.validation.schemas import Requirement
from pytest_plannerbench.validation.state import State
from pytest_plannerbench.validation.timeline import Timeline
from pytest_plannerbench.validation.verdict import CannotJudge, Invalid, Verdict

_MAX_GOALS_SHOWN = 5
_MAX_REASON = 1500


def validate_plan(
    domain_path: str | os.PathLike[str],
    problem_path: str | os.PathLike[str],
    plan_path: str | os.PathLike[str],
    epsilon: float = 0.001,
) -> Verdict:
    """Judges the plan in a file, which may also be the whole output of a planner.

    `epsilon` is the tolerance for durations; a tenth of it makes events simultaneous.
    Raises `UserError` if a file cannot be opened, or the domain or problem is malformed. A malformed plan is invalid.
    """
    with collector_paused():
        domain = read_domain(domain_path)
        problem = read_problem(problem_path, domain)
        plan = without_planner_log(read_text(plan_path, MAX_BYTES))
        return judge_plan(domain, problem, plan, epsilon, os.fspath(plan_path))


def judge_plan(
    domain: m.Domain, problem: m.Problem, plan_text: str, epsilon: float = 0.001, source: str = "plan"
) -> Verdict:
    """As `validate_plan`, on a parsed task, which it leaves unchanged."""
    if not (math.isfinite(epsilon) and epsilon >= 0):
        raise UserError(f"epsilon must be zero or a positive number, such as 0.001, not {epsilon}.")
    verdict = Verdict(None, maximize=bool(problem.metric and problem.metric.maximize))
    unsupported = ", ".join(dict.fromkeys(domain.unsupported + problem.unsupported))
    try:
        with collector_paused():
            steps = _steps(domain, plan_text, source)
            verdict = replace(verdict, length=len(steps))
            if unsupported:
                raise CannotJudge(unsupported)
            cost, makespan = _measure(domain, problem, steps, Fraction(str(epsilon)))
        return replace(verdict, valid=True, cost=cost, makespan=makespan)
    except Invalid as error:
        # Plans for PDDL+ have lines of their own, so not even the syntax can be judged there.
        if not unsupported:
            return replace(verdict, valid=False, reason=_one_line(str(error)), fault=error.fault, cause=error.cause)
    except CannotJudge as feature:
        unsupported = str(feature)
    return replace(verdict, reason=_one_line(f"the validator does not support {unsupported}"))


def _one_line(reason: str) -> str:
    if len(reason) > _MAX_REASON:
        reason = f"{reason[: _MAX_REASON // 2]} ... {reason[-_MAX_REASON // 2 :]}"
    return printable(reason)


def _steps(domain: m.Domain, text: str, source: str) -> list[Step]:
    try:
        steps = parse_plan(text, source)
    except PddlError as error:
        raise Invalid(str(error), "syntax", "syntax") from error
    # FF ends a plan for a disjunctive goal with a step of its own making.
    if steps and steps[-1].call == "(reach-goal)" and "reach-goal" not in domain.actions:
        steps.pop()
    return steps


def _measure(domain: m.Domain, problem: m.Problem, steps: list[Step], epsilon: m.Number) -> tuple[float, float | None]:
    """The cost and the makespan of a valid plan."""
    state = State(domain, problem)
    if domain.derived:
        Derivation(state)
    timeline = Timeline(state, steps, epsilon)
    execution = Execution(state, timeline, epsilon)
    execution.run()
    _check_goal(state, execution)
    temporal = problem.timed or any(isinstance(action, m.DurativeAction) for action in domain.actions.values())
    total_time = timeline.end if temporal else len(steps)
    state.values = execution.values_at_end
    cost = _metric(state, problem.metric, total_time, execution.violations) if problem.metric else total_time
    if max(cost, -cost, total_time) > sys.float_info.max:
        raise CannotJudge("a cost or makespan above 1e308")
    return int(cost) if cost.denominator == 1 else float(cost), float(total_time) if temporal else None


def _check_goal(state: State, execution: Execution) -> None:
    compiler = Compiler(state)
    goal = Requirement(compiler, state.problem.goal)
    env = compiler.environment()
    try:
        if goal.holds(env):
            execution.count_violations(goal, env)
            return
    except Invalid as error:
        raise error.after("the goal", "goal") from None
    unmet = [reason for part in m.conjuncts(goal.hard) if (reason := _unmet(state, part))]
    more = f"; and {len(unmet) - _MAX_GOALS_SHOWN} more" if len(unmet) > _MAX_GOALS_SHOWN else ""
    raise Invalid(f"the goal is not met: {'; '.join(unmet[:_MAX_GOALS_SHOWN])}{more}", "goal", "goal")


def _unmet(state: State, goal: m.Condition) -> str:
    compiler = Compiler(state)
    try:
        return "" if compiler.test(goal)(compiler.environment()) else why_not(state, goal, {})
    except Invalid as error:
        return f"it {error}"


def _metric(state: State, metric: m.Metric, total_time: m.Number, violations: Counter[str]) -> m.Number:
    compiler = Compiler(state)
    value = compiler.value(
        metric.expression, lambda term: violations[term.preference] if isinstance(term, m.IsViolated) else total_time
    )
    try:
        # A preference without a name cannot be mentioned, so PDDL3 gives it the weight 1.
        return value(compiler.environment()) + (-1 if metric.maximize else 1) * violations[""]
    except Invalid as error:
        raise error.after("the metric", "goal") from None
