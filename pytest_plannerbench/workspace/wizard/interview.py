"""The wizard's questions. A flag gives the answer that Enter takes; without one, the experiment's own setting does."""

import argparse
import os
import re
import shlex
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from pytest_plannerbench.common.errors import UserError, suggest
from pytest_plannerbench.experiment.config_file import fold, read_config
from pytest_plannerbench.experiment.details import TaskSettings
from pytest_plannerbench.experiment.loading import DETAILS_FILE, absolute, load_details, load_planners
from pytest_plannerbench.experiment.task import PDDL_TRACKS, TRACKS
from pytest_plannerbench.experiment.units import parse_seconds, parse_typed_megabytes
from pytest_plannerbench.workspace.shipped import menu
from pytest_plannerbench.workspace.wizard import configurations

T = TypeVar("T")

# Enter keeps a setting, so clearing one needs a word.
_NOTHING = "-"


class Places(NamedTuple):
    """The folders that the wizard reads (`template`) and fills (the others)."""

    template: Path
    venv: Path
    tasks: Path
    experiment: Path
    sandbox: Path


class Answers(NamedTuple):
    """All that the user has chosen. The limits are as typed."""

    places: Places
    time_limit: str
    memory_limit: str
    tracks: list[str]
    max_instances: int
    partition: str | None
    account: str | None
    qos: str | None
    max_parallel: int
    # As arguments of `pip install`.
    packages: list[str]


class _Asker:
    """Asks a question until the answer parses. Without a terminal it takes the flag, or else the default."""

    def __init__(self, options: argparse.Namespace) -> None:
        self._options = options
        self.interactive = not options.yes and sys.stdin is not None and sys.stdin.isatty()

    def __call__(self, question: str, flag: str, otherwise: object, parse: Callable[[str], T]) -> T:
        given = getattr(self._options, flag.removeprefix("--").replace("-", "_"))
        default = str(otherwise if given is None else given)
        while True:
            typed = _read(f"{question} [{default}]: ") if self.interactive else ""
            try:
                return parse(typed or default)
            except (ValueError, UserError) as error:
                if not self.interactive:
                    raise UserError(f"{flag}: {error}") from error
                print(f"  {error}")


def _read(prompt: str) -> str:
    try:
        return input(prompt).strip()
    except EOFError:
        print()
        raise UserError("the input ended before the last question, so nothing was set up. --yes asks none.") from None


def interview(options: argparse.Namespace) -> Answers:
    """Ask every question, and change nothing on disk."""
    ask = _Asker(options)
    places = _places(ask, options)
    start = places.experiment if (places.experiment / DETAILS_FILE).is_file() else places.template
    details = load_details(start)
    time_limit, memory_limit = _limits_as_written(start)
    slurm = details.cfgs.slurm
    tasks = details.tasks
    unset = f"('{_NOTHING}' for the site's default)"
    return Answers(
        places,
        ask("Per-task time limit (as 30m or 00:30:00)", "--time-limit", time_limit, _time_limit),
        ask("Per-task memory limit (as 8GB)", "--memory-limit", memory_limit, _memory_limit),
        ask("Tracks", "--tracks", " ".join(_default_tracks(tasks)), _tracks),
        ask("Instances per domain (0 for all)", "--max-instances", max(tasks.max_instances_per_domain, 0), _count),
        ask(f"Slurm partition {unset}", "--partition", slurm.partition or "", _name),
        ask(f"Slurm account {unset}", "--account", slurm.account or "", _name),
        ask(f"Slurm QOS {unset}", "--qos", slurm.qos or "", _name),
        ask("Jobs of an array that run at once (0 for any)", "--max-parallel", slurm.max_parallel_jobs, _count),
        ask("Extra Python packages (names or directories)", "--packages", "", pip_arguments),
    )


def _places(ask: _Asker, options: argparse.Namespace) -> Places:
    if options.config:
        template = configurations.find(options.config)
    else:
        if ask.interactive:
            print(f"Enter takes the value in brackets.\n\n{menu()}\n")
        template = ask("Experiment configuration", "--config", configurations.DEFAULT, configurations.find)
    load_details(template)
    load_planners(template)
    work = ask("Work directory (virtualenv, tasks, results)", "--work-dir", options.default_work_dir, _folder)
    experiment = _folder(options.exp_dir or str(work / "experiments" / template.name))
    if experiment.resolve() == template.resolve():
        raise UserError(f"{experiment}: is the configuration itself, which is never changed. Give another --exp-dir.")
    earlier_sandbox = load_details(experiment).cfgs.sandbox_dir if (experiment / DETAILS_FILE).is_file() else None
    return Places(
        template=template,
        venv=_folder(options.venv_dir or str(work / "venv")),
        tasks=_folder(options.tasks_dir or str(work / "benchmark-tasks")),
        experiment=experiment,
        sandbox=_folder(options.sandbox_dir or earlier_sandbox or str(work / "sandbox" / template.name)),
    )


def _folder(text: str) -> Path:
    path = Path(absolute(text))
    if path.exists() and not path.is_dir():
        raise UserError(f"{path} is a file. Name a folder.")
    return path


def _limits_as_written(experiment: Path) -> tuple[object, object]:
    def section(values: Any) -> dict[str, Any]:
        return {fold(key): value for key, value in (values or {}).items()}

    cfgs = section(section(read_config(experiment / DETAILS_FILE)).get("cfgs"))
    return cfgs.get("timelimit") or "00:30:00", cfgs.get("memorylimit") or "8GB"


def _time_limit(text: str) -> str:
    if not parse_seconds(text):
        raise ValueError("give a time above zero.")
    return text


def _memory_limit(text: str) -> str:
    if not parse_typed_megabytes(text):
        raise ValueError("give an amount above zero.")
    return text


def _default_tracks(tasks: TaskSettings) -> tuple[str, ...]:
    """The experiment's tracks. Few planners read HDDL, so those benchmarks are cloned only on request."""
    if tasks.tracks:
        return tasks.tracks
    if tasks.dirs:
        return TRACKS
    return PDDL_TRACKS


def _tracks(text: str) -> list[str]:
    words = text.lower().replace(",", " ").split()
    for word in words or [""]:
        if word not in TRACKS:
            raise ValueError(f"there is no track '{word}'. {suggest(word, TRACKS)}")
    return [track for track in TRACKS if track in words]


def _count(text: str) -> int:
    if not (text.strip() or "0").isdecimal():
        raise ValueError(f"'{text}' is not a whole number of 0 or more.")
    return int(text.strip() or 0)


def _name(text: str) -> str | None:
    return None if text.strip() in ("", _NOTHING) else text.strip()


def pip_arguments(text: str) -> list[str]:
    """The packages that the user typed, as arguments of `pip install`. A directory is installed editable."""
    arguments: list[str] = []
    for word in _package_words(text):
        path = absolute(word)
        is_local = os.path.exists(path)
        if not is_local and word.startswith(("/", "./", "../", "~")) and not word.endswith("]"):
            raise ValueError(f"there is no {path}. Mend the path, and put it in quotes if it has spaces.")
        if os.path.isdir(path) and arguments[-1:] not in (["-e"], ["--editable"]):
            arguments.append("-e")
        arguments.append(path if is_local else word)
    return arguments


def _package_words(text: str) -> list[str]:
    """The text split at spaces and commas, but not within a path that exists, `a>=1,<2` or `a[b,c]`."""
    if text and os.path.isdir(absolute(text)):
        return [text]
    words = []
    for chunk in shlex.split(text):
        if os.path.exists(absolute(chunk)):
            words.append(chunk)
        else:
            words += re.split(r",(?![<>=!~][\d=]|[^[]*])", chunk)
    return [word for word in words if word]
