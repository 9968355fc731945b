"""The findings on many runs."""

from collections.abc import Iterable

import msgspec

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.experiment.discovery.names import natural_key
from pytest_plannerbench.regression.baseline import Baseline
from pytest_plannerbench.regression.measurement import Key, Policies
from pytest_plannerbench.regression.rule import Finding, Kind, judge

_UNMATCHED = frozenset({Kind.NEW, Kind.VANISHED, Kind.TASK_CHANGED})
_NOT_COMPARED = _UNMATCHED | {Kind.DISTURBED}
_OUT_OF_DATE = _UNMATCHED | {Kind.LIMITS_CHANGED}


class Comparison(msgspec.Struct):
    """How each run of one side differs from the same run of an earlier side."""

    # For every run, sorted. One that is as it was has none.
    findings: dict[Key, list[Finding]]
    # Whether a planner with `strict` has a run that the earlier side does not describe.
    out_of_date: bool
    # On the comparison as a whole.
    notes: list[str] = []
    # By tag, the earlier and the later commit of each planner whose commit differs.
    revisions: dict[str, tuple[str, str]] = {}

    def of_kind(self, kind: Kind) -> dict[Key, list[str]]:
        """The texts of the findings of this kind, for each run that has any."""
        texts: dict[Key, list[str]] = {}
        for key, findings in self.findings.items():
            for finding in findings:
                if finding.kind is kind:
                    texts.setdefault(key, []).append(finding.text)
        return texts

    @property
    def compared(self) -> int:
        return sum(_NOT_COMPARED.isdisjoint(_kinds(findings)) for findings in self.findings.values())

    @property
    def failed(self) -> bool:
        return self.out_of_date or bool(self.of_kind(Kind.REGRESSED))


def compare_runs(old: Baseline, new: Baseline, keys: Iterable[Key], policies: Policies) -> Comparison:
    """Hold these runs of `new` against those of `old`."""
    references = old.references | new.references
    comparison = Comparison({}, out_of_date=False)
    for key in sorted(keys, key=lambda key: (key.planner, natural_key(key.task))):
        policy = policies[key.planner]
        findings = judge(old.runs.get(key), new.runs.get(key), policy, references)
        comparison.findings[key] = findings
        if policy.strict and _OUT_OF_DATE & _kinds(findings):
            comparison.out_of_date = True
    for tag, commit in new.commits.items():
        if old.commits.get(tag, commit) != commit:
            comparison.revisions[tag] = (old.commits[tag], commit)
    return comparison


def require_overlap(old: Iterable[Key], new: Iterable[Key], old_name: str, new_name: str, mend: str) -> None:
    """Refuse two sides that share no run, since a comparison of nothing would pass for ever."""
    before = set(old)
    now = set(new)
    if before.isdisjoint(now):
        raise UserError(f"nothing to compare: {old_name} {_holds(before)}, and {new_name} {_holds(now)}. {mend}")


def _holds(keys: set[Key]) -> str:
    return f"has runs such as '{min(keys)}'" if keys else "has no runs"


def _kinds(findings: Iterable[Finding]) -> set[Kind]:
    return {finding.kind for finding in findings}
