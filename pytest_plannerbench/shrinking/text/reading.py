"""Reads PDDL and HDDL into a `TaskTree`. What it does not recognise, it keeps word for word."""

import re
from collections.abc import Callable, Mapping, Sequence

from msgspec.structs import replace

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.pddl import syntax
from pytest_plannerbench.pddl.formulas import COMPARISONS, UPDATES
from pytest_plannerbench.pddl.numbers import parse_number
from pytest_plannerbench.shrinking.text.tree import Node, Role, TaskTree, plain

# The tree is rebuilt and printed by recursion.
MAX_NESTING = 100

# A word, or a parenthesised list of items.
Item = Node | list["Item"]
# From a variable as it is written to its `Node.name`.
Scope = Mapping[str, str]

# Some files glue a variable to the name before it, and some put a space after its question mark.
_TOKEN = re.compile(r"(?P<gap>\s+|;[^\n]*)|[()]|\?[ \t]*[^\s();?]*|[^\s();?]+")
_OPERATORS = ("+", "-", "*", "/", "^", "abs", "sin", "cos", "tan", "exp", "log", "sqrt")
_FORMULA_FIELDS = (":precondition", ":condition", ":effect", ":context")
SUBTASK_FIELDS = (":subtasks", ":tasks", ":ordered-subtasks", ":ordered-tasks")
ACTION_SECTIONS = (":action", ":durative-action")
_STRUCTURES = (*ACTION_SECTIONS, ":process", ":event", ":task", ":method", ":axiom", ":htn", ":constraint")

_TRUE = Node(Role.JUNCTION, (plain("and"),))
_NOTHING = Node(Role.LIST)
_UNIT_DURATION = Node(Role.LITERAL, (plain("="), plain("?duration"), plain("1", Role.NUMBER)))


def read_tree(domain_text: str, problem_text: str, domain_file: str, problem_file: str) -> TaskTree:
    """The tree of a task. The files' names are for errors."""
    domain = _definition(domain_text, "domain", domain_file)
    problem = _definition(problem_text, "problem", problem_file)
    reader = _Reader(domain)
    return TaskTree(reader.definition(domain), reader.definition(problem))


def _definition(text: str, kind: str, source: str) -> list[Item]:
    """The items of `(define (kind NAME) ...)`."""
    # The validator's reader says best what is wrong with a file, and where.
    with syntax.parsed(text, source) as top:
        syntax.definition(top, kind)
    for form in _nest(text, source):
        if isinstance(form, list) and _head(form) == "define" and len(form) > 1 and _head(form[1]) == kind:
            return form
    raise UserError(f"{source}: expected (define ({kind} NAME) ...). Look for a stray character before it.")


def _nest(text: str, source: str) -> list[Item]:
    open_forms: list[list[Item]] = [[]]
    gap = ""
    for match in _TOKEN.finditer(text):
        token = match[0]
        if match["gap"]:
            gap += token
        elif token == "(":
            form: list[Item] = []
            open_forms[-1].append(form)
            open_forms.append(form)
            if len(open_forms) > MAX_NESTING + 1:
                line = text.count("\n", 0, match.start()) + 1
                raise UserError(f"{source}:{line}: nested more than {MAX_NESTING} deep, the limit for shrinking.")
        elif token == ")":
            is_empty = not open_forms.pop()
            if is_empty and gap.isspace():
                gap = ""  # It stood before `()`, which has no word to keep it.
        else:
            open_forms[-1].append(Node(Role.PLAIN, word=token, name="".join(token.lower().split()), gap=gap))
            gap = ""
    return open_forms[0]


def _head(item: Item) -> str:
    """The word that a form starts with, or nothing."""
    if isinstance(item, list) and item:
        return _name(item[0])
    return ""


def _name(item: Item) -> str:
    return item.name if isinstance(item, Node) else ""


def _verbatim(item: Item) -> Node:
    if isinstance(item, Node):
        return item
    return Node(Role.COMPOUND, tuple(map(_verbatim, item)))


def _use(item: Item, role: Role) -> Node:
    return replace(item, role=role) if isinstance(item, Node) else _verbatim(item)


def _declaration(item: Item, role: Role) -> Node:
    return replace(item, role=role, declares=True) if isinstance(item, Node) else _verbatim(item)


def _form(role: Role, form: Sequence[Item], rest: Sequence[Node]) -> Node:
    """A node with the form's first word, and then these parts."""
    return Node(role, (_verbatim(form[0]), *rest))


def _type(item: Item) -> Node:
    if isinstance(item, list):
        return _form(Role.COMPOUND, item, [_type(part) for part in item[1:]]) if item else _verbatim(item)
    return item if item.name == "number" else _use(item, Role.TYPE)


def _groups(items: Sequence[Item], read_name: Callable[[Item], Node]) -> list[Node]:
    """A typed list such as `a b - t c`, as one GROUP for each type."""
    groups = []
    names: list[Node] = []
    rest = iter(items)
    for item in rest:
        if not isinstance(item, Node) or not item.word.startswith("-"):
            names.append(read_name(item))
            continue
        if item.word == "-":
            kind = next(rest, plain("object"))
        else:
            kind = Node(Role.PLAIN, word=item.word[1:], name=item.name[1:], gap="")
        groups.append(Node(Role.GROUP, (*names, replace(item, word="-", name="-"), _type(kind))))
        names = []
    if names:
        groups.append(Node(Role.GROUP, tuple(names)))
    return groups


def _signature(item: Item, role: Role, *, declares: bool = True) -> Node:
    """`(name ?a ?b - type)`, whose variables stay as they are."""
    if isinstance(item, Node) or not item:
        return _verbatim(item)
    name = _declaration(item[0], role) if declares else _use(item[0], role)
    return Node(Role.COMPOUND, (name, *_groups(item[1:], _verbatim)))


def _bind(item: Item, scope: Scope) -> tuple[Node, Scope]:
    """A list of variables, and the scope that has them."""
    if isinstance(item, Node):
        return item, scope
    inner = dict(scope)

    def declare(variable: Item) -> Node:
        if isinstance(variable, list):
            return _verbatim(variable)
        inner[variable.name] = f"{variable.name} {variable.key}"
        return replace(variable, role=Role.VARIABLE, name=inner[variable.name], declares=True)

    return Node(Role.LIST, tuple(_groups(item, declare))), inner


class _Reader:
    """Gives each word its role. That depends on what the domain declares, as `at` and `assign` may be predicates."""

    def __init__(self, domain: list[Item]) -> None:
        self._predicates = self._declared(domain, ":predicates")
        self._functions = self._declared(domain, ":functions")
        self._is_hierarchical = any(_head(section) in (":task", ":method") for section in domain)

    @staticmethod
    def _declared(domain: list[Item], keyword: str) -> set[str]:
        sections = [section for section in domain if isinstance(section, list) and _head(section) == keyword]
        return {_head(item) for section in sections for item in section[1:]}

    def definition(self, form: list[Item]) -> Node:
        self._is_hierarchical |= any(_head(section) == ":htn" for section in form)
        return Node(Role.DEFINITION, tuple(map(self._section, form)))

    def _section(self, form: Item) -> Node:
        keyword = _head(form)
        if isinstance(form, Node) or not keyword:
            return _verbatim(form)
        items = form[1:]
        if keyword in _STRUCTURES and any(_name(item).startswith(":") for item in items):
            return self._structure(form)
        if keyword == ":init":
            return _form(Role.LIST, form, [self._formula(item, {}) for item in items])
        if keyword == ":constraints":
            return _form(Role.SECTION, form, [self._formula(item, {}) for item in items])
        if keyword == ":goal":
            goals = [Node(Role.FIELD, (self._formula(item, {}),), stand_in=_TRUE) for item in items]
            return _form(Role.COMPOUND, form, goals)
        if keyword == ":derived" and len(items) == 2:
            body = Node(Role.FIELD, (self._formula(items[1], {}),), stand_in=_TRUE)
            return _form(Role.STRUCTURE, form, [_signature(items[0], Role.PREDICATE, declares=False), body])
        if keyword == ":metric" and len(items) == 2:
            return _form(Role.COMPOUND, form, [_verbatim(items[0]), self._expression(items[1], {})])
        return self._declarations(form)

    def _declarations(self, form: list[Item]) -> Node:
        items = form[1:]
        match _head(form):
            case ":requirements":
                parts = [_use(item, Role.REQUIREMENT) for item in items]
            case ":types":
                parts = _groups(items, lambda item: _declaration(item, Role.TYPE))
            case ":constants" | ":objects":
                parts = _groups(items, lambda item: _declaration(item, Role.OBJECT))
            case ":predicates":
                parts = [_signature(item, Role.PREDICATE) for item in items]
            case ":functions":
                parts = _groups(items, lambda item: _signature(item, Role.FUNCTION))
            case _:
                return _verbatim(form)
        return _form(Role.SECTION, form, parts)

    def _structure(self, form: list[Item]) -> Node:
        """An action, a method or the like: perhaps a name, and then keywords with their values."""
        is_task = _head(form) in (*ACTION_SECTIONS, ":task")
        # Methods pass arguments to it, so each of its parameters has to stay.
        is_called = is_task and self._is_hierarchical
        owner = _verbatim(form[0]).key
        scope: Scope = {}
        parts = []
        rest = iter(form[1:])
        for item in rest:
            keyword = _name(item)
            if not keyword.startswith(":"):
                parts.append(_declaration(item, Role.TASK) if is_task else _verbatim(item))
                continue
            value = next(rest, [])
            if keyword == ":parameters" and is_called and isinstance(value, list):
                content, stand_in = Node(Role.LIST, tuple(_groups(value, _verbatim))), None
            elif keyword in (":parameters", ":vars"):
                content, scope = _bind(value, scope)
                stand_in = None
            else:
                content, stand_in = self._value(keyword, value, scope, owner)
            parts.append(Node(Role.FIELD, (_verbatim(item), content), stand_in=stand_in))
        return _form(Role.STRUCTURE, form, parts)

    def _value(self, keyword: str, value: Item, scope: Scope, owner: int) -> tuple[Node, Node | None]:
        """A field's value, and what stands in for it once it is removed."""
        if keyword in _FORMULA_FIELDS:
            return self._formula(value, scope), _TRUE
        if keyword == ":duration":
            return self._formula(value, scope), _UNIT_DURATION
        if keyword == ":constraints":
            return self._formula(value, scope), _NOTHING
        if keyword == ":implies":
            return self._formula(value, scope), None
        if keyword == ":task":
            return self._call(Role.COMPOUND, Role.TASK, value, scope), None
        if keyword in SUBTASK_FIELDS:
            return self._subtasks(value, scope, owner), _NOTHING
        if keyword in (":ordering", ":order"):
            return self._orderings(value, owner), _NOTHING
        return _verbatim(value), None

    def _subtasks(self, item: Item, scope: Scope, owner: int) -> Node:
        if isinstance(item, list) and _head(item) == "and":
            return _form(Role.JUNCTION, item, [self._subtasks(part, scope, owner) for part in item[1:]])
        match item:
            case [Node() as label, list() as call]:
                declared = replace(label, role=Role.LABEL, name=f"{label.name} {owner}", declares=True)
                return Node(Role.LITERAL, (declared, self._call(Role.COMPOUND, Role.TASK, call, scope)))
        return self._call(Role.LITERAL, Role.TASK, item, scope)

    def _orderings(self, item: Item, owner: int) -> Node:
        if isinstance(item, Node):
            return item if item.name == "<" else replace(item, role=Role.LABEL, name=f"{item.name} {owner}")
        if _head(item) == "and":
            return _form(Role.JUNCTION, item, [self._orderings(part, owner) for part in item[1:]])
        return Node(Role.LITERAL if item else Role.LIST, tuple(self._orderings(part, owner) for part in item))

    def _formula(self, form: Item, scope: Scope) -> Node:
        """A condition, an effect, a constraint or a fact."""
        keyword = _head(form)
        if isinstance(form, Node) or not keyword:
            return _verbatim(form)
        items = form[1:]
        holds_forms = any(isinstance(item, list) for item in items)
        if keyword in ("and", "or"):
            return _form(Role.JUNCTION, form, [self._formula(item, scope) for item in items])
        if keyword in ("forall", "exists") and len(items) == 2:
            variables, inner = _bind(items[0], scope)
            return _form(Role.QUANTIFIER, form, [variables, self._formula(items[1], inner)])
        if keyword == "when" and len(items) == 2 and holds_forms:
            return _form(Role.CONDITIONAL, form, [self._formula(item, scope) for item in items])
        if keyword in COMPARISONS or (keyword in UPDATES and (holds_forms or keyword not in self._predicates)):
            return _form(Role.LITERAL, form, [self._expression(item, scope) for item in items])
        if keyword == "preference" and len(items) == 2 and holds_forms:
            return _form(Role.COMPOUND, form, [_declaration(items[0], Role.PREFERENCE), self._formula(items[1], scope)])
        if keyword == "sortof" and len(items) == 3:
            return _form(Role.LITERAL, form, [self._term(items[0], scope), _verbatim(items[1]), _type(items[2])])
        if holds_forms and not any(_head(item) in self._functions - self._predicates for item in items):
            return _form(Role.COMPOUND, form, [self._operand(item, scope) for item in items])
        return self._call(Role.LITERAL, Role.PREDICATE, form, scope)

    def _operand(self, item: Item, scope: Scope) -> Node:
        """What follows an operator such as `not`, `at start` or `within 10`."""
        if isinstance(item, Node) and parse_number(item.word) is not None:
            return _use(item, Role.NUMBER)
        return self._formula(item, scope)

    def _call(self, role: Role, name_role: Role, form: Item, scope: Scope) -> Node:
        """A predicate, function or task with its arguments."""
        if isinstance(form, Node) or not form:
            return _verbatim(form)
        return Node(role, (_use(form[0], name_role), *(self._term(item, scope) for item in form[1:])))

    def _term(self, item: Item, scope: Scope) -> Node:
        if isinstance(item, list):
            return self._call(Role.COMPOUND, Role.FUNCTION, item, scope)
        if item.name.startswith("?"):
            return replace(item, role=Role.VARIABLE, name=scope.get(item.name, item.name))
        return _use(item, Role.OBJECT)

    def _expression(self, item: Item, scope: Scope) -> Node:
        if isinstance(item, Node):
            if parse_number(item.word) is not None:
                return _use(item, Role.NUMBER)
            if item.name in self._functions:
                return _use(item, Role.FUNCTION)
            return item if item.name in ("#t", "?duration", "total-time") else self._term(item, scope)
        if _head(item) in _OPERATORS and _head(item) not in self._functions:
            return _form(Role.OPERATION, item, [self._expression(part, scope) for part in item[1:]])
        if _head(item) == "is-violated":
            return _form(Role.FLUENT, item, [_use(part, Role.PREFERENCE) for part in item[1:]])
        return self._call(Role.FLUENT, Role.FUNCTION, item, scope)
