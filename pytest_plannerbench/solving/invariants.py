"""What holds in every reachable state, and what follows from it about a partly known state."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from graphlib import CycleError, TopologicalSorter

from pytest_plannerbench.solving.budget import Budget
from pytest_plannerbench.solving.facts import Fact, is_negated, negation
from pytest_plannerbench.solving.grounding import Action, GroundTask, bits
from pytest_plannerbench.solving.strips import StripsDomain
from pytest_plannerbench.solving.tokens import token_groups

# The atom of each pair of objects, for one predicate.
_Relation = dict[tuple[str, str], int]


class Invariants:
    """What is proved about all reachable states of a ground task.

    `capacities` has groups of atoms with the most that can hold at once, `mutex` the pairs that exclude each other, and
    `acyclic` the binary predicates that never form a cycle. `actions` are those that these do not rule out.
    """

    def __init__(self, domain: StripsDomain, task: GroundTask) -> None:
        self.task = task
        # For each atom, those that never hold together with it.
        self.mutex = [0] * len(task.atoms)
        self.capacities = {group: (group & task.init).bit_count() for group in token_groups(domain, task)}
        self.capacities |= {task.mask([fact, negation(fact)]): 1 for fact in task.atoms if is_negated(fact)}
        for group, capacity in self.capacities.items():
            if capacity == 1:
                for atom in bits(group):
                    self.mutex[atom] |= group ^ 1 << atom
        self._use_mutexes()

    def add_pairwise_mutexes(self, budget: Budget) -> None:
        """Add the h² mutexes. They cost far more than the token groups, and see what cannot be undone."""
        together = _reachable_pairs(self.task, self.actions, budget)
        everything = (1 << len(self.task.atoms)) - 1
        self.mutex = [known | everything & ~possible for known, possible in zip(self.mutex, together, strict=True)]
        self._use_mutexes()

    def _use_mutexes(self) -> None:
        """Work out again all that depends on the mutexes."""
        # Without those that can never apply.
        self.actions = [action for action in self.task.actions if not self.false_before(action) & action.pre]
        self.acyclic = [relation for relation in _relations(self.task) if self._stays_acyclic(relation)]
        self._deleters: dict[int, list[tuple[int, int]]] = defaultdict(list)
        # For each action that deletes: what it deletes, and what is true after it.
        self._moves = [(action.delete, action.apply(action.pre)) for action in self.actions if action.delete]
        for move in self._moves:
            for atom in bits(move[0]):
                self._deleters[atom].append(move)

    def false_before(self, action: Action) -> int:
        """The atoms that are false wherever the action applies."""
        false = 0
        for atom in action.needs:
            false |= self.mutex[atom]
        return false

    def excluded_by(self, true: int) -> int:
        """Atoms that are false wherever these are true. If it names one of these, no state has them all."""
        excluded = 0
        for atom in bits(true):
            excluded |= self.mutex[atom]
        for group, capacity in self.capacities.items():
            used = (group & true).bit_count()
            if used >= capacity:
                excluded |= group if used > capacity else group & ~true
        for relation in self.acyclic:
            for atom in _closing_a_cycle(relation, true):
                excluded |= 1 << atom
        return excluded

    def not_implied(self, negations: Collection[Fact], true: int) -> frozenset[Fact]:
        """The negated facts, except those that are known to hold wherever these atoms are true."""
        denied = self.task.mask(map(negation, negations))
        possible = self.task.permanent | self.task.facts(denied & ~self.excluded_by(true))
        return frozenset(fact for fact in negations if negation(fact) in possible)

    def one_must_hold(self, atoms: int, budget: Budget) -> bool:
        """Whether these atoms contain a trap with an initial atom, so that no state lacks them all.

        In a trap, every action that deletes one atom leaves another true. Shrinking the set finds the largest.
        """
        moves = self._moves
        while atoms & self.task.init:
            budget.spend(len(moves))
            before = atoms
            moves = [move for move in moves if move[0] & atoms]
            for deleted, left_true in moves:
                if not left_true & atoms:
                    atoms &= ~deleted
            if atoms == before:
                return True
        return False

    def forced(self, atom: int, false: int, budget: Budget) -> bool:
        """Whether the atom holds in every state in which those of `false` do not."""
        suspects = false | 1 << atom
        return all(left & suspects for _, left in self._deleters[atom]) and self.one_must_hold(suspects, budget)

    def _stays_acyclic(self, relation: _Relation) -> bool:
        """Whether no state has a cycle: the first has none, and each new edge starts or ends at a loose end."""
        edge_of = {atom: edge for edge, atom in relation.items()}
        into: dict[str, int] = defaultdict(int)
        out_of: dict[str, int] = defaultdict(int)
        for (source, target), atom in relation.items():
            out_of[source] |= 1 << atom
            into[target] |= 1 << atom
        if into.keys().isdisjoint(out_of) or _has_cycle(_successors(relation, self.task.init)):
            return False
        for action in self.actions:
            added = [edge_of[atom] for atom in action.adds if atom in edge_of]
            if added:
                possible = ~(self.false_before(action) | action.delete) | action.add
                if any(into[source] & possible and out_of[target] & possible for source, target in added):
                    return False
        return True


def _relations(task: GroundTask) -> list[_Relation]:
    relations: dict[str, _Relation] = defaultdict(dict)
    for atom, fact in enumerate(task.atoms):
        if len(fact) == 3:
            relations[fact[0]][fact[1], fact[2]] = atom
    return list(relations.values())


def _successors(relation: _Relation, true: int) -> dict[str, list[str]]:
    successors: dict[str, list[str]] = {}
    holding = set(bits(true))
    for (source, target), atom in relation.items():
        if atom in holding:
            successors.setdefault(source, []).append(target)
    return successors


def _has_cycle(successors: dict[str, list[str]]) -> bool:
    try:
        TopologicalSorter(successors).prepare()
    except CycleError:
        return True
    return False


def _closing_a_cycle(relation: _Relation, true: int) -> Iterator[int]:
    """The atoms of the relation that would form a cycle with the true ones."""
    yield from (atom for (source, target), atom in relation.items() if source == target)
    successors = _successors(relation, true)
    for start in successors:
        seen = {start}
        stack = [start]
        while stack:
            new = set(successors.get(stack.pop(), ())) - seen
            seen |= new
            stack += new
        yield from (relation[end, start] for end in seen if (end, start) in relation)


def _reachable_pairs(task: GroundTask, actions: list[Action], budget: Budget) -> list[int]:
    """For each atom, those that may hold together with it."""
    together = [task.init if task.init >> atom & 1 else 0 for atom in range(len(task.atoms))]
    reached = task.init
    changed = True
    while changed:
        changed = False
        budget.spend(4 * len(actions))
        for action in actions:
            beside = reached
            for atom in action.needs:
                beside &= together[atom]
            if action.pre & ~beside:
                continue
            after = action.apply(beside)
            reached |= action.add
            for atom in action.adds:
                new = after & ~together[atom]
                if new:
                    changed = True
                    budget.spend(2 * new.bit_count())
                    together[atom] |= new
                    for other in bits(new):
                        together[other] |= 1 << atom
    return together
