"""Runs a plan, one group of simultaneous events after another."""

from collections import Counter

from pytest_plannerbench.pddl import model as m
from pytest_plannerbench.pddl.numbers import format_number
from pytest_plannerbench.validation.arithmetic import COMPARISONS
from pytest_plannerbench.validation.evaluation import Env, Search
from pytest_plannerbench.validation.explanation import show, values_in, why_not
from pytest_plannerbench.validation.footprints import Footprints, written
from pytest_plannerbench.validation.interference import Interference
from pytest_plannerbench.validation.intervals import Intervals
from pytest_plannerbench.validation.schemas import Requirement, Snap
from pytest_plannerbench.validation.state import Changes, State
from pytest_plannerbench.validation.timeline import Event, Timeline, Use
from pytest_plannerbench.validation.trajectory import Trajectory
from pytest_plannerbench.validation.verdict import CannotJudge, Invalid


class Execution:
    def __init__(self, state: State, timeline: Timeline, epsilon: m.Number) -> None:
        self._state, self._timeline, self._epsilon = state, timeline, epsilon
        self.violations: Counter[str] = Counter()
        self.values_at_end = state.values  # When the last action has ended, before any later timed fluents.
        self._footprints = Footprints(state)
        self._intervals = Intervals(state, self._footprints, self.violations)

    def run(self) -> None:
        """Leaves the state as the plan leaves it, or raises `Invalid`."""
        trajectory = self._trajectory()
        for number, (_, events) in enumerate(self._timeline.groups, 1):
            if number == self._timeline.groups_in_plan + 1:
                self.values_at_end = self._state.values.copy()
            changes = self._happen(events)
            if trajectory or self._intervals.running:
                self._watch(number, [place for change in changes for place in written(change)], trajectory)
        if trajectory:
            times = [0, *(self._timeline.time(ticks) for ticks, _ in self._timeline.groups)]
            self.violations += trajectory.finish(times, self._describe_state)

    def count_violations(self, requirement: Requirement, env: Env) -> None:
        for name, _, violations in requirement.preferences:
            self.violations[name] += sum(1 for _ in violations(env))

    def _trajectory(self) -> Trajectory | None:
        constraints = m.conjoin(self._state.domain.constraints, self._state.problem.constraints)
        try:
            return None if constraints == m.TRUE else Trajectory(self._state, self._footprints, constraints)
        except Invalid as error:
            raise error.after(f"{self._describe_state(0)}:") from None

    def _describe_state(self, number: int) -> str:
        if not number:
            return "in the initial state"
        events = self._timeline.groups[number - 1][1]
        use, snap = events[0]
        return f"after {use.describe(snap)}" + (f", and {len(events) - 1} more at that time" if events[1:] else "")

    def _watch(self, number: int, places: list[m.Fact], trajectory: Trajectory | None) -> None:
        try:
            self._intervals.check(places)
        except Invalid as error:
            time = self._timeline.time(self._timeline.groups[number - 1][0])
            raise Invalid(f"{error}, from time {format_number(time)}", error.cause) from None
        try:
            if trajectory:
                trajectory.observe(number, places)
        except Invalid as error:
            raise error.after(f"{self._describe_state(number)}:") from None

    def _happen(self, events: list[Event]) -> list[Changes]:
        changes = []
        for use, snap in events:
            try:
                changes.append(self._prepare(use, snap))
            except Invalid as error:
                raise error.after(f"{use.describe(snap)}:") from None
        if len(events) > 1:
            Interference(events, changes, self._state, self._footprints).refuse_clashes()
        # Events that do not clash can be applied in any order.
        for change in changes:
            try:
                self._state.apply(change)
            except Invalid as error:
                use, snap = events[changes.index(change)]
                raise error.after(f"{use.describe(snap)}:") from None
        return changes

    def _prepare(self, use: Use, snap: Snap) -> Changes:
        """Checks the event in the current state, and works out what it changes."""
        env, schema, requirement = use.env, use.schema, snap.requirement
        if schema.choices:
            _choose(use, schema.choices)
        if not requirement.holds(env):
            raise Invalid(
                f"its {snap.label} {why_not(self._state, requirement.hard, schema.binding(env))}", "precondition"
            )
        if requirement.preferences:
            self.count_violations(requirement, env)
        for bound, value in snap.bounds:
            self._check_duration(use, bound, value(env))
        changes = Changes()
        for effect in snap.effects:
            effect.collect(env, changes)
        if snap is schema.end:
            self._intervals.end(use, changes)
        elif schema.end:
            self._intervals.start(use)
        return changes

    def _check_duration(self, use: Use, bound: m.DurationBound, wanted: m.Number) -> None:
        duration = use.step.duration or 0
        if COMPARISONS[bound.operator](duration, wanted):
            return
        if "=" in bound.operator and -self._epsilon <= duration - wanted <= self._epsilon:
            return
        binding = use.schema.binding(use.env)
        reason = f"its duration {format_number(duration)} is not {bound.operator} {format_number(wanted)}"
        if not isinstance(bound.value, m.Number):
            reason += f", the value of {show(bound.value, binding)}"
        if isinstance(bound.value, m.Operation):
            reason += values_in(self._state, bound.value, binding)
        raise Invalid(reason.replace(" is not = ", " is not ", 1), "duration")


def _choose(use: Use, choices: Search) -> None:
    """Binds PDDL 1.2's `:vars`, which a plan does not name and the precondition must determine."""
    found = [use.env.copy() for _, _ in zip(range(2), choices(use.env), strict=False)]
    if not found:
        raise Invalid("its precondition is false for every binding of its :vars", "precondition")
    if len(found) > 1:
        raise CannotJudge(f":vars that the precondition leaves open ({use.describe()})")
    use.env[:] = found[0]
