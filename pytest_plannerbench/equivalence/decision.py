"""Compares solvable STRIPS problems with isomorphic initial states, completing the goals only as far as needed."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping

from pytest_plannerbench.equivalence import reasons
from pytest_plannerbench.equivalence.goals import EFFORTS, Goal
from pytest_plannerbench.equivalence.graphs import SceneGraph
from pytest_plannerbench.equivalence.isomorphism import Structure, find_isomorphism, roles
from pytest_plannerbench.equivalence.solvability import StripsProblem
from pytest_plannerbench.equivalence.structures import scene_structure
from pytest_plannerbench.solving.budget import Budget
from pytest_plannerbench.solving.facts import Fact, renamed, show, show_some

ISOMORPHISM_STEPS = 20_000_000

Answer = tuple[bool | None, str]


class _Side:
    def __init__(self, name: str, problem: StripsProblem, to_other: Mapping[str, str]) -> None:
        self.name = name
        # One of the renamings that fit the initial states.
        self.to_other = to_other
        self.init = problem.graph.init
        self.constants = problem.domain.constants
        self.goal = Goal(problem)
        self.role: Mapping[str, int] = {}

    def structure(self, facts: frozenset[Fact], goal: Iterable[Fact] = ()) -> Structure:
        return scene_structure(SceneGraph(self.init.objects, facts), self.constants, goal)

    def by_kind(self, facts: Iterable[Fact]) -> dict[Hashable, set[Fact]]:
        """A renaming that could serve maps each fact to one of the same kind."""
        kinds: dict[Hashable, set[Fact]] = defaultdict(set)
        for fact in sorted(facts):
            kinds[fact[0], *(self.role[name] for name in fact[1:])].add(fact)
        return kinds


class GoalComparison:
    def __init__(
        self, reference: StripsProblem, candidate: StripsProblem, init_mapping: Mapping[str, str], placeholder: bool
    ) -> None:
        left = _Side("reference", reference, init_mapping)
        right = _Side("candidate", candidate, {new: old for old, new in init_mapping.items()})
        self.sides = left, right
        self.placeholder = placeholder
        # Static facts are part of every completed goal, so even placeholders must respect them.
        frames = [side.structure(side.goal.static if placeholder else side.init.facts) for side in self.sides]
        left.role, right.role = roles(frames[0], frames[1], Budget(ISOMORPHISM_STEPS))
        self._judged: list[tuple[frozenset[Fact], ...]] = []

    def decide(self) -> Answer:
        left, right = self.sides
        for effort in EFFORTS:
            for only_disputed in (True, False):
                for side, other in ((left, right), (right, left)):
                    if answer := self._judge():
                        return answer
                    side.goal.work(effort, self._disputed(side, other) if only_disputed else side.goal.undecided)
        return self._judge() or (None, self._what_is_open())

    def _disputed(self, side: _Side, other: _Side) -> list[Fact]:
        """Undecided facts of the kinds of which the other goal is known to have more."""
        own, others = side.by_kind(side.goal.proved), other.by_kind(other.goal.proved)
        undecided = side.by_kind(side.goal.undecided)
        return [fact for kind, facts in undecided.items() if len(own[kind]) < len(others[kind]) for fact in facts]

    def _judge(self) -> Answer | None:
        knowledge: list[tuple[frozenset[Fact], ...]]
        knowledge = [(side.goal.proved, side.goal.undecided, side.goal.negations) for side in self.sides]
        if knowledge == self._judged:
            return None
        self._judged = knowledge
        return self._shortfall() or self._same_goal_states() or self._lone_negation() or self._exact_difference()

    def _shortfall(self) -> Answer | None:
        for side, other in (self.sides, self.sides[::-1]):
            possible = other.by_kind(other.goal.proved | other.goal.undecided)
            for kind, required in side.by_kind(side.goal.proved).items():
                if len(required) > len(possible[kind]):
                    images = {fact: renamed(fact, side.to_other) for fact in required}
                    lacking = {fact: image for fact, image in images.items() if image not in possible[kind]}
                    return False, reasons.shortfall(side.name, other.name, lacking, len(required))
        return None

    def _same_goal_states(self) -> Answer | None:
        """Proved facts describe the same states as the goal, so they need not be complete to show a match."""
        left, right = (side.structure(side.init.facts, side.goal.proved | side.goal.negations) for side in self.sides)
        if (mapping := find_isomorphism(left, right, Budget(ISOMORPHISM_STEPS))) is None:
            return None
        return True, f"the same once the goals are completed: {reasons.renaming(mapping, mapping)}"

    def _lone_negation(self) -> Answer | None:
        for side, other in (self.sides, self.sides[::-1]):
            if (fact := side.goal.essential_negation) and not other.goal.negations:
                needed = f"the {side.name} requires {show(fact)}, which its plain facts do not imply"
                return False, f"the goals differ: {needed}, and the {other.name} needs no negation"
        return None

    def _exact_difference(self) -> Answer | None:
        left, right = self.sides
        if not (left.goal.is_exact and right.goal.is_exact):
            return None
        if self.placeholder:
            goals = [side.structure(side.goal.proved) for side in self.sides]
            if (mapping := find_isomorphism(goals[0], goals[1], Budget(ISOMORPHISM_STEPS))) is not None:
                start, end = (reasons.renaming(found, found) for found in (left.to_other, mapping))
                return True, f"the initial states match ({start}), and so do the completed goals ({end})"
        required = frozenset(renamed(fact, left.to_other) for fact in left.goal.proved)
        difference = reasons.difference(required, right.goal.proved)
        return False, f"the goals differ under every renaming; under one, in the candidate's names, {difference}"

    def _what_is_open(self) -> str:
        for side in self.sides:
            if side.goal.negations:
                return f"the {side.name}'s goal has {show_some(side.goal.negations)}, and negations are not completed"
        side = max(self.sides, key=lambda side: len(side.goal.undecided))
        facts = show_some(side.goal.undecided)
        return f"the steps ran out before it was clear whether the {side.name}'s goal implies {facts}"
