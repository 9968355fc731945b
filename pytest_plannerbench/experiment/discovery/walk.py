"""Walks a suite once, and records each folder's domains and problems."""

import os
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from pytest_plannerbench.common.files import is_litter, is_utf8, shown
from pytest_plannerbench.experiment.discovery.heads import Header, read_headers
from pytest_plannerbench.experiment.discovery.names import EXTENSIONS
from pytest_plannerbench.experiment.discovery.notes import Note, folder_note, listed

_TOOL_FOLDERS = frozenset({"__pycache__", "node_modules"})
# A sandbox may be the suite's folder itself, so only what the harness writes there is left out.
_SANDBOX_FOLDERS = frozenset({"runs", "results", "logs", "errors", "cmds", "slurm", "analysis", "report"})
_NEVER_PDDL = (".py", ".pyc", ".json", ".md", ".csv", ".log", ".pdf", ".png", ".sh", ".sas")
_PACKED = tuple(f"{kind}.{packer}" for kind in EXTENSIONS for packer in ("gz", "bz2", "xz", "zst", "zip"))


class PddlFile(NamedTuple):
    """A domain or a problem. A file that holds both can be one of each."""

    name: str
    path: str
    # The name of the domain that the file defines or uses.
    domain_name: str
    # Whether a symbolic link lies on the way from the suite to the file.
    linked: bool
    # For a problem, whether its file also defines the domain that it uses.
    holds_its_domain: bool = False


@dataclass(eq=False, slots=True)
class Folder:
    """A folder of the suite, with its PDDL files."""

    name: str
    path: str
    parent: "Folder | None"
    linked: bool = False
    has_api: bool = False
    domains: list[PddlFile] = field(default_factory=list)
    problems: list[PddlFile] = field(default_factory=list)
    # The problems that follow a domain in its file. Their names say nothing about the folder's layout.
    appended_problems: list[PddlFile] = field(default_factory=list)
    # By name in lower case.
    children: "dict[str, Folder]" = field(default_factory=dict)

    @property
    def all_problems(self) -> list[PddlFile]:
        """Every problem that may become a task."""
        return self.problems + self.appended_problems

    def upwards(self) -> "Iterator[Folder]":
        """This folder and those above it, up to the suite's."""
        folder: Folder | None = self
        while folder is not None:
            yield folder
            folder = folder.parent


def walk(root: str, notes: list[Note]) -> list[Folder]:
    """Every folder of the suite, the root first. Links are followed last, and each only once."""
    folders = []
    followed: set[str] = set()
    waiting = deque([Folder(os.path.basename(root), root, None)])
    while waiting:
        folder = waiting.popleft()
        folders.append(folder)
        for entry in _read_folder(folder, notes):
            child = Folder(entry.name, entry.path, folder, folder.linked or entry.is_symlink())
            if not entry.is_symlink():
                waiting.appendleft(child)
            elif _leads_back(entry, folder, followed):
                notes.append(
                    folder_note(child, "not followed, as this link leads to a folder that is already searched.")
                )
                continue
            else:
                waiting.append(child)
            folder.children[child.name.lower()] = child
    return folders


def _leads_back(link: os.DirEntry[str], folder: Folder, followed: set[str]) -> bool:
    """Whether following this link would make a loop. It is added to `followed`."""
    own_path = os.path.join(os.path.realpath(folder.path), link.name)
    if own_path in followed:
        return True
    followed.add(own_path)
    target = os.path.join(os.path.realpath(link.path), "")
    return any(os.path.join(os.path.realpath(above.path), "").startswith(target) for above in folder.upwards())


def _read_folder(folder: Folder, notes: list[Note]) -> list[os.DirEntry[str]]:
    """Fill in the folder's files, and return the subfolders to search."""
    try:
        with os.scandir(folder.path) as scan:
            entries = {entry.name: entry for entry in scan if not is_litter(entry.name)}
    except OSError as error:
        notes.append(Note(f"{folder.path}: cannot read this folder ({error.strerror})."))
        return []
    if "pyvenv.cfg" in entries and folder.parent is not None:
        notes.append(folder_note(folder, "not searched, as it is a virtual environment."))
        return []
    if "build.log" in entries and any(name.startswith("checkout-") for name in entries):
        # One of our builds. Planners' repositories often have benchmarks of their own.
        return []
    folder.has_api = "api.py" in entries
    skipped = _TOOL_FOLDERS | _SANDBOX_FOLDERS if "tasks.json" in entries else _TOOL_FOLDERS
    subfolders = []
    faults: dict[str, list[str]] = {}
    for name, entry in sorted(entries.items()):
        fault = None
        try:
            if not is_utf8(name):
                fault = "left out until renamed, as the name is not UTF-8"
            elif not entry.is_dir():
                fault = _add_file(folder, entry)
            elif name not in skipped:
                subfolders.append(entry)
        except OSError as error:
            fault = f"cannot be read ({error.strerror})"
        if fault:
            faults.setdefault(fault, []).append(shown(name))
    notes.extend(folder_note(folder, f"{fault}: {listed(names)}") for fault, names in faults.items())
    return subfolders


def _add_file(folder: Folder, entry: os.DirEntry[str]) -> str | None:
    """Add the file to its folder if it is PDDL, and return what is wrong with it, if anything."""
    lowered = entry.name.lower()
    if lowered.endswith(_NEVER_PDDL):
        return None
    if lowered.endswith(_PACKED):
        return "compressed, so unpack to use"
    if not entry.is_file():
        return "a link that leads nowhere" if entry.is_symlink() and not os.path.exists(entry.path) else None
    headers = read_headers(entry.path)
    if not headers:
        return "neither a PDDL domain nor a problem" if lowered.endswith(EXTENSIONS) else None
    linked = folder.linked or entry.is_symlink()
    if len(headers) > 1:
        return _add_several(folder, entry, headers, linked)
    kind, domain_name = headers[0]
    files = folder.domains if kind == "domain" else folder.problems
    files.append(PddlFile(entry.name, entry.path, domain_name, linked))
    return None


def _add_several(folder: Folder, entry: os.DirEntry[str], headers: list[Header], linked: bool) -> str | None:
    """Add the file's first domain and first problem. Only a domain that starts its file serves other problems."""
    domains = [header.domain_name for header in headers if header.kind == "domain"]
    problems = [header.domain_name for header in headers if header.kind == "problem"]
    starts_with_domain = headers[0].kind == "domain"
    if starts_with_domain:
        folder.domains.append(PddlFile(entry.name, entry.path, domains[0], linked))
    if problems:
        holds_its_domain = bool(domains) and problems[0] in (domains[0], "")
        problem = PddlFile(entry.name, entry.path, problems[0], linked, holds_its_domain)
        if starts_with_domain:
            folder.appended_problems.append(problem)
        else:
            folder.problems.append(problem)
    if len(problems) > 1:
        return "only the first of several problems in one file is a task, so give each its own"
    if len(domains) > 1:
        return "only the first of several domains in one file is used, so give each its own"
    return None
