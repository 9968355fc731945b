"""Tells domains from problems by how their definitions start, so that megabytes of facts are never parsed."""

import os
import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from pytest_plannerbench.common.files import MAX_INPUT_BYTES, MB, decode

_COMMENT = re.compile(r";.*")
_HEADER = re.compile(
    r"""\s*+ (?: \( \s*+ in-package [^()]*+ \) \s*+ )?
    \( \s*+ define \s*+ \( \s*+
    (?: domain (?![^\s()]) \s*+ (?P<defined> [^\s()]*+ ) (?=[\s()])
      | problem (?![^\s()]) (?: [^()]*+ \) \s*+ \( \s*+ :domain \s++ (?P<used> [^\s()]++ ) (?=[\s()]) )? )""",
    re.VERBOSE | re.IGNORECASE,
)
_DEFINE = re.compile(r"\(\s*+define\s*+\(", re.IGNORECASE)
_LONGEST_HEADER = 400
# A file is searched for a second definition only this far from its start and its end.
_SEARCHED_BYTES = MB // 4


class Header(NamedTuple):
    """The start of a definition."""

    kind: Literal["domain", "problem"]
    # The domain that it defines or uses, in lower case. It is empty for a problem that does not say.
    domain_name: str


def read_headers(path: str) -> list[Header]:
    """The header of each definition in the file, which nearly always has one. There is none if it is not PDDL."""
    first = _first_header(path)
    if first is None:
        return []
    if not may_hold_several(path):
        return [first]
    *_, text = growing_heads(path, _SEARCHED_BYTES)
    return [header for header, _ in definitions(text)] or [first]


def may_hold_several(path: str) -> bool:
    """Whether the word `define` stands more than once in the file's first and last parts."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        size = os.fstat(descriptor).st_size
        parts = [os.pread(descriptor, min(size, _SEARCHED_BYTES), 0)]
        if size > _SEARCHED_BYTES:
            parts.append(os.pread(descriptor, _SEARCHED_BYTES, max(_SEARCHED_BYTES, size - _SEARCHED_BYTES)))
    finally:
        os.close(descriptor)
    if b"\0" in parts[0][:64]:
        # UTF-16 has a NUL beside each of the word's letters.
        parts = [part.replace(b"\0", b"") for part in parts]
    return sum(map(_count_defines, parts)) > 1


def _count_defines(data: bytes) -> int:
    """How often `define` stands near a colon. Facts have no colons, so nearly all of a problem is skipped."""
    count = 0
    end = 0
    reach = 128
    colon = data.find(b":")
    while colon >= 0:
        start = max(end, colon - _LONGEST_HEADER)
        # A stretch ends at a colon, so that no word is cut. Each is longer, since a domain is full of colons.
        end = data.rfind(b":", colon, colon + reach) + 1
        reach *= 2
        count += data[start:end].lower().count(b"define")
        colon = data.find(b":", end)
    return count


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


def _first_header(path: str) -> Header | None:
    match = None
    for text in growing_heads(path, 1024):
        match = _HEADER.match(text)
        if (match and match.lastgroup) or len("".join(text.split())) > _LONGEST_HEADER:
            break
    return _header_of(match) if match else None


def _header_of(match: re.Match[str]) -> Header:
    if match.lastgroup == "defined":
        return Header("domain", match["defined"].lower())
    return Header("problem", (match["used"] or "").lower())
