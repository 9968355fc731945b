"""The findings on many runs, and the sandboxes and baselines that `compare` takes them from."""

import os
from collections.abc import Iterable, Mapping

import msgspec

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.experiment.discovery.names import natural_key
from pytest_plannerbench.experiment.loading import DETAILS_FILE, load_details, load_planners
from pytest_plannerbench.experiment.tolerances import Tolerances
from pytest_plannerbench.regression.baseline import Baseline, read_baseline
from pytest_plannerbench.regression.hardware import reference_for
from pytest_plannerbench.regression.measurement import Key, Policies, measure
from pytest_plannerbench.regression.rule import Finding, Kind, judge
from pytest_plannerbench.results.manifest import MANIFEST_FILE
from pytest_plannerbench.results.rows import SandboxContents, read_rows
from pytest_plannerbench.results.sandbox import Sandbox

_UNMATCHED = frozenset({Kind.NEW, Kind.VANISHED, Kind.TASK_CHANGED})
_OUT_OF_DATE = _UNMATCHED | {Kind.LIMITS_CHANGED}


class Comparison(msgspec.Struct):
    # For every run, sorted. One that is as it was has none.
    findings: dict[Key, list[Finding]]
    # Whether a planner with `strict` has a run that the earlier side does not describe.
    out_of_date: bool
    # On the comparison as a whole.
    notes: list[str] = []

    def of_kind(self, kind: Kind) -> dict[Key, list[str]]:
        texts = ((key, [each.text for each in found if each.kind is kind]) for key, found in self.findings.items())
        return {key: found for key, found in texts if found}

    @property
    def compared(self) -> int:
        return sum(_UNMATCHED.isdisjoint(each.kind for each in found) for found in self.findings.values())

    @property
    def failed(self) -> bool:
        return self.out_of_date or bool(self.of_kind(Kind.REGRESSED))


def compare_runs(old: Baseline, new: Baseline, keys: Iterable[Key], policies: Policies) -> Comparison:
    references = old.references | new.references
    findings = {
        key: judge(old.runs.get(key), new.runs.get(key), policies[key.planner], references)
        for key in sorted(keys, key=lambda key: (key.planner, natural_key(key.task)))
    }
    strict = (each for key, found in findings.items() if policies[key.planner].strict for each in found)
    return Comparison(findings, out_of_date=any(each.kind in _OUT_OF_DATE for each in strict))


def require_overlap(old: Iterable[Key], new: Iterable[Key], old_name: str, new_name: str, mend: str) -> None:
    """A comparison of nothing would pass for ever."""
    before, now = set(old), set(new)
    if before.isdisjoint(now):
        held = [f"has runs such as '{min(keys)}'" if keys else "has no runs" for keys in (before, now)]
        raise UserError(f"nothing to compare: {old_name} {held[0]}, and {new_name} {held[1]}. {mend}")


def compare_paths(old: str, new: str, exp_dir: str | None = None) -> Comparison:
    """Each is a sandbox or a baseline. Tolerances come from `exp_dir`, or else from a sandbox, the new one first."""
    sides = {path: _read(path) for path in (new, old)}
    sweeps = {path: side for path, side in sides.items() if isinstance(side, SandboxContents)}
    policies = _policies(exp_dir, sweeps)
    before, now = (_as_baseline(sides[path], policies) for path in (old, new))
    require_overlap(before.runs, now.runs, old, new, "Planner tags and suite labels must be the same in both.")
    if new in sweeps:
        # A sandbox has no reference time, but it may come from a processor like this one.
        now.references = reference_for(before.references)
    comparison = compare_runs(before, now, before.runs.keys() | now.runs.keys(), policies)
    comparison.notes += [f"{path}: {note}" for path, sweep in sweeps.items() for note in sweep.notes]
    return comparison


def _read(path: str) -> SandboxContents | Baseline:
    if not os.path.exists(path):
        raise UserError(f"{path}: does not exist. Give a sandbox folder, or a file that --update-baseline wrote.")
    if not os.path.isdir(path):
        return read_baseline(path)
    sandbox = Sandbox(path)
    if not (sandbox.manifest_file.is_file() or sandbox.results_dir.is_dir()):
        is_experiment = (sandbox.root / DETAILS_FILE).is_file()
        problem = "is an experiment" if is_experiment else f"has neither {MANIFEST_FILE} nor results/"
        raise UserError(f"{path}: {problem}. Give a sandbox, such as <exp-dir>/sandbox, or a baseline file.")
    return read_rows(sandbox)


def _policies(exp_dir: str | None, sweeps: Mapping[str, SandboxContents]) -> Policies:
    if exp_dir:
        return Policies(load_details(exp_dir).cfgs.regression, load_planners(exp_dir))
    for sweep in sweeps.values():
        if sweep.manifest and sweep.manifest.format_version:
            return Policies(sweep.manifest.settings.regression, sweep.manifest.planners)
    return Policies(Tolerances(), [])


def _as_baseline(side: SandboxContents | Baseline, policies: Policies) -> Baseline:
    if isinstance(side, Baseline):
        return side
    return Baseline({Key.of(row): measure(row, policies[row.planner]) for row in side.rows})
