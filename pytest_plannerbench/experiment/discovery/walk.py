"""Walks a suite once, and records each folder's domains and problems."""

import os
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from pytest_plannerbench.common.files import is_litter, is_utf8, shown
from pytest_plannerbench.experiment.discovery.heads import read_header
from pytest_plannerbench.experiment.discovery.names import EXTENSIONS, listed

_TOOL_FOLDERS = frozenset({"__pycache__", "node_modules"})
# A sandbox may be the suite's folder itself, so only what the harness writes there is left out.
_SANDBOX_FOLDERS = frozenset({"runs", "results", "logs", "errors", "cmds", "slurm", "analysis", "report"})
_NEVER_PDDL = (".py", ".pyc", ".json", ".md", ".csv", ".log", ".pdf", ".png", ".sh", ".sas")
_PACKED = tuple(f"{kind}.{packer}" for kind in EXTENSIONS for packer in ("gz", "bz2", "xz", "zst", "zip"))


class PddlFile(NamedTuple):
    name: str
    path: str
    # The name of the domain that the file defines or uses.
    domain_name: str
    # Whether a symbolic link lies on the way from the suite to the file.
    linked: bool


@dataclass(eq=False, slots=True)
class Folder:
    name: str
    path: str
    parent: "Folder | None"
    linked: bool = False
    has_api: bool = False
    domains: list[PddlFile] = field(default_factory=list)
    problems: list[PddlFile] = field(default_factory=list)
    # By name in lower case.
    children: "dict[str, Folder]" = field(default_factory=dict)

    def upwards(self) -> "Iterator[Folder]":
        folder: Folder | None = self
        while folder is not None:
            yield folder
            folder = folder.parent


def walk(root: str, notes: list[str]) -> list[Folder]:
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
                notes.append(f"{entry.path}: not followed, as this link leads to a folder that is already searched.")
                continue
            else:
                waiting.append(child)
            folder.children[child.name.lower()] = child
    return folders


def _leads_back(link: os.DirEntry[str], folder: Folder, followed: set[str]) -> bool:
    own_path = os.path.join(os.path.realpath(folder.path), link.name)
    if own_path in followed:
        return True
    followed.add(own_path)
    target = os.path.join(os.path.realpath(link.path), "")
    return any(os.path.join(os.path.realpath(above.path), "").startswith(target) for above in folder.upwards())


def _read_folder(folder: Folder, notes: list[str]) -> list[os.DirEntry[str]]:
    """Fills in the folder's files, and returns the subfolders to search."""
    try:
        with os.scandir(folder.path) as scan:
            entries = {entry.name: entry for entry in scan if not is_litter(entry.name)}
    except OSError as error:
        notes.append(f"{folder.path}: cannot read this folder ({error.strerror}).")
        return []
    if "pyvenv.cfg" in entries and folder.parent is not None:
        notes.append(f"{folder.path}: not searched, as it is a virtual environment.")
        return []
    folder.has_api = "api.py" in entries
    skipped = _TOOL_FOLDERS | _SANDBOX_FOLDERS if "tasks.json" in entries else _TOOL_FOLDERS
    subfolders = []
    faults: dict[str, list[str]] = {}
    for name, entry in sorted(entries.items()):
        fault = None
        try:
            if not is_utf8(name):
                name, fault = shown(name), "left out until renamed, as the name is not UTF-8"
            elif not entry.is_dir():
                fault = _add_file(folder, entry)
            elif name not in skipped:
                subfolders.append(entry)
        except OSError as error:
            fault = f"cannot be read ({error.strerror})"
        if fault:
            faults.setdefault(fault, []).append(name)
    notes.extend(f"{folder.path}: {fault}: {listed(names)}" for fault, names in faults.items())
    return subfolders


def _add_file(folder: Folder, entry: os.DirEntry[str]) -> str | None:
    """Returns what is wrong with a file that should have been PDDL."""
    lowered = entry.name.lower()
    if lowered.endswith(_NEVER_PDDL):
        return None
    if lowered.endswith(_PACKED):
        return "compressed, so unpack to use"
    if not entry.is_file():
        return "a link that leads nowhere" if entry.is_symlink() and not os.path.exists(entry.path) else None
    header = read_header(entry.path)
    if header is None:
        return "neither a PDDL domain nor a problem" if lowered.endswith(EXTENSIONS) else None
    kind, domain_name = header
    file = PddlFile(entry.name, entry.path, domain_name, folder.linked or entry.is_symlink())
    (folder.domains if kind == "domain" else folder.problems).append(file)
    return None
