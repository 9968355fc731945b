"""Scene and problem graphs: objects are the nodes, and each fact is an edge through its arguments."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from pytest_plannerbench.solving.facts import Fact

__all__ = ["Fact", "ProblemGraph", "SceneGraph"]


@dataclass(frozen=True)
class SceneGraph:
    """A state, or what a goal says about one."""

    # The type of each object, the domain's constants included.
    objects: Mapping[str, str]
    facts: frozenset[Fact]

    def of_type(self, type_name: str) -> list[str]:
        """The objects that are declared with exactly this type, sorted."""
        return sorted(name for name, declared in self.objects.items() if declared == type_name)

    def arguments(self, predicate: str) -> list[tuple[str, ...]]:
        """The arguments of each fact of this predicate, sorted."""
        return sorted(fact[1:] for fact in self.facts if fact[0] == predicate)


@dataclass(frozen=True)
class ProblemGraph:
    """Two scenes over the same objects."""

    init: SceneGraph
    goal: SceneGraph

    def with_goal_facts(self, facts: Iterable[Fact]) -> "ProblemGraph":
        """The same problem with these facts added to its goal."""
        return ProblemGraph(self.init, SceneGraph(self.goal.objects, self.goal.facts.union(facts)))
