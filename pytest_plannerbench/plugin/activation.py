"""Decides, before pytest has parsed its command line, whether an experiment is asked for."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import pytest

from pytest_plannerbench.plugin.options import EXPERIMENT_OPTIONS, destination


class Kind(NamedTuple):
    """A kind of experiment, known by a file in its directory."""

    file: str
    # Holds what node ids name.
    groups_folder: str
    study: str


KINDS = (
    Kind("exp-details.json", "planners", "sweep:Sweep"),
    Kind("competition.json", "submissions", "competition:Competition"),
    Kind("modelling.json", "answers", "modelling:Modelling"),
    # A generated job's frozen copy of a sweep.
    Kind("tasks.json", "planners", "sweep:Sweep"),
)


_ONLY_FOR_SWEEPS = ("--baseline", "--update-baseline", "--reuse", "--reuse-from", "--until-decided")
_INI_FILES = ("pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg")


class Target(NamedTuple):
    """The experiment that a command line asks for."""

    directory: Path
    # None if the directory is no experiment, which is reported once pytest can show an error.
    kind: Kind | None
    # Paths and node ids from the command line.
    selectors: list[str]

    def conftest_folders(self) -> list[Path]:
        """pytest loads each `conftest.py` from these upwards."""
        directory = self.directory
        if self.kind is None:
            return [directory]
        if self.kind.file == "tasks.json" and (directory / "experiment").is_dir():
            directory = (directory / "experiment").resolve()
        groups = directory / self.kind.groups_folder
        # pytest also looks into test*/ below each, and a submission may be called that.
        return [groups if groups.is_dir() and groups.name != "submissions" else directory]


def find_target(config: pytest.Config, parser: pytest.Parser, args: list[str]) -> Target | None:
    """The experiment that --exp-dir, a path or the ini file names; None in a session that is about other tests."""
    known, start = config.known_args_namespace, config.invocation_params.dir
    paths = list(known.file_or_dir)
    others = list(_without_our_options(args))
    if others != args:
        # Not being registered yet, `--shard 1/2` has had its value taken for a path.
        paths = list(parser.parse_known_args(others).file_or_dir)
    given = getattr(known, destination("--exp-dir"))
    if given:
        return _target(start / os.path.expanduser(given), paths)
    places = [start / path.partition("::")[0] for path in paths]
    for place in places:
        directory = _experiment_around(Path(os.path.abspath(place)))
        if directory:
            return _target(directory, paths)
    configured = config.getini("exp_dir")
    # What is no existing path may be the value of an option that a conftest.py has yet to add.
    if configured and not any(place.exists() for place in places):
        ini_folder = config.inipath.parent if config.inipath else start
        return _target(ini_folder / os.path.expanduser(configured), paths)
    return None


def with_variant(target: Target, config: pytest.Config) -> Target:
    """Once the options are parsed: with --baseline or --until-decided, a sweep is run by one of its subclasses."""
    if target.kind is None:
        return target
    for flag in _ONLY_FOR_SWEEPS if target.kind.study != "sweep:Sweep" else ():
        if config.getoption(flag) not in (None, False):
            lacks = "has a baseline" if "baseline" in flag else f"takes {flag}"
            raise pytest.UsageError(f"{target.directory / target.kind.file}: only a sweep {lacks}. Drop the option.")
    baseline, update = config.getoption("--baseline"), config.getoption("--update-baseline")
    if (update or baseline is not None) and not baseline:
        raise pytest.UsageError("no baseline file is named. Write it as in --baseline=baseline.json.")
    if config.getoption("--until-decided") is not None:
        study = "until_decided:DecidingSweep"
    elif baseline:
        study = "gate:RecordingSweep" if update else "gate:GatedSweep"
    else:
        return target
    return target._replace(kind=target.kind._replace(study=study))


def joined_if_misread(config: pytest.Config) -> list[str] | None:
    """The command line with our options joined to their values, if pytest has missed its ini file for one of them.

    pytest looks for that file before it knows our options, and so from the folder in `--sandbox-dir ../existing`.
    """
    typed = list(config.invocation_params.args)
    joined: list[str] = []
    for argument in typed:
        if joined and "metavar" in EXPERIMENT_OPTIONS.get(joined[-1], {}):
            joined[-1] += f"={argument}"
        else:
            joined.append(argument)
    if joined == typed or config.getini("exp_dir"):
        return None
    start = config.invocation_params.dir
    files = [folder / name for folder in (start, *start.parents) for name in _INI_FILES]
    texts = [file.read_bytes() for file in files if os.access(file, os.R_OK) and file.is_file()]
    return joined if any(re.search(rb"^\s*exp_dir\s*[=:]", text, re.MULTILINE) for text in texts) else None


def _without_our_options(args: list[str]) -> Iterator[str]:
    rest = iter(args)
    for argument in rest:
        flag = argument.partition("=")[0]
        if flag not in EXPERIMENT_OPTIONS:
            yield argument
        elif flag == argument and "metavar" in EXPERIMENT_OPTIONS[flag]:
            next(rest, None)


def _target(path: Path, selectors: list[str]) -> Target:
    directory = Path(os.path.abspath(path))
    if directory.is_file() and any(directory.name == kind.file for kind in KINDS):
        directory = directory.parent
    return Target(directory, next((kind for kind in KINDS if (directory / kind.file).is_file()), None), selectors)


def _experiment_around(path: Path) -> Path | None:
    if path.suffix == ".py":
        return None
    for folder in (path, path.parent):
        if any(folder.name == kind.groups_folder and (folder.parent / kind.file).is_file() for kind in KINDS[:-1]):
            return folder.parent
    return None
