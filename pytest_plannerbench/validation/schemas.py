"""An action of the domain, compiled once for all of its uses in a plan."""

from collections.abc import Iterator
from functools import cached_property
from operator import contains

from pytest_plannerbench.common.errors import suggest
from pytest_plannerbench.pddl import model as m
from pytest_plannerbench.validation.evaluation import DURATION, Compiler, Env, Search, signed_conjuncts
from pytest_plannerbench.validation.explanation import Binding
from pytest_plannerbench.validation.footprints import Formula, Pattern, effect_reads, patterns
from pytest_plannerbench.validation.state import Changes, State
from pytest_plannerbench.validation.verdict import CannotJudge, Invalid

Variables = tuple[m.Parameter, ...]
# Each preference's name, the variables around it, and a search for the bindings that violate it.
Preferences = list[tuple[str, Variables, Search]]


def quantified_parts(condition: m.Condition, variables: Variables = ()) -> Iterator[tuple[Variables, m.Condition]]:
    """What stands below the leading `and` and `forall`, each with the variables around it."""
    for part in m.conjuncts(condition):
        if type(part) is m.Forall:
            yield from quantified_parts(part.body, variables + part.variables)
        else:
            yield variables, part


def without_preferences(condition: m.Condition) -> m.Condition:
    """The part of the condition that must hold."""
    if isinstance(condition, m.And):
        return m.conjoin(*map(without_preferences, condition.parts))
    if isinstance(condition, m.Forall):
        body = without_preferences(condition.body)
        return m.TRUE if body == m.TRUE else m.Forall(condition.variables, body)
    return m.TRUE if isinstance(condition, m.Preference) else condition


def compile_preferences(compiler: Compiler, condition: m.Condition) -> Preferences:
    preferences = []
    for variables, part in quantified_parts(condition):
        if type(part) is m.Preference:
            violations = compiler.search(variables, signed_conjuncts(part.body, False))
            preferences.append((part.name, variables, violations))
    return preferences


class Requirement:
    """A condition: the part that must hold, and the preferences whose violations are counted."""

    def __init__(self, compiler: Compiler, condition: m.Condition) -> None:
        self.preferences = compile_preferences(compiler, condition)
        self.condition = condition
        self.hard = without_preferences(condition) if self.preferences else condition
        self.holds = compiler.test(self.hard)

    @cached_property
    def reads(self) -> list[Pattern]:
        return patterns([self.condition])


class CompiledEffect:
    """One flat effect. It "remembers" if it stands at an action's end and depends on the start or the interval."""

    def __init__(self, compiler: Compiler, effect: m.Effect) -> None:
        self.effect = effect
        self.adds = [compiler.fact(atom.predicate, atom.args) for atom in effect.adds]
        self.deletes = [compiler.fact(atom.predicate, atom.args) for atom in effect.deletes]
        self._updates = []
        for update in effect.updates:
            target = compiler.fact(update.target.function, update.target.args)
            self._updates.append((update.operator, target, compiler.value(update.value)))
        self.remembers = effect.if_at_start != m.TRUE or effect.if_over_all != m.TRUE
        # An effect that remembers the start has its variables bound there.
        variables = () if self.remembers else effect.variables
        self._fires: Search | None = None
        if variables or effect.condition != m.TRUE:
            self._fires = compiler.search(variables, signed_conjuncts(effect.condition))
        if self.remembers:
            self.armed_at_start = compiler.search(effect.variables, signed_conjuncts(effect.if_at_start))
            self.over_all = Requirement(compiler, effect.if_over_all)

    def collect(self, env: Env, changes: Changes) -> None:
        """Adds what the effect does in the current state to the changes."""
        firings = self._fires(env) if self._fires else (None,)
        for _ in firings:
            for fact in self.adds:
                changes.adds.append(fact(env))
            for fact in self.deletes:
                changes.deletes.append(fact(env))
            for operator, fact, value in self._updates:
                changes.updates.append((operator, fact(env), value(env)))


class Snap:
    """What happens at one instant: a whole instantaneous action, or one end of a durative one."""

    def __init__(
        self,
        compiler: Compiler,
        label: str,
        condition: m.Condition,
        effects: tuple[m.Effect, ...],
        bounds: tuple[m.DurationBound, ...] = (),
    ) -> None:
        self.label = label
        self.requirement = Requirement(compiler, condition)
        compiled = [CompiledEffect(compiler, effect) for effect in effects]
        self.effects = [effect for effect in compiled if not effect.remembers]
        self.remembering = [effect for effect in compiled if effect.remembers]
        self.bounds = [(bound, compiler.value(bound.value)) for bound in bounds]
        self.arms: list[CompiledEffect] = []  # For a start: the end's effects that remember it.
        self.free_variables: Variables = ()
        inputs: list[Formula] = [bound.value for bound in bounds]
        for effect in effects:
            inputs.append(effect.condition)
            inputs += [update.value for update in effect.updates]
        # Whether, for the same arguments, it allows the same durations and makes the same changes in every state.
        self.is_fixed = not self.remembering and compiler.state.is_static(*inputs)

    def changes(self, env: Env) -> Changes:
        """What it does in the current state, apart from the effects that remember the start."""
        changes = Changes()
        for effect in self.effects:
            effect.collect(env, changes)
        return changes

    @cached_property
    def reads(self) -> list[Pattern]:
        """What it reads in any state."""
        formulas: list[Formula] = [self.requirement.condition, *(bound.value for bound, _ in self.bounds)]
        found = patterns(formulas, self.free_variables)
        unconditional = [compiled for compiled in self.effects if compiled.effect.condition == m.TRUE]
        for compiled in unconditional + self.remembering:
            found += effect_reads(compiled.effect, self.free_variables + compiled.effect.variables)
        for compiled in self.arms:
            found += patterns([compiled.effect.if_at_start], compiled.effect.variables)
        return found

    @cached_property
    def conditional_reads(self) -> list[tuple[m.Effect, list[Pattern]]]:
        """The other effects, each with the most that it can read."""
        effects = [compiled.effect for compiled in self.effects if compiled.effect.condition != m.TRUE]
        return [(effect, effect_reads(effect, self.free_variables + effect.variables)) for effect in effects]


class Schema:
    """A compiled action. An instantaneous one has a `start` and no `end`."""

    def __init__(self, state: State, action: m.Action | m.DurativeAction) -> None:
        self.action = action
        self._state = state
        self._names = [*(parameter.name for parameter in action.parameters), DURATION]
        self.types = [state.members(parameter.types) for parameter in action.parameters]
        self._repeated = m.repeated_parameters(action.parameters)
        self.compiler = Compiler(state, self._names)
        self.end: Snap | None = None
        self.over_all: Requirement | None = None
        # Finds the objects for PDDL 1.2's `:vars`.
        self.choices: Search | None = None
        if isinstance(action, m.Action):
            self._compile_instantaneous(action)
        else:
            self._compile_durative(action)
        # Whether anything has to be followed between its start and its end.
        self.is_watched = bool(self.over_all or self.start.arms)
        self.other_slots = self.compiler.environment()[len(self._names) :]

    def _compile_instantaneous(self, action: m.Action) -> None:
        self.start = Snap(self.compiler, "precondition", action.precondition, action.effects)
        if action.variables:
            self.start.free_variables = action.variables
            self.start.is_fixed = False
            self.choices = self.compiler.search(action.variables, signed_conjuncts(self.start.requirement.hard))

    def _compile_durative(self, action: m.DurativeAction) -> None:
        early = tuple(bound for bound in action.bounds if not bound.at_end)
        late = tuple(bound for bound in action.bounds if bound.at_end)
        self.start = Snap(self.compiler, "at-start condition", action.at_start, action.start_effects, early)
        self.end = Snap(self.compiler, "at-end condition", action.at_end, action.end_effects, late)
        self.start.arms = self.end.remembering
        if action.over_all != m.TRUE:
            self.over_all = Requirement(self.compiler, action.over_all)

    def environment(self, args: tuple[str, ...], duration: m.Number | None) -> Env:
        """The environment of a step with these arguments, which must fit the parameters."""
        if len(args) != len(self.types):
            reason = f"'{self.action.name}' takes {len(self.types)} argument(s), not {len(args)}"
            raise Invalid(reason, "bad-arguments")
        if not all(map(contains, self.types, args)):
            raise Invalid(next(self._wrong_arguments(args)), "bad-arguments")
        for first, second in self._repeated:
            if args[first] != args[second]:
                raise CannotJudge(
                    f"two objects for one parameter ('{self.action.name}' has {self._names[first]} twice)"
                )
        return [*args, duration, *self.other_slots]

    def binding(self, env: Env) -> Binding:
        """The parameters and the duration, by name."""
        return dict(zip(self._names, env, strict=False))

    def _wrong_arguments(self, args: tuple[str, ...]) -> Iterator[str]:
        objects = self._state.members(("object",))
        for name, parameter, members in zip(args, self.action.parameters, self.types, strict=True):
            if name not in objects:
                yield f"there is no object '{name}'. {suggest(name[:100], members or objects)}"
            elif name not in members:
                yield f"'{name}' is not of type {' or '.join(parameter.types)}, as {parameter.name} requires"
