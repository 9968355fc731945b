"""Stored JSON files, each of which says in `format-version` which format it has."""

import os
from typing import TypeVar

import msgspec

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.common.files import write_atomically

_Content = TypeVar("_Content")


class DamagedFile(UserError):
    """A stored file that cannot be read. The message is only the cause, since each caller knows its own mend."""


class _Header(msgspec.Struct, rename="kebab"):
    format_version: int | None = None


def check_version(found: int | None, newest_known: int, path: str | os.PathLike[str]) -> None:
    """Refuse a file that a later release wrote."""
    if found is not None and found > newest_known:
        raise UserError(f"{path}: has format-version {found}, from a later pytest-plannerbench. Upgrade to open it.")


def read_stored(path: str | os.PathLike[str], kind: type[_Content], newest_known: int) -> _Content | None:
    """The file's content, or None if there is no such file. The version is checked first, as it decides the shape."""
    try:
        with open(path, "rb") as file:
            content = file.read()
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise UserError(f"{path}: cannot read it ({error.strerror}). Check its permissions.") from error
    try:
        header = msgspec.json.decode(content, type=_Header)
        check_version(header.format_version, newest_known, path)
        return msgspec.json.decode(content, type=kind)
    except (ValueError, RecursionError) as error:
        raise DamagedFile(str(error)) from error


def encode_stored(content: object) -> bytes:
    """JSON with one value a line, so that people and `diff` can read it."""
    return msgspec.json.format(msgspec.json.encode(content), indent=1) + b"\n"


def write_stored(path: str | os.PathLike[str], content: object) -> None:
    """Write the file so that nobody sees half of it."""
    write_atomically(path, encode_stored(content))
