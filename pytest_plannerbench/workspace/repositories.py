"""Shallow clones of benchmark repositories, and the record of which commit each one is at."""

import os
import re
import tempfile
from pathlib import Path
from typing import NamedTuple

import msgspec

from pytest_plannerbench.common.errors import UserError, suggest
from pytest_plannerbench.common.files import write_atomically, writing
from pytest_plannerbench.common.git import git, origin_of, without_login
from pytest_plannerbench.common.storage import check_version
from pytest_plannerbench.experiment.config_file import convert_config, read_config
from pytest_plannerbench.experiment.loading import absolute

RECORD_FILE = "sources.json"
FORMAT_VERSION = 1


class Repository(NamedTuple):
    # The name of its folder, and of its suite.
    label: str
    url: str


BY_TRACK = {
    "classical": Repository("classical-domains", "https://github.com/AI-Planning/classical-domains.git"),
    "numeric": Repository("numeric-domains", "https://github.com/pyPMT/numeric-domains.git"),
    "temporal": Repository("pddl-instances", "https://github.com/potassco/pddl-instances.git"),
    "hierarchical": Repository("ipc2020-domains", "https://github.com/panda-planner-dev/ipc2020-domains.git"),
}


class _Source(msgspec.Struct):
    url: str
    commit: str


class _Record(msgspec.Struct, rename="kebab"):
    format_version: int = FORMAT_VERSION
    repositories: dict[str, _Source] = {}


def repository_named(text: str) -> Repository:
    """From a track, the name of a track's repository, or `[LABEL=]URL`, where the URL may be a local path."""
    known = BY_TRACK | {repository.label: repository for repository in BY_TRACK.values()}
    if text.lower() in known:
        return known[text.lower()]
    labelled = re.fullmatch(r"([^/:=]+)=(.+)", text)
    label, url = labelled.groups() if labelled else ("", text)
    url = git_url(url, mend=suggest(url, known))
    label = label or re.split("[/:]", url.rstrip("/").removesuffix(".git").rstrip("/"))[-1]
    if not label or label.startswith(".") or label == RECORD_FILE:
        raise UserError(f"{text}: '{label}' cannot be the name of its folder. Give it another, as LABEL=URL.")
    return Repository(label, url)


def git_url(text: str, mend: str = "Check the path.") -> str:
    if os.path.exists(path := absolute(text)):
        return path
    if ":" not in text or text.startswith("-"):
        raise UserError(f"'{text}' is neither a git URL nor a folder. {mend}")
    return text


def fetch(repository: Repository, tasks_dir: Path, *, revision: str | None = None, update: bool = False) -> str:
    """Says what it did. A clone that is there moves only on request, since results rest on its files."""
    folder, record = tasks_dir / repository.label, _read_record(tasks_dir / RECORD_FILE)
    if not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
        _clone(repository.url, revision, folder)
        done = "cloned"
    elif not folder.is_dir():
        raise UserError(f"{folder}: is a file, where the clone belongs. Move it away, or fetch under another LABEL=.")
    elif not (folder / ".git").exists():
        if revision or update:
            raise UserError(f"{folder}: is no git clone, so it cannot be updated. Move it away, and fetch again.")
        return f"{folder}: kept as it is. It is no git clone, so no commit is recorded"
    elif revision or update:
        _update(repository.url, revision, folder)
        done = "updated"
    else:
        _require_origin(repository.url, folder)
        done = "kept, with local changes," if _is_changed(folder) else "kept"
    commit = git(folder, "rev-parse", "HEAD")
    record.repositories[repository.label] = _Source(without_login(repository.url), commit)
    write_atomically(tasks_dir / RECORD_FILE, msgspec.json.format(msgspec.json.encode(record)) + b"\n")
    return f"{folder}: {done} at {commit}"


def _read_record(path: Path) -> _Record:
    if not path.exists():
        return _Record()
    values = read_config(path)
    if isinstance(values, dict) and isinstance(version := values.get("format-version"), int):
        check_version(version, FORMAT_VERSION, path)
    return convert_config(values, _Record, path)


def _clone(url: str, revision: str | None, folder: Path) -> None:
    """Under a hidden name until it is whole, or an interrupted clone would pass for a small benchmark set."""
    with writing(str(folder)):
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".fetch-", dir=folder.parent) as scratch:
            (draft := Path(scratch, folder.name)).mkdir()
            git(draft, "init", "--quiet")
            git(draft, "remote", "add", "origin", url)
            _check_out(url, revision, draft)
            draft.replace(folder)


def _update(url: str, revision: str | None, folder: Path) -> None:
    _require_origin(url, folder)
    if _is_changed(folder):
        raise UserError(f"{folder}: has changes that are not committed. Undo them, or fetch under another LABEL=.")
    _check_out(url, revision, folder)


def _check_out(url: str, revision: str | None, folder: Path) -> None:
    # `git clone` can take neither a commit nor, from a local path, a depth. A user's full clone stays full.
    is_full_clone = any(folder.glob("[!.]*")) and git(folder, "rev-parse", "--is-shallow-repository") == "false"
    try:
        git(folder, "fetch", "--quiet", *([] if is_full_clone else ["--depth=1"]), "--", "origin", revision or "HEAD")
    except UserError as error:
        mend = "Check the URL and the network" + (", and give a commit's hash in full." if revision else ".")
        raise UserError(f"cannot fetch {without_login(url)}. {mend}\n{error}") from error
    git(folder, "checkout", "--quiet", "--detach", "FETCH_HEAD")


def _require_origin(url: str, folder: Path) -> None:
    origin = origin_of(folder)
    if _identity(origin) != _identity(url):
        raise UserError(
            f"{folder}: is a clone of {without_login(origin) or 'something else'}, not of {without_login(url)}. "
            "Move it away, or choose another folder."
        )


def _identity(url: str) -> str:
    """The same for a repository's HTTPS and SSH addresses."""
    place = re.sub(r"^(\w+://)?([^/@]*@)?", "", url).replace(":", "/")
    return place.rstrip("/").removesuffix(".git").rstrip("/").casefold()


def _is_changed(folder: Path) -> bool:
    return bool(git(folder, "status", "--porcelain", "--untracked-files=no"))
