"""Reads the named sets of a task folder's `suites.py`, as aibasel/downward-benchmarks has one. It is never executed.

A set is a function `suite_NAME()` that returns a list of domains and tasks. Only its expressions are evaluated, and
those can do no more than put lists of names together.
"""

import ast
import operator
import re
import warnings
from collections.abc import Iterator
from functools import partial
from typing import Any

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.common.files import MB, read_text

SETS_FILE = "suites.py"
PREFIX = "suite_"

_MAX_BYTES = 1 * MB
_MAX_RANGE = 10_000
# A width such as that of `%9999999d` would fill the memory.
_HUGE_WIDTH = re.compile(r"%[^a-zA-Z%]*(?:\*|\d{3})")


class NamedSets:
    """The sets of one file. Each is worked out when it is first asked for, so an odd one spoils no other."""

    def __init__(self, path: str) -> None:
        self.path = path
        self._functions: dict[str, ast.FunctionDef] = {}
        self._constants: dict[str, ast.expr] = {}
        self._values: dict[str, Any] = {}
        # By name, the line that changes a constant in a way that only executing the file would show.
        self._changed: dict[str, int] = {}
        for statement in _statements(path):
            self._note(statement)

    def _note(self, statement: ast.stmt) -> None:
        """Take in one of the file's top-level statements."""
        match statement:
            case ast.FunctionDef():
                self._functions[statement.name] = statement
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, ast.expr() as value):
                if name in self._constants:
                    self._changed[name] = statement.lineno
                self._constants[name] = value
            case ast.AugAssign(ast.Name(name), operation, value) if name in self._constants:
                self._constants[name] = ast.BinOp(self._constants[name], operation, value)
            case _:
                self._changed |= dict.fromkeys(_names_changed_by(statement), statement.lineno)

    @property
    def names(self) -> list[str]:
        """The names of the sets, without `suite_`."""
        return [name.removeprefix(PREFIX) for name in self._functions if name.startswith(PREFIX)]

    def members(self, name: str) -> list[str]:
        """The domains and the `domain:file` tasks of a set."""
        from simpleeval import InvalidExpression

        try:
            members = self._result_of(PREFIX + name)
            if not isinstance(members, list | tuple | set) or not all(isinstance(member, str) for member in members):
                raise TypeError("it returns no list of names")
        except (InvalidExpression, ArithmeticError, LookupError, TypeError, ValueError, RecursionError) as error:
            raise UserError(
                f"{self.path}: line {self._functions[PREFIX + name].lineno}: cannot work out the set '{name}' without "
                f"executing the file ({error}). Build it from lists, +, sorted() and set(), or list its domains."
            ) from error
        return sorted(set(members))

    def _result_of(self, function: str) -> Any:
        if function not in self._values:
            self._values[function] = self._returned_by(self._functions[function])
        return self._values[function]

    def _returned_by(self, function: ast.FunctionDef) -> Any:
        variables: dict[str, Any] = {}
        for statement in function.body:
            match statement:
                case ast.Expr(ast.Constant()):
                    continue
                case ast.Assign([ast.Name(name)], value):
                    variables[name] = self._evaluate(value, variables)
                case ast.AugAssign(ast.Name(name), operation, value):
                    variables[name] = self._evaluate(ast.BinOp(ast.Name(name), operation, value), variables)
                case ast.Return(ast.expr() as value):
                    return self._evaluate(value, variables)
                case _:
                    raise ValueError(f"line {statement.lineno} is neither an assignment nor a return")
        return None

    def _evaluate(self, expression: ast.expr, variables: dict[str, Any]) -> Any:
        from simpleeval import EvalWithCompoundTypes, safe_add

        def look_up(name: ast.Name) -> Any:
            if name.id in variables:
                return variables[name.id]
            if name.id in self._changed:
                raise ValueError(f"line {self._changed[name.id]} changes {name.id}")
            if name.id not in self._constants:
                raise ValueError(f"{name.id} is no constant of this file")
            if name.id not in self._values:
                self._values[name.id] = self._evaluate(self._constants[name.id], {})
            return self._values[name.id]

        functions: dict[str, Any] = {"sorted": sorted, "str": str, "range": _short_range}
        functions |= {name: partial(self._result_of, name) for name in self._functions}
        operators = {
            ast.Add: safe_add,
            ast.Sub: operator.sub,
            ast.BitOr: operator.or_,
            ast.BitAnd: operator.and_,
            ast.Mod: _formatted,
            ast.Eq: operator.eq,
            ast.NotEq: operator.ne,
            ast.Lt: operator.lt,
            ast.LtE: operator.le,
            ast.Gt: operator.gt,
            ast.GtE: operator.ge,
            ast.Not: operator.not_,
            ast.In: lambda item, items: item in items,
            ast.NotIn: lambda item, items: item not in items,
        }
        evaluator = EvalWithCompoundTypes(operators, functions, look_up)
        # Without attributes, no method of any object can be reached.
        del evaluator.nodes[ast.Attribute]
        for node in ast.walk(expression):
            if isinstance(node, ast.FormattedValue) and node.format_spec:
                _refuse_huge_width(node.format_spec)
        return evaluator.eval(ast.unparse(expression))


def _statements(path: str) -> list[ast.stmt]:
    text = read_text(path, _MAX_BYTES)
    try:
        # Python warns of backslashes that start no escape.
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text, SETS_FILE).body
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise UserError(f"{path}: is not Python ({error}). Mend it, or list the domains in sets.") from error


def _names_changed_by(statement: ast.stmt) -> Iterator[str]:
    """The names that a statement assigns to, or whose items or methods it may change them by."""
    for node in ast.walk(statement):
        match node:
            case ast.Name(name, ast.Store() | ast.Del()) | ast.Subscript(ast.Name(name), _, ast.Store() | ast.Del()):
                yield name
            case ast.Expr(ast.Call(ast.Attribute(ast.Name(name)))):
                yield name


def _short_range(*bounds: int) -> range:
    numbers = range(*bounds)
    if len(numbers) > _MAX_RANGE:
        raise ValueError(f"a range has more than {_MAX_RANGE} numbers")
    return numbers


def _formatted(template: Any, values: Any) -> Any:
    if isinstance(template, str) and _HUGE_WIDTH.search(template):
        raise ValueError(f"the width in '{template}' is too large")
    return template % values


def _refuse_huge_width(format_spec: ast.expr) -> None:
    if re.search(r"\d{3}|\{", ast.unparse(format_spec)):
        raise ValueError("a width in an f-string is too large, or not written out")
