"""Removes and replaces parts of a task, and then whatever referred to them, so that the task stays well formed."""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from pytest_plannerbench.shrinking.text.tree import Node, Role, Symbol, TaskTree, names_of, type_of, walk, with_role

# By `Node.key`, what takes the node's place: None to remove it, or the index of its own part, or another node.
Edits = Mapping[int, Node | int | None]


def edited(tree: TaskTree, edits: Edits) -> TaskTree:
    """The task after these edits. An edit of a node that has gone already does nothing."""
    declared = declared_in(tree)
    supertypes = supertypes_in(tree)
    while edits:
        tree = TaskTree(_rebuilt(tree.domain, edits) or tree.domain, _rebuilt(tree.problem, edits) or tree.problem)
        lost = declared - declared_in(tree)
        declared -= lost
        edits = _edits_of_uses(tree, lost, supertypes, declared) if lost else {}
    return tree


def declared_in(tree: TaskTree) -> set[Symbol]:
    """Every name that the task declares. To be the supertype of another declares a type too."""
    # The initial state declares nothing, and is nearly all of a large task.
    sections = [section for definition in tree for section in definition.parts if section.head != ":init"]
    declared = {node.symbol for node in walk(*sections) if node.declares}
    supertypes = supertypes_in(tree)
    implied = {parent.name for parents in supertypes.values() for parent in parents} - supertypes.keys()
    if tree.sections(":types"):
        implied.add("object")
    return declared | {(Role.TYPE, name) for name in implied}


def supertypes_in(tree: TaskTree) -> dict[str, list[Node]]:
    """For each type in `:types`, the words that name its supertypes."""
    supertypes: dict[str, list[Node]] = {}
    for group in with_role(Role.GROUP, *tree.sections(":types")):
        parent = type_of(group)
        for name in names_of(group):
            supertypes.setdefault(name.name, []).extend(with_role(Role.TYPE, parent) if parent else [])
    return supertypes


def _edits_of_uses(
    tree: TaskTree, lost: set[Symbol], supertypes: Mapping[str, Sequence[Node]], declared: set[Symbol]
) -> Edits:
    """Each use of a name that is no longer declared goes. That of a type gives way to the nearest supertype."""
    edits: dict[int, Node | None] = {}
    for node in walk(*tree):
        if node.word and node.symbol in lost:
            heir = _heir(node.name, supertypes, declared) if node.role is Role.TYPE else None
            edits[node.key] = replace(node, word=heir.word, name=heir.name) if heir else None
    return edits


def _heir(name: str, supertypes: Mapping[str, Sequence[Node]], declared: set[Symbol]) -> Node | None:
    """The nearest supertype that is still declared, unless that is `object`."""
    for _ in supertypes:  # Bounded, since types may form a circle.
        parents = supertypes.get(name)
        if not parents or parents[0].name == "object":
            return None
        if parents[0].symbol in declared:
            return parents[0]
        name = parents[0].name
    return None


def _rebuilt(node: Node, edits: Edits) -> Node | None:
    if node.key in edits:
        edit = edits[node.key]
        if not isinstance(edit, int):
            return edit
        if edit < len(node.parts):
            return _rebuilt(node.parts[edit], edits)
    if not node.parts:
        return node
    parts = [_rebuilt(part, edits) for part in node.parts]
    if all(new is old for new, old in zip(parts, node.parts, strict=True)):
        return node
    return _mended(node, parts)


def _mended(node: Node, parts: Sequence[Node | None]) -> Node | None:
    """What becomes of a form whose parts have changed. A part that has gone is None."""
    left = tuple(part for part in parts if part)
    rest = replace(node, parts=left)
    if node.role is Role.QUANTIFIER and len(left) == 3 and not left[1].parts:
        return left[2]
    if len(left) == len(parts) or node.role in (Role.DEFINITION, Role.LIST):
        return rest
    match node.role:
        case Role.SECTION | Role.JUNCTION if len(left) > 1:
            return rest
        case Role.OPERATION if len(left) > 1:
            return left[1] if len(left) == 2 else rest
        case Role.CONDITIONAL:
            return parts[2]
        case Role.FIELD if node.stand_in:
            return replace(node, parts=(*left, node.stand_in))
        case Role.GROUP:
            if type_of(node) and parts[-1] is None:
                rest = replace(node, parts=left[:-1])
            return rest if names_of(rest) else None
    return None
