"""From verdicts to the table, the coverage figures and the caveats."""

import json
import os
from collections import Counter
from itertools import zip_longest
from typing import NamedTuple

import msgspec

from pytest_plannerbench.audit.batch import Audit
from pytest_plannerbench.audit.verdict import Verdict, coverage, metric_is_a_timestamp_artifact
from pytest_plannerbench.common import tables
from pytest_plannerbench.common.plain_text import printable

FORMAT_VERSION = 1

_CAVEAT = (
    "That is an observation, not a benchmark result: n=1, no repeats, no timing control, "
    "and seconds that include the network and a shared server."
)


class _Row(NamedTuple):
    """A run, under the name that the table gives it."""

    name: str
    verdict: Verdict


class _TimedPlan(NamedTuple):
    """A solved run, as it is compared with others. These sort by speed."""

    seconds: float
    steps: int
    name: str


def as_text(audit: Audit) -> str:
    """The table, the coverage figures and the observations, for a terminal."""
    rows = _ranked(audit.verdicts)
    lines = [*_table(rows, audit.validated), "", str(coverage(audit.verdicts))]
    if audit.validated:
        lines.append(f"coverage {_valid_count(audit)}/{len(rows)} by validated plan")
    lines += [f"not a solver log, so not counted: {path}" for path in audit.not_logs]
    return "\n".join([*lines, "", *_observations(rows)])


def as_json(audit: Audit) -> str:
    """The same as `as_text`, with each run's plan, for a program."""
    rows = _ranked(audit.verdicts)
    counts = msgspec.structs.asdict(coverage(audit.verdicts))
    counts["by_valid_plan"] = _valid_count(audit) if audit.validated else None
    document = {
        "format-version": FORMAT_VERSION,
        "runs": [_run_as_json(name, verdict) for name, verdict in rows],
        "coverage": counts,
        "observations": _observations(rows),
        "not_logs": audit.not_logs,
    }
    return json.dumps(document, indent=2)


def _run_as_json(name: str, verdict: Verdict) -> dict[str, object]:
    run = verdict.run
    copied = ("planner", "path", "package", "domain", "problem", "seconds", "reported_plan_count", "metric")
    return {
        "name": name,
        **{field: getattr(run, field) for field in copied},
        "metric_is_artifact": metric_is_a_timestamp_artifact(run),
        "outcome": verdict.outcome.value,
        "solved": verdict.solved,
        "valid": verdict.valid,
        "cost": verdict.cost,
        "notes": verdict.notes,
        "steps": len(run.steps),
        "plan": [str(step) for step in run.steps],
    }


def _valid_count(audit: Audit) -> int:
    return sum(verdict.valid is True for verdict in audit.verdicts)


def _ranked(verdicts: list[Verdict]) -> list[_Row]:
    """Solved runs by plan length, then failures by name: a planner that failed quickly has won nothing."""
    files = {(verdict.run.planner, verdict.run.path) for verdict in verdicts}
    files_of_planner = Counter(planner for planner, _ in files)

    def name(verdict: Verdict) -> str:
        run = verdict.run
        text = run.planner if files_of_planner[run.planner] == 1 else os.path.normpath(run.path)
        if run.position is not None:
            text += f"#{run.position}"
            if run.package:
                text += f" ({run.package})"
        return text

    def rank(verdict: Verdict) -> tuple[bool, int, str, str, int]:
        run = verdict.run
        length = len(run.steps) if verdict.solved else 0
        return not verdict.solved, length, run.planner.casefold(), run.path, run.position or 0

    return [_Row(name(verdict), verdict) for verdict in sorted(verdicts, key=rank)]


def _table(rows: list[_Row], validated: bool) -> list[str]:
    """The table's lines. Each run's notes stand at its right, one below the other."""
    header = ["planner", "outcome", "steps", "seconds"]
    if validated:
        header.insert(3, "cost")
    cells = [_cells(row, validated) for row in rows]
    heading, rule, *lines = tables.as_text(tables.plain_table(header, cells, labels=2)).splitlines()
    note_widths = [len(note) for row in rows for note in row.verdict.notes]
    table = [f"{heading}  notes", f"{rule}  {'-' * max([len('notes'), *note_widths])}"]
    for line, row in zip(lines, rows, strict=True):
        for left, note in zip_longest([line], row.verdict.notes, fillvalue=""):
            table.append(f"{left:{len(rule)}}  {printable(note)}".rstrip())
    return table


def _cells(row: _Row, validated: bool) -> list[str]:
    verdict = row.verdict
    run = verdict.run
    cells = [row.name, verdict.outcome.value]
    cells.append(str(len(run.steps)) if verdict.emitted else "-")
    if validated:
        cells.append("-" if verdict.cost is None else f"{verdict.cost:.10g}")
    cells.append("-" if run.seconds is None else f"{run.seconds:.3f}")
    return cells


def _observations(rows: list[_Row]) -> list[str]:
    """Sentences on speed against length, only ever between runs on one task."""
    by_task: dict[str, list[_TimedPlan]] = {}
    for name, verdict in rows:
        run = verdict.run
        if verdict.solved and run.seconds and run.steps:
            task = f"{run.domain}/{run.problem}".lower() if run.problem else "an unnamed task"
            by_task.setdefault(task, []).append(_TimedPlan(run.seconds, len(run.steps), name))
    sentences = []
    for task, plans in by_task.items():
        if len(plans) > 1:
            opening = f"On {task}, " if len(by_task) > 1 else ""
            sentences.append(opening + _trade_off(plans))
    if not sentences:
        return ["No task has two timed plans, so speed and length are not compared. Each row is one run: n=1."]
    return [*sentences, _CAVEAT]


def _trade_off(plans: list[_TimedPlan]) -> str:
    """Compares the fastest run with the one that has the shortest plan or, if it has that too, the next fastest."""
    fastest, second_fastest, *_ = sorted(plans)
    shortest = min(plans, key=lambda plan: (plan.steps, plan))
    other = second_fastest if shortest is fastest else shortest
    speed = "is faster than" if fastest.seconds < other.seconds else "is as fast as"
    if fastest.steps > other.steps:
        length = f"a plan {fastest.steps / other.steps:.2f}x longer"
    elif fastest.steps < other.steps:
        length = "a shorter plan"
    else:
        length = "a plan of the same length"
    return (
        f"{fastest.name} {speed} {other.name} ({fastest.seconds:.3f}s vs {other.seconds:.3f}s) "
        f"and returns {length} ({fastest.steps} vs {other.steps} steps)."
    )
