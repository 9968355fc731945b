"""Digests of values and of files. Stored fingerprints rest on them, so none may change."""

import hashlib
import os
from functools import lru_cache

import msgspec

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.common.files import decode

# Changes whenever the file does.
FileVersion = tuple[int, int, int, int]


def digest(value: object) -> str:
    """A short digest of anything that JSON can hold."""
    return hashlib.sha256(msgspec.json.encode(value, order="sorted")).hexdigest()[:16]


def text_digest(content: bytes) -> str:
    """The digest of a text, to which a change of encoding or line endings is none."""
    is_plain = content.isascii() and b"\r" not in content
    return hashlib.sha256(content if is_plain else decode(content).encode()).hexdigest()


def task_file_digest(path: str) -> str:
    """The `text_digest` of a file."""
    return _file_digest(path, as_text=True)


def program_file_digest(path: str) -> str:
    """The digest of a file's bytes."""
    return _file_digest(path, as_text=False)


def file_version(path: str) -> FileVersion:
    found = os.stat(path)
    return found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns


def _file_digest(path: str, *, as_text: bool) -> str:
    try:
        return _digest_of_version(path, as_text, file_version(path))
    except OSError as error:
        raise UserError(f"{path}: cannot read it ({error.strerror}). Check the path and its permissions.") from error


@lru_cache(maxsize=4096)
def _digest_of_version(path: str, as_text: bool, _version: FileVersion) -> str:
    with open(path, "rb") as file:
        return text_digest(file.read()) if as_text else hashlib.file_digest(file, "sha256").hexdigest()
