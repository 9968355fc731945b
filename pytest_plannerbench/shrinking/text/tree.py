"""The tree of a task's text: every word as it was spelled, with the role that it plays."""

import itertools
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

import msgspec


class Role(Enum):
    """What a node is. For a form, that decides what becomes of it when it loses a part."""

    # Words. PLAIN is a keyword, or a name that nothing refers to.
    PLAIN = auto()
    NUMBER = auto()
    REQUIREMENT = auto()
    OBJECT = auto()
    VARIABLE = auto()
    TYPE = auto()
    PREDICATE = auto()
    FUNCTION = auto()
    # An action, or a compound task of HDDL.
    TASK = auto()
    # The name of a subtask, by which orderings refer to it.
    LABEL = auto()
    PREFERENCE = auto()

    # Forms that stay, however many parts they lose: `define`, `:init` and a list of parameters.
    DEFINITION = auto()
    LIST = auto()
    # Forms that go with their last part: a section of declarations, and `and` or `or`.
    SECTION = auto()
    JUNCTION = auto()
    # Forms that give way to what is left in them: `forall` and `exists`, `when`, and arithmetic.
    QUANTIFIER = auto()
    CONDITIONAL = auto()
    OPERATION = auto()
    # Forms that need every part. A STRUCTURE is an action, method, process or the like, and a LITERAL is an atom,
    # comparison, update or subtask. COMPOUND is any other, such as `not` or `at start`.
    STRUCTURE = auto()
    LITERAL = auto()
    FLUENT = auto()
    COMPOUND = auto()
    # Written without parentheses: `a b - type`, and `:keyword value`.
    GROUP = auto()
    FIELD = auto()


class Node(msgspec.Struct, frozen=True, eq=False, gc=False):
    """A word or a form.

    word: as it was spelled; empty for a form.
    name: what the word refers to. It is in lower case, and tells apart the variables of different actions.
    declares: whether this word is the name's declaration.
    gap: the spaces and comments that stood before the word.
    stand_in: what a FIELD holds once its value is removed. Without one, the field goes too.
    key: stays the same when parts of the node are removed, so that an edit can be made on a later tree.
    """

    role: Role
    parts: tuple["Node", ...] = ()
    word: str = ""
    name: str = ""
    declares: bool = False
    gap: str = " "
    stand_in: "Node | None" = None
    key: int = msgspec.field(default_factory=itertools.count().__next__)

    @property
    def head(self) -> str:
        """The word that a form starts with, in lower case."""
        return self.parts[0].word.lower() if self.parts else ""

    @property
    def symbol(self) -> "Symbol":
        return self.role, self.name


# A name within its kind, since a type, a predicate and an object may be spelled alike.
Symbol = tuple[Role, str]


class TaskTree(NamedTuple):
    """The two definitions of a task."""

    domain: Node
    problem: Node

    def sections(self, *keywords: str) -> list[Node]:
        return [section for definition in self for section in definition.parts if section.head in keywords]


def plain(word: str, role: Role = Role.PLAIN) -> Node:
    """A word that the shrinker writes itself."""
    return Node(role, word=word, name=word)


def walk(*roots: Node) -> Iterator[Node]:
    """These nodes and all that they hold, in reading order."""
    pending = list(reversed(roots))
    while pending:
        node = pending.pop()
        yield node
        if node.parts:
            pending.extend(reversed(node.parts))


def with_role(role: Role, *roots: Node) -> list[Node]:
    return [node for node in walk(*roots) if node.role is role]


def type_of(group: Node) -> Node | None:
    """The type that a group such as `a b - t` gives its names."""
    if len(group.parts) > 1 and group.parts[-2].word == "-":
        return group.parts[-1]
    return None


def names_of(group: Node) -> tuple[Node, ...]:
    return group.parts[:-2] if type_of(group) else group.parts


def count_words(tree: TaskTree) -> int:
    return sum(1 for node in walk(*tree) if node.word)
