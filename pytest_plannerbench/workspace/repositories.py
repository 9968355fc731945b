"""Shallow clones of benchmark repositories, and the record of which commit each one is at."""

import os
import re
import tempfile
from pathlib import Path
from typing import NamedTuple

import msgspec

from pytest_plannerbench.common.errors import UserError, suggest
from pytest_plannerbench.common.files import writing
from pytest_plannerbench.common.git import git, origin_of, without_login
from pytest_plannerbench.common.storage import check_version, write_stored
from pytest_plannerbench.experiment.config_file import convert_config, read_config
from pytest_plannerbench.experiment.paths import absolute

RECORD_FILE = "sources.json"
FORMAT_VERSION = 1


class Repository(NamedTuple):
    """A git repository of benchmarks."""

    # The name of its folder, and of its suite.
    label: str
    url: str


BY_TRACK = {
    "classical": Repository("classical-domains", "https://github.com/AI-Planning/classical-domains.git"),
    "numeric": Repository("numeric-domains", "https://github.com/pyPMT/numeric-domains.git"),
    "temporal": Repository("pddl-instances", "https://github.com/potassco/pddl-instances.git"),
    "hierarchical": Repository("ipc2020-domains", "https://github.com/panda-planner-dev/ipc2020-domains.git"),
}
_DOWNWARD_BENCHMARKS = Repository("downward-benchmarks", "https://github.com/aibasel/downward-benchmarks.git")
BY_NAME = BY_TRACK | {repository.label: repository for repository in (*BY_TRACK.values(), _DOWNWARD_BENCHMARKS)}


class _Source(msgspec.Struct):
    """Where one clone came from."""

    url: str
    commit: str


class _Record(msgspec.Struct, rename="kebab"):
    """`sources.json`, which has the clones by their labels."""

    format_version: int = FORMAT_VERSION
    repositories: dict[str, _Source] = {}


def repository_named(text: str) -> Repository:
    """The repository that `[LABEL=]SOURCE` means. A source is a track, a known name, a URL or a local path."""
    labelled = re.fullmatch(r"([^/:=]+)=(.+)", text)
    label, source = labelled.groups() if labelled else ("", text)
    known = BY_NAME.get(source.lower())
    # After a label, a folder of that name comes first.
    if known and not (label and os.path.exists(absolute(source))):
        url = known.url
    else:
        url = git_url(source, mend=suggest(source, BY_NAME))
    label = label or re.split("[/:]", url.rstrip("/").removesuffix(".git").rstrip("/"))[-1]
    if not label or label.startswith(".") or label == RECORD_FILE:
        raise UserError(f"{text}: '{label}' cannot be the name of its folder. Give it another, as LABEL=URL.")
    return Repository(label, url)


def git_url(text: str, mend: str = "Check the path.") -> str:
    """What git can clone: the absolute path of a folder that exists, or else a URL."""
    path = absolute(text)
    if os.path.exists(path):
        return path
    if ":" not in text or text.startswith("-"):
        raise UserError(f"'{text}' is neither a git URL nor a folder. {mend}")
    return text


def fetch(repository: Repository, tasks_dir: Path, *, revision: str | None = None, update: bool = False) -> str:
    """Clone the repository, and say what was done. A clone that is there moves only on request."""
    folder = tasks_dir / repository.label
    record = _read_record(tasks_dir / RECORD_FILE)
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
    write_stored(tasks_dir / RECORD_FILE, record)
    return f"{folder}: {done} at {commit}"


def _read_record(path: Path) -> _Record:
    if not path.exists():
        return _Record()
    # People edit this file, so it is read as forgivingly as a configuration.
    values = read_config(path)
    version = values.get("format-version") if isinstance(values, dict) else None
    if isinstance(version, int):
        check_version(version, FORMAT_VERSION, path)
    return convert_config(values, _Record, path)


def _clone(url: str, revision: str | None, folder: Path) -> None:
    """Clone under a hidden name first, or an interrupted clone would pass for a small benchmark set."""
    with writing(str(folder)):
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".fetch-", dir=folder.parent) as scratch:
            draft = Path(scratch, folder.name)
            draft.mkdir()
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
    depth = [] if is_full_clone else ["--depth=1"]
    try:
        git(folder, "fetch", "--quiet", *depth, "--", "origin", revision or "HEAD")
    except UserError as error:
        mend = "Check the path" if os.path.isabs(url) else "Check the URL and the network"
        mend += ", and give a commit's hash in full." if revision else "."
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
    """The URL in a form that is the same for a repository's HTTPS and SSH addresses."""
    place = re.sub(r"^(\w+://)?([^/@]*@)?", "", url).replace(":", "/")
    return place.rstrip("/").removesuffix(".git").rstrip("/").casefold()


def _is_changed(folder: Path) -> bool:
    return bool(git(folder, "status", "--porcelain", "--untracked-files=no"))
