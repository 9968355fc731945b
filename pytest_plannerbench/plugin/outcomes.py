"""A result as pytest shows it."""

import os
import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Literal, NamedTuple

from pytest_plannerbench.common.plain_text import printable
from pytest_plannerbench.experiment.details import Settings
from pytest_plannerbench.experiment.pair import Pair
from pytest_plannerbench.plugin.study import Outcome
from pytest_plannerbench.results.reproduction import near, reproduction
from pytest_plannerbench.results.result import Result
from pytest_plannerbench.results.row import Row
from pytest_plannerbench.results.sandbox import PairFiles, Sandbox
from pytest_plannerbench.results.status import FAULTS, Status
from pytest_plannerbench.shrinking.failure import makes_claim

_SHOWN_AS: dict[Status, tuple[Literal["passed", "xfailed", "skipped", "failed"], str]] = {
    Status.SOLVED: ("passed", "."),
    Status.UNSOLVABLE: ("xfailed", "U"),
    Status.EXHAUSTED: ("xfailed", "x"),
    Status.TIMEOUT: ("xfailed", "T"),
    Status.MEMOUT: ("xfailed", "M"),
    Status.UNVERIFIED: ("xfailed", "?"),
    Status.UNSUPPORTED: ("skipped", "s"),
    Status.INVALID: ("failed", "I"),
    Status.ERROR: ("failed", "E"),
    Status.KILLED: ("failed", "K"),
}
_LOG_LINES = 15


class Regression(NamedTuple):
    """What the gate holds against a run."""

    text: str
    # False for a fault on a task that the baseline does not know.
    is_in_baseline: bool
    # Whether a plan was lost or has got worse, as opposed to the run's being slower.
    has_worse_plan: bool
    # The commit at which the baseline was recorded, if it says.
    good_commit: str | None
    # The session's `--tasks-dir`, without which `bisect` would not find the task.
    tasks_dirs: Sequence[str]


def outcome_of(
    pair: Pair,
    result: Result,
    settings: Settings,
    sandbox: Sandbox,
    *,
    replayed: bool,
    regression: Regression | None = None,
) -> Outcome:
    """The item's outcome. With the gate's `regression`, it fails whatever its status."""
    verdict, letter = _SHOWN_AS[result.status]
    word = result.status.value
    files = sandbox.files(pair.planner.tag, pair.task.task_id, pair.repetition)
    data = _data_of(pair, result, files, replayed)
    reason = result.reason or ""
    if result.run.disturbed:
        reason = f"{reason} (disturbed: {result.run.disturbed})".lstrip()
    if verdict != "failed" and regression is None:
        return Outcome(verdict, letter, word, reason, data)

    if regression and result.status not in FAULTS:
        letter = "R"
        word = "REGRESSED"
        lines = [regression.text, ""]
    else:
        lines = [f"{result.status}: {reason}", ""]
    last_output = "\n".join(result.logs).strip().splitlines()[-_LOG_LINES:]
    if last_output:
        lines += ["The output ends with:", *(f"  | {printable(line[:300])}" for line in last_output), ""]
    for label, text in _next_steps(pair, result, settings, files, regression):
        lines.append(f"{label + ':':<11}{text}")
    return Outcome("failed", letter, word, "\n".join(lines), data)


def _data_of(pair: Pair, result: Result, files: PairFiles, replayed: bool) -> dict[str, Any]:
    """What JUnit's properties and `--json-report` say of the item."""
    return {
        "status": result.status.value,
        "reason": result.reason,
        "planner": pair.planner.tag,
        "task-id": pair.task.task_id,
        "track": pair.task.track,
        "repetition": pair.repetition,
        "plan-cost": result.metrics.plan_cost,
        "plan-length": result.metrics.plan_length,
        "validated": result.metrics.validated,
        "total-seconds": result.timings.total_seconds,
        "cpu-seconds": result.timings.cpu_seconds,
        "peak-memory-mb": result.metrics.peak_memory_mb,
        "replayed": replayed,
        "disturbed": result.run.disturbed,
        "result-file": files.result,
    }


def _next_steps(
    pair: Pair, result: Result, settings: Settings, files: PairFiles, regression: Regression | None
) -> Iterator[tuple[str, str]]:
    """The files to look at and the commands to run after a failure, each with its label."""
    for label, path in (("result", files.result), ("log", files.log), ("error", files.error)):
        if os.path.exists(path):
            yield label, near(path)
    yield "reproduce", reproduction(pair, settings)

    has_source = pair.planner.source is not None
    # A slower run is nothing to shrink, and a worse plan only beside the revision or the planner that has a better one.
    if result.status in FAULTS:
        yield "shrink", _shrink_command(pair, files, None)
    elif regression and regression.has_worse_plan and has_source and regression.good_commit:
        yield "shrink", _shrink_command(pair, files, regression.good_commit)
    elif regression and regression.has_worse_plan and makes_claim(result):
        yield "shrink", _shrink_command(pair, files, None)
    if regression and regression.is_in_baseline and has_source:
        yield "bisect", _bisect_command(pair, result, regression)


def shrink_hint(refuted: Sequence[Row], pairs: Iterable[Pair], sandbox: Sandbox) -> str:
    """A line with the command that shrinks the first of these refuted claims, or nothing if none was run here."""
    claims = {(row.planner, row.task.task_id, row.repetition) for row in refuted}
    for pair in pairs:
        key = (pair.planner.tag, pair.task.task_id, pair.repetition)
        if key in claims:
            return f"\nshrink: {_shrink_command(pair, sandbox.files(*key), None)}"
    return ""


def _shrink_command(pair: Pair, files: PairFiles, good_commit: str | None) -> str:
    planner = pair.planner
    item = f"{planner.tag}::{pair.name}" if planner.matrix else pair.name
    command = ["plannerbench", "shrink", f"{near(planner.config_file)}::{item}"]
    if files.root != os.path.join(_experiment_dir(pair), "sandbox"):
        command += ["--sandbox-dir", near(files.root)]
    if good_commit:
        command += ["--against-revision", good_commit[:12]]
    return shlex.join(command)


def _bisect_command(pair: Pair, result: Result, regression: Regression) -> str:
    good = regression.good_commit[:12] if regression.good_commit else "GOOD_REVISION"
    bad = result.planner.commit[:12] if result.planner.commit else "BAD_REVISION"
    command = ["plannerbench", "bisect", "--exp-dir", near(_experiment_dir(pair)), "--planner", pair.planner.tag]
    command += ["--good", good, "--bad", bad]
    for suite in regression.tasks_dirs:
        command += ["--tasks-dir", suite]
    # A word of `-k` can hold neither a space nor a parenthesis.
    words = re.findall(r"[^\s()]+", pair.name)
    return shlex.join([*command, "-k", " and ".join(words)])


def _experiment_dir(pair: Pair) -> str:
    return os.path.dirname(pair.planner.config_dir)
