"""Recognises an oracle's domain by its structure, whatever things are called, and translates between the two."""

from collections.abc import Hashable, Iterable, Mapping
from itertools import permutations

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.equivalence.graphs import ProblemGraph, SceneGraph
from pytest_plannerbench.equivalence.isomorphism import Structure, find_isomorphism
from pytest_plannerbench.equivalence.oracle import Oracle, own_domain
from pytest_plannerbench.equivalence.reduced import ReducedProblemGraph
from pytest_plannerbench.solving.budget import Budget, OutOfStepsError
from pytest_plannerbench.solving.facts import Fact
from pytest_plannerbench.solving.strips import StripsDomain, is_of

_STEPS = 1_000_000


class MatchedOracle:
    """An oracle that speaks in the names of the user's domain."""

    def __init__(self, oracle: type[Oracle], domain: StripsDomain, own_to_user: Mapping[str, str]) -> None:
        self.name = oracle.__name__
        self._oracle = oracle()
        self._own = own_domain(oracle)[1]
        self._domain = domain
        self._nodes = own_to_user
        self._to_user = {name: _name(own_to_user[f"predicate {name}"]) for name in self._own.predicates}
        self._to_own = {user: own for own, user in self._to_user.items()}

    def plan(self, problem: ProblemGraph) -> list[Fact] | None:
        """The oracle's plan, which is not yet validated."""
        translated = self._translated(problem)
        steps = self._oracle.plan(translated) if translated else None
        return None if steps is None else [self._user_step(step) for step in steps]

    def completed_goal(self, problem: ProblemGraph) -> frozenset[Fact] | None:
        """The goal as the oracle completes it, with the initial facts that no action deletes."""
        translated = self._translated(problem)
        answer = self._oracle.fully_specify(translated) if translated else None
        if answer is None:
            return None
        if isinstance(answer, ReducedProblemGraph):
            answer = self._oracle.inflate(answer)
        if not isinstance(answer, ProblemGraph):
            raise UserError(f"{self.name}.fully_specify returned a {type(answer).__name__}. Return a ProblemGraph.")
        deleted = {fact[0] for schema in self._domain.schemas.values() for fact in schema.deletes}
        lasting = {fact for fact in problem.init.facts if fact[0] not in deleted}
        return _renamed(answer.goal.facts, self._to_user) | problem.goal.facts | lasting

    def _translated(self, problem: ProblemGraph) -> ProblemGraph | None:
        """The problem in the oracle's names, or None if it has something that the oracle's domain has no word for."""
        own_types = {declared: self._own_type(declared) for declared in set(problem.init.objects.values())}
        predicates = {fact[0] for fact in problem.init.facts | problem.goal.facts}
        if "" in own_types.values() or not predicates <= self._to_own.keys():
            return None
        objects = {name: own_types[declared] for name, declared in problem.init.objects.items()}
        return ProblemGraph(
            SceneGraph(objects, _renamed(problem.init.facts, self._to_own)),
            SceneGraph(objects, _renamed(problem.goal.facts, self._to_own)),
        )

    def _own_type(self, declared: str) -> str:
        """A type of the oracle's domain that fits exactly the same parameters."""
        fitted = {_type_node(types) for types in _type_sets(self._domain) if is_of(declared, types)}
        own_sets = _type_sets(self._own)
        for own in (declared, *sorted(frozenset().union(*own_sets))):
            if {self._nodes[_type_node(types)] for types in own_sets if own in types} == fitted:
                return own
        return ""

    def _user_step(self, step: Fact) -> Fact:
        schema = self._own.schemas.get(step[0]) if step else None
        if schema is None or len(step) != 1 + len(schema.parameters):
            raise UserError(f"{self.name}.plan gave the step {step!r}. Give an action of its domain and its arguments.")
        values = {
            _name(self._nodes[f"parameter {schema.name} {parameter}"]): value
            for parameter, value in zip(schema.parameters, step[1:], strict=True)
        }
        action = _name(self._nodes[f"action {schema.name}"])
        return (action, *(values[parameter] for parameter in self._domain.schemas[action].parameters))


def match_oracle(domain: StripsDomain, oracles: Iterable[type[Oracle]]) -> MatchedOracle | None:
    """The first oracle whose domain is this one with other names."""
    structure = _structure(domain)
    for oracle in oracles:
        try:
            mapping = find_isomorphism(_structure(own_domain(oracle)[1]), structure, Budget(_STEPS))
        except OutOfStepsError:
            mapping = None  # Not shown to match, so not used.
        if mapping is not None:
            return MatchedOracle(oracle, domain, mapping)
    return None


def _renamed(facts: Iterable[Fact], names: Mapping[str, str]) -> frozenset[Fact]:
    return frozenset((names.get(fact[0], fact[0]), *fact[1:]) for fact in facts)


def _name(node: str) -> str:
    return node.rpartition(" ")[2]


def _type_node(types: frozenset[str]) -> str:
    return f"type {' '.join(sorted(types))}"


def _type_sets(domain: StripsDomain) -> set[frozenset[str]]:
    signatures = [*domain.predicates.values(), *(schema.parameters.values() for schema in domain.schemas.values())]
    return {types for signature in signatures for types in signature}


def _structure(domain: StripsDomain) -> Structure:
    """The domain as a structure. Each node is named by its kind and its name, as in `predicate on`."""
    type_sets = _type_sets(domain)
    edges: set[Fact] = {
        ("within" if one <= other else "overlaps", _type_node(one), _type_node(other))
        for one, other in permutations(type_sets, 2)
        if one & other
    }
    for name, declared in domain.constants.items():
        edges |= {("member", f"constant {name}", _type_node(types)) for types in type_sets if is_of(declared, types)}
    edges |= {("takes", f"predicate {name}", *map(_type_node, types)) for name, types in domain.predicates.items()}
    for name, schema in domain.schemas.items():
        term = {parameter: f"parameter {name} {parameter}" for parameter in schema.parameters}
        edges.add(("exists", f"action {name}"))
        edges |= {("has", f"action {name}", term[p], _type_node(types)) for p, types in schema.parameters.items()}
        parts = {"needs": schema.needs, "forbids": schema.forbids, "adds": schema.adds, "deletes": schema.deletes}
        for role, facts in parts.items():
            for predicate, *terms in facts:
                head = f"predicate {predicate}" if predicate in domain.predicates else f"built-in {predicate}"
                edges.add((role, f"action {name}", head, *(term.get(t, f"constant {t}") for t in terms)))
    return Structure({node: _colour(node) for edge in edges for node in edge[1:]}, edges)


def _colour(node: str) -> Hashable:
    kind = node.partition(" ")[0]
    return node if kind in ("constant", "built-in") else kind
