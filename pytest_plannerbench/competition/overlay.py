"""Which files of the harness and of a submission make up the folder that a run gets."""

import os
import shutil
import stat
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.common.files import MB, is_litter
from pytest_plannerbench.competition.contest import SUBMISSIONS_FOLDER, CompetitionConfig, is_name

MAX_SUBMISSION_BYTES = 1024 * MB
# Bytecode and repositories record where their sources lie, and bytecode could stand in for a submitted file.
_NEVER_COPIED = ("__pycache__", ".git")


class Submission(NamedTuple):
    # By their path within the submission.
    files: dict[str, Path]
    # Its files that are not allowed, and so play no part.
    ignored: list[str]
    # Why none of it may be used.
    refusal: str | None = None


def is_allowed(name: str, allow: Sequence[str]) -> bool:
    """An entry is a file, a glob or a whole folder."""
    return any(_matches(name.split("/"), entry.split("/")) for entry in allow)


def _matches(parts: list[str], pattern: list[str], *, partly: bool = False) -> bool:
    """With `partly`, a folder on the way to a match counts too."""
    if not pattern or not parts:
        return not pattern or partly
    if pattern[0] == "**":
        return any(_matches(parts[n:], pattern[1:], partly=partly) for n in range(len(parts) + 1))
    same = parts[0] == pattern[0] or fnmatchcase(parts[0], pattern[0])
    return same and _matches(parts[1:], pattern[1:], partly=partly)


def submission_folders(contest: CompetitionConfig) -> dict[str, Path]:
    folder = contest.directory / SUBMISSIONS_FOLDER
    entries = sorted(folder.iterdir()) if folder.is_dir() else []
    found = {each.name: each for each in entries if each.is_dir() and not _is_left_out(each.name)}
    if not found:
        raise UserError(f"{folder}: has no submission. Give each a folder of its own in there.")
    for name in found:
        if not is_name(name):
            raise UserError(f"{folder}: the name {name!r} cannot be printed on a leaderboard. Rename the folder.")
    return found


def _is_left_out(name: str) -> bool:
    return name in _NEVER_COPIED or is_litter(name)


def read_submission(root: Path, allow: Sequence[str], names: Iterable[str] | None = None) -> Submission:
    """Its allowed files: of those in `names`, or else of all that it has."""
    if not root.is_dir():
        raise UserError(f"{root}: is no folder, so it cannot be a submission. Check the path.")
    files, ignored, size = {}, [], 0
    for name in _names_below(root, allow) if names is None else names:
        path = PurePosixPath(name)
        if path.is_absolute() or ".." in path.parts or "\0" in name:
            return Submission({}, [], f"the path {name!r} leaves the submission")
        on_the_way = any(_matches(list(path.parts), e.split("/"), partly=True) for e in allow if "**" not in e)
        if not is_allowed(str(path), allow) and not (on_the_way and os.path.islink(root / path)):
            ignored.append(name)
            continue
        if link := next((part for part in (path, *path.parents[:-1]) if os.path.islink(root / part)), None):
            return Submission({}, [], f"{str(link)!r} is a link; submit the file itself")
        if not os.path.lexists(root / path):
            raise UserError(f"{root / path}: is listed as a file of the submission, but does not exist.")
        if not (root / path).is_file():
            return Submission({}, [], f"{name!r} is not a regular file")
        files[str(path)] = root / path
        size += (root / path).stat().st_size
    if size > MAX_SUBMISSION_BYTES:
        return Submission({}, [], f"its allowed files are larger than {MAX_SUBMISSION_BYTES // MB} MB in all")
    return Submission(files, ignored)


def _names_below(root: Path, allow: Sequence[str]) -> list[str]:
    """Links are listed and not followed. Litter is listed only where `allow` names it."""
    spelt_out = {part for entry in allow for part in entry.split("/")}
    names, pending = [], [root]
    while pending:
        for entry in _entries(pending.pop()):
            if _is_left_out(entry.name) and entry.name not in spelt_out:
                continue
            if entry.is_dir() and not entry.is_symlink():
                pending.append(entry)
            else:
                names.append(entry.relative_to(root).as_posix())
    return sorted(names)


def _entries(folder: Path) -> list[Path]:
    try:
        return sorted(folder.iterdir())
    except OSError as error:
        raise UserError(f"{folder}: cannot read it ({error.strerror}). Check the path and its permissions.") from error


@cache
def harness_entries(contest: CompetitionConfig) -> dict[str, Path]:
    """Its folders and files, parents first. Links are followed, so that the copy points to nothing outside it."""
    if contest.harness is None:
        return {}
    if not contest.harness.is_dir():
        raise UserError(f"{contest.config_file}: harness: there is no folder {contest.harness}. Mend the path.")
    walk = _walk_harness(contest, contest.harness, ())
    return {path.relative_to(contest.harness).as_posix(): path for path in walk}


def _walk_harness(contest: CompetitionConfig, folder: Path, above: tuple[Path, ...]) -> Iterator[Path]:
    if (real := folder.resolve()) in above:
        raise UserError(f"{folder}: this link in the harness leads in a circle. Remove it.")
    refuse_withheld(contest, folder)
    for entry in _entries(folder):
        if entry.name in _NEVER_COPIED:
            continue
        if entry.is_dir():
            yield entry
            yield from _walk_harness(contest, entry, (*above, real))
        elif entry.is_file():
            if entry.is_symlink():
                refuse_withheld(contest, entry)
            yield entry
        elif not is_litter(entry.name):
            raise UserError(f"{entry}: is a broken link or no regular file. Take it out of the harness.")


def refuse_withheld(contest: CompetitionConfig, path: Path) -> None:
    """For what every submission gets a copy of."""
    for withheld in (contest.references_file, contest.config_file, contest.directory / SUBMISSIONS_FOLDER):
        if withheld.resolve().is_relative_to(path.resolve()):
            raise UserError(
                f"{contest.config_file}: submissions get a copy of {path}, and so of {withheld.name}. "
                "Keep the harness in a folder of its own, with no link to what is withheld."
            )


def clash(harness: Mapping[str, Path], submitted: Iterable[str]) -> str | None:
    """Why the files cannot be laid over the harness."""
    for name in submitted:
        in_the_way = any(str(up) in harness and harness[str(up)].is_file() for up in PurePosixPath(name).parents)
        if in_the_way or (name in harness and harness[name].is_dir()):
            return f"{name!r} puts a file where the harness has a folder, or a folder where it has a file"
    return None


def copy_files(entries: Mapping[str, Path], target: Path) -> None:
    """Copies, which may be written to even if the originals may not."""
    target.mkdir(parents=True, exist_ok=True)
    for name, source in entries.items():
        if source.is_dir():
            (target / name).mkdir(parents=True, exist_ok=True)
        else:
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, target / name)
            (target / name).chmod(0o755 if source.stat().st_mode & stat.S_IXUSR else 0o644)
