"""Write an experiment's Slurm job arrays, its command files and a script that runs it without a scheduler.

The jobs run from a frozen copy of the experiment, so editing it or generating again does not affect those in the queue.
"""

import argparse
import shlex
import sys
from collections import Counter

from pytest_plannerbench.cli.task_options import add_task_arguments, task_overrides
from pytest_plannerbench.cluster.generation import Generation, Request, generate
from pytest_plannerbench.cluster.slurm import job_resources, memory_directive
from pytest_plannerbench.experiment.loading import Experiment, absolute, load_experiment
from pytest_plannerbench.experiment.size import describe_size
from pytest_plannerbench.reporting.views.check import check_views
from pytest_plannerbench.running.run_sources import reuse_from

EXAMPLE = "plannerbench generate --exp-dir experiment --skip-existing && bash experiment/sandbox/slurm/submit_all.sh"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--exp-dir", "--exp-details-dir", required=True, metavar="DIR", help="the experiment")
    add("--sandbox-dir", metavar="DIR", help="where scripts and results go (default: <exp-dir>/sandbox)")
    add("--venv-dir", type=_place, metavar="DIR", help="the virtualenv that the jobs activate (default: this one)")
    add("--apptainer-image", type=_place, metavar="IMAGE", help="run the jobs in this image instead")
    add("--skip-existing", action="store_true", help="leave out the runs that the sandbox holds already")
    add("--reuse", action="store_true", help="--skip-existing that also keeps results across a change of limits")
    add(
        "--reuse-from",
        action="append",
        default=[],
        metavar="SANDBOX",
        help="--reuse that also copies equal runs from this sandbox; may be repeated",
    )
    add("--skip-queued", action="store_true", help="--skip-existing that also leaves out what is in Slurm's queue")
    add("--per-task-scripts", action="store_true", help="also write one .sbatch a pair, for sites without arrays")
    add("--no-validate", action="store_true", help="count plans without checking them; every table says so")
    add("--local-jobs", type=int, default=4, metavar="N", help="run_local.sh's pairs at a time (default: 4)")
    add_task_arguments(parser)


def _place(text: str) -> str:
    """An absolute path. An image may be a URL, and a script's unset variable means none."""
    return text if not text or "://" in text else absolute(text)


def run(options: argparse.Namespace) -> int:
    experiment = load_experiment(
        options.exp_dir,
        task_overrides=task_overrides(options),
        sandbox_dir=options.sandbox_dir,
        validate=not options.no_validate,
    )
    check_views(experiment)
    reuse = reuse_from([absolute(path) for path in options.reuse_from], across_limits=options.reuse)
    request = Request(
        venv_dir=options.venv_dir,
        apptainer_image=options.apptainer_image,
        skip_existing=options.skip_existing or options.skip_queued or reuse.across_limits,
        skip_queued=options.skip_queued,
        reuse=reuse,
        per_task_scripts=options.per_task_scripts,
        local_jobs=options.local_jobs,
    )
    for note in experiment.notes:
        _say(f"note: {note}")
    print(_summary(experiment, generate(experiment, request, _say)))
    return 0


def _say(line: str) -> None:
    print(line, file=sys.stderr, flush=True)


def _summary(experiment: Experiment, generation: Generation) -> str:
    settings = experiment.settings
    by_track = Counter(task.track for task in experiment.tasks)
    tracks = ", ".join(f"{count} {track}" for track, count in sorted(by_track.items()))
    rows = {
        "Sandbox": experiment.sandbox_dir,
        "Tasks": f"{len(experiment.tasks)} ({tracks})",
        "Limits": f"{settings.limits} a run",
        "Planners": f"\n{'':<13}".join(_planner_lines(experiment, generation)),
    }
    if generation.to_run:
        needs = job_resources(generation.pairs_per_job, settings)
        memory = memory_directive(settings.slurm)
        memory = f"your {memory} in place of {needs.memory_mb}M" if memory else f"--mem={needs.memory_mb}M"
        rows["Size"] = describe_size(generation.to_run, settings, cpus=needs.cpus)
        rows["Slurm"] = (
            f"{len(generation.arrays)} array(s) and a report job; an element has up to "
            f"{generation.pairs_per_job} pair(s), --time={needs.time}, {memory}"
        )
    else:
        rows["Slurm"] = "only the report job: every pair has a result" + (" or is queued" if generation.queued else "")
    rows["Run here"] = f"bash {shlex.quote(str(generation.local_script))}"
    if generation.per_task_script:
        rows["Job by job"] = f"bash {shlex.quote(str(generation.per_task_script))}"
    rows["Submit"] = f"bash {shlex.quote(str(generation.submit_script))}"
    return "\n".join(f"{label:<13}{text}" for label, text in rows.items())


def _planner_lines(experiment: Experiment, generation: Generation) -> list[str]:
    to_run = Counter(pair.planner.tag for pair in generation.to_run)
    width = max(len(planner.tag) for planner in experiment.planners)
    lines = []
    for planner in experiment.planners:
        line = f"{planner.tag:<{width}}  {to_run[planner.tag]:>6} to run"
        if generation.finished:
            line += f", {generation.finished[planner.tag]} finished"
        if generation.queued:
            line += f", {generation.queued[planner.tag]} queued"
        lines.append(line)
    return lines
