"""From an experiment to the jobs that run it."""

import os
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from pytest_plannerbench.cluster import slurm
from pytest_plannerbench.cluster.frozen import FrozenJob, freeze, run_name
from pytest_plannerbench.cluster.launcher import Launcher, in_image, in_virtualenv, this_python
from pytest_plannerbench.cluster.queue import SlurmError, runs_in_queue
from pytest_plannerbench.cluster.scripts import Scripts
from pytest_plannerbench.cluster.today import visible_program
from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.common.files import safe_name
from pytest_plannerbench.common.listing import first_few
from pytest_plannerbench.common.progress import with_progress
from pytest_plannerbench.experiment.loading import DETAILS_FILE, Experiment
from pytest_plannerbench.experiment.pair import Pair
from pytest_plannerbench.experiment.planner import Planner
from pytest_plannerbench.results.importers import toolkit
from pytest_plannerbench.results.manifest import Manifest, read_manifest
from pytest_plannerbench.results.result import Fingerprint
from pytest_plannerbench.results.sandbox import Sandbox
from pytest_plannerbench.running.builds import build_dir, built
from pytest_plannerbench.running.fingerprint import with_digests
from pytest_plannerbench.running.outlook import copies, hidden_programs, other_experiment, outlook
from pytest_plannerbench.running.program import MissingPlanner
from pytest_plannerbench.running.program_stamp import ProgramStamp
from pytest_plannerbench.running.registration import asked_before, register, require_writable
from pytest_plannerbench.running.resume import Resumer
from pytest_plannerbench.running.run_paths import clear_dead_runs
from pytest_plannerbench.running.run_sources import Reuse, earlier_task_ids
from pytest_plannerbench.running.task_guard import deleted_tasks

# Shows the user one line.
Say = Callable[[str], None]


class Request(NamedTuple):
    """The command line's choices."""

    venv_dir: str | None
    apptainer_image: str | None
    skip_existing: bool
    skip_queued: bool
    reuse: Reuse
    per_task_scripts: bool
    local_jobs: int


class Generation(NamedTuple):
    """What was generated."""

    # The runs that the jobs make.
    to_run: list[Pair]
    # By planner tag, the runs that were left out.
    finished: Counter[str]
    queued: Counter[str]
    pairs_per_job: int
    arrays: list[Path]
    submit_script: Path
    per_task_script: Path | None
    local_script: Path


def generate(experiment: Experiment, request: Request, say: Say) -> Generation:
    """Write the jobs. It imports neither Unified Planning nor a planner, which only the nodes may have."""
    with _naming_details(experiment):
        slurm.check_site_lines(experiment.settings.slurm)
    sandbox = Sandbox(experiment.sandbox_dir)
    whole = Manifest.of(_with_builds(experiment, say))
    launcher = _launcher(request, sandbox, whole, say)
    programs = _programs(whole.planners, launcher, say)
    require_writable(sandbox)
    clear_dead_runs(sandbox)
    _mention_earlier_sweep(sandbox, whole, say)

    unfinished = _unfinished_pairs(sandbox, whole, programs, request, say)
    pairs = _mind_the_queue(sandbox, unfinished, request, say)
    with _naming_details(experiment):
        pairs_per_job = slurm.pairs_per_job(_by_planner(pairs).values(), whole.settings)

    array_size = pairs_per_job * whole.settings.slurm.max_array_size
    jobs = {tag: _freeze_by_array(sandbox, whole, tag, pairs, array_size) for tag in whole.expected}
    local_job = freeze(sandbox, "all", whole, pairs) if pairs else None
    scripts = Scripts(sandbox, whole.settings, launcher, request.skip_existing)
    scripts.add_commands(jobs)
    arrays = scripts.add_arrays(jobs, pairs_per_job)
    generation = Generation(
        to_run=pairs,
        finished=_by_planner(whole.pairs()) - _by_planner(unfinished),
        queued=_by_planner(unfinished) - _by_planner(pairs),
        pairs_per_job=pairs_per_job,
        arrays=[array.path for array in arrays],
        submit_script=scripts.add_submission(arrays),
        per_task_script=scripts.add_per_task_scripts(jobs) if request.per_task_scripts else None,
        local_script=scripts.add_local_runner(local_job, request.local_jobs),
    )
    register(sandbox, whole, whole.asked(), programs)
    scripts.write()
    return generation


@contextmanager
def _naming_details(experiment: Experiment) -> Iterator[None]:
    """Put the path of `exp-details.json` before the message of a mistake in it."""
    try:
        yield
    except UserError as error:
        raise UserError(f"{os.path.join(experiment.directory, DETAILS_FILE)}: {error}") from error


def _by_planner(pairs: list[Pair]) -> Counter[str]:
    return Counter(pair.planner.tag for pair in pairs)


def _with_builds(experiment: Experiment, say: Say) -> Experiment:
    """The experiment with each `source` built and its commit pinned, without optional planners that fail to build."""
    if not any(planner.source for planner in experiment.planners):
        return experiment
    # The jobs must find these builds, whichever cache folder their nodes have.
    settings = replace(experiment.settings, build_dir=str(build_dir(experiment.settings)))
    can_spare_one = not all(planner.optional for planner in experiment.planners)
    planners = []
    for planner in experiment.planners:
        try:
            planners += built([planner], settings, say) if planner.optional and can_spare_one else [planner]
        except UserError as error:
            say(f"note: {planner.tag} is optional and left out: {error}")
    return replace(experiment, settings=settings, planners=built(planners, settings, say))


def _launcher(request: Request, sandbox: Sandbox, manifest: Manifest, say: Say) -> Launcher:
    """How the jobs start Python. What is absent here may be there on the nodes, so it only gets a note."""
    image = request.apptainer_image
    venv = request.venv_dir
    if image:
        if venv:
            say("note: --venv-dir has no effect with --apptainer-image: the jobs use the image's python3")
        if "://" not in image and not os.path.exists(image):
            say(f"note: there is no image {image} on this machine. The jobs fail unless their nodes have it")
        return in_image(image, sandbox, manifest)
    if venv:
        if not os.path.exists(os.path.join(venv, "bin", "plannerbench")):
            say(f"note: {venv} has no bin/plannerbench on this machine. The jobs fail unless their nodes have it")
        return in_virtualenv(venv)
    return this_python()


def _programs(planners: list[Planner], launcher: Launcher, say: Say) -> dict[str, ProgramStamp | None]:
    """Each planner's program. It is None where it cannot be seen here, and results then count whatever their build."""
    programs: dict[str, ProgramStamp | None] = {planner.tag: None for planner in planners}
    if not launcher.sees_our_planners:
        return programs
    # The planners of a grid share a file, and often a fault.
    problems: dict[str, None] = {}
    with launcher.search_path():
        for planner in planners:
            try:
                programs[planner.tag] = visible_program(planner)
            except MissingPlanner as error:
                problems[str(error)] = None
    for problem in problems:
        say(f"note: {problem} Its jobs fail unless their nodes have it")
    return programs


def _mention_earlier_sweep(sandbox: Sandbox, whole: Manifest, say: Say) -> None:
    running = len(list(sandbox.running_dir.glob("*.json")))
    if running:
        say(f"note: {running} run(s) seem to be going still. Let their jobs end, or they may be run twice")
    before = read_manifest(sandbox.manifest_file)
    if before is None:
        return
    if toolkit.is_its_manifest(before):
        say(f"note: {toolkit.TOOLKIT}'s results here leave the reports, and their pairs run again. None is deleted")
        return
    for line in [*other_experiment(sandbox, before, whole), *deleted_tasks(sandbox.root)]:
        say(line)
    dropped = asked_before(before, whole) - whole.asked()
    if dropped:
        say(f"note: {len(dropped)} earlier pair(s) are not selected now. Their results stay, but leave the reports")


def _unfinished_pairs(
    sandbox: Sandbox, whole: Manifest, programs: dict[str, ProgramStamp | None], request: Request, say: Say
) -> list[Pair]:
    """The pairs that need a run. It says what becomes of the stored results, and then adopts those that serve."""
    reuse = (request.reuse or Reuse())._replace(earlier_ids=earlier_task_ids(sandbox, whole.tasks))
    resumer = Resumer(str(sandbox.root), whole.planners, whole.settings, reuse)
    expected = partial(_expected, with_digests(whole, programs), resumer)
    pairs = whole.pairs()
    for line in copies(sandbox, pairs, resumer, expected) if reuse.other_sandboxes else ():
        say(line)
    found = outlook(sandbox, pairs, resumer, expected, resumes=request.skip_existing)
    for line in found.lines:
        say(line)
    if not request.skip_existing:
        return pairs
    for line in hidden_programs(programs, found.replayed):
        say(line)
    unfinished = []
    for pair in with_progress(pairs, "looking for stored runs"):
        if resumer.obtain(pair, sandbox.files(*run_name(pair)), expected(pair)) is None:
            unfinished.append(pair)
    return unfinished


def _expected(manifest: Manifest, resumer: Resumer, pair: Pair) -> Fingerprint:
    """The fingerprint that a new run of the pair would have."""
    fingerprint = manifest.fingerprint(pair.planner.tag, pair.task.task_id)
    assert fingerprint
    return replace(fingerprint, run=resumer.reading(pair.planner.tag).fingerprint.run)


def _mind_the_queue(sandbox: Sandbox, pairs: list[Pair], request: Request, say: Say) -> list[Pair]:
    """The pairs without those that Slurm has already, if that is asked for. Otherwise those get a note."""
    try:
        queued, ids = runs_in_queue(sandbox, set(map(run_name, pairs)))
    except SlurmError as error:
        if request.skip_queued:
            raise UserError(f"--skip-queued: {error}") from error
        say(f"note: some of these runs were submitted before, and may still be queued: {error}")
        return pairs
    if request.skip_queued:
        return [pair for pair in pairs if run_name(pair) not in queued]
    if queued:
        say(
            f"note: {len(queued)} of these runs are already queued, in job(s) {first_few(ids, 5)}, so submit_all.sh "
            "refuses until those end or you cancel them. --skip-queued leaves them out"
        )
    return pairs


def _freeze_by_array(sandbox: Sandbox, whole: Manifest, tag: str, pairs: list[Pair], size: int) -> list[FrozenJob]:
    """A frozen job for each of a planner's arrays, so that an element reads only those pairs."""
    own = [pair for pair in pairs if pair.planner.tag == tag]
    return [freeze(sandbox, safe_name(tag), whole, own[start : start + size]) for start in range(0, len(own), size)]
