"""Tells domains from problems by how their definitions start, so that megabytes of facts are never parsed."""

import os
import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from pytest_plannerbench.common.files import MAX_INPUT_BYTES, decode

_COMMENT = re.compile(r";.*")
_HEADER = re.compile(
    r"""\s*+ (?: \( \s*+ in-package [^()]*+ \) \s*+ )?
    \( \s*+ define \s*+ \( \s*+
    (?: domain (?![^\s()]) \s*+ (?P<defined> [^\s()]*+ ) (?=[\s()])
      | problem (?![^\s()]) (?: [^()]*+ \) \s*+ \( \s*+ :domain \s++ (?P<used> [^\s()]++ ) (?=[\s()]) )? )""",
    re.VERBOSE | re.IGNORECASE,
)
_DEFINE = re.compile(r"\(\s*+define\s*+\(", re.IGNORECASE)
_LINE_END = re.compile(rb"[\r\n]")
_LONGEST_HEADER = 400
_FIRST_BYTES = 512
# How much is read at each end of a file. Reading whole benchmark collections would take seconds.
_END_BYTES = 8 * 1024
# The keywords that only a domain has, those that only a problem has, and the one that a problem starts with.
_KEYWORD = re.compile(
    rb":(?:(?P<domain>effect|action|derived|predicates|method)|(?P<problem>init|goal)|(?P<opening>domain))[\s(]",
    re.IGNORECASE,
)


class Header(NamedTuple):
    """The start of a definition."""

    kind: Literal["domain", "problem"]
    # The domain that it defines or uses, in lower case. It is empty for a problem that does not say.
    domain_name: str


def read_headers(path: str) -> list[Header]:
    """The header of each definition in the file, which nearly always has one. There is none if it is not PDDL."""
    ends = _ends_of(path)
    first = _first_header(path, ends)
    if first is None:
        return []
    if not _may_hold_more(first, ends):
        return [first]
    *_, text = growing_heads(path, _END_BYTES)
    return [header for header, _ in definitions(text)] or [first]


def _ends_of(path: str) -> bytes:
    """The file without its middle. A short file is whole."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        start = os.read(descriptor, _END_BYTES)
        if len(start) < _END_BYTES:
            return start
        size = os.lseek(descriptor, 0, os.SEEK_END)
        return start + os.pread(descriptor, _END_BYTES, max(size - _END_BYTES, _END_BYTES))
    finally:
        os.close(descriptor)


def _may_hold_more(first: Header, ends: bytes) -> bool:
    """Whether the ends of a file hint at a second definition.

    One of the other kind shows in how the file ends, however long the two are. One of the same kind shows only if it
    starts within these parts.
    """
    if b"\0" in ends[:64]:
        # UTF-16 is too rare to be worth a short cut.
        return True
    if first.kind == "problem":
        keywords = list(_keywords_backwards(ends))
        return "domain" in keywords or keywords.count("opening") > 1
    # An end without any keyword is a long list of facts.
    if next(_keywords_backwards(ends[-_END_BYTES:]), None) != "domain":
        return True
    return len(ends) < _END_BYTES and ends.lower().count(b"define") > 1


def _keywords_backwards(data: bytes) -> Iterator[str | None]:
    """The group of each `_KEYWORD` outside comments. Facts have no colons, so nearly all of a problem is skipped."""
    colon = data.rfind(b":")
    while colon >= 0:
        keyword = _KEYWORD.match(data, colon)
        if keyword and not _is_commented_out(data, colon):
            yield keyword.lastgroup
        colon = data.rfind(b":", 0, colon)


def _is_commented_out(data: bytes, position: int) -> bool:
    semicolon = data.rfind(b";", 0, position)
    return semicolon >= 0 and _LINE_END.search(data, semicolon, position) is None


def definitions(text: str) -> list[tuple[Header, str]]:
    """Each domain and problem of a text without comments: its header, and its text up to the next one."""
    starts = [_HEADER.match(text, found.start()) for found in _DEFINE.finditer(text)]
    matches = [match for match in starts if match]
    ends = [match.start() for match in matches[1:]] + [len(text)]
    return [(_header_of(match), text[match.start() : end]) for match, end in zip(matches, ends, strict=False)]


def without_comments(text: str) -> str:
    """PDDL with the same lines, but no comments."""
    return _COMMENT.sub("", text) if ";" in text else text


def growing_heads(path: str, size: int) -> Iterator[str]:
    """Ever longer starts of the file, without comments. The last is the whole file."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        data = os.read(descriptor, size)
        while True:
            yield without_comments(decode(data))
            more = os.read(descriptor, min(3 * len(data), MAX_INPUT_BYTES - len(data)))
            if not more:
                return
            data += more
    finally:
        os.close(descriptor)


def _first_header(path: str, ends: bytes) -> Header | None:
    """The header that the file begins with. `ends` nearly always hold it, so the file is seldom read again."""
    match = _HEADER.match(without_comments(decode(ends[:_FIRST_BYTES])))
    if match and match.lastgroup:
        return _header_of(match)
    for text in growing_heads(path, 4 * _FIRST_BYTES):
        match = _HEADER.match(text)
        if (match and match.lastgroup) or len("".join(text.split())) > _LONGEST_HEADER:
            break
    return _header_of(match) if match else None


def _header_of(match: re.Match[str]) -> Header:
    if match.lastgroup == "defined":
        return Header("domain", match["defined"].lower())
    return Header("problem", (match["used"] or "").lower())
