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
    """A warning if the experiment was made from another configuration."""
    record = places.experiment / _ORIGIN_FILE
    if not record.is_file():
        return None
    origin = read_text(record).strip()
    if origin == _name_of(places.template):
        return None
    return (
        f"{places.experiment} was made from the configuration '{origin}'. It keeps those planners and gains those of "
        f"'{_name_of(places.template)}'. To keep the two apart, give each its own --exp-dir."
    )


def _name_of(template: Path) -> str:
    """A shipped configuration's name, or else the path, since two people's folders may well have one name."""
    return template.name if template in configurations().values() else str(template)


def copy_template(places: Places) -> None:
    """Copy the files that the experiment lacks, so that edits survive and a planner new in the template arrives."""
    template = places.template
    experiment = places.experiment
    with writing(str(experiment)):
        _bring_back(experiment)
        planners = list_files(template / "planners", ".json")
        copied = _copied_planners(experiment)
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
    """The planner files that earlier runs copied. An experiment that has lost all its planners starts afresh."""
    record = experiment / _COPIED_FILE
    folder = experiment / "planners"
    in_use = record.is_file() and folder.is_dir() and list_files(folder, ".json")
    return set(read_text(record).splitlines()) if in_use else set()


def _template_files(places: Places) -> Iterator[Path]:
    """The template's files, with its scripts and tasks, but nothing that running it has left there."""
    seen = {place.resolve() for place in places}
    build_dir = load_details(places.template).cfgs.build_dir
    if build_dir:
        seen.add(Path(build_dir).resolve())
    for folder, subfolders, files in os.walk(places.template, followlinks=True):
        for name in list(subfolders):
            path = Path(folder, name).resolve()
            is_virtualenv = (path / "pyvenv.cfg").exists()
            is_sandbox = (path / MANIFEST_FILE).exists() and (path / "results").exists()
            if is_litter(name) or name == "__pycache__" or is_virtualenv or is_sandbox or path in seen:
                subfolders.remove(name)
            seen.add(path)
        paths = [Path(folder, name) for name in files if not is_litter(name)]
        yield from filter(Path.is_file, paths)


def _copy_config(source: Path, target: Path, template: Path) -> None:
    values = read_config(source)
    anchored = _anchored(values, source.parent, template)
    write_atomically(target, source.read_bytes() if anchored == values else _as_json(anchored))


def _anchored(value: Any, start: Path, template: Path) -> Any:
    """The value with each path that leaves the template made absolute, as it would lead nowhere from the copy."""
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
    """Take a planner file out of the sweep until the wizard runs again."""
    with writing(str(experiment)):
        (experiment / SET_ASIDE).mkdir(exist_ok=True)
        shutil.move(planner_file, experiment / SET_ASIDE / os.path.basename(planner_file))


def _bring_back(experiment: Path) -> None:
    folder = experiment / SET_ASIDE
    if not folder.is_dir():
        return
    (experiment / "planners").mkdir(exist_ok=True)
    for file in list_files(folder, ".json"):
        target = experiment / "planners" / file.name
        if not target.exists():
            file.rename(target)
    if not any(folder.iterdir()):
        folder.rmdir()


def write_answers(answers: Answers) -> None:
    """Put the answers into the experiment's `exp-details.json`."""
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
    """Make the clones, which are given by track, the experiment's suites. Suites that the user has added stay."""
    before = load_details(experiment).tasks
    ours = {repository.label for repository in BY_TRACK.values()}
    others = [suite for suite in before.dirs if suite.partition("=")[0] not in ours]
    # These two clones also hold tasks of other tracks, which the first two repositories have as well.
    suite_tracks: dict[str, object] = {}
    for track in ("temporal", "hierarchical"):
        label = BY_TRACK[track].label
        suite_tracks[label] = list(before.suite_tracks.get(label, [track])) if track in clones else _REMOVE
    dirs = [f"{folder.name}={folder}" for folder in clones.values()]
    _change_details(experiment, {"tasks": {"dirs": dirs + others, "suite-tracks": suite_tracks}})


def _change_details(experiment: Path, changes: dict[str, Any]) -> None:
    """Change values of `exp-details.json`. It is rewritten, and loses its comments, only if a value changes."""
    values = read_config(experiment / DETAILS_FILE)
    changed = _overlaid(values, changes)
    if changed != values:
        write_atomically(experiment / DETAILS_FILE, _as_json(changed))


def _overlaid(values: Any, changes: dict[str, Any]) -> dict[str, Any]:
    """The values with the changes laid over them. Keys keep their place and their spelling."""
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
