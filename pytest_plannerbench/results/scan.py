"""Finding and decoding tens of thousands of result files quickly."""

import os
from contextlib import suppress

import msgspec

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.common.files import LITTER_STARTS, decode, is_litter, safe_name
from pytest_plannerbench.common.storage import check_version
from pytest_plannerbench.results.importers import toolkit
from pytest_plannerbench.results.result import FORMAT_VERSION, DamagedResult, Result
from pytest_plannerbench.results.sandbox import HISTORY_FOLDER

_SUFFIXES = (".json", toolkit.MARKER_SUFFIX)
_BLOCK = 2**16
_decode_result = msgspec.json.Decoder(Result).decode


def result_files(folder: str | os.PathLike[str]) -> list[str]:
    """Every result and marker below the folder, in a fixed order."""
    return sorted(_walk(os.fspath(folder), set()))


def _walk(folder: str, seen: set[str]) -> list[str]:
    # Links are followed, since people link a planner's results in from another disk.
    real = os.path.realpath(folder)
    if real in seen:
        return []
    seen.add(real)
    try:
        with os.scandir(folder) as listing:
            entries = list(listing)
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        raise UserError(f"{folder}: cannot list it ({error.strerror}). Check its permissions.") from error
    found = []
    for entry in entries:
        if entry.is_dir():
            if _holds_results(entry, folder):
                found += _walk(entry.path, seen)
        elif entry.name.endswith(_SUFFIXES) and not entry.name.startswith(LITTER_STARTS):
            found.append(entry.path)
    return found


def _holds_results(entry: os.DirEntry[str], parent: str) -> bool:
    # `solve` keeps the history below its results if those are in no sandbox.
    if entry.name == HISTORY_FOLDER and os.path.isdir(os.path.join(parent, "logs")):
        return False
    return not is_litter(entry.name) or _is_a_planner_s(entry)


def _is_a_planner_s(entry: os.DirEntry[str]) -> bool:
    """Whether what is named like a backup is the folder of a planner with such a tag, as `fd.orig` may be."""
    if entry.name.startswith("."):
        return False
    for name in os.listdir(entry.path):
        with suppress(DamagedResult):  # another of its files will tell
            result = load(os.path.join(entry.path, name))
            if result:
                return safe_name(result.planner.tag) == entry.name
    return False


def load(path: str, content: bytes | None = None) -> Result | None:
    """The result in this file, or None if it has just gone, as a marker does when its run ends.

    `content` is the file's, if it has been read already.
    """
    try:
        content = content or _read(path)
    except FileNotFoundError:
        return None
    except OSError as error:
        raise DamagedResult(error.strerror) from error
    try:
        result = _decode_leniently(content, path) if path.endswith(toolkit.MARKER_SUFFIX) else _decode_result(content)
    except (ValueError, RecursionError):
        result = _decode_leniently(content, path)
    if result.format_version is None:
        toolkit.convert(result)
    elif result.format_version != FORMAT_VERSION:
        check_version(result.format_version, FORMAT_VERSION, path)
    return result


def _read(path: str) -> bytes:
    """The file's content. A small one takes three system calls, where `open` makes seven."""
    descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    try:
        content = os.read(descriptor, _BLOCK)
        if len(content) == _BLOCK or not content.endswith((b"\n}", b"\n}\n")):
            content += b"".join(iter(lambda: os.read(descriptor, 16 * _BLOCK), b""))
        return content
    finally:
        os.close(descriptor)


def _decode_leniently(content: bytes, path: str) -> Result:
    """Takes what an editor saved again, and the NaN and lone surrogates that pyPMTEvalToolkit can write."""
    import json

    try:
        values = json.loads(decode(content), parse_constant=lambda _: None)
        if isinstance(values, dict) and isinstance(values.get("format-version"), int):
            check_version(values["format-version"], FORMAT_VERSION, path)
        if isinstance(values, dict) and path.endswith(toolkit.MARKER_SUFFIX):
            values = toolkit.marker_values(values)
        return _decode_result(json.dumps(values, ensure_ascii=False).encode(errors="replace"))
    except (ValueError, RecursionError) as error:
        raise DamagedResult(str(error) if content else "it is empty") from error
