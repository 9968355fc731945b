"""What must hold while a durative action runs, and what its end remembers of its start."""

from collections import Counter

from pytest_plannerbench.validation.evaluation import Env
from pytest_plannerbench.validation.explanation import why_not
from pytest_plannerbench.validation.footprints import Footprints, Index, Pattern, patterns, written
from pytest_plannerbench.validation.schemas import CompiledEffect, Schema
from pytest_plannerbench.validation.state import Changes, State
from pytest_plannerbench.validation.uses import Call, Use
from pytest_plannerbench.validation.verdict import Invalid


class _Running:
    """A durative step that has started and not yet ended."""

    __slots__ = ("armed", "keys", "use", "violated")

    def __init__(self, use: Use, keys: list[object]) -> None:
        self.use = use
        # Under which the index has it.
        self.keys = keys
        # The end's effects whose conditions have held so far, each with its variables bound.
        self.armed: list[tuple[CompiledEffect, Env]] = []
        # The instances of its preferences that have been counted.
        self.violated: set[tuple[object, ...]] = set()


class Intervals:
    """The running steps. An invariant is checked after its start, and then only when what it reads has changed."""

    def __init__(self, state: State, footprints: Footprints, violations: Counter[str]) -> None:
        self.running: dict[Use, _Running] = {}
        self._state = state
        self._footprints = footprints
        self._violations = violations
        self._index: Index[_Running] = Index()
        self._due: dict[_Running, None] = {}
        self._reads: dict[Schema, list[Pattern]] = {}
        self._keys: dict[Call, list[object]] = {}

    def start(self, use: Use) -> None:
        """Starts to follow the step. Call it in the state before the start's effects."""
        call = use.call
        if call not in self._keys:
            reads = self._footprints.reads(self._changing_reads(call.schema), call.schema.binding(call.env))
            self._keys[call] = self._index.keys(reads)
        running = _Running(use, self._keys[call])
        for effect in call.schema.start.arms:
            running.armed += [(effect, call.env.copy()) for _ in effect.armed_at_start(call.env)]
        self.running[use] = running
        self._index.add(running, running.keys)
        self._due[running] = None

    def _changing_reads(self, schema: Schema) -> list[Pattern]:
        """What the action reads while it runs, without what never changes."""
        if schema not in self._reads:
            reads = list(schema.over_all.reads) if schema.over_all else []
            for compiled in schema.start.arms:
                reads += patterns([compiled.effect.if_over_all], compiled.effect.variables)
            self._reads[schema] = [read for read in reads if self._footprints.may_change(read)]
        return self._reads[schema]

    def end(self, use: Use, changes: Changes) -> None:
        """Stops following the step, and adds the effects that are still armed to its end's changes."""
        running = self.running.pop(use)
        self._index.remove(running, running.keys)
        self._due.pop(running, None)
        for effect, env in running.armed:
            effect.collect(env, changes)

    def check(self, changes: list[Changes]) -> None:
        """Checks the steps that have just started, and those that read what has changed."""
        due = self._due
        if len(due) < len(self.running):
            due.update(self._index.readers(written(changes)))
        for running in due:
            try:
                self._check(running)
            except Invalid as error:
                raise error.after(f"{running.use.describe()}:") from None
        due.clear()

    def _check(self, running: _Running) -> None:
        call = running.use.call
        over_all = call.schema.over_all
        if running.armed:
            running.armed = [(effect, env) for effect, env in running.armed if effect.over_all.holds(env)]
        if not over_all:
            return
        if not over_all.holds(call.env):
            reason = why_not(self._state, over_all.hard, call.schema.binding(call.env))
            raise Invalid(f"its over-all condition {reason}", "invariant")
        if not over_all.preferences:
            call.invariant_is_settled = not running.keys and not call.schema.start.arms
            return
        for index, (name, variables, violations) in enumerate(over_all.preferences):
            for _ in violations(call.env):
                instance = (index, *call.schema.compiler.binding(call.env, variables).values())
                if instance not in running.violated:
                    running.violated.add(instance)
                    self._violations[name] += 1
