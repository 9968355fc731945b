"""What a bundle holds and where, and the report that both `bundle` and `verify` build from it."""

import platform
import sys
import zlib
from importlib.metadata import version
from pathlib import Path

import msgspec

from pytest_plannerbench.reporting.build import Written, write_analysis, write_report
from pytest_plannerbench.reporting.drawings.folder import DEFAULT_FORMATS
from pytest_plannerbench.reporting.figure_set import FigureSet
from pytest_plannerbench.reporting.report import Report
from pytest_plannerbench.results.sandbox import Sandbox

FORMAT_VERSION = 1

INDEX_FILE = "bundle.json"
README_FILE = "README.txt"
EXPERIMENT_FOLDER = "experiment"
TASKS_FOLDER = "tasks"
SANDBOX_FOLDER = "sandbox"
PAGE_FILE = f"{SANDBOX_FOLDER}/report/index.html"

_FILES = (INDEX_FILE, README_FILE, f"{SANDBOX_FOLDER}/tasks.json")
_SANDBOX_PARTS = ("results", "interrupted", "logs", "errors", "analysis", "report")
_FOLDERS = (f"{EXPERIMENT_FOLDER}/", f"{TASKS_FOLDER}/", *(f"{SANDBOX_FOLDER}/{part}/" for part in _SANDBOX_PARTS))
_DEEPEST = 40


class Index(msgspec.Struct, frozen=True, rename="kebab", kw_only=True):
    """The content of `bundle.json`."""

    format_version: int
    # The release that built the report, and the libraries that drew its figures.
    release: str
    drawn_with: str
    anonymous: bool
    # How the report was built.
    figures: bool
    at_time_limit: float | None
    # The SHA-256 of every other file, by its name.
    files: dict[str, str]


def this_release() -> str:
    return version("pytest-plannerbench")


def drawing_tools() -> str:
    """All that decides the bytes of a picture, beside what it shows."""
    libraries = [f"{name} {version(name)}" for name in ("matplotlib", "numpy", "pillow", "fonttools")]
    return ", ".join([*libraries, f"zlib {zlib.ZLIB_RUNTIME_VERSION}", f"{sys.platform} {platform.machine()}"])


def stays_inside(path: str) -> bool:
    """Whether a path, taken from some folder, names something within that folder."""
    parts = path.split("/")
    if len(parts) > _DEEPEST or "\0" in path or "\\" in path:
        return False
    return "" not in parts and "." not in parts and ".." not in parts


def has_a_place(name: str) -> bool:
    """Whether a bundle can have a file of this name."""
    return name in _FILES or name.startswith(_FOLDERS)


def build_report(report: Report, sandbox: Sandbox, analysis_dir: Path, report_dir: Path, *, figures: bool) -> Written:
    """Write all that is computed from a bundle's results. The views are those that its report has a copy of."""
    write_analysis(report, analysis_dir, per_domain=False)
    return write_report(report, sandbox, report_dir, FigureSet(DEFAULT_FORMATS if figures else ()))
