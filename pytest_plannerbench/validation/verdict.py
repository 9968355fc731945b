"""The validator's answer, and the exceptions that cut its work short."""

from dataclasses import dataclass
from typing import Literal

Fault = Literal["syntax", "step", "goal"]
# The kinds of mistake in a plan. docs/validation.md explains each.
Cause = Literal[
    "syntax",
    "unknown-action",
    "bad-arguments",
    "bad-time",
    "duration",
    "precondition",
    "invariant",
    "interference",
    "undefined-value",
    "constraint",
    "goal",
    "decomposition",
]


@dataclass(frozen=True)
class Verdict:
    """What the validator found.

    valid: None if the plan cannot be judged.
    cost: of a valid plan, the task's metric; without one, its length, or its makespan if it is temporal.
    reason: one line, empty if the plan is valid.
    maximize: whether a higher cost is better.
    length: the number of steps.
    makespan: when the last action of a valid temporal plan ends.
    fault: what makes a plan invalid: its text, a step, or something still unmet at its end.
    cause: the kind of mistake in an invalid plan, as a code that stays when the reason's wording changes.
    """

    valid: bool | None
    cost: float | int | None = None
    reason: str = ""
    maximize: bool = False
    length: int = 0
    makespan: float | None = None
    fault: Fault | None = None
    cause: Cause | None = None


# Made beforehand, since there may be no memory for it afterwards.
OUT_OF_MEMORY = Verdict(None, reason="the validator ran out of memory")


class Invalid(Exception):
    """The plan is wrong. The message says why."""

    def __init__(self, reason: str, cause: Cause, fault: Fault = "step") -> None:
        super().__init__(reason)
        self.cause: Cause = cause
        self.fault: Fault = fault

    def after(self, prefix: str, fault: Fault | None = None) -> "Invalid":
        """The same mistake, with words in front that say where it is."""
        return Invalid(f"{prefix} {self}", self.cause, fault or self.fault)


class CannotJudge(Exception):
    """Any verdict would be a guess. The message names what is not supported."""

    def reason(self) -> str:
        return f"the validator does not support {self}"


class Undecided(CannotJudge):
    """The task gives this plan no clear meaning, or numerical error hides it. The message is the whole reason."""

    def reason(self) -> str:
        return str(self)


# Why a formula has no value.
NoValue = Invalid | CannotJudge


def weightier(earlier: NoValue | None, error: NoValue) -> NoValue:
    """The error to report, whichever came first: "cannot judge" before "invalid", and then the first by its text."""
    if earlier is None:
        return error
    return min(earlier, error, key=lambda each: (isinstance(each, Invalid), str(each)))
