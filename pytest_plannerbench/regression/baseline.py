"""The baseline file: one line a run, sorted, with no path in it.

People edit and merge it, so an unknown key is refused. A new key therefore needs a new format version.
"""

import json
import os
import re
import zlib
from collections.abc import Mapping
from typing import Annotated, Any, TypeVar

import msgspec

from pytest_plannerbench.common.errors import UserError, suggest
from pytest_plannerbench.common.files import read_text
from pytest_plannerbench.common.storage import check_version
from pytest_plannerbench.experiment.config_file import MAX_CONFIG_BYTES, convert_config, fold, read_config
from pytest_plannerbench.experiment.discovery.names import natural_key
from pytest_plannerbench.regression.measurement import Figures, Key, Measurement, Setup
from pytest_plannerbench.results.status import FAULTS

# Version 2 adds `commits`. A baseline without any is written as version 1, which every release opens.
FORMAT_VERSION = 2

T = TypeVar("T")


class Baseline(msgspec.Struct):
    """What is expected of each run."""

    runs: dict[Key, Measurement] = {}
    # By processor, the seconds of the reference search.
    references: dict[str, float] = {}
    # By tag, the commit at which a planner with a `source` was last recorded.
    commits: dict[str, str] = {}


class _Line(Figures, frozen=True, kw_only=True):
    """A run in the file, where its setup goes by name."""

    setup: str


class _Versioned(msgspec.Struct, rename="kebab", forbid_unknown_fields=True):
    """The one key that is checked before the rest, as it decides their shape."""

    format_version: Annotated[int, msgspec.Meta(ge=1)]


class _File(_Versioned):
    """The file's top level."""

    setups: dict[str, Setup]
    # By planner tag and task, a `_Line`. Each is converted by itself, so that an error can name it.
    planners: dict[str, dict[str, Any]]
    reference_seconds: dict[str, Annotated[float, msgspec.Meta(gt=0, le=1e6)]] = {}
    commits: dict[str, Annotated[str, msgspec.Meta(pattern="^[0-9a-f]{7,64}$")]] = {}


def read_baseline(path: str) -> Baseline:
    """The baseline in this file or pipe."""
    values = _read_values(path)
    top = {fold(key): value for key, value in values.items()} if isinstance(values, dict) else {}
    if "format-version" not in top or "tasks" in top or "status" in top:
        raise UserError(f"{path}: is not a baseline. Name a file that --update-baseline wrote, or a new one.")
    version = _converted({"format-version": top["format-version"]}, _Versioned, path).format_version
    check_version(version, FORMAT_VERSION, path)
    file = _converted(values, _File, path)
    baseline = Baseline({}, file.reference_seconds, file.commits)
    for tag, lines in file.planners.items():
        for task, line in lines.items():
            key = Key(tag, task)
            baseline.runs[key] = _measurement(line, file.setups, f"{path}: {key}")
    return baseline


def _read_values(path: str) -> Any:
    text = read_text(path)
    conflict = re.search(r"^<{7} ", text, re.MULTILINE)
    if conflict:
        line = text.count("\n", 0, conflict.start()) + 1
        raise UserError(f"{path}: line {line}: a merge conflict. Keep either side, then run with --update-baseline.")
    # A pipe, as from `<(git show main:baseline.json)`, cannot be read again.
    if os.path.isfile(path) and os.path.getsize(path) <= MAX_CONFIG_BYTES:
        return read_config(path)
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path}: not JSON: {error}. Restore it, or remove it and use --update-baseline.") from error


def _converted(values: Any, kind: type[T], place: str) -> T:
    try:
        return msgspec.convert(values, kind)
    except msgspec.ValidationError:
        return convert_config(values, kind, place)  # slower, but it forgives or names the mistake


def _measurement(values: Any, setups: Mapping[str, Setup], place: str) -> Measurement:
    line = _converted(values, _Line, place)
    if line.status in FAULTS:
        raise UserError(f"{place}: {line.status} cannot be an expected status. Remove the line.")
    if line.setup not in setups:
        raise UserError(f"{place}: there is no setup '{line.setup}'. {suggest(line.setup, setups)}")
    if any(abs(number) > 1e308 for number in (line.cost or 0, *line.stats.values())):
        raise UserError(f"{place}: holds a number that is too large. Remove the line.")
    return Measurement(**_figures(line), setup=setups[line.setup])


def _figures(run: Figures) -> dict[str, Any]:
    return {name: getattr(run, name) for name in Figures.__struct_fields__}


def encode_baseline(baseline: Baseline) -> str:
    """The text of the file. It leaves out what none of its runs needs."""
    setup_names = {setup: _name_of(setup) for setup in {run.setup for run in baseline.runs.values()}}
    planners: dict[str, dict[str, str]] = {}
    for key, run in baseline.runs.items():
        line = _Line(**_figures(run), setup=setup_names[run.setup])
        planners.setdefault(key.planner, {})[key.task] = _inline(line)
    processors = {setup.cpu for setup in setup_names}
    references = {cpu: _inline(seconds) for cpu, seconds in baseline.references.items() if cpu in processors}
    commits = {tag: _inline(commit) for tag, commit in baseline.commits.items() if tag in planners}

    sections = {"format-version": "1"}
    if commits:
        sections = {"format-version": str(FORMAT_VERSION), "commits": _block(commits, 1)}
    sections["reference-seconds"] = _block(references, 1)
    sections["setups"] = _block({name: _inline(setup) for setup, name in setup_names.items()}, 1)
    sections["planners"] = _block({tag: _block(lines, 2) for tag, lines in planners.items()}, 1)
    return _block(sections, 0) + "\n"


def _name_of(setup: Setup) -> str:
    """A name made from the setup's content, so that two branches agree on it and a new setup renames no other."""
    return f"{zlib.crc32(_inline(setup).encode()):08x}"


def _inline(value: object) -> str:
    return json.dumps(msgspec.to_builtins(value), ensure_ascii=False)


def _block(members: Mapping[str, str], depth: int) -> str:
    """An object with a line for each member, sorted below the top level."""
    if not members:
        return "{}"
    names = sorted(members, key=natural_key) if depth else members
    indent = "  " * depth
    lines = ",\n".join(f"{indent}  {_inline(name)}: {members[name]}" for name in names)
    return f"{{\n{lines}\n{indent}}}"
