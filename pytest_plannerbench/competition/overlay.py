"""The folder that a run gets: a copy of the harness, with the submission's files laid over it."""

import hashlib
import shutil
import stat
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from pathlib import Path, PurePosixPath
from typing import IO

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.common.files import is_litter
from pytest_plannerbench.competition.archives import ArchivedFile, BadArchive, Member, read_members
from pytest_plannerbench.competition.definition import SUBMISSIONS_FOLDER, CompetitionConfig

# Where a file of a run comes from.
Source = Path | ArchivedFile
# Bytecode and repositories record where their sources lie, and bytecode could stand in for a submitted file.
NEVER_COPIED = ("__pycache__", ".git")


def folder_entries(folder: Path) -> list[Path]:
    """What a folder holds, sorted."""
    try:
        return sorted(folder.iterdir())
    except OSError as error:
        raise UserError(f"{folder}: cannot read it ({error.strerror}). Check the path and its permissions.") from error


@cache
def harness_entries(competition: CompetitionConfig) -> dict[str, Path]:
    """The harness's folders and files, parents first. Links are followed, so that a copy has none."""
    if competition.harness is None:
        return {}
    if not competition.harness.is_dir():
        raise UserError(f"{competition.config_file}: harness: there is no folder {competition.harness}. Mend the path.")
    walk = _walk_harness(competition, competition.harness, ())
    return {path.relative_to(competition.harness).as_posix(): path for path in walk}


def _walk_harness(competition: CompetitionConfig, folder: Path, above: tuple[Path, ...]) -> Iterator[Path]:
    real = folder.resolve()
    if real in above:
        raise UserError(f"{folder}: this link in the harness leads in a circle. Remove it.")
    refuse_withheld(competition, folder)
    for entry in folder_entries(folder):
        if entry.name in NEVER_COPIED:
            continue
        if entry.is_dir():
            yield entry
            yield from _walk_harness(competition, entry, (*above, real))
        elif entry.is_file():
            if entry.is_symlink():
                refuse_withheld(competition, entry)
            yield entry
        elif not is_litter(entry.name):
            raise UserError(f"{entry}: is a broken link or no regular file. Take it out of the harness.")


def refuse_withheld(competition: CompetitionConfig, path: Path) -> None:
    """Refuse a path that submissions get a copy of, if it holds anything that they must not see."""
    for withheld in (competition.references_file, competition.config_file, competition.directory / SUBMISSIONS_FOLDER):
        if withheld.resolve().is_relative_to(path.resolve()):
            raise UserError(
                f"{competition.config_file}: submissions get a copy of {path}, and so of {withheld.name}. "
                "Keep the harness in a folder of its own, with no link to what is withheld."
            )


def clash(harness: Mapping[str, Path], submitted: Iterable[str]) -> str | None:
    """Why the submitted files cannot be laid over the harness, if they cannot."""
    for name in submitted:
        folders = [str(folder) for folder in PurePosixPath(name).parents]
        in_the_way = any(folder in harness and harness[folder].is_file() for folder in folders)
        if in_the_way or (name in harness and harness[name].is_dir()):
            return f"{name!r} puts a file where the harness has a folder, or a folder where it has a file"
    return None


def content_hashes(files: Mapping[str, Source]) -> dict[str, str]:
    """The hash of each file's content."""
    digests = {}
    for name, source in files.items():
        if isinstance(source, ArchivedFile):
            digests[name] = source.sha256
            continue
        try:
            with open(source, "rb") as file:
                digests[name] = hashlib.file_digest(file, "sha256").hexdigest()
        except OSError as error:
            raise UserError(f"{source}: cannot read it ({error.strerror}). Check its permissions.") from error
    return digests


def copy_files(entries: Mapping[str, Source], target: Path) -> None:
    """Copy files and make folders, under these names. The copies may be written to even if the originals may not."""
    target.mkdir(parents=True, exist_ok=True)
    archived: dict[Path, dict[Member, Path]] = defaultdict(dict)
    for name, source in entries.items():
        copy = target / name
        copy.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(source, ArchivedFile):
            archived[source.archive][source.member] = copy
        elif source.is_dir():
            copy.mkdir(exist_ok=True)
        else:
            shutil.copyfile(source, copy)
            _set_mode(copy, bool(source.stat().st_mode & stat.S_IXUSR))
    for archive, copies in archived.items():
        _copy_members(archive, copies)


def _copy_members(archive: Path, copies: Mapping[Member, Path]) -> None:
    def write(member: Member, content: IO[bytes]) -> None:
        with open(copies[member], "wb") as file:
            shutil.copyfileobj(content, file)
        _set_mode(copies[member], member.executable)

    changed = UserError(f"{archive}: has changed since the session began. Run again with --skip-existing.")
    try:
        read_members(archive, copies, write)
    except BadArchive as error:
        raise changed from error
    if not all(copy.exists() for copy in copies.values()):
        raise changed


def _set_mode(file: Path, executable: bool) -> None:
    file.chmod(0o755 if executable else 0o644)
