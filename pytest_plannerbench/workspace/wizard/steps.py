"""What the wizard does with its answers. Each step keeps what an earlier run has made."""

import argparse
import shlex
import sys
from pathlib import Path

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.common.git import origin_of
from pytest_plannerbench.experiment.loading import load_details, load_planners
from pytest_plannerbench.running.packages import EnginePackage
from pytest_plannerbench.workspace.repositories import BY_TRACK, Repository, fetch, git_url
from pytest_plannerbench.workspace.wizard import working_copy
from pytest_plannerbench.workspace.wizard.environment import Environment
from pytest_plannerbench.workspace.wizard.interview import Answers, Places, interview
from pytest_plannerbench.workspace.wizard.requirements import own_requirement, package_for, packages_in


def set_up(options: argparse.Namespace) -> int:
    """Ask, install, clone and generate. Returns the exit code."""
    extras = packages_in(options.extras)
    mirrors = {track: getattr(options, f"{track}_repo") for track in BY_TRACK}
    urls = {track: git_url(url) for track, url in mirrors.items() if url}
    answers = interview(options)
    places = answers.places

    _say(f"Experiment {places.experiment}, from {places.template}")
    warning = working_copy.mixing_warning(places)
    if warning:
        _warn(warning)
    working_copy.copy_template(places)
    # Before the steps that can fail, so that the next attempt starts from these answers.
    working_copy.write_answers(answers)
    environment = _without_installing(answers, extras) if options.skip_install else _install(answers, extras)
    left_out = _leave_out_unavailable(environment, places)
    if load_details(places.template).tasks.dirs:
        if urls or options.tasks_dir:
            _warn(f"{places.template} names its own tasks, so --tasks-dir and the mirrors have no effect.")
    else:
        clones = _clones(answers, urls, options.skip_fetch)
        if clones:
            working_copy.write_suites(places.experiment, clones)
    _warn_of_idle_tracks(answers)

    _say("Generating the jobs")
    arguments = [f"--exp-dir={places.experiment}", "--skip-existing"]
    if options.per_task_scripts:
        arguments.append("--per-task-scripts")
    status = environment.generate(*arguments)
    if status:
        return status
    print(_next_steps(environment, places, arguments, left_out))
    return 0


def _warn_of_idle_tracks(answers: Answers) -> None:
    experiment = answers.places.experiment
    planners = load_planners(experiment)
    idle = [track for track in answers.tracks if not any(planner.runs(track) for planner in planners)]
    if idle:
        _warn(f"no planner runs the {' or '.join(idle)} track. Add one to {experiment / 'planners'}.")


def _without_installing(answers: Answers, extras: list[EnginePackage]) -> Environment:
    if answers.packages or extras:
        _warn("--skip-install also skips --packages and --extras.")
    environment = Environment(answers.places.venv)
    if environment.has("pytest_plannerbench"):
        return environment
    _warn(f"{answers.places.venv} does not have pytest-plannerbench, so the jobs will use {sys.executable}.")
    return Environment(None)


def _install(answers: Answers, extras: list[EnginePackage]) -> Environment:
    environment = Environment(answers.places.venv)
    _say(f"Virtualenv {environment.venv}")
    if not environment.has("pytest_plannerbench"):
        if not environment.has("pip"):
            environment.create()
        _say("Installing pytest-plannerbench")
        environment.install(own_requirement())
    # These come first: a checkout of an engine makes its release unnecessary.
    if answers.packages:
        _say(f"Installing {shlex.join(answers.packages)}")
        environment.install(answers.packages)
    named = filter(None, map(package_for, load_planners(answers.places.experiment)))
    for package in dict.fromkeys([*named, *extras]):
        if not environment.has(*package.modules):
            _say(f"Installing {shlex.join(package.requirements)}")
            try:
                environment.install(package.requirements)
            except UserError as error:
                _warn(f"{error}\nGoing on without it.")
    return environment


def _leave_out_unavailable(environment: Environment, places: Places) -> list[str]:
    """Set aside the planner files that cannot run, and return their stems."""
    _say("Checking the planners")
    problems = environment.problems(places.experiment)
    unavailable = {file: problem for file, problem in problems.items() if problem}
    if len(unavailable) == len(problems):
        raise UserError("\n".join(["none of the planners can run:", *unavailable.values()]))
    for file, problem in unavailable.items():
        _warn(f"{problem}\nGoing on without this planner.")
        working_copy.set_aside(file, places.experiment)
    return [Path(file).stem for file in unavailable]


def _clones(answers: Answers, urls: dict[str, str], skip_fetch: bool) -> dict[str, Path]:
    """Fetch each track's benchmarks, and return the folders that are there, by track."""
    folders = {track: answers.places.tasks / BY_TRACK[track].label for track in answers.tracks}
    for track, folder in folders.items():
        if not skip_fetch:
            _say(f"Fetching {folder.name}")
            # A clone that an earlier run made from a mirror stays, without that flag being repeated.
            url = urls.get(track) or origin_of(folder) or BY_TRACK[track].url
            print(f"    {fetch(Repository(folder.name, url), folder.parent)}")
        elif not folder.is_dir():
            _warn(f"there is no {folder}, and --skip-fetch keeps it from being cloned.")
    present = {track: folder for track, folder in folders.items() if folder.is_dir()}
    if not present and not load_details(answers.places.experiment).tasks.dirs:
        raise UserError(f"{answers.places.tasks}: has no benchmarks. Drop --skip-fetch, or give another --tasks-dir.")
    return present


def _next_steps(environment: Environment, places: Places, generated_with: list[str], left_out: list[str]) -> str:
    sandbox = shlex.quote(str(places.sandbox))
    venv = [f"--venv-dir={environment.venv}"] if environment.venv else []
    lines = [
        "",
        "Once it runs:",
        f"  watch it        {environment.command} status --sandbox-dir {sandbox}",
        f"  see the tables  {environment.command} analyze --sandbox-dir {sandbox} --per-domain",
        f"  resume it       {environment.command} generate {shlex.join([*generated_with, *venv])}",
        "                  and submit again",
    ]
    if left_out:
        lines += [
            "",
            f"Left out, as they cannot run here: {', '.join(left_out)}.",
            f"Their files are in {places.experiment / working_copy.SET_ASIDE}. The next setup tries them again.",
        ]
    submit = shlex.quote(str(places.sandbox / "slurm" / "submit_all.sh"))
    return "\n".join(
        [*lines, "", "Start the sweep, with one sbatch for each array and one for the report:", f"  bash {submit}"]
    )


def _say(text: str) -> None:
    print(f"==> {text}", flush=True)


def _warn(text: str) -> None:
    print(f"warning: {text}", file=sys.stderr, flush=True)
