"""Reads Downward Lab's `properties` file: one JSON object that holds an object of attributes for each run."""

import json
import lzma
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.common.files import MB, decode

# Of one file, once it is unpacked. Reading it takes about five times as much memory.
MAX_PROPERTIES_BYTES = 512 * MB
# Each run that `plannerbench export` wrote has this attribute, whose value is the export's format version.
EXPORT_MARK = "plannerbench_export"

_FILE_NAMES = ("properties", "properties.xz")
_XZ_START = b"\xfd7zXZ\x00"
_NAMING_ATTRIBUTES = ("algorithm", "domain", "problem")
_WHICH_FILE = "Name the `properties` that Lab's fetch step wrote, in the folder whose name ends in -eval."


class LabRun(msgspec.Struct, frozen=True):
    """One run, as Lab recorded it."""

    file: Path
    # The run's key in that file.
    key: str
    algorithm: str
    domain: str
    problem: str
    solved: bool
    # Everything that was recorded, and those of the values that are finite numbers.
    attributes: dict[str, Any]
    numbers: dict[str, int | float]

    @property
    def place(self) -> str:
        """As a message names the run."""
        return f"{self.file}: the run '{self.key}'"


def read_lab_runs(paths: Sequence[Path]) -> list[LabRun]:
    """The runs in these `properties` files, each plain or packed with xz, or named by its folder."""
    files = [_file_in(path) if path.is_dir() else path for path in paths]
    # A file that is named twice is read once.
    return [run for file in dict.fromkeys(files) for run in _runs_in(file)]


def _runs_in(file: Path) -> list[LabRun]:
    try:
        # Lab writes NaN and Infinity, which only the standard library's reader takes.
        content = json.loads(decode(_unpacked(file)))
    except (ValueError, RecursionError) as error:
        raise UserError(f"{file}: is not JSON ({error}). {_WHICH_FILE}") from error
    if not isinstance(content, dict) or not content:
        raise UserError(f"{file}: holds no runs. {_WHICH_FILE}")
    return [_run(file, key, attributes) for key, attributes in content.items()]


def _file_in(folder: Path) -> Path:
    found = [folder / name for name in _FILE_NAMES if (folder / name).is_file()]
    if not found:
        raise UserError(f"{folder}: holds neither `properties` nor `properties.xz`. {_WHICH_FILE}")
    if len(found) > 1:
        raise UserError(f"{folder}: holds both `properties` and `properties.xz`. Name the one that you mean.")
    return found[0]


def _unpacked(file: Path) -> bytes:
    """The file's bytes. No more than the limit is ever unpacked."""
    too_large = UserError(
        f"{file}: holds more than {MAX_PROPERTIES_BYTES // MB} MB, the limit for a properties file. "
        "Fetch it in parts with Lab's filter_algorithm, and import the parts."
    )
    try:
        if file.stat().st_size > MAX_PROPERTIES_BYTES:
            raise too_large
        with open(file, "rb") as stream:
            if stream.peek(len(_XZ_START)).startswith(_XZ_START):
                with lzma.open(stream) as unpacking:
                    content = unpacking.read(MAX_PROPERTIES_BYTES + 1)
            else:
                content = stream.read(MAX_PROPERTIES_BYTES + 1)
    except OSError as error:
        raise UserError(f"{file}: cannot read it ({error.strerror}). Check the path and its permissions.") from error
    except (lzma.LZMAError, EOFError) as error:
        raise UserError(f"{file}: is a damaged or incomplete xz file ({error}). Copy it again.") from error
    if len(content) > MAX_PROPERTIES_BYTES:
        raise too_large
    return content


def _run(file: Path, key: str, attributes: object) -> LabRun:
    if not isinstance(attributes, dict):
        raise UserError(f"{file}: '{key}' is not a run. {_WHICH_FILE}")
    algorithm, domain, problem = (_name(file, key, attributes, name) for name in _NAMING_ATTRIBUTES)
    coverage = attributes.get("coverage")
    if coverage not in (None, 0, 1):
        raise UserError(f"{file}: the run '{key}' has the coverage {coverage!r:.40}. It must be the number 0 or 1.")
    numbers = {name: value for name, value in attributes.items() if _is_finite_number(value)}
    return LabRun(file, key, algorithm, domain, problem, coverage == 1, attributes, numbers)


def _name(file: Path, key: str, attributes: dict[str, Any], attribute: str) -> str:
    value = attributes.get(attribute)
    # Experiments on generated tasks often number their problems.
    name = str(value).strip() if type(value) in (str, int) else ""
    if not name or not name.isprintable():
        raise UserError(
            f"{file}: the run '{key}' has no '{attribute}' that is one line of text. "
            "Give every run an algorithm, a domain and a problem, with Lab's run.set_property."
        )
    return name


def _is_finite_number(value: object) -> bool:
    if type(value) is float:
        return math.isfinite(value)
    return type(value) is int and abs(value) < 1e300
