"""What must hold while a durative action runs, and what its end remembers of its start."""

from collections import Counter

from pytest_plannerbench.pddl import model as m
from pytest_plannerbench.validation.evaluation import Env
from pytest_plannerbench.validation.explanation import why_not
from pytest_plannerbench.validation.footprints import Footprints, Index, patterns
from pytest_plannerbench.validation.schemas import CompiledEffect
from pytest_plannerbench.validation.state import Changes, State
from pytest_plannerbench.validation.timeline import Use
from pytest_plannerbench.validation.verdict import Invalid


class _Running:
    def __init__(self, use: Use) -> None:
        self.use = use
        self.keys: list[object] = []
        self.armed: list[tuple[CompiledEffect, Env]] = []
        self.violated: set[tuple[object, ...]] = set()


class Intervals:
    """An invariant is checked after its start, and then only when something that it reads has changed."""

    def __init__(self, state: State, footprints: Footprints, violations: Counter[str]) -> None:
        self._state, self._footprints, self._violations = state, footprints, violations
        self.running: dict[Use, _Running] = {}
        self._index: Index[_Running] = Index()
        self._due: dict[_Running, None] = {}

    def start(self, use: Use) -> None:
        """Call in the state before the start's effects."""
        schema = use.schema
        if not schema.over_all and not schema.start.arms:
            return
        running = self.running[use] = _Running(use)
        reads = list(schema.over_all.reads) if schema.over_all else []
        for effect in schema.start.arms:
            running.armed += [(effect, use.env.copy()) for _ in effect.armed_at_start(use.env)]
            reads += patterns([effect.effect.if_over_all], effect.effect.variables)
        running.keys = self._index.add(running, self._footprints.reads(reads, schema.binding(use.env)))
        self._due[running] = None

    def end(self, use: Use, changes: Changes) -> None:
        if running := self.running.pop(use, None):
            self._index.remove(running, running.keys)
            self._due.pop(running, None)
            for effect, env in running.armed:
                effect.collect(env, changes)

    def check(self, written: list[m.Fact]) -> None:
        due, self._due = self._due, {}
        for place in written:
            for running in self._index.readers(place):
                due[running] = None
        for running in due:
            try:
                self._check(running)
            except Invalid as error:
                raise error.after(f"{running.use.describe()}:") from None

    def _check(self, running: _Running) -> None:
        schema, env = running.use.schema, running.use.env
        if running.armed:
            running.armed = [(effect, own) for effect, own in running.armed if effect.over_all.holds(own)]
        if not schema.over_all:
            return
        if not schema.over_all.holds(env):
            reason = why_not(self._state, schema.over_all.hard, schema.binding(env))
            raise Invalid(f"its over-all condition {reason}", "invariant")
        for index, (name, variables, violations) in enumerate(schema.over_all.preferences):
            for _ in violations(env):
                instance = (index, *schema.compiler.binding(env, variables).values())
                self._violations[name] += instance not in running.violated
                running.violated.add(instance)
