"""Isomorphism of coloured hypergraphs: colour refinement, splitting into components, and individualisation.

Symmetric tasks make plain backtracking exponential. Here interchangeable objects fall into components of their
own, which are paired off greedily, so that a mismatch in one part is never retried for each order of another.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Mapping
from math import perm, prod
from typing import NamedTuple

from pytest_plannerbench.solving.budget import Budget, OutOfStepsError
from pytest_plannerbench.solving.facts import Fact, renamed

# Keeps the recursion within Python's own limit.
_DEEPEST = 200

_Colours = dict[int, int]
# A label and distinct nodes.
_Edge = tuple[int, tuple[int, ...]]


class Structure(NamedTuple):
    """A hypergraph with a colour on each node and a label on each edge."""

    colours: Mapping[str, Hashable]
    # A label, then nodes.
    edges: Collection[Fact]


def find_isomorphism(left: Structure, right: Structure, budget: Budget) -> dict[str, str] | None:
    """A renaming of the left nodes that gives the right structure, or None if there is none."""
    if Counter(edge[0] for edge in left.edges) != Counter(edge[0] for edge in right.edges):
        return None
    if is_isomorphism({node: node for node in left.colours}, left, right):
        return {node: node for node in sorted(left.colours)}
    names, colours, edges = _side_by_side(left, right)
    found = _Matcher(len(left.colours), budget).match(colours, edges, 0)
    if found is None:
        return None
    mapping = {names[source]: names[found[source]] for source in sorted(found)}
    if not is_isomorphism(mapping, left, right):
        raise AssertionError("the isomorphism test returned a mapping that is none")
    return mapping


def is_isomorphism(mapping: Mapping[str, str], left: Structure, right: Structure) -> bool:
    """Whether the renaming turns the left structure into the right one."""
    return (
        len(left.colours) == len(right.colours)
        and {mapping[node]: colour for node, colour in left.colours.items()} == right.colours
        and {renamed(edge, mapping) for edge in left.edges} == set(right.edges)
    )


def outline(structure: Structure) -> int:
    """A number that isomorphic structures share, within one process. Most others differ in it."""
    colours = {node: hash(colour) for node, colour in structure.colours.items()}
    for _ in range(2):
        finer = colours.copy()
        for edge in structure.edges:
            kind = hash((edge[0], *[colours[node] for node in edge[1:]]))
            for position, node in enumerate(edge[1:]):
                finer[node] += hash((kind, position)) ** 2
        colours = {node: hash(colour) for node, colour in finer.items()}
    return hash(tuple(sorted(colours.values())))


def roles(left: Structure, right: Structure, budget: Budget) -> tuple[dict[str, int], dict[str, int]]:
    """A number for each node of each side. Every isomorphism maps a node to one with the same number."""
    names, colours, edges = _side_by_side(left, right)
    stable = _refine(colours, edges, budget)
    split = len(left.colours)
    left_roles = {names[node]: stable[node] for node in range(split)}
    right_roles = {names[node]: stable[node] for node in range(split, len(names))}
    return left_roles, right_roles


def _side_by_side(left: Structure, right: Structure) -> tuple[list[str], _Colours, list[_Edge]]:
    """One numbered graph with the left nodes first."""
    names: list[str] = []
    labels: dict[Hashable, int] = {}
    colours: _Colours = {}
    edges: list[_Edge] = []
    for side in (left, right):
        number = {name: len(names) + offset for offset, name in enumerate(sorted(side.colours))}
        names += number
        colours |= {node: labels.setdefault(side.colours[name], len(labels)) for name, node in number.items()}
        for label, *ends in sorted(side.edges):
            repeats = tuple(map(ends.index, ends))
            nodes = tuple(number[end] for end in dict.fromkeys(ends))
            edges.append((labels.setdefault((label, repeats), len(labels)), nodes))
    return names, colours, edges


def _refine(colours: _Colours, edges: list[_Edge], budget: Budget) -> _Colours:
    """Split colours until nodes of one colour lie in the same kinds of edge, equally often."""
    count = len(set(colours.values()))
    while True:
        budget.spend(len(colours) + 3 * len(edges))
        kinds: dict[Hashable, int] = {}
        seen: dict[int, list[tuple[int, int]]] = {node: [] for node in colours}
        for label, nodes in edges:
            kind = kinds.setdefault((label, *[colours[node] for node in nodes]), len(kinds))
            for position, node in enumerate(nodes):
                seen[node].append((kind, position))
        finer: dict[Hashable, int] = {}
        colours = {node: finer.setdefault((colours[node], *sorted(met)), len(finer)) for node, met in seen.items()}
        if len(finer) == count:
            return colours
        count = len(finer)


class _Part(NamedTuple):
    """Some of the numbered nodes, and the edges between them."""

    colours: _Colours
    edges: list[_Edge]


class _Matcher:
    """The search for an isomorphism in one numbered graph, whose first `left_size` nodes are the left side's."""

    def __init__(self, left_size: int, budget: Budget) -> None:
        self.left_size = left_size
        self.budget = budget

    def match(self, colours: _Colours, edges: list[_Edge], depth: int) -> dict[int, int] | None:
        """The right node for each left one, or None if these nodes cannot be matched."""
        if depth > _DEEPEST:
            raise OutOfStepsError
        colours = _refine(colours, edges, self.budget)
        cells: dict[int, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
        for node, colour in colours.items():
            cells[colour][node >= self.left_size].append(node)
        if any(len(left) != len(right) for left, right in cells.values()):
            return None
        sizes = {colour: len(left) for colour, (left, _) in cells.items()}
        open_colours = {node: colour for node, colour in colours.items() if sizes[colour] > 1}
        open_edges = _telling_edges(colours, edges, sizes)
        parts = _components(open_colours, open_edges)
        if len(parts) == 2:
            smallest = min((cell for cell in cells.values() if len(cell[0]) > 1), key=lambda cell: len(cell[0]))
            rest = self._try_each(smallest[0][0], smallest[1], _Part(open_colours, open_edges), depth)
        else:
            rest = self._pair_off(parts, depth)
        if rest is None:
            return None
        return rest | {left[0]: right[0] for left, right in cells.values() if len(left) == 1}

    def _try_each(self, node: int, images: list[int], both: _Part, depth: int) -> dict[int, int] | None:
        """Match the rest after giving the node each of these images in turn."""
        for image in images:
            found = self.match(both.colours | {node: -1, image: -1}, both.edges, depth + 1)
            if found is not None:
                return found
        return None

    def _pair_off(self, parts: list[_Part], depth: int) -> dict[int, int] | None:
        """Match each left component with a right one.

        Isomorphism is transitive, so the first partner that fits is as good as any other.
        """
        alike: dict[Hashable, tuple[list[_Part], list[_Part]]] = defaultdict(lambda: ([], []))
        for part in parts:
            alike[tuple(sorted(part.colours.values()))][min(part.colours) >= self.left_size].append(part)
        if any(len(left) != len(right) for left, right in alike.values()):
            return None
        mapping: dict[int, int] = {}
        for left, right in alike.values():
            for part in left:
                for place, other in enumerate(right):
                    found = self.match(part.colours | other.colours, part.edges + other.edges, depth + 1)
                    if found is not None:
                        mapping |= found
                        del right[place]
                        break
                else:
                    return None
        return mapping


def _telling_edges(colours: _Colours, edges: list[_Edge], sizes: dict[int, int]) -> list[_Edge]:
    """The edges that a mapping which keeps the stable colours could still break, without their settled nodes."""
    kinds: dict[tuple[int, ...], list[tuple[int, ...]]] = defaultdict(list)
    for label, nodes in edges:
        unsettled = tuple(node for node in nodes if sizes[colours[node]] > 1)
        if len(unsettled) > 1:
            kinds[label, *[colours[node] for node in nodes]].append(unsettled)
    telling: list[_Edge] = []
    for number, (kind, members) in enumerate(kinds.items()):
        # An edge between all nodes of these colours, on both sides, tells none of them apart.
        possible = prod(perm(sizes[colour], times) for colour, times in Counter(kind[1:]).items())
        if len(members) < 2 * possible:
            telling += [(number, nodes) for nodes in members]
    return telling


def _components(colours: _Colours, edges: list[_Edge]) -> list[_Part]:
    """The connected components, by union-find."""
    leader = {node: node for node in colours}

    def find(node: int) -> int:
        while leader[node] != node:
            leader[node] = leader[leader[node]]
            node = leader[node]
        return node

    for _, nodes in edges:
        for node in nodes[1:]:
            leader[find(node)] = find(nodes[0])
    parts: dict[int, _Part] = defaultdict(lambda: _Part({}, []))
    for node, colour in colours.items():
        parts[find(node)].colours[node] = colour
    for edge in edges:
        parts[find(edge[1][0])].edges.append(edge)
    return list(parts.values())
