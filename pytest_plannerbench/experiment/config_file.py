"""Reads a JSON5 file into a typed struct, forgiving what is harmless and naming what is not."""

import json
import os
import re
from collections.abc import Iterable
from functools import cache
from typing import Any, TypeVar, cast

import msgspec
from msgspec import inspect

from pytest_plannerbench.common.errors import UserError, suggest
from pytest_plannerbench.common.files import MB, read_text

T = TypeVar("T")
Source = str | os.PathLike[str]
MAX_CONFIG_BYTES = 16 * MB

_COMMENT_OR_STRING = re.compile(r"""//[^\n]*|/\*.*?\*/|(?P<quote>["'])(?:\\.|(?!(?P=quote)).)*+(?P=quote)""", re.DOTALL)
_ESCAPE = re.compile(r"\\(.)")
_ESCAPED = "\\/\"'0bfnrtuvx\u2028\u2029"


def load_config(path: Source, kind: type[T]) -> T:
    """The file as a `kind`."""
    return convert_config(read_config(path), kind, path)


def read_config(path: Source) -> Any:
    """The file's plain values."""
    text = read_text(path, MAX_CONFIG_BYTES)

    def without_repeats(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for key, value in pairs:
            if key in found:
                raise UserError(f"{path}: the key '{key}' is given twice. Keep one.")
            found[key] = value
        return found

    try:
        try:
            return json.loads(text, object_pairs_hook=without_repeats)
        except json.JSONDecodeError:
            # JSON5's parser is a thousand times slower, so only files that need it pay for it.
            import json5

            values = json5.loads(text, object_pairs_hook=without_repeats)
            _refuse_lost_backslash(text, path)
            return values
    except RecursionError:
        raise UserError(f"{path}: nested too deeply to be a configuration.") from None
    except ValueError as error:
        problem = str(error).replace("<string>:", "line ", 1) if text.strip() else "the file is empty"
        raise UserError(f"{path}: not JSON: {problem}. Check the commas, quotes and brackets.") from error


def _refuse_lost_backslash(text: str, path: Source) -> None:
    """Refuse a backslash that starts no escape. JSON5 drops it, which leaves a pattern that matches nothing."""
    for string in (found for found in _COMMENT_OR_STRING.finditer(text) if found["quote"]):
        for escape in _ESCAPE.finditer(text, *string.span()):
            if escape[1] not in _ESCAPED:
                line = text.count("\n", 0, escape.start()) + 1
                raise UserError(f"{path}: line {line}: {escape[0]} would lose its backslash. Write \\{escape[0]}")


def convert_config(values: Any, kind: type[T], source: Source) -> T:
    """`values` as a `kind`. Keys and fixed choices may be in any letter case, and one item stands for a list of it."""
    try:
        return msgspec.convert(_tidy(values, _type_info(cast(Any, kind)), ""), kind, strict=False)
    except _Mistake as mistake:
        raise UserError(f"{source}: {mistake}") from mistake
    except msgspec.ValidationError as error:
        message, _, place = str(error).partition(" - at ")
        problem = message.replace("`", "").rstrip(".") + "."
        place = re.sub(r"^\$\.?", "", place.strip("`"))
        raise UserError(f"{source}: {_Mistake(place, problem)}") from error


class _Mistake(Exception):
    """A faulty value, at a place such as `cfgs.timelimit`."""

    def __init__(self, place: str, problem: str) -> None:
        super().__init__(f"{place}: {problem}" if place else problem)


@cache
def _type_info(kind: Any) -> inspect.Type:
    return inspect.type_info(kind)


def _tidy(value: Any, expected: inspect.Type, place: str) -> Any:
    """The value in the spelling that msgspec takes for the expected type."""
    match expected:
        case inspect.UnionType():
            return _tidy_union(value, expected, place)
        case inspect.Metadata():
            return _tidy(_parsed(value, expected, place), expected.type, place)
        case inspect.StructType() if isinstance(value, dict):
            return _tidy_fields(value, expected, place)
        case inspect.DictType() if isinstance(value, dict):
            return {key: _tidy(item, expected.value_type, _within(place, key)) for key, item in value.items()}
        case inspect.CollectionType() if value is not None and not isinstance(value, dict):
            items = value if isinstance(value, list | tuple) else [value]
            return [_tidy(item, expected.item_type, f"{place}[{n}]") for n, item in enumerate(items)]
        case inspect.TupleType() if isinstance(value, list | tuple) and len(value) == len(expected.item_types):
            return [_tidy(value[n], kind, f"{place}[{n}]") for n, kind in enumerate(expected.item_types)]
        case inspect.LiteralType():
            return _one_of(value, expected.values, place, "value")
    return _tidy_scalar(value, expected, place)


def _parsed(value: Any, expected: inspect.Metadata, place: str) -> Any:
    """The value after the `parse` function that its type's annotation names, if it names one."""
    if not expected.extra or "parse" not in expected.extra:
        return value
    try:
        return expected.extra["parse"](value)
    except ValueError as error:
        raise _Mistake(place, str(error)) from error


def _tidy_union(value: Any, expected: inspect.UnionType, place: str) -> Any:
    """Tidy the value as the one alternative that it can be meant for. An object is meant for a struct."""
    if value is None:
        return None
    choices = [choice for choice in expected.types if not isinstance(choice, inspect.NoneType)]
    structs: list[inspect.Type] = [choice for choice in choices if isinstance(choice, inspect.StructType)]
    if isinstance(value, dict) and structs:
        choices = structs
    if len(choices) == 1:
        return _tidy(value, choices[0], place)
    return value


def _tidy_scalar(value: Any, expected: inspect.Type, place: str) -> Any:
    if isinstance(expected, inspect.StrType):
        if isinstance(value, bool):
            raise _Mistake(place, f'expected text. Put it in quotes: "{str(value).lower()}".')
        if isinstance(value, os.PathLike) or type(value) in (int, float):
            return str(value)
        if isinstance(value, str) and "\0" in value:
            raise _Mistake(place, "holds a NUL character. Remove it.")
    if isinstance(expected, inspect.BoolType) and isinstance(value, str):
        return _one_of(value, ("true", "false"), place, "value") == "true"
    if isinstance(expected, inspect.IntType | inspect.FloatType) and isinstance(value, str):
        try:
            float(value)
        except ValueError:
            raise _Mistake(place, f"'{value}' is not a number.") from None
    return value


def _tidy_fields(values: dict[str, Any], expected: inspect.StructType, place: str) -> dict[str, Any]:
    fields = {field.encode_name: field for field in expected.fields}
    tidied = {}
    for key, value in values.items():
        name = _one_of(key, tuple(fields), place, "key")
        if name in tidied:
            raise _Mistake(place, f"the key '{name}' is given twice. Keep one.")
        if value is not None or fields[name].required:  # null asks for the default
            tidied[name] = _tidy(value, fields[name].type, _within(place, name))
    return tidied


def _one_of(word: Any, choices: tuple[Any, ...], place: str, noun: str) -> Any:
    for choice in choices:
        if fold(choice) == fold(word):
            return choice
    raise _Mistake(place, f"unknown {noun} '{word}'. {suggest(str(word), map(str, choices))}")


def fold(word: object) -> str:
    """The form in which two spellings of a key or a choice are equal."""
    return str(word).strip().casefold().replace("_", "-")


def _within(place: str, key: str) -> str:
    return f"{place}.{key}" if place else key
