"""pyPMTEvalToolkit's sandboxes. They are read where they lie, and converted here as each file is loaded."""

import os
import re
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

from msgspec.structs import force_setattr

from pytest_plannerbench.common.files import is_litter, read_text, write_atomically
from pytest_plannerbench.results.manifest import Manifest
from pytest_plannerbench.results.result import Result
from pytest_plannerbench.results.row import Row
from pytest_plannerbench.results.sandbox import Sandbox
from pytest_plannerbench.results.status import Status
from pytest_plannerbench.results.verdict import PlanVerdict

TOOLKIT = "pyPMTEvalToolkit"
# It leaves such a file, the outline of a result, for a run that it began and never ended.
MARKER_SUFFIX = ".running"

# It names a result after its task's id, with an underscore for each stretch of these.
_NOT_IN_NAMES = re.compile(r"[^A-Za-z0-9._-]+")


def convert(result: Result) -> None:
    """Make one of its results, which have no format version, into one of ours.

    The result has just been decoded, and is changed in place since copying it would take as long as that did.
    """
    force_setattr(result, "imported_from", TOOLKIT)
    metrics = result.metrics
    if result.status is not Status.SOLVED:
        if result.error and not result.reason:
            force_setattr(result, "reason", " ".join(f"{result.error.type}: {result.error.message}".split())[:300])
    # Its SOLVED only says that a plan came back.
    elif metrics.validated is None:
        force_setattr(result, "status", Status.UNVERIFIED)
        force_setattr(result, "reason", f"{TOOLKIT} did not validate the plan")
    elif not metrics.validated:
        force_setattr(result, "status", Status.INVALID)
        force_setattr(result, "reason", result.reason or "the plan failed validation")
    elif metrics.plan_cost is None:
        force_setattr(metrics, "plan_cost", metrics.plan_length if metrics.makespan is None else metrics.makespan)
        force_setattr(metrics, "cost_is_stand_in", True)


def marker_values(values: dict[str, Any]) -> dict[str, Any]:
    """The content of one of its markers, with what makes it a result."""
    return values | {"status": Status.KILLED, "reason": "stopped before it could write a result"}


def is_its_manifest(manifest: Manifest | None) -> bool:
    """Its `tasks.json` lists only the last batch of jobs, so results outside that count too."""
    return manifest is not None and manifest.format_version is None


def lists_only_tasks(manifest: Manifest | None) -> bool:
    """Its first versions did not write which planner had which tasks. Each is then taken to have had them all."""
    return manifest is not None and is_its_manifest(manifest) and not manifest.expected


def idle_planners(sandbox: Sandbox, result_files: Iterable[str]) -> set[str]:
    """The planners of which there is only a folder, without a result in it."""
    used = {os.path.dirname(path) for path in result_files}
    folders = [each for each in sandbox.results_dir.glob("*") if each.is_dir() and not is_litter(each.name)]
    return {folder.name for folder in folders if str(folder) not in used}


def file_stem(task_id: str) -> str:
    return _NOT_IN_NAMES.sub("_", task_id)


def keep_manifest(sandbox: Sandbox) -> None:
    """Save its `tasks.json` before one of ours takes that name."""
    write_atomically(sandbox.root / f"tasks.{TOOLKIT}.json", sandbox.manifest_file.read_bytes())


def is_in_task_s_names(plan: str, task_files: Collection[str]) -> bool:
    """Whether a plan can be validated. Some are in the names that Unified Planning gave the task."""
    names = set(re.split(r"[\s()]+", " ".join(map(read_text, task_files)).lower()))
    return all(set(step.split()) <= names for step in re.findall(r"\((.*?)\)", plan.lower()))


def store_verdict(path: str, verdict: PlanVerdict) -> None:
    """Put our verdict and the cost into one of its files, which keeps its format."""
    import json

    values = json.loads(read_text(path))
    values["metrics"] |= {"validated": verdict.valid, "plan-cost": verdict.cost, "maximize": verdict.maximize}
    values["reason"] = verdict.reason or None
    write_atomically(path, json.dumps(values, indent=1))


def error_files(sandbox: Sandbox) -> list[Path]:
    """Its tracebacks, whose names do not tell which result each belongs to."""
    return [path for path in sandbox.errors_dir.glob("*") if path.is_file() and not is_litter(path.name)]


def is_its_row(row: Row) -> bool:
    return row.imported_from == TOOLKIT
