"""What a strict reader would refuse in a problem that ours has accepted."""

from collections.abc import Iterable, Iterator, Mapping

from pytest_plannerbench.pddl import model as m
from pytest_plannerbench.pddl.hierarchy import Hierarchy


def misfits(domain: m.Domain, problem: m.Problem, *, argument_types: bool = True) -> list[str]:
    """One line for each undeclared type, object, predicate or function, and each wrong count or type of arguments."""
    hierarchy = Hierarchy(domain, problem)
    found = _undeclared_types(problem.objects.values(), domain)
    predicates = {name: rules[0].parameters for name, rules in domain.derived.items()} | dict(domain.predicates)
    functions = {"total-cost": (), **domain.functions}
    for node in m.walk(*_formulas(problem)):
        match node:
            case m.Atom(name, args):
                found += _misuses("predicate", name, args, predicates, hierarchy, argument_types)
            case m.Fluent(name, args):
                found += _misuses("function", name, args, functions, hierarchy, argument_types)
            case m.Equals(left, right):
                found += _undeclared((left, right), hierarchy)
            case m.Exists(variables) | m.Forall(variables):
                found += _undeclared_types((variable.types for variable in variables), domain)
    return list(dict.fromkeys(found))


def _formulas(problem: m.Problem) -> Iterator[m.Condition | m.Expression]:
    """All that the problem states or asks."""
    yield from (m.Atom(fact[0], fact[1:]) for fact in sorted(problem.facts))
    yield from (m.Fluent(fact[0], fact[1:]) for fact in problem.values)
    for change in problem.timed:
        yield from change.effect.adds + change.effect.deletes
        yield from (update.target for update in change.effect.updates)
    yield problem.goal
    yield problem.constraints
    if problem.metric:
        yield problem.metric.expression


def _undeclared_types(type_lists: Iterable[tuple[str, ...]], domain: m.Domain) -> list[str]:
    found = []
    for types in type_lists:
        found += [f"the type '{name}' is not declared" for name in types if name not in domain.types]
    return found


def _undeclared(terms: tuple[str, ...], hierarchy: Hierarchy) -> list[str]:
    objects = [term for term in terms if term[0] != "?"]
    return [f"the object '{name}' is not declared" for name in objects if name not in hierarchy.declared]


def _misuses(
    kind: str,
    name: str,
    args: tuple[str, ...],
    signatures: Mapping[str, tuple[m.Parameter, ...]],
    hierarchy: Hierarchy,
    argument_types: bool,
) -> Iterator[str]:
    """What is wrong with one atom or fluent. `kind` is "predicate" or "function"."""
    yield from _undeclared(args, hierarchy)
    if name not in signatures:
        yield f"the {kind} '{name}' is not declared"
    elif len(args) != len(signatures[name]):
        yield f"the {kind} '{name}' takes {len(signatures[name])} argument(s), not {len(args)}"
    elif argument_types:
        for term, parameter in zip(args, signatures[name], strict=True):
            if term in hierarchy.declared and term not in hierarchy.members(parameter.types):
                yield f"'{term}' is not of type {' or '.join(parameter.types)}, as the {kind} '{name}' requires"
