"""Validates a run's plans again, and takes its status from the status rule."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from pytest_plannerbench.experiment.details import Settings
from pytest_plannerbench.experiment.task import Task
from pytest_plannerbench.publishing.logs import same_value
from pytest_plannerbench.results.judging import judged, judged_plans, record_of
from pytest_plannerbench.results.record import Claim, WrittenPlan
from pytest_plannerbench.results.result import Result
from pytest_plannerbench.results.status_rule import Validator
from pytest_plannerbench.results.verdict import PlanVerdict
from pytest_plannerbench.running.reading.reading import VALIDATOR_VERSION
from pytest_plannerbench.running.reading.verdicts import PlanValidator
from pytest_plannerbench.running.supervisor.protocol import Clocks
from pytest_plannerbench.running.written_plans import written_plan

_METRICS = {
    "plan_cost": "cost",
    "plan_length": "plan length",
    "makespan": "makespan",
    "maximize": "maximize",
    "validated": "validated",
    "cost_is_stand_in": "cost-is-stand-in",
}


class TaskValidator:
    """Judges plans for one task. Planners and repetitions often agree on a plan, which is then judged once."""

    def __init__(self, task: Task, digest: str, settings: Settings) -> None:
        self.task = task
        self.digest = digest
        self._settings = settings
        self._verdicts: dict[str, PlanVerdict] = {}
        self._lengths: dict[str, int | None] = {}

    def __call__(self, plans: Sequence[WrittenPlan]) -> list[PlanVerdict]:
        return [self.verdict_on(plan.text) for plan in plans]

    def verdict_on(self, text: str) -> PlanVerdict:
        if text not in self._verdicts:
            self._verdicts[text] = PlanValidator(self.task, self.digest, self._settings).verdict_on(text)
        return self._verdicts[text]

    def counted(self, plan: WrittenPlan) -> WrittenPlan:
        """The plan with the length that its text has."""
        if plan.text not in self._lengths:
            self._lengths[plan.text] = written_plan(plan.text, Clocks(0, 0)).length
        return replace(plan, length=self._lengths[plan.text])


def excused_plans(result: Result, swept: Settings) -> dict[str, PlanVerdict]:
    """By text, the plans that the sweep could not judge for a reason that need not hold today, with their verdicts."""
    assert result.fingerprint
    older_validator = (result.fingerprint.validator or 0) < VALIDATOR_VERSION
    out_of_time = (result.timings.validate_seconds or 0) >= swept.validation_timelimit
    if not swept.validate_plans or not (older_validator or out_of_time):
        return {}
    return {each.plan.text: each.verdict for each in judged_plans(result) if each.verdict.valid is None}


def judged_again(result: Result, claim: Claim, validator: TaskValidator, swept: Settings) -> Result:
    """What the status rule makes of the run, with today's verdicts on all plans that are not excused."""
    excused = excused_plans(result, swept)

    def verdicts(plans: Sequence[WrittenPlan]) -> list[PlanVerdict]:
        return [excused.get(plan.text) or validator.verdict_on(plan.text) for plan in plans]

    record = record_of(result)
    plans = [plan if plan.text in excused else validator.counted(plan) for plan in record.plans]
    chosen: Validator = verdicts if swept.validate_plans else None
    blank = replace(result, metrics=replace(result.metrics, cost_is_stand_in=False))
    return judged(blank, replace(record, plans=plans), claim, chosen)


def first_difference(stored: Result, again: Result) -> str | None:
    """The gravest way in which a result is not what its plans give. The others mostly follow from it."""
    if stored.status is not again.status:
        because = f" ({again.reason})" if again.reason else ""
        return f"its status is {stored.status}, and should be {again.status}{because}"
    for what, found, expected in _compared(stored, again):
        if not same_value(found, expected):
            return f"its {what} is {found}, and should be {expected}"
    if stored.plan != again.plan:
        return "its plan is not the one that its status rests on"
    return None


def _compared(stored: Result, again: Result) -> Iterator[tuple[str, object, object]]:
    """All that a table can take from a run's plans, as stored and as it should be."""
    for field, what in _METRICS.items():
        yield what, getattr(stored.metrics, field), getattr(again.metrics, field)
    yield "number of plans", len(stored.plans), len(again.plans)
    # The first release had another rule for which plans are complete.
    fields = ("valid", "cost", "length", "seconds", "cpu_seconds", *(["complete"] if stored.record else []))
    for number, (found, expected) in enumerate(zip(stored.plans, again.plans, strict=True), 1):
        for field in fields:
            yield f"'{field}' of plan {number}", getattr(found, field), getattr(expected, field)
    pieces = stored.record.piece_verdicts if stored.record else {}
    assert again.record
    for key, verdict in again.record.piece_verdicts.items():
        if key in pieces and pieces[key].valid is not None:
            yield "verdict on a piece of a plan", pieces[key].valid, verdict.valid
            yield "cost of a piece of a plan", pieces[key].cost, verdict.cost
