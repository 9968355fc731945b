"""What a measurement amounts to once its plans are validated. No reference has a say yet."""

from typing import NamedTuple

from pytest_plannerbench.competition.contest import Case
from pytest_plannerbench.competition.measurement import FINISHED, Measurement, finite
from pytest_plannerbench.results.status import Status
from pytest_plannerbench.results.verdict import PlanVerdict
from pytest_plannerbench.running.fingerprint import task_digest
from pytest_plannerbench.running.plans import validate_plans

# A case without PDDL gave its number, or any case did not.
REPORTED = "REPORTED"
UNREPORTED = "UNREPORTED"


class Finding(NamedTuple):
    status: str
    reason: str = ""
    # What the case's rule marks. Without it, there are no marks.
    value: float | None = None
    maximize: bool = False
    # The valid plan's steps or, without PDDL, the reported cost.
    length: float | None = None


def examine(case: Case, measurement: Measurement) -> Finding:
    if case.task:
        finding = _best_plan(case, measurement)
    elif measurement.status == FINISHED:
        finding = Finding(REPORTED, length=finite(measurement.reported.get("cost")))
    else:
        # What it printed on the way, such as the expansions so far, is no result.
        return Finding(measurement.status, measurement.reason)
    if not case.self_reported or finding.reason or finding.status not in (REPORTED, Status.SOLVED):
        return finding
    if (number := finite(measurement.reported.get(case.rule))) is None:
        # After a valid plan, a crash or a limit is the likely cause.
        ending = f" ({measurement.reason})" if measurement.reason else ""
        return Finding(UNREPORTED, f"its output gives no finite number for '{case.rule}'{ending}")
    return finding._replace(value=number, maximize=False)


def _best_plan(case: Case, measurement: Measurement) -> Finding:
    """As in a sweep: one complete plan that is invalid spoils all, and otherwise the best counts."""
    texts, complete = [*measurement.plans, *measurement.drafts], len(measurement.plans)
    rulings = _rulings(case, texts)
    if case.planner.plan_from == "stdout" and len(texts) > 1 and not any(ruling.valid for ruling in rulings):
        # They may be the pieces of one plan, with other output in between.
        joined = ["\n".join(texts)]
        if (again := _rulings(case, joined))[0].valid:
            texts, rulings = joined, again
    for number, ruling in enumerate(rulings[:complete], start=1):
        if ruling.valid is False:
            which = f"plan {number} of {complete}" if complete > 1 else "the plan"
            return Finding(Status.INVALID.value, f"{which} is invalid: {ruling.reason}")
    if valid := [(ruling.cost or 0, text) for text, ruling in zip(texts, rulings, strict=True) if ruling.valid]:
        maximize = any(ruling.maximize for ruling in rulings)
        cost, text = max(valid) if maximize else min(valid)
        return Finding(Status.SOLVED.value, "", cost, maximize, len(text.splitlines()))
    if unjudged := next((ruling for ruling in rulings if ruling.valid is None), None):
        return Finding(Status.UNVERIFIED.value, unjudged.reason.replace("(cfgs.", "("))
    if measurement.status in (FINISHED, Status.SOLVED):
        return Finding(Status.ERROR.value, "it ended without a plan")
    return Finding(measurement.status, measurement.reason)


def _rulings(case: Case, texts: list[str]) -> list[PlanVerdict]:
    assert case.task
    return validate_plans([*texts], case.task, task_digest(case.task), case.settings)
