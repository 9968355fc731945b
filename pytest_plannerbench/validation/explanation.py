"""Why a condition is false, in the task's own words."""

from collections.abc import Mapping
from typing import Any

from pytest_plannerbench.pddl import model as m
from pytest_plannerbench.pddl.numbers import format_number
from pytest_plannerbench.validation.evaluation import DURATION, Compiler, Env, signed_conjuncts
from pytest_plannerbench.validation.state import State, show_fact

Binding = Mapping[str, Any]
_MAX_CHARACTERS = 240
_MAX_VALUES = 6


def show(node: m.Condition | m.Expression, binding: Binding) -> str:
    """The formula as PDDL, with objects for its variables, and cut short if it is long."""
    text = _show(node, binding)
    return text if len(text) <= _MAX_CHARACTERS else f"{text[:_MAX_CHARACTERS]}..."


def _show(node: m.Condition | m.Expression, binding: Binding) -> str:
    parts = [_show(child, binding) for child in m.children(node)]
    match node:
        case m.Atom(name, args) | m.Fluent(name, args):
            return show_fact((name, *(binding.get(term, term) for term in args)))
        case m.Equals(left, right):
            return _show(m.Atom("=", (left, right)), binding)
        case m.Duration():
            return "?duration"
        case m.Comparison(operator) | m.Operation(operator):
            return show_fact((operator, *parts))
        case m.Modal(operator, times):
            return show_fact((operator, *map(format_number, times), *parts))
        case m.Exists(variables) | m.Forall(variables):
            parts.insert(0, show_fact(tuple(map(_show_variable, variables))))
    if isinstance(node, m.Number):
        return format_number(node)
    return show_fact((type(node).__name__.lower(), *parts))


def _show_variable(variable: m.Parameter) -> str:
    types = variable.types[0] if len(variable.types) == 1 else show_fact(("either", *variable.types))
    return variable.name if types == "object" else f"{variable.name} - {types}"


def why_not(state: State, condition: m.Condition, binding: Binding, wanted: bool = True) -> str:
    """The smallest part that keeps the condition from coming out as wanted, with the values that it reads."""
    for part, sign in signed_conjuncts(condition, wanted):
        compiler = Compiler(state, binding)
        if not compiler.test(part, sign)(_environment(compiler, binding)):
            return _why_not_part(state, part, binding, sign)
    raise ValueError(f"{condition} comes out as wanted")


def _why_not_part(state: State, part: m.Condition, binding: Binding, wanted: bool) -> str:
    if isinstance(part, m.Imply):
        return why_not(state, part.conclusion, binding)
    if isinstance(part, m.Forall | m.Exists) and isinstance(part, m.Forall) == wanted:
        compiler = Compiler(state, binding)
        search = compiler.search(part.variables, signed_conjuncts(part.body, not wanted))
        env = _environment(compiler, binding)
        next(search(env))
        return why_not(state, part.body, {**binding, **compiler.binding(env, part.variables)}, wanted)
    return f"{show(part if wanted else m.Not(part), binding)} is false{values_in(state, part, binding)}"


def _environment(compiler: Compiler, binding: Binding) -> Env:
    return compiler.environment(list(binding.values()))


def values_in(state: State, formula: m.Condition | m.Expression, binding: Binding) -> str:
    """The values that the formula reads, as in ", with (fuel) = 3"."""
    values = {}
    for node in m.walk(formula):
        if isinstance(node, m.Duration):
            values["?duration"] = binding[DURATION]
        elif isinstance(node, m.Fluent):
            fluent = (node.function, *(binding.get(term, term) for term in node.args))
            if fluent in state.values:
                values[show_fact(fluent)] = state.values[fluent]
    shown = []
    for name, value in list(values.items())[:_MAX_VALUES]:
        without_error = value if state.precision.sign(value) else 0
        shown.append(f"{name} = {format_number(without_error, state.precision.digits)}")
    return f", with {', '.join(shown)}" if shown else ""
