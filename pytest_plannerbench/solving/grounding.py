"""A ground task without negative conditions. A set of atoms is an integer with one bit for each."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from pytest_plannerbench.solving.budget import Budget, OutOfStepsError
from pytest_plannerbench.solving.facts import Fact, is_negated, negation
from pytest_plannerbench.solving.instances import reachable_instances
from pytest_plannerbench.solving.strips import EQUALS, LiftedTask, bind

# Atoms times actions. Beyond it the bit sets alone would take several hundred MB.
_LARGEST_TASK = 5 * 10**8


class Action(NamedTuple):
    """A ground action, as sets of atoms. `add` shares no atom with `pre` or `delete`."""

    step: Fact
    pre: int
    add: int
    delete: int
    # The atoms of `pre` and of `add`, for loops.
    needs: tuple[int, ...]
    adds: tuple[int, ...]

    def apply(self, state: int) -> int:
        return state & ~self.delete | self.add


@dataclass(frozen=True)
class GroundTask:
    """A problem with all its actions instantiated. An atom is the place of a fact in `atoms`."""

    # The facts that may change. A negated fact is here if a condition needs it.
    atoms: Sequence[Fact]
    number: dict[Fact, int]
    # The initial facts that no action deletes.
    permanent: frozenset[Fact]
    init: int
    actions: Sequence[Action]

    def mask(self, facts: Iterable[Fact]) -> int:
        """The atoms among these facts."""
        return mask_of(self.number[fact] for fact in facts if fact in self.number)

    def facts(self, mask: int) -> set[Fact]:
        return {self.atoms[atom] for atom in bits(mask)}

    def state(self, facts: frozenset[Fact]) -> int:
        """The state in which exactly these plain facts hold."""
        true_negations = (atom for atom in self.atoms if is_negated(atom) and negation(atom) not in facts)
        return self.mask(facts) | self.mask(true_negations)

    def never_holds(self, fact: Fact) -> bool:
        """Whether the fact is false in every reachable state, even if nothing were ever deleted."""
        if is_negated(fact):
            return negation(fact) in self.permanent
        return fact not in self.number and fact not in self.permanent


def bits(mask: int) -> Iterator[int]:
    """The atoms of a set, lowest first."""
    while mask:
        lowest = mask & -mask
        yield lowest.bit_length() - 1
        mask ^= lowest


def mask_of(atoms: Iterable[int]) -> int:
    """The set of these atoms."""
    mask = 0
    for atom in atoms:
        mask |= 1 << atom
    return mask


class _Instance(NamedTuple):
    """A ground action, as lists of facts."""

    step: Fact
    needs: list[Fact]
    forbids: list[Fact]
    adds: list[Fact]
    deletes: list[Fact]


def ground(task: LiftedTask, budget: Budget) -> GroundTask:
    """The ground task. Raises `OutOfStepsError` if it is too large."""
    instances = list(_instances(task, budget))
    init = task.init
    permanent = init.difference(fact for instance in instances for fact in instance.deletes)
    changing = init.union(fact for instance in instances for fact in instance.adds) - permanent
    forbidden = {fact for instance in instances for fact in instance.forbids}
    forbidden |= {negation(fact) for fact in task.goal if is_negated(fact)}
    opposite = {fact: negation(fact) for fact in forbidden & changing}
    atoms = sorted(changing) + sorted(opposite.values())
    if len(atoms) * len(instances) > _LARGEST_TASK:
        raise OutOfStepsError
    number = {fact: place for place, fact in enumerate(atoms)}
    actions: dict[tuple[int, int, int], Action] = {}
    for instance in instances:
        if permanent.isdisjoint(instance.forbids):
            action = _action(instance, number, opposite)
            if action.add or action.delete:
                actions.setdefault((action.pre, action.add, action.delete), action)
    holding = [*(init - permanent), *(negated for fact, negated in opposite.items() if fact not in init)]
    return GroundTask(atoms, number, permanent, mask_of(number[fact] for fact in holding), list(actions.values()))


def _instances(task: LiftedTask, budget: Budget) -> Iterator[_Instance]:
    for schema, arguments in reachable_instances(task, budget):
        binding = dict(zip(schema.parameters, arguments, strict=True))
        adds = bind(schema.adds, binding)
        yield _Instance(
            (schema.name, *arguments),
            bind(schema.needs, binding),
            [fact for fact in bind(schema.forbids, binding) if fact[0] != EQUALS],
            adds,
            [fact for fact in bind(schema.deletes, binding) if fact not in adds],
        )


def _action(instance: _Instance, number: dict[Fact, int], opposite: dict[Fact, Fact]) -> Action:
    """The instance as sets of atoms. `opposite` has the negated fact that is kept in step with a plain one."""

    def atoms(plain: list[Fact], negated: list[Fact]) -> set[int]:
        found = {number[fact] for fact in plain if fact in number}
        if opposite:
            found.update(number[opposite[fact]] for fact in negated if fact in opposite)
        return found

    needs = atoms(instance.needs, instance.forbids)
    adds = atoms(instance.adds, instance.deletes) - needs
    delete = mask_of(atoms(instance.deletes, instance.adds))
    return Action(instance.step, mask_of(needs), mask_of(adds), delete, tuple(sorted(needs)), tuple(sorted(adds)))


def reachable_states(task: GroundTask, budget: Budget) -> list[int]:
    """All reachable states, nearest first."""
    states = [task.init]
    seen = {task.init}
    by_first_need: dict[int, list[Action]] = {}
    for action in task.actions:
        by_first_need.setdefault(action.needs[-1] if action.needs else -1, []).append(action)
    for state in states:
        actions = [action for atom in (-1, *bits(state)) for action in by_first_need.get(atom, ())]
        successors = {action.apply(state) for action in actions if action.pre & state == action.pre} - seen
        budget.spend(state.bit_count() + len(actions) // 2 + len(successors) * (4 + len(task.atoms) // 64))
        seen |= successors
        states += sorted(successors)
    return states
