"""The zip file: writing one that tells nothing of its maker, and unpacking one that cannot be trusted."""

import hashlib
import io
import os
import shutil
import stat
import zipfile
import zlib
from pathlib import Path

from msgspec.structs import replace

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.common.files import MB, writing
from pytest_plannerbench.common.plain_text import printable
from pytest_plannerbench.common.progress import with_progress
from pytest_plannerbench.common.storage import encode_stored
from pytest_plannerbench.publishing.layout import INDEX_FILE, Index, has_a_place, stays_inside

MAX_FILES = 1_000_000
MAX_FILE_BYTES = 512 * MB
MAX_TOTAL_BYTES = 32 * 1024 * MB
# The archive's own list of its files, which zipfile reads whole.
MAX_LISTING_BYTES = 192 * MB

# zipfile raises RuntimeError for a password, and its subclass NotImplementedError for features that it lacks.
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OverflowError)


class NoBundle(UserError):
    """A file that cannot be checked. The message is a clause that says why."""


def file_names(root: Path) -> list[str]:
    """Every file below the folder, by its path from there."""
    start = len(str(root)) + 1
    return sorted(f"{folder}/{name}"[start:] for folder, _, names in os.walk(root) for name in names)


def write_archive(root: Path, index: Index, output: Path) -> int:
    """Pack the folder with an index of its files, and return their number. The zip file appears whole or not at all."""
    names = file_names(root)
    excess = _excess({name: os.path.getsize(f"{root}/{name}") for name in names})
    if excess:
        raise UserError(f"{output}: would be too large for `verify`, since {excess}. Split the experiment.")
    draft = output.with_name(f".{os.urandom(8).hex()}.tmp")
    checksums = {}
    try:
        with writing(str(output)):
            with zipfile.ZipFile(draft, "w") as archive:
                for name in with_progress(names, "packing files"):
                    with open(f"{root}/{name}", "rb") as file:
                        content = file.read()
                    checksums[name] = hashlib.sha256(content).hexdigest()
                    archive.writestr(_entry(name), content)
                archive.writestr(_entry(INDEX_FILE), encode_stored(replace(index, files=checksums)))
            os.replace(draft, output)
    finally:
        draft.unlink(missing_ok=True)
    return len(names) + 1


def _entry(name: str) -> zipfile.ZipInfo:
    """An entry without an owner, and with the format's first day for a date."""
    entry = zipfile.ZipInfo(name)
    entry.compress_type = zipfile.ZIP_DEFLATED
    entry.external_attr = (stat.S_IFREG | 0o644) << 16
    return entry


def _excess(sizes: dict[str, int]) -> str | None:
    """The limit that files of these sizes pass, if any."""
    if len(sizes) > MAX_FILES:
        return f"it has more than {MAX_FILES:,} files"
    for name, size in sizes.items():
        if size > MAX_FILE_BYTES:
            return f"{printable(name)} is larger than {MAX_FILE_BYTES // MB} MB"
    if sum(sizes.values()) > MAX_TOTAL_BYTES:
        return f"it unpacks to more than {MAX_TOTAL_BYTES // MB // 1024} GB"
    return None


class _BoundedReader(io.BufferedReader):
    """A file that refuses to be read in one large piece, as zipfile would read a listing of any size."""

    def read(self, size: int | None = -1) -> bytes:
        if size is not None and size > MAX_LISTING_BYTES:
            raise NoBundle(f"its list of files is larger than {MAX_LISTING_BYTES // MB} MB")
        return super().read(size)


def unpack(path: str, root: Path) -> dict[str, str]:
    """Write a bundle's files into an empty folder, and return their checksums. All entries are looked at first."""
    if not os.path.isfile(path):
        raise NoBundle("there is no such file")
    try:
        with _BoundedReader(io.FileIO(path)) as file, zipfile.ZipFile(file) as archive:
            entries = _checked_entries(archive, root)
            return {entry.filename: _unpack_one(archive, entry, root) for entry in with_progress(entries, "unpacking")}
    except _DAMAGE as error:
        raise NoBundle(f"it is no whole zip file ({printable(str(error))})") from error
    except OSError as error:
        raise NoBundle(f"it cannot be unpacked ({printable(str(error))})") from error


def _checked_entries(archive: zipfile.ZipFile, root: Path) -> list[zipfile.ZipInfo]:
    """The entries that are files."""
    entries = [entry for entry in archive.infolist() if not entry.filename.endswith("/")]
    sizes = {entry.filename: entry.file_size for entry in entries}
    if INDEX_FILE not in sizes:
        raise NoBundle(f"it has no {INDEX_FILE}, so `plannerbench bundle` did not make it")
    if len(sizes) < len(entries):
        raise NoBundle("it has two files of one name")
    excess = _excess(sizes)
    if excess:
        raise NoBundle(excess)
    for entry in entries:
        fault = _fault(entry)
        if fault:
            raise NoBundle(f"its file '{printable(entry.filename[:200])}' {fault}")
    needed = sum(sizes.values())
    if needed > shutil.disk_usage(root).free:
        raise NoBundle(f"it needs {needed // MB} MB in {root.parent}. Set TMPDIR to a folder with that much room")
    return entries


def _fault(entry: zipfile.ZipInfo) -> str | None:
    if not stays_inside(entry.filename):
        return "would leave its folder"
    # A zip file from Windows gives no type.
    if stat.S_IFMT(entry.external_attr >> 16) not in (0, stat.S_IFREG):
        return "is a link or a device"
    if not has_a_place(entry.filename):
        return "has no place in a bundle"
    # zipfile expands the other kinds without a bound, whatever size the entry declares.
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        return "is not compressed by deflate"
    return None


def _unpack_one(archive: zipfile.ZipFile, entry: zipfile.ZipInfo, root: Path) -> str:
    """Write one file, and return its checksum. zipfile gives no more bytes than the entry declares."""
    path = f"{root}/{entry.filename}"
    folder = os.path.dirname(path)
    if not os.path.isdir(folder):
        os.makedirs(folder)
    checksum = hashlib.sha256()
    with archive.open(entry) as content, open(path, "xb") as file:
        for block in iter(lambda: content.read(MB), b""):
            checksum.update(block)
            file.write(block)
    return checksum.hexdigest()
