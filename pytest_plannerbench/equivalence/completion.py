"""Goal completion without an oracle: which facts hold in every reachable goal state?

The answer is closed in from both sides. A proof moves a fact into the lower bound. A reachable goal state without
it takes it out of the upper bound.
"""

from collections.abc import Iterable
from contextlib import suppress

from pytest_plannerbench.solving.budget import NO_DEADLINE, Budget, Deadline, OutOfStepsError
from pytest_plannerbench.solving.conservation import Conservation
from pytest_plannerbench.solving.facts import Fact, is_negated
from pytest_plannerbench.solving.grounding import bits, reachable_states
from pytest_plannerbench.solving.invariants import Invariants
from pytest_plannerbench.solving.search import find_plan_without

_DEDUCTION_STEPS = 10_000_000
# A search may always look at each action this often, besides the steps that it is given.
_VISITS = 60


class Completion:
    """The two bounds on one completed goal, as sets of atoms, and the methods that move them towards each other."""

    def __init__(
        self,
        invariants: Invariants,
        goal: frozenset[Fact],
        goal_state: frozenset[Fact],
        deadline: Deadline = NO_DEADLINE,
    ) -> None:
        task = invariants.task
        self._invariants = invariants
        self._task = task
        self._deadline = deadline
        self._plain = task.mask(fact for fact in task.atoms if not is_negated(fact))
        self._lower = task.mask(goal)
        self._goal_state = task.state(goal_state)
        self._upper = self._goal_state
        self._by_step = {action.step: action for action in task.actions}
        self._tried: set[tuple[int, int]] = set()
        self._try_single_steps()
        self.deduce()

    @property
    def proved(self) -> frozenset[Fact]:
        """Facts of every reachable goal state."""
        return self._task.permanent | self._task.facts(self._lower & self._plain)

    @property
    def undecided(self) -> frozenset[Fact]:
        """The only other facts that may be in every reachable goal state."""
        return frozenset(self._task.facts(self._open))

    @property
    def negations(self) -> frozenset[Fact]:
        """The goal's negated facts, except those that the proved facts are known to imply."""
        return self._invariants.not_implied(self._task.facts(self._lower & ~self._plain), self._lower & self._plain)

    @property
    def _open(self) -> int:
        return self._upper & ~self._lower & self._plain

    def see(self, goal_state: frozenset[Fact]) -> None:
        """Take the end of another valid plan into account."""
        self._upper &= self._task.state(goal_state)

    def deduce(self) -> None:
        """Prove what the invariants can."""
        budget = Budget(_DEDUCTION_STEPS, self._deadline)
        before = -1
        with suppress(OutOfStepsError):
            while self._open and before != self._lower:
                before = self._lower
                false = self._invariants.excluded_by(self._lower)
                for atom in bits(self._open):
                    if self._invariants.forced(atom, false, budget):
                        self._lower |= 1 << atom

    def apply_conservation_laws(self, facts: Iterable[Fact]) -> None:
        """Prove those of these facts that a conservation law forces."""
        laws = Conservation(self._invariants)
        budget = Budget(_DEDUCTION_STEPS, self._deadline)
        false = self._invariants.excluded_by(self._lower)
        with suppress(OutOfStepsError):
            for atom in bits(self._task.mask(facts) & self._open):
                if laws.forced(atom, self._lower, false, budget):
                    self._lower |= 1 << atom
        self.deduce()

    def search(self, facts: Iterable[Fact], steps_each: int, total: Budget) -> None:
        """Look for a goal state without each of these facts. A search that runs dry proves the fact."""
        for atom in bits(self._task.mask(facts)):
            if self._open >> atom & 1 and (atom, steps_each) not in self._tried:
                self._tried.add((atom, steps_each))
                # Such a state is often near one that is known, but only a search from the start proves anything.
                for start in dict.fromkeys((self._goal_state, self._task.init)):
                    if self._open >> atom & 1 and total.left > 0:
                        self._search_from(start, atom, steps_each, total)

    def enumerate_states(self, steps: int) -> None:
        """Settle everything if the state space is small enough."""
        if not self._open:
            return
        with suppress(OutOfStepsError):
            for state in reachable_states(self._task, Budget(steps, self._deadline)):
                if not self._lower & ~state:
                    self._upper &= state
            self._lower |= self._open

    def _search_from(self, start: int, atom: int, steps: int, total: Budget) -> None:
        """Look for a goal state without the atom, and charge the steps to `total`."""
        actions = self._invariants.actions
        allowed = min(total.left, steps + _VISITS * len(actions))
        budget = Budget(allowed, self._deadline)
        with suppress(OutOfStepsError):
            plan = find_plan_without(atom, actions, start, self._lower, len(self._task.atoms), budget)
            if plan is not None:
                for step in plan:
                    start = self._by_step[step].apply(start)
                self._upper &= start
            elif start == self._task.init:
                self._lower |= 1 << atom
                self.deduce()
        total.left -= allowed - budget.left

    def _try_single_steps(self) -> None:
        """Take out of the upper bound what one step from the known goal state deletes, without leaving the goal."""
        for action in self._invariants.actions:
            if not action.delete & self._lower and not action.pre & ~self._goal_state:
                self._upper &= ~action.delete
