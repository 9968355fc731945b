"""Applies the events of a plan to the state, and checks what must hold at and between them."""

from collections import Counter
from itertools import islice

from pytest_plannerbench.pddl import model as m
from pytest_plannerbench.pddl.numbers import format_number
from pytest_plannerbench.validation.arithmetic import COMPARISONS
from pytest_plannerbench.validation.evaluation import Env, Search
from pytest_plannerbench.validation.explanation import show, values_in, why_not
from pytest_plannerbench.validation.footprints import Footprints, written
from pytest_plannerbench.validation.interference import Interference
from pytest_plannerbench.validation.intervals import Intervals
from pytest_plannerbench.validation.schemas import Preferences, Snap
from pytest_plannerbench.validation.state import Changes, State
from pytest_plannerbench.validation.timeline import Timeline
from pytest_plannerbench.validation.trajectory import Trajectory
from pytest_plannerbench.validation.uses import Event, Use
from pytest_plannerbench.validation.verdict import CannotJudge, Invalid


class Execution:
    """One run of a plan. Each method raises `Invalid` at the first mistake.

    violations: how often each preference has been violated.
    values_at_end: the fluents when the last action has ended, before any later timed fluents.
    """

    def __init__(self, state: State, epsilon: m.Number) -> None:
        self.state = state
        self.violations: Counter[str] = Counter()
        self.values_at_end = state.values
        self._epsilon = epsilon
        self._footprints = Footprints(state)
        self._intervals = Intervals(state, self._footprints, self.violations)
        constraints = m.conjoin(state.domain.constraints, state.problem.constraints)
        self._trajectory = None if constraints == m.TRUE else Trajectory(state, self._footprints, constraints)

    def run_sequence(self, uses: list[Use]) -> None:
        """Runs instantaneous steps one after another. This is `run_timeline`, without the cost of one."""
        state = self.state
        for use in uses:
            snap = use.call.schema.start
            changes = self.prepare(use, snap)
            try:
                state.apply(changes)
            except Invalid as error:
                raise error.after(f"{use.describe()}:") from None
            if self._trajectory:
                self.watch(use.number, [(use, snap)], [changes])

    def run_timeline(self, timeline: Timeline) -> None:
        """Runs one group of simultaneous events after another."""
        intervals = self._intervals
        for index, events in enumerate(timeline.groups):
            if index == timeline.groups_in_plan:
                self.values_at_end = self.state.values.copy()
            changes = []
            for use, snap in events:
                changes.append(self.prepare(use, snap))
            self.apply(events, changes)
            if self._trajectory:
                self.watch(timeline.time(index), events, changes)
            elif intervals.running:
                try:
                    intervals.check(changes)
                except Invalid as error:
                    raise _since(error, timeline.time(index)) from None

    def prepare(self, use: Use, snap: Snap) -> Changes:
        """Checks the event in the current state, and works out what it changes."""
        call = use.call
        schema = call.schema
        requirement = snap.requirement
        try:
            if schema.choices:
                _choose(use, schema.choices)
            if not requirement.holds(call.env):
                reason = why_not(self.state, requirement.hard, schema.binding(call.env))
                raise Invalid(f"its {snap.label} {reason}", "precondition")
            if requirement.preferences:
                self.count_violations(requirement.preferences, call.env)
            if snap is schema.start:
                changes = call.start_changes or self._work_out(use, snap)
                if schema.is_watched and not call.invariant_is_settled:
                    self._intervals.start(use)
            else:
                changes = call.end_changes or self._work_out(use, snap)
                if use in self._intervals.running:
                    self._intervals.end(use, changes)
        except Invalid as error:
            raise error.after(f"{use.describe(snap)}:") from None
        return changes

    def _work_out(self, use: Use, snap: Snap) -> Changes:
        """Checks the duration and collects the changes, which are kept if they will be the same the next time."""
        call = use.call
        for bound, value in snap.bounds:
            self._check_duration(use, bound, value(call.env))
        changes = snap.changes(call.env)
        if call.is_repeated and snap.is_fixed:
            if snap is call.schema.start:
                call.start_changes = changes
            else:
                call.end_changes = changes
        return changes

    def _check_duration(self, use: Use, bound: m.DurationBound, wanted: m.Number) -> None:
        duration = use.step.duration or 0
        if COMPARISONS[bound.operator](duration, wanted):
            return
        if "=" in bound.operator and -self._epsilon <= duration - wanted <= self._epsilon:
            return
        binding = use.call.schema.binding(use.call.env)
        relation = "" if bound.operator == "=" else f"{bound.operator} "
        reason = f"its duration {format_number(duration)} is not {relation}{format_number(wanted)}"
        if not isinstance(bound.value, m.Number):
            reason += f", the value of {show(bound.value, binding)}"
        if isinstance(bound.value, m.Operation):
            reason += values_in(self.state, bound.value, binding)
        raise Invalid(reason, "duration")

    def refuse_clashes(self, events: list[Event], changes: list[Changes]) -> None:
        Interference(events, changes, self.state, self._footprints).refuse_clashes()

    def apply(self, events: list[Event], changes: list[Changes]) -> None:
        """Makes the changes of simultaneous events. If they do not clash, their order does not matter."""
        if len(events) > 1:
            self.refuse_clashes(events, changes)
        for change in changes:
            try:
                self.state.apply(change)
            except Invalid as error:
                use, snap = events[changes.index(change)]
                raise error.after(f"{use.describe(snap)}:") from None

    def watch(self, time: m.Number, events: list[Event], changes: list[Changes]) -> None:
        """Checks the invariants and constraints that the events may have touched."""
        if self._intervals.running:
            try:
                self._intervals.check(changes)
            except Invalid as error:
                raise _since(error, time) from None
        if self._trajectory:
            self._trajectory.observe(time, events, written(changes))

    def finish(self) -> None:
        """Checks the constraints on the whole trajectory."""
        if self._trajectory:
            self.violations.update(self._trajectory.finish())

    def count_violations(self, preferences: Preferences, env: Env) -> None:
        for name, _, violations in preferences:
            self.violations[name] += sum(1 for _ in violations(env))


def _since(error: Invalid, time: m.Number) -> Invalid:
    return Invalid(f"{error}, from time {format_number(time)}", error.cause)


def _choose(use: Use, choices: Search) -> None:
    """Binds PDDL 1.2's `:vars`, which a plan does not name and the precondition must determine."""
    env = use.call.env
    found = [env.copy() for _ in islice(choices(env), 2)]
    if not found:
        raise Invalid("its precondition is false for every binding of its :vars", "precondition")
    if len(found) > 1:
        raise CannotJudge(f":vars that the precondition leaves open ({use.describe()})")
    env[:] = found[0]
