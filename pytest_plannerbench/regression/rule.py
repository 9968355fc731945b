"""Every decision on whether a run is worse than it was. The gate, `compare` and `bisect` share it."""

import math
from collections.abc import Iterator, Mapping, Sequence
from enum import StrEnum

import msgspec

from pytest_plannerbench.experiment.details import Limits
from pytest_plannerbench.experiment.tolerances import Policy, Tolerance
from pytest_plannerbench.regression.hardware import scale_between
from pytest_plannerbench.regression.measurement import Measurement, near_memory_limit, near_time_limit
from pytest_plannerbench.results.status import FAULTS, Status

# A time in this last part of its tolerance passes only narrowly.
_NARROW_SHARE = 0.4


class Kind(StrEnum):
    """The kinds of finding, the gravest first."""

    REGRESSED = "regressed"
    # The machine got in the run's way, so nothing was compared.
    DISTURBED = "disturbed"
    NEW = "new"
    VANISHED = "vanished"
    # The task is another, so nothing was compared.
    TASK_CHANGED = "task-changed"
    IMPROVED = "improved"
    BORDERLINE = "borderline"
    LIMITS_CHANGED = "limits-changed"
    NOTE = "note"


class Finding(msgspec.Struct, frozen=True):
    """One way in which a run differs from the earlier one."""

    kind: Kind
    text: str
    # Whether a busy machine could be the cause.
    noisy: bool = False


def regressions(findings: Sequence[Finding]) -> list[Finding]:
    return [finding for finding in findings if finding.kind is Kind.REGRESSED]


def verdict_of(findings: Sequence[Finding]) -> str:
    """The gravest kind among the findings, or "unchanged" if there are only notes."""
    kinds = {finding.kind for finding in findings}
    for kind in Kind:
        if kind in kinds and kind is not Kind.NOTE:
            return kind.value
    return "unchanged"


def judge(
    before: Measurement | None, now: Measurement | None, policy: Policy, references: Mapping[str, float]
) -> list[Finding]:
    """How a run differs from the earlier one. None stands for a run that this side does not have."""
    if before is not None and before.status is Status.MISSING:
        before = None
    if now is None:
        return [Finding(Kind.VANISHED, f"was {before.status}")] if before else []
    if now.disturbed:
        return [Finding(Kind.DISTURBED, f"{now.status}, but {now.disturbed}")]
    if now.status in FAULTS:
        return [_fault(before, now)]
    if before is None:
        return [Finding(Kind.NEW, _outcome(now)), *_closeness(now)]
    if before.disturbed:
        return [Finding(Kind.DISTURBED, f"was {before.status}, but {before.disturbed}")]
    if before.task_digest and now.task_digest and before.task_digest != now.task_digest:
        return [Finding(Kind.TASK_CHANGED, f"was {_outcome(before)}, now {_outcome(now)}"), *_closeness(now)]
    findings = [*_Rule(before, now, policy, references).findings(), *_closeness(now)]
    if regressions(findings):
        # A run that found a worse plan sooner has not improved.
        return [finding for finding in findings if finding.kind is not Kind.IMPROVED]
    return findings


def has_worse_plan(before: Measurement, now: Measurement, policy: Policy) -> bool:
    """Whether a solved task now has no plan or a worse one, and neither a limit nor noise can be why."""
    only_cost = Policy(time=Tolerance(check=False), cost=policy.cost)
    worse = regressions(judge(before, now, only_cost, {}))
    return before.solved and any(not finding.noisy for finding in worse)


def _fault(before: Measurement | None, now: Measurement) -> Finding:
    """The finding on a run that is INVALID, ERROR, KILLED or MISSING now."""
    if before and before.status is now.status:
        return Finding(Kind.NOTE, f"{now.status} both before and now")
    if now.status is Status.MISSING and not (before and before.solved):
        return Finding(Kind.NOTE, "MISSING now, and not solved before")
    if before is None:
        return Finding(Kind.REGRESSED, _explained(now))
    return Finding(Kind.REGRESSED, f"was {_outcome(before)}, now {_explained(now)}")


def _closeness(now: Measurement) -> Iterator[Finding]:
    if now.borderline:
        yield Finding(Kind.BORDERLINE, f"solved close to a limit: {_usage(now, now.setup.limits)}")


class _Rule:
    """Compares two runs on the same task, neither of which is a fault or disturbed."""

    def __init__(self, before: Measurement, now: Measurement, policy: Policy, references: Mapping[str, float]) -> None:
        self.before = before
        self.now = now
        self.policy = policy
        self.scale = scale_between(before.setup.cpu, now.setup.cpu, references, policy)
        self.limits = now.setup.limits

    def findings(self) -> Iterator[Finding]:
        before = self.before
        now = self.now
        if before.setup.limits != self.limits:
            yield Finding(Kind.LIMITS_CHANGED, f"from {before.setup.limits} to {self.limits}")
        if self.scale.notice and before.solved:
            yield Finding(Kind.NOTE, self.scale.notice)
        if before.solved and now.solved:
            yield from self._cost()
            yield from self._effort()
        elif before.solved:
            yield self._loss()
        elif now.solved:
            yield Finding(Kind.IMPROVED, f"was {before.status}, now {_outcome(now)}")
        elif before.status is not now.status:
            yield Finding(Kind.NOTE, f"was {before.status}, now {now.status}")

    def _loss(self) -> Finding:
        """The finding on a task that is no longer solved."""
        before = self.before
        now = self.now
        excused = {
            Status.TIMEOUT: self._near_time_limit(before.plan_seconds),
            Status.MEMOUT: near_memory_limit(before.memory_mb, self.limits),
        }
        if now.status not in excused:
            return Finding(Kind.REGRESSED, f"no longer solved: was {_outcome(before)}, now {_explained(now)}")
        change = f"was {_outcome(before)} in {_usage(before, self.limits)}, now {now.status}"
        if excused[now.status]:
            return Finding(Kind.BORDERLINE, f"too close to the limit to tell: {change}")
        return Finding(Kind.REGRESSED, f"no longer solved: {change}", noisy=True)

    def _near_time_limit(self, seconds: float | None) -> bool:
        return near_time_limit(self.scale.at_most(seconds), self.limits, self.policy)

    def _cost(self) -> Iterator[Finding]:
        before = self.before
        now = self.now
        tolerance = self.policy.cost
        if not tolerance.check:
            return
        if before.cost is None or now.cost is None:
            yield Finding(Kind.NOTE, "cost is not compared, since a plan was not validated")
            return
        if bool(before.task_digest) != bool(now.task_digest):
            yield Finding(Kind.NOTE, "cost is not compared, since pyPMTEvalToolkit did not compute the task's metric")
            return
        # Multiplied by this, a greater value is always the worse one.
        sign = -1 if now.maximize else 1
        name = "the maximised metric" if now.maximize else "cost"
        change = f"{name} was {_number(before.cost)}, now {_number(now.cost)}"
        allowance = sign * tolerance.allowance(before.cost)
        threshold = before.cost + allowance
        if _exceeds(sign * now.cost, sign * threshold):
            found_at = before.best_plan_seconds or before.plan_seconds
            if now.cut_off and self._near_time_limit(found_at):
                yield Finding(Kind.BORDERLINE, f"{change}, but that plan came close to the limit, at {found_at:.2f} s")
            else:
                yield Finding(Kind.REGRESSED, f"worse plan: {change}, threshold {_number(threshold)}", now.cut_off)
        elif _exceeds(sign * (before.cost - allowance), sign * now.cost):
            yield Finding(Kind.IMPROVED, change)

    def _effort(self) -> Iterator[Finding]:
        """The findings on time, memory and the chosen statistics."""
        before = self.before
        now = self.now
        if before.cut_off:
            yield Finding(Kind.NOTE, "ran up to the time limit before, so only status and cost are compared")
            return
        yield from self._time()
        yield from _amount("peak memory", before.memory_mb, now.memory_mb, self.policy.memory, " MB")
        for name, tolerance in self.policy.stats.items():
            yield from _amount(name, before.stats.get(name), now.stats.get(name), tolerance)

    def _time(self) -> Iterator[Finding]:
        before = self.before.cpu_seconds
        now = self.now.cpu_seconds
        tolerance = self.policy.time
        if not tolerance.check or self.scale.factor is None:
            return
        if before is None or now is None:
            yield Finding(Kind.NOTE, "time is not compared, since a result has no CPU time")
            return
        expected = before * self.scale.factor
        margin = self.scale.margin
        scaled = f" ({expected:.2f} s on this hardware)" if self.scale.notice else ""
        change = f"CPU time was {before:.2f} s{scaled}, now {now:.2f} s"
        threshold = _ceiling(expected * margin, tolerance)
        if now > threshold:
            yield Finding(Kind.REGRESSED, f"slower: {change}, threshold {threshold:.2f} s", noisy=True)
        elif now > threshold - (threshold - expected * margin) * _NARROW_SHARE:
            yield Finding(Kind.NOTE, f"a narrow pass: {change}, threshold {threshold:.2f} s", noisy=True)
        elif expected > _ceiling(now * margin, tolerance):
            yield Finding(Kind.IMPROVED, change)


def _amount(
    name: str, before: float | None, now: float | None, tolerance: Tolerance, unit: str = ""
) -> Iterator[Finding]:
    """The findings on something that a planner should use little of."""
    if not tolerance.check:
        return
    if before is None or now is None:
        yield Finding(Kind.NOTE, f"'{name}' is not compared, since {_who_reports(before, now)} reports it")
        return
    change = f"{name} was {_number(before)}{unit}, now {_number(now)}{unit}"
    threshold = _ceiling(before, tolerance)
    if _exceeds(now, threshold):
        # Memory and timings vary from run to run. A count does not, or else it needs a tolerance.
        noisy = isinstance(before, float) or isinstance(now, float)
        yield Finding(Kind.REGRESSED, f"{change}, threshold {_number(threshold)}{unit}", noisy)
    elif _exceeds(before, _ceiling(now, tolerance)):
        yield Finding(Kind.IMPROVED, change)


def _who_reports(before: float | None, now: float | None) -> str:
    if before is not None:
        return "only the earlier run"
    if now is not None:
        return "only the later run"
    return "neither run"


def _ceiling(before: float, tolerance: Tolerance) -> float:
    return before + tolerance.allowance(before)


def _exceeds(value: float, threshold: float) -> bool:
    """Whether the value is past the threshold by more than the rounding of the threshold's own arithmetic."""
    return value > threshold and not math.isclose(value, threshold, rel_tol=1e-13)


def _outcome(run: Measurement) -> str:
    return run.status if run.cost is None else f"{run.status} (cost {_number(run.cost)})"


def _explained(run: Measurement) -> str:
    return f"{run.status} ({run.reason})" if run.reason else run.status


def _usage(run: Measurement, limits: Limits) -> str:
    parts = [(run.plan_seconds, limits.time_seconds, "s"), (run.memory_mb, limits.memory_mb, "MB")]
    return " and ".join(f"{round(used, 2):g} of {limit:g} {unit}" for used, limit, unit in parts if used is not None)


def _number(value: float) -> str:
    return f"{value:.14g}"
