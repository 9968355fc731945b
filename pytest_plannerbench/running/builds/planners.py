"""From planners that name a revision to planners that name a commit and its finished build."""

import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from msgspec.structs import replace

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.common.git import without_login
from pytest_plannerbench.experiment.details import Settings
from pytest_plannerbench.experiment.planner import Planner
from pytest_plannerbench.running.builds.checkout import Build
from pytest_plannerbench.running.builds.locking import Say
from pytest_plannerbench.running.builds.repository import Repository, open_repository

_FULL_HASH = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")


def _on_stderr(line: str) -> None:
    print(line, file=sys.stderr, flush=True)


def built(planners: Iterable[Planner], settings: Settings, say: Say = _on_stderr) -> list[Planner]:
    """The planners, each `source` with its commit and the directory of its finished build.

    A commit that is already pinned is kept. Every revision is looked up first, so a misspelt one costs no build.
    """
    builder = _Builder(settings, say, refresh=True)
    pinned = [builder.pin(planner) for planner in planners]
    builder.mention_uncommitted_changes()
    return [builder.build(planner) for planner in pinned]


def resolved(planners: Iterable[Planner], settings: Settings, say: Say = _on_stderr) -> list[Planner]:
    """The planners, each `source` with its commit, and with a directory only if that commit is built.

    Nothing is built, and a URL is asked only for a revision that was never fetched.
    """
    builder = _Builder(settings, say, refresh=False)
    return [builder.pin(planner) for planner in planners]


def built_at(planner: Planner, commit: str, settings: Settings, say: Say = _on_stderr) -> Planner:
    """The planner, built from this full hash instead of its own revision."""
    assert planner.source
    source = replace(planner.source, revision=commit, commit=commit)
    return built([replace(planner, source=source)], settings, say)[0]


def repository_of(planner: Planner, settings: Settings, say: Say = _on_stderr) -> Repository:
    """The repository of a planner that has a `source`."""
    return _Builder(settings, say, refresh=True).repository(planner)


class _Builder:
    """Serves one list of planners. It looks up each revision once, so that a push cannot split a grid."""

    def __init__(self, settings: Settings, say: Say, *, refresh: bool) -> None:
        self._settings = settings
        self._say = say
        self._refresh = refresh
        # By URL or path, without a login.
        self._repositories: dict[str, Repository] = {}
        # By repository and revision.
        self._commits: dict[tuple[Repository, str], str] = {}

    def repository(self, planner: Planner) -> Repository:
        assert planner.source
        name = without_login(planner.source.git)
        if name not in self._repositories:
            repository = open_repository(planner.source, build_dir(self._settings), self._say, refresh=self._refresh)
            self._repositories[name] = repository
        return self._repositories[name]

    def pin(self, planner: Planner) -> Planner:
        """The planner with its commit. It loses its URL's login, since it will be stored with the results."""
        if not planner.source:
            return planner
        repository = self.repository(planner)
        with _naming(planner):
            commit = planner.source.commit or self._commit_of(planner)
            checkout = Build(planner, commit, build_dir(self._settings)).finished_checkout()
        directory = str(checkout) if checkout else None
        return replace(planner, source=replace(planner.source, git=repository.name, commit=commit, directory=directory))

    def build(self, planner: Planner) -> Planner:
        """The pinned planner with the directory of its finished build."""
        if not planner.source:
            return planner
        assert planner.source.commit
        with _naming(planner):
            build = Build(planner, planner.source.commit, build_dir(self._settings))
            checkout = build.finish(self.repository(planner), self._say)
        return replace(planner, source=replace(planner.source, directory=str(checkout)))

    def mention_uncommitted_changes(self) -> None:
        for repository in dict.fromkeys(repository for repository, _ in self._commits):
            repository.mention_uncommitted_changes()

    def _commit_of(self, planner: Planner) -> str:
        assert planner.source
        revision = planner.source.revision
        repository = self.repository(planner)
        if (repository, revision) not in self._commits:
            # A full hash that is built needs no repository at all.
            is_built = (
                _FULL_HASH.fullmatch(revision)
                and Build(planner, revision, build_dir(self._settings)).finished_checkout()
            )
            self._commits[repository, revision] = revision if is_built else repository.commit_of(revision)
        return self._commits[repository, revision]


def build_dir(settings: Settings) -> Path:
    """The folder in which builds are kept."""
    if settings.build_dir:
        return Path(settings.build_dir)
    import platformdirs

    return platformdirs.user_cache_path("plannerbench")


@contextmanager
def _naming(planner: Planner) -> Iterator[None]:
    """Put the planner's file before the message of a mistake, which keeps its class."""
    try:
        yield
    except UserError as error:
        error.args = (f"{planner.config_file}: source: {error}",)
        raise
