"""What is known about a solvable problem's completed goal, and the ways to learn more, cheapest first."""

from collections.abc import Callable, Iterable

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.equivalence.completion import Completion
from pytest_plannerbench.equivalence.fast_downward import lama_first
from pytest_plannerbench.equivalence.solvability import StripsProblem
from pytest_plannerbench.solving.budget import Budget
from pytest_plannerbench.solving.facts import Fact, negation, show_some

_SHORT_SEARCH_STEPS = 150_000
_LONG_SEARCH_STEPS = 5_000_000
# For all the searches of one length.
_TOTAL_STEPS = 30_000_000
_ENUMERATION_STEPS = 10_000_000
_PLANNER_CALLS = 8
_PLANNER_SECONDS = 5
_NEGATIONS_TESTED = 8


class Goal:
    """What is known of a problem's completed goal: it contains `proved`, and lies within `proved` and `undecided`."""

    def __init__(self, problem: StripsProblem) -> None:
        self._problem = problem
        graph = problem.graph
        state = problem.end_of(problem.solvability.plan)
        completed = _ask_oracle(problem, state)
        self._completion = None
        fluent = problem.domain.fluent_predicates()
        self.static = frozenset(fact for fact in graph.init.facts if fact[0] not in fluent)
        self.proved = completed if completed is not None else self.static | problem.without_negations.goal.facts
        self.negations = problem.negations
        # One that no set of plain facts could replace, if such a one is known.
        self.essential_negation: Fact | None = None
        if self.negations and problem.invariants:
            true = problem.invariants.task.mask(self.proved)
            self.negations = problem.invariants.not_implied(self.negations, true)
        self.undecided: frozenset[Fact] = frozenset()
        if completed is None or self.negations:
            self.undecided = state - self.proved
        if not self.is_exact and problem.invariants:
            self._completion = Completion(problem.invariants, self.proved | self.negations, state, problem.deadline)
            self._update()
        self._short_searches = Budget(_TOTAL_STEPS, problem.deadline)
        self._long_searches = Budget(_TOTAL_STEPS, problem.deadline)
        self._planner_calls = _PLANNER_CALLS
        # What Fast Downward said, if it could not take the problem.
        self.planner_refusal: str | None = None
        self._enumerated = False

    @property
    def is_exact(self) -> bool:
        """Whether `proved` is the whole completed goal."""
        return not self.undecided and not self.negations

    def work(self, effort: "Effort", facts: Iterable[Fact]) -> None:
        """Try to settle these undecided facts by one method."""
        wanted = sorted(self.undecided.intersection(facts))
        if wanted:
            effort(self, wanted)
            self._update()

    def _update(self) -> None:
        if self._completion:
            self.proved = self._completion.proved
            self.undecided = self._completion.undecided
            self.negations = self._completion.negations
            if not self.undecided:
                self._test_negations()

    def _test_negations(self) -> None:
        """Drop the negations that follow from the complete plain facts, until one is found that does not."""
        for fact in sorted(self.negations)[:_NEGATIONS_TESTED]:
            violable = self._problem.can_reach(self.proved | {negation(fact)})
            if violable:
                self.essential_negation = fact
                return
            if violable is False:
                self.negations -= {fact}

    def search_briefly(self, facts: list[Fact]) -> None:
        if self._completion:
            self._completion.search(facts, _SHORT_SEARCH_STEPS, self._short_searches)

    def use_stronger_invariants(self, facts: list[Fact]) -> None:
        if self._completion:
            self._problem.strengthen_invariants()
            self._completion.deduce()
            self._completion.apply_conservation_laws(facts)

    def enumerate_states(self, _: list[Fact]) -> None:
        if self._completion and not self._enumerated:
            self._enumerated = True
            self._completion.enumerate_states(_ENUMERATION_STEPS)

    def search_long(self, facts: list[Fact]) -> None:
        if self._completion:
            self._completion.search(facts, _LONG_SEARCH_STEPS, self._long_searches)

    def ask_planner(self, facts: list[Fact]) -> None:
        """Have Fast Downward look for a goal state without each of these facts."""
        for fact in facts:
            if fact in self.undecided and self._planner_calls:
                self._planner_calls -= 1
                attempt = lama_first(self._problem.statement, self._problem.deadline, _PLANNER_SECONDS, without=fact)
                if not attempt.searched:
                    self.planner_refusal = attempt.ending
                if attempt.plan is None:
                    # The fact is probably implied, and so are its like; no planner's word could settle that.
                    self._planner_calls = 0
                    return
                state = self._problem.end_of(attempt.plan)
                self.undecided &= state
                if self._completion:
                    self._completion.see(state)


def _ask_oracle(problem: StripsProblem, goal_state: frozenset[Fact]) -> frozenset[Fact] | None:
    """The oracle's completed goal, if it gives one. The end of a validated plan may show at once that it is wrong."""
    if not problem.oracle:
        return None
    completed = problem.oracle.completed_goal(problem.without_negations)
    wrong = completed - goal_state if completed else None
    if wrong:
        raise UserError(
            f"{problem.oracle.name}.fully_specify is wrong: it adds {show_some(wrong)}, "
            "but a valid plan ends without. Test it with check_oracle."
        )
    return completed


Effort = Callable[[Goal, list[Fact]], None]
EFFORTS: tuple[Effort, ...] = (
    Goal.search_briefly,
    Goal.use_stronger_invariants,
    Goal.enumerate_states,
    Goal.search_long,
    Goal.ask_planner,
)
