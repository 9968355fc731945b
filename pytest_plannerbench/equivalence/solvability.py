"""Is there a plan? Yes means a validated plan, and no means a proof."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from pytest_plannerbench.equivalence.fast_downward import lama_first
from pytest_plannerbench.equivalence.fragment import lifted_task
from pytest_plannerbench.equivalence.graphs import ProblemGraph, SceneGraph
from pytest_plannerbench.equivalence.oracles.matching import MatchedOracle
from pytest_plannerbench.equivalence.statement import Statement
from pytest_plannerbench.solving.agenda import plan_in_stages
from pytest_plannerbench.solving.budget import NO_DEADLINE, Budget, Deadline, OutOfStepsError, OutOfTimeError
from pytest_plannerbench.solving.facts import Fact, is_negated, show_some
from pytest_plannerbench.solving.grounding import bits, ground, reachable_states
from pytest_plannerbench.solving.invariants import Invariants
from pytest_plannerbench.solving.search import find_plan
from pytest_plannerbench.solving.strips import StripsDomain

_GROUNDING_STEPS = 8_000_000
_MUTEX_STEPS = 6_000_000
_TRAP_STEPS = 5_000_000
_AGENDA_STEPS = 8_000_000
_SHORT_SEARCH_STEPS = 3_000_000
_LONG_SEARCH_STEPS = 30_000_000


@dataclass(frozen=True)
class Solvability:
    """Whether a problem has a plan, and why we think so. None means unknown."""

    solvable: bool | None
    reason: str
    plan: tuple[Fact, ...] = ()
    # False if Fast Downward was not asked or could not take the problem. Finding no plan is then no sign of anything.
    attempted: bool = True


class StripsProblem:
    """One problem, with what has been worked out about it. The costly parts are made when first needed."""

    def __init__(
        self,
        statement: Statement,
        domain: StripsDomain,
        graph: ProblemGraph,
        oracle: MatchedOracle | None,
        deadline: Deadline = NO_DEADLINE,
    ) -> None:
        self.statement = statement
        self.domain = domain
        self.graph = graph
        self.oracle = oracle
        self.deadline = deadline
        self.negations = frozenset(filter(is_negated, graph.goal.facts))
        # What an oracle is asked about.
        self.without_negations = self._graph_with(graph.goal.facts - self.negations)
        self._mutexes_tried = False

    @cached_property
    def invariants(self) -> Invariants | None:
        """The ground task with its invariants, or None if the problem is too large to ground."""
        try:
            task = ground(lifted_task(self.domain, self.graph), Budget(_GROUNDING_STEPS, self.deadline))
        except OutOfStepsError:
            return None
        return Invariants(self.domain, task)

    def strengthen_invariants(self) -> None:
        """Add the h² mutexes, once."""
        if self.invariants and not self._mutexes_tried:
            self._mutexes_tried = True
            with suppress(OutOfStepsError):
                self.invariants.add_pairwise_mutexes(Budget(_MUTEX_STEPS, self.deadline))

    @cached_property
    def solvability(self) -> Solvability:
        """Whether there is a plan. The cheapest means are tried first."""
        answer = self._settled_quickly()
        if answer:
            return answer
        self.strengthen_invariants()
        answer = self._refuted()
        if answer:
            return answer
        attempt = lama_first(self.statement, self.deadline)
        try:
            answer = self._validated(attempt.plan) or self._searched(_LONG_SEARCH_STEPS) or self._enumerated()
        except OutOfTimeError as error:
            raise OutOfTimeError(attempt.ending) from error
        if answer:
            return answer
        ours = "the built-in search ran out of steps" if self.invariants else "it is too large to ground"
        return Solvability(None, f"{ours}, and {attempt.ending}", attempted=attempt.searched)

    def end_of(self, plan: tuple[Fact, ...] | list[Fact]) -> frozenset[Fact]:
        """The state that a valid plan ends in."""
        return self.domain.final_state(self.graph.init.facts, plan)

    def can_reach(self, facts: frozenset[Fact]) -> bool | None:
        """Whether a reachable state has these plain facts, if that is quick to tell."""
        statement = self.statement.with_goal(facts)
        other = StripsProblem(statement, self.domain, self._graph_with(facts), self.oracle, self.deadline)
        other.invariants = self.invariants
        answer = other._settled_quickly()
        return answer.solvable if answer else None

    def _graph_with(self, goal: frozenset[Fact]) -> ProblemGraph:
        return ProblemGraph(self.graph.init, SceneGraph(self.graph.goal.objects, goal))

    def _settled_quickly(self) -> Solvability | None:
        """What the oracle, the invariants and the short searches prove, if anything."""
        guess = self.oracle.plan(self.without_negations) if self.oracle else None
        answer = self._validated(guess) or self._refuted() or self._continued(guess)
        return answer or self._staged() or self._searched(_SHORT_SEARCH_STEPS)

    def _staged(self) -> Solvability | None:
        """Look for a plan that achieves one goal fact after another."""
        if not self.invariants:
            return None
        goal = self.invariants.task.mask(self.graph.goal.facts)
        return self._validated(plan_in_stages(self.invariants, goal, Budget(_AGENDA_STEPS, self.deadline)))

    def _continued(self, guess: list[Fact] | None) -> Solvability | None:
        """Extend the oracle's plan, which ignores the goal's negations. A few more steps often see to them."""
        if not (guess and self.negations and self.invariants):
            return None
        task = self.invariants.task
        start = task.state(self.end_of(guess))
        goal = task.mask(self.graph.goal.facts)
        try:
            rest = find_plan(self.invariants.actions, start, goal, Budget(_SHORT_SEARCH_STEPS, self.deadline))
        except OutOfStepsError:
            return None
        return None if rest is None else self._validated(guess + rest)

    def _validated(self, plan: list[Fact] | None) -> Solvability | None:
        if plan is None or not self.statement.is_solved_by(plan):
            return None
        return Solvability(True, "a plan is valid", tuple(plan))

    def _refuted(self) -> Solvability | None:
        """The proof, from the invariants alone, that no reachable state is a goal state."""
        if not self.invariants:
            return None
        task = self.invariants.task
        facts = self.graph.goal.facts
        unreachable = [fact for fact in facts if task.never_holds(fact)]
        if unreachable:
            return Solvability(False, f"no sequence of actions achieves {show_some(unreachable)}")
        goal = task.mask(facts)
        false = self.invariants.excluded_by(goal)
        if false & goal:
            return Solvability(False, f"no reachable state has {show_some(task.facts(self._core(goal)), 6)}")
        with suppress(OutOfStepsError):
            if self.invariants.one_must_hold(false, Budget(_TRAP_STEPS, self.deadline)):
                return Solvability(False, "the goal rules out each of some facts of which one always holds")
        return None

    def _core(self, goal: int) -> int:
        """A part of a contradictory goal that is contradictory itself."""
        assert self.invariants
        goal &= self.invariants.excluded_by(goal)
        for atom in bits(goal):
            self.deadline.check()
            rest = goal ^ 1 << atom
            if self.invariants.excluded_by(rest) & rest:
                goal = rest
        return goal

    def _searched(self, steps: int) -> Solvability | None:
        """What a greedy search of this many steps proves, if anything."""
        if not self.invariants:
            return None
        task = self.invariants.task
        goal = task.mask(self.graph.goal.facts)
        try:
            plan = find_plan(self.invariants.actions, task.init, goal, Budget(steps, self.deadline))
        except OutOfStepsError:
            return None
        if plan is None:
            return Solvability(False, "a complete search finds no goal state")
        return self._validated(plan)

    def _enumerated(self) -> Solvability | None:
        """Look at every reachable state. Without a heuristic to compute, this gets further than the search does."""
        if self.invariants:
            goal = self.invariants.task.mask(self.graph.goal.facts)
            with suppress(OutOfStepsError):
                states = reachable_states(self.invariants.task, Budget(_LONG_SEARCH_STEPS, self.deadline))
                if all(goal & ~state for state in states):
                    return Solvability(False, f"none of the {len(states)} reachable states is a goal state")
        return None
