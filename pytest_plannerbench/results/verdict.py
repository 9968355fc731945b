"""What the validator says of one plan."""

from typing import NamedTuple


class PlanVerdict(NamedTuple):
    """A `validation.Verdict`, in a form that a session can take without importing the validator."""

    # None if the plan was not judged, or cannot be.
    valid: bool | None
    reason: str = ""
    cost: int | float | None = None
    maximize: bool = False
    makespan: float | None = None
    # Where an invalid plan fails, such as "step" or "goal"; "task" if the task itself cannot be read.
    fault: str | None = None
    # Set if the validator itself failed.
    traceback: str | None = None
    # The kind of mistake in an invalid plan, such as "precondition": `validation.Verdict.cause`.
    cause: str | None = None
