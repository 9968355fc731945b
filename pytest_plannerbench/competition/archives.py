"""Reads the zip and tar files that submissions come in.

An archive is never unpacked as a whole. Chosen members are copied out one by one, under names that the caller gives.
"""

import hashlib
import lzma
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple

from pytest_plannerbench.common.files import MB

SUFFIXES = (".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")
MAX_MEMBERS = 100_000
# A tar file has no index, so all of it is read to list it.
MAX_TAR_BYTES = 2048 * MB
# zipfile raises RuntimeError for a password, and its subclass NotImplementedError for an unknown compression.
_DAMAGE = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, EOFError, RuntimeError, ValueError)


class BadArchive(Exception):
    """The archive cannot be used. The message is a clause that says why."""


class Member(NamedTuple):
    """One entry of an archive, other than a folder."""

    name: str
    # Its place among the archive's entries. Names need not be unique.
    place: int
    size: int
    is_link: bool
    is_regular: bool
    executable: bool


class ArchivedFile(NamedTuple):
    """A file that a run gets from an archive."""

    archive: Path
    member: Member
    sha256: str


def archive_stem(name: str) -> str | None:
    """The file's name without its suffix, or None if it is not named like an archive."""
    for suffix in SUFFIXES:
        if name.lower().endswith(suffix):
            return name[: -len(suffix)]
    return None


def list_members(archive: Path) -> list[Member]:
    """The archive's entries, with Windows' backslashes as slashes."""
    with _entries(archive) as entries:
        return [member for member, _ in entries]


def read_members(archive: Path, wanted: Collection[Member], read: Callable[[Member, IO[bytes]], None]) -> None:
    """Call `read` on the content of each of these regular members, in one pass."""
    with _entries(archive) as entries:
        for member, open_content in entries:
            if member in wanted:
                content = open_content()
                assert content, "a regular member has content"
                with content:
                    read(member, content)


def archived_files(archive: Path, members: Collection[Member]) -> dict[Member, ArchivedFile]:
    """These members with their hashes. Reading them shows damage now, rather than at a run."""
    files = {}

    def read(member: Member, content: IO[bytes]) -> None:
        digest = hashlib.sha256()
        for block in iter(partial(content.read, MB), b""):
            digest.update(block)
        files[member] = ArchivedFile(archive, member, digest.hexdigest())

    try:
        read_members(archive, set(members), read)
    except OSError as error:
        # As from a damaged gzip or bzip2 stream.
        raise BadArchive(f"cannot be read ({error})") from error
    return files


_Entries = Iterator[tuple[Member, Callable[[], IO[bytes] | None]]]


@contextmanager
def _entries(archive: Path) -> Iterator[_Entries]:
    """Each member with a function that opens it. The kind of archive goes by its content, as people rename them."""
    with open(archive, "rb") as file:
        is_zip = file.read(2) == b"PK" and zipfile.is_zipfile(file)
        file.seek(0)
        try:
            if is_zip:
                with zipfile.ZipFile(file) as zipped:
                    yield _zip_entries(zipped)
            else:
                with _open_tar(file) as tarred:
                    yield _tar_entries(tarred)
        except _DAMAGE as error:
            cause = "it needs a password" if "password" in str(error) else str(error)
            raise BadArchive(f"cannot be read ({cause})") from error


def _open_tar(file: IO[bytes]) -> tarfile.TarFile:
    try:
        return tarfile.open(fileobj=file)
    except tarfile.ReadError as error:
        raise BadArchive("is no whole zip or tar file") from error


def _zip_entries(zipped: zipfile.ZipFile) -> _Entries:
    for place, info in enumerate(zipped.infolist()):
        _limit_members(place)
        name = info.filename.replace("\\", "/")
        if name.endswith("/"):
            continue
        mode = info.external_attr >> 16
        # A zip file from Windows gives no type.
        is_regular = stat.S_IFMT(mode) in (0, stat.S_IFREG)
        member = Member(name, place, info.file_size, stat.S_ISLNK(mode), is_regular, bool(mode & stat.S_IXUSR))
        yield member, partial(zipped.open, info)


def _tar_entries(tarred: tarfile.TarFile) -> _Entries:
    size = 0
    for place, info in enumerate(tarred):
        _limit_members(place)
        size += info.size
        if size > MAX_TAR_BYTES:
            raise BadArchive(f"holds more than {MAX_TAR_BYTES // MB} MB")
        if info.isdir():
            continue
        is_link = info.issym() or info.islnk()
        member = Member(info.name, place, info.size, is_link, info.isreg(), bool(info.mode & stat.S_IXUSR))
        yield member, partial(tarred.extractfile, info)


def _limit_members(place: int) -> None:
    if place >= MAX_MEMBERS:
        raise BadArchive(f"has more than {MAX_MEMBERS:,} entries")
