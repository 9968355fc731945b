"""Selects pairs by an expression such as `gripper and not p01`, as pytest's `-k` does."""

import re
from collections.abc import Sequence
from pathlib import Path

from simpleeval import InvalidExpression, SimpleEval

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.experiment.pair import Pair
from pytest_plannerbench.experiment.task import TRACKS

_WORD = re.compile(r"[^\s()]+")
_OPERATORS = ("and", "or", "not")


def matching(pairs: Sequence[Pair], expression: str) -> list[Pair]:
    """The pairs that the expression selects. An empty one selects all."""
    if not expression.strip():
        return list(pairs)
    evaluator = SimpleEval()
    try:
        return [pair for pair in pairs if evaluator.eval(_with_truth_values(expression, pair).strip())]
    except (SyntaxError, InvalidExpression) as error:
        raise UserError(f"-k: cannot read '{expression}'. Join words with and, or, not and parentheses.") from error


def _with_truth_values(expression: str, pair: Pair) -> str:
    """The expression with True or False in the place of each word. A track's name means just that track."""
    names = [name.lower() for name in (pair.name, pair.planner.tag, Path(pair.planner.config_file).stem)]

    def truth_of(match: re.Match[str]) -> str:
        if match[0] in _OPERATORS:
            return match[0]
        word = match[0].lower()
        return str(word == pair.task.track if word in TRACKS else any(word in name for name in names))

    return _WORD.sub(truth_of, expression)
