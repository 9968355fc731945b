"""The one rule that gives a run its status. What the planner claims counts only where it left no plan to check.

Sweeps, competitions, reading stored runs again and lower time limits all call `decide`. It reads no file and no clock.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from pytest_plannerbench.common.plain_text import printable, without_colours
from pytest_plannerbench.results.record import Cause, Claim, RunRecord, WrittenPlan
from pytest_plannerbench.results.status import Status
from pytest_plannerbench.results.verdict import PlanVerdict

# Gives the verdict on each plan. None stands for a validator that is turned off.
Validator = Callable[[Sequence[WrittenPlan]], list[PlanVerdict]] | None

_NOT_CHECKED = PlanVerdict(None)
_LONGEST_REASON = 1000


class JudgedPlan(NamedTuple):
    plan: WrittenPlan
    verdict: PlanVerdict
    # Whether it is fair to hold the plan against the planner, should it not be valid.
    complete: bool = True


class Decision(NamedTuple):
    status: Status
    # One line; None for SOLVED.
    reason: str | None
    claim: Claim
    plans: list[JudgedPlan]
    # The index of the plan that the status rests on, if it rests on one.
    chosen: int | None = None


def decide(record: RunRecord, claim: Claim, validator: Validator) -> Decision:
    """The status of a run, from its record, the claim that was read from it, and the verdicts on its plans."""
    plans = _judged_plans(record, claim, validator)
    plans = [each._replace(complete=_is_complete(each, plans, record, claim)) for each in plans]
    counted = [index for index, each in enumerate(plans) if each.complete]
    if not counted:
        return _without_a_plan(claim, plans)
    status, chosen = _by_plans(plans, counted) if validator else (Status.SOLVED, counted[-1])
    claim = replace(claim, detail="")
    if claim.cause is Cause.CLEAN_EXIT:
        claim = replace(claim, status=Status.SOLVED)
    if status is Status.SOLVED:
        return Decision(status, None, claim, plans, chosen)
    which = f"plan {chosen + 1} of {len(plans)}: " if len(plans) > 1 else ""
    return Decision(status, _one_line(which + plans[chosen].verdict.reason), claim, plans, chosen)


def _judged_plans(record: RunRecord, claim: Claim, validator: Validator) -> list[JudgedPlan]:
    """What counts as the run's plans, each with its verdict."""
    if claim.cause is Cause.CHANGED_TASK:
        return []
    written = _without_remarks(record.plans, claim)
    if validator is None:
        return [] if claim.status is Status.KILLED else [JudgedPlan(plan, _NOT_CHECKED) for plan in written]
    plans = [JudgedPlan(*each) for each in zip(written, validator(written), strict=True)]
    if any(each.verdict.valid for each in plans):
        # It stands even if the run was killed, since wrappers signal themselves too, as with `trap "kill 0" EXIT`.
        return plans
    if record.from_stdout and len(plans) > 1:
        # They may be the pieces of one plan, with other output in between.
        joined = _joined(written)
        (verdict,) = validator([joined])
        if verdict.valid:
            return [JudgedPlan(joined, verdict)]
        if verdict.fault == "goal" and _was_cut_off(record, claim):
            plans = [JudgedPlan(joined, verdict)]
    if claim.status is Status.KILLED:
        return []
    if not plans and _may_need_no_steps(record, claim):
        empty = WrittenPlan(record.seconds, record.cpu_seconds, [], 0)
        (verdict,) = validator([empty])
        if verdict.valid:
            return [JudgedPlan(empty, verdict)]
    return plans


def _without_remarks(plans: list[WrittenPlan], claim: Claim) -> list[WrittenPlan]:
    """A remark in brackets is taken for a plan only if nothing else can be the plan that the planner seems to have."""
    proper = [plan for plan in plans if not plan.remark]
    if proper or not _ended_well(claim):
        return proper
    return plans


def _joined(pieces: list[WrittenPlan]) -> WrittenPlan:
    """One plan of all the pieces, written when the last of them was."""
    steps = [step for piece in pieces for step in piece.steps]
    lengths = [piece.length for piece in pieces if piece.length is not None]
    length = sum(lengths) if len(lengths) == len(pieces) else None
    return replace(pieces[-1], steps=steps, length=length, remark=False)


def _may_need_no_steps(record: RunRecord, claim: Claim) -> bool:
    """Where the goal holds from the start, a planner has no step to show for its success."""
    return claim.status is Status.SOLVED or (record.from_stdout and claim.cause is Cause.CLEAN_EXIT)


def _ended_well(claim: Claim) -> bool:
    """Whether the planner ended as one does that has a plan: with a claim of success, or with code 0 and no other."""
    return claim.status is Status.SOLVED or claim.cause is Cause.CLEAN_EXIT


def _was_cut_off(record: RunRecord, claim: Claim) -> bool:
    """Whether the planner may have been stopped in the middle of writing."""
    return record.signalled or claim.status in (Status.TIMEOUT, Status.MEMOUT, Status.KILLED)


def _is_complete(judged: JudgedPlan, plans: list[JudgedPlan], record: RunRecord, claim: Claim) -> bool:
    plan, verdict = judged.plan, judged.verdict
    if verdict.valid:
        return True
    if plan.replaced and verdict.valid is False:
        return False
    if not plan.steps:
        # Planners open the file early. An empty one is a plan only if they have no other, and end as though they had.
        return _ended_well(claim) and not any(other.plan.steps for other in plans)
    if plan.closed or judged is not plans[-1]:
        return True
    if plan.length is None:
        # Half a line from a crash, or a remark such as "no plan".
        return _ended_well(claim)
    if verdict.valid is None or not _was_cut_off(record, claim):
        return True
    # No cut can make a whole step of a sequential plan fail, though it can one that relies on a concurrent action.
    return verdict.fault == "step" and not record.temporal and not plan.ends_mid_line


def _by_plans(plans: list[JudgedPlan], counted: list[int]) -> tuple[Status, int]:
    """One invalid plan spoils all, and otherwise the best counts. Gives the status and the plan that it rests on."""
    verdicts = {index: plans[index].verdict for index in counted}
    invalid = [index for index in counted if verdicts[index].valid is False]
    if invalid:
        return Status.INVALID, invalid[0]
    valid = [index for index in counted if verdicts[index].valid]
    if not valid:
        return Status.UNVERIFIED, counted[-1]
    best = max if verdicts[valid[0]].maximize else min
    return Status.SOLVED, best(valid, key=lambda index: verdicts[index].cost or 0)


def _without_a_plan(claim: Claim, plans: list[JudgedPlan]) -> Decision:
    if claim.cause in (Cause.CLEAN_EXIT, Cause.CRASH):
        reason = f"{claim.reason} and left no plan{claim.detail}"
        return Decision(Status.ERROR, _one_line(reason), replace(claim, status=Status.ERROR), plans)
    if claim.status is Status.SOLVED:
        reason = f"success is claimed, but there is no plan ({claim.reason})"
        return Decision(Status.INVALID, _one_line(reason), claim, plans)
    return Decision(claim.status, _one_line(claim.reason + claim.detail), claim, plans)


def _one_line(text: str) -> str:
    line = " ".join(printable(without_colours(text[: 4 * _LONGEST_REASON])).split())
    if len(line) <= _LONGEST_REASON:
        return line
    return f"{line[: _LONGEST_REASON - 3]}..."
