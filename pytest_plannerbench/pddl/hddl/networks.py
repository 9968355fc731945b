"""Reads a task network: its tasks, their order and the constraints on its parameters."""

from collections.abc import Iterator, Mapping
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise

from pytest_plannerbench.common.errors import suggest
from pytest_plannerbench.pddl import formulas
from pytest_plannerbench.pddl import model as m
from pytest_plannerbench.pddl.formulas import Scope, Unsupported
from pytest_plannerbench.pddl.hddl.declarations import Signatures, check_use
from pytest_plannerbench.pddl.hddl.model import Network, Task
from pytest_plannerbench.pddl.syntax import Form, FormError, excerpt, expected, keyword_of, typed_names

_UNORDERED = (":subtasks", ":tasks")
_ORDERED = (":ordered-subtasks", ":ordered-tasks")
_ORDERING = (":ordering", ":order")
_CAUSAL_LINKS = (":causal-links", ":causallinks")
NETWORK_KEYS = (":parameters", *_UNORDERED, *_ORDERED, *_ORDERING, ":constraints", *_CAUSAL_LINKS)

Fields = Mapping[str, Form | str]


def read_network(
    fields: Fields, section: Form, parameters: tuple[m.Parameter, ...], scope: Scope, signatures: Signatures
) -> Network:
    """The network in the fields of a method or of `(:htn ...)`. `signatures` has every task and action."""
    if any(fields[key] for key in _CAUSAL_LINKS):
        raise Unsupported("causal links in a task network")
    lists = [key for key in _UNORDERED + _ORDERED if fields[key]]
    if len(lists) > 1:
        raise FormError(section, f"expected one list of subtasks, found {lists[0]} and {lists[1]}", lists[1])
    key = lists[0] if lists else ":subtasks"
    tasks, labels = _subtasks(fields[key], section, scope, signatures)
    pairs = list(pairwise(range(len(tasks)))) if key in _ORDERED else []
    for ordering in _ORDERING:
        pairs += [_ordered_pair(form, labels) for form in _conjuncts(fields[ordering], section)]
    sorted_tasks, predecessors = _sorted(tasks, pairs, section)
    constraints = [_constraint(form, scope) for form in _conjuncts(fields[":constraints"], section)]
    return Network(parameters, sorted_tasks, predecessors, m.conjoin(*constraints))


def read_task(item: Form | str, within: Form, scope: Scope, signatures: Signatures, kind: str) -> Task:
    """Reads `(name argument ...)`. `kind` says in an error what the name should be."""
    name = keyword_of(item)
    if isinstance(item, str) or not name:
        raise expected("(TASK ARGUMENT ...)", item, within)
    task = Task(name, scope.terms(item))
    check_use(kind, task.name, task.args, signatures, item)
    return task


def _conjuncts(item: Form | str, within: Form) -> Iterator[Form]:
    """The forms of `(and form ...)`, of a single form, or of `()`."""
    parts = formulas.merged(item) if isinstance(item, list) and keyword_of(item) == "and" else [(item, within)]
    for part, _ in parts:
        if isinstance(part, str):
            raise expected("a form in parentheses", part, within)
        if part:
            yield part


def _subtasks(
    item: Form | str, section: Form, scope: Scope, signatures: Signatures
) -> tuple[list[Task], dict[str, int]]:
    """The tasks in the order of the text, and the index of each that has a label, as in `(t1 (drive a b))`."""
    tasks: list[Task] = []
    labels: dict[str, int] = {}
    for form in _conjuncts(item, section):
        call = form
        if len(form) == 2 and isinstance(form[0], str) and isinstance(form[1], list):
            label, call = form
            if label in labels:
                raise FormError(form, f"two subtasks have the label '{excerpt(label)}'. Rename one")
            labels[label] = len(tasks)
        tasks.append(read_task(call, form, scope, signatures, "task or action"))
    return tasks, labels


def _ordered_pair(form: Form, labels: Mapping[str, int]) -> tuple[int, int]:
    """The indexes of the earlier and the later task of `(< t1 t2)`, which older files write `(t1 < t2)`."""
    match form:
        case ["<", str(earlier), str(later)] | [str(earlier), "<", str(later)]:
            for label in (earlier, later):
                if label not in labels:
                    hint = suggest(label[:100], labels)
                    raise FormError(form, f"no subtask has the label '{excerpt(label)}'. {hint}")
            return labels[earlier], labels[later]
    raise expected("(< LABEL LABEL)", form, form)


def _sorted(
    tasks: list[Task], pairs: list[tuple[int, int]], section: Form
) -> tuple[tuple[Task, ...], tuple[tuple[int, ...], ...]]:
    """The tasks, each after its predecessors, and the new indexes of those predecessors."""
    earlier_ones: dict[int, set[int]] = {index: set() for index in range(len(tasks))}
    for earlier, later in pairs:
        earlier_ones[later].add(earlier)
    try:
        order = list(TopologicalSorter(earlier_ones).static_order())
    except CycleError as cycle:
        name = excerpt(tasks[cycle.args[1][0]].name)
        raise FormError(section, f"the ordering puts the subtask '{name}' before itself. Remove the cycle") from None
    new_index = {old: new for new, old in enumerate(order)}
    predecessors = []
    for old in order:
        predecessors.append(tuple(sorted(new_index[earlier] for earlier in earlier_ones[old])))
    return tuple(tasks[old] for old in order), tuple(predecessors)


def _constraint(form: Form, scope: Scope) -> m.Condition:
    """Reads `(= ?a ?b)` or `(sortof ?a - type)`, or the negation of one."""
    match form:
        case ["not", list(body)]:
            return m.Not(_constraint(body, scope.deeper(form)))
        case ["=", str(), str()]:
            return m.Equals(*scope.terms(form))
        case ["sortof" | "typeof", str(), _, *_]:
            return _type_constraint(form, scope)
    raise expected("(= TERM TERM) or (sortof VARIABLE - TYPE), or (not ...) around one", form, form)


def _type_constraint(form: Form, scope: Scope) -> m.Condition:
    """`(sortof ?a - type)` as "some object of that type is ?a"."""
    declared = list(typed_names(form, 1))
    if len(declared) != 1:
        raise expected("(sortof VARIABLE - TYPE)", form, form)
    name, types = declared[0]
    if name.startswith("?") and name not in scope.variables:
        raise expected("a parameter", name, form)
    # The scope renames the new variable if a parameter has its name.
    (witness,), _ = scope.bind(["?object"], form)
    return m.Exists((m.Parameter(witness.name, types),), m.Equals(witness.name, scope.variables.get(name, name)))
