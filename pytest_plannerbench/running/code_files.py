"""Follows a command line to the code that it runs: through wrappers, into Python modules, and to shared libraries."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Mapping
from typing import NamedTuple

from pytest_plannerbench.experiment.planner import Planner
from pytest_plannerbench.running.libraries import libraries_of
from pytest_plannerbench.running.packages import is_installed_copy, is_installed_from_source
from pytest_plannerbench.running.program import MissingPlanner, files_matching, own_env, planner_env, source_files

# Programs that only start another, each with its options that take a value and the number of its own operands.
_WRAPPERS = {
    "chrt": ((), 1),
    "env": (("-u", "--unset", "-C", "--chdir"), 0),
    "ionice": (("-c", "--class", "-n", "--classdata"), 0),
    "nice": (("-n", "--adjustment"), 0),
    "nohup": ((), 0),
    "setsid": ((), 0),
    "stdbuf": (("-i", "-o", "-e"), 0),
    "taskset": ((), 1),
    "time": (("-f", "--format", "-o", "--output"), 0),
    "timeout": (("-s", "--signal", "-k", "--kill-after"), 1),
}
_SHELLS = ("sh", "bash", "dash", "zsh", "ksh", "csh", "tcsh", "fish")
# These find the program by means of their own.
_LAUNCHERS = (
    *("apptainer", "singularity", "docker", "podman", "conda", "micromamba", "uv", "uvx", "poetry", "pixi", "pipx"),
    *("cargo", "make", "mvn", "gradle", "xargs", "sudo", "unshare", "bwrap", "firejail", "systemd-run", "flock"),
    *("numactl", "prlimit", "setarch", "runlim", "runsolver", "runexec", "mpirun", "mpiexec", "srun"),
    *("valgrind", "perf", "strace", "gdb"),
)
_OTHER_INTERPRETERS = ("perl", "ruby", "node", "julia", "lua")
_PYTHON = re.compile(r"(python|pypy)[\d.]*")
# Modules that only run another module or a script.
_PYTHON_WRAPPERS = ("cProfile", "profile", "pdb", "trace")
_IMPORT = re.compile(r"(?:^|[;:])[ \t]*(?:from[ \t]+(\w+)[\w.]*[ \t]+import|import[ \t]+([\w., \t]+))", re.MULTILINE)
# Python code with any of these reaches further code in a way that cannot be followed.
_DETOUR = re.compile(
    r"\b(subprocess|os\.(exec|system|spawn|posix_spawn|popen)\w*|sys\.path|runpy|import_module|ctypes)\b"
)
_DATA_SUFFIXES = (".json", ".yaml", ".yml", ".toml", ".ini", ".txt", ".lp", ".pt", ".pkl", ".npy", ".npz", ".onnx")
_MOST_MODULES = 200
# Run by the planner's own Python, which alone knows its editable installs. It imports none of the modules.
_LOCATE = """
import importlib.util, sys
sys.path[:] = sys.argv[1:2] + [entry for entry in sys.path if entry]
for name in sys.argv[2:]:
    spec = None if name in sys.modules else importlib.util.find_spec(name)
    for place in (spec.submodule_search_locations or [spec.origin]) if spec else []:
        print(name, place)
"""


class Followed(NamedTuple):
    files: list[str]
    # What kept the real program from being found, such as "a shell line".
    obstacle: str | None = None


def follow(planner: Planner, argv: list[str]) -> Followed:
    """The files of the program behind this command line, whose first word is a whole path."""
    own = own_env(planner)
    env = planner_env(planner)
    while os.path.basename(argv[0]) in _WRAPPERS:
        argv = _unwrapped(argv, own)
        env |= own
        program = shutil.which(argv[0], path=env.get("PATH")) if argv else None
        if program is None:
            return Followed([], "a wrapper")
        argv[0] = os.path.abspath(program)
    followed = _follow_program(planner, argv, env, own.get("LD_LIBRARY_PATH", ""))
    return followed._replace(files=list(dict.fromkeys([argv[0], *followed.files])))


def _unwrapped(argv: list[str], env: dict[str, str]) -> list[str]:
    """The command line that a wrapper starts. The variables that `env` sets are put into `env`."""
    valued_options, operands = _WRAPPERS[os.path.basename(argv[0])]
    rest = argv[1:]
    while rest and rest[0].startswith("-"):
        rest = rest[2:] if rest[0] in valued_options else rest[1:]
    while rest and re.match(r"\w+=", rest[0]):
        name, _, value = rest.pop(0).partition("=")
        env[name] = value
    return rest[operands:]


def _follow_program(planner: Planner, argv: list[str], env: dict[str, str], library_path: str) -> Followed:
    program, name = argv[0], os.path.basename(argv[0])
    operands = [word for word in argv[1:] if not word.startswith("-")]
    if name in _SHELLS or name in _OTHER_INTERPRETERS:
        script = [word for word in operands[:1] if os.path.isabs(word) and os.path.isfile(word)]
        return Followed(script, "a script" if script else "a shell line")
    if name in _LAUNCHERS:
        return Followed([], name)
    if _PYTHON.fullmatch(name):
        return _follow_python(planner, argv, env)
    if name == "java":
        return Followed([], None if "-jar" in argv else "a class path")
    interpreter = _interpreter_of(program, env)
    if interpreter is None:
        return Followed(libraries_of(program, library_path))
    if _PYTHON.fullmatch(os.path.basename(interpreter)):
        return _follow_python(planner, [interpreter, program], env)
    return Followed([], "a script")


def _interpreter_of(program: str, env: Mapping[str, str]) -> str | None:
    """The program that a script's first line names; None for a binary."""
    if not os.access(program, os.R_OK):
        return None
    with open(program, "rb") as file:
        start = os.fsdecode(file.read(1024))
    if not start.startswith("#!"):
        return None
    # pip starts a console script through the shell where its Python's path is long or holds a space.
    through_shell = re.match(r"#!/bin/sh\n'''exec' (?:\"(.+?)\"|'(.+?)'|(\S+)) ", start)
    if through_shell:
        return next(filter(None, through_shell.groups()))
    words = [word for word in start[2:].partition("\n")[0].split() if not word.startswith("-")] or [""]
    if os.path.basename(words[0]) == "env" and len(words) > 1:
        return shutil.which(words[1], path=env.get("PATH")) or words[1]
    return words[0]


def _follow_python(planner: Planner, argv: list[str], env: Mapping[str, str]) -> Followed:
    files = _python_files(planner, argv, env)
    kind, target = _python_target(argv[1:])
    own_code = [target] if kind == "code" else []
    own_code += [_code_of(file) for file in files if not _is_installed(file)]
    if any(map(_DETOUR.search, own_code)) or (kind != "code" and not files):
        return Followed(files, "Python code that starts or loads other programs")
    return Followed(files)


def _is_installed(path: str) -> bool:
    return not {"site-packages", "dist-packages"}.isdisjoint(path.split(os.sep))


def _python_files(planner: Planner, argv: list[str], env: Mapping[str, str]) -> list[str]:
    """The module or script that Python is to run, and the user's own modules that it imports."""
    kind, target = _python_target(argv[1:])
    if kind == "module":
        return _modules(planner, argv[0], env, {target.partition(".")[0]}, "", installed_too=True)
    if kind == "code":
        return _modules(planner, argv[0], env, _imports(target), "", installed_too=False)
    if not (os.path.isabs(target) and os.path.exists(target)):
        return []
    files = source_files(target)
    folder = target if os.path.isdir(target) else os.path.dirname(os.path.realpath(target))
    # All that a console script does is to import its package, so that one counts even where pip put it.
    is_console_script = os.path.dirname(target) == os.path.dirname(argv[0]) or os.path.basename(folder) == "bin"
    return files + _modules(planner, argv[0], env, _imports_of(files), folder, installed_too=is_console_script)


def _python_target(arguments: list[str]) -> tuple[str, str]:
    """Whether Python's arguments name a "module", "code" or a "script", and which."""
    rest = list(arguments)
    while rest and rest[0].startswith("-"):
        option = rest.pop(0)
        runs = re.fullmatch(r"-[bBdEiIOPqRsSuvx]*([mc])(.*)", option, re.DOTALL)
        if runs:
            target = runs[2] or "".join(rest[:1])
            if runs[1] == "c":
                return "code", target
            if target not in _PYTHON_WRAPPERS:
                return "module", target
            rest = rest if runs[2] else rest[1:]
        if option in ("-W", "-X", "-o"):
            rest = rest[1:]
    return "script", "".join(rest[:1])


def _modules(
    planner: Planner, python: str, env: Mapping[str, str], names: set[str], folder: str, *, installed_too: bool
) -> list[str]:
    """The files of these top-level modules, and of those that they import in turn, unless they came from an index."""
    files: list[str] = []
    seen = set(sys.stdlib_module_names)
    while names - seen and len(seen) < len(sys.stdlib_module_names) + _MOST_MODULES:
        places = _locate(planner, python, env, sorted(names - seen), folder)
        seen |= names
        own = [file for place in places if not is_installed_copy(place) for file in _with_data(place)]
        for place in filter(is_installed_copy, places):
            if installed_too or is_installed_from_source(place):
                files += _with_compiled(place)
        files += own
        names, installed_too = _imports_of(own), False
    return files


def _locate(planner: Planner, python: str, env: Mapping[str, str], names: list[str], folder: str) -> list[str]:
    try:
        done = subprocess.run(
            [python, "-B", "-c", _LOCATE, folder or os.devnull, *names],
            env=env,
            cwd=os.sep,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=True,
        )
    except (OSError, subprocess.CalledProcessError) as error:
        said = os.fsdecode(getattr(error, "stderr", b"")).strip().rpartition("\n")[2] or error
        raise MissingPlanner(planner, f"{python} does not start ({said}). Mend it, or name another Python.") from error
    places = [line.partition(" ")[2] for line in os.fsdecode(done.stdout).splitlines()]
    return [place for place in places if os.path.isabs(place) and os.path.exists(place)]


def _with_data(place: str) -> list[str]:
    """A package's source, and the settings and models that lie within it."""
    data = [file for file in files_matching(place, ["**/*"]) if file.endswith(_DATA_SUFFIXES)]
    return sorted({*source_files(place), *data})


def _with_compiled(place: str) -> list[str]:
    """An installed package's source, and its compiled parts, for which a command has no version to stand."""
    compiled = [file for file in files_matching(place, ["**/*"]) if ".so" in file[-10:] or os.access(file, os.X_OK)]
    return sorted({*source_files(place), *(file for file in compiled if not file.endswith(".pyc"))})


def _imports_of(files: list[str]) -> set[str]:
    return {name for path in files for name in _imports(_code_of(path))}


def _code_of(path: str) -> str:
    """The file's text if it may be Python."""
    if os.path.splitext(path)[1] not in (".py", "") or not os.access(path, os.R_OK):
        return ""
    with open(path, encoding="utf-8", errors="replace") as file:
        return file.read(2**22)


def _imports(code: str) -> set[str]:
    """The top-level modules that this Python code imports."""
    names = set()
    for origin, listed in _IMPORT.findall(code):
        names.add(origin)
        names.update(re.split(r"[.\s]", each.strip())[0] for each in listed.split(","))
    return {name for name in names if name.isidentifier()}
