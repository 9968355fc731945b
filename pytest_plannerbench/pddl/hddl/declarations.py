"""Refuses a name that the domain does not declare, or that is given the wrong number of arguments."""

from collections.abc import Mapping

from pytest_plannerbench.common.errors import suggest
from pytest_plannerbench.pddl import model as m
from pytest_plannerbench.pddl.syntax import Form, FormError, excerpt

Signatures = Mapping[str, tuple[m.Parameter, ...]]


def check_use(kind: str, name: str, args: tuple[str, ...], signatures: Signatures, form: Form) -> None:
    """Checks one use of a task or a predicate. `form` holds the use."""
    if name not in signatures:
        raise FormError(form, f"the {kind} '{excerpt(name)}' is not declared. {suggest(name[:100], signatures)}", name)
    wanted = len(signatures[name])
    if len(args) != wanted:
        raise FormError(form, f"the {kind} '{excerpt(name)}' takes {wanted} argument(s), not {len(args)}", name)


def check_types(parameters: tuple[m.Parameter, ...], domain: m.Domain, form: Form) -> None:
    """Checks that the parameters' types are declared."""
    for parameter in parameters:
        for name in parameter.types:
            if name not in domain.types:
                hint = suggest(name[:100], domain.types)
                raise FormError(form, f"the type '{excerpt(name)}' is not declared. {hint}", name)


def check_condition(condition: m.Condition, domain: m.Domain, form: Form) -> None:
    """Checks the predicates and types of a method's precondition."""
    for node in m.walk(condition):
        if isinstance(node, m.Atom) and node.predicate not in domain.derived:
            check_use("predicate", node.predicate, node.args, domain.predicates, form)
        elif isinstance(node, m.Exists | m.Forall):
            check_types(node.variables, domain, form)


def terms_in(condition: m.Condition) -> list[str]:
    """The variables and objects that a condition mentions."""
    terms: list[str] = []
    for node in m.walk(condition):
        if isinstance(node, m.Atom | m.Fluent):
            terms += node.args
        elif isinstance(node, m.Equals):
            terms += [node.left, node.right]
    return terms
