"""The result file. Fields may be added, each with a default; any other change needs a new format version."""

import os
from typing import Any

import msgspec

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.common.files import write_atomically
from pytest_plannerbench.common.storage import encode_stored
from pytest_plannerbench.experiment.details import Limits
from pytest_plannerbench.experiment.task import Task
from pytest_plannerbench.results.record import Claim, StoredRecord
from pytest_plannerbench.results.status import Status

FORMAT_VERSION = 1


class _Section(msgspec.Struct, frozen=True, rename="kebab"):
    pass


class Fingerprint(_Section, frozen=True, gc=False):
    """Digests of all that decides a result, kept apart so that a report can say what changed."""

    # The whole planner file, its run and its reading alike.
    planner: str
    # The planner's files or package versions. A manifest has None where they could not be seen from the login node.
    program: str | None
    task: str
    limits: str
    validation: str
    # The first release has none of the following. This one is of the modules and libraries that the program leads to.
    code: str | None = None
    # The part of the planner file that decides what happens in a run.
    run: str | None = None
    # How the run was read: the patterns, the meanings of its exit code and messages, and the validator's version.
    statistics: str | None = None
    claim: str | None = None
    validator: int | None = None

    def differences(self, found: "Fingerprint | None") -> list[str]:
        """The parts by which a result is stale, if this is the fingerprint that is expected of it."""
        if found is None:
            return ["harness"]
        parts = []
        if found.planner != self.planner:
            parts.append("planner")
        if not self.is_build_of(found):
            parts.append("program")
        if found.task != self.task:
            parts.append("task")
        if found.limits != self.limits:
            parts.append("limits")
        if found.validation != self.validation:
            parts.append("validation")
        return parts

    def is_build_of(self, found: "Fingerprint") -> bool:
        """Whether a result comes from the expected program, as far as both know it."""
        if self.program is not None and found.program != self.program:
            return False
        return self.code is None or found.code is None or found.code == self.code


_PARTS = {
    "planner": "the planner's configuration",
    "program": "the planner's program",
    "task": "the task",
    "limits": "the limits",
    "validation": "the validation settings",
    "harness": "the harness",
}


def described(parts: list[str]) -> str:
    """The parts that `Fingerprint.differences` gave, in words."""
    return " and ".join(_PARTS[part] for part in parts)


class TaskInfo(_Section, frozen=True):
    task_id: str
    suite: str = ""
    domain: str = ""
    instance: str = ""
    track: str = ""
    ipc: str | None = None
    domain_file: str = ""
    problem_file: str = ""


def task_info(task: Task) -> TaskInfo:
    return TaskInfo(*(getattr(task, name) for name in TaskInfo.__struct_fields__))


class PlannerInfo(_Section, frozen=True):
    tag: str
    engine: str | None = None
    params: dict[str, Any] = {}
    config_file: str = ""
    optimal: bool = False
    # As it was run; None for an engine.
    command: list[str] | None = None
    # The commit that it was built from, and its place in a grid.
    commit: str | None = None
    matrix: dict[str, str] = {}


class RunInfo(_Section, frozen=True):
    host: str = ""
    pid: int = 0
    # Containers on one host share its name, and each has process ids of its own.
    pid_namespace: int | None = None
    started: float = 0.0
    slurm_job_id: str | None = None
    slurm_array_task_id: str | None = None
    python: str = ""
    work_dir: str | None = None
    repetition: int = 1
    cpu_model: str | None = None
    system: str | None = None
    # The CPUs that it was pinned to.
    cpus: tuple[int, ...] = ()
    versions: dict[str, str] = {}
    # "process-tree" on Linux; "best-effort" where a process can escape the limits.
    enforcement: str | None = None
    exit_code: int | None = None
    signal: str | None = None
    # The limit at which the harness stopped the planner: "time" or "memory".
    stopped_at: str | None = None
    # Relative to the sandbox.
    log_file: str | None = None
    # Why the run says nothing about the planner, as when it waited for a core until its limit.
    disturbed: str | None = None
    # Sentences on measurements that may be too low or too high.
    caveats: list[str] = []


class Timings(_Section, frozen=True):
    parse_seconds: float | None = None
    solve_seconds: float | None = None
    total_seconds: float | None = None
    cpu_seconds: float | None = None
    validate_seconds: float | None = None


class Metrics(_Section, frozen=True):
    problem_kind: list[str] = []
    up_status: str | None = None
    plan_length: int | None = None
    plan_type: str | None = None
    makespan: float | None = None
    plan_cost: int | float | None = None
    # Whether the task's metric makes a higher cost the better one.
    maximize: bool = False
    validated: bool | None = None
    peak_memory_mb: float | None = None
    base_memory_mb: float | None = None
    # In an imported result that had no cost: the makespan or the plan's length stands in until it is validated here.
    cost_is_stand_in: bool = False


class PlanInfo(_Section, frozen=True):
    """One of the plans that a planner wrote within its limits."""

    seconds: float
    cpu_seconds: float
    valid: bool | None = None
    cost: int | float | None = None
    length: int | None = None
    reason: str = ""
    # False if the planner was stopped, or replaced the file, while it may still have been writing.
    complete: bool = True
    replaced: bool = False
    # None for the plan that the result's `plan` holds.
    steps: list[str] | None = None
    # These three are those of the `WrittenPlan`, and the others those of its verdict.
    closed: bool = False
    ends_mid_line: bool = False
    remark: bool = False
    makespan: float | None = None
    fault: str | None = None
    cause: str | None = None


class ErrorInfo(_Section, frozen=True):
    """The exception that ended an engine's run."""

    type: str
    message: str


class Result(_Section, frozen=True, kw_only=True):
    # pyPMTEvalToolkit's results have none.
    format_version: int | None = None
    status: Status
    reason: str | None = None
    task: TaskInfo
    planner: PlannerInfo
    limits: Limits
    run: RunInfo = RunInfo()
    timings: Timings = Timings()
    metrics: Metrics = Metrics()
    # The best valid plan; for INVALID and UNVERIFIED, the plan in question.
    plan: list[str] | None = None
    # In the order written.
    plans: list[PlanInfo] = []
    stats: dict[str, Any] = {}
    # The end of the planner's output, where it did not solve the task.
    logs: list[str] = []
    error: ErrorInfo | None = None
    claim: Claim | None = None
    record: StoredRecord | None = None
    fingerprint: Fingerprint | None = None
    # The tool whose result this was, such as "Downward Lab". Its plan was not validated here.
    imported_from: str | None = None
    # The limits that the run really had, if it was kept across a change of limits.
    reused_from: Limits | None = None

    @property
    def cost(self) -> int | float | None:
        return self.metrics.plan_cost


class DamagedResult(UserError):
    pass


def encode_result(result: Result) -> bytes:
    try:
        return encode_stored(result)
    except UnicodeEncodeError:
        # A file name that is not UTF-8 must not lose the result.
        import json

        return json.dumps(msgspec.to_builtins(result), indent=1, ensure_ascii=False).encode(errors="replace")


def write_result(path: str | os.PathLike[str], result: Result) -> None:
    write_atomically(path, encode_result(result))
