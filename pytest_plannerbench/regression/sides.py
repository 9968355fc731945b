"""The two sides of `compare`, each of which is a sandbox or a baseline."""

import os
from collections.abc import Iterable, Sequence

from pytest_plannerbench.common.errors import UserError, suggest
from pytest_plannerbench.experiment.loading import DETAILS_FILE, load_details, load_planners
from pytest_plannerbench.experiment.tolerances import Tolerances
from pytest_plannerbench.regression.baseline import Baseline, read_baseline
from pytest_plannerbench.regression.comparison import Comparison, compare_runs, require_overlap
from pytest_plannerbench.regression.hardware import reference_for
from pytest_plannerbench.regression.measurement import Key, Policies, measure
from pytest_plannerbench.results.manifest import MANIFEST_FILE
from pytest_plannerbench.results.rows import SandboxContents, read_rows
from pytest_plannerbench.results.sandbox import Sandbox


def compare_paths(old: str, new: str, exp_dir: str | None = None, tags: Sequence[str] | None = None) -> Comparison:
    """Hold each planner of `new` against itself in `old`, or the second of two `tags` against the first.

    Tolerances come from `exp_dir`, or else from a sandbox, the new one first.
    """
    sides = {path: _read(path) for path in dict.fromkeys([new, old])}
    sweeps = {path: side for path, side in sides.items() if isinstance(side, SandboxContents)}
    policies = _policies(exp_dir, sweeps.values())
    before = _as_baseline(sides[old], policies)
    now = _as_baseline(sides[new], policies)
    if tags:
        old_tag, new_tag = tags
        before = _of_one_planner(before, old, old_tag, shown_as=new_tag)
        now = _of_one_planner(now, new, new_tag, shown_as=new_tag)
    mend = "Suite labels must be the same in both, and so must planner tags, unless --planners names two."
    require_overlap(before.runs, now.runs, old, new, mend)
    if new in sweeps:
        # A sandbox has no reference time, but it may come from a processor like this one.
        now.references = reference_for(before.references)
    comparison = compare_runs(before, now, before.runs.keys() | now.runs.keys(), policies)
    if tags:
        comparison.notes.append(f"{tags[1]} is held against {tags[0]}.")
    for path, sweep in sweeps.items():
        comparison.notes += [f"{path}: {note}" for note in sweep.notes]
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


def _policies(exp_dir: str | None, sweeps: Iterable[SandboxContents]) -> Policies:
    if exp_dir:
        return Policies(load_details(exp_dir).cfgs.regression, load_planners(exp_dir))
    for sweep in sweeps:
        if sweep.manifest and sweep.manifest.format_version:
            return Policies(sweep.manifest.settings.regression, sweep.manifest.planners)
    return Policies(Tolerances(), [])


def _as_baseline(side: SandboxContents | Baseline, policies: Policies) -> Baseline:
    if isinstance(side, Baseline):
        return side
    runs = {Key.of(row): measure(row, policies[row.planner]) for row in side.rows}
    return Baseline(runs, commits={row.planner: row.commit for row in side.rows if row.commit})


def _of_one_planner(side: Baseline, path: str, tag: str, *, shown_as: str) -> Baseline:
    """Only this planner's runs, under the tag by which the other side has them."""
    runs = {Key(shown_as, key.task): run for key, run in side.runs.items() if key.planner == tag}
    if not runs:
        raise UserError(
            f"--planners: {path} has no planner '{tag}'. {suggest(tag, {key.planner for key in side.runs})}"
        )
    commits = {shown_as: side.commits[tag]} if tag in side.commits else {}
    return Baseline(runs, side.references, commits)
