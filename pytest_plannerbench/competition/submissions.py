"""Finds the submissions, and the allowed files of each.

Files may come in an archive, within an enclosing folder, or in another letter case. They are taken if there is only
one way to read them, and the same guards on links, paths and size hold for every way.
"""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.common.files import MB, is_litter, shown
from pytest_plannerbench.common.listing import first_few
from pytest_plannerbench.competition.allowed import allowed_spelling, is_allowed, leads_to_allowed
from pytest_plannerbench.competition.archives import (
    ArchivedFile,
    BadArchive,
    Member,
    archive_stem,
    archived_files,
    list_members,
)
from pytest_plannerbench.competition.definition import SUBMISSIONS_FOLDER, CompetitionConfig, is_name
from pytest_plannerbench.competition.overlay import NEVER_COPIED, Source, content_hashes, folder_entries

MAX_SUBMISSION_BYTES = 1024 * MB
_MOST_ENCLOSING_FOLDERS = 5
# What file systems take for one name, and well within what they take for a path.
_LONGEST_NAME = 255
_LONGEST_PATH = 800


class Submission(NamedTuple):
    """What a competitor handed in."""

    # The allowed files, by the path that they get in a run.
    files: dict[str, Source]
    # Its files that are not allowed, and so play no part.
    ignored: list[str]
    # Why none of it may be used.
    refusal: str | None = None
    # How its files were found, where they did not lie as `allow` says.
    notes: tuple[str, ...] = ()


class _Refused(Exception):
    """None of the submission may be used. The message says why."""


class _Folder:
    """The files of a submission that lie in its folder."""

    prefix = ""

    def __init__(self, root: Path, names: Iterable[str]) -> None:
        self.root = root
        self.names = [_within_submission(name) for name in names]

    def is_link(self, name: str) -> bool:
        return os.path.islink(self.root / name)

    def checked_size(self, name: str) -> int:
        """The size of a file, which must be a regular one that is reached through no link."""
        path = PurePosixPath(name)
        for part in (path, *path.parents[:-1]):
            if self.is_link(str(part)):
                raise _link_refusal(str(part))
        file = self.root / name
        if not os.path.lexists(file):
            raise UserError(f"{file}: is listed as a file of the submission, but does not exist.")
        if not file.is_file():
            raise _Refused(f"{name!r} is not a regular file")
        return file.stat().st_size

    def sources(self, names: Iterable[str]) -> dict[str, Source]:
        return {name: self.root / name for name in names}


class _Archive:
    """The files of a submission that lie in an archive."""

    def __init__(self, path: Path, name: str, allow: Sequence[str]) -> None:
        self.path = path
        self.name = name
        self.prefix = f"{name}/"
        self.members: dict[str, list[Member]] = defaultdict(list)
        try:
            listed = list_members(path)
        except BadArchive as error:
            raise _Refused(f"{name!r} {error}") from error
        except OSError as error:
            if error.errno:
                raise UserError(f"{path}: cannot read it ({error.strerror}). Check its permissions.") from error
            raise _Refused(f"{name!r} cannot be read ({error})") from error
        for member in listed:
            path_within = _within_submission(member.name)
            if not any(_is_left_out(part, allow) for part in path_within.split("/")):
                self.members[path_within].append(member)
        self.names = sorted(self.members)

    def is_link(self, name: str) -> bool:
        return any(member.is_link for member in self.members.get(name, ()))

    def checked_size(self, name: str) -> int:
        """The size of a member, which must be a regular file that a folder could hold too."""
        path = PurePosixPath(name)
        for part in map(str, (path, *path.parents[:-1])):
            if self.is_link(part):
                raise _link_refusal(part)
            if part != name and part in self.members:
                raise _Refused(f"{self.name!r} has {part!r} both as a file and as a folder")
        member, *others = self.members[name]
        if others:
            raise _Refused(f"{self.name!r} has {name!r} more than once")
        if not member.is_regular:
            raise _Refused(f"{name!r} is not a regular file")
        if len(os.fsencode(name)) > _LONGEST_PATH or any(len(os.fsencode(p)) > _LONGEST_NAME for p in path.parts):
            raise _Refused(f"{self.name!r} has a file whose name is too long")
        return member.size

    def sources(self, names: Iterable[str]) -> dict[str, Source]:
        members = {name: self.members[name][0] for name in names}
        try:
            files: dict[Member, ArchivedFile] = archived_files(self.path, members.values())
        except BadArchive as error:
            raise _Refused(f"{self.name!r} {error}") from error
        return {name: files[member] for name, member in members.items()}


class _Reading(NamedTuple):
    """One place where a submission has allowed files."""

    within: _Folder | _Archive
    # The enclosing folders, with a slash at the end. Empty if there are none.
    folder: str

    def __str__(self) -> str:
        return shown(self.within.prefix + self.folder).removesuffix("/")


def find_submissions(competition: CompetitionConfig) -> dict[str, Path]:
    """Each submission's folder or archive, by its name. A folder goes before an archive of the same name."""
    folder = competition.directory / SUBMISSIONS_FOLDER
    entries = folder_entries(folder) if folder.is_dir() else []
    entries = [entry for entry in entries if not _is_left_out(entry.name, ())]
    found = {entry.name: entry for entry in entries if entry.is_dir()}
    for entry in entries:
        name = archive_stem(entry.name)
        if not name or not entry.is_file():
            continue
        if name in found and found[name].is_file():
            raise UserError(f"{folder}: {found[name].name} and {entry.name} are both the submission {name}. Keep one.")
        found.setdefault(name, entry)
    if not found:
        raise UserError(f"{folder}: has no submission. Give each a folder or an archive of its own in there.")
    for name in found:
        if not is_name(name):
            raise UserError(f"{folder}: the name {name!r} cannot be printed on a leaderboard. Rename it.")
    return dict(sorted(found.items()))


def unmarked_entries(competition: CompetitionConfig, roots: Mapping[str, Path]) -> Iterator[str]:
    """A warning for each entry among the submissions that is not taken for one."""
    for entry in folder_entries(competition.directory / SUBMISSIONS_FOLDER):
        if entry in roots.values() or entry.name.startswith((".", "__")):
            continue
        if is_litter(entry.name):
            yield f"{entry} is named like a backup: not marked"
        elif archive_stem(entry.name) in roots:
            yield f"{entry} lies beside a folder of the same name: only the folder is marked"
        else:
            yield f"{entry} is no folder, zip or tar file: not marked"


def read_submission(root: Path, allow: Sequence[str], names: Iterable[str] | None = None) -> Submission:
    """The submission in a folder or an archive. Of a folder, only the files in `names` count, if they are given."""
    within: _Folder | _Archive
    try:
        if root.is_dir():
            within = _Folder(root, _names_below(root, allow) if names is None else names)
        elif root.is_file() and archive_stem(root.name):
            within = _Archive(root, root.name, allow)
        else:
            raise UserError(f"{root}: is no folder or archive, so it cannot be a submission. Check the path.")
        readings = _readings(within, allow)
        if not readings:
            return Submission({}, within.names, notes=_unopened_archives(within))
        if len(readings) > 1 and not _is_unpacked_beside_its_archive(readings, allow):
            places = first_few([str(reading) for reading in readings], 4)
            raise _Refused(f"it has allowed files in several places ({places}); submit only one of them")
        return _take(readings[0], allow)
    except _Refused as refusal:
        return Submission({}, [], str(refusal))


def _readings(within: _Folder | _Archive, allow: Sequence[str]) -> list[_Reading]:
    """The places with allowed files. If the top is one, nothing below it is looked at."""
    readings = [_Reading(within, folder) for folder in _folders_with_files(within, "", within.names, allow)]
    if isinstance(within, _Archive) or readings == [_Reading(within, "")]:
        return readings
    refusal = None
    for name in filter(archive_stem, within.names):
        try:
            within.checked_size(name)
            readings += _readings(_Archive(within.root / name, name, allow), allow)
        except _Refused as error:
            refusal = refusal or error
    # A faulty archive is beside the point if the files are somewhere else.
    if refusal and not readings:
        raise refusal
    return readings


def _is_unpacked_beside_its_archive(readings: list[_Reading], allow: Sequence[str]) -> bool:
    """Whether the places are one folder and one archive, with the same allowed files."""
    if [type(reading.within) for reading in readings] != [_Folder, _Archive]:
        return False
    unpacked, packed = (content_hashes(_take(reading, allow).files) for reading in readings)
    return unpacked == packed


def _unopened_archives(within: _Folder | _Archive) -> tuple[str, ...]:
    """A note on each archive that was not looked into."""
    notes = []
    for name in within.names:
        if name.lower().endswith((".rar", ".7z")):
            notes.append(shown(f"{name} is not opened, since it is no zip or tar file"))
        elif isinstance(within, _Archive) and archive_stem(name):
            notes.append(shown(f"{name} is not opened, since it lies within an archive"))
    return tuple(notes)


def _folders_with_files(within: _Folder | _Archive, folder: str, names: list[str], allow: Sequence[str]) -> list[str]:
    """This folder if it has allowed files, or else the outermost folders below it that have. `names` start from it."""
    if any(allowed_spelling(name, allow) or _is_linked_folder(within, folder, name, allow) for name in names):
        return [folder]
    if folder.count("/") == _MOST_ENCLOSING_FOLDERS:
        return []
    below: dict[str, list[str]] = defaultdict(list)
    for name in names:
        subfolder, slash, rest = name.partition("/")
        if slash:
            below[f"{folder}{subfolder}/"].append(rest)
    found = []
    for subfolder, inner_names in below.items():
        found += _folders_with_files(within, subfolder, inner_names, allow)
    return found


def _is_linked_folder(within: _Folder | _Archive, folder: str, name: str, allow: Sequence[str]) -> bool:
    """Whether a link stands where a folder with allowed files would."""
    return leads_to_allowed(name, allow) and within.is_link(folder + name)


def _take(reading: _Reading, allow: Sequence[str]) -> Submission:
    """The submission's files in this one place, once they have passed the guards."""
    within, folder = reading
    chosen = _choose_spellings(reading, allow)
    if sum(within.checked_size(name) for name in chosen.values()) > MAX_SUBMISSION_BYTES:
        raise _Refused(f"its allowed files are larger than {MAX_SUBMISSION_BYTES // MB} MB in all")
    sources = within.sources(chosen.values())
    files = {path: sources[name] for path, name in chosen.items()}
    ignored = [name for name in within.names if name not in sources]
    notes = [f"its files are taken from {reading}"] if within.prefix or folder else []
    for path, name in chosen.items():
        if name != folder + path:
            notes.append(shown(f"{name.removeprefix(folder)} is taken as {path}"))
    return Submission(files, ignored, notes=tuple(notes))


def _choose_spellings(reading: _Reading, allow: Sequence[str]) -> dict[str, str]:
    """For each allowed path, the file that is meant: the one spelled so, or the only one in another letter case."""
    within, folder = reading
    candidates: dict[str, set[str]] = defaultdict(set)
    for name in within.names:
        if not name.startswith(folder):
            continue
        inner = name.removeprefix(folder)
        if not is_allowed(inner, allow) and _is_linked_folder(within, folder, inner, allow):
            raise _link_refusal(name)
        path = allowed_spelling(inner, allow)
        if path:
            candidates[path].add(name)
    chosen = {}
    for path, names in candidates.items():
        if folder + path in names:
            chosen[path] = folder + path
        elif len(names) == 1:
            chosen[path] = names.pop()
        else:
            raise _Refused(f"{' and '.join(map(repr, sorted(names)))} could each be {path}; submit only one of them")
    return chosen


def _within_submission(name: str) -> str:
    """The path in its plain form. One that could lead out of the submission refuses it."""
    path = PurePosixPath(name)
    if path.is_absolute() or ".." in path.parts or "\0" in name:
        raise _Refused(f"the path {name!r} leaves the submission")
    return str(path)


def _link_refusal(name: str) -> _Refused:
    return _Refused(f"{name!r} is a link; submit the file itself")


def _is_left_out(name: str, allow: Sequence[str]) -> bool:
    """Whether a file or folder of this name is litter that `allow` does not ask for."""
    if name not in NEVER_COPIED and not is_litter(name):
        return False
    return not any(name in entry.split("/") for entry in allow)


def _names_below(root: Path, allow: Sequence[str]) -> list[str]:
    """The paths of all files in a folder, without litter. Links are listed and not followed."""
    names = []
    pending = [root]
    while pending:
        for entry in folder_entries(pending.pop()):
            if _is_left_out(entry.name, allow):
                continue
            if entry.is_dir() and not entry.is_symlink():
                pending.append(entry)
            else:
                names.append(entry.relative_to(root).as_posix())
    return sorted(names)
