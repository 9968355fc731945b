"""Continuous effects: from `(increase (x) (* #t RATE))` to the rate."""

from pytest_plannerbench.pddl import model as m
from pytest_plannerbench.pddl.formulas import ELAPSED, Unsupported
from pytest_plannerbench.pddl.syntax import Form


def mentions_time(form: Form) -> bool:
    """Whether `#t` stands anywhere in the form."""
    pending = [form]
    while pending:
        items = pending.pop()
        if "#t" in items:
            return True
        pending += [item for item in items if isinstance(item, list)]
    return False


def as_rate(change: m.Atom | m.Not | m.Update) -> m.Update:
    """The change, with its amount for each unit of time."""
    if not isinstance(change, m.Update) or change.operator not in ("increase", "decrease"):
        raise Unsupported("continuous effects other than increase and decrease")
    if _degree(change.value) != 1:
        raise Unsupported("continuous effects that are not a rate times #t")
    return m.Update(change.operator, change.target, _in_unit_time(change.value))


def _degree(expression: m.Expression) -> int | None:
    """The power of `#t` that the expression is proportional to, or None if there is none."""
    if not isinstance(expression, m.Operation):
        return 1 if expression == ELAPSED else 0
    degrees = []
    for operand in expression.operands:
        degree = _degree(operand)
        if degree is None:
            return None
        degrees.append(degree)
    if expression.operator in ("+", "-"):
        return degrees[0] if len(set(degrees)) == 1 else None
    if expression.operator == "*":
        return sum(degrees)
    if expression.operator == "/":
        return degrees[0] - sum(degrees[1:])
    return None if any(degrees) else 0


def _in_unit_time(expression: m.Expression) -> m.Expression:
    """The expression with 1 for `#t`."""
    if not isinstance(expression, m.Operation):
        return 1 if expression == ELAPSED else expression
    operands = [_in_unit_time(operand) for operand in expression.operands]
    if expression.operator == "*" and len(operands) == 2 and 1 in operands:
        operands.remove(1)
        return operands[0]
    return m.Operation(expression.operator, tuple(operands))
