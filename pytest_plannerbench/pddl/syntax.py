"""Text to nested lists of lower-case words, and errors that say where."""

import gc
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.common.files import MB

MAX_BYTES = 128 * MB
MAX_NESTING = 20_000

Form = list[Any]  # Of words and forms.

_STRAYS = "\ufeff\x1a`"  # A byte order mark, the Ctrl-Z that ends a DOS file, and Lisp's backquote.
_COMMENT = re.compile(r";[^\n]*")
_DETACHED_NAME = re.compile(r"\?(?<=[\s(]\?)[ \t]++(?=[a-z])")


class PddlError(UserError):
    """A domain, problem or plan that cannot be read."""


class FormError(Exception):
    """A mistake in a form. `parsed` turns it into a `PddlError`, so that no form has to carry its line."""

    def __init__(self, form: Form, message: str, word: str | None = None) -> None:
        super().__init__(message)
        self.form = form
        self.word = word


def expected(what: str, found: Form | str, within: Form) -> FormError:
    """The error for an item that is not what its place asks for."""
    message = f"expected {what}, found '{excerpt(found)}'"
    return FormError(within, message, found) if isinstance(found, str) else FormError(found, message)


def excerpt(item: Form | str, depth: int = 2) -> str:
    """The beginning of a word or form, for a message."""
    if isinstance(item, str):
        printable = "".join(c if c.isprintable() else "\N{REPLACEMENT CHARACTER}" for c in item[:60])
        return f"{printable}..." if len(item) > 60 else printable
    if not depth:
        return "(...)"
    parts = [excerpt(part, depth - 1) for part in item[:5]]
    if len(item) > 5:
        parts.append("...")
    return f"({' '.join(parts)})"


@contextmanager
def parsed(text: str, source: str, *, spare_parenthesis: bool = False) -> Iterator[Form]:
    """The text's top-level forms. A `FormError` raised within gets its file and line.

    `spare_parenthesis` forgives one `)` too many at the very end.
    """
    if len(text) > MAX_BYTES:
        raise PddlError(f"{source}: larger than {MAX_BYTES // MB} MB, the limit for PDDL.")
    text = _COMMENT.sub("", text).lower()
    # Some PDDL+ files write `? g` for `?g`, and IPC files glue variables to names, as in `(aircraft?a)`.
    text = _DETACHED_NAME.sub("?", text).replace("?", " ?")
    for stray in _STRAYS:
        text = text.replace(stray, " ")
    if spare_parenthesis and text.count(")") == text.count("(") + 1:
        text = text.rstrip().removesuffix(")")
    top: Form = []
    try:
        with collector_paused():
            _nest(text, top)
            yield top
    except FormError as error:
        sentence = str(error) if str(error).endswith((".", "?")) else f"{error}."
        raise PddlError(f"{source}:{_line_of(error, top, text)}: {sentence}") from None


@contextmanager
def collector_paused() -> Iterator[None]:
    """Switches the garbage collector off for a while.

    A large file makes millions of small objects and no garbage: looking for cycles would take half of the time.
    """
    collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if collecting:
            gc.enable()


def _nest(text: str, top: Form) -> None:
    """Puts the text's words and forms into `top`. Each piece of the text starts a form, and may close several."""
    pieces = iter(text.split("("))
    before = next(pieces)
    if ")" in before:
        raise FormError(top, "expected '(define', found ')'", ")")
    top += before.split()
    current = top
    enclosing: list[Form] = []
    for piece in pieces:
        words, closed, rest = piece.partition(")")
        form: Form = words.split()
        current.append(form)
        if not closed:
            enclosing.append(current)
            current = form
            if len(enclosing) >= MAX_NESTING:
                raise FormError(form, f"parentheses are nested more than {MAX_NESTING:,} deep, which is the limit")
        elif rest and not rest.isspace():
            words, *after_each_close = rest.rstrip().split(")")
            if words:
                current += words.split()
            for words in after_each_close:
                if not enclosing:
                    raise FormError(form, "expected the end of the file, found a ')' that closes nothing")
                current = enclosing.pop()
                if words:
                    current += words.split()
    if enclosing:
        culprit = _unclosed(enclosing, current)
        raise FormError(culprit, f"expected a ')' to close '{excerpt(culprit[:2], 1)[:-1]}', found the end of the file")


def _unclosed(enclosing: list[Form], innermost: Form) -> Form:
    """The form that lacks its parenthesis: a section that has swallowed the next, rather than the `define`."""
    if len(enclosing) == 1:
        for section in innermost:
            if isinstance(section, list) and any(keyword_of(part).startswith(":") for part in section):
                return section
    return innermost


def keyword_of(item: Form | str) -> str:
    """The word that a form starts with, or nothing."""
    return item[0] if isinstance(item, list) and item and isinstance(item[0], str) else ""


def _line_of(error: FormError, top: Form, text: str) -> int:
    """The error's line. The n-th form in reading order starts at the n-th opening parenthesis."""
    pending = [top]
    count = 0
    while pending:
        form = pending.pop()
        if form is error.form:
            break
        count += 1
        pending.extend(part for part in reversed(form) if isinstance(part, list))
    opening = next(islice(re.finditer(r"\(", text), count - 1, None), None) if count else None
    position = opening.start() if opening else 0
    if error.word:
        word = re.compile(rf"(?<![^\s()]){re.escape(error.word[:200])}").search(text, position)
        position = word.start() if word else position
    return text.count("\n", 0, position) + 1


def definition(top: Form, kind: str) -> tuple[str, list[Form]]:
    """The name and the sections of `(define (kind name) ...)`. Lisp around it, such as `in-package`, is skipped."""
    wanted = f"(define ({kind} NAME) ...)"
    definitions = [form for form in top if keyword_of(form) == "define" and len(form) > 1]
    found = next((form for form in definitions if keyword_of(form[1]) == kind), None)
    if found is None:
        if definitions and keyword_of(definitions[0][1]) in ("domain", "problem"):
            raise FormError(
                definitions[0], f"expected a {kind}, found a {definitions[0][1][0]}. Check the files' order"
            )
        if not top:
            raise FormError(top, f"expected {wanted}, found an empty file")
        raise expected(wanted, top[0], top)
    for item in top:
        # A section out here would be lost, and the task would silently be another.
        if keyword_of(item).startswith(":"):
            raise FormError(item, f"expected '{excerpt(item[0])}' inside (define ...). Look for a ')' too many above")
    if not all(isinstance(word, str) for word in found[1]):
        raise expected(f"({kind} NAME)", found[1], found)
    for section in found[2:]:
        if not keyword_of(section).startswith(":"):
            raise expected("a section, such as (:action ...) or (:init ...)", section, found)
    return " ".join(found[1][1:]), found[2:]


def operands(form: Form, count: int, shape: str) -> Form:
    """What follows the form's first word, which must be so many items."""
    if len(form) != count + 1:
        raise expected(shape, form, form)
    return form[1:]


def words(form: Form, start: int = 0) -> tuple[str, ...]:
    """The form's items from `start` on, which must all be words."""
    for item in form[start:]:
        if not isinstance(item, str):
            raise expected("a name", item, form)
    return tuple(form[start:])


def typed_names(form: Form, start: int = 0) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Each name of a list such as `a b - t c - (either t u) d`, with its types."""
    names: list[str] = []
    items = iter(form[start:])
    for item in items:
        if not isinstance(item, str):
            raise expected("a name or '- TYPE'", item, form)
        if item[0] in "\N{EN DASH}\N{EM DASH}\N{MINUS SIGN}":
            # A word processor puts these for `-`. As a name, it would leave the objects before it without their type.
            raise expected("a plain '-' before a type", item, form)
        if item[0] != "-":
            names.append(item)
            continue
        types = _types(item[1:] or next(items, "object"), form)
        for name in names:
            yield name, types
        names.clear()
    for name in names:
        yield name, ("object",)


def _types(item: Form | str, within: Form) -> tuple[str, ...]:
    if isinstance(item, str) and item[0] not in "?-":
        return (item,)
    if isinstance(item, list) and keyword_of(item) == "either" and len(item) > 1:
        return words(item, 1)
    raise expected("a type or (either TYPE ...)", item, within)


def declare(known: dict[str, tuple[str, ...]], section: Form) -> None:
    """Adds the section's typed names. One that is declared again has all the types that it was given."""
    for name, types in typed_names(section, 1):
        if name[0] == "?":
            raise expected("a name without '?'", name, section)
        known[name] = tuple(dict.fromkeys(known[name] + types)) if name in known else types
