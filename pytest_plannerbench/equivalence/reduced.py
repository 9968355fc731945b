"""Reduced graphs: a scene as an ordinary directed graph with labelled edges, and back."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.equivalence.graphs import SceneGraph
from pytest_plannerbench.solving.facts import Fact

# For each domain, the predicate that each registered name stands for.
_PREDICATES: dict[str, dict[str, str]] = {}


class _Registered(type):
    """Makes a registered node an attribute of the class, as in an enum."""

    def __getattr__(cls, name: str) -> "ReducedNode":
        if any(name in nodes for nodes in _PREDICATES.values()):
            return ReducedNode(name)
        raise AttributeError(f"no reduced node is called {name}; see ReducedNode.register")


@dataclass(frozen=True)
class ReducedNode(metaclass=_Registered):
    """A node that stands for a predicate, not for an object."""

    name: str

    @classmethod
    def register(cls, predicates: Mapping[str, str], domain: str) -> None:
        """Name nodes for a domain's predicates: after `{"ROOMS": "room"}` there is a `ReducedNode.ROOMS`.

        Domains may use the same name for different predicates.
        """
        known = _PREDICATES.setdefault(domain, {})
        for name, predicate in predicates.items():
            if known.setdefault(name, predicate.lower()) != predicate.lower():
                raise UserError(f"the reduced node {name} of {domain} stands for '{known[name]}'. Use another name.")


@dataclass(frozen=True)
class FactNode:
    """Stands for one fact with three or more arguments."""

    predicate: str
    number: int


Node = str | ReducedNode | FactNode


class Edge(NamedTuple):
    """An edge of a reduced graph, labelled with the predicate of the fact that it stands for."""

    source: Node
    target: Node
    predicate: str
    # Which argument the target is, on an edge from a `FactNode`.
    position: int | None = None


@dataclass
class ReducedSceneGraph:
    """A scene as a directed graph. It is meant to be changed: an oracle adds the edges that a goal implies."""

    objects: Mapping[str, str]
    nodes: set[Node] = field(default_factory=set)
    edges: set[Edge] = field(default_factory=set)

    def add_edge(self, source: Node, target: Node, predicate: str, position: int | None = None) -> None:
        self.nodes |= {source, target}
        self.edges.add(Edge(source, target, predicate, position))

    def successors(self, node: Node, predicate: str | None = None) -> set[Node]:
        return {edge.target for edge in self.edges if edge.source == node and predicate in (None, edge.predicate)}

    def predecessors(self, node: Node, predicate: str | None = None) -> set[Node]:
        return {edge.source for edge in self.edges if edge.target == node and predicate in (None, edge.predicate)}


@dataclass
class ReducedProblemGraph:
    """The initial state and the goal, each as a reduced scene."""

    init: ReducedSceneGraph
    goal: ReducedSceneGraph


def reduce_scene(scene: SceneGraph, domain: str) -> ReducedSceneGraph:
    """The scene as a directed graph.

    By its arity, a fact becomes a loop on its predicate's node, an edge from that node, an edge between two objects, or
    a node of its own.
    """
    registered = {predicate: ReducedNode(name) for name, predicate in _PREDICATES.get(domain, {}).items()}
    graph = ReducedSceneGraph(scene.objects, {*scene.objects, *registered.values()})
    for number, (predicate, *arguments) in enumerate(sorted(scene.facts)):
        if len(arguments) < 2:
            node = registered.get(predicate, ReducedNode(predicate))
            graph.add_edge(node, arguments[0] if arguments else node, predicate)
        elif len(arguments) == 2:
            graph.add_edge(arguments[0], arguments[1], predicate)
        else:
            for position, argument in enumerate(arguments):
                graph.add_edge(FactNode(predicate, number), argument, predicate, position)
    return graph


def inflate_scene(graph: ReducedSceneGraph) -> SceneGraph:
    """The scene that a reduced graph stands for."""
    facts: set[Fact] = set()
    long_facts: dict[FactNode, dict[int, str]] = defaultdict(dict)
    for source, target, predicate, position in graph.edges:
        if not isinstance(source, FactNode):
            facts.add((predicate, *(end for end in (source, target) if isinstance(end, str))))
        elif position is None or not isinstance(target, str):
            raise UserError(f"an edge from {source} needs an object as its target, and position=.")
        else:
            long_facts[source][position] = target
    for node, arguments in long_facts.items():
        facts.add((node.predicate, *(arguments[place] for place in sorted(arguments))))
    return SceneGraph(graph.objects, frozenset(facts))
