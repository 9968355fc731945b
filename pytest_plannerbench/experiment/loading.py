"""From an experiment directory to its settings, planners and tasks."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.common.files import is_utf8, list_files, shown
from pytest_plannerbench.experiment.config_file import Source, convert_config, fold, read_config
from pytest_plannerbench.experiment.details import Details, Settings, TaskSettings
from pytest_plannerbench.experiment.paths import absolute as absolute
from pytest_plannerbench.experiment.paths import absolute_suite as absolute_suite
from pytest_plannerbench.experiment.paths import configured_path, expanded_suite
from pytest_plannerbench.experiment.patterns import pattern_mistake
from pytest_plannerbench.experiment.planner import Planner, planners_from
from pytest_plannerbench.experiment.task import Task

DETAILS_FILE = "exp-details.json"


class Experiment(msgspec.Struct, frozen=True):
    """An experiment directory, read and checked. Its paths are absolute."""

    name: str
    directory: str
    sandbox_dir: str
    settings: Settings
    planners: list[Planner]
    tasks: list[Task]
    # What the user should hear of: files that are no tasks, filters that match nothing.
    notes: list[str]


def sandbox_folder(sandbox_dir: Source | None, exp_dir: Source | None) -> str:
    """The sandbox that is meant: the one that is named, or else the experiment's, or else `./sandbox`."""
    if exp_dir and not sandbox_dir:
        sandbox_dir = _own_sandbox(load_details(exp_dir), details_file(exp_dir))
    return absolute(sandbox_dir or "sandbox")


def _own_sandbox(details: Details, file: Path) -> Source:
    return details.cfgs.sandbox_dir or file.parent / "sandbox"


def load_experiment(
    exp_dir: Source,
    *,
    task_overrides: Mapping[str, Any] | None = None,
    sandbox_dir: Source | None = None,
    validate: bool = True,
) -> Experiment:
    """The experiment, with the command line's changes. `task_overrides` holds fields of `TaskSettings`."""
    from pytest_plannerbench.experiment.selection import find_tasks

    file = details_file(exp_dir)
    details = load_details(exp_dir)
    planners = load_planners(exp_dir)
    wanted = replace(details.tasks, **(task_overrides or {}))
    if not wanted.dirs:
        raise UserError(f'{file}: no tasks are named. Add "dirs": ["PATH"] under "tasks", or pass --tasks-dir PATH.')
    sandbox = absolute(sandbox_dir or _own_sandbox(details, file))
    for path in (*(planner.config_file for planner in planners), *wanted.dirs, sandbox):
        if not is_utf8(path):
            raise UserError(f"{shown(path)}: this path is not UTF-8, so it cannot be stored. Rename it.")
    try:
        tasks, notes = find_tasks(wanted)
    except UserError as error:
        raise UserError(f"{file}: {error}") from error
    tracks = {task.track for task in tasks}
    idle = [planner.tag for planner in planners if not any(map(planner.runs, tracks))]
    if len(idle) == len(planners):
        raise UserError(
            f'{file.parent / "planners"}: no planner\'s "tracks" include those of the selected tasks '
            f"({', '.join(sorted(tracks))}). Widen them, or select other tasks."
        )
    notes += [f"{tag} has nothing to run: no selected task is in its tracks" for tag in idle]
    notes += _notes_on_twins(planners)
    return Experiment(
        name=details.name,
        directory=str(file.parent),
        sandbox_dir=sandbox,
        settings=details.cfgs if validate else replace(details.cfgs, validate_plans=False),
        planners=planners,
        tasks=tasks,
        notes=notes,
    )


def _notes_on_twins(planners: list[Planner]) -> list[str]:
    """A note for each file whose grid has planners that differ only in name, as a forgotten `{axis}` makes them."""
    notes = {}
    first: dict[bytes, Planner] = {}
    for planner in filter(lambda planner: planner.matrix, planners):
        twin = first.setdefault(msgspec.json.encode(replace(planner, tag="", matrix={})), planner)
        if twin is not planner and planner.config_file not in notes:
            axis = next(axis for axis in planner.matrix if planner.matrix[axis] != twin.matrix[axis])
            notes[planner.config_file] = (
                f"{planner.config_file}: {twin.tag} and {planner.tag} differ only in name. Is {{{axis}}} used?"
            )
    return list(notes.values())


def details_file(exp_dir: Source) -> Path:
    """The path of `exp-details.json`. `exp_dir` may also be the file itself."""
    path = Path(absolute(exp_dir))
    file = path if path.is_file() else path / DETAILS_FILE
    if not file.is_file():
        problem = f"has no {DETAILS_FILE}" if path.is_dir() else "does not exist"
        raise UserError(f"{exp_dir}: {problem}. Check the path, or start one with `plannerbench init --exp-dir DIR`.")
    return file


def load_details(exp_dir: Source) -> Details:
    """`exp-details.json`, with its paths made absolute."""
    file = details_file(exp_dir)
    details = convert_config(_with_tasks_section(read_config(file)), Details, file)
    mistake = pattern_mistake(details.patterns)
    if mistake:
        raise UserError(f"{file}: {mistake}")

    def whole(path: str | None, key: str) -> str | None:
        return path and configured_path(path, file.parent, f"{file}: {key}")

    cfgs = replace(
        details.cfgs,
        sandbox_dir=whole(details.cfgs.sandbox_dir, "cfgs.sandbox-dir"),
        build_dir=whole(details.cfgs.build_dir, "cfgs.build-dir"),
    )
    tasks = replace(
        details.tasks,
        dirs=tuple(expanded_suite(suite, file.parent) for suite in details.tasks.dirs),
        bounds=whole(details.tasks.bounds, "tasks.bounds"),
    )
    return replace(details, name=details.name or file.parent.name, cfgs=cfgs, tasks=tasks)


def _with_tasks_section(values: Any) -> Any:
    """The values with top-level `tasks` keys, as pyPMTEvalToolkit takes them, moved into that section, which wins."""
    if not isinstance(values, dict):
        return values
    loose = {fold(key): value for key, value in values.items() if fold(key) in TaskSettings.__struct_encode_fields__}
    section = values.get("tasks") or {}
    if not loose or not isinstance(section, dict):
        return values
    rest = {key: value for key, value in values.items() if fold(key) not in loose}
    return rest | {"tasks": loose | {fold(key): value for key, value in section.items()}}


def load_planners(exp_dir: Source) -> list[Planner]:
    """The planners of an experiment, each with the experiment's own patterns."""
    details = load_details(exp_dir)
    folder = details_file(exp_dir).parent / "planners"
    files = list_files(folder, ".json") if folder.is_dir() else []
    if not files:
        raise UserError(f'{folder}: no planner file. Add one, such as lama.json with {{"preset": "fast-downward"}}.')
    by_tag: dict[str, Planner] = {}
    planners = [planner for file in files for planner in planners_from(read_config(file), file)]
    for planner in planners:
        # Tags name folders, and some file systems ignore letter case.
        other = by_tag.setdefault(planner.tag.casefold(), planner)
        if other is not planner:
            raise UserError(
                f"{other.config_file} and {planner.config_file} share the planner-tag '{planner.tag}', "
                "so their results would overwrite each other. Change one."
            )
    return [with_shared_patterns(planner, details) for planner in planners]


def with_shared_patterns(planner: Planner, details: Details) -> Planner:
    """The planner with the experiment's top-level `patterns`. Its own pattern of the same name wins."""
    return replace(planner, patterns=details.patterns | planner.patterns)
