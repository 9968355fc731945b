"""Puts parentheses around the steps that an answer writes without them."""

import re

from pytest_plannerbench.modelling.cues import CONNECTOR
from pytest_plannerbench.modelling.vocabulary import Vocabulary

_BETWEEN_STEPS = re.compile(rf"([,;→]|[-=]>|(?<![\w-])(?:and )?then(?![\w-]))(?:[\s,]|{CONNECTOR})*+")
_CALL = re.compile(r"(?<![\w-])([^\W\d][\w-]*+)\(([^()]*+)\)")
_COMMENT = re.compile(r";|//|#")
_REMARK_ON_A_ROW = re.compile(r"//|#")
_NAMES = re.compile(r"[\w\s-]++")


def in_parentheses(content: str, vocabulary: Vocabulary) -> str:
    """The content with `stack(a, b)`, or a line that is just `stack a b` or a row of such, written as `(stack a b)`."""
    if "(" in content:
        return _CALL.sub(r"(\1 \2)", content)
    row = row_of_steps(content, vocabulary)
    if row:
        return row
    words = without_comment(content).rstrip(" .,']").split()
    return f"({' '.join(words)})" if _is_step(words, vocabulary) else content


def row_of_steps(text: str, vocabulary: Vocabulary) -> str | None:
    """`lift a, stack a b` as `(lift a), (stack a b)`. None if the text is not such a row."""
    pieces = _BETWEEN_STEPS.split(_REMARK_ON_A_ROW.split(text, maxsplit=1)[0].rstrip(" .,;']"))
    parts = pieces[::2]
    if len(parts) < 2 or not all(_NAMES.fullmatch(part) and part.strip() for part in parts):
        return None
    if not _are_steps([part.split() for part in parts], vocabulary):
        return None
    # The space before a semicolon stays, for it tells a comment from a further step.
    pieces[::2] = [f"({part.strip()}){' ' * part.endswith(' ')}" for part in parts]
    return "".join(pieces)


def without_comment(text: str) -> str:
    return _COMMENT.split(text, maxsplit=1)[0]


def _are_steps(parts: list[list[str]], vocabulary: Vocabulary) -> bool:
    """Whether the parts of a row are steps. Where most are the task's, the others count too, so none is dropped."""
    of_actions = [words for words in parts if words[0] in vocabulary.actions]
    only_names_actions = bool(vocabulary.objects) and all(len(words) == 1 for words in of_actions)
    # As in `stack a on b`.
    is_english = not all(_is_step(words, vocabulary) for words in of_actions)
    if len(of_actions) < 2 or only_names_actions or is_english:
        return False
    return 2 * len(of_actions) > len(parts) or all(_is_step(words, vocabulary) for words in parts)


def _is_step(words: list[str], vocabulary: Vocabulary) -> bool:
    """Whether the words are an action, or any name that is applied to objects of the task."""
    if not words or not all(word in vocabulary.objects for word in words[1:]):
        return False
    return words[0] in vocabulary.actions or len(words) > 1
