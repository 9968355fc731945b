"""Reads the `api.py` of a planning.domains folder as data. It is never executed."""

import ast
import os
import warnings
from collections.abc import Iterator
from typing import NamedTuple

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.common.files import MB, read_text
from pytest_plannerbench.experiment.discovery.notes import Note, listed
from pytest_plannerbench.experiment.discovery.walk import Folder, PddlFile

_MAX_BYTES = 8 * MB


class Listing(NamedTuple):
    """What api.py says of one problem."""

    # None where the domain file that api.py names is absent.
    domain: PddlFile | None
    ipc: str | None


class FileIndex:
    """Finds files by path, in any letter case: several api.py were written on file systems that ignore it."""

    def __init__(self, files: list[PddlFile]) -> None:
        self._files = {file.path.lower(): file for file in files} | {file.path: file for file in files}

    def find(self, folder: Folder, written: str) -> PddlFile | None:
        """The file that api.py means. A path there starts with the folder's own name, which a link may hide."""
        written = written.replace("\\", "/")
        first, _, rest = written.partition("/")
        if folder.linked and first == os.path.basename(os.path.realpath(folder.path)):
            written = f"{folder.name}/{rest}"
        for base in (f"{folder.path}/..", folder.path):
            path = os.path.normpath(f"{base}/{written}")
            file = self._files.get(path) or self._files.get(path.lower())
            if file:
                return file
        return None


def read_listings(
    folder: Folder, domains: FileIndex, problems: FileIndex, notes: list[Note]
) -> dict[PddlFile, Listing]:
    """The folder's own problems that its api.py lists. Empty if that file is of no use."""
    path = os.path.join(folder.path, "api.py")

    def note(text: str) -> None:
        notes.append(Note(f"{path}: {text}", folder))

    try:
        rows = list(_rows(path))
    except UserError as error:
        notes.append(Note(f"{error} The folder is read directly.", folder))
        return {}
    listings: dict[PddlFile, Listing] = {}
    absent = set()
    doubled = set()
    for domain_path, problem_path, ipc in rows:
        problem = problems.find(folder, problem_path)
        if problem is None or not problem.path.startswith(folder.path + os.sep):
            absent.add(problem_path)
            continue
        listing = Listing(domains.find(folder, domain_path), ipc)
        if listings.setdefault(problem, listing).domain != listing.domain:
            doubled.add(problem.name)
    if not any(listing.domain for listing in listings.values()):
        note("lists no existing (domain, problem) pair of its own folder, which is read directly.")
        return {}
    if absent:
        note(f"lists what is no problem file of this folder: {listed(absent, most=5)}")
    if doubled:
        note(f"gives several domain files, of which the first is used, for: {listed(doubled)}")
    return listings


def _rows(path: str) -> Iterator[tuple[str, str, str | None]]:
    """Each domain file and problem file that api.py pairs, with their IPC year."""
    entries = _literal(path)
    if not isinstance(entries, list | tuple):
        return
    for entry in entries:
        if not isinstance(entry, dict) or not isinstance(entry.get("problems"), list | tuple):
            continue
        ipc = str(entry.get("ipc") or "None")
        for pair in entry["problems"]:
            match pair:
                case [str(domain), str(problem), *_]:
                    yield domain, problem, None if ipc == "None" else ipc


def _literal(path: str) -> object:
    """The value last assigned to `domains`."""
    text = read_text(path, _MAX_BYTES)
    try:
        with warnings.catch_warnings(action="ignore"):  # Descriptions hold LaTeX, whose backslashes Python dislikes.
            statements = ast.parse(text).body
        for statement in reversed(statements):
            match statement:
                case ast.Assign([ast.Name("domains")], value) | ast.AnnAssign(ast.Name("domains"), _, value) if value:
                    return ast.literal_eval(value)
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError) as error:
        raise UserError(f"{path}: `domains` is not a Python literal, and the file is never executed.") from error
    return None
