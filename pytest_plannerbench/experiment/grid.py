"""A planner file with a `matrix`, which stands for one planner for each combination of its axes' values."""

import itertools
import json
import math
import re
from typing import Any, NamedTuple

from pytest_plannerbench.common.errors import suggest
from pytest_plannerbench.experiment.config_file import fold

MAX_COMBINATIONS = 10_000

_AXIS = re.compile(r"[A-Za-z][A-Za-z0-9_-]*")
_PLACEHOLDER = re.compile(rf"\{{({_AXIS.pattern})\}}")
# A run fills these in, so an axis of the same name would hide them.
_RUN_PLACEHOLDERS = ("domain", "problem", "plan", "seed", "time-limit", "memory-limit", "config-dir", "source")

_KEYS_OF_TEXT = ("command", "args", "env", "source")

# By axis, each value under its name.
_Axes = dict[str, dict[str, Any]]


class GridMistake(Exception):
    """The message starts with the faulty key, and lacks only the file's name."""


class Combination(NamedTuple):
    """One planner of a grid."""

    # By axis, the name of the value.
    names: dict[str, str]
    # The planner file's keys, with the values in place of their placeholders.
    keys: dict[str, Any]


def combinations(keys: dict[str, Any], stem: str) -> list[Combination]:
    """The planners that a file's keys describe, with the last axis changing fastest. `stem` starts the default tag."""
    template = dict(keys)
    axes = _read_axes(template.pop("matrix"))
    exclusions = _read_exclusions(template.pop("matrix-exclude", []), axes)
    tag = template.pop("planner-tag", None)
    _check_tag(tag, axes)
    found = []
    for chosen in itertools.product(*axes.values()):
        names = dict(zip(axes, chosen, strict=True))
        if any(_excludes(exclusion, names) for exclusion in exclusions):
            continue
        filled = _filled_keys(template, _values_of(names, axes))
        filled["planner-tag"] = _filled(tag, names) if tag else "-".join([stem, *chosen])
        found.append(Combination(names, filled))
    if not found:
        raise GridMistake("matrix-exclude: leaves out every combination. Remove an entry.")
    return found


def _check_tag(tag: Any, axes: _Axes) -> None:
    for axis in _PLACEHOLDER.findall(str(tag)):
        if axis not in axes:
            raise GridMistake(f"planner-tag: there is no axis '{axis}'. {suggest(axis, axes)}")


def _read_axes(matrix: Any) -> _Axes:
    if not isinstance(matrix, dict):
        raise GridMistake('matrix: expected axes with their values, as in {"weight": [1, 2]}.')
    axes: _Axes = {}
    for axis, values in matrix.items():
        if not _AXIS.fullmatch(axis):
            raise GridMistake(f"matrix: '{axis}' cannot name an axis. Use a letter, then letters, digits, - or _.")
        if axis in _RUN_PLACEHOLDERS:
            raise GridMistake(f"matrix: {{{axis}}} already has a meaning in a planner file. Rename this axis.")
        if fold(axis) in map(fold, axes):
            raise GridMistake(f"matrix: the axis '{axis}' is given twice, in two spellings. Keep one.")
        axes[axis] = _named_values(values, f"matrix.{axis}")
    size = math.prod(len(values) for values in axes.values())
    if size > MAX_COMBINATIONS:
        raise GridMistake(f"matrix: has {size:,} combinations, and the limit is {MAX_COMBINATIONS:,}. Remove values.")
    return axes


def _named_values(values: Any, place: str) -> dict[str, Any]:
    """An axis's values by name. In a list, each is named after itself."""
    if isinstance(values, dict):
        pairs = [(str(name).strip(), value) for name, value in values.items()]
    elif isinstance(values, list | tuple):
        pairs = [(_name_of(value, place), value) for value in values]
    else:
        pairs = [(_name_of(values, place), values)]
    if not pairs:
        raise GridMistake(f"{place}: has no value. Add one, or remove the axis.")
    named: dict[str, Any] = {}
    for name, value in pairs:
        if not name:
            raise GridMistake(f'{place}: a value has no name. Give names to values, as in {{"plain": ""}}.')
        if name in named:
            raise GridMistake(f"{place}: '{name}' is given twice. Keep one.")
        named[name] = value
    return named


def _name_of(value: Any, place: str) -> str:
    if isinstance(value, dict):
        raise GridMistake(f'{place}: an object needs a name. Write the axis as {{"NAME": VALUE, ...}}.')
    if isinstance(value, list | tuple):
        words = [_name_of(item, place).lstrip("-") for item in value]
        return "_".join(words) or "none"
    return _as_text(value).strip()


def _as_text(value: Any) -> str:
    """A single value as the file spells it."""
    if value is None or isinstance(value, bool):
        return json.dumps(value)
    return str(value)


def _read_exclusions(entries: Any, axes: _Axes) -> list[dict[str, list[str]]]:
    """For each entry of `matrix-exclude`, the names that it lists for each of its axes."""
    if not isinstance(entries, list | tuple):
        entries = [entries]
    exclusions = []
    for number, entry in enumerate(entries):
        place = f"matrix-exclude[{number}]"
        if not isinstance(entry, dict) or not entry:
            raise GridMistake(f'{place}: expected axes with the names of their values, as in {{"weight": 2}}.')
        exclusions.append({axis: _excluded_names(axis, names, axes, place) for axis, names in entry.items()})
    return exclusions


def _excluded_names(axis: str, written: Any, axes: _Axes, place: str) -> list[str]:
    if axis not in axes:
        raise GridMistake(f"{place}: there is no axis '{axis}'. {suggest(axis, axes)}")
    several = written if isinstance(written, list | tuple) else [written]
    names = [_as_text(name).strip() for name in several]
    for name in names:
        if name not in axes[axis]:
            raise GridMistake(f"{place}: the axis '{axis}' has no value named '{name}'. {suggest(name, axes[axis])}")
    return names


def _excludes(exclusion: dict[str, list[str]], names: dict[str, str]) -> bool:
    return all(names[axis] in excluded for axis, excluded in exclusion.items())


def _values_of(names: dict[str, str], axes: _Axes) -> dict[str, Any]:
    """The value of each axis. It may name another axis, whose own value names none."""
    written = {axis: axes[axis][name] for axis, name in names.items()}
    values = {axis: _filled(value, written) for axis, value in written.items()}
    for axis, value in values.items():
        if written.keys() & set(_PLACEHOLDER.findall(repr(value))):
            raise GridMistake(f"matrix.{axis}: '{names[axis]}' names an axis whose value names one too. Write it out.")
    return values


def _filled_keys(template: dict[str, Any], values: dict[str, Any]) -> dict[str, Any]:
    """A planner file's keys with the values. Where only text can stand, `true` and `false` are words."""
    as_words = {axis: _with_words(value) for axis, value in values.items()}
    return {key: _filled(item, as_words if key in _KEYS_OF_TEXT else values) for key, item in template.items()}


def _with_words(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_with_words(item) for item in value]
    return _as_text(value) if isinstance(value, bool) else value


def _filled(template: Any, values: dict[str, Any]) -> Any:
    """The template with each `{axis}` replaced. A placeholder that stands alone keeps its value's type."""
    if isinstance(template, dict):
        return {_filled_text(str(key), values): _filled(item, values) for key, item in template.items()}
    if isinstance(template, list | tuple):
        return _filled_list(template, values)
    if not isinstance(template, str):
        return template
    alone = _PLACEHOLDER.fullmatch(template)
    if alone and alone[1] in values:
        return values[alone[1]]
    return _filled_text(template, values)


def _filled_list(template: list[Any] | tuple[Any, ...], values: dict[str, Any]) -> list[Any]:
    """A placeholder whose value is a list becomes several items."""
    items: list[Any] = []
    for written in template:
        item = _filled(written, values)
        if isinstance(written, str) and isinstance(item, list | tuple):
            items.extend(item)
        else:
            items.append(item)
    return items


def _filled_text(text: str, values: dict[str, Any]) -> str:
    def value_of(found: re.Match[str]) -> str:
        axis = found[1]
        value = values.get(axis, found[0])
        if value is None or isinstance(value, list | tuple | dict):
            raise GridMistake(
                f"matrix.{axis}: {json.dumps(value)} cannot be a part of the text '{text}'. "
                f'Let "{{{axis}}}" stand alone.'
            )
        return _as_text(value)

    return _PLACEHOLDER.sub(value_of, text)
