"""Which requirements a task's text needs, and which of those it fails to state."""

from collections.abc import Iterator

from pytest_plannerbench.shrinking.text.tree import Node, Role, TaskTree, walk, with_role

_QUANTIFIED = (":existential-preconditions", ":universal-preconditions")
_NUMBERS = (":numeric-fluents", ":action-costs")
_ADL = (":typing", ":negative-preconditions", ":disjunctive-preconditions", ":equality", ":conditional-effects")
# The requirements that stand for others as well.
_INCLUDES = {
    ":adl": (*_ADL, *_QUANTIFIED),
    ":quantified-preconditions": _QUANTIFIED,
    ":disjunctive-preconditions": (":negative-preconditions",),
    ":fluents": _NUMBERS,
    ":numeric-fluents": _NUMBERS,
    ":timed-initial-literals": (":durative-actions",),
    ":time": (":continuous-effects",),
    ":domain-axioms": (":derived-predicates",),
    ":htn": (":hierarchy",),
    ":htn-method-prec": (":method-preconditions",),
}
_NEEDED_BY_SECTION = {
    ":types": ":typing",
    ":functions": ":action-costs",
    ":durative-action": ":durative-actions",
    ":derived": ":derived-predicates",
    ":axiom": ":derived-predicates",
    ":constraints": ":constraints",
    ":process": ":time",
    ":event": ":time",
    ":task": ":hierarchy",
    ":method": ":hierarchy",
    ":htn": ":hierarchy",
}
_NEEDED_BY_CONDITION = {
    "not": ":negative-preconditions",
    "or": ":disjunctive-preconditions",
    "imply": ":disjunctive-preconditions",
    "exists": ":existential-preconditions",
    "forall": ":universal-preconditions",
    "preference": ":preferences",
}


def stated_requirements(tree: TaskTree) -> list[Node]:
    return with_role(Role.REQUIREMENT, *tree.sections(":requirements"))


def granted_by(requirement: str) -> set[str]:
    return {requirement, *_INCLUDES.get(requirement, ())}


def missing_requirements(tree: TaskTree) -> set[str]:
    missing = needed_requirements(tree)
    for stated in stated_requirements(tree):
        missing -= granted_by(stated.name)
    return missing


def needed_requirements(tree: TaskTree) -> set[str]:
    needed = set()
    for section in (*tree.domain.parts, *tree.problem.parts):
        if section.head in _NEEDED_BY_SECTION:
            needed.add(_NEEDED_BY_SECTION[section.head])
        if section.head == ":init":
            if any(fact.role is Role.COMPOUND and fact.head == "at" for fact in section.parts):
                needed.add(":timed-initial-literals")
        elif section.head in (":goal", ":constraints", ":derived"):
            needed.update(_of_condition(section))
        elif section.role is Role.STRUCTURE:
            needed.update(_of_structure(section))
    if with_role(Role.TYPE, tree.domain):
        needed.add(":typing")
    return needed


def _of_structure(structure: Node) -> Iterator[str]:
    for field in structure.parts:
        if field.head == ":effect":
            yield from _of_effect(field)
        elif field.head == ":duration":
            if any(bound.head != "=" for bound in with_role(Role.LITERAL, field)):
                yield ":duration-inequalities"
        elif field.head in (":precondition", ":condition", ":context"):
            yield from _of_condition(field)
            if structure.head == ":method":
                yield ":method-preconditions"


def _of_condition(condition: Node) -> Iterator[str]:
    for node in walk(condition):
        if node.head in _NEEDED_BY_CONDITION:
            yield _NEEDED_BY_CONDITION[node.head]
        elif node.role is Role.LITERAL and node.parts[0].role is Role.PLAIN:
            compares_objects = all(side.role in (Role.OBJECT, Role.VARIABLE) for side in node.parts[1:])
            yield ":equality" if compares_objects else ":numeric-fluents"


def _of_effect(effect: Node) -> Iterator[str]:
    for node in walk(effect):
        if node.role in (Role.CONDITIONAL, Role.QUANTIFIER):
            yield ":conditional-effects"
        if node.role is Role.CONDITIONAL:
            yield from _of_condition(node.parts[1])
        if node.name == "#t":
            yield ":continuous-effects"
        is_update = node.role is Role.LITERAL and node.parts[0].role is Role.PLAIN and len(node.parts) > 1
        if is_update and (node.head, node.parts[1].head) != ("increase", "total-cost"):
            yield ":numeric-fluents"
