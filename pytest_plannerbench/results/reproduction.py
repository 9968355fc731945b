"""The command that runs a pair again."""

import os
import shlex

from pytest_plannerbench.experiment.details import Settings
from pytest_plannerbench.experiment.pair import Pair


def reproduction(pair: Pair, settings: Settings) -> str:
    """A command that runs the pair again, leaving the sandbox as it is and the working directory to look at."""
    command = ["plannerbench", "solve", *pair_options(pair, settings)]
    if not settings.validate_plans:
        command.append("--no-validate")
    return shlex.join([*command, "--results-dir", "reproduced", "--keep-run-dir"])


def pair_options(pair: Pair, settings: Settings) -> list[str]:
    """The options of `solve` that name the planner, the task and the limits."""
    planner = pair.planner
    options = ["--planner-cfg", near(planner.config_file)]
    if planner.matrix:
        options += ["--planner", planner.tag]
    options += ["--domain", near(pair.task.domain_file), "--problem", near(pair.task.problem_file)]
    options += ["--time-limit", f"{settings.timelimit:.12g}", "--memory-limit", str(settings.memorylimit)]
    if settings.clock != "wall":
        options += ["--clock", settings.clock]
    if settings.epsilon != Settings().epsilon:
        options += ["--epsilon", str(settings.epsilon)]
    if settings.time_step:
        options += ["--time-step", str(settings.time_step)]
    if pair.repetition > 1:
        options += ["--repetition", str(pair.repetition)]
    return options


def near(path: str) -> str:
    """The path from the working directory if it lies below that, and otherwise as it is."""
    relative = os.path.relpath(path or os.curdir)
    return path if relative.startswith("..") else relative
