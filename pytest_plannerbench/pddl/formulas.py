"""Forms to conditions, numeric expressions and constraints."""

from __future__ import annotations

from collections.abc import Callable, Container, Mapping

from msgspec import Struct
from msgspec.structs import replace

from pytest_plannerbench.pddl import model as m
from pytest_plannerbench.pddl.numbers import NUMBER_LIMITS, parse_number
from pytest_plannerbench.pddl.syntax import Form, FormError, excerpt, expected, keyword_of, operands, typed_names

# Formulas are read and evaluated by recursion, so these keep both well within Python's stack.
MAX_DEPTH = 64
MAX_VARIABLES = 64
MAX_PARAMETERS = 1000

COMPARISONS = ("<", "<=", "=", ">=", ">")
UPDATES = ("assign", "increase", "decrease", "scale-up", "scale-down")
# How many times and how many conditions each operator takes.
_MODALS = {
    "at end": (0, 1),
    "always": (0, 1),
    "sometime": (0, 1),
    "at-most-once": (0, 1),
    "within": (1, 1),
    "hold-after": (1, 1),
    "hold-during": (2, 1),
    "sometime-after": (0, 2),
    "sometime-before": (0, 2),
    "always-within": (1, 2),
}


class Unsupported(Exception):
    """Sound PDDL that has no model here. The message is the feature's name."""


# `#t`, until `rates.py` has turned the effect that holds it into a rate.
ELAPSED = m.Fluent("#t")


class Scope(Struct, frozen=True):
    """What the words of a formula can refer to."""

    functions: Container[str]
    variables: Mapping[str, str] = {}  # From the name as written to the name in the model.
    reserved: frozenset[str] = frozenset()  # Names that a new variable must not get.
    quantified: int = 0
    depth: int = 0
    durative: bool = False
    metric: bool = False
    continuous: bool = False  # Whether `#t` may stand here.
    # The hybrid features that were met. All scopes of one file share this list.
    features: list[str] = []
    # The fluents that have been read with these variables, by their words. A large goal repeats a few many times.
    fluents: dict[tuple[str, ...], m.Fluent] = {}

    def deeper(self, form: Form) -> Scope:
        """The scope one operator further in."""
        if self.depth >= MAX_DEPTH:
            raise FormError(form, f"a formula is nested more than {MAX_DEPTH} deep, which is the limit")
        return replace(self, depth=self.depth + 1)

    def bind(self, form: Form | str, within: Form, start: int = 0) -> tuple[tuple[m.Parameter, ...], Scope]:
        """The variables that the form declares, and the scope that has them."""
        if isinstance(form, str):
            raise expected("a list of variables in parentheses", form, within)
        variables = dict(self.variables)
        declared: list[m.Parameter] = []
        for name, types in typed_names(form, start):
            if name[0] != "?":
                raise expected("a variable, which starts with '?'", name, form)
            if len(declared) >= MAX_PARAMETERS:
                raise FormError(form, f"a list has more than {MAX_PARAMETERS} variables, which is the limit")
            variables[name] = f"{variables[name]}?" if name in variables else name
            while variables[name] in self.reserved:
                variables[name] += "?"
            declared.append(m.Parameter(variables[name], types))
        return tuple(declared), replace(self, variables=variables, fluents={})

    def quantify(self, form: Form | str, within: Form) -> tuple[tuple[m.Parameter, ...], Scope]:
        """As `bind`, for the variables of a quantifier."""
        variables, inner = self.bind(form, within)
        quantified = self.quantified + len(variables)
        if quantified > MAX_VARIABLES:
            raise FormError(within, f"more than {MAX_VARIABLES} variables are quantified at once, which is the limit")
        return variables, replace(inner.deeper(within), quantified=quantified)

    def terms(self, form: Form) -> tuple[str, ...]:
        """The arguments of an atom or fluent."""
        terms = []
        for item in form[1:]:
            if not isinstance(item, str):
                if keyword_of(item) in self.functions and form[0] not in UPDATES:
                    raise Unsupported("object fluents")
                raise expected(f"an object or a variable as an argument of '{excerpt(form[0])}'", item, form)
            if item[0] != "?":
                terms.append(item)
            elif item in self.variables:
                terms.append(self.variables[item])
            else:
                raise expected("a parameter or a quantified variable", item, form)
        return tuple(terms)


Reader = Callable[[Form | str, Form, Scope], m.Condition]


def merged(form: Form) -> list[tuple[Form | str, Form]]:
    """The operands of `(op a (op b c))` as a, b, c, each with the form that holds it. Such chains can be very long."""
    operator = form[0]
    may_be_empty = operator in ("and", "or")
    found = []
    unfinished = [(iter(form[1:]), form)]
    while unfinished:
        items, within = unfinished[-1]
        for item in items:
            if item and item[0] == operator and isinstance(item, list) and (len(item) > 1 or may_be_empty):
                unfinished.append((iter(item[1:]), item))
                break
            found.append((item, within))
        else:
            unfinished.pop()
    return found


def atom(item: Form | str, within: Form, scope: Scope) -> m.Atom:
    name = keyword_of(item)
    if isinstance(item, str) or not name or name[0] in "?:" or name in COMPARISONS:
        raise expected("(PREDICATE ARGUMENT ...)", item, within)
    return m.Atom(name, scope.terms(item))


def condition(item: Form | str, within: Form, scope: Scope) -> m.Condition:
    """A condition on one state. Here and below, `within` is the form that holds the item, for an error's line."""
    if isinstance(item, str):
        raise expected("a condition in parentheses", item, within)
    if not item:
        return m.TRUE
    keyword = item[0]
    if keyword in COMPARISONS:
        return _comparison(item, scope)
    if keyword in ("and", "forall"):
        return _universal(item, scope, condition)
    if keyword == "or":
        inner = scope.deeper(item)
        return m.Or(tuple([condition(part, holder, inner) for part, holder in merged(item)]))
    if keyword == "not":
        (body,) = operands(item, 1, "(not CONDITION)")
        return m.Not(condition(body, item, scope.deeper(item)))
    if keyword in ("imply", "implies"):
        premise, conclusion = operands(item, 2, "(imply CONDITION CONDITION)")
        inner = scope.deeper(item)
        return m.Imply(condition(premise, item, inner), condition(conclusion, item, inner))
    if keyword == "exists":
        declared, body = operands(item, 2, "(exists (VARIABLES) CONDITION)")
        variables, inner = scope.quantify(declared, item)
        return m.Exists(variables, condition(body, item, inner))
    if keyword == "preference" and isinstance(item[-1], list):
        raise FormError(item, "a preference can stand only below 'and' and 'forall' in a goal or a precondition")
    return atom(item, within, scope)


def _universal(form: Form, scope: Scope, read: Reader) -> m.Condition:
    """An `and` or a `forall`, whose parts `read` reads."""
    if form[0] == "and":
        inner = scope.deeper(form)
        return m.conjoin(*[read(part, holder, inner) for part, holder in merged(form)])
    declared, body = operands(form, 2, "(forall (VARIABLES) CONDITION)")
    variables, inner = scope.quantify(declared, form)
    return m.Forall(variables, read(body, form, inner))


def _comparison(form: Form, scope: Scope) -> m.Condition:
    left, right = operands(form, 2, "two values to compare")
    if form[0] == "=" and isinstance(left, str) and isinstance(right, str) and _are_terms(left, right, scope):
        return m.Equals(*scope.terms(form))
    return m.Comparison(form[0], expression(left, form, scope), expression(right, form, scope))


def _are_terms(left: str, right: str, scope: Scope) -> bool:
    """Whether `(= left right)` compares objects, and not numbers."""
    for word in (left, right):
        if word not in scope.variables and (word == "?duration" or word in scope.functions):
            return False
    return parse_number(left) is None or parse_number(right) is None


def preference_parts(item: Form | str) -> tuple[str, Form] | None:
    """The name and the body, if this is a preference."""
    match item:
        case ["preference", str(name), list(body)]:
            return name, body
        case ["preference", list(body)]:
            return "", body
    return None


def goal(item: Form | str, within: Form, scope: Scope) -> m.Condition:
    """A condition that may hold preferences."""
    keyword = keyword_of(item)
    if keyword in ("and", "forall") and isinstance(item, list):
        return _universal(item, scope, goal)
    preference = preference_parts(item) if keyword == "preference" else None
    if preference:
        name, body = preference
        return m.Preference(name, condition(body, within, scope))
    return condition(item, within, scope)


def constraint(item: Form | str, within: Form, scope: Scope) -> m.Condition:
    """A PDDL3 constraint, which may hold preferences."""
    if isinstance(item, list) and keyword_of(item) in ("and", "forall"):
        return _universal(item, scope, constraint)
    preference = preference_parts(item)
    if preference:
        name, body = preference
        return m.Preference(name, _hard_constraint(body, within, scope))
    return _hard_constraint(item, within, scope)


def _hard_constraint(item: Form | str, within: Form, scope: Scope) -> m.Condition:
    if isinstance(item, str):
        raise expected("a constraint in parentheses", item, within)
    if not item:
        return m.TRUE
    if keyword_of(item) in ("and", "forall"):
        return _universal(item, scope, _hard_constraint)
    operator = _modal_operator(item)
    if not operator:
        if _holds_modal(item):
            raise Unsupported(f"trajectory operators below '{excerpt(item[0])}'")
        return m.Modal("at end", (), (condition(item, within, scope),))
    time_count, part_count = _MODALS[operator]
    rest = item[len(operator.split()) :]
    if len(rest) != time_count + part_count:
        raise expected(f"({operator}{' TIME' * time_count}{' CONDITION' * part_count})", item, within)
    if any(_holds_modal(part) for part in rest):
        raise Unsupported("nested trajectory operators")
    times = tuple(number(word, item) for word in rest[:time_count])
    return m.Modal(operator, times, tuple(condition(part, item, scope) for part in rest[time_count:]))


def _modal_operator(form: Form) -> str:
    """The PDDL3 operator that the form starts with, or nothing."""
    operator = "at end" if form[:2] == ["at", "end"] else keyword_of(form)
    return operator if operator in _MODALS and isinstance(form[-1], list) else ""


def _holds_modal(item: Form | str) -> bool:
    pending = [item]
    while pending:
        form = pending.pop()
        if isinstance(form, list):
            if _modal_operator(form):
                return True
            pending += form
    return False


def number(item: Form | str, within: Form) -> m.Number:
    value = parse_number(item) if isinstance(item, str) else None
    if value is None:
        raise expected(f"a number ({NUMBER_LIMITS})", item, within)
    return value


def expression(item: Form | str, within: Form, scope: Scope) -> m.Expression:
    """A numeric expression."""
    if isinstance(item, str):
        return _word_expression(item, within, scope)
    try:
        known = scope.fluents.get(tuple(item))
    except TypeError:
        # It holds a form, which cannot be hashed, so it is no fluent.
        known = None
    if known is not None:
        return known
    keyword = keyword_of(item)
    if keyword in scope.functions and keyword != "total-time":
        found = m.Fluent(keyword, scope.terms(item))
        scope.fluents[tuple(item)] = found
        return found
    if keyword in ("+", "*", "-", "/"):
        if len(item) == 1 or (keyword == "/" and len(item) == 2):
            raise expected(f"({keyword} VALUE VALUE)", item, within)
        inner = scope.deeper(item)
        parts = merged(item) if keyword in "+*" else [(part, item) for part in item[1:]]
        return m.Operation(keyword, tuple([expression(part, holder, inner) for part, holder in parts]))
    if keyword == "is-violated" and scope.metric:
        operands(item, 1, "(is-violated NAME)")
        return m.IsViolated(scope.terms(item)[0])
    if (
        len(item) == 1
        and keyword
        and (keyword in ("total-time", "?duration", "#t") or parse_number(keyword) is not None)
    ):
        return _word_expression(keyword, item, scope)
    if keyword in m.FUNCTIONS:
        return _function(item, scope)
    return fluent(item, within, scope)


def _function(form: Form, scope: Scope) -> m.Operation:
    """A mathematical function, such as `(^ VALUE VALUE)`."""
    name = form[0]
    count = m.FUNCTIONS[name]
    parts = operands(form, count, f"({name}{' VALUE' * count})")
    scope.features.append(m.FUNCTION_FEATURES[name])
    inner = scope.deeper(form)
    return m.Operation(name, tuple(expression(part, form, inner) for part in parts))


def _word_expression(word: str, within: Form, scope: Scope) -> m.Expression:
    value = parse_number(word)
    if value is not None:
        return value
    if word == "?duration" and scope.durative:
        return m.Duration()
    if word == "total-time" and scope.metric:
        return m.TotalTime()
    if word == "#t" and scope.continuous:
        return ELAPSED
    if word == "#t":
        raise Unsupported("#t outside the effect of a process or the untimed effect of a durative action")
    if word in scope.functions or word == "total-cost":
        return m.Fluent(word)
    raise expected(f"(FUNCTION ARGUMENT ...) or a number ({NUMBER_LIMITS})", word, within)


def fluent(item: Form | str, within: Form, scope: Scope) -> m.Fluent:
    name = item if isinstance(item, str) else keyword_of(item)
    if not name or name[0] in "?:" or parse_number(name) is not None:
        raise expected("(FUNCTION ARGUMENT ...)", item, within)
    return m.Fluent(name, () if isinstance(item, str) else scope.terms(item))
