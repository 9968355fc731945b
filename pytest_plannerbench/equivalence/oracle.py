"""The interface for knowledge about one domain."""

from collections.abc import Sequence
from functools import lru_cache
from typing import ClassVar, overload

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.equivalence.fragment import BeyondStripsError, strips_domain
from pytest_plannerbench.equivalence.graphs import ProblemGraph, SceneGraph
from pytest_plannerbench.equivalence.reduced import (
    ReducedProblemGraph,
    ReducedSceneGraph,
    inflate_scene,
    reduce_scene,
)
from pytest_plannerbench.pddl import Domain, parse_domain
from pytest_plannerbench.solving.facts import Fact
from pytest_plannerbench.solving.strips import StripsDomain


class Oracle:
    """Knows one domain. It serves every domain with the same structure, and always sees its own names."""

    # The PDDL text of the domain.
    domain: ClassVar[str]

    @overload
    def reduce(self, graph: SceneGraph) -> ReducedSceneGraph: ...
    @overload
    def reduce(self, graph: ProblemGraph) -> ReducedProblemGraph: ...
    def reduce(self, graph: SceneGraph | ProblemGraph) -> ReducedSceneGraph | ReducedProblemGraph:
        """An ordinary directed graph, for predicates of any arity."""
        if isinstance(graph, ProblemGraph):
            return ReducedProblemGraph(self.reduce(graph.init), self.reduce(graph.goal))
        return reduce_scene(graph, own_domain(type(self))[0].name)

    @overload
    def inflate(self, graph: ReducedSceneGraph) -> SceneGraph: ...
    @overload
    def inflate(self, graph: ReducedProblemGraph) -> ProblemGraph: ...
    def inflate(self, graph: ReducedSceneGraph | ReducedProblemGraph) -> SceneGraph | ProblemGraph:
        """Undoes `reduce`."""
        if isinstance(graph, ReducedProblemGraph):
            return ProblemGraph(self.inflate(graph.init), self.inflate(graph.goal))
        return inflate_scene(graph)

    def fully_specify(self, problem: ProblemGraph) -> ProblemGraph | ReducedProblemGraph | None:
        """The problem with every fact in its goal that holds in all reachable goal states.

        The problem is solvable and its goal has no negation. Initial facts of predicates that no action deletes
        are added for you. None leaves this problem to the generic completion.
        """
        return None

    def plan(self, problem: ProblemGraph) -> Sequence[Fact] | None:
        """Steps such as `("move", "a", "b")`. They are validated; without a valid plan, the search takes over."""
        return None


def own_domain(oracle: type[Oracle]) -> tuple[Domain, StripsDomain]:
    """The domain that the oracle states, as the reader's model and as STRIPS."""
    if not (isinstance(oracle, type) and issubclass(oracle, Oracle)):
        raise UserError(f"{oracle!r} is not an oracle. Give a subclass of Oracle, not an instance.")
    if not isinstance(getattr(oracle, "domain", None), str):
        raise UserError(f"{oracle.__name__} names no domain. Set its attribute `domain` to the domain's PDDL text.")
    return _read(oracle.domain, f"{oracle.__name__}.domain")


@lru_cache(maxsize=64)
def _read(text: str, source: str) -> tuple[Domain, StripsDomain]:
    domain = parse_domain(text, source)
    try:
        return domain, strips_domain(domain)
    except BeyondStripsError as feature:
        raise UserError(f"{source}: an oracle needs a STRIPS domain, and this one has {feature}.") from feature
