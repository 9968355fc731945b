"""Tells whether an answer brings a domain of its own that differs from the given one."""

from collections.abc import Hashable, Iterable, Mapping

from msgspec import Struct, structs

from pytest_plannerbench.common.listing import first_few
from pytest_plannerbench.equivalence.extraction import extract_domain
from pytest_plannerbench.equivalence.statement import with_newlines
from pytest_plannerbench.pddl import Domain, PddlError, parse_domain
from pytest_plannerbench.pddl import model as m

_NOT_USED = "and the problem is judged in the given domain"
# The fields of the model whose order means nothing.
_UNORDERED = ("adds", "deletes", "updates", "effects", "start_effects", "end_effects", "bounds", "types")


def note_on_brought_domain(answer: str, given: Domain) -> str | None:
    """What a verdict's reason should add. None if the answer has no domain, or repeats the given one."""
    text = extract_domain(with_newlines(answer))
    if text is None:
        return None
    try:
        brought = parse_domain(text, "answer")
    except PddlError:
        return f"the answer brings a domain of its own, which cannot be read, {_NOT_USED}"
    ours = _declarations(given)
    theirs = _declarations(brought)
    differing = [name for name in ours | theirs if ours.get(name) != theirs.get(name)]
    if not differing:
        return None
    return f"the answer brings a domain of its own, which differs in {first_few(differing, 3)}, {_NOT_USED}"


def _declarations(domain: Domain) -> dict[str, Hashable]:
    """Each part of the domain that bears on a problem's meaning, under the words that a message calls it by."""
    parts: dict[str, Hashable] = {}
    for name, action in domain.actions.items():
        parts[f"the action {name}"] = _outline(action, {})
    for noun, signatures in (("predicate", domain.predicates), ("function", domain.functions)):
        for name, parameters in signatures.items():
            parts[f"the {noun} {name}"] = tuple(frozenset(parameter.types) for parameter in parameters)
    for noun, declared in (("type", domain.types), ("constant", domain.constants)):
        for name, types in declared.items():
            parts[f"the {noun} {name}"] = frozenset(types)
    for name, rules in domain.derived.items():
        parts[f"the rules for {name}"] = frozenset(_outline(rule, {}) for rule in rules)
    parts["the constraints"] = _outline(domain.constraints, {})
    return parts


def _outline(node: object, numbers: Mapping[str, int]) -> Hashable:
    """A formula or an action, apart from the names of its variables and the order of its conjuncts and effects."""
    if isinstance(node, str):
        return numbers.get(node, node)
    if isinstance(node, tuple):
        return tuple(_outline(item, numbers) for item in node)
    if not isinstance(node, Struct):
        return repr(node)
    if isinstance(node, m.And | m.Or):
        return type(node).__name__, _unordered(node.parts, numbers)
    numbers = dict(numbers)
    for variable in (*getattr(node, "parameters", ()), *getattr(node, "variables", ())):
        numbers[variable.name] = max(numbers.values(), default=0) + 1
    fields = [
        _unordered(value, numbers) if name in _UNORDERED else _outline(value, numbers)
        for name, value in structs.asdict(node).items()
    ]
    return type(node).__name__, *fields


def _unordered(nodes: Iterable[object], numbers: Mapping[str, int]) -> Hashable:
    return frozenset(_outline(node, numbers) for node in nodes)
