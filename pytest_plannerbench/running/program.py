"""From a planner file to the command line and environment that start it."""

import codecs
import glob
import os
import re
import shutil
import sys
from collections.abc import Iterable, Mapping

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.common.files import shown
from pytest_plannerbench.experiment.details import Limits
from pytest_plannerbench.experiment.paths import expanded
from pytest_plannerbench.experiment.planner import Planner
from pytest_plannerbench.running.packages import is_installed_copy

_PLACEHOLDER = re.compile(r"\{([a-z-]+)\}")
_INTERPRETER = re.compile(rb"#![ \t]*(?P<path>/\S*)(?:(?<=/env)[ \t]+\w\S*)?(?P<carriage_return>\r)?")
# Stands for "no limit" towards a planner that must be given a number.
UNLIMITED = 10**8
# What the JVM needs beside its heap.
_JVM_OVERHEAD_MB = 96
# Python refuses to start with a higher or a negative one.
_HASH_SEEDS = 2**32


class MissingPlanner(UserError):
    """A planner cannot run on this machine. The message begins with its file's name."""

    def __init__(self, planner: Planner, problem: str) -> None:
        super().__init__(f"{planner.config_file}: {problem}")


def fill(text: str, values: Mapping[str, str]) -> str:
    """Put values for placeholders. Braces that name no value stay as they are, and so do braces within a value."""
    return _PLACEHOLDER.sub(lambda found: values.get(found[1], found[0]), text)


def run_values(planner: Planner, limits: Limits, seed: int) -> dict[str, str]:
    """What the placeholders of a planner's file stand for, apart from the task and the plan."""
    seconds = limits.time_seconds or UNLIMITED
    return {
        "time-limit": str(int(seconds) if seconds == int(seconds) else seconds),
        "memory-limit": str(limits.memory_mb or UNLIMITED),
        "seed": str(seed),
        **planner.places,
    }


def anchored(argument: str, config_dir: str) -> str:
    """An argument that names a file beside the planner's, as a whole path: the planner starts in an empty folder."""
    looks_like_one = ("." in argument or "/" in argument) and not os.path.isabs(argument)
    if not looks_like_one:
        return argument
    is_expanded = argument.startswith(("~/", "$"))
    path = expanded(argument, config_dir) if is_expanded else os.path.join(config_dir, argument)
    return os.path.abspath(path) if os.path.isfile(path) else argument


def find_java(planner: Planner) -> str:
    java = shutil.which("java", path=planner_env(planner).get("PATH"))
    if java:
        return os.path.abspath(java)
    raise MissingPlanner(
        planner,
        f"{planner.engine_name} needs Java 17 or later, and there is no `java` on the PATH. "
        "Run `sudo apt install default-jre-headless`, or load your cluster's Java module.",
    )


def program_on_path(planner: Planner, name: str) -> str | None:
    """The program of this name on the PATH, in the virtualenv (active or not), or beside the planner file."""
    folders = [planner_env(planner).get("PATH", os.defpath), os.path.dirname(sys.executable), planner.config_dir]
    found = shutil.which(name, path=os.pathsep.join(folders))
    return os.path.abspath(found) if found else None


def find_program(planner: Planner, typed: str) -> str:
    """The whole path of a program that the planner file names. Raises `MissingPlanner` if there is none."""
    name = fill(typed, planner.places)
    beside = expanded(name, planner.config_dir)
    is_path = os.sep in name or name.startswith(("$", "~"))
    found = program_on_path(planner, beside if is_path else name)
    if found:
        return found
    if os.path.isfile(beside):
        raise MissingPlanner(
            planner, f"{beside} is not executable. Run `chmod +x` on it, or name its interpreter first."
        )
    if " {" in name:
        raise MissingPlanner(planner, f"'{typed}' is taken for one program. Make each argument an item of the list.")
    place = f"there is no {beside}" if is_path else "it is not on the PATH"
    raise MissingPlanner(planner, f"cannot find the program '{typed}': {place}. Install or build it, or mend the path.")


def first_line_fault(program: str) -> str | None:
    """Why a script would not start. The system only says that there is no such file, and names the script."""
    if not os.access(program, os.R_OK):
        return None  # a binary may be run without being read
    with open(program, "rb") as file:
        line = file.readline(256)
    if line.startswith((codecs.BOM_UTF8 + b"#!", codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return f"{program} cannot start, as it begins with a byte order mark. Save it as UTF-8 without one."
    found = _INTERPRETER.match(line)
    if not found:
        return None
    if found["carriage_return"]:
        return f"{program} cannot start, as it has Windows line ends. Save it with LF instead of CRLF."
    if not os.path.exists(found["path"]):
        return f"{program} cannot start, as there is no {shown(os.fsdecode(found['path']))}. Mend its #! line."
    return None


def own_env(planner: Planner, values: Mapping[str, str] | None = None) -> dict[str, str]:
    """The planner file's variables. Relative entries of search paths start from its folder."""
    values = values or planner.places
    filled = {name: fill(value, values) for name, value in planner.env.items()}
    return {name: _absolute_entries(name, value, planner.config_dir) for name, value in filled.items()}


def planner_env(planner: Planner, values: Mapping[str, str] | None = None) -> dict[str, str]:
    """The planner's whole environment. With a seed among the values, Python's hashing is made to follow it."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
    if "PYTHONPATH" in inherited:
        inherited["PYTHONPATH"] = _absolute_entries("PYTHONPATH", inherited["PYTHONPATH"], ".")
    if values and "seed" in values:
        inherited["PYTHONHASHSEED"] = str(int(values["seed"]) % _HASH_SEEDS)
    return inherited | own_env(planner, values)


def python_path(planner: Planner) -> list[str]:
    """The folders in which the planner's Python looks for a module first."""
    return [folder for folder in planner_env(planner).get("PYTHONPATH", "").split(os.pathsep) if folder]


def _absolute_entries(name: str, value: str, start: str) -> str:
    if name not in ("PATH", "PYTHONPATH", "LD_LIBRARY_PATH", "CLASSPATH"):
        return value
    return os.pathsep.join(expanded(entry, start) for entry in value.split(os.pathsep) if entry)


def java_options(limits: Limits, megabytes_beside: int) -> str:
    """Options that fit a JVM's heap within the limit, for it would size that by the machine. -Xmx still wins."""
    options = "-XX:+IgnoreUnrecognizedVMOptions -XX:-UsePerfData"  # or a killed JVM leaves a file in /tmp
    if not limits.memory_mb:
        return options
    free = limits.memory_mb - megabytes_beside
    heap = max(32, min(free - _JVM_OVERHEAD_MB, int(free * 0.9)))
    return f"{options} -XX:MaxRAM={heap}m -XX:MinRAMPercentage=100 -XX:MaxRAMPercentage=100"


def files_matching(folder: str, patterns: Iterable[str]) -> list[str]:
    """The files that these globs match, starting from the folder, in a fixed order."""
    found: set[str] = set()
    for pattern in patterns:
        found.update(os.path.join(folder, name) for name in glob.glob(pattern, root_dir=folder, recursive=True))
    return sorted(filter(os.path.isfile, found))


def source_files(path: str) -> list[str]:
    """The code of a Python module or package. Where pip put it there, its version stands for what is compiled."""
    if os.path.isfile(path):
        return [path]
    found = files_matching(path, ["**/*"])
    if is_installed_copy(path):
        return [file for file in found if file.endswith(".py")]
    return [file for file in found if file.endswith((".py", ".so", ".jar")) or os.access(file, os.X_OK)]
