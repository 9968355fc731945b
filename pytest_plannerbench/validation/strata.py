"""Groups derived predicates that are defined in terms of each other."""

from collections.abc import Iterator, Mapping

from pytest_plannerbench.pddl import model as m
from pytest_plannerbench.validation.verdict import CannotJudge

Graph = Mapping[str, list[str]]


def dependencies(derived: Mapping[str, tuple[m.Rule, ...]]) -> dict[str, list[tuple[str, bool]]]:
    """For each derived predicate, the derived ones that its rules use, each with whether it is used positively."""
    found: dict[str, list[tuple[str, bool]]] = {name: [] for name in derived}
    for name, rules in derived.items():
        for rule in rules:
            found[name] += [use for use in _uses(rule.body) if use[0] in derived]
    return found


def _uses(node: m.Condition | m.Expression, positive: bool = True) -> Iterator[tuple[str, bool]]:
    if isinstance(node, m.Atom):
        yield node.predicate, positive
    for index, child in enumerate(m.children(node)):
        negates = isinstance(node, m.Not | m.Imply) and index == 0
        yield from _uses(child, positive != negates)


def recursive_groups(uses: Mapping[str, list[tuple[str, bool]]]) -> dict[str, str]:
    """For each predicate, the name of its group of mutually recursive ones. Recursion must pass no negation."""
    graph = {}
    for name, its_uses in uses.items():
        graph[name] = [used for used, _ in its_uses]
    group = _components(graph)
    for name, its_uses in uses.items():
        if any(not positive and group[used] == group[name] for used, positive in its_uses):
            raise CannotJudge(f"derived predicates that are not stratified ('{name}' depends on its own negation)")
    return group


def _components(graph: Graph) -> dict[str, str]:
    """Strongly connected components by Kosaraju's algorithm. Importing a graph library would outlast a validation."""
    predecessors: dict[str, list[str]] = {node: [] for node in graph}
    for node, successors in graph.items():
        for successor in successors:
            predecessors[successor].append(node)
    component: dict[str, str] = {}
    for root in reversed(_finishing_order(graph)):
        pending = [root]
        while pending:
            node = pending.pop()
            if node not in component:
                component[node] = root
                pending += predecessors[node]
    return component


def _finishing_order(graph: Graph) -> list[str]:
    """The nodes as a depth-first search leaves them."""
    finished = []
    seen = set()
    # The search starts at a nameless node that leads to all others.
    path = [("", iter(graph))]
    while path:
        node, successors = path[-1]
        unseen = next((successor for successor in successors if successor not in seen), None)
        if unseen is None:
            finished.append(node)
            path.pop()
        else:
            seen.add(unseen)
            path.append((unseen, iter(graph[unseen])))
    return finished[:-1]
