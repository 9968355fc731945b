"""Run one planner on one task, and write one result. Exits 0 whatever the status."""

import argparse
import os

from msgspec.structs import replace

from pytest_plannerbench.cli.values import positive, spelled
from pytest_plannerbench.cluster.frozen import frozen_pair
from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.experiment.details import Settings
from pytest_plannerbench.experiment.loading import absolute, load_details, with_shared_patterns
from pytest_plannerbench.experiment.pair import Pair
from pytest_plannerbench.experiment.planner import load_planner
from pytest_plannerbench.experiment.task import TRACKS, Task
from pytest_plannerbench.experiment.units import parse_megabytes, parse_seconds
from pytest_plannerbench.results.sandbox import files_around
from pytest_plannerbench.running.availability import require_planners, with_builds
from pytest_plannerbench.running.resume import Resumer
from pytest_plannerbench.running.run_sources import Reuse
from pytest_plannerbench.running.solve import Solver, lone_task

EXAMPLE = "plannerbench solve --planner-cfg lama.json --domain domain.pddl --problem p01.pddl --results-dir out"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--planner-cfg", "--planner-cfg-file", metavar="FILE", help="the planner file")
    add("--planner", metavar="TAG", help="which planner of the file, if that has a matrix")
    add("--domain", metavar="FILE")
    add("--problem", metavar="FILE")
    add("--job", metavar="DIR", help="instead of those three: take --task-id from this job, which `generate` froze")
    add("--results-dir", "--results-dump-dir", required=True, metavar="DIR", help="where the result goes")
    add("--exp-dir", "--exp-details-dir", metavar="DIR", help="take the limits and settings from this experiment")
    add("--time-limit", type=spelled(parse_seconds), metavar="SECONDS", help="0 for none (default: 1800)")
    add("--memory-limit", type=spelled(parse_megabytes), metavar="MB", help="0 for none (default: 8192)")
    add("--clock", choices=("wall", "cpu"), help="what the time limit limits (default: wall)")
    add("--epsilon", type=positive(float), help="the tolerance for temporal plans (default: 0.001)")
    add("--time-step", type=positive(float), help="judge a PDDL+ plan in steps of this length")
    add("--no-validate", action="store_true", help="count a plan without checking it")
    add("--repetition", type=positive(int), default=1, metavar="K", help="which run this is, and its {seed}")
    add("--errors-dir", "--error-logs-dir", metavar="DIR", help="where a crash's traceback goes")
    add("--run-dir", metavar="DIR", help="the parent of the planner's working directory")
    add("--keep-run-dir", action="store_true", help="keep the working directory")
    add("--skip-existing", action="store_true", help="start no planner if this run is stored already")
    name = parser.add_argument_group("the task's names in the result (default: from its files)").add_argument
    name("--task-id", help="default: <suite>:<domain>:<instance>")
    name("--suite", default="")
    name("--domain-name", "--domainname")
    name("--instance", "--instanceno")
    name("--track", choices=(*TRACKS, ""), type=str.lower)
    name("--ipc", "--ipc-year")


def run(options: argparse.Namespace) -> int:
    pair, settings = _from_job(options) if options.job else _from_files(options)
    settings = _with_flags(settings, options)
    (planner,) = with_builds([pair.planner], settings)
    pair = replace(pair, planner=planner)
    require_planners([planner])
    files = files_around(absolute(options.results_dir), pair.planner.tag, pair.task.task_id, pair.repetition)
    if options.errors_dir:
        files = replace(files, error=absolute(os.path.basename(files.error), absolute(options.errors_dir)))
    if options.run_dir:
        files = replace(files, runs_dir=absolute(options.run_dir))
    solver, stored = Solver(planner, settings), None
    if options.skip_existing:
        resumer = Resumer(files.root, [planner], settings, Reuse(across_tags=False))
        stored = resumer.obtain(pair, files, solver.fingerprint(pair.task))
    result = stored or solver.solve(pair, files, keep_run_dir=options.keep_run_dir)
    cost = "" if result.cost is None else f"cost {result.cost}, "
    usage = f"{cost}{result.timings.total_seconds or 0:.2f} s, {result.metrics.peak_memory_mb or 0:.0f} MB"
    print(f"{result.status} {pair.name} ({usage}) {'was already in' if stored else '->'} {files.result}")
    for line in (
        result.reason,
        result.run.disturbed and f"disturbed: {result.run.disturbed}",
        options.keep_run_dir and f"working directory: {result.run.work_dir}",
    ):
        if line:
            print(f"  {line}")
    return 0


def _from_job(options: argparse.Namespace) -> tuple[Pair, Settings]:
    if options.planner_cfg or options.domain or options.problem or options.exp_dir or not options.task_id:
        raise UserError("--job: goes with --task-id, and replaces --planner-cfg, --domain, --problem and --exp-dir.")
    return frozen_pair(absolute(options.job), options.task_id, options.repetition)


def _from_files(options: argparse.Namespace) -> tuple[Pair, Settings]:
    needed = {"--planner-cfg": options.planner_cfg, "--domain": options.domain, "--problem": options.problem}
    absent = [flag for flag, value in needed.items() if not value]
    if absent:
        raise UserError(f"{' and '.join(absent)} must be given, as in: {EXAMPLE}")
    planner, settings = load_planner(absolute(options.planner_cfg), options.planner), Settings()
    if options.exp_dir:
        details = load_details(options.exp_dir)
        planner, settings = with_shared_patterns(planner, details), details.cfgs
    return Pair(planner, _task(options), options.repetition), settings


def _task(options: argparse.Namespace) -> Task:
    task = lone_task(absolute(options.domain), absolute(options.problem))
    domain, instance = options.domain_name or task.domain, options.instance or task.instance
    return replace(
        task,
        task_id=options.task_id or ":".join(filter(None, (options.suite, domain, instance))),
        suite=options.suite,
        domain=domain,
        instance=instance,
        track=options.track or task.track,
        ipc=None if options.ipc in ("", "None") else options.ipc,
    )


def _with_flags(settings: Settings, options: argparse.Namespace) -> Settings:
    given = {
        "timelimit": options.time_limit,
        "memorylimit": options.memory_limit,
        "clock": options.clock,
        "epsilon": options.epsilon,
        "time_step": options.time_step,
        "validate_plans": False if options.no_validate else None,
    }
    return replace(settings, **{name: value for name, value in given.items() if value is not None})
