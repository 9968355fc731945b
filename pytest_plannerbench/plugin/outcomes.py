"""A result as pytest shows it."""

import os
import shlex
from typing import Any, Literal

from pytest_plannerbench.common.plain_text import printable
from pytest_plannerbench.experiment.details import Settings
from pytest_plannerbench.experiment.pair import Pair
from pytest_plannerbench.plugin.study import Outcome
from pytest_plannerbench.results.result import Result
from pytest_plannerbench.results.sandbox import Sandbox
from pytest_plannerbench.results.status import Status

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


def outcome_of(
    pair: Pair, result: Result, settings: Settings, sandbox: Sandbox, *, replayed: bool, regression: str | None = None
) -> Outcome:
    """With the gate's `regression`, it fails whatever its status."""
    verdict, letter = _SHOWN_AS[result.status]
    if regression:
        verdict, letter = "failed", "R"
    files = sandbox.files(pair.planner.tag, pair.task.task_id, pair.repetition)
    data: dict[str, Any] = {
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
        "result-file": files.result,
    }
    if verdict != "failed":
        return Outcome(verdict, letter, result.status.value, result.reason or "", data)
    lines = [regression or f"{result.status}: {result.reason}", ""]
    if end := "\n".join(result.logs).strip().splitlines()[-_LOG_LINES:]:
        lines += ["The output ends with:", *(f"  | {printable(line[:300])}" for line in end), ""]
    kept = {"result": files.result, "log": files.log, "error": files.error}
    lines += [f"{name + ':':<11}{_near(path)}" for name, path in kept.items() if os.path.exists(path)]
    lines.append(f"reproduce: {reproduction(pair, settings)}")
    return Outcome(verdict, letter, "REGRESSED" if regression else result.status.value, "\n".join(lines), data)


def reproduction(pair: Pair, settings: Settings) -> str:
    """A command that runs the pair again, leaving the sandbox as it is and the working directory to look at."""
    command = ["plannerbench", "solve", "--planner-cfg", _near(pair.planner.config_file)]
    command += ["--domain", _near(pair.task.domain_file), "--problem", _near(pair.task.problem_file)]
    command += ["--time-limit", f"{settings.timelimit:.12g}", "--memory-limit", str(settings.memorylimit)]
    command += ["--clock", settings.clock] if settings.clock != "wall" else []
    command += ["--epsilon", str(settings.epsilon)] if settings.epsilon != Settings().epsilon else []
    command += ["--repetition", str(pair.repetition)] if pair.repetition > 1 else []
    command += [] if settings.validate_plans else ["--no-validate"]
    return shlex.join([*command, "--results-dir", "reproduced", "--keep-run-dir"])


def _near(path: str) -> str:
    relative = os.path.relpath(path)
    return path if relative.startswith("..") else relative
