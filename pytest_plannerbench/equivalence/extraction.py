"""Finds the problem, and any domain, in an answer that may also hold prose, code fences and drafts."""

import re
from collections.abc import Iterator

_GAP = r"(?:\s|;.*\n)*"
_FENCE = re.compile(r";.*|(```|~~~)")
_BACKTICK = re.compile(r";.*|(`)")
_TOKEN = re.compile(r";.*|[()]")
_SECTION = re.compile(r"\(\s*:")
_HEADER = re.compile(rf"\(\s*define{_GAP}\([^()]*\){_GAP}\(\s*:", re.IGNORECASE)
_CONTENT = re.compile(rf"\(\s*:(?:init|goal){_GAP}\((?!\s*(?:and\s*)?(?:\.\.\.|…))", re.IGNORECASE)
# What shows that a parenthesis too many closed the definition.
_LEFT_OVER = re.compile(rf"{_GAP}(?:\)|\(\s*:)")


def extract_problem(answer: str) -> str:
    """The last definition of a problem, on the lines where it stood. Without one, the whole answer."""
    pieces = [(start, text) for start, text in _definitions(answer, "problem") if _SECTION.search(text)]
    # An explanation often quotes the first lines again, or gives the outline without any facts.
    attempts = [(start, text) for start, text in pieces if _HEADER.match(text) and _CONTENT.search(text)]
    start, text = (attempts or pieces or [(0, answer)])[-1]
    return "\n" * answer.count("\n", 0, start) + text


def extract_domain(answer: str) -> str | None:
    """The last definition of a domain, if the answer has one."""
    definitions = [text for _, text in _definitions(answer, "domain") if _HEADER.match(text)]
    return definitions[-1] if definitions else None


def _definitions(answer: str, kind: str) -> Iterator[tuple[int, str]]:
    """Whatever starts like the definition of a `problem` or a `domain`, and where."""
    opening = re.compile(rf"^[ \t]*;.*|(\(\s*define{_GAP}\(\s*{kind}\b)", re.IGNORECASE | re.MULTILINE)
    starts = [found.start() for found in opening.finditer(answer) if found[1]]
    for start, end in zip(starts, [*starts[1:], len(answer)], strict=False):
        text = _up_to(_BACKTICK if answer.endswith("`", 0, start) else _FENCE, answer[start:end])
        closed = end_of_form(text, 0)
        yield start, text if _LEFT_OVER.match(text, closed) else text[:closed]


def _up_to(closer: re.Pattern[str], text: str) -> str:
    """The text before the first closer that stands outside a comment."""
    for found in closer.finditer(text):
        if found[1]:
            return text[: found.start()]
    return text


def end_of_form(text: str, start: int) -> int:
    """The place just after the parenthesis that closes the one at `start`, or the end of the text."""
    depth = 0
    for token in _TOKEN.finditer(text, start):
        depth += (token[0] == "(") - (token[0] == ")")
        if not depth:
            return token.end()
    return len(text)
