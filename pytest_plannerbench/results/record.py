"""What happened in a run, apart from what we make of it."""

from enum import StrEnum
from typing import Any

import msgspec

from pytest_plannerbench.results.status import Status
from pytest_plannerbench.results.verdict import PlanVerdict


class Cause(StrEnum):
    """What a claim rests on. Code branches on this, never on the wording of a reason."""

    TIME_LIMIT = "time-limit"
    MEMORY_LIMIT = "memory-limit"
    STOPPED_FROM_OUTSIDE = "stopped-from-outside"
    # An exit code or a printed message to which the planner's file or preset gives a meaning.
    EXIT_CODE = "exit-code"
    MESSAGE = "message"
    # What a Unified Planning engine returned or raised.
    ENGINE = "engine"
    # Exit code 0, and nothing else to go by.
    CLEAN_EXIT = "clean-exit"
    # Any other exit code or a signal, and nothing else to go by.
    CRASH = "crash"
    BROKEN_TASK = "broken-task"
    CHANGED_TASK = "changed-task"


class Claim(msgspec.Struct, frozen=True, rename="kebab", omit_defaults=True):
    """How the run ended, by the planner's word or by a limit. It decides the status if there is no plan to go by."""

    status: Status
    reason: str
    cause: Cause | None = None
    # What to add to the reason should there be no plan, such as the planner's last words.
    detail: str = ""


class WrittenPlan(msgspec.Struct, frozen=True, rename="kebab", omit_defaults=True):
    """Something that the planner wrote as a plan, within its limits."""

    # When it was written, on both clocks.
    seconds: float
    cpu_seconds: float
    # Its lines in our own spelling, or as written if they cannot be read.
    steps: list[str]
    # The number of its actions; None if it cannot be read.
    length: int | None
    # Whether the planner later put something else in its place.
    replaced: bool = False
    # Whether it is known that the planner wrote it to the end.
    closed: bool = False
    # Whether its last line has no line end.
    ends_mid_line: bool = False
    # Whether it was printed among other output and names no action of the domain, as a remark in brackets does.
    remark: bool = False

    @property
    def text(self) -> str:
        return "".join(f"{step}\n" for step in self.steps)


class RunRecord(msgspec.Struct, frozen=True, rename="kebab", omit_defaults=True, kw_only=True):
    """All that the status rule needs to know of a run."""

    # Oldest first.
    plans: list[WrittenPlan] = []
    seconds: float = 0.0
    cpu_seconds: float = 0.0
    # Whether a signal ended the planner.
    signalled: bool = False
    # Whether the plans were taken from its standard output.
    from_stdout: bool = False
    # Whether the task's actions can overlap in time.
    temporal: bool = False


class EngineWords(msgspec.Struct, frozen=True, rename="kebab", omit_defaults=True):
    """What a Unified Planning engine said beside its output, its status and its exception."""

    # Why it could not be loaded, or did not take the task.
    missing: str | None = None
    unsupported: str | None = None
    # Why it would not have taken the task, had `ignore-kind` not made it.
    declined: str | None = None
    messages: list[str] = []
    # From its `stats_file`.
    stats: dict[str, Any] = {}


class StoredRecord(msgspec.Struct, frozen=True, rename="kebab", omit_defaults=True, kw_only=True):
    """What a result file keeps, beside its other sections and its log, so that the run can be read again."""

    from_stdout: bool = False
    # The size of the log, and how much of its end was printed after the run was over.
    log_bytes: int | None = None
    late_bytes: int = 0
    # The plans as written, where they are not those of the result's `plans`, as when pieces were joined.
    written: list[WrittenPlan] | None = None
    # By a digest of its text, the verdict on each piece and each joined plan that a lower time limit would leave.
    piece_verdicts: dict[str, PlanVerdict] = {}
    engine: EngineWords | None = None
    # Whether a lower time limit was applied afterwards, so that the log goes on beyond it.
    shortened: bool = False
    # By name, a digest of each of the planner file's patterns that its statistics were read with.
    patterns: dict[str, str] = {}
    # By a pattern's digest, the value that it had before it was changed, where the log could not tell it again.
    earlier_values: dict[str, Any] = {}
    # One digest for the patterns of its preset and the way in which output was read.
    reader: str | None = None
    # What the present reading needs and the stored run lacks. Running it again is the mend.
    lacks: str | None = None
