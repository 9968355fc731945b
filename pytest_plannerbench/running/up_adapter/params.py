"""What `planner-params` cannot say in JSON."""

import json
import os
from typing import Any

from unified_planning.engines import CompilationKind

from pytest_plannerbench.common.errors import suggest

# The misspelling is one that pyPMTEvalToolkit's files have.
_COMPILATION_KEYS = ("compilationlist", "compliationlist")


class BadParams(Exception):
    """A parameter cannot be understood. The message names it, and says how to write it."""


def resolve_params(params: dict[str, Any]) -> dict[str, Any]:
    """The parameters as the engine takes them: with booleans, compilation kinds and a local `stats_file`."""
    resolved: dict[str, Any] = {}
    for key, value in params.items():
        if key.lower().replace("-", "").replace("_", "") in _COMPILATION_KEYS:
            resolved["compilationlist"] = _compilations(key, value)
        elif key == "stats_file" and value:
            resolved[key] = os.path.abspath(os.path.basename(str(value)))
        elif isinstance(value, str) and value.strip().lower() in ("true", "false"):
            resolved[key] = value.strip().lower() == "true"
        else:
            resolved[key] = value
    return resolved


def _compilations(key: str, steps: Any) -> list[list[Any]]:
    if not isinstance(steps, list) or not all(isinstance(step, list) and len(step) == 2 for step in steps):
        raise BadParams(f'planner-params.{key}: write it as [["up_grounder", "GROUNDING"], ...].')
    kinds = CompilationKind.__members__
    compilations = []
    for compiler, typed in steps:
        kind = str(typed).upper().removeprefix("COMPILATIONKIND.").replace("-", "_")
        if kind not in kinds:
            raise BadParams(f"planner-params.{key}: unknown compilation '{typed}'. {suggest(kind, kinds)}")
        compilations.append([compiler, kinds[kind]])
    return compilations


def read_stats_file(params: dict[str, Any], work_dir: str) -> dict[str, Any]:
    """What the engine wrote to its `stats_file`: a JSON object, or `key: value` lines."""
    path = os.path.join(work_dir, os.path.basename(str(params.get("stats_file") or "")))
    if not os.path.isfile(path):
        return {}
    with open(path, errors="replace") as file:
        text = file.read(2**20)
    whole = _value(text)
    if isinstance(whole, dict):
        return whole
    lines = (line.partition(":") for line in text.splitlines())
    return {key.strip(): _value(value.strip()) for key, colon, value in lines if colon}


def _value(text: str) -> Any:
    try:
        return json.loads(text, parse_constant=str)
    except ValueError:
        return text
