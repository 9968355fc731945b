"""Scenes and whole problems in the form that the isomorphism test takes."""

from collections.abc import Collection, Hashable, Iterable, Mapping

from msgspec import Struct, structs

from pytest_plannerbench.equivalence.fragment import initial_scene
from pytest_plannerbench.equivalence.graphs import SceneGraph
from pytest_plannerbench.equivalence.isomorphism import Structure
from pytest_plannerbench.pddl import model as m
from pytest_plannerbench.solving.facts import Fact

_GOAL = "goal: "


def scene_structure(scene: SceneGraph, constants: Collection[str], goal: Iterable[Fact] = ()) -> Structure:
    """A scene and a goal as a structure whose renamings keep types, and leave the constants alone."""
    colours = {name: (declared, name if name in constants else "") for name, declared in scene.objects.items()}
    return Structure(colours, scene.facts.union((_GOAL + fact[0], *fact[1:]) for fact in goal))


def written_structure(domain: m.Domain, problem: m.Problem) -> Structure:
    """All that a problem says, in any fragment of PDDL, apart from names and the order of what commutes."""
    scene = scene_structure(initial_scene(domain, problem), _named_in(domain, problem))
    tree = _Tree(dict(scene.colours), set(scene.edges))
    for conjunct in m.conjuncts(problem.goal):
        tree.add("goal", conjunct)
    for conjunct in m.conjuncts(problem.constraints):
        tree.add("constraint", conjunct)
    for change in problem.timed:
        tree.add("timed", change)
    if problem.metric:
        tree.add("metric", problem.metric)
    return Structure(tree.colours, tree.edges)


def _named_in(domain: m.Domain, problem: m.Problem) -> set[str]:
    """The constants, and objects that the domain uses as such without declaring them."""
    words: set[str] = set()
    pending: list[object] = [*domain.actions.values(), *domain.derived.values(), domain.constraints]
    while pending:
        match pending.pop():
            case m.Atom(_, terms) | m.Fluent(_, terms):
                words.update(terms)
            case m.Equals(left, right):
                words |= {left, right}
            case Struct() as node:
                pending += structs.astuple(node)
            case tuple() as items:
                pending += items
    return (words & problem.objects.keys()).union(domain.constants)


class _Tree:
    """A structure to which formulas are added as nodes. Their names hold a space, which no object's does."""

    def __init__(self, colours: dict[str, Hashable], edges: set[Fact]) -> None:
        self.colours = colours
        self.edges = edges

    def add(self, role: str, formula: object) -> None:
        pending: list[tuple[str, tuple[str, ...], object, Mapping[str, str]]] = [(role, (), formula, {})]
        while pending:
            role, parent, item, scope = pending.pop()
            # A sum may hold the same term twice, which one edge could not say; so fluents get nodes.
            if isinstance(item, m.Atom):
                self.edges.add((f"{role}: {item.predicate}", *parent, *self._terms(item.args, scope)))
                continue
            node = self._node(type(item).__name__ if isinstance(item, Struct) else f"value {item}")
            self.edges.add((f"{role}.", *parent, node))
            match item:
                case m.Fluent(function, arguments):
                    self.edges.add((f"fluent: {function}", node, *self._terms(arguments, scope)))
                case m.Equals(left, right):
                    self.edges |= {("side.", node, term) for term in self._terms((left, right), scope)}
                case m.Exists(variables, body) | m.Forall(variables, body):
                    bound = {variable.name: self._node(("variable", *sorted(variable.types))) for variable in variables}
                    self.edges |= {("binds.", node, variable) for variable in bound.values()}
                    pending.append(("body", (node,), body, {**scope, **bound}))
                case Struct():
                    pending += [(role, (node,), child, scope) for role, child in _children(item)]

    def _node(self, colour: Hashable) -> str:
        name = f"node {len(self.colours)}"
        self.colours[name] = colour
        return name

    def _terms(self, terms: Iterable[str], scope: Mapping[str, str]) -> list[str]:
        nodes = [scope.get(term, term) for term in terms]
        # A name that nothing declares can only stand for itself.
        self.colours.update((node, ("undeclared", node)) for node in nodes if node not in self.colours)
        return nodes


def _children(item: Struct) -> list[tuple[str, object]]:
    """The parts of a formula, each with its role. Parts whose order does not matter share one."""
    commutes = isinstance(item, m.And | m.Or) or (isinstance(item, m.Operation) and item.operator in ("+", "*"))
    children: list[tuple[str, object]] = []
    for field, value in structs.asdict(item).items():
        members = value if isinstance(value, tuple) else (value,)
        children += [(field if commutes else f"{field} {place}", member) for place, member in enumerate(members)]
    return children
