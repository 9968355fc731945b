"""Reads `competition.json`. Whether the files that it names can be used is for `readiness` to say."""

import json
import os
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePosixPath
from typing import Annotated, Any, NamedTuple, TypeVar

import msgspec

from pytest_plannerbench.common.errors import UserError, suggest
from pytest_plannerbench.competition.definition import (
    CONFIG_FILE,
    REFERENCES_FILE,
    Case,
    CompetitionConfig,
    Rule,
    Value,
    is_name,
)
from pytest_plannerbench.competition.placeholders import BUILT_IN, PLACEHOLDER, names_in, texts_of
from pytest_plannerbench.experiment.config_file import convert_config, fold, read_config
from pytest_plannerbench.experiment.details import Clock, Settings
from pytest_plannerbench.experiment.loading import absolute
from pytest_plannerbench.experiment.planner import Planner, planner_from
from pytest_plannerbench.experiment.task import Task
from pytest_plannerbench.experiment.units import MemoryLimit, TimeLimit

_SPELLINGS = {"time-limit": "timelimit", "memory-limit": "memorylimit", "instances": "cases"}
_PLANNER_KEYS = ("command", "patterns", "env", "plan-files", "plan-from", "exit-codes", "messages", "planner-tag")


class _Level(msgspec.Struct, kw_only=True, rename="kebab"):
    """The keys that the competition, a question and a case all have. The innermost limits count."""

    timelimit: TimeLimit | None = None
    memorylimit: MemoryLimit | None = None
    description: str = ""


class _Marked(_Level, kw_only=True):
    """The keys that a question and a case share."""

    weight: Annotated[float, msgspec.Meta(ge=0, le=1e9)] = 1.0
    hidden: bool | None = None
    optimal: bool | None = None
    domain: str | None = None


class _Case(_Marked, kw_only=True):
    name: str = ""
    problem: str | None = None


class _Question(_Marked, kw_only=True):
    rule: Rule
    cases: list[Any]
    planner: dict[str, Any] = {}


class _File(_Level, kw_only=True):
    allow: tuple[str, ...]
    questions: dict[str, Any]
    name: str = ""
    harness: str | None = None
    planner: dict[str, Any] = {}
    clock: Clock | None = None
    epsilon: Annotated[float, msgspec.Meta(gt=0, le=1e6)] | None = None
    validation_timelimit: TimeLimit | None = None
    validation_memorylimit: MemoryLimit | None = None


L = TypeVar("L", bound=_Level)


class _Place(NamedTuple):
    """A place in `competition.json`, for messages."""

    file: Path
    within: str

    def __str__(self) -> str:
        return f"{self.file}: {self.within}" if self.within else str(self.file)


def load_competition(directory: str | os.PathLike[str]) -> CompetitionConfig:
    """The competition in a directory. Raises `UserError` for a mistake in `competition.json`."""
    folder = Path(os.path.abspath(directory))
    if folder.name == CONFIG_FILE and folder.is_file():
        folder = folder.parent
    file = folder / CONFIG_FILE
    if not file.is_file():
        raise UserError(f"{folder}: has no {CONFIG_FILE}. Give the competition's directory.")
    top, others = _read(read_config(file), _File, _Place(file, ""))
    if others:
        key = next(iter(others))
        raise UserError(f"{file}: unknown key '{key}'. {suggest(key, _File.__struct_encode_fields__)}")
    if not top.questions or not top.allow:
        raise UserError(f"{file}: {'allow' if top.questions else 'questions'}: is empty. Give at least one.")
    cases = tuple(case for question in top.questions for case in _cases_of(question, top, file))
    harness = Path(absolute(top.harness, folder)) if top.harness else None
    return CompetitionConfig(folder, harness, tuple(_allowed_path(entry, file) for entry in top.allow), cases)


def _read(values: Any, kind: type[L], place: _Place) -> tuple[L, dict[str, Any]]:
    """The keys that `kind` knows, as a `kind`, and the other keys as they are."""
    if not isinstance(values, dict):
        raise UserError(f"{place}: must be an object, in braces.")
    given: dict[str, Any] = {}
    for key, value in values.items():
        name = _SPELLINGS.get(fold(key), fold(key))
        if name in given:
            raise UserError(f"{place}: the key '{name}' is given twice, once as '{key}'. Keep one.")
        given[name] = value
    fields = msgspec.structs.fields(kind)
    known = {field.encode_name: given.pop(field.encode_name) for field in fields if field.encode_name in given}
    for field in fields:
        if field.required and field.encode_name not in known:
            others = f" It has {', '.join(map(repr, given))}, which may be misspelt." if given else ""
            raise UserError(f"{place}: the key '{field.encode_name}' is missing. Add it.{others}")
    return convert_config(known, kind, str(place)), given


def _allowed_path(entry: str, file: Path) -> str:
    path = PurePosixPath(entry.replace("\\", "/"))
    if path.is_absolute() or ".." in path.parts or not path.parts:
        raise UserError(f"{file}: allow: '{entry}' is no path within a submission. Write it as in \"src/solver.py\".")
    return str(path)


def _cases_of(name: str, top: _File, file: Path) -> Iterator[Case]:
    place = _Place(file, f"questions.{name}")
    if not is_name(name) or ":" in name:
        raise UserError(f"{file}: questions: {name!r} cannot be a question's name. Use printable text without a colon.")
    question, shared = _read(top.questions[name], _Question, place)
    if not question.cases:
        raise UserError(f"{place}: cases: is empty. Give at least one.")
    planner = _planner(top.planner, question.planner, place)
    used: set[str] = set()
    names: set[str] = set()
    for number, values in enumerate(question.cases):
        at = _Place(file, f"{place.within}.cases[{number}]")
        entry, own = _read(values, _Case, at)
        case = _case(name, (top, question, entry), planner, _placeholder_values(shared | own, at), at)
        if case.name in names:
            raise UserError(f"{at}: another case is named '{case.name}' too. Give each its own name.")
        names.add(case.name)
        used_here = names_in(texts_of(planner, case.values))
        used |= used_here
        _refuse_unused(own, used_here, _Case, at)
        _refuse_undefined(case, at)
        yield case
    _refuse_unused(shared, used, _Question, place)


def _planner(common: Mapping[str, Any], own: Mapping[str, Any], place: _Place) -> Planner:
    """The planner of one question: the competition's keys, replaced by the question's own."""
    values = {fold(key): value for level in (common, own) for key, value in level.items()}
    for key in values:
        if key not in _PLANNER_KEYS:
            raise UserError(f"{place.file}: planner: a competition takes no '{key}'. {suggest(key, _PLANNER_KEYS)}")
    if not values.get("command"):
        raise UserError(f'{place}: no command runs it. Add "planner": {{"command": [...]}}.')
    planner = planner_from(values, place.file)
    return msgspec.structs.replace(planner, patterns={fold(name): each for name, each in planner.patterns.items()})


def _case(
    question_name: str, levels: tuple[_File, _Question, _Case], planner: Planner, values: dict[str, Value], at: _Place
) -> Case:
    _, question, entry = levels
    folder = at.file.parent
    domain = entry.domain or question.domain
    if bool(domain) != bool(entry.problem):
        raise UserError(f"{at}: has no {'domain' if entry.problem else 'problem'}. Give both, or neither.")
    name = entry.name or Path(entry.problem or "").stem
    if not is_name(name):
        raise UserError(f'{at}: needs a printable name. Add one, as in "name": "small".')
    task = None
    if domain and entry.problem:
        paths = absolute(domain, folder), absolute(entry.problem, folder)
        task = Task(f"{question_name}:{name}", "", question_name, name, "classical", None, *paths)
    case = Case(
        question=question_name,
        name=name,
        rule=question.rule,
        weight=question.weight * entry.weight,
        hidden=bool(question.hidden if entry.hidden is None else entry.hidden),
        optimal=bool(question.optimal if entry.optimal is None else entry.optimal),
        planner=planner,
        settings=_settings(levels),
        task=task,
        values=values,
        files=_files_among(values, folder),
    )
    if case.self_reported and case.rule not in planner.patterns:
        lacks = "" if task else " without PDDL"
        raise UserError(
            f"{at}: the rule '{case.rule}'{lacks} needs a pattern of that name. Add it to planner.patterns."
        )
    return case


def _settings(levels: tuple[_Level, ...]) -> Settings:
    """Each setting as the innermost level that has it gives it."""
    settings = {}
    for level in levels:
        for key, value in msgspec.structs.asdict(level).items():
            if key in Settings.__struct_fields__ and value is not None:
                settings[key] = value
    return Settings(**settings)


def _files_among(values: Mapping[str, Value], folder: Path) -> dict[str, Path]:
    """The placeholders whose values look like paths and name a file."""
    files = {}
    for key, value in values.items():
        if isinstance(value, str) and ("." in value or "/" in value):
            path = absolute(value, folder)
            if os.path.isfile(path):
                files[key] = Path(path)
    return files


def _placeholder_values(given: Mapping[str, Any], place: _Place) -> dict[str, Value]:
    """The values of a case's own placeholders, as text."""

    def text(key: str, value: Any) -> str:
        if isinstance(value, dict | list) or value is None or "\0" in str(value):
            raise UserError(f"{place}: {key}: is no known key, nor text, a number or a list for a placeholder.")
        return value if isinstance(value, str) else json.dumps(value)

    for key in given:
        if key in ("benchmark", "floor"):
            raise UserError(f"{place}: '{key}' would travel with the case. Move it to {REFERENCES_FILE}.")
        if key in BUILT_IN and key != "seed":
            raise UserError(f"{place}: '{key}' is no key here, and {{{key}}} has a meaning already. Rename it.")
    return {
        key: tuple(text(key, item) for item in value) if isinstance(value, list) else text(key, value)
        for key, value in given.items()
    }


def _refuse_unused(given: Mapping[str, Any], used: set[str], kind: type[_Level], place: _Place) -> None:
    """Refuse a key that no placeholder uses, or a misspelt `hidden` would pass for one."""
    for key in given:
        # A seed always has a use, as PYTHONHASHSEED.
        if key not in used and key != "seed":
            hint = suggest(key, [*kind.__struct_encode_fields__, *used - set(BUILT_IN)])
            raise UserError(f"{place}: unknown key '{key}', and the command has no {{{key}}}. {hint}")


def _refuse_undefined(case: Case, place: _Place) -> None:
    """Refuse a placeholder that has no value, or that would give the competition away."""
    texts = texts_of(case.planner, case.values)
    if "config-dir" in names_in(texts):
        raise UserError(
            f"{place.file}: planner: {{config-dir}} would tell a submission where the references are. "
            "Move the file into the harness, and write {harness}."
        )
    for text in texts:
        # Other braces may belong to a script, and stay as typed.
        found = PLACEHOLDER.fullmatch(text.partition("/")[0].rpartition("=")[2])
        if found and fold(found[1]) not in (*BUILT_IN, *case.values):
            hint = suggest(found[1], (*BUILT_IN, *case.values))
            raise UserError(f"{place}: gives no value for {found[0]}. Add the key '{found[1]}'. {hint}")
