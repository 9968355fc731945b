"""Formulas in a view: arithmetic, comparisons and a few functions, evaluated by simpleeval. They can run no code.

A value that a run lacks is None, and arithmetic on None gives None.
"""

import ast
import math
import operator
from collections.abc import Callable, Mapping
from fnmatch import fnmatchcase
from typing import Any

from simpleeval import EvalWithCompoundTypes

from pytest_plannerbench.common.errors import UserError, suggest

MAX_FORMULA_LENGTH = 2000
_MAX_DEPTH = 100


class _Misuse(Exception):
    """Text where a number belongs, or the reverse."""


def _numeric(function: Callable[..., Any]) -> Callable[..., Any]:
    """The function for numbers only. It gives None for a missing value, and where it is not defined."""

    def guarded(*values: Any) -> Any:
        if None in values:
            return None
        for value in values:
            if not isinstance(value, int | float):
                raise _Misuse(f"{value!r} is not a number, so it cannot be calculated with.")
        try:
            result = function(*values)
        except (ArithmeticError, ValueError):
            return None
        return result if abs(result) < 1e300 else None

    return guarded


def _refuse_mixed(left: Any, right: Any) -> None:
    if left is not None and right is not None and isinstance(left, str) != isinstance(right, str):
        raise _Misuse(f"it compares {left!r} with {right!r}. Put a text in quotes, and a number in none.")


def _equal(left: Any, right: Any) -> bool:
    _refuse_mixed(left, right)
    return bool(left == right)


def _ordering(compare: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    def guarded(left: Any, right: Any) -> Any:
        _refuse_mixed(left, right)
        return None if left is None or right is None else compare(left, right)

    return guarded


def _within(item: Any, whole: Any) -> bool:
    if isinstance(whole, list | tuple):
        return any(_equal(item, each) for each in whole)
    _refuse_mixed(item, whole)
    return item is not None and whole is not None and item in whole


def _log_score(value: Any, best: Any, worst: Any) -> Any:
    """1 at `best` or beyond, 0 at `worst` or beyond, and logarithmic between. A missing value scores 0."""
    return 0.0 if value is None else _numeric(_between)(value, best, worst)


def _between(value: float, best: float, worst: float) -> float:
    clamped = min(max(value, min(best, worst)), max(best, worst))
    return abs(math.log(clamped / worst) / math.log(best / worst))


def _matches(text: Any, glob: Any) -> bool:
    return text is not None and fnmatchcase(str(text), str(glob))


_OPERATORS = {
    ast.Add: _numeric(operator.add),
    ast.Sub: _numeric(operator.sub),
    ast.Mult: _numeric(operator.mul),
    ast.Div: _numeric(operator.truediv),
    ast.FloorDiv: _numeric(operator.floordiv),
    ast.Mod: _numeric(operator.mod),
    ast.Pow: _numeric(math.pow),
    ast.USub: _numeric(operator.neg),
    ast.UAdd: _numeric(operator.pos),
    ast.Not: lambda value: None if value is None else not value,
    ast.Eq: _equal,
    ast.NotEq: lambda left, right: not _equal(left, right),
    ast.Lt: _ordering(operator.lt),
    ast.LtE: _ordering(operator.le),
    ast.Gt: _ordering(operator.gt),
    ast.GtE: _ordering(operator.ge),
    ast.In: _within,
    ast.NotIn: lambda item, whole: not _within(item, whole),
}
# Each with the least and the greatest number of its arguments.
_FUNCTIONS: dict[str, tuple[Callable[..., Any], int, float]] = {
    "min": (_numeric(min), 2, math.inf),
    "max": (_numeric(max), 2, math.inf),
    "abs": (_numeric(abs), 1, 1),
    "log": (_numeric(math.log), 1, 2),
    "log_score": (_log_score, 3, 3),
    "matches": (_matches, 2, 2),
}
_ALLOWED = (
    ast.BinOp, ast.UnaryOp, ast.BoolOp, ast.And, ast.Or, ast.Compare, ast.IfExp, ast.Call, ast.Name, ast.Load,
    ast.Constant, ast.List, ast.Tuple, *_OPERATORS,
)  # fmt: skip


class Formula:
    """A checked formula. `names` are the columns that it reads, and `place` is where a message says that it stands."""

    def __init__(self, text: str, place: str) -> None:
        # Python takes no line break here, nor the unbreakable space of a formula that was copied from a page.
        self.text = text.replace("\n", " ").replace("\N{NO-BREAK SPACE}", " ").strip()
        self.place = place
        self._tree = self._parse()
        self._check(self._tree, depth=0)
        nodes = list(ast.walk(self._tree))
        called = [node.func for node in nodes if isinstance(node, ast.Call)]
        self.names = sorted({node.id for node in nodes if isinstance(node, ast.Name) and node not in called})
        self._evaluator = EvalWithCompoundTypes(operators=_OPERATORS)
        self._evaluator.functions = {name: function for name, (function, _, _) in _FUNCTIONS.items()}

    def value(self, values: Mapping[str, Any]) -> Any:
        """What it gives for these values of its names."""
        self._evaluator.names = values
        try:
            return self._evaluator.eval(self.text, previously_parsed=self._tree)
        except (_Misuse, TypeError) as error:
            raise self.mistake(str(error)) from error

    def mistake(self, problem: str) -> UserError:
        return UserError(f"{self.place}: {problem}")

    def _parse(self) -> ast.expr:
        if len(self.text) > MAX_FORMULA_LENGTH:
            raise self.mistake(f"longer than {MAX_FORMULA_LENGTH} characters, the limit for a formula. Shorten it.")
        try:
            return ast.parse(self.text, mode="eval").body
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            hint = "Write it as in Python, with ==, and, or and not, and text in quotes."
            raise self.mistake(f"'{self.text}' is not a formula. {hint}") from error

    def _check(self, node: ast.AST, depth: int) -> None:
        if depth > _MAX_DEPTH:
            raise self.mistake("nested too deeply. Split it into several attributes.")
        if isinstance(node, ast.BitXor):
            raise self.mistake("write a power as x ** y.")
        plain = not isinstance(node, ast.Constant) or isinstance(node.value, int | float | str | None)
        if not isinstance(node, _ALLOWED) or not plain:
            raise self.mistake(self._not_allowed())
        if isinstance(node, ast.Call):
            self._check_call(node)
        for child in ast.iter_child_nodes(node):
            self._check(child, depth + 1)

    def _check_call(self, call: ast.Call) -> None:
        if not isinstance(call.func, ast.Name):
            raise self.mistake(self._not_allowed())
        name = call.func.id
        if name not in _FUNCTIONS:
            raise self.mistake(f"there is no function '{name}'. {suggest(name, _FUNCTIONS)}")
        _, least, most = _FUNCTIONS[name]
        if not least <= len(call.args) <= most:
            wanted = least if least == most else f"{least} or more" if most == math.inf else f"{least} or {most}"
            raise self.mistake(f"{name} takes {wanted} argument(s), and has {len(call.args)}.")

    def _not_allowed(self) -> str:
        return f"'{self.text}' is more than a formula can do. Use arithmetic, comparisons and {', '.join(_FUNCTIONS)}."
