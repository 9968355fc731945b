"""A plan's steps and the problem's timed literals, as groups of simultaneous events."""

from bisect import bisect_right
from fractions import Fraction
from math import lcm
from operator import itemgetter

from pytest_plannerbench.common.errors import suggest
from pytest_plannerbench.pddl import model as m
from pytest_plannerbench.pddl.numbers import format_number
from pytest_plannerbench.pddl.plans import Step
from pytest_plannerbench.validation.evaluation import Env
from pytest_plannerbench.validation.schemas import Schema, Snap
from pytest_plannerbench.validation.state import State
from pytest_plannerbench.validation.verdict import Invalid


def describe_step(number: int, step: Step) -> str:
    stamp = "" if step.time is None else f" at time {format_number(step.time)}"
    return f"step {number}{stamp}, {step.call}"


class Use:
    """A step of the plan, or a timed literal, whose number is 0."""

    __slots__ = ("env", "number", "schema", "step", "time")

    def __init__(self, number: int, step: Step, schema: Schema, env: Env) -> None:
        self.number, self.step, self.schema, self.env = number, step, schema, env
        self.time = number if step.time is None else step.time

    def describe(self, snap: Snap | None = None) -> str:
        if not self.number:
            return f"the timed literal at time {format_number(self.time)}"
        if snap and snap is self.schema.end:
            return f"{describe_step(self.number, self.step)}, ending at {format_number(self.end)}"
        return describe_step(self.number, self.step)

    @property
    def end(self) -> m.Number:
        return self.time + self.step.duration if self.schema.end and self.step.duration else self.time


Event = tuple[Use, Snap]


class Timeline:
    """Times are whole numbers of ticks here, since fractions are slow to sort."""

    def __init__(self, state: State, steps: list[Step], epsilon: m.Number) -> None:
        uses = _uses(state, steps)
        literals = [_timed_literal(state, change) for change in state.problem.timed]
        window = Fraction(epsilon, 10)
        times = [window, *(use.time for use in uses + literals), *(step.duration or 0 for step in steps)]
        self._scale = lcm(*{time.denominator for time in times})
        events, stamped = [], bool(steps) and steps[0].time is not None
        for use in uses:
            start = self._ticks(use.time) if stamped else use.number * self._scale
            events.append((start, (use, use.schema.start)))
            if use.schema.end:
                events.append((start + self._ticks(use.step.duration or 0), (use, use.schema.end)))
        last = max(map(itemgetter(0), events), default=0)
        self.end = self.time(last)
        events += [(self._ticks(use.time), (use, use.schema.start)) for use in literals]
        self.groups = _grouped(sorted(events, key=itemgetter(0)), self._ticks(window))
        # Any further groups are timed literals that come after the last action.
        self.groups_in_plan = bisect_right(self.groups, last, key=itemgetter(0))

    def time(self, ticks: int) -> m.Number:
        return Fraction(ticks, self._scale)

    def _ticks(self, time: m.Number) -> int:
        numerator, denominator = time.as_integer_ratio()
        return numerator * (self._scale // denominator)


def _grouped(events: list[tuple[int, Event]], window: int) -> list[tuple[int, list[Event]]]:
    """A group reaches one window beyond its first event."""
    groups: list[tuple[int, list[Event]]] = []
    for ticks, event in events:
        if groups and ticks - groups[-1][0] <= window:
            groups[-1][1].append(event)
        else:
            groups.append((ticks, [event]))
    return groups


def _uses(state: State, steps: list[Step]) -> list[Use]:
    actions, schemas, uses = state.domain.actions, {}, []
    for number, step in enumerate(steps, 1):
        try:
            if step.name not in schemas:
                if step.name not in actions:
                    raise Invalid(
                        f"there is no action '{step.name}'. {suggest(step.name[:100], actions)}", "unknown-action"
                    )
                schemas[step.name] = Schema(state, actions[step.name])
            schema = schemas[step.name]
            uses.append(Use(number, step, schema, schema.environment(step.args, step.duration)))
            if step.time and step.time.numerator < 0:
                raise Invalid("its time is negative", "bad-time")
            if schema.end and step.duration is None:
                # On the last line, this is what a file that was cut short looks like.
                raise Invalid("its duration is missing", "duration", "syntax" if number == len(steps) else "step")
            if schema.end and step.duration and step.duration.numerator < 0:
                raise Invalid("its duration is negative", "duration")
        except Invalid as error:
            raise error.after(f"{describe_step(number, step)}:") from None
    return uses


def _timed_literal(state: State, change: m.TimedChange) -> Use:
    schema = Schema(state, m.Action("", effects=(change.effect,)))
    return Use(0, Step("", time=change.time), schema, schema.environment((), None))
