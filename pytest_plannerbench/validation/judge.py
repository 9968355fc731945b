"""From a task and the text of a plan to a verdict."""

import math
import os
from dataclasses import replace
from fractions import Fraction

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.common.files import read_text
from pytest_plannerbench.common.plain_text import printable
from pytest_plannerbench.pddl import PddlError, read_domain, read_problem
from pytest_plannerbench.pddl import model as m
from pytest_plannerbench.pddl.plans import Plan, read_plan
from pytest_plannerbench.pddl.syntax import MAX_BYTES, collector_paused
from pytest_plannerbench.validation.outcome import Outcome, initial_state, run_plan
from pytest_plannerbench.validation.verdict import OUT_OF_MEMORY, CannotJudge, Invalid, Verdict

_Path = str | os.PathLike[str]
_MAX_REASON = 1500


def validate_plan(
    domain_path: _Path,
    problem_path: _Path,
    plan_path: _Path,
    epsilon: float = 0.001,
    *,
    time_step: float | None = None,
) -> Verdict:
    """Judges the plan in a file, which may also be the whole output of a planner.

    `epsilon` is the tolerance for durations; a tenth of it makes events simultaneous.
    `time_step` judges a PDDL+ plan in steps of that length, as a discretising planner sees it, not in continuous time.
    Raises `UserError` if a file cannot be opened, or the domain or problem is malformed. A malformed plan is invalid.
    """
    try:
        with collector_paused():
            return _judge_files(domain_path, problem_path, plan_path, epsilon, time_step)
    except MemoryError:
        return OUT_OF_MEMORY


def _judge_files(
    domain_path: _Path, problem_path: _Path, plan_path: _Path, epsilon: float, time_step: float | None
) -> Verdict:
    """Reads and judges. The task is freed on return, before the garbage collector is back and would search it."""
    domain = read_domain(domain_path)
    problem = read_problem(problem_path, domain)
    plan_text = read_text(plan_path, MAX_BYTES)
    return judge_plan(domain, problem, plan_text, epsilon, os.fspath(plan_path), time_step=time_step)


def judge_plan(
    domain: m.Domain,
    problem: m.Problem,
    plan_text: str,
    epsilon: float = 0.001,
    source: str = "plan",
    *,
    time_step: float | None = None,
) -> Verdict:
    """As `validate_plan`, on a parsed task, which it leaves unchanged. A `MemoryError` is the caller's to report."""
    if not (math.isfinite(epsilon) and epsilon >= 0):
        raise UserError(f"epsilon must be zero or a positive number, such as 0.001, not {epsilon}.")
    if time_step is not None and not (math.isfinite(time_step) and time_step > 0):
        raise UserError(f"the time step must be a positive number, such as 1 or 0.1, not {time_step}.")
    verdict = Verdict(None, maximize=bool(problem.metric and problem.metric.maximize))
    try:
        with collector_paused():
            plan = _read(domain, problem, plan_text, source)
            verdict = replace(verdict, length=len(plan.steps))
            _refuse_unsupported(domain, problem)
            outcome = _run(domain, problem, plan, epsilon, time_step)
    except Invalid as error:
        return replace(verdict, valid=False, reason=_one_line(str(error)), fault=error.fault, cause=error.cause)
    except CannotJudge as error:
        return replace(verdict, reason=_one_line(error.reason()))
    return replace(verdict, valid=True, cost=outcome.cost, makespan=outcome.makespan)


def _read(domain: m.Domain, problem: m.Problem, text: str, source: str) -> Plan:
    """The plan, without the steps that a planner adds of its own."""
    try:
        plan = read_plan(text, source)
    except PddlError as error:
        # Plans for a language that is not supported may have lines of their own.
        _refuse_unsupported(domain, problem)
        raise Invalid(str(error), "syntax", "syntax") from error
    steps = plan.steps
    # FF ends a plan for a disjunctive goal with a step of its own making.
    if steps and not plan.decomposition and steps[-1].call == "(reach-goal)" and "reach-goal" not in domain.actions:
        steps.pop()
    if domain.events:
        # ENHSP can list the events that it expects. They happen, or do not, whatever the plan says.
        events = {event.name for event in domain.events}.difference(domain.actions)
        return Plan([step for step in steps if step.name not in events], plan.end)
    return plan


def _refuse_unsupported(domain: m.Domain, problem: m.Problem) -> None:
    features = dict.fromkeys(domain.unsupported + problem.unsupported)
    supported = {m.HIERARCHY} if m.HIERARCHY in features else m.HYBRID_FEATURES
    unsupported = [feature for feature in features if feature not in supported]
    if unsupported:
        raise CannotJudge(", ".join(unsupported))


def _run(domain: m.Domain, problem: m.Problem, plan: Plan, epsilon: float, time_step: float | None) -> Outcome:
    """Hands the plan to the validator for its kind of task. Ordinary tasks import no other."""
    tolerance = Fraction(str(epsilon))
    features = domain.unsupported + problem.unsupported
    if m.HIERARCHY in features:
        from pytest_plannerbench.validation.hierarchical import DecompositionCheck

        decomposition = DecompositionCheck(domain, problem, plan)
        outcome = run_plan(initial_state(domain, problem), plan.steps, tolerance)
        decomposition.check_preconditions()
        return outcome
    if features:
        from pytest_plannerbench.validation.hybrid import run_hybrid_plan

        step = None if time_step is None else Fraction(str(time_step))
        return run_hybrid_plan(domain, problem, plan, tolerance, step)
    return run_plan(initial_state(domain, problem), plan.steps, tolerance)


def _one_line(reason: str) -> str:
    if len(reason) > _MAX_REASON:
        reason = f"{reason[: _MAX_REASON // 2]} ... {reason[-_MAX_REASON // 2 :]}"
    return printable(reason)
