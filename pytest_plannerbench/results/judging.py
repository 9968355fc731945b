"""Between a result file and the status rule: the record that a result holds, and the result that a decision gives."""

import hashlib
from collections.abc import Callable, Sequence

from msgspec.structs import replace

from pytest_plannerbench.results.record import Cause, Claim, RunRecord, StoredRecord, WrittenPlan
from pytest_plannerbench.results.result import PlanInfo, Result
from pytest_plannerbench.results.status import Status
from pytest_plannerbench.results.status_rule import Decision, JudgedPlan, Validator, decide
from pytest_plannerbench.results.verdict import PlanVerdict

_MOST_PIECES = 12
# The first release's claims have no cause, so it is told from how their reasons begin.
_FIRST_RELEASE_CAUSES = {
    "the planner printed": Cause.MESSAGE,
    "the task is broken": Cause.BROKEN_TASK,
    "the task's files changed": Cause.CHANGED_TASK,
}


def judged(result: Result, record: RunRecord, claim: Claim, validator: Validator) -> Result:
    """The result, which has the measurements already, with its status, reason and plans."""
    piece_verdicts: dict[str, PlanVerdict] = {}
    if validator and record.from_stdout and len(record.plans) > 1:
        decision, piece_verdicts = _decided_with_pieces(record, claim, validator)
    else:
        decision = decide(record, claim, validator)
    unchanged = [each.plan for each in decision.plans] == record.plans
    stored = replace(
        result.record or StoredRecord(),
        from_stdout=record.from_stdout,
        written=None if unchanged else record.plans,
        piece_verdicts=piece_verdicts,
    )
    chosen = None if decision.chosen is None else decision.plans[decision.chosen]
    metrics = replace(
        result.metrics, plan_length=None, plan_type=None, makespan=None, plan_cost=None, maximize=False, validated=None
    )
    if chosen:
        verdict = chosen.verdict
        timed = verdict.makespan is not None if validator else record.temporal
        metrics = replace(
            metrics,
            plan_length=chosen.plan.length,
            plan_type="time-triggered" if timed else "sequential",
            makespan=verdict.makespan,
            plan_cost=verdict.cost if verdict.valid else None,
            maximize=verdict.maximize,
            validated=verdict.valid,
        )
    return replace(
        result,
        status=decision.status,
        reason=decision.reason,
        claim=decision.claim,
        plan=chosen.plan.steps if chosen else None,
        plans=[_plan_info(each, with_steps=each is not chosen) for each in decision.plans],
        metrics=metrics,
        record=stored,
    )


def _decided_with_pieces(
    record: RunRecord, claim: Claim, validator: Callable[[Sequence[WrittenPlan]], list[PlanVerdict]]
) -> tuple[Decision, dict[str, PlanVerdict]]:
    """The decision on several printed plans, and the further verdicts that a lower time limit would need.

    Such plans may be the pieces of one, and a limit leaves fewer of them to join. There is no validator at hand then.
    """
    verdicts: dict[str, PlanVerdict] = {}

    def remembering(plans: Sequence[WrittenPlan]) -> list[PlanVerdict]:
        new = [plan for plan in plans if _key(plan) not in verdicts]
        verdicts.update(zip(map(_key, new), validator(new), strict=True))
        return [verdicts[_key(plan)] for plan in plans]

    decision = decide(record, claim, remembering)
    stopped = Claim(Status.TIMEOUT, "", Cause.TIME_LIMIT)
    for seconds in sorted({plan.seconds for plan in record.plans})[:_MOST_PIECES]:
        in_time = [plan for plan in record.plans if plan.seconds <= seconds]
        decide(replace(record, plans=in_time), stopped, remembering)
    in_result = {_key(each.plan) for each in decision.plans}
    return decision, {key: verdict for key, verdict in verdicts.items() if key not in in_result}


def _key(plan: WrittenPlan) -> str:
    return hashlib.sha256(plan.text.encode(errors="replace")).hexdigest()[:16]


def _plan_info(judged_plan: JudgedPlan, *, with_steps: bool) -> PlanInfo:
    plan, verdict, complete = judged_plan
    return PlanInfo(
        seconds=plan.seconds,
        cpu_seconds=plan.cpu_seconds,
        valid=verdict.valid,
        cost=verdict.cost if verdict.valid else None,
        length=plan.length,
        reason=verdict.reason,
        complete=complete,
        replaced=plan.replaced,
        steps=plan.steps if with_steps else None,
        closed=plan.closed,
        ends_mid_line=plan.ends_mid_line,
        remark=plan.remark,
        makespan=verdict.makespan,
        fault=verdict.fault,
        cause=verdict.cause,
    )


def record_of(result: Result) -> RunRecord:
    """The record from which a result was judged."""
    stored = result.record or StoredRecord()
    written = stored.written
    if written is None:
        written = [each.plan for each in judged_plans(result)]
    return RunRecord(
        plans=written,
        seconds=result.timings.total_seconds or 0.0,
        cpu_seconds=result.timings.cpu_seconds or 0.0,
        signalled=result.run.signal is not None,
        from_stdout=stored.from_stdout,
        temporal=result.task.track == "temporal",
    )


def judged_plans(result: Result) -> list[JudgedPlan]:
    """A result's plans, with the verdicts that they got."""
    return [JudgedPlan(_written(info, result), _verdict(info, result), info.complete) for info in result.plans]


def _written(info: PlanInfo, result: Result) -> WrittenPlan:
    steps = (result.plan or []) if info.steps is None else info.steps
    closed, ends_mid_line = info.closed, info.ends_mid_line
    if result.record is None:
        # The first release kept only what it made of a faulty plan. These two lead to that decision again.
        closed = info.complete and info.valid is False
        ends_mid_line = not info.complete
    return WrittenPlan(
        info.seconds, info.cpu_seconds, steps, info.length, info.replaced, closed, ends_mid_line, info.remark
    )


def _verdict(info: PlanInfo, result: Result) -> PlanVerdict:
    # The first release kept the makespan of the chosen plan alone.
    makespan = result.metrics.makespan if info.steps is None else info.makespan
    return PlanVerdict(
        info.valid, info.reason, info.cost, result.metrics.maximize, makespan, info.fault, cause=info.cause
    )


def was_validated(result: Result) -> bool:
    """Whether a result's plans were put to the validator. One that it could not judge has a reason."""
    return any(info.valid is not None or info.reason for info in result.plans)


def stored_validator(result: Result) -> Validator:
    """Repeats the verdicts that a result holds, and judges no other plan."""
    pieces = result.record.piece_verdicts if result.record else {}
    if not pieces and not was_validated(result):
        return None
    plans = judged_plans(result)
    by_time = {(each.plan.seconds, each.plan.text): each.verdict for each in plans}
    by_text = pieces | {_key(each.plan): each.verdict for each in plans}
    unknown = PlanVerdict(None, "it was not validated")

    def validator(asked: Sequence[WrittenPlan]) -> list[PlanVerdict]:
        return [by_time.get((plan.seconds, plan.text)) or by_text.get(_key(plan), unknown) for plan in asked]

    return validator


def claim_of(result: Result) -> Claim:
    """A result's claim, with its cause."""
    claim = result.claim or Claim(result.status, result.reason or "")
    if claim.cause:
        return claim
    ending, no_plan, detail = claim.reason.partition(" and left no plan")
    if claim.status is Status.ERROR and no_plan:
        return Claim(claim.status, ending, Cause.CLEAN_EXIT if result.run.exit_code == 0 else Cause.CRASH, detail)
    return replace(claim, cause=_first_release_cause(claim, result))


def _first_release_cause(claim: Claim, result: Result) -> Cause:
    for start, cause in _FIRST_RELEASE_CAUSES.items():
        if claim.reason.startswith(start):
            return cause
    if claim.status is Status.KILLED:
        return Cause.STOPPED_FROM_OUTSIDE
    if result.run.stopped_at:
        return Cause.TIME_LIMIT if result.run.stopped_at == "time" else Cause.MEMORY_LIMIT
    return Cause.ENGINE if result.planner.command is None else Cause.EXIT_CODE
