"""Every decision about a pair's status. What the planner claims counts only where it left no plan to check."""

from msgspec.structs import replace

from pytest_plannerbench.common.plain_text import printable
from pytest_plannerbench.experiment.details import Limits
from pytest_plannerbench.results.result import Claim, PlanInfo, Result, RunInfo
from pytest_plannerbench.results.status import Status
from pytest_plannerbench.results.verdict import PlanVerdict
from pytest_plannerbench.running.plans import Candidate
from pytest_plannerbench.running.supervisor.protocol import RunMeasurement

NOT_CHECKED = PlanVerdict(None)


def limit_claim(ending: RunMeasurement, limits: Limits) -> Claim | None:
    """Where the harness stopped the run, its own measurement stands in for the planner's word."""
    if ending.stop == "memory":
        return Claim(Status.MEMOUT, f"passed the memory limit of {limits.memory_mb} MB")
    if ending.stop == "time":
        if limits.clock == "cpu" and ending.moment.cpu < limits.time_seconds:
            return Claim(Status.TIMEOUT, f"reached the wall backstop of {limits.wall_seconds:g} s behind the CPU limit")
        return Claim(Status.TIMEOUT, f"reached the {limits.clock} time limit of {limits.time_seconds:g} s")
    return None


def judge(result: Result, claim: Claim, plans: list[tuple[Candidate, PlanVerdict]], validated: bool) -> Result:
    """`result` has the measurements; this adds the status, its reason, and the plans, which come oldest first."""
    result = replace(result, claim=claim)
    complete = [_is_complete(plans, n, claim, result) for n in range(len(plans))]
    counted = [n for n in range(len(plans)) if complete[n]]
    status, chosen = _decide(counted, [verdict for _, verdict in plans], validated)
    records = [
        PlanInfo(
            seconds=round(plan.moment.wall, 4),
            cpu_seconds=round(plan.moment.cpu, 4),
            valid=verdict.valid,
            cost=verdict.cost if verdict.valid else None,
            length=len(plan.steps) if plan.readable else None,
            reason=verdict.reason,
            complete=complete[n],
            replaced=plan.replaced,
            steps=None if n == chosen else plan.steps,
        )
        for n, (plan, verdict) in enumerate(plans)
    ]
    if status is None or chosen is None:
        if claim.status is Status.SOLVED:
            claim = Claim(Status.INVALID, f"success is claimed, but there is no plan ({claim.reason})")
        blank = replace(result.metrics, plan_length=None, plan_type=None, makespan=None, plan_cost=None, validated=None)
        reason = _one_line(claim.reason)
        return replace(result, status=claim.status, reason=reason, plan=None, plans=records, metrics=blank)
    plan, verdict = plans[chosen]
    timed = verdict.makespan is not None if validated else result.task.track == "temporal"
    metrics = replace(
        result.metrics,
        plan_length=records[chosen].length,
        plan_type="time-triggered" if timed else "sequential",
        makespan=verdict.makespan,
        plan_cost=records[chosen].cost,
        maximize=verdict.maximize,
        validated=verdict.valid,
    )
    which = f"plan {chosen + 1} of {len(plans)}: " if len(plans) > 1 else ""
    fault = None if status is Status.SOLVED else _one_line(which + verdict.reason)
    return replace(result, status=status, reason=fault, plan=plan.steps, plans=records, metrics=metrics)


def ended_well(claim: Claim, run: RunInfo) -> bool:
    """Whether the planner ended as one does that has a plan: with a claim of success, or with code 0 and no other."""
    return claim.status is Status.SOLVED or (claim.status is Status.ERROR and run.exit_code == 0)


def _is_complete(plans: list[tuple[Candidate, PlanVerdict]], n: int, claim: Claim, result: Result) -> bool:
    """Whether it is fair to hold plan `n` against the planner, should it not be valid."""
    plan, verdict = plans[n]
    if verdict.valid:
        return True
    if plan.replaced and verdict.valid is False:
        return False
    if not plan.steps:
        # Planners open the file early. An empty one is a plan only if they have no other, and end as though they had.
        return ended_well(claim, result.run) and not any(other.steps for other, _ in plans)
    if plan.closed or n < len(plans) - 1:
        return True
    if not plan.readable:
        # Half a line from a crash, or a remark such as "no plan".
        return ended_well(claim, result.run)
    cut_off = claim.status in (Status.TIMEOUT, Status.MEMOUT, Status.KILLED) or result.run.signal is not None
    if not cut_off or verdict.valid is None:
        return True
    # No cut can make a whole step of a sequential plan fail, though it can one that relies on a concurrent action.
    return verdict.fault == "step" and result.task.track != "temporal" and plan.text.endswith("\n")


def _decide(counted: list[int], verdicts: list[PlanVerdict], validated: bool) -> tuple[Status | None, int | None]:
    """The status, and the plan that it rests on."""
    if not counted:
        return None, None
    if not validated:
        return Status.SOLVED, counted[-1]
    if invalid := [n for n in counted if verdicts[n].valid is False]:
        return Status.INVALID, invalid[0]
    if valid := [n for n in counted if verdicts[n].valid]:
        best = max if verdicts[valid[0]].maximize else min
        return Status.SOLVED, best(valid, key=lambda n: verdicts[n].cost or 0)
    return Status.UNVERIFIED, counted[-1]


def _one_line(text: str) -> str:
    line = " ".join(printable(text[:4000]).split())
    return line if len(line) <= 1000 else f"{line[:997]}..."
