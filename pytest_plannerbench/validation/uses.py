"""The steps of a plan, each tied to its compiled action."""

from __future__ import annotations

from msgspec import Struct

from pytest_plannerbench.common.errors import suggest
from pytest_plannerbench.pddl import model as m
from pytest_plannerbench.pddl.numbers import format_number
from pytest_plannerbench.pddl.plans import Step
from pytest_plannerbench.validation.evaluation import Env
from pytest_plannerbench.validation.schemas import Schema, Snap
from pytest_plannerbench.validation.state import Changes, State
from pytest_plannerbench.validation.verdict import Invalid


def describe_step(number: int, step: Step) -> str:
    stamp = "" if step.time is None else f" at time {format_number(step.time)}"
    return f"step {number}{stamp}, {step.call}"


class Call(Struct, eq=False):
    """An action with its arguments and duration. Equal steps share one, and with it what is the same each time."""

    schema: Schema
    env: Env
    is_repeated: bool = False
    # What its start and its end do, once that is known for a repeated call and a snap that `is_fixed`.
    start_changes: Changes | None = None
    end_changes: Changes | None = None
    # Whether its invariant reads nothing that changes, and has been found to hold.
    invariant_is_settled: bool = False


class Use(Struct, eq=False):
    """A step of the plan. A timed literal or a PDDL+ event has the number 0, and a timed literal has no name."""

    number: int
    step: Step
    call: Call

    def describe(self, snap: Snap | None = None) -> str:
        if not self.number:
            what = f"the event {self.step.call}" if self.step.name else "the timed literal"
            return f"{what} at time {format_number(self.time, 10)}"
        if snap and snap is self.call.schema.end:
            end = self.time + (self.step.duration or 0)
            return f"{describe_step(self.number, self.step)}, ending at {format_number(end)}"
        return describe_step(self.number, self.step)

    @property
    def time(self) -> m.Number:
        """When it starts. Without stamps, step n happens at time n."""
        return self.number if self.step.time is None else self.step.time


# What happens at one instant: a step or timed literal, and which end of it.
Event = tuple[Use, Snap]


def plan_uses(state: State, steps: list[Step], skipped: int = 0) -> list[Use]:
    """The steps but for the first `skipped`. Raises `Invalid` for one that names no action, or does not fit it."""
    # For each action that is used, its schema and its calls.
    known: dict[str, tuple[Schema, dict[object, Call]]] = {}
    uses = []
    for number, step in enumerate(steps[skipped:], skipped + 1):
        try:
            if step.name not in known:
                known[step.name] = _schema(state, step.name), {}
            schema, calls = known[step.name]
            # A pair of integers is hashed far faster than a fraction.
            key = step.args if step.duration is None else (step.args, step.duration.as_integer_ratio())
            call = calls.get(key)
            if call is None:
                call = Call(schema, schema.environment(step.args, step.duration))
                calls[key] = call
                if schema.end:
                    _require_duration(step, is_last=number == len(steps))
            else:
                call.is_repeated = True
            if step.time is not None and step.time.numerator < 0:
                raise Invalid("its time is negative", "bad-time")
        except Invalid as error:
            raise error.after(f"{describe_step(number, step)}:") from None
        uses.append(Use(number, step, call))
    return uses


def _schema(state: State, name: str) -> Schema:
    actions = state.domain.actions
    if name not in actions:
        raise Invalid(f"there is no action '{name}'. {suggest(name[:100], actions)}", "unknown-action")
    return Schema(state, actions[name])


def _require_duration(step: Step, is_last: bool) -> None:
    if step.duration is None:
        # On the last line, this is what a file that was cut short looks like.
        raise Invalid("its duration is missing", "duration", "syntax" if is_last else "step")
    if step.duration.numerator < 0:
        raise Invalid("its duration is negative", "duration")


def timed_literal(state: State, change: m.TimedChange) -> Use:
    schema = Schema(state, m.Action("", effects=(change.effect,)))
    return Use(0, Step("", time=change.time), Call(schema, schema.environment((), None)))
