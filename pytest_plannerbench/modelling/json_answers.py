"""Spells out the JSON in an answer as lines of text, so that the one rule for answers holds for it too.

A key becomes a label, a list's items become bullets, and a step such as `{"action": "lift", "args": ["a"]}` or
`["lift", "a"]` becomes `(lift a)`. A step that cannot be spelled stays JSON, and `is_unread_step` knows it.
"""

import json
import re
from collections.abc import Iterator
from typing import Any

from pytest_plannerbench.modelling.vocabulary import Vocabulary, names_an_action

_START = re.compile(r"""[\[{](?:\s*+[\[{]){0,3}+\s*+["']""")
_TOKEN = re.compile(r"""(?<!\\)"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+'|//[^\n]*+|,(?=(?:\s|//[^\n]*+)*+[\]}])|[\[\]{}]|```""")
_ACTION_KEYS = ("action", "action_name", "operator")
_ARGUMENT_KEYS = ("args", "arguments", "parameters", "params")
_STEP_KEY = re.compile(rf"""["'](?:{"|".join(_ACTION_KEYS)}|{"|".join(_ARGUMENT_KEYS)})["']\s*+:""", re.IGNORECASE)
_STARTS_WITH_A_STEP = re.compile(r"[\W\d]*?\(")
_ONE_NAME = re.compile(r"[\w-]++")
_WORD = re.compile(r"[^\W_][a-zA-Z0-9-]*+")


def spelled_lines(answer: str, vocabulary: Vocabulary) -> Iterator[tuple[int, str]]:
    """The answer's lines with its plans in JSON spelled out, each with the number of the line that it comes from."""
    number = 1
    done = 0
    for start, end in _plans_in_json(answer, vocabulary):
        yield from enumerate(answer[done:start].split("\n"), number)
        number += answer.count("\n", done, start)
        written = answer[start:end]
        yield from _placed(_spell_out(written, vocabulary), written, number)
        number += written.count("\n")
        done = end
    yield from enumerate(answer[done:].split("\n"), number)


def is_unread_step(text: str) -> bool:
    """Whether this line from `spelled_lines` is a step in JSON that could not be spelled."""
    return text.lstrip("- [").startswith("{") and bool(_STEP_KEY.search(text))


def _plans_in_json(answer: str, vocabulary: Vocabulary) -> Iterator[tuple[int, int]]:
    """The start and end of each JSON value that names an action or has a step. A remark on a step is left alone."""
    end = 0
    while found := _START.search(answer, end):
        start = found.start()
        is_remark = _STARTS_WITH_A_STEP.match(answer[end:start].rpartition("\n")[2])
        end = _end_of_value(answer, start)
        written = answer[start:end].lower()
        has_steps = names_an_action(written, vocabulary) or _STEP_KEY.search(written)
        if has_steps and not is_remark:
            yield start, end


def _end_of_value(answer: str, start: int) -> int:
    """Where the bracket at `start` closes, or else where its code fence or the answer ends."""
    depth = 0
    for token in _TOKEN.finditer(answer, start):
        if token[0] == "```":
            return token.start()
        depth += (token[0] in "[{") - (token[0] in "]}")
        if not depth:
            return token.end()
    return len(answer)


def _spell_out(written: str, vocabulary: Vocabulary) -> list[str]:
    try:
        return list(_value_lines(json.loads(_TOKEN.sub(_as_strict_json, written), strict=False), vocabulary))
    except (ValueError, RecursionError):
        one_line = " ".join(written.split())
        return [one_line] if is_unread_step(one_line) else written.split("\n")


def _as_strict_json(token: re.Match[str]) -> str:
    """The token without what models add to JSON: single quotes, comments and a last comma."""
    if token[0].startswith("'"):
        return json.dumps(token[0][1:-1])
    return "" if token[0].startswith(("//", ",")) else token[0]


def _placed(lines: list[str], written: str, number: int) -> Iterator[tuple[int, str]]:
    """Each spelled line, with the number of the next written line that has its first word."""
    reached = 0
    for line in lines:
        word = _WORD.search(line)
        place = written.find(word[0], reached) if word else -1
        if place >= 0:
            number += written.count("\n", reached, place)
            reached = place + 1
        yield number, line


def _value_lines(value: Any, vocabulary: Vocabulary) -> Iterator[str]:
    if isinstance(value, list) and any(str(item).lower() in vocabulary.objects for item in value):
        # Objects are no steps.
        yield json.dumps(value, ensure_ascii=False)
    elif isinstance(value, list):
        has_steps = any(isinstance(item, dict) and _step(item, vocabulary) for item in value)
        for item in value:
            if has_steps and isinstance(item, dict) and not _step(item, vocabulary):
                # It stands among the steps, so it must not pass for a remark.
                yield f"- {_unread_step(None, item)}"
            else:
                yield from _item_lines(item, vocabulary)
    elif not isinstance(value, dict):
        yield from str(value).split("\n")
    elif step := _step(value, vocabulary):
        yield f"- {step}"
    else:
        for key, inner in value.items():
            label = key.replace("_", " ")
            if isinstance(inner, list | dict):
                yield f"{label}:"
                yield from _value_lines(inner, vocabulary)
            else:
                yield from f"{label}: {inner}".split("\n")
            yield ""


def _item_lines(item: Any, vocabulary: Vocabulary) -> Iterator[str]:
    if isinstance(item, str):
        yield from (f"- {line}" for line in item.strip().split("\n"))
    elif isinstance(item, list) and item and _ONE_NAME.fullmatch(str(item[0])):
        yield f"- ({_words(item)})"
    else:
        yield from _value_lines(item, vocabulary)


def _step(written: dict[str, Any], vocabulary: Vocabulary) -> str | None:
    """The step that this object stands for, or None if it is something else."""
    fields = {key.lower(): value for key, value in written.items()}
    name = _first(fields, _ACTION_KEYS)
    arguments = _first(fields, _ARGUMENT_KEYS)
    # Much else has a `name`, such as a problem or the call of a tool.
    if name is None and (isinstance(arguments, list) or str(fields.get("name")).lower() in vocabulary.actions):
        name = fields.get("name")
    if isinstance(name, dict):
        return _step(name, vocabulary)
    if not isinstance(name, str):
        return None
    is_whole = "(" in name or " " in name
    if not is_whole and _has_arguments_by_name(fields, arguments, vocabulary):
        return _unread_step(name, written)
    call = " ".join(name.split()) if is_whole else f"({name} {_words(arguments or [])})"
    time = _first(fields, ("time", "start", "start_time"))
    stamp = "" if time is None else f"{time}: "
    duration = f" [{fields['duration']}]" if fields.get("duration") else ""
    return f"{stamp}{call}{duration}"


def _unread_step(name: str | None, written: dict[str, Any]) -> str:
    return json.dumps({"action": name, **written}, ensure_ascii=False)


def _has_arguments_by_name(fields: dict[str, Any], arguments: Any, vocabulary: Vocabulary) -> bool:
    """Whether the step is like `{"action": "move", "to": "b", "from": "a"}`, which does not say their order."""
    if arguments is not None:
        return isinstance(arguments, dict) and bool(arguments)
    return any(word in vocabulary.objects for word in _words(list(fields.values())).lower().split())


def _first(fields: dict[str, Any], keys: tuple[str, ...]) -> Any:
    return next((fields[key] for key in keys if key in fields), None)


def _words(value: Any) -> str:
    """The value's words on one line, out of any lists."""
    return " ".join(map(_words, value) if isinstance(value, list) else str(value).split())
