"""Every judgement of the audit. A run is solved if it emitted a plan, whatever its summary line says."""

import math
from collections.abc import Iterable, Iterator
from enum import Enum

from msgspec import Struct

from pytest_plannerbench.audit.parse import RunLog
from pytest_plannerbench.pddl.syntax import excerpt

# The extension prints stamps with five decimals, and Metric with all of its rounding errors.
_STAMP_PRECISION = 5.1e-6


class Outcome(Enum):
    """What a run came to."""

    SOLVED = "solved"
    CLAIMED_EMPTY = "claimed, empty"
    NO_PLAN = "no plan"
    # Only where the task is given.
    INVALID = "invalid plan"


class Check(Struct, frozen=True):
    """What the validator says of a run's plan."""

    valid: bool | None
    cost: float | None
    reason: str
    # The name of the problem that the plan was checked against.
    problem: str


class Verdict(Struct, frozen=True):
    """A run's outcome, with remarks on whatever its log gets wrong."""

    run: RunLog
    outcome: Outcome
    notes: tuple[str, ...] = ()
    # None where the plan was not validated, or the validator could not judge it.
    valid: bool | None = None
    cost: float | None = None

    @property
    def solved(self) -> bool:
        return self.outcome is Outcome.SOLVED

    @property
    def emitted(self) -> bool:
        return self.outcome in (Outcome.SOLVED, Outcome.INVALID)

    @property
    def claimed(self) -> bool:
        return bool(self.run.reported_plan_count)

    @property
    def is_false_claim(self) -> bool:
        """Whether the run claims a plan that it does not have. `--strict` fails on that."""
        return self.outcome in (Outcome.CLAIMED_EMPTY, Outcome.INVALID)


class Coverage(Struct, frozen=True):
    """How many runs emitted a plan, and how many claim one."""

    by_plan: int
    by_claim: int
    total: int
    overcounted: int = 0
    undercounted: int = 0

    def __str__(self) -> str:
        gaps = {"overcounted": self.overcounted, "undercounted": self.undercounted}
        gap = ", ".join(f"{count} {word}" for word, count in gaps.items() if count)
        text = (
            f"coverage {self.by_plan}/{self.total} by emitted plan, "
            f"{self.by_claim}/{self.total} by the service's summary line"
        )
        return f"{text} ({gap})" if gap else text


def judge(run: RunLog) -> Verdict:
    """The verdict on a run, from its log alone."""
    return judge_checked(run, None)


def judge_checked(run: RunLog, check: Check | None) -> Verdict:
    """The verdict on a run, given what the validator says of its plan."""
    outcome = _outcome(run, check.valid if check else None)
    if check is None:
        return Verdict(run, outcome, tuple(_log_notes(run)))
    notes = list(_check_notes(run, check))
    # The log's notes would call a valid plan of no steps missing.
    if run.steps or not check.valid:
        notes += _log_notes(run)
    cost = check.cost if check.valid else None
    return Verdict(run, outcome, tuple(notes), check.valid, cost)


def _outcome(run: RunLog, valid: bool | None) -> Outcome:
    if run.steps and valid is False:
        return Outcome.INVALID
    if run.steps or valid:
        return Outcome.SOLVED
    if run.reported_plan_count:
        return Outcome.CLAIMED_EMPTY
    return Outcome.NO_PLAN


def has_plan_to_check(run: RunLog) -> bool:
    """Whether there is a plan to validate. A claimed plan of no steps is one: the goal may hold from the start."""
    if run.steps:
        return True
    if run.reported_plan_count is None:
        return run.shows_empty_plan
    return run.reported_plan_count > 0


def metric_is_a_timestamp_artifact(run: RunLog) -> bool:
    """Whether Metric is only the last stamp of a plan without durations, and so not a cost."""
    if run.metric is None or not run.steps or any(step.duration is not None for step in run.steps):
        return False
    last = max((step.time for step in run.steps if step.time is not None), default=None)
    return last is not None and math.isclose(run.metric, last, rel_tol=0, abs_tol=_STAMP_PRECISION)


def coverage(verdicts: Iterable[Verdict]) -> Coverage:
    """Counts the runs by plan and by claim. Files that are no solver logs count for nothing."""
    runs = [verdict for verdict in verdicts if verdict.run.is_log]
    return Coverage(
        by_plan=sum(verdict.emitted for verdict in runs),
        by_claim=sum(verdict.claimed for verdict in runs),
        total=len(runs),
        overcounted=sum(verdict.claimed and not verdict.emitted for verdict in runs),
        undercounted=sum(verdict.emitted and not verdict.claimed for verdict in runs),
    )


def _log_notes(run: RunLog) -> Iterator[str]:
    """Where the log says something other than what it holds."""
    claimed = run.reported_plan_count
    if not run.is_log:
        yield "not a solver log"
        return
    if claimed and not run.steps:
        where = "its answer" if run.internal_plan_count else "the log"
        yield f"summary claims {claimed} plan(s) but {where} contains no plan steps"
    if run.shows_empty_plan and not run.steps:
        yield "the planner shows a plan of no steps, which is valid only if the goal holds from the start"
    elif run.internal_plan_count and not run.steps:
        yield f"log shows {run.internal_plan_count} plan(s) found internally that never reached the output"
    if run.damaged_lines:
        yield f"{len(run.damaged_lines)} line(s) of the plan are no steps, such as '{excerpt(run.damaged_lines[0])}'"
    if metric_is_a_timestamp_artifact(run):
        yield f"reported Metric {run.metric:.10g} is the last fabricated timestamp, not a cost"
    if run.printed_plan_count > 1:
        yield f"the last of {run.printed_plan_count} printed plans is judged"
    if run.steps and claimed is not None and (not claimed or claimed > run.printed_plan_count):
        yield f"summary claims {claimed} plan(s) and the log prints {run.printed_plan_count}"
    if claimed is None:
        yield "no summary line"


def _check_notes(run: RunLog, check: Check) -> Iterator[str]:
    """What the validator adds."""
    if check.valid is None:
        yield f"the validator cannot judge the plan: {check.reason}"
    elif run.steps and not check.valid:
        yield check.reason
    elif not run.steps and check.valid:
        yield "the plan of no steps is valid: the goal holds from the start"
    if run.problem and run.problem.casefold() != check.problem.casefold():
        yield f"the log is of problem '{run.problem}', but was checked against '{check.problem}'"
