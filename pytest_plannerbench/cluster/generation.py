"""From an experiment to the jobs that run it."""

import os
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from pytest_plannerbench.cluster import slurm
from pytest_plannerbench.cluster.frozen import FrozenJob, freeze
from pytest_plannerbench.cluster.launcher import Launcher, in_image, in_virtualenv, this_python
from pytest_plannerbench.cluster.scripts import Scripts
from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.common.files import safe_name
from pytest_plannerbench.experiment.loading import DETAILS_FILE, Experiment
from pytest_plannerbench.experiment.pair import Pair
from pytest_plannerbench.experiment.planner import Planner
from pytest_plannerbench.results.manifest import Manifest, read_manifest
from pytest_plannerbench.results.sandbox import Sandbox
from pytest_plannerbench.running.backends import backend_for
from pytest_plannerbench.running.fingerprint import with_digests
from pytest_plannerbench.running.program import MissingPlanner
from pytest_plannerbench.running.program_stamp import ProgramStamp, stamp_of
from pytest_plannerbench.running.registration import register, require_writable
from pytest_plannerbench.running.resume import Resumer
from pytest_plannerbench.running.run_paths import clear_dead_runs


class Request(NamedTuple):
    venv_dir: str | None
    apptainer_image: str | None
    skip_existing: bool
    per_task_scripts: bool
    local_jobs: int


class Generation(NamedTuple):
    # By planner tag.
    to_run: Counter[str]
    finished: Counter[str]
    pairs_per_job: int
    arrays: list[Path]
    submit_script: Path
    per_task_script: Path | None
    local_script: Path
    notes: list[str]


def generate(experiment: Experiment, request: Request) -> Generation:
    """Imports neither Unified Planning nor a planner, so it works where only the compute nodes have them."""
    sandbox, whole, notes = Sandbox(experiment.sandbox_dir), Manifest.of(experiment), list(experiment.notes)
    launcher = _launcher(request, sandbox, whole, notes)
    with launcher.search_path():
        programs = {p.tag: _program(p, notes) if launcher.sees_our_planners else None for p in whole.planners}
    require_writable(sandbox)
    clear_dead_runs(sandbox)
    notes += _effects_on_earlier_work(sandbox, whole)

    manifest = with_digests(whole, programs)
    resumer = Resumer(str(sandbox.root), whole.planners, whole.settings)
    every_pair = manifest.pairs()
    pairs = [
        pair for pair in every_pair if not (request.skip_existing and _is_finished(pair, manifest, sandbox, resumer))
    ]
    to_run = Counter(pair.planner.tag for pair in pairs)
    try:
        pairs_per_job = slurm.pairs_per_job(to_run.values(), whole.settings)
    except UserError as error:
        raise UserError(f"{os.path.join(experiment.directory, DETAILS_FILE)}: {error}") from error

    size = pairs_per_job * whole.settings.slurm.max_array_size
    jobs = {planner.tag: _freeze_by_array(sandbox, whole, planner.tag, pairs, size) for planner in whole.planners}
    scripts = Scripts(sandbox, whole.settings, launcher, request.skip_existing)
    scripts.add_commands(jobs)
    arrays = scripts.add_arrays(jobs, pairs_per_job)
    submit_script = scripts.add_submission(arrays)
    per_task_script = scripts.add_per_task_scripts(jobs) if request.per_task_scripts else None
    local_script = scripts.add_local_runner(freeze(sandbox, "all", whole, pairs) if pairs else None, request.local_jobs)
    register(sandbox, whole, whole.asked(), programs)
    scripts.write()
    finished = Counter(pair.planner.tag for pair in every_pair) - to_run
    return Generation(to_run, finished, pairs_per_job, arrays, submit_script, per_task_script, local_script, notes)


def _freeze_by_array(sandbox: Sandbox, whole: Manifest, tag: str, pairs: list[Pair], size: int) -> list[FrozenJob]:
    """An element then reads only its own array's pairs, however large the sweep."""
    own = [pair for pair in pairs if pair.planner.tag == tag]
    return [freeze(sandbox, safe_name(tag), whole, own[start : start + size]) for start in range(0, len(own), size)]


def _launcher(request: Request, sandbox: Sandbox, manifest: Manifest, notes: list[str]) -> Launcher:
    """What is absent here may be there on the compute nodes, so it only gets a note."""
    if image := request.apptainer_image:
        if request.venv_dir:
            notes.append("--venv-dir has no effect with --apptainer-image: the jobs use the image's python3")
        if "://" not in image and not os.path.exists(image):
            notes.append(f"there is no image {image} on this machine. The jobs fail unless their nodes have it")
        return in_image(image, sandbox, manifest)
    if venv := request.venv_dir:
        if not os.path.exists(os.path.join(venv, "bin", "plannerbench")):
            notes.append(f"{venv} has no bin/plannerbench on this machine. The jobs fail unless their nodes have it")
        return in_virtualenv(venv)
    return this_python()


def _program(planner: Planner, notes: list[str]) -> ProgramStamp | None:
    """None for a planner that is not installed here, whose results then count whatever their build."""
    try:
        backend_for(planner).check_files()
        return stamp_of(planner)
    except MissingPlanner as error:
        notes.append(f"{error} Its jobs fail unless their nodes have it")
        return None


def _is_finished(pair: Pair, manifest: Manifest, sandbox: Sandbox, resumer: Resumer) -> bool:
    tag, task_id = pair.planner.tag, pair.task.task_id
    expected = manifest.fingerprint(tag, task_id)
    assert expected
    return resumer.obtain(pair, sandbox.files(tag, task_id, pair.repetition), expected) is not None


def _effects_on_earlier_work(sandbox: Sandbox, whole: Manifest) -> list[str]:
    notes = []
    if running := len(list(sandbox.running_dir.glob("*.json"))):
        notes.append(f"{running} run(s) seem to be going still. Let their jobs end, or they may be run twice")
    before = read_manifest(sandbox.manifest_file)
    if before and before.format_version is None:
        notes.append("pyPMTEvalToolkit's results here will be run again and replaced. Another --sandbox-dir keeps them")
    elif before and (dropped := before.asked() - whole.asked()):
        notes.append(f"{len(dropped)} earlier pair(s) are not selected now. Their results stay, but leave the reports")
    return notes
