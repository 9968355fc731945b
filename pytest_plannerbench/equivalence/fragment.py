"""From the PDDL model to STRIPS, for the domains and problems that the proofs cover."""

from collections.abc import Iterable, Iterator

from pytest_plannerbench.equivalence.graphs import ProblemGraph, SceneGraph
from pytest_plannerbench.pddl import model as m
from pytest_plannerbench.pddl.hierarchy import Hierarchy
from pytest_plannerbench.solving.facts import Fact, is_negated, negation
from pytest_plannerbench.solving.strips import EQUALS, LiftedTask, Schema, StripsDomain

_COST = m.Fluent("total-cost")


class BeyondStripsError(Exception):
    """A domain or a problem is not STRIPS. The message names the feature."""


def strips_domain(domain: m.Domain) -> StripsDomain:
    """The domain as STRIPS. Raises `BeyondStripsError` if it is none."""
    if domain.unsupported:
        raise BeyondStripsError(domain.unsupported[0])
    if domain.derived:
        raise BeyondStripsError("derived predicates")
    if domain.constraints != m.TRUE:
        raise BeyondStripsError("constraints")
    predicates = {}
    for name, parameters in domain.predicates.items():
        predicates[name] = tuple(_admitted(parameter, domain) for parameter in parameters)
    constants = {name: _type_name(types) for name, types in domain.constants.items()}
    schemas = {name: _schema(action, domain) for name, action in domain.actions.items()}
    return StripsDomain(predicates, constants, schemas)


def problem_graph(domain: m.Domain, problem: m.Problem) -> ProblemGraph:
    """The problem as two scenes. Raises `BeyondStripsError` if it is not STRIPS."""
    if problem.unsupported:
        raise BeyondStripsError(problem.unsupported[0])
    if problem.timed:
        raise BeyondStripsError("timed initial literals")
    if problem.constraints != m.TRUE:
        raise BeyondStripsError("constraints")
    goal = frozenset(_literals(problem.goal, "a goal"))
    if any(EQUALS in (fact[0], negation(fact)[0]) for fact in goal):
        raise BeyondStripsError("a goal with equality")
    init = initial_scene(domain, problem)
    return ProblemGraph(init, SceneGraph(init.objects, goal))


def require_declared_names(domain: StripsDomain, graph: ProblemGraph) -> None:
    """Refuse a problem if an effect or an equality names an object that neither it nor the domain declares.

    Any other condition on such an object is simply never true.
    """
    for schema in domain.schemas.values():
        equalities = [fact for fact in schema.needs + schema.forbids if fact[0] == EQUALS]
        for fact in (*schema.adds, *schema.deletes, *equalities):
            for term in fact[1:]:
                if term not in schema.parameters and term not in graph.init.objects:
                    raise BeyondStripsError(f"the undeclared object {term} in the action {schema.name}")


def lifted_task(domain: StripsDomain, graph: ProblemGraph) -> LiftedTask:
    """The problem in the form that is grounded."""
    return LiftedTask(domain, graph.init.objects, graph.init.facts, graph.goal.facts)


def initial_scene(domain: m.Domain, problem: m.Problem) -> SceneGraph:
    """The initial state as a scene.

    A function's value becomes two facts: that it has one, which actions may need, and which it is.
    """
    facts = set(problem.facts)
    for (function, *arguments), value in problem.values.items():
        if function != _COST.function:
            facts.add((_defined(function), *arguments))
        if function != _COST.function or value:
            facts.add((f"{function} = {value}", *arguments))
    objects = {name: _type_name(types) for name, types in Hierarchy(domain, problem).declared.items()}
    return SceneGraph(objects, frozenset(facts))


def _defined(function: str) -> str:
    return f"{function} is set"


def _type_name(types: Iterable[str]) -> str:
    return " ".join(sorted(set(types) - {"object"})) or "object"


def _admitted(parameter: m.Parameter, domain: m.Domain) -> frozenset[str]:
    """The types that a parameter's value may be declared with, subtypes included."""
    admitted = set(parameter.types)
    if "object" in admitted:
        return frozenset(admitted.union(domain.types, *domain.constants.values()))
    while True:
        subtypes = {name for name, parents in domain.types.items() if admitted.intersection(parents)}
        if subtypes <= admitted:
            return frozenset(admitted)
        admitted |= subtypes


def _schema(action: m.Action | m.DurativeAction, domain: m.Domain) -> Schema:
    if isinstance(action, m.DurativeAction):
        raise BeyondStripsError("durative actions")
    if any(effect.variables or effect.condition != m.TRUE for effect in action.effects):
        raise BeyondStripsError("conditional or universal effects")
    literals = dict.fromkeys([*_literals(action.precondition, "a precondition"), *_needed_for_costs(action)])
    adds = dict.fromkeys((atom.predicate, *atom.args) for effect in action.effects for atom in effect.adds)
    deletes = dict.fromkeys((atom.predicate, *atom.args) for effect in action.effects for atom in effect.deletes)
    parameters = {parameter.name: _admitted(parameter, domain) for parameter in action.parameters}
    terms = {term for fact in (*literals, *adds, *deletes) for term in fact[1:]}
    unbound = [term for term in terms if term.startswith("?") and term not in parameters]
    if action.variables or unbound or len(parameters) < len(action.parameters):
        raise BeyondStripsError(f"undeclared or repeated variables in the action {action.name}")
    for predicate, *arguments in adds | deletes:
        if predicate not in domain.predicates or len(domain.predicates[predicate]) != len(arguments):
            raise BeyondStripsError(f"an undeclared predicate in the action {action.name}")
    return Schema(
        action.name,
        parameters,
        needs=tuple(fact for fact in literals if not is_negated(fact)),
        forbids=tuple(negation(fact) for fact in literals if is_negated(fact)),
        adds=tuple(adds),
        deletes=tuple(fact for fact in deletes if fact not in adds),
    )


def _needed_for_costs(action: m.Action) -> Iterator[Fact]:
    """The facts that say that the action's cost is defined. Costs do not otherwise change what is reachable."""
    updates = [update for effect in action.effects for update in effect.updates]
    for update in updates:
        if update.operator != "increase" or update.target != _COST or update.value == _COST:
            raise BeyondStripsError("numeric effects")
        if isinstance(update.value, m.Fluent):
            yield (_defined(update.value.function), *update.value.args)
        elif not isinstance(update.value, m.Number):
            raise BeyondStripsError("computed action costs")


def _literals(condition: m.Condition, place: str) -> Iterator[Fact]:
    """The facts and negated facts of a conjunction. `place` says where it stands, for the error."""
    for part in m.conjuncts(condition):
        match part.body if isinstance(part, m.Not) else part:
            case m.Atom(predicate, arguments):
                fact = (predicate, *arguments)
            case m.Equals(left, right):
                fact = (EQUALS, left, right)
            case m.Comparison():
                raise BeyondStripsError("numeric conditions")
            case _:
                raise BeyondStripsError(f"{place} that is not a conjunction of literals")
        yield negation(fact) if isinstance(part, m.Not) else fact
