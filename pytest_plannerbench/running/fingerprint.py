"""Digests of all that decides a result. None depends on where a file lies, so sandboxes can move."""

import glob
import hashlib
import os
import re
from collections.abc import Iterable, Mapping
from functools import lru_cache

import msgspec
from msgspec.structs import replace

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.common.files import decode
from pytest_plannerbench.experiment.details import Limits, Settings
from pytest_plannerbench.experiment.planner import Planner
from pytest_plannerbench.experiment.task import Task
from pytest_plannerbench.experiment.tolerances import Tolerances
from pytest_plannerbench.results.manifest import Digests, Manifest
from pytest_plannerbench.running import packages
from pytest_plannerbench.running.preset import load_preset
from pytest_plannerbench.running.program import command_line, fill, module_folders, planner_env, preset_program

# A word within an argument such as `--jar=a.jar` or a shell line, but not the target of a redirection.
_WORD = re.compile(r""">>?\s*\S+|([^\s=:,;|&<>()"']+)""")


def with_digests(manifest: Manifest, programs: Mapping[str, str | None]) -> Manifest:
    """`programs` has each planner's `program_digest`, or None where the planner is not installed on this machine."""
    digests = Digests(
        planners={planner.tag: planner_digest(planner) for planner in manifest.planners},
        programs={planner.tag: programs[planner.tag] for planner in manifest.planners},
        tasks={task.task_id: task_digest(task) for task in manifest.tasks},
        limits=limits_digest(manifest.settings.limits),
        validation=validation_digest(manifest.settings),
    )
    return replace(manifest, digests=digests)


def planner_digest(planner: Planner) -> str:
    return _digest(replace(planner, config_file="", tracks=(), optional=False, regression=Tolerances()))


def limits_digest(limits: Limits) -> str:
    return _digest([float(limits.time_seconds), limits.memory_mb, limits.clock])


def validation_digest(settings: Settings) -> str:
    budget = [float(settings.validation_timelimit), settings.validation_memorylimit]
    return _digest([settings.epsilon, *budget] if settings.validate_plans else None)


def task_digest(task: Task) -> str:
    """Of the text, so a change of encoding or line endings is none."""
    return _digest([_file_digest(task.domain_file, as_text=True), _file_digest(task.problem_file, as_text=True)])


def program_digest(planner: Planner) -> str:
    """Raises `MissingPlanner` if a command's or a preset's program cannot be found."""
    files = [f for pattern in planner.fingerprint_files for f in _required_matches(planner, pattern)]
    if planner.engine:
        # A version does not describe a checkout, nor an install from git.
        files += [file for path in _engine_paths(planner).values() for file in _source_files(path)]
    else:
        files += _command_files(planner)
    return _digest([planner_versions(planner), [_file_digest(file) for file in files]])


def planner_versions(planner: Planner) -> dict[str, str]:
    """The installed distributions that the planner consists of."""
    if planner.engine:
        paths = _engine_paths(planner)
        modules = ["unified_planning", *(module for module in paths if packages.is_installed_copy(paths[module]))]
    else:
        modules = [load_preset(planner.preset).package] if planner.preset and not planner.executable else []
    names = (name for module in modules for name in packages.distributions_behind(module))
    return {name: version for name in names if (version := packages.version_of(name))}


def _engine_paths(planner: Planner) -> dict[str, str]:
    assert planner.engine
    modules = [*planner.modules, *([planner.engine_class.partition(":")[0]] if planner.engine_class else [])]
    if not modules:
        known = packages.package_of(planner.engine)
        modules = list(known.modules) if known else packages.plugin_modules()
    first = planner_env(planner).get("PYTHONPATH", "").split(os.pathsep)
    tops = (module.partition(".")[0] for module in modules)
    return {top: path for top in tops if (path := packages.module_path(top, first, module_folders(planner)))}


def _source_files(path: str) -> list[str]:
    if os.path.isfile(path):
        return [path]
    found = _matches(path, ["**/*"])
    if packages.is_installed_copy(path):
        return [file for file in found if file.endswith(".py")]
    return [file for file in found if file.endswith((".py", ".so", ".jar")) or os.access(file, os.X_OK)]


def _command_files(planner: Planner) -> list[str]:
    program, arguments = command_line(planner)
    if not planner.preset:
        files = program
    elif planner.executable:
        path = preset_program(planner)
        files = [path, *_matches(os.path.dirname(os.path.realpath(path)), load_preset(planner.preset).program_files)]
    else:
        files = []
    for argument in arguments:
        words = dict.fromkeys([argument, *_WORD.findall(argument)])
        paths = (fill(word, planner.places) for word in words)
        files += [path for path in paths if os.path.isabs(path) and os.path.isfile(path)]
    return files


def _required_matches(planner: Planner, pattern: str) -> list[str]:
    if found := _matches(planner.config_dir, [os.path.expanduser(fill(pattern, {"config-dir": "."}))]):
        return found
    raise UserError(f"{planner.config_file}: fingerprint-files: no file matches '{pattern}'. Mend the path.")


def _matches(folder: str, patterns: Iterable[str]) -> list[str]:
    found = {
        os.path.join(folder, p) for pattern in patterns for p in glob.glob(pattern, root_dir=folder, recursive=True)
    }
    return sorted(filter(os.path.isfile, found))


def _file_digest(path: str, *, as_text: bool = False) -> str:
    try:
        found = os.stat(path)
        return _digest_of_version(path, as_text, (found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns))
    except OSError as error:
        raise UserError(f"{path}: cannot read it ({error.strerror}). Check the path and its permissions.") from error


@lru_cache(maxsize=4096)
def _digest_of_version(path: str, as_text: bool, _version: tuple[int, ...]) -> str:
    with open(path, "rb") as file:
        if not as_text:
            return hashlib.file_digest(file, "sha256").hexdigest()
        content = file.read()
    return hashlib.sha256(
        content if content.isascii() and b"\r" not in content else decode(content).encode()
    ).hexdigest()


def _digest(value: object) -> str:
    return hashlib.sha256(msgspec.json.encode(value, order="sorted")).hexdigest()[:16]
