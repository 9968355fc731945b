"""Reading text as people save it, and writing files that are never seen half written."""

import codecs
import errno
import os
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pytest_plannerbench.common.errors import UserError

MB = 2**20
MAX_INPUT_BYTES = 256 * MB

LITTER_STARTS = (".", "#", "~$")

_PLAIN_NAME = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.+-]{0,149}")


def decode(data: bytes) -> str:
    """UTF-8, UTF-16 with a BOM, or else Latin-1; every line ends in a bare newline."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        text = data.decode("utf-16", errors="replace")
    else:
        data = data.removeprefix(codecs.BOM_UTF8)
        try:
            text = data.decode()
        except UnicodeDecodeError:
            text = data.decode("latin-1")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def read_text(path: str | os.PathLike[str], max_bytes: int = MAX_INPUT_BYTES) -> str:
    """A user's text file, or a `UserError` that says why it cannot be had."""
    try:
        with open(path, "rb") as file:
            size = os.fstat(file.fileno()).st_size
            # A pipe has no size, so it is read up to the limit.
            wanted = -1 if size else max_bytes + 1
            data = b"" if size > max_bytes else file.read(wanted)
    except OSError as error:
        raise UserError(f"{path}: cannot read it ({error.strerror}). Check the path and its permissions.") from error
    if max(size, len(data)) > max_bytes:
        raise UserError(f"{path}: larger than {max_bytes // MB} MB, the limit for this kind of file.")
    return decode(data)


def write_atomically(path: str | os.PathLike[str], content: str | bytes) -> None:
    """Write a file so that readers see the old one or the whole new one, also over NFS. Missing folders are made."""
    folder = os.path.dirname(path) or "."
    draft = os.path.join(folder, f".{os.urandom(8).hex()}.tmp")
    data = content.encode(errors="backslashreplace") if isinstance(content, str) else content
    try:
        if not os.path.isdir(folder):
            os.makedirs(folder, exist_ok=True)
        try:
            with open(draft, "wb") as file:
                file.write(data)
            os.replace(draft, path)
        except BaseException:
            with suppress(FileNotFoundError):
                os.unlink(draft)
            raise
    except OSError as error:
        raise WriteError(path, error) from error


def try_writing_in(folder: Path) -> None:
    """Makes the folder, and raises `WriteError` now rather than after hours of work."""
    probe = folder / f".{os.urandom(8).hex()}.probe"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        try:
            probe.write_text("probe")
        finally:
            probe.unlink(missing_ok=True)
    except OSError as error:
        raise WriteError(folder, error) from error


class WriteError(UserError):
    """A full disk or a folder that cannot be written: going on would only lose more work."""

    def __init__(self, path: str | os.PathLike[str], cause: OSError) -> None:
        if cause.errno in (errno.ENOSPC, errno.EDQUOT):
            mend = "Free some space, or choose another folder."
        elif cause.errno in (errno.EMFILE, errno.ENFILE):
            mend = "Raise the limit with `ulimit -n`, or run fewer workers."
        else:
            mend = "Mend that, or choose a writable folder."
        super().__init__(f"cannot write {path}: {cause.strerror}. {mend}")


@contextmanager
def writing(path: str) -> Iterator[None]:
    """Turn a failure to write into the error that stops a sweep."""
    try:
        yield
    except OSError as error:
        raise WriteError(error.filename2 or error.filename or path, error) from error


def is_litter(name: str) -> bool:
    """Whether a file name is that of a hidden file, an editor's backup or an archive's leftover."""
    return (
        name.startswith(LITTER_STARTS)
        or name.lower().endswith(("~", ".bak", ".orig", ".swp", ".tmp"))
        or name == "__MACOSX"
    )


def is_utf8(path: str) -> bool:
    """Whether a path is UTF-8. Other names, as from an old archive, cannot be stored in JSON."""
    return path.isascii() or not any("\ud800" <= character <= "\udfff" for character in path)


def shown(path: str) -> str:
    """The path for a message, with the bytes that are not UTF-8 as escapes."""
    return os.fsencode(path).decode(errors="backslashreplace")


def list_files(folder: Path, suffix: str) -> list[Path]:
    """The folder's files with this suffix, in any letter case, sorted and without litter."""
    return sorted(p for p in folder.iterdir() if p.suffix.lower() == suffix and not is_litter(p.name) and p.is_file())


def safe_name(text: str) -> str:
    """A file name that no shell, LaTeX or file system minds. Different texts get different names."""
    return text if _PLAIN_NAME.fullmatch(text) else hashed_name(text)


def hashed_name(text: str) -> str:
    """A readable file name that a checksum keeps apart from those of similar texts."""
    readable = re.sub(r"[^A-Za-z0-9_.+-]", "_", text).lstrip(".+-")[:120]
    return f"{readable}-{zlib.crc32(text.encode(errors='backslashreplace')):08x}"
