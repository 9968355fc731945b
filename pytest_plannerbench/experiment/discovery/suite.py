"""Turns one suite's folders into tasks with lasting ids, and notes on all that is left out."""

import os
import re
from typing import NamedTuple

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.experiment.discovery.api_file import FileIndex, Listing, read_listings
from pytest_plannerbench.experiment.discovery.layout import DOMAIN_FOLDERS, DomainFinder, home_of, is_instance_folder
from pytest_plannerbench.experiment.discovery.names import listed, natural_key, stem
from pytest_plannerbench.experiment.discovery.pairing import Unpaired
from pytest_plannerbench.experiment.discovery.tracks import track_of
from pytest_plannerbench.experiment.discovery.walk import Folder, PddlFile, walk
from pytest_plannerbench.experiment.task import Task, Track

# Where potassco/pddl-instances keeps faulty and superseded versions of its files.
_ATTIC = "additional-notes"
_IPC_YEAR = re.compile(r"ipc[-_]?([0-9]{4})(?![0-9])", re.IGNORECASE)


class _Pair(NamedTuple):
    folder: Folder
    problem: PddlFile
    domain: PddlFile
    ipc: str | None


def discover_suite(label: str, root: str, action_costs_track: Track = "classical") -> tuple[list[Task], list[str]]:
    """The tasks under the folder `root`, in natural order, and notes that name each problem file left out."""
    notes: list[str] = []
    folders = walk(os.path.abspath(root), notes)
    pairs = _without_linked_copies(_pair_all(folders, notes), notes)
    _note_misnamed_domains(pairs, notes)
    tracks = _tracks(pairs, action_costs_track, notes)
    tasks = _name_tasks(label, folders[0], [pair for pair in pairs if pair.domain.path in tracks], tracks)
    return tasks, sorted(notes, key=natural_key)


def domain_id(task: Task) -> str:
    """`suite:folder`, which tells apart domains of one name, such as those of two IPC years."""
    return task.task_id.rpartition(":")[0]


def _pair_all(folders: list[Folder], notes: list[str]) -> list[_Pair]:
    in_use = {above for folder in folders if folder.problems for above in folder.upwards()}
    listings, with_api = _read_api_files([f for f in folders if f.has_api and f in in_use], folders, notes)
    pairs = []
    unlisted = []
    for folder in folders:
        if folder.problems:
            has_api = home_of(folder) in with_api
            unlisted += [problem.path for problem in folder.problems if has_api and problem not in listings]
            pairs += _pair_folder(folder, [p for p in folder.problems if not has_api or p in listings], listings, notes)
        elif folder.domains and folder not in in_use and folder.name.lower() not in (*DOMAIN_FOLDERS, _ATTIC):
            notes.append(f"{folder.path}: no problem files go with {listed((d.name for d in folder.domains), most=3)}")
    if unlisted:
        paths = listed(os.path.relpath(path, folders[0].path) for path in unlisted)
        notes.append(f"{folders[0].path}: left out, as their domain's api.py does not list them: {paths}")
    return pairs


def _read_api_files(
    candidates: list[Folder], folders: list[Folder], notes: list[str]
) -> tuple[dict[PddlFile, Listing], set[Folder]]:
    """What the api.py files list, and the folders whose api.py is of use."""
    listings: dict[PddlFile, Listing] = {}
    with_api = set()
    if candidates:
        domains = FileIndex([file for folder in folders for file in folder.domains])
        problems = FileIndex([file for folder in folders for file in folder.problems])
        for folder in candidates:
            if own := read_listings(folder, domains, problems, notes):
                listings.update(own)
                with_api.add(folder)
    return listings, with_api


def _pair_folder(
    folder: Folder, problems: list[PddlFile], listings: dict[PddlFile, Listing], notes: list[str]
) -> list[_Pair]:
    finder = DomainFinder(folder)
    year = _ipc_year(folder)
    pairs = []
    left_out: dict[str, list[str]] = {}
    for problem in problems:
        try:
            if listing := listings.get(problem):
                if listing.domain is None:
                    raise Unpaired("the domain file that api.py names is absent")
                pairs.append(_Pair(folder, problem, listing.domain, listing.ipc or year))
            elif folder.name == _ATTIC and folder.parent:
                raise Unpaired("this folder holds superseded files")
            else:
                pairs.append(_Pair(folder, problem, finder.find(problem), year))
        except Unpaired as reason:
            left_out.setdefault(str(reason), []).append(problem.name)
    notes.extend(f"{folder.path}: left out, as {reason}: {listed(names)}" for reason, names in left_out.items())
    return pairs


def _ipc_year(folder: Folder) -> str | None:
    """From the nearest folder that names one. Above the suite, `ipc2023-paper` says nothing about the tasks."""
    inside = list(folder.upwards())
    matches = [_IPC_YEAR.search(above.name) for above in inside]
    matches += map(_IPC_YEAR.fullmatch, reversed(inside[-1].path.split(os.sep)))
    return next((match[1] for match in matches if match), None)


def _without_linked_copies(pairs: list[_Pair], notes: list[str]) -> list[_Pair]:
    """A task that links make visible under several names counts once, under its real name if it has one."""
    if not any(pair.problem.linked for pair in pairs):
        return pairs
    first: dict[tuple[str, str], _Pair] = {}
    copies: dict[str, list[str]] = {}
    for pair in sorted(pairs, key=lambda pair: pair.problem.linked):
        files = (os.path.realpath(pair.domain.path), os.path.realpath(pair.problem.path))
        if first.setdefault(files, pair) is not pair:
            copies.setdefault(pair.folder.path, []).append(pair.problem.name)
    notes.extend(
        f"{path}: left out, as they are links to other tasks: {listed(names)}" for path, names in copies.items()
    )
    return list(first.values())


def _note_misnamed_domains(pairs: list[_Pair], notes: list[str]) -> None:
    misnamed: dict[tuple[str, str, str], list[str]] = {}
    for folder, problem, domain, _ in pairs:
        if problem.domain_name not in (domain.domain_name, ""):
            misnamed.setdefault((folder.path, problem.domain_name, domain.domain_name), []).append(problem.name)
    for (path, used, defined), names in misnamed.items():
        notes.append(
            f"{path}: kept, though they ask for domain '{used}' and their domain file defines '{defined}', "
            f"which some planners refuse: {listed(names, most=3)}"
        )


def _tracks(pairs: list[_Pair], action_costs_track: Track, notes: list[str]) -> dict[str, Track]:
    tracks = {}
    for path in {pair.domain.path for pair in pairs}:
        try:
            tracks[path] = track_of(path, action_costs_track)
        except UserError as error:
            notes.append(f"{error} Left out: {listed(p.problem.name for p in pairs if p.domain.path == path)}")
    return tracks


def _name_tasks(label: str, root: Folder, pairs: list[_Pair], tracks: dict[str, Track]) -> list[Task]:
    """An id is the task's own path with the parts that say nothing left off, so no other folder can change it."""
    start = len(os.path.join(root.path, ""))
    places = {folder: _place(folder, start) for folder in {pair.folder for pair in pairs}}
    by_domain: dict[str, dict[str, tuple[str, Task]]] = {}
    # Only p1.pddl beside instances/p1.pddl or p1.PDDL can want the same id. The shallower file keeps it.
    for folder, problem, domain, ipc in sorted(pairs, key=lambda pair: pair.problem.path.count(os.sep)):
        home, domain_part, subfolder, own_name = places[folder]
        instance = own_name or stem(problem.name)
        path = problem.path[start:]
        named = by_domain.setdefault(domain_part, {})
        wanted = subfolder + instance
        instance_part = f"./{path}" if wanted in named else wanted
        task_id = f"{_escaped(label)}:{domain_part}:{_escaped(instance_part)}"
        task = Task(task_id, label, home, instance, tracks[domain.path], ipc, domain.path, problem.path, path)
        named[instance_part] = wanted, task
    return [
        task
        for domain_part in sorted(by_domain, key=natural_key)
        for _, task in sorted(by_domain[domain_part].values(), key=lambda named: natural_key(named[0]))
    ]


def _place(folder: Folder, start: int) -> tuple[str, str, str, str | None]:
    """The domain's name, its part of an id, the subfolder's part, and the instance's name if the folder gives it."""
    home = home_of(folder)
    own_name = folder.name if is_instance_folder(folder) else None
    below = [] if own_name else [part for part in folder.path[len(home.path) :].split(os.sep) if part]
    if below and below[0].lower() == "instances":
        del below[0]
    return home.name, _escaped(home.path[start:] or home.name), "".join(f"{part}/" for part in below), own_name


def _escaped(part: str) -> str:
    """Colons separate the parts of an id, and two of them would split a pytest node id."""
    return part.replace("%", "%25").replace(":", "%3A")
