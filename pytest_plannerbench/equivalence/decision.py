"""Compares solvable STRIPS problems with isomorphic initial states, completing the goals only as far as needed."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from typing import NamedTuple

from pytest_plannerbench.equivalence import reasons
from pytest_plannerbench.equivalence.goals import EFFORTS, Goal
from pytest_plannerbench.equivalence.graphs import SceneGraph
from pytest_plannerbench.equivalence.isomorphism import Structure, find_isomorphism, roles
from pytest_plannerbench.equivalence.solvability import StripsProblem
from pytest_plannerbench.equivalence.structures import scene_structure
from pytest_plannerbench.solving.budget import Budget, Deadline, OutOfTimeError
from pytest_plannerbench.solving.facts import Fact, renamed, show, show_some

ISOMORPHISM_STEPS = 20_000_000


class Decision(NamedTuple):
    """Whether two problems are equivalent, and why. None means unknown."""

    equivalent: bool | None
    reason: str


class _Side:
    """The reference or the candidate, with what is known of its goal."""

    def __init__(self, name: str, problem: StripsProblem, to_other: Mapping[str, str]) -> None:
        self.name = name
        # One of the renamings that fit the initial states.
        self.to_other = to_other
        self.init = problem.graph.init
        self.constants = problem.domain.fixed_names()
        self.goal = Goal(problem)
        # A number for each object. A renaming that could serve keeps it.
        self.role: Mapping[str, int] = {}

    def structure(self, facts: frozenset[Fact], goal: Iterable[Fact] = ()) -> Structure:
        return scene_structure(SceneGraph(self.init.objects, facts), self.constants, goal)

    def by_kind(self, facts: Iterable[Fact]) -> dict[Hashable, set[Fact]]:
        """The facts by predicate and roles. A renaming that could serve maps each fact to one of the same kind."""
        kinds: dict[Hashable, set[Fact]] = defaultdict(set)
        for fact in sorted(facts):
            kinds[fact[0], *(self.role[name] for name in fact[1:])].add(fact)
        return kinds


class GoalComparison:
    """Works on both goals with ever costlier methods, and stops as soon as what is known decides the question."""

    def __init__(
        self,
        reference: StripsProblem,
        candidate: StripsProblem,
        init_mapping: Mapping[str, str],
        placeholder: bool,
        deadline: Deadline,
    ) -> None:
        left = _Side("reference", reference, init_mapping)
        right = _Side("candidate", candidate, {new: old for old, new in init_mapping.items()})
        self.sides = (left, right)
        self.both_ways = ((left, right), (right, left))
        self.placeholder = placeholder
        self.deadline = deadline
        # Static facts are part of every completed goal, so even placeholders must respect them.
        frames = [side.structure(side.goal.static if placeholder else side.init.facts) for side in self.sides]
        left.role, right.role = roles(frames[0], frames[1], Budget(ISOMORPHISM_STEPS, deadline))
        self._judged: list[tuple[frozenset[Fact], ...]] = []

    def decide(self) -> Decision:
        try:
            decision = self._work_until_decided()
        except OutOfTimeError as error:
            raise OutOfTimeError(self._what_is_open()) from error
        return decision or Decision(None, self._what_is_open())

    def _work_until_decided(self) -> Decision | None:
        for effort in EFFORTS:
            for only_disputed in (True, False):
                for side, other in self.both_ways:
                    decision = self._judge()
                    if decision:
                        return decision
                    facts = self._disputed(side, other) if only_disputed else side.goal.undecided
                    side.goal.work(effort, facts)
        return self._judge()

    def _disputed(self, side: _Side, other: _Side) -> list[Fact]:
        """Undecided facts of the kinds of which the other goal is known to have more."""
        own = side.by_kind(side.goal.proved)
        others = other.by_kind(other.goal.proved)
        disputed: list[Fact] = []
        for kind, facts in side.by_kind(side.goal.undecided).items():
            if len(own[kind]) < len(others[kind]):
                disputed += facts
        return disputed

    def _judge(self) -> Decision | None:
        """The decision, if what is known now suffices for one."""
        knowledge: list[tuple[frozenset[Fact], ...]]
        knowledge = [(side.goal.proved, side.goal.undecided, side.goal.negations) for side in self.sides]
        if knowledge == self._judged:
            return None
        self._judged = knowledge
        return self._shortfall() or self._same_goal_states() or self._lone_negation() or self._exact_difference()

    def _shortfall(self) -> Decision | None:
        """The goals differ if one implies more facts of some kind than the other possibly could."""
        for side, other in self.both_ways:
            possible = other.by_kind(other.goal.proved | other.goal.undecided)
            for kind, required in side.by_kind(side.goal.proved).items():
                if len(required) > len(possible[kind]):
                    images = {fact: renamed(fact, side.to_other) for fact in required}
                    lacking = {fact: image for fact, image in images.items() if image not in possible[kind]}
                    return Decision(False, reasons.shortfall(side.name, other.name, lacking, len(required)))
        return None

    def _same_goal_states(self) -> Decision | None:
        """The goals match if their proved facts do. Those describe the same states, so they need not be complete."""
        structures = [side.structure(side.init.facts, side.goal.proved | side.goal.negations) for side in self.sides]
        mapping = self._isomorphism(structures)
        if mapping is None:
            return None
        return Decision(True, f"the same once the goals are completed: {reasons.renaming(mapping, mapping)}")

    def _lone_negation(self) -> Decision | None:
        """The goals differ if one cannot do without a negation, and the other has none."""
        for side, other in self.both_ways:
            fact = side.goal.essential_negation
            if fact and not other.goal.negations:
                needed = f"the {side.name} requires {show(fact)}, which its plain facts do not imply"
                return Decision(False, f"the goals differ: {needed}, and the {other.name} needs no negation")
        return None

    def _exact_difference(self) -> Decision | None:
        """The decision once both goals are complete, and no single renaming fits."""
        left, right = self.sides
        if not (left.goal.is_exact and right.goal.is_exact):
            return None
        if self.placeholder:
            mapping = self._isomorphism([side.structure(side.goal.proved) for side in self.sides])
            if mapping is not None:
                start = reasons.renaming(left.to_other, left.to_other)
                end = reasons.renaming(mapping, mapping)
                return Decision(True, f"the initial states match ({start}), and so do the completed goals ({end})")
        required = frozenset(renamed(fact, left.to_other) for fact in left.goal.proved)
        difference = reasons.difference(required, right.goal.proved)
        reason = f"the goals differ under every renaming; under one, in the candidate's names, {difference}"
        return Decision(False, reason)

    def _isomorphism(self, structures: list[Structure]) -> dict[str, str] | None:
        return find_isomorphism(structures[0], structures[1], Budget(ISOMORPHISM_STEPS, self.deadline))

    def _what_is_open(self) -> str:
        """Why there is no decision, with the words of a planner that could not help."""
        negating = [side for side in self.sides if side.goal.negations]
        if negating:
            side = negating[0]
            reason = f"the {side.name}'s goal has {show_some(side.goal.negations)}, and negations are not completed"
        else:
            side = max(self.sides, key=lambda side: len(side.goal.undecided))
            reason = f"it is not clear whether the {side.name}'s goal implies {show_some(side.goal.undecided)}"
        refusal = self.sides[0].goal.planner_refusal or self.sides[1].goal.planner_refusal
        return f"{reason}; {refusal}" if refusal else reason
