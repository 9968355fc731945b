"""The result file. Fields may be added, each with a default; any other change needs a new format version."""

import os
from typing import Any

import msgspec

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.common.files import write_atomically
from pytest_plannerbench.common.storage import encode_stored
from pytest_plannerbench.experiment.details import Limits
from pytest_plannerbench.results.status import Status

FORMAT_VERSION = 1


class _Section(msgspec.Struct, frozen=True, rename="kebab"):
    pass


class Fingerprint(_Section, frozen=True, gc=False):
    """Digests of all that decides a result, kept apart so that a report can say what changed."""

    planner: str
    # The planner's files or package versions. A manifest has None where they could not be seen from the login node.
    program: str | None
    task: str
    limits: str
    validation: str

    def differences(self, found: "Fingerprint | None") -> list[str]:
        """The parts in which a result's fingerprint is not this expected one."""
        if found == self:
            return []
        if found is None:
            return ["harness"]
        return [part for part in self.__struct_fields__ if getattr(self, part) not in (None, getattr(found, part))]


class TaskInfo(_Section, frozen=True):
    task_id: str
    suite: str = ""
    domain: str = ""
    instance: str = ""
    track: str = ""
    ipc: str | None = None
    domain_file: str = ""
    problem_file: str = ""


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
    started: float = 0.0
    slurm_job_id: str | None = None
    slurm_array_task_id: str | None = None
    python: str = ""
    work_dir: str | None = None
    repetition: int = 1
    cpu_model: str | None = None
    system: str | None = None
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


class Claim(_Section, frozen=True):
    """How the run ended, by the planner's word or by a limit. It is the status if there is no plan to go by."""

    status: Status
    reason: str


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
