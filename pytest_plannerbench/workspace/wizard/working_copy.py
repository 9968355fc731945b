"""The experiment that the wizard makes from a configuration. The configuration itself is only read."""

import json
import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pytest_plannerbench.common.files import is_litter, list_files, read_text, write_atomically, writing
from pytest_plannerbench.experiment.config_file import fold, read_config
from pytest_plannerbench.experiment.loading import DETAILS_FILE, absolute, load_details
from pytest_plannerbench.results.manifest import MANIFEST_FILE
from pytest_plannerbench.workspace.repositories import BY_TRACK
from pytest_plannerbench.workspace.shipped import configurations
from pytest_plannerbench.workspace.wizard.interview import Answers, Places

# Names the configuration that the experiment came from.
_ORIGIN_FILE = ".configuration"
# Names the planner files that have been copied, one a line. Deleting one is how a planner is left out.
_COPIED_FILE = ".copied-planners"
# Planner files that cannot run wait here, out of the sweep, until the wizard is run again.
SET_ASIDE = "unavailable-planners"
_REMOVE = object()


def mixing_warning(places: Places) -> str | None:
    record = places.experiment / _ORIGIN_FILE
    if not record.is_file() or (origin := read_text(record).strip()) == _name_of(places.template):
        return None
    return (
        f"{places.experiment} was made from the configuration '{origin}'. It keeps those planners and gains those of "
        f"'{_name_of(places.template)}'. To keep the two apart, give each its own --exp-dir."
    )


def _name_of(template: Path) -> str:
    """Two people's configurations may well be in folders of one name."""
    return template.name if template in configurations().values() else str(template)


def copy_template(places: Places) -> None:
    """Only the files that the experiment lacks, so edits survive and a planner that is new in the template arrives."""
    template, experiment = places.template, places.experiment
    with writing(str(experiment)):
        _bring_back(experiment)
        planners, copied = list_files(template / "planners", ".json"), _copied_planners(experiment)
        for source in _template_files(places):
            target = experiment / source.relative_to(template)
            if target.exists() or (source in planners and source.name in copied):
                continue
            if source in planners or source == template / DETAILS_FILE:
                _copy_config(source, target, template)
            else:
                write_atomically(target, source.read_bytes())
                target.chmod(target.stat().st_mode | source.stat().st_mode & 0o111)
    write_atomically(experiment / _COPIED_FILE, "\n".join(sorted(copied | {file.name for file in planners})))
    if not (experiment / _ORIGIN_FILE).exists():
        write_atomically(experiment / _ORIGIN_FILE, f"{_name_of(template)}\n")


def _copied_planners(experiment: Path) -> set[str]:
    """An experiment that has lost all its planners starts afresh."""
    record, folder = experiment / _COPIED_FILE, experiment / "planners"
    in_use = record.is_file() and folder.is_dir() and list_files(folder, ".json")
    return set(read_text(record).splitlines()) if in_use else set()


def _template_files(places: Places) -> Iterator[Path]:
    """Its planners' scripts and its own tasks too, but nothing that running it has left there."""
    seen = {place.resolve() for place in places}
    for folder, subfolders, files in os.walk(places.template, followlinks=True):
        for name in list(subfolders):
            path = Path(folder, name).resolve()
            is_output = (path / "pyvenv.cfg").exists() or (
                (path / MANIFEST_FILE).exists() and (path / "results").exists()
            )
            if is_litter(name) or name == "__pycache__" or is_output or path in seen:
                subfolders.remove(name)
            seen.add(path)
        yield from (path for name in files if not is_litter(name) and (path := Path(folder, name)).is_file())


def _copy_config(source: Path, target: Path, template: Path) -> None:
    values = read_config(source)
    anchored = _anchored(values, source.parent, template)
    write_atomically(target, source.read_bytes() if anchored == values else _as_json(anchored))


def _anchored(value: Any, start: Path, template: Path) -> Any:
    """A relative path that leaves the template would lead nowhere from the copy, so it is made absolute."""
    if isinstance(value, dict):
        return {key: _anchored(item, start, template) for key, item in value.items()}
    if isinstance(value, list):
        return [_anchored(item, start, template) for item in value]
    if not isinstance(value, str) or ".." not in value:
        return value
    if os.pathsep in value:
        return os.pathsep.join(_anchored(entry, start, template) for entry in value.split(os.pathsep))
    label, equals, typed = value.rpartition("=")
    relative = typed.removeprefix("{config-dir}/")
    path = Path(absolute(relative, start))
    leaves = relative.removeprefix("./").partition("/")[0] == ".." and not path.is_relative_to(template)
    return f"{label}{equals}{path}" if leaves else value


def set_aside(planner_file: str, experiment: Path) -> None:
    with writing(str(experiment)):
        (experiment / SET_ASIDE).mkdir(exist_ok=True)
        shutil.move(planner_file, experiment / SET_ASIDE / os.path.basename(planner_file))


def _bring_back(experiment: Path) -> None:
    if (folder := experiment / SET_ASIDE).is_dir():
        (experiment / "planners").mkdir(exist_ok=True)
        for file in list_files(folder, ".json"):
            if not (target := experiment / "planners" / file.name).exists():
                file.rename(target)
        if not any(folder.iterdir()):
            folder.rmdir()


def write_answers(answers: Answers) -> None:
    slurm = {"partition": answers.partition, "account": answers.account, "qos": answers.qos}
    cfgs = {
        "timelimit": answers.time_limit,
        "memorylimit": answers.memory_limit,
        "sandbox-dir": str(answers.places.sandbox),
        "slurm": slurm | {"max-parallel-jobs": answers.max_parallel},
    }
    tasks = {"tracks": answers.tracks, "max-instances-per-domain": answers.max_instances}
    _change_details(answers.places.experiment, {"cfgs": cfgs, "tasks": tasks})


def write_suites(experiment: Path, clones: dict[str, Path]) -> None:
    """`clones` are by track. Suites that the user has added stay."""
    before = load_details(experiment).tasks
    ours = {repository.label for repository in BY_TRACK.values()}
    others = [suite for suite in before.dirs if suite.partition("=")[0] not in ours]
    # The IPC archive's other tasks are in the first two repositories as well.
    archive = BY_TRACK["temporal"].label
    tasks = {
        "dirs": [*(f"{folder.name}={folder}" for folder in clones.values()), *others],
        "suite-tracks": {
            archive: list(before.suite_tracks.get(archive, ["temporal"])) if "temporal" in clones else _REMOVE
        },
    }
    _change_details(experiment, {"tasks": tasks})


def _change_details(experiment: Path, changes: dict[str, Any]) -> None:
    """The file is rewritten, and loses its comments, only if a value changes."""
    values = read_config(experiment / DETAILS_FILE)
    if (changed := _overlaid(values, changes)) != values:
        write_atomically(experiment / DETAILS_FILE, _as_json(changed))


def _overlaid(values: Any, changes: dict[str, Any]) -> dict[str, Any]:
    """Keys keep their place and their spelling."""
    result = dict(values or {})
    for name, value in changes.items():
        key = next((key for key in result if fold(key) == name), name)
        if value is _REMOVE:
            result.pop(key, None)
        elif isinstance(value, dict):
            result[key] = _overlaid(result.get(key), value)
        elif str(result.get(key)) != str(value):
            result[key] = value
    return result


def _as_json(values: Any) -> str:
    return json.dumps(values, indent=4, ensure_ascii=False) + "\n"
