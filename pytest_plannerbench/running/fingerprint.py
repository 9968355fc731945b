"""Digests of all that decides a result. None depends on where a file lies, so sandboxes can move."""

import os
from collections.abc import Mapping

from msgspec.structs import replace

from pytest_plannerbench.experiment.details import Limits, Settings
from pytest_plannerbench.experiment.planner import GitSource, Planner
from pytest_plannerbench.experiment.task import Task
from pytest_plannerbench.experiment.tolerances import Tolerances
from pytest_plannerbench.results.manifest import Digests, Manifest
from pytest_plannerbench.running.digests import digest, task_file_digest
from pytest_plannerbench.running.program import anchored, fill, own_env
from pytest_plannerbench.running.program_stamp import ProgramStamp

# The fields of a planner that only decide what we make of a run.
_READING_FIELDS = ("tag", "patterns", "messages", "exit_codes", "optimal", "matrix")


def with_digests(manifest: Manifest, programs: Mapping[str, ProgramStamp | None]) -> Manifest:
    """The manifest with its digests. A planner that is not installed on this machine has None for its program."""
    stamps = {planner.tag: programs[planner.tag] for planner in manifest.planners}
    digests = Digests(
        planners={planner.tag: planner_digest(planner) for planner in manifest.planners},
        programs={tag: stamp.program if stamp else None for tag, stamp in stamps.items()},
        tasks={task.task_id: task_digest(task) for task in manifest.tasks},
        limits=limits_digest(manifest.settings.limits),
        validation=validation_digest(manifest.settings),
        codes={tag: stamp.code for tag, stamp in stamps.items() if stamp},
    )
    return replace(manifest, digests=digests)


def planner_digest(planner: Planner) -> str:
    """The digest of all in a planner's file that decides a result, be it by the run or by its reading."""
    source = planner.source
    if source:
        # A branch's name and a repository's address say nothing that the commit does not.
        source = GitSource(git="", build=source.build, commit=source.commit)
    return digest(replace(planner, config_file="", tracks=(), optional=False, regression=Tolerances(), source=source))


def run_digest(planner: Planner) -> str:
    """The digest of the part of a planner's file that decides what happens in a run."""
    return planner_digest(with_reading_of(Planner(tag=""), planner))


def with_reading_of(reader: Planner, runner: Planner) -> Planner:
    """A planner that runs as `runner` does, and is read as `reader` is."""
    return replace(runner, **{name: getattr(reader, name) for name in _READING_FIELDS})


def with_whole_paths(planner: Planner) -> Planner:
    """The planner with each path that starts from its file's folder spelled out."""
    places = {"config-dir": planner.config_dir}

    def whole(argument: str) -> str:
        path = anchored(fill(argument, places), planner.config_dir)
        return os.path.normpath(path) if os.path.isabs(path) else path

    return replace(
        planner,
        command=tuple(map(whole, planner.command)),
        args=planner.args and tuple(map(whole, planner.args)),
        executable=planner.executable and whole(planner.executable),
        env=own_env(planner, places),
        # What they hold is in the program's digest.
        fingerprint_files=(),
    )


def limits_digest(limits: Limits) -> str:
    return digest([float(limits.time_seconds), limits.memory_mb, limits.clock])


def validation_digest(settings: Settings) -> str:
    if not settings.validate_plans:
        return digest(None)
    values = [settings.epsilon, float(settings.validation_timelimit), settings.validation_memorylimit]
    if settings.time_step:
        values.append(float(settings.time_step))
    return digest(values)


def task_digest(task: Task) -> str:
    """The digest of a task's text, to which a change of encoding or line endings is none."""
    return digest([task_file_digest(task.domain_file), task_file_digest(task.problem_file)])
