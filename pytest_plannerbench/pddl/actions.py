"""Forms to actions: their effects made flat, and durative ones split by time."""

from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from pytest_plannerbench.common.errors import suggest
from pytest_plannerbench.pddl import formulas, rates
from pytest_plannerbench.pddl import model as m
from pytest_plannerbench.pddl.formulas import Scope, Unsupported
from pytest_plannerbench.pddl.syntax import Form, FormError, excerpt, expected, keyword_of, operands

_MOMENTS = ("at start", "over all", "at end")
# The moment of an effect that goes on all the time.
_CONTINUOUS = "continuous"
_MIRRORED = {"<": ">", "<=": ">=", "=": "=", ">=": "<=", ">": "<"}


def fields(form: Form, start: int, known: tuple[str, ...]) -> dict[str, Form | str]:
    """The value after each keyword. One that is left out is the empty form."""
    found: dict[str, Form | str] = {}
    for index in range(start, len(form), 2):
        key = form[index]
        if not isinstance(key, str):
            raise expected(f"one of {', '.join(known)}", key, form)
        if key not in known:
            raise FormError(form, f"unexpected '{excerpt(key)}'. {suggest(key[:60], known)}", key)
        if key in found or index + 1 == len(form):
            raise FormError(form, f"expected '{key}' once, with a value after it", key)
        found[key] = form[index + 1]
    return {key: found.get(key, []) for key in known}


def action(form: Form, scope: Scope) -> m.Action:
    """An `:action` or an `:event`."""
    field = fields(form, 2, (":parameters", ":vars", ":precondition", ":effect"))
    parameters, scope = scope.bind(field[":parameters"], form)
    variables, scope = scope.quantify(field[":vars"], form)
    precondition = formulas.goal(field[":precondition"], form, scope)
    effects = tuple(effect for _, effect in _effects(field[":effect"], form, scope, _Context(moment="now")))
    return m.Action(form[1], parameters, precondition, effects, variables)


def process(form: Form, scope: Scope) -> m.Action:
    """A `:process`. Its effects hold rates."""
    field = fields(form, 2, (":parameters", ":precondition", ":effect"))
    parameters, scope = scope.bind(field[":parameters"], form)
    precondition = formulas.condition(field[":precondition"], form, scope)
    effects = tuple(effect for _, effect in _effects(field[":effect"], form, scope, _Context(moment=_CONTINUOUS)))
    return m.Action(form[1], parameters, precondition, effects)


def global_constraint(form: Form, scope: Scope) -> m.GlobalConstraint:
    """ENHSP's `:constraint`, which holds for all values of its parameters."""
    field = fields(form, 2, (":parameters", ":condition"))
    variables, scope = scope.quantify(field[":parameters"], form)
    condition = formulas.condition(field[":condition"], form, scope)
    return m.GlobalConstraint(form[1], m.Forall(variables, condition) if variables else condition)


def durative_action(form: Form, scope: Scope) -> m.DurativeAction:
    """A `:durative-action`, split by time."""
    field = fields(form, 2, (":parameters", ":duration", ":condition", ":effect"))
    parameters, scope = replace(scope, durative=True).bind(field[":parameters"], form)
    bounds = tuple(_bounds(field[":duration"], form, scope, at_end=False))
    at_start, over_all, at_end = _by_moment(field[":condition"], form, scope, formulas.goal)
    effects: dict[str, list[m.Effect]] = {"at start": [], "at end": [], _CONTINUOUS: []}
    for moment, effect in _effects(field[":effect"], form, scope, _Context()):
        effects[moment].append(effect)
    if effects[_CONTINUOUS]:
        scope.features.append(m.CONTINUOUS_EFFECTS)
    return m.DurativeAction(
        name=form[1],
        parameters=parameters,
        bounds=bounds,
        at_start=at_start,
        over_all=over_all,
        at_end=at_end,
        start_effects=tuple(effects["at start"]),
        end_effects=tuple(effects["at end"]),
        continuous_effects=tuple(effects[_CONTINUOUS]),
    )


def _moment(item: Form | str) -> str:
    """The "at start", "over all" or "at end" that the form starts with, or nothing."""
    match item:
        case [str(first), str(second), list()] if f"{first} {second}" in _MOMENTS:
            return f"{first} {second}"
    return ""


def _bounds(item: Form | str, within: Form, scope: Scope, at_end: bool) -> Iterator[m.DurationBound]:
    match item:
        case []:
            return
        case ["and", *_]:
            for part, holder in formulas.merged(item):
                yield from _bounds(part, holder, scope.deeper(item), at_end)
        case ["at", "start" | "end" as moment, list(body)]:
            yield from _bounds(body, item, scope.deeper(item), moment == "end")
        case [str(operator), "?duration", value] if operator in _MIRRORED:
            yield m.DurationBound(operator, formulas.expression(value, item, scope), at_end)
        case [str(operator), value, "?duration"] if operator in _MIRRORED:
            yield m.DurationBound(_MIRRORED[operator], formulas.expression(value, item, scope), at_end)
        case _:
            raise expected("(= ?duration VALUE), or the same with <= or >=", item, within)


def _by_moment(item: Form | str, within: Form, scope: Scope, read: formulas.Reader) -> list[m.Condition]:
    """What a timed condition asks at the start, over all and at the end."""
    if item == []:
        return [m.TRUE] * 3
    moment = _moment(item)
    keyword = keyword_of(item)
    preference = formulas.preference_parts(item) if read is formulas.goal else None
    if isinstance(item, list) and moment:
        return [read(item[2], item, scope) if moment == each else m.TRUE for each in _MOMENTS]
    if isinstance(item, list) and keyword == "and":
        parts = [_by_moment(part, holder, scope.deeper(item), read) for part, holder in formulas.merged(item)]
        return [m.conjoin(*conditions) for conditions in zip([m.TRUE] * 3, *parts, strict=True)]
    if isinstance(item, list) and keyword == "forall":
        declared, body = operands(item, 2, "(forall (VARIABLES) CONDITION)")
        variables, inner = scope.quantify(declared, item)
        wanted = _by_moment(body, item, inner, read)
        return [part if part == m.TRUE else m.Forall(variables, part) for part in wanted]
    if isinstance(item, list) and preference:
        name, body = preference
        wanted = _by_moment(body, item, scope, formulas.condition)
        if wanted.count(m.TRUE) < 2:
            raise Unsupported("a preference over several moments of an action")
        return [part if part == m.TRUE else m.Preference(name, part) for part in wanted]
    raise expected("(at start ...), (over all ...) or (at end ...)", item, within)


class _Context(Struct, frozen=True):
    """What the `forall`, `when` and `at` forms around an effect say."""

    moment: str = ""
    variables: tuple[m.Parameter, ...] = ()
    condition: m.Condition = m.TRUE
    timed: tuple[m.Condition, ...] = (m.TRUE,) * 3


def _effects(item: Form | str, within: Form, scope: Scope, context: _Context) -> Iterator[tuple[str, m.Effect]]:
    """Flat effects, each with its moment."""
    parts = formulas.merged(item) if isinstance(item, list) and keyword_of(item) == "and" else [(item, within)]
    changes = []
    continuous = []
    for part, holder in parts:
        if isinstance(part, str):
            raise expected("an effect in parentheses", part, holder)
        if not part:
            continue
        nested = _enter(part, scope, context)
        if nested:
            yield from _effects(part[-1], part, *nested)
        elif context.moment == _CONTINUOUS or (not context.moment and rates.mentions_time(part)):
            continuous.append(rates.as_rate(change(part, replace(scope, continuous=True))))
        elif context.moment:
            changes.append(change(part, scope))
        else:
            raise expected("(at start EFFECT), (at end EFFECT) or an effect with #t", part, holder)
    if changes:
        yield context.moment, _flat(changes, context, within)
    if continuous:
        if any(condition != m.TRUE for condition in context.timed):
            raise Unsupported("continuous effects under a timed condition")
        yield _CONTINUOUS, m.Effect(context.variables, context.condition, updates=tuple(continuous))


def _enter(form: Form, scope: Scope, context: _Context) -> tuple[Scope, _Context] | None:
    """The scope and context inside a form that holds other effects."""
    keyword = keyword_of(form)
    if keyword == "forall":
        declared, _ = operands(form, 2, "(forall (VARIABLES) EFFECT)")
        variables, inner = scope.quantify(declared, form)
        return inner, replace(context, variables=context.variables + variables)
    if keyword == "when":
        test = operands(form, 2, "(when CONDITION EFFECT)")[0]
        if context.moment or not _is_timed(test):
            context = replace(context, condition=m.conjoin(context.condition, formulas.condition(test, form, scope)))
        else:
            timed = map(m.conjoin, context.timed, _by_moment(test, form, scope, formulas.condition))
            context = replace(context, timed=tuple(timed))
        # Once the effect is flat, the variables of a `forall` further in will also enclose this condition.
        taken: set[str] = set()
        for node in m.walk(context.condition, *context.timed):
            if isinstance(node, m.Exists | m.Forall):
                taken.update(variable.name for variable in node.variables)
        return replace(scope.deeper(form), reserved=frozenset(taken)), context
    if not context.moment and _moment(form) in ("at start", "at end"):
        return scope.deeper(form), replace(context, moment=_moment(form))
    if not context.moment and _moment(form) == "over all" and rates.mentions_time(form):
        return scope.deeper(form), replace(context, moment=_CONTINUOUS)
    if keyword in ("oneof", "probabilistic") and isinstance(form[-1], list):
        raise Unsupported("nondeterministic effects")
    return None


def _is_timed(item: Form | str) -> bool:
    """Whether a `when` has a timed condition."""
    while keyword_of(item) in ("and", "forall") and len(item) > 1:
        item = item[-1]
    return bool(_moment(item))


def change(form: Form, scope: Scope) -> m.Atom | m.Not | m.Update:
    """One add, delete or update."""
    keyword = keyword_of(form)
    if keyword == "not":
        (deleted,) = operands(form, 1, "(not (PREDICATE ARGUMENT ...))")
        return m.Not(formulas.atom(deleted, form, scope))
    # A predicate may be called `increase` too.
    if keyword in formulas.UPDATES and len(form) > 1 and (isinstance(form[1], list) or form[1] in scope.functions):
        target, value = operands(form, 2, f"({keyword} (FUNCTION ARGUMENT ...) VALUE)")
        return m.Update(keyword, formulas.fluent(target, form, scope), formulas.expression(value, form, scope))
    return formulas.atom(form, form, scope)


def plain_effect(changes: list[m.Atom | m.Not | m.Update]) -> m.Effect:
    """An effect that makes these changes, with no condition."""
    return m.Effect(
        adds=tuple([each for each in changes if isinstance(each, m.Atom)]),
        deletes=tuple([each.body for each in changes if isinstance(each, m.Not) and isinstance(each.body, m.Atom)]),
        updates=tuple([each for each in changes if isinstance(each, m.Update)]),
    )


def _flat(changes: list[m.Atom | m.Not | m.Update], context: _Context, within: Form) -> m.Effect:
    effect = replace(plain_effect(changes), variables=context.variables, condition=context.condition)
    at_start, over_all, at_end = context.timed
    if context.moment == "at end":
        now = m.conjoin(at_end, context.condition)
        return replace(effect, condition=now, if_at_start=at_start, if_over_all=over_all)
    if over_all != m.TRUE or at_end != m.TRUE:
        raise FormError(within, "an effect at the start cannot depend on a later condition")
    return effect if at_start == m.TRUE else replace(effect, condition=m.conjoin(at_start, context.condition))
