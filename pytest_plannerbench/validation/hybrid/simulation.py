"""Runs a hybrid plan at its instants: the steps, the events that they set off, and the invariants."""

from abc import ABC, abstractmethod
from collections.abc import Container, Iterable, Iterator

from pytest_plannerbench.pddl import model as m
from pytest_plannerbench.pddl.numbers import format_number
from pytest_plannerbench.pddl.plans import Plan, Step
from pytest_plannerbench.validation.execution import Execution
from pytest_plannerbench.validation.explanation import show, values_in, why_not
from pytest_plannerbench.validation.hybrid.approximation import Approximation
from pytest_plannerbench.validation.hybrid.grounding import Grounder
from pytest_plannerbench.validation.hybrid.instances import Instance, Invariant, Source, continuous_effects, invariants
from pytest_plannerbench.validation.hybrid.task import HybridTask
from pytest_plannerbench.validation.hybrid.terms import Gap, Node, Signs, Term, decide, width
from pytest_plannerbench.validation.outcome import Outcome, conclude, initial_state, is_temporal
from pytest_plannerbench.validation.schemas import Schema
from pytest_plannerbench.validation.state import Changes
from pytest_plannerbench.validation.timeline import Timeline
from pytest_plannerbench.validation.uses import Call, Event, Use, plan_uses
from pytest_plannerbench.validation.verdict import Invalid, Undecided


class Simulation(ABC):
    """One run of a plan. A subclass says how time passes between the instants."""

    def __init__(self, task: HybridTask, epsilon: m.Number, precision: Approximation) -> None:
        self.precision = precision
        self.state = initial_state(task.domain, task.problem, precision)
        self.now: m.Number = 0
        self._task = task
        self._epsilon = epsilon
        self._execution = Execution(self.state, epsilon)
        self._grounder = Grounder(self.state, task.continuity)
        # Each event's precondition is followed by its source; its compiled form gives its effects and what it reads.
        self._events: dict[Source, Schema] = {}
        for event in task.domain.events:
            source = Source(self._grounder, event, event.parameters, event.precondition)
            self._events[source] = Schema(self.state, event)
        # The continuous effects and the invariants of each running step, and under None those of the task itself.
        self._effects: dict[Use | None, list[Source]] = {None: []}
        self._invariants: dict[Use | None, list[Invariant]] = {None: []}
        for process in task.domain.processes:
            self._effects[None] += continuous_effects(self._grounder, process, process.effects)
        for name, condition in task.constraints:
            self._invariants[None] += invariants(self._grounder, name, condition)
        # The running steps that start or end at this instant. Their intervals are open, and do not include it.
        self._at_an_end: set[Use] = set()
        # The events that have fired since the last step, at this instant.
        self._fired: set[tuple[Source, tuple[str, ...]]] = set()
        self._idle_event: str | None = None

    def run(self, plan: Plan) -> Outcome:
        """Raises `Invalid` or `CannotJudge`, unless the plan is valid."""
        timeline = Timeline(self.state, plan_uses(self.state, plan.steps), self._epsilon)
        end = max(timeline.end, plan.end or 0)
        self._check_now()
        self.cascade()
        for time, events in self._happenings(timeline):
            if time > end:
                break
            self._wait(time, [use for use, snap in events if snap is use.call.schema.end])
            self._happen(events)
        self._wait(end, [])
        temporal = is_temporal(self.state)
        outcome = conclude(self._execution, end if temporal else len(plan.steps), temporal)
        if self._idle_event:
            raise Undecided(f"{self._idle_event} does not make its own precondition false, so it fires without end")
        return outcome

    @abstractmethod
    def advance(self, limit: m.Number) -> None:
        """Lets time pass to the next instant at which something may happen, and at most until the limit."""

    def _happenings(self, timeline: Timeline) -> Iterator[tuple[m.Number, list[Event]]]:
        """The timeline's groups. Steps that apply one after another keep their own times, however close those are."""
        for index, events in enumerate(timeline.groups):
            if len(self._in_listed_order(events)) == len(events):
                yield from ((use.time, [(use, snap)]) for use, snap in events)
            else:
                yield timeline.time(index), events

    def _in_listed_order(self, events: list[Event]) -> list[Event]:
        """The instantaneous steps, in a task with processes or events. There they are not simultaneous."""
        if not (self._task.domain.processes or self._task.domain.events):
            return []
        return [(use, snap) for use, snap in events if use.number and not use.call.schema.end]

    def _wait(self, until: m.Number, ending: list[Use]) -> None:
        while self.now < until:
            self.advance(until)
            self.state.known_derived.clear()
            self._fired.clear()
            self._at_an_end = set(ending) if self.now == until else set()
            self._check_now()
            self.cascade()

    def _happen(self, events: list[Event]) -> None:
        """Applies the steps and timed literals of one time."""
        ordered = self._in_listed_order(events)
        timed = [event for event in events if event not in ordered]
        together = timed + ordered[:1]
        changes = [self._execution.prepare(use, snap) for use, snap in together]
        self._start_and_end(timed)
        self._apply_steps(together, changes)
        for event in ordered[1:]:
            change = self._execution.prepare(*event)
            self._execution.refuse_clashes([*timed, event], [*changes[: len(timed)], change])
            self._apply_steps([event], [change])

    def _start_and_end(self, events: list[Event]) -> None:
        for use, snap in events:
            action = use.call.schema.action
            if not isinstance(action, m.DurativeAction):
                continue
            if snap is use.call.schema.start:
                self._effects[use] = continuous_effects(self._grounder, use, action.continuous_effects)
                self._invariants[use] = invariants(self._grounder, use, self._task.over_all[action.name])
                self._at_an_end.add(use)
            else:
                del self._effects[use]
                del self._invariants[use]

    def _apply_steps(self, events: list[Event], changes: list[Changes]) -> None:
        self._execution.apply(events, changes)
        self._fired.clear()
        self._after_changes(events, changes)
        self.cascade()

    def _after_changes(self, events: list[Event], changes: list[Changes]) -> None:
        names: set[str] = set()
        for change in changes:
            names.update(fact[0] for fact in change.adds + change.deletes)
            names.update(fluent[0] for _, fluent, _ in change.updates)
        for sources in (self._events, *self._effects.values(), *self._invariants.values()):
            for source in sources:
                source.note_changes(names)
        self._execution.watch(self.now, events, changes)
        self._check_now()

    def cascade(self) -> None:
        """Fires events until none has its precondition true."""
        while self.fire_events(self.sign_now, []):
            pass

    def fire_events(self, signs: Signs, deciding: list[Gap]) -> bool:
        """Fires, all at once, the events whose preconditions hold. Says whether there were any."""
        events = []
        changes = []
        for source, schema in self._events.items():
            for instance in source.instances():
                if not decide(instance.guard, signs, deciding):
                    continue
                step = Step(schema.action.name, instance.args, self.now)
                use = Use(0, step, Call(schema, schema.environment(step.args, None)))
                change = self._changes_of_event(source, use)
                if change:
                    events.append((use, schema.start))
                    changes.append(change)
        if not events:
            return False
        try:
            if len(events) > 1:
                self._execution.refuse_clashes(events, changes)
        except Invalid as clash:
            raise Undecided(f"racing events, whose order nothing decides: {clash}") from None
        for event, change in zip(events, changes, strict=True):
            self._execution.apply([event], [change])
        self._after_changes(events, changes)
        return True

    def _changes_of_event(self, source: Source, use: Use) -> Changes | None:
        """What the event does, or None if it would change nothing.

        PDDL+ forbids an event that leaves its precondition true. If it changes nothing more, the run goes on, since a
        plan that fails later is invalid whatever one makes of that event.
        """
        try:
            change = use.call.schema.start.changes(use.call.env)
        except Invalid as error:
            raise error.after(f"{use.describe()}:") from None
        facts = self.state.facts
        if not change.updates and facts.issuperset(change.adds) and facts.isdisjoint(change.deletes):
            self._idle_event = self._idle_event or use.describe()
            return None
        if (source, use.step.args) in self._fired:
            raise self.fired_twice(use)
        self._fired.add((source, use.step.args))
        return change

    def fired_twice(self, use: Use) -> Undecided:
        """The error for an event that fires again within one instant."""
        return Undecided(
            f"an event loop: {use.describe()} fires twice within one instant. "
            "An event must make its own precondition false"
        )

    def sign_now(self, gap: Gap) -> int | None:
        try:
            return self.precision.sign(width(gap, self.state))
        except Invalid:
            # It divides by zero, for one, and so is neither true nor false.
            return None

    def active_effects(self, signs: Signs, deciding: list[Gap]) -> list[Instance]:
        """The continuous effects whose conditions hold."""
        active = []
        for sources in self._effects.values():
            for source in sources:
                active += [instance for instance in source.instances() if decide(instance.guard, signs, deciding)]
        return active

    def rates(self, active: Iterable[Instance]) -> dict[m.Fact, Term]:
        """How fast each fluent changes under all of these effects together."""
        parts: dict[m.Fact, list[Term]] = {}
        for instance in active:
            try:
                for fluent, rate in instance.rates:
                    parts.setdefault(fluent, []).append(rate)
            except Invalid as error:
                mistake = error.after(f"{instance.describe()}: at time {self.clock()}, its continuous effect")
                # A plan chooses its steps, but may have no say in a process.
                if isinstance(instance.source.owner, Use):
                    raise mistake from None
                raise Undecided(str(mistake)) from None
        return {fluent: Node("+", tuple(rates)) for fluent, rates in parts.items()}

    def _check_now(self) -> None:
        self.check_invariants(self.sign_now, [], "at", self._at_an_end)

    def check_invariants(
        self, signs: Signs, deciding: list[Gap], when: str, exempt: Container[Use | None] = ()
    ) -> None:
        """Raises `Invalid` unless the constraints hold, and the invariants of the running steps."""
        for use, parts in self._invariants.items():
            if use in exempt:
                continue
            for invariant in parts:
                for instance in invariant.instances():
                    if not decide(instance.guard, signs, deciding):
                        raise self._breach(invariant, instance, f"{when} time {self.clock()}")

    def _breach(self, invariant: Invariant, instance: Instance, when: str) -> Invalid:
        subject = f"{instance.describe()}: " + ("its over-all condition " if invariant.cause == "invariant" else "")
        if instance.guard is False:
            try:
                reason = why_not(self.state, invariant.condition, instance.binding)
            except Invalid as error:
                return Invalid(f"{subject}{error}, {when}", error.cause)
            return Invalid(f"{subject}{reason}, {when}", invariant.cause)
        values = values_in(self.state, invariant.condition, instance.binding)
        return Invalid(
            f"{subject}{show(invariant.condition, instance.binding)} is false {when}{values}", invariant.cause
        )

    def clock(self) -> str:
        """The current time, for a reason."""
        return format_number(self.now, 10)
