"""Puts parentheses around the steps that an answer writes without them."""

import re

from pytest_plannerbench.modelling.vocabulary import Vocabulary

# Words that lead from one step to the next.
CONNECTOR = (
    r"(?:first(?:ly)?|then|next|finally|lastly|and|after that|afterwards|followed by"
    r"|(?:second|third|fourth|fifth|sixth|seventh|eighth|ninth|tenth)(?:ly)?(?=,))(?![\w-])"
)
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
    """`lift a, stack a b` as `(lift a), (stack a b)`. None if the text is not such a row.

    Where most of its parts are steps of the task, the others count as steps too, so that none is dropped.
    """
    pieces = _BETWEEN_STEPS.split(_REMARK_ON_A_ROW.split(text, maxsplit=1)[0].rstrip(" .,;']"))
    parts = pieces[::2]
    if len(parts) < 2 or not all(_NAMES.fullmatch(part) and part.strip() for part in parts):
        return None
    steps = [part.split() for part in parts if _is_step(part.split(), vocabulary)]
    known = sum(words[0] in vocabulary.actions for words in steps)
    is_row = 2 * known > len(parts) or (known > 0 and len(steps) == len(parts))
    if not is_row:
        return None
    # The space before a semicolon stays, for it tells a comment from a further step.
    pieces[::2] = [f"({part.strip()}){' ' * part.endswith(' ')}" for part in parts]
    return "".join(pieces)


def without_comment(text: str) -> str:
    return _COMMENT.split(text, maxsplit=1)[0]


def _is_step(words: list[str], vocabulary: Vocabulary) -> bool:
    """Whether the words are an action, or any name that is applied to objects of the task."""
    if not words or not all(word in vocabulary.objects for word in words[1:]):
        return False
    return words[0] in vocabulary.actions or len(words) > 1
