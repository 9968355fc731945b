"""A folder of figures. A figure stays in it only while it shows the same numbers as the tables."""

import hashlib
from collections.abc import Callable, Collection, Mapping
from pathlib import Path

import msgspec

from pytest_plannerbench.common.errors import UserError, suggest
from pytest_plannerbench.common.files import write_atomically
from pytest_plannerbench.common.progress import with_progress
from pytest_plannerbench.common.storage import DamagedFile, read_stored, write_stored
from pytest_plannerbench.reporting.drawings import Drawing
from pytest_plannerbench.reporting.latex import escape
from pytest_plannerbench.reporting.output import remove_files

DEFAULT_FORMATS = ("pdf", "png")
FORMATS = ("pdf", "png", "svg", "eps", "ps", "jpg", "jpeg", "tif", "tiff", "webp")
RECORD_FILE = ".figures.json"
FORMAT_VERSION = 1


class _Record(msgspec.Struct, rename="kebab"):
    """By name, a digest of what each figure in the folder shows. It is empty while that figure is being written."""

    format_version: int = FORMAT_VERSION
    figures: dict[str, str] = {}


def parse_formats(text: str) -> tuple[str, ...]:
    """The formats in a list such as `pdf,svg`."""
    words = text.lower().replace(",", " ").split() or [""]
    formats = tuple(dict.fromkeys(word.lstrip(".") for word in words))
    for kind in formats:
        if kind not in FORMATS:
            raise UserError(f"--formats: '{kind}' is not a figure format. {suggest(kind, FORMATS)}")
    return formats


def update_figures(
    folder: Path, drawings: Mapping[str, Callable[[], Drawing]], formats: Collection[str]
) -> tuple[dict[str, bytes], dict[str, str]]:
    """Draw the figures, and return each as PNG and each one's caption, by name.

    Without formats nothing is drawn, and the figures of an earlier run are kept if their numbers are the same.
    """
    recorded = _recorded(folder)
    wanted = {name: make() for name, make in drawings.items() if formats or name in recorded}
    digests = {name: _digest(drawing) for name, drawing in wanted.items()}
    for name, digest in recorded.items():
        if digests.get(name) != digest:
            remove_files(folder, files_of(name))
    if formats and wanted:
        write_stored(folder / RECORD_FILE, _Record(figures=dict.fromkeys(wanted, "")))
        for name in with_progress(list(wanted), "drawing figures"):
            _draw(folder, name, wanted[name], formats)
    else:
        digests = {name: digest for name, digest in digests.items() if recorded[name] == digest}
    if digests:
        write_stored(folder / RECORD_FILE, _Record(figures=digests))
    else:
        remove_files(folder, [RECORD_FILE])
    for name in digests:
        write_atomically(folder / f"{name}.caption.txt", wanted[name].caption + "\n")
        write_atomically(folder / f"{name}.caption.tex", escape(wanted[name].caption) + "\n")
    found = {name: _picture(folder, name) for name in digests}
    pictures = {name: picture for name, picture in found.items() if picture}
    return pictures, {name: wanted[name].caption for name in pictures}


def files_of(name: str) -> list[str]:
    """Every file that a figure can have."""
    return [*(f"{name}.{kind}" for kind in FORMATS), f".{name}.png", f"{name}.caption.txt", f"{name}.caption.tex"]


def _recorded(folder: Path) -> dict[str, str]:
    try:
        record = read_stored(folder / RECORD_FILE, _Record, FORMAT_VERSION) or _Record()
    except DamagedFile:
        # It only spares work: figures that it does not vouch for are drawn again, or left off the page.
        return {}
    return {name: digest for name, digest in record.figures.items() if "/" not in name and "\0" not in name}


def _digest(drawing: Drawing) -> str:
    return hashlib.sha256(msgspec.json.encode(msgspec.structs.replace(drawing, caption=""))).hexdigest()


def _draw(folder: Path, name: str, drawing: Drawing, formats: Collection[str]) -> None:
    """The page needs a PNG, which is a hidden file where that format was not asked for."""
    from pytest_plannerbench.reporting.figures import picture_files

    for kind, content in picture_files(drawing, {*formats, "png"}).items():
        write_atomically(folder / (f"{name}.{kind}" if kind in formats else f".{name}.png"), content)


def _picture(folder: Path, name: str) -> bytes | None:
    for path in (folder / f"{name}.png", folder / f".{name}.png"):
        if path.is_file():
            return path.read_bytes()
    return None
