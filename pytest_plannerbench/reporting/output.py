"""Keeps a folder of reports free of files that show earlier numbers."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from pytest_plannerbench.common.files import WriteError, write_atomically


def write_files(folder: Path, files: Mapping[str, str | bytes | None]) -> None:
    """Write each file. One that has no content must not stay from an earlier sweep, so it is removed."""
    for name, content in files.items():
        if content is None:
            remove_files(folder, [name])
        else:
            write_atomically(folder / name, content)


def remove_files(folder: Path, names: Iterable[str]) -> None:
    """Remove those of these files that exist."""
    for name in names:
        try:
            (folder / name).unlink(missing_ok=True)
        except OSError as error:
            raise WriteError(folder / name, error) from error
