"""Tells domains from problems by the start of a file, so that megabytes of facts are never read."""

import os
import re
from collections.abc import Iterator
from typing import Literal

from pytest_plannerbench.common.files import MAX_INPUT_BYTES, decode

Kind = Literal["domain", "problem"]

_COMMENT = re.compile(r";.*")
_HEADER = re.compile(
    r"""\s*+ (?: \( \s*+ in-package [^()]*+ \) \s*+ )?
    \( \s*+ define \s*+ \( \s*+
    (?: domain (?![^\s()]) \s*+ (?P<defined> [^\s()]*+ ) (?=[\s()])
      | problem (?![^\s()]) (?: [^()]*+ \) \s*+ \( \s*+ :domain \s++ (?P<used> [^\s()]++ ) (?=[\s()]) )? )""",
    re.VERBOSE | re.IGNORECASE,
)
_LONGEST_HEADER = 400


def read_header(path: str) -> tuple[Kind, str] | None:
    """What the file is and which domain it defines or uses, in lower case. None if it is not PDDL."""
    header = None
    for text in growing_heads(path, 1024):
        header = _HEADER.match(text)
        if (header and header.lastgroup) or len("".join(text.split())) > _LONGEST_HEADER:
            break
    if header is None:
        return None
    if header.lastgroup == "defined":
        return "domain", header["defined"].lower()
    return "problem", (header["used"] or "").lower()


def growing_heads(path: str, size: int) -> Iterator[str]:
    """Ever longer starts of the file, without comments. The last is the whole file."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        data = os.read(descriptor, size)
        while True:
            text = decode(data)
            yield _COMMENT.sub("", text) if ";" in text else text
            more = os.read(descriptor, min(3 * len(data), MAX_INPUT_BYTES - len(data)))
            if not more:
                return
            data += more
    finally:
        os.close(descriptor)
