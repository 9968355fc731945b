"""A plan's steps and the problem's timed literals, as groups of simultaneous events."""

from bisect import bisect_right
from fractions import Fraction
from math import lcm
from operator import itemgetter

from pytest_plannerbench.pddl import model as m
from pytest_plannerbench.validation.state import State
from pytest_plannerbench.validation.uses import Event, Use, timed_literal


class Timeline:
    """The events of a plan in the order of time. Times are whole numbers of ticks, since fractions are slow to sort.

    groups: the events that happen together; within a group, those of one time are in the order of the plan.
    ticks: the time of each group.
    end: when the last action ends.
    groups_in_plan: how many groups happen until then. Any further ones are timed literals.
    """

    def __init__(self, state: State, uses: list[Use], epsilon: m.Number) -> None:
        literals = [timed_literal(state, change) for change in state.problem.timed]
        window = Fraction(epsilon, 10)
        starts = [use.time.as_integer_ratio() for use in uses]
        durations = {use.call: use.step.duration for use in uses if use.step.duration is not None}
        denominators = set(map(itemgetter(1), starts))
        denominators.update(duration.denominator for duration in durations.values())
        denominators.update(literal.time.denominator for literal in literals)
        self._scale = lcm(window.denominator, *denominators)
        lengths = {call: self._to_ticks(duration) for call, duration in durations.items()}

        events = []
        for use, (numerator, denominator) in zip(uses, starts, strict=True):
            schema = use.call.schema
            start = numerator * self._scale // denominator
            events.append((start, (use, schema.start)))
            if schema.end:
                events.append((start + lengths[use.call], (use, schema.end)))
        last = max(map(itemgetter(0), events), default=0)
        events += [(self._to_ticks(use.time), (use, use.call.schema.start)) for use in literals]
        events.sort(key=itemgetter(0))

        self.ticks, self.groups = _grouped(events, self._to_ticks(window))
        self.end = Fraction(last, self._scale)
        self.groups_in_plan = bisect_right(self.ticks, last)

    def time(self, group: int) -> m.Number:
        """When the group with this index happens."""
        return Fraction(self.ticks[group], self._scale)

    def _to_ticks(self, time: m.Number) -> int:
        numerator, denominator = time.as_integer_ratio()
        return numerator * self._scale // denominator


def _grouped(events: list[tuple[int, Event]], window: int) -> tuple[list[int], list[list[Event]]]:
    """The times and the events of the groups. A group reaches one window beyond its first event."""
    times: list[int] = []
    groups: list[list[Event]] = []
    for ticks, event in events:
        if times and ticks - times[-1] <= window:
            groups[-1].append(event)
        else:
            times.append(ticks)
            groups.append([event])
    return times, groups
