"""Turns one suite's folders into tasks, and notes on all that is left out."""

import os
import re
from typing import NamedTuple

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.experiment.discovery.api_file import FileIndex, Listing, read_listings
from pytest_plannerbench.experiment.discovery.ids import Place, TaskFiles, named_tasks, place_of
from pytest_plannerbench.experiment.discovery.layout import DOMAIN_FOLDERS, DomainFinder, home_of
from pytest_plannerbench.experiment.discovery.names import natural_key
from pytest_plannerbench.experiment.discovery.notes import Note, folder_note, listed
from pytest_plannerbench.experiment.discovery.pairing import Unpaired
from pytest_plannerbench.experiment.discovery.tracks import track_of
from pytest_plannerbench.experiment.discovery.walk import Folder, PddlFile, walk
from pytest_plannerbench.experiment.task import Task, Track

# Where potassco/pddl-instances keeps faulty and superseded versions of its files.
_ATTIC = "additional-notes"
_IPC_YEAR = re.compile(r"ipc[-_]?([0-9]{4})(?![0-9])", re.IGNORECASE)


class SuiteNote(NamedTuple):
    """A note, and the domain that it concerns, if it concerns only one."""

    text: str
    place: Place | None


def discover_suite(label: str, root: str, action_costs_track: Track = "classical") -> tuple[list[Task], list[str]]:
    """The tasks under the folder `root`, in natural order, and notes that name each problem file left out."""
    tasks, notes = search_suite(label, root, action_costs_track)
    return tasks, [note.text for note in notes]


def search_suite(label: str, root: str, action_costs_track: Track) -> tuple[list[Task], list[SuiteNote]]:
    """Like `discover_suite`, but each note comes with its domain."""
    notes: list[Note] = []
    folders = walk(os.path.abspath(root), notes)
    found = _without_linked_copies(_pair_all(folders, notes), notes)
    _note_misnamed_domains(found, notes)
    tracks = _tracks(found, action_costs_track, notes)
    readable = [files for files in found if files.domain.path in tracks]
    notes.sort(key=lambda note: natural_key(note.text))
    placed = [SuiteNote(text, place_of(folder, label, folders[0]) if folder else None) for text, folder in notes]
    return named_tasks(label, folders[0], readable, tracks), placed


def _pair_all(folders: list[Folder], notes: list[Note]) -> list[TaskFiles]:
    in_use = {above for folder in folders if folder.all_problems for above in folder.upwards()}
    api_folders = [folder for folder in folders if folder.has_api and folder in in_use]
    listings, with_api = _read_api_files(api_folders, folders, notes)
    found = []
    for folder in folders:
        if folder.all_problems:
            found += _pair_folder(folder, listings, home_of(folder) in with_api, notes)
        elif folder.domains and folder not in in_use and folder.name.lower() not in (*DOMAIN_FOLDERS, _ATTIC):
            names = listed((domain.name for domain in folder.domains), most=3)
            notes.append(folder_note(folder, f"no problem files go with {names}"))
    return found


def _read_api_files(
    candidates: list[Folder], folders: list[Folder], notes: list[Note]
) -> tuple[dict[PddlFile, Listing], set[Folder]]:
    """What the api.py files list, and the folders whose api.py is of use."""
    listings: dict[PddlFile, Listing] = {}
    with_api = set()
    if candidates:
        domains = FileIndex([file for folder in folders for file in folder.domains])
        problems = FileIndex([file for folder in folders for file in folder.all_problems])
        for folder in candidates:
            own = read_listings(folder, domains, problems, notes)
            if own:
                listings.update(own)
                with_api.add(folder)
    return listings, with_api


def _pair_folder(
    folder: Folder, listings: dict[PddlFile, Listing], has_api: bool, notes: list[Note]
) -> list[TaskFiles]:
    finder = DomainFinder(folder)
    year = _ipc_year(folder)
    found = []
    left_out: dict[str, list[str]] = {}
    for problem in folder.all_problems:
        listing = listings.get(problem)
        try:
            if listing:
                if listing.domain is None:
                    raise Unpaired("the domain file that api.py names is absent")
                found.append(TaskFiles(folder, problem, listing.domain, listing.ipc or year))
            elif has_api:
                raise Unpaired("their domain's api.py does not list them")
            elif folder.name == _ATTIC and folder.parent:
                raise Unpaired("this folder holds superseded files")
            else:
                found.append(TaskFiles(folder, problem, finder.find(problem), year))
        except Unpaired as reason:
            left_out.setdefault(str(reason), []).append(problem.name)
    for why, names in left_out.items():
        notes.append(folder_note(folder, f"left out, as {why}: {listed(names)}"))
    return found


def _ipc_year(folder: Folder) -> str | None:
    """The year of the nearest folder that names one. Above the suite, `ipc2023-paper` says nothing about the tasks."""
    inside = list(folder.upwards())
    matches = [_IPC_YEAR.search(above.name) for above in inside]
    matches += map(_IPC_YEAR.fullmatch, reversed(inside[-1].path.split(os.sep)))
    return next((match[1] for match in matches if match), None)


def _without_linked_copies(found: list[TaskFiles], notes: list[Note]) -> list[TaskFiles]:
    """Each task once, however many links lead to it, and under its real name if it has one."""
    if not any(files.problem.linked for files in found):
        return found
    first: dict[tuple[str, str], TaskFiles] = {}
    copies: dict[Folder, list[str]] = {}
    for files in sorted(found, key=lambda files: files.problem.linked):
        real_paths = (os.path.realpath(files.domain.path), os.path.realpath(files.problem.path))
        if first.setdefault(real_paths, files) is not files:
            copies.setdefault(files.folder, []).append(files.problem.name)
    for folder, names in copies.items():
        notes.append(folder_note(folder, f"left out, as they are links to other tasks: {listed(names)}"))
    return list(first.values())


def _note_misnamed_domains(found: list[TaskFiles], notes: list[Note]) -> None:
    misnamed: dict[tuple[Folder, str, str], list[str]] = {}
    for folder, problem, domain, _ in found:
        if problem.domain_name not in (domain.domain_name, ""):
            misnamed.setdefault((folder, problem.domain_name, domain.domain_name), []).append(problem.name)
    for (folder, used, defined), names in misnamed.items():
        text = (
            f"kept, though they ask for domain '{used}' and their domain file defines '{defined}', "
            f"which some planners refuse: {listed(names, most=3)}"
        )
        notes.append(folder_note(folder, text))


def _tracks(found: list[TaskFiles], action_costs_track: Track, notes: list[Note]) -> dict[str, Track]:
    """By its path, the track of each domain file that can be read."""
    tracks = {}
    for path in {files.domain.path for files in found}:
        try:
            tracks[path] = track_of(path, action_costs_track)
        except UserError as error:
            names = listed(files.problem.name for files in found if files.domain.path == path)
            notes.append(Note(f"{error} Left out: {names}"))
    return tracks
