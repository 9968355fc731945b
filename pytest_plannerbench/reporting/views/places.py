"""Where views are found, and what a built view's folder holds. This module is cheap to import."""

from pathlib import Path

import msgspec

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.common.files import list_files, safe_name
from pytest_plannerbench.common.storage import DamagedFile, read_stored

FORMAT_VERSION = 1
NUMBERS_FILE = "view.json"
# The view's own text, from which it is built again where the experiment's folder is gone.
COPY_FILE = "view-source.json"
# Marks the folder of a view that came from the experiment, and goes when the experiment drops it.
OWNED_FILE = ".from-experiment"
TABLE_SUFFIXES = ("txt", "md", "csv", "tex")


class _Listed(msgspec.Struct):
    """The part of `view.json` that says which files were written."""

    tables: list[str] = []


def experiment_views(exp_dir: str | Path) -> dict[str, Path]:
    """The files in an experiment's `views/`, by their stems."""
    folder = Path(exp_dir, "views")
    if not folder.is_dir():
        return {}
    found: dict[str, Path] = {}
    for path in sorted(list_files(folder, ".json") + list_files(folder, ".json5")):
        if found.setdefault(path.stem, path) != path:
            raise UserError(f"{path}: {found[path.stem].name} is built into the same folder. Rename one.")
    return found


def kept_views(report_dir: Path) -> dict[str, Path]:
    """The copy of each view that was built into this report, by the view's name."""
    return {path.parent.name: path for path in sorted(report_dir.glob(f"*/{COPY_FILE}"))}


def written_files(folder: Path) -> set[str]:
    """The files of a built view that hold its numbers, but for the figures. Any others there are the user's."""
    try:
        listed = read_stored(folder / NUMBERS_FILE, _Listed, FORMAT_VERSION)
    except DamagedFile:
        listed = _Listed()
    if listed is None:
        return set()
    tables = [f"{safe_name(name)}.{suffix}" for name in listed.tables for suffix in TABLE_SUFFIXES]
    return {*tables, "macros.tex", NUMBERS_FILE}
