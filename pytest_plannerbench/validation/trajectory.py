"""Follows PDDL3 constraints and preferences along a plan."""

from collections import Counter
from collections.abc import Iterator

from pytest_plannerbench.pddl import model as m
from pytest_plannerbench.validation import modalities
from pytest_plannerbench.validation.evaluation import Compiler, Env, Signed, Test, signed_conjuncts
from pytest_plannerbench.validation.explanation import show, why_not
from pytest_plannerbench.validation.footprints import Footprints, Index, patterns
from pytest_plannerbench.validation.schemas import Variables, quantified_parts
from pytest_plannerbench.validation.state import State
from pytest_plannerbench.validation.uses import Event
from pytest_plannerbench.validation.verdict import Invalid


class _Constraint:
    """One operator with the variables around it. Those outside a preference tell its instances apart."""

    def __init__(self, state: State, modal: m.Modal, outer: Variables, inner: Variables, preference: object) -> None:
        self.modal = modal
        self.outer = outer
        self.variables = outer + inner
        # The index of the preference that it belongs to; None if it must hold.
        self.preference = preference
        self.compiler = Compiler(state, [variable.name for variable in self.variables])
        self.tests = [self.compiler.test(part) for part in modal.parts]
        self.reads = [patterns([part]) for part in modal.parts]
        self._search = self.compiler.search(self.variables, self._needed_to_break(state))

    def _needed_to_break(self, state: State) -> list[Signed]:
        """What can be tested at once to leave out the bindings that cannot break it, of which there may be millions."""
        parts = signed_conjuncts(self.modal.parts[0], False)
        if self.modal.operator == "at end":
            return parts
        if self.modal.operator != "always":
            return []
        return [
            (part, wanted) for part, wanted in parts if isinstance(part, m.Equals | m.Atom) and state.is_static(part)
        ]

    def instances(self) -> Iterator[Env]:
        """An environment for each binding that may break it."""
        env = self.compiler.environment()
        return (env.copy() for _ in self._search(env))

    def binding(self, env: Env) -> dict[str, str]:
        return self.compiler.binding(env, self.variables)


class _Watch:
    """One condition of one instance of a constraint."""

    __slots__ = ("constraint", "env", "flips", "test")

    def __init__(self, constraint: _Constraint, test: Test, env: Env) -> None:
        self.constraint = constraint
        self.test = test
        self.env = env
        self.flips: modalities.Flips = []


class Trajectory:
    """The constraints of a task, with when each of their conditions has been true. Make it in the initial state."""

    def __init__(self, state: State, footprints: Footprints, constraints: m.Condition) -> None:
        self._state = state
        self._footprints = footprints
        self._index: Index[_Watch] = Index()
        # The name of each preference, by its index.
        self._names: dict[object, str] = {}
        self._constraints = list(self._split(constraints))
        self._instances: list[list[_Watch]] = []
        # For each state so far, when it began and what led to it.
        self._times: list[m.Number] = [0]
        self._events: list[list[Event]] = [[]]
        try:
            for constraint in self._constraints:
                if constraint.modal.operator != "at end":
                    self._start_watching(constraint)
        except Invalid as error:
            raise error.after(f"{self._describe_state(0)}:") from None

    def _start_watching(self, constraint: _Constraint) -> None:
        for env in constraint.instances():
            watches = [_Watch(constraint, test, env) for test in constraint.tests]
            self._instances.append(watches)
            for watch, lifted in zip(watches, constraint.reads, strict=True):
                reads = self._footprints.reads(lifted, constraint.binding(env))
                self._index.add(watch, self._index.keys(reads))
                self._look(watch, 0)

    def _split(self, constraints: m.Condition) -> Iterator[_Constraint]:
        for index, (outer, part) in enumerate(quantified_parts(constraints)):
            body = part
            preference = None
            if isinstance(part, m.Preference):
                self._names[index] = part.name
                body = part.body
                preference = index
            for inner, modal in quantified_parts(body):
                assert isinstance(modal, m.Modal), "the reader allows nothing else here"
                yield _Constraint(self._state, modal, outer, inner, preference)

    def observe(self, time: m.Number, events: list[Event], written: list[m.Fact]) -> None:
        """Takes in the state that the events have led to."""
        number = len(self._times)
        self._times.append(time)
        self._events.append(events)
        try:
            for watch in self._index.readers(written):
                self._look(watch, number)
        except Invalid as error:
            raise error.after(f"{self._describe_state(number)}:") from None

    def _describe_state(self, number: int) -> str:
        if not number:
            return "in the initial state"
        (use, snap), *others = self._events[number]
        more = f", and {len(others)} more at that time" if others else ""
        return f"after {use.describe(snap)}{more}"

    def _look(self, watch: _Watch, number: int) -> None:
        constraint = watch.constraint
        try:
            true = watch.test(watch.env)
        except Invalid as error:
            raise error.after(_name(constraint, watch.env)) from None
        if true != len(watch.flips) % 2:
            watch.flips.append(number)
        if not true and constraint.preference is None and constraint.modal.operator == "always":
            raise Invalid(self._explained(constraint, watch.env), "constraint")

    def _explained(self, constraint: _Constraint, env: Env) -> str:
        reason = why_not(self._state, constraint.modal.parts[0], constraint.binding(env))
        return f"{_name(constraint, env)} is broken: {reason}"

    def finish(self) -> Counter[str]:
        """How often each preference is violated. A hard constraint that is broken makes the plan invalid."""
        violated = set()
        broken = []
        for constraint, env, state in self._breaches():
            if constraint.preference is None:
                broken.append((state, constraint, env))
            else:
                violated.add((constraint.preference, *env[: len(constraint.outer)]))
        if not broken:
            return Counter(self._names[preference] for preference, *_ in violated)
        state, constraint, env = min(broken, key=lambda breach: breach[0])
        if state < len(self._times):
            raise Invalid(f"{self._describe_state(state)}: {_name(constraint, env)} is broken", "constraint")
        if constraint.modal.operator == "at end":
            raise Invalid(self._explained(constraint, env), "constraint", "goal")
        raise Invalid(f"{_name(constraint, env)} is not met when the plan ends", "constraint", "goal")

    def _breaches(self) -> Iterator[tuple[_Constraint, Env, int]]:
        """Each instance that is broken, with the number of the state that breaks it."""
        times = self._times
        for watches in self._instances:
            constraint = watches[0].constraint
            state = modalities.breach(constraint.modal, [watch.flips for watch in watches], times)
            if state is not None:
                yield constraint, watches[0].env, state
        for constraint in self._constraints:
            try:
                if constraint.modal.operator == "at end":
                    yield from ((constraint, env, len(times)) for env in constraint.instances())
            except Invalid as error:
                raise error.after(f"the constraint {show(constraint.modal, {})}", "goal") from None


def _name(constraint: _Constraint, env: Env) -> str:
    return f"the constraint {show(constraint.modal, constraint.binding(env))}"
