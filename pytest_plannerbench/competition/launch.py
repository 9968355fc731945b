"""How a submission is started: in its copy of the harness, with nothing that points back to the competition."""

import glob
import os
import re
import signal
import zlib
from collections.abc import Mapping
from pathlib import Path

from msgspec.structs import replace

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.competition.allowed import is_allowed
from pytest_plannerbench.competition.definition import CONFIG_FILE, Case, CompetitionConfig
from pytest_plannerbench.competition.placeholders import filled_planner, names_in, texts_of
from pytest_plannerbench.experiment.planner import Claim, Planner
from pytest_plannerbench.running.backends.command import CommandBackend
from pytest_plannerbench.running.program import MissingPlanner, own_env, planner_env

# All that a submission inherits. Anything else may hold the competition's path, or the organiser's secrets.
_INHERITED = (
    *("PATH", "HOME", "USER", "LOGNAME", "LANG", "LANGUAGE", "LC_ALL", "LC_CTYPE", "TZ", "LD_LIBRARY_PATH"),
    *("PYTHONPATH", "PYTHONHOME", "VIRTUAL_ENV", "CONDA_PREFIX", "JAVA_HOME", "CLASSPATH"),
)
_SET_BY_SUPERVISOR = ("TMPDIR", "PWD", "JAVA_TOOL_OPTIONS")
_START_IN = ("/bin/sh", "-c", 'cd "$0" && unset OLDPWD && exec "$@"')
# A sweep reads these as "stopped from outside" and runs the pair again. A submission's `exit(-1)` is its own crash.
_SIGNAL_CODES: dict[str, Claim] = {
    str(code): "ERROR"
    for number in (signal.SIGTERM, signal.SIGKILL, signal.SIGINT, signal.SIGHUP)
    for code in (-number, 128 + number, 256 - number)
}


def placed_planner(case: Case, harness: Path, paths: Mapping[str, str]) -> Planner:
    """The case's planner, with relative paths that start from `harness`."""
    filled = filled_planner(case, {**paths, "harness": str(harness)})
    return replace(filled, config_file=str(harness / CONFIG_FILE))


def within_harness(argument: str, placed: Planner) -> str | None:
    """The argument as a path within the harness, if it can be one."""
    path = Path(os.path.normpath(os.path.join(placed.config_dir, argument)))
    return path.relative_to(placed.config_dir).as_posix() if path.is_relative_to(placed.config_dir) else None


def submitted_program(competition: CompetitionConfig, placed: Planner) -> str | None:
    """The program's path within the harness, if submissions bring it themselves."""
    name = within_harness(placed.command[0], placed) if os.sep in placed.command[0] else None
    return name if name and is_allowed(name, competition.allow) else None


def find_program(competition: CompetitionConfig, placed: Planner) -> str:
    """The path of the program that the command starts."""
    name = submitted_program(competition, placed)
    if name:
        return os.path.join(placed.config_dir, name)
    try:
        return CommandBackend(placed).launcher()[0]
    except MissingPlanner as error:
        problem = str(error).removeprefix(f"{placed.config_file}: ")
        raise UserError(f"{competition.config_file}: planner.command: {problem}") from error


def plan_globs(case: Case, placed: Planner) -> tuple[str, ...]:
    """Where a run's plans are looked for. Relative globs are made to start from the harness, where it runs."""
    globs = placed.plan_files
    if not globs and case.task and "plan" not in names_in(texts_of(case.planner, case.values)):
        globs = ("plan", "plan.[0-9]*")
    folder = glob.escape(placed.config_dir)
    return tuple(each if each.startswith("{plan}") else os.path.join(folder, each) for each in globs)


def launcher(competition: CompetitionConfig, case: Case, placed: Planner, scratch: Path) -> Planner:
    """What the supervisor is to run. Each of the wrappers becomes the next, so none stays behind."""
    env = _inherited(competition) | {"PYTHONHASHSEED": _hash_seed(case)} | own_env(placed)
    unset = []
    for name in os.environ:
        if name not in env and name not in _SET_BY_SUPERVISOR:
            unset += ["-u", name]
    start = (*_START_IN, placed.config_dir, find_program(competition, placed))
    return replace(
        placed,
        tag="submission",
        config_file=str(scratch / CONFIG_FILE),
        command=("/usr/bin/env", *unset, *start, *placed.command[1:]),
        env={"JAVA_TOOL_OPTIONS": ""} | env,
        plan_files=plan_globs(case, placed),
        exit_codes=_SIGNAL_CODES | placed.exit_codes,
    )


def _hash_seed(case: Case) -> str:
    """The case's seed as `PYTHONHASHSEED`, so that equal submissions go through their sets in the same order."""
    seed = str(case.values.get("seed", 1))
    if re.fullmatch(r"[0-9]{1,10}", seed) and int(seed) < 2**32:
        return seed
    # Python would not start with any other value.
    return str(zlib.crc32(seed.encode(errors="backslashreplace")))


def _inherited(competition: CompetitionConfig) -> dict[str, str]:
    """The variables that a submission inherits, without the entries that lie in the competition."""
    ours = planner_env(Planner("nobody"))
    kept = {}
    for name in _INHERITED:
        entries = ours.get(name, "").split(os.pathsep)
        value = os.pathsep.join(entry for entry in entries if not points_into(competition, entry))
        if value:
            kept[name] = value
    return kept


def points_into(competition: CompetitionConfig, path: str) -> bool:
    """Whether an absolute path lies in the competition's directory, as it is written or once links are followed."""
    if not os.path.isabs(path):
        return False
    as_written = Path(os.path.abspath(path)).is_relative_to(os.path.abspath(competition.directory))
    return as_written or Path(os.path.realpath(path)).is_relative_to(os.path.realpath(competition.directory))
