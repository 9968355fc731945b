"""The keys of a planner file."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec.structs import replace

from pytest_plannerbench.common.errors import UserError, suggest
from pytest_plannerbench.common.listing import first_few
from pytest_plannerbench.experiment.config_file import Source, convert_config, fold, read_config
from pytest_plannerbench.experiment.grid import GridMistake, combinations
from pytest_plannerbench.experiment.patterns import Pattern, pattern_mistake, regex_mistake
from pytest_plannerbench.experiment.source import GitSource as GitSource
from pytest_plannerbench.experiment.source import checked_source
from pytest_plannerbench.experiment.task import Track
from pytest_plannerbench.experiment.tolerances import Tolerances

# The statuses that a planner can claim for itself.
Claim = Literal["SOLVED", "UNSOLVABLE", "EXHAUSTED", "TIMEOUT", "MEMOUT", "UNSUPPORTED", "ERROR"]
PresetName = Literal[
    "fast-downward", "symk", "kstar", "pyperplan", "ff", "metric-ff", "madagascar",
    "enhsp", "lpg", "popf", "optic", "tfd", "kairos",
]  # fmt: skip

_OLDER_KEYS = {"engine": "up-planner-name", "modules": "up-planner-module", "engine-class": "up-planner-class"}
_KINDS = ("up-planner-name", "command", "preset")
_ONLY_WITH = {
    **dict.fromkeys(("planner-params", "up-planner-module", "up-planner-class", "ignore-kind"), ("up-planner-name",)),
    **dict.fromkeys(("plan-files", "plan-from", "exit-codes"), ("command", "preset")),
    **dict.fromkeys(("executable", "args"), ("preset",)),
}


def _argument_list(value: Any) -> Any:
    if isinstance(value, str):
        raise ValueError(f"no shell is used, so write it as a list: {msgspec.json.encode(value.split()).decode()}")
    return value


def _class_path(value: Any) -> str:
    if isinstance(value, dict):
        parts = [value.get(key) or value.get(f"{key}-name") for key in ("module", "class")]
    else:
        parts = re.split(":" if ":" in str(value) else r"\.(?=\w+$)", str(value))
    if len(parts) != 2 or not all(parts):
        raise ValueError(f"'{value}' names no class. Write it as \"package.module:ClassName\".")
    return ":".join(str(part).strip() for part in parts)


_Arguments = Annotated[tuple[str, ...], msgspec.Meta(extra={"parse": _argument_list})]
_ClassPath = Annotated[str, msgspec.Meta(extra={"parse": _class_path})]


class Planner(msgspec.Struct, frozen=True, rename="kebab", omit_defaults=True):
    """One planner: an engine of Unified Planning, a command or a preset.

    Fingerprints hash its JSON, so a new field needs a default, and no field may be renamed.
    """

    tag: str = msgspec.field(name="planner-tag")
    # Relative paths start from this file's folder.
    config_file: str = ""
    tracks: tuple[Track, ...] = ()
    env: dict[str, str] = {}
    patterns: dict[str, str | Pattern] = {}
    # A regular expression for the output, and what it claims when there is no plan.
    messages: dict[str, Claim] = {}
    optimal: bool = False
    # Where it cannot run, pytest goes on without it.
    optional: bool = False
    # Globs of further files whose change makes this another planner.
    fingerprint_files: tuple[str, ...] = ()
    regression: Tolerances = Tolerances()

    engine: str | None = msgspec.field(default=None, name="up-planner-name")
    params: dict[str, Any] = msgspec.field(default_factory=dict, name="planner-params")
    modules: tuple[str, ...] = msgspec.field(default=(), name="up-planner-module")
    engine_class: _ClassPath | None = msgspec.field(default=None, name="up-planner-class")
    ignore_kind: bool = False

    command: _Arguments = ()
    plan_files: tuple[str, ...] = ()
    plan_from: Literal["file", "stdout"] = "file"
    exit_codes: dict[str, Claim] = {}

    preset: PresetName | None = None
    executable: str | None = None
    args: _Arguments | None = None

    # For one planner of a grid, the name of its value on each axis.
    matrix: dict[str, str] = {}
    source: GitSource | None = None

    @property
    def config_dir(self) -> str:
        return os.path.dirname(self.config_file)

    @property
    def places(self) -> dict[str, str]:
        """The folders that placeholders name."""
        places = {"config-dir": self.config_dir}
        if self.source and self.source.directory:
            places["source"] = self.source.directory
        return places

    @property
    def engine_name(self) -> str:
        """What a table's `engine` column shows."""
        return self.engine or self.preset or os.path.basename(self.command[0])

    def runs(self, track: str) -> bool:
        """Whether the planner takes the tasks of this track."""
        return not self.tracks or track in self.tracks


_KEYS = set(Planner.__struct_encode_fields__) - {"config-file"} | {"matrix-exclude"}


def load_planner(path: Source, tag: str | None = None) -> Planner:
    """The planner of a file. `tag` chooses one of a grid."""
    return planner_from(read_config(path), path, tag)


def planner_from(values: Mapping[str, Any], config_file: Source, tag: str | None = None) -> Planner:
    """The one planner that `values` describe, or the one with this tag."""
    by_tag = {planner.tag: planner for planner in planners_from(values, config_file)}
    if tag is None and len(by_tag) > 1:
        tags = first_few(list(by_tag), 10)
        raise UserError(f"{config_file}: its matrix makes {len(by_tag)} planners. Choose one by its tag: {tags}.")
    if tag is None:
        return next(iter(by_tag.values()))
    if tag not in by_tag:
        raise UserError(f"{config_file}: has no planner '{tag}'. {suggest(tag, by_tag)}")
    return by_tag[tag]


def planners_from(values: Mapping[str, Any], config_file: Source) -> list[Planner]:
    """The planners that `values` describe, had they been read from `config_file`, whose stem is the default tag."""
    given = _given_keys(values, config_file)
    if given.get("matrix", {}) != {}:
        return _grid(given, config_file)
    if given.pop("matrix-exclude", None):
        raise UserError(f"{config_file}: matrix-exclude: has no effect without a matrix. Remove it.")
    return [_planner(given, config_file)]


def _given_keys(values: Mapping[str, Any], config_file: Source) -> dict[str, Any]:
    """The keys under today's names, without those that are null."""
    if not isinstance(values, Mapping):
        raise UserError(f"{config_file}: a planner is one JSON object, with one of {', '.join(_KINDS)}.")
    given: dict[str, Any] = {}
    for key, value in values.items():
        name = _OLDER_KEYS.get(fold(key), fold(key))
        if name not in _KEYS:
            raise UserError(f"{config_file}: unknown key '{key}'. {suggest(name, _KEYS)}")
        if name in given:
            raise UserError(f"{config_file}: the key '{name}' is given twice, once as '{key}'. Keep one.")
        if value is not None:
            given[name] = value
    return given


def _grid(given: dict[str, Any], config_file: Source) -> list[Planner]:
    try:
        found = combinations(given, Path(config_file).stem)
    except GridMistake as mistake:
        raise UserError(f"{config_file}: {mistake}") from mistake
    by_tag: dict[str, Planner] = {}
    for names, keys in found:
        planner = _planner(keys | {"matrix": names}, config_file)
        if "::" in planner.tag:
            raise UserError(
                f"{config_file}: planner-tag: the :: in '{planner.tag}' would split a node id. "
                'Give the value another name, as in {"NAME": VALUE}.'
            )
        other = by_tag.setdefault(planner.tag.casefold(), planner)
        if other is not planner:
            axis = next(axis for axis in names if names[axis] != other.matrix[axis])
            raise UserError(
                f"{config_file}: planner-tag: two planners of the matrix would be called '{planner.tag}', so their "
                f"results would overwrite each other. Put {{{axis}}} into it, and give that axis distinct names."
            )
    return list(by_tag.values())


def _planner(given: dict[str, Any], config_file: Source) -> Planner:
    tag = given.get("planner-tag")
    if isinstance(tag, str):
        tag = tag.strip()
    own = {"planner-tag": tag or Path(config_file).stem, "config-file": os.path.abspath(config_file)}
    planner = convert_config(given | own, Planner, config_file)
    mistake = _misplaced_key(given) or _bad_value(planner) or _bad_expression(planner)
    if mistake:
        raise UserError(f"{config_file}: {mistake}")
    if planner.source:
        return replace(planner, source=checked_source(planner.source, config_file))
    return planner


def _misplaced_key(given: Mapping[str, Any]) -> str | None:
    kinds = [kind for kind in _KINDS if given.get(kind)]
    if len(kinds) != 1:
        return f"give exactly one of {', '.join(_KINDS)}; it has {' and '.join(kinds) or 'none'}."
    for key, owners in _ONLY_WITH.items():
        if given.get(key) and kinds[0] not in owners:
            return f"{key}: has no effect with {kinds[0]}, only with {' or '.join(owners)}. Remove it."
    return None


def _bad_value(planner: Planner) -> str | None:
    for character in planner.tag:
        if not character.isprintable():
            return f"planner-tag: holds U+{ord(character):04X}, a line break or another invisible character. Remove it."
    if planner.plan_files and planner.plan_from == "stdout":
        return 'plan-files: has no effect with "plan-from": "stdout". Remove one.'
    for code in planner.exit_codes:
        if not re.fullmatch(r"-?\d{1,3}", code):
            return f'exit-codes: \'{code}\' is not an exit code. Write it as in {{"11": "UNSOLVABLE"}}.'
    for name in planner.env:
        if not name or "=" in name or "\0" in name:
            return f"env: '{name}' is not a variable's name."
    for argument in planner.args or ():
        if re.match(r"--?[A-Za-z][\w-]* +\S", argument):
            parts = msgspec.json.encode(argument.split(maxsplit=1)).decode()
            return f"args: '{argument}' would reach the planner as one argument. Write it as two: {parts[1:-1]}."
    return _unused_source(planner)


def _unused_source(planner: Planner) -> str | None:
    """A `source` that nothing uses would record its commit for the runs of some other program."""
    program = planner.executable or "".join(planner.command[:1])
    if not planner.source:
        if program.startswith("{source}"):
            return f'\'{program}\' needs a source. Add one, as in "source": {{"git": "../my-planner"}}.'
        return None
    texts = [program, *planner.command, *(planner.args or ()), *planner.env.values()]
    if any("{source}" in text for text in texts):
        return None
    if planner.preset:
        return 'source: the build would not be used. Name its program, as in "executable": "{source}/planner".'
    if planner.engine:
        return 'source: the build would not be used. Add "env": {"PYTHONPATH": "{source}"}.'
    return 'source: the build would not be used. Name its program in the command, as in "{source}/planner".'


def _bad_expression(planner: Planner) -> str | None:
    for regex in planner.messages:
        mistake = regex_mistake(regex)
        if mistake:
            return f"messages: {mistake}"
    return pattern_mistake(planner.patterns)
