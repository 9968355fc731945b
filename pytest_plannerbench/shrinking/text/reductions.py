"""The kinds of step that make a task smaller or simpler. `REDUCTIONS` lists them in the order that they are tried."""

from collections.abc import Callable, Iterable, Iterator
from decimal import ROUND_DOWN, ROUND_UP, Context, Decimal
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from pytest_plannerbench.pddl.formulas import UPDATES
from pytest_plannerbench.shrinking.text.editing import Edits, edited, supertypes_in
from pytest_plannerbench.shrinking.text.reading import SUBTASK_FIELDS
from pytest_plannerbench.shrinking.text.requirements import granted_by, needed_requirements, stated_requirements
from pytest_plannerbench.shrinking.text.tree import Node, Role, Symbol, TaskTree, plain, walk, with_role

_KNOWN_SECTIONS = ("define", "domain", "problem", ":domain", ":init", ":goal", ":htn")


class Reduction(NamedTuple):
    """A kind of step. `steps` lists those that a task allows, any number of which may be taken together."""

    # What it does, as the progress shows it.
    name: str
    steps: Callable[[TaskTree], list[Edits]]


def _removals(nodes: Iterable[Node]) -> list[Edits]:
    return [{node.key: None} for node in nodes]


def _fields(tree: TaskTree, *keywords: str) -> list[Node]:
    return [field for field in with_role(Role.FIELD, tree.domain, *tree.sections(":htn")) if field.head in keywords]


def _goals(tree: TaskTree) -> list[Edits]:
    """Goals, constraints on the plan, and the tasks that a hierarchical problem starts with."""
    return _removals(with_role(Role.LITERAL, *tree.sections(":goal", ":constraints", ":htn")))


def _actions(tree: TaskTree) -> list[Edits]:
    """Actions, and likewise processes, events, rules for derived predicates, compound tasks and methods."""
    return _removals(section for section in tree.domain.parts if section.role is Role.STRUCTURE)


def _facts(tree: TaskTree) -> list[Edits]:
    return _removals(with_role(Role.LITERAL, *tree.sections(":init")))


def _conditions(tree: TaskTree) -> list[Edits]:
    rules = tree.sections(":derived")
    fields = _fields(tree, ":precondition", ":condition", ":context", ":constraints", ":ordering", ":order")
    return _removals(with_role(Role.LITERAL, *fields, *rules))


def _effects(tree: TaskTree) -> list[Edits]:
    """Effects, the bounds on a duration, and the subtasks of methods."""
    return _removals(with_role(Role.LITERAL, *_fields(tree, ":effect", ":duration", *SUBTASK_FIELDS)))


def _compound_parts(tree: TaskTree) -> list[Edits]:
    """A part of a conjunction that holds several literals, none of which may be able to go alone."""
    parts = (part for junction in with_role(Role.JUNCTION, *tree) for part in junction.parts[1:])
    return _removals(part for part in parts if len(with_role(Role.LITERAL, part)) != 1)


def _sections(tree: TaskTree) -> list[Edits]:
    """The metric, a section that is empty or unknown, and the goal of a hierarchical problem."""
    optional = [section for section in tree.sections(":goal") if tree.sections(":htn")]
    for section in (*tree.domain.parts[2:], *tree.problem.parts[2:]):
        is_empty = section.role is Role.SECTION and len(section.parts) == 1
        if is_empty or (section.role is Role.COMPOUND and section.head not in _KNOWN_SECTIONS):
            optional.append(section)
    return _removals(optional)


def _declarations(tree: TaskTree) -> dict[Symbol, Edits]:
    """For each declared name, the step that removes it."""
    steps: dict[Symbol, dict[int, None]] = {}
    for node in walk(*tree):
        if node.declares:
            steps.setdefault(node.symbol, {})[node.key] = None
    return dict(steps)


def _names(role: Role, tree: TaskTree) -> list[Edits]:
    """A declared name, with every fact, condition and effect that mentions it."""
    return [step for (kind, _), step in _declarations(tree).items() if kind is role]


def _types(tree: TaskTree) -> list[Edits]:
    """A type gives way to its supertype. One with several stays, as its objects would not fit the others."""
    supertypes = supertypes_in(tree)
    steps: dict[str, dict[int, None]] = {}
    for node in with_role(Role.TYPE, *tree):
        if node.name == "object" or node.name not in supertypes:
            # It has no supertype, so it goes wherever it stands.
            steps.setdefault(node.name, {})[node.key] = None
        elif node.declares and len({parent.name for parent in supertypes[node.name]}) <= 1:
            steps.setdefault(node.name, {})[node.key] = None
    return list(steps.values())


def _requirements(tree: TaskTree) -> list[Edits]:
    """Any requirement. The search drops a candidate that lacks one which it needs."""
    return _removals(stated_requirements(tree))


def _unused(tree: TaskTree) -> list[Edits]:
    """Names that nothing mentions and requirements that nothing needs, and then those that only these kept."""
    steps: list[Edits] = []
    while True:
        used = {node.symbol for node in walk(*tree) if node.word and not node.declares}
        needed = needed_requirements(tree)
        found = _removals(stated for stated in stated_requirements(tree) if needed.isdisjoint(granted_by(stated.name)))
        for symbol, step in _declarations(tree).items():
            if symbol not in used and symbol[0] not in (Role.TASK, Role.LABEL, Role.PREFERENCE):
                found.append(step)
        if not found:
            return steps
        steps += found
        tree = edited(tree, joined(found))


def _wrappers(tree: TaskTree) -> list[Edits]:
    """`(and a)`, `(when c a)`, `(imply c a)`, `(preference p a)` and `(label a)` give way to `a`."""
    steps: list[Edits] = []
    for node in walk(*tree):
        is_single = node.role is Role.JUNCTION and len(node.parts) == 2
        is_named = node.role is Role.LITERAL and node.parts[0].role is Role.LABEL and node.parts[0].declares
        if is_single or is_named or node.role is Role.CONDITIONAL or _is_compound(node, "imply", "preference"):
            steps.append({node.key: len(node.parts) - 1})
    return steps


def _is_compound(node: Node, *heads: str) -> bool:
    return node.role is Role.COMPOUND and node.head in heads and node.parts[0].role is Role.PLAIN


def _operands(index: int, tree: TaskTree) -> list[Edits]:
    """An operation gives way to one of its operands. A rate of change keeps its `#t`."""
    operations = [node for node in with_role(Role.OPERATION, *tree) if index < len(node.parts)]
    return [{node.key: index} for node in operations if _is_rate(node) == _is_rate(node.parts[index])]


def _is_rate(expression: Node) -> bool:
    return any(node.name == "#t" for node in walk(expression))


def _values(tree: TaskTree) -> list[Edits]:
    """A function that an action reads gives way to the number 1."""
    steps: list[Edits] = []
    for literal in with_role(Role.LITERAL, tree.domain):
        is_comparison = literal.head not in UPDATES and literal.parts[-1].role is Role.NUMBER
        # A comparison of two numbers would be no simpler, and many planners refuse it.
        read = literal.parts[2:] if not is_comparison else ()
        steps += [{fluent.key: plain("1", Role.NUMBER)} for fluent in with_role(Role.FLUENT, *read)]
    return steps


def _numbers(simplify: Callable[[Decimal], Decimal], tree: TaskTree) -> list[Edits]:
    """A number other than 0 and 1 gives way to a simpler one."""
    positive = {node.key for node in _durations_and_divisors(tree)}
    steps: list[Edits] = []
    for number in with_role(Role.NUMBER, *tree):
        value = Decimal(number.word)
        simpler = simplify(value)
        if value in (0, 1, simpler) or (simpler == 0 and number.key in positive):
            continue
        word = format(simpler.normalize(), "f")
        steps.append({number.key: replace(number, word=word, name=word)})
    return steps


def _durations_and_divisors(tree: TaskTree) -> Iterator[Node]:
    yield from walk(*_fields(tree, ":duration"))
    for operation in with_role(Role.OPERATION, tree.domain, *tree.sections(":goal", ":metric")):
        if operation.head == "/":
            yield from walk(*operation.parts[2:])


def _power_of_ten(value: Decimal) -> Decimal:
    return Decimal(1).scaleb(value.adjusted()).copy_sign(value)


def joined(steps: Iterable[Edits]) -> Edits:
    return {key: edit for step in steps for key, edit in step.items()}


_UNUSED = Reduction("removing unused declarations", _unused)

# Few and large parts come first, since each that goes takes many small ones along at the price of one run.
REDUCTIONS = (
    Reduction("removing goals", _goals),
    Reduction("removing actions", _actions),
    Reduction("removing predicates", partial(_names, Role.PREDICATE)),
    Reduction("removing functions", partial(_names, Role.FUNCTION)),
    Reduction("removing conditions", _conditions),
    Reduction("removing facts", _facts),
    Reduction("removing effects", _effects),
    _UNUSED,
    Reduction("removing objects", partial(_names, Role.OBJECT)),
    Reduction("removing parameters", partial(_names, Role.VARIABLE)),
    Reduction("removing compound conditions and effects", _compound_parts),
    Reduction("removing sections", _sections),
    Reduction("removing types", _types),
    Reduction("simplifying formulas", _wrappers),
    Reduction("simplifying arithmetic", partial(_operands, 1)),
    Reduction("simplifying arithmetic", partial(_operands, 2)),
    Reduction("replacing functions by 1", _values),
    Reduction("replacing numbers by 1", partial(_numbers, lambda _: Decimal(1))),
    Reduction("replacing numbers by 0", partial(_numbers, lambda _: Decimal(0))),
    Reduction("rounding numbers", partial(_numbers, _power_of_ten)),
    Reduction("rounding numbers", partial(_numbers, Context(prec=1, rounding=ROUND_DOWN).plus)),
    Reduction("rounding numbers", partial(_numbers, Context(prec=1, rounding=ROUND_UP).plus)),
    Reduction("removing requirements", _requirements),
)
