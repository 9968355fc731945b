"""What a measurement amounts to once its plans are validated. No reference has a say yet."""

from typing import NamedTuple

from pytest_plannerbench.competition.definition import Case
from pytest_plannerbench.competition.measurement import FINISHED, Measurement, finite, run_of
from pytest_plannerbench.results.status import Status
from pytest_plannerbench.results.status_rule import Decision, decide
from pytest_plannerbench.running.fingerprint import task_digest
from pytest_plannerbench.running.reading.verdicts import PlanValidator

# A case without PDDL gave its number, or any case did not.
REPORTED = "REPORTED"
UNREPORTED = "UNREPORTED"


class Finding(NamedTuple):
    """How a submission did on one case."""

    status: str
    reason: str = ""
    # What the case's rule marks. Without it, there are no marks.
    value: float | None = None
    maximize: bool = False
    # The valid plan's steps or, without PDDL, the reported cost.
    length: float | None = None


def examine(case: Case, measurement: Measurement) -> Finding:
    """The finding on a measurement, by its plans if the case has PDDL, and otherwise by what it reported."""
    if case.task:
        finding = _by_status_rule(case, measurement)
    elif measurement.status == FINISHED:
        finding = Finding(REPORTED, length=finite(measurement.reported.get("cost")))
    else:
        # What it printed on the way, such as the expansions so far, is no result.
        return Finding(measurement.status, measurement.reason)
    if not case.self_reported or finding.reason or finding.status not in (REPORTED, Status.SOLVED):
        return finding
    number = finite(measurement.reported.get(case.rule))
    if number is None:
        # After a valid plan, a crash or a limit is the likely cause.
        ending = f" ({measurement.reason})" if measurement.reason else ""
        return Finding(UNREPORTED, f"its output gives no finite number for '{case.rule}'{ending}")
    return finding._replace(value=number, maximize=False)


def _by_status_rule(case: Case, measurement: Measurement) -> Finding:
    """What a sweep would make of the same run, in words for a competitor."""
    assert case.task
    run = run_of(measurement, from_stdout=case.planner.plan_from == "stdout")
    if run is None:
        return Finding(measurement.status, measurement.reason)
    decision = decide(*run, PlanValidator(case.task, task_digest(case.task), case.settings))
    if decision.chosen is None:
        return Finding(decision.status.value, measurement.reason or "it ended without a plan")
    plan, verdict, _ = decision.plans[decision.chosen]
    if decision.status is Status.SOLVED:
        return Finding(Status.SOLVED.value, "", verdict.cost or 0, verdict.maximize, plan.length)
    if decision.status is Status.INVALID:
        return Finding(Status.INVALID.value, f"{_which(decision)} is invalid: {verdict.reason}")
    return Finding(decision.status.value, verdict.reason.replace("(cfgs.", "("))


def _which(decision: Decision) -> str:
    assert decision.chosen is not None
    return f"plan {decision.chosen + 1} of {len(decision.plans)}" if len(decision.plans) > 1 else "the plan"
