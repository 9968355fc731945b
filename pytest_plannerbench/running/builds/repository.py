"""A planner's git repository: the user's own folder, which is only read, or a cached copy of a URL."""

import re
import shutil
from pathlib import Path

from pytest_plannerbench.common.errors import UserError, suggest
from pytest_plannerbench.common.files import hashed_name, writing
from pytest_plannerbench.common.git import GitFailed, git, origin_of, without_login
from pytest_plannerbench.common.listing import first_few
from pytest_plannerbench.experiment.source import GitSource
from pytest_plannerbench.running.builds.locking import Say, locked

_HASH = re.compile(r"[0-9a-fA-F]{7,64}")
_BRANCHES_AND_TAGS = ("+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")


class Repository:
    """Turns revisions into commits, and commits into checkouts.

    `folder` holds the history once `commit_of` has answered, and git commands that only read may be run there.
    `name` is the path or URL as messages show it.
    """

    def __init__(self, folder: Path, name: str, say: Say) -> None:
        self.folder = folder
        self.name = name
        self._say = say

    def commit_of(self, revision: str) -> str:
        """The full hash of a branch, a tag, a commit or an expression such as `main~2`."""
        commit = self._look_up(revision)
        if commit:
            return commit
        names = git(self.folder, "for-each-ref", "--format=%(refname:short)").splitlines()
        raise UserError(f"{self.name} has no branch, tag or commit '{revision}'. {suggest(revision, names)}")

    def check_out(self, commit: str, target: Path) -> None:
        """Make `target` a clean clone at this commit, with its submodules."""
        self.commit_of(commit)
        git(target.parent, "clone", "--quiet", "--no-checkout", "--", str(self.folder), target.name)
        if not _commit_in(target, commit):
            # The clone of a shallow repository has only what its branches reach.
            git(target, "fetch", "--quiet", "--update-shallow", "origin", commit)
        git(target, "checkout", "--quiet", "--detach", commit)
        # Submodules may give their addresses relative to this one.
        git(target, "remote", "set-url", "origin", without_login(origin_of(self.folder)) or self.name)
        if (target / ".gitmodules").exists():
            git(target, "submodule", "update", "--quiet", "--init", "--recursive")

    def mention_uncommitted_changes(self) -> None:
        """Tell the user of edits that no build has. Only a working tree can have any."""

    def _look_up(self, revision: str) -> str | None:
        raise NotImplementedError


class _LocalRepository(Repository):
    """A folder of the user's."""

    def _look_up(self, revision: str) -> str | None:
        if not self.folder.is_dir():
            raise UserError(f"there is no folder {self.folder}. Give the path or the URL of a git repository.")
        if git(self.folder, "rev-parse", "--show-prefix"):
            root = git(self.folder, "rev-parse", "--show-toplevel")
            raise UserError(f"{self.folder} is no repository of its own, but a part of {root}. Name that folder.")
        return _commit_in(self.folder, revision)

    def mention_uncommitted_changes(self) -> None:
        if not (self.folder / ".git").exists():
            return
        # Without that option, `status` would rewrite the user's index.
        status = git(self.folder, "--no-optional-locks", "status", "--porcelain", "--untracked-files=no")
        files = [line.split(maxsplit=1)[1] for line in status.splitlines()]
        if files:
            self._say(f"warning: {self.name} has uncommitted changes, which the build lacks: {first_few(files, 3)}")


class _CachedRepository(Repository):
    """A bare copy of a URL in the build directory. It is brought up to date at most once."""

    def __init__(self, url: str, build_dir: Path, say: Say, *, refresh: bool) -> None:
        name = without_login(url)
        super().__init__(build_dir / "repositories" / hashed_name(name), name, say)
        self._url = url
        self._refresh = refresh
        self._tried_fetching = False
        self._failure: GitFailed | None = None

    def _look_up(self, revision: str) -> str | None:
        known = self._known(revision)
        cannot_move = known and _HASH.fullmatch(revision) and known.startswith(revision.lower())
        if known and (cannot_move or not self._refresh):
            return known
        with locked(self.folder, f"fetching {self.name}", self._say):
            self._fetch_once()
            if not self._failure and not _commit_in(self.folder, revision):
                self._fetch_by_name(revision)
        if not self._failure:
            return self._known(revision)
        if not known:
            raise UserError(f"cannot fetch {self.name}. Check the URL and the network.\n{self._failure}")
        self._say(f"warning: cannot reach {self.name}, so '{revision}' is {known[:12]}, as when it was last fetched.")
        return known

    def _known(self, revision: str) -> str | None:
        if not self.folder.is_dir():
            return None
        return _commit_in(self.folder, revision) or _commit_in(self.folder, _reference_for(revision))

    def _fetch_once(self) -> None:
        if self._tried_fetching:
            return
        self._tried_fetching = True
        self._say(f"fetching {self.name}")
        try:
            with writing(str(self.folder)):
                if self.folder.is_dir():
                    self._update()
                else:
                    self._clone()
        except GitFailed as failure:
            self._failure = failure

    def _clone(self) -> None:
        """Clone under another name first, so that an interrupted clone is never used."""
        draft = self.folder.with_name(f"{self.folder.name}.draft")
        shutil.rmtree(draft, ignore_errors=True)
        # Without garbage collection, a pinned commit outlives the branch that it was on.
        git(draft.parent, "clone", "--quiet", "--bare", "--config=gc.auto=0", "--", self._url, draft.name)
        git(draft, "remote", "set-url", "origin", self.name)
        draft.rename(self.folder)

    def _update(self) -> None:
        # We hold the folder's lock, so these are the remains of a git that was killed.
        for leftover in [*self.folder.glob("*.lock"), *self.folder.glob("refs/**/*.lock")]:
            leftover.unlink()
        git(self.folder, "fetch", "--quiet", "--prune", "--", self._url, *_BRANCHES_AND_TAGS)

    def _fetch_by_name(self, revision: str) -> None:
        """Ask for what no branch or tag reaches, such as `refs/pull/7/head`."""
        reference = _reference_for(revision)
        try:
            git(self.folder, "fetch", "--quiet", "--", self._url, f"+{revision}:{reference}")
        except GitFailed:
            # The server has just answered, so it has no such revision, or no longer. `commit_of` says so.
            git(self.folder, "update-ref", "-d", reference)


def open_repository(source: GitSource, build_dir: Path, say: Say, *, refresh: bool) -> Repository:
    """The source's repository. Without `refresh`, a URL is asked only for revisions that its cached copy lacks."""
    if source.is_local:
        return _LocalRepository(Path(source.git), source.git, say)
    return _CachedRepository(source.git, build_dir, say, refresh=refresh)


def _reference_for(revision: str) -> str:
    """Where the cached copy keeps a revision that was fetched by name."""
    return f"refs/fetched/{hashed_name(revision).replace('.', '_')}"


def _commit_in(folder: Path, revision: str) -> str | None:
    try:
        return git(folder, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")
    except GitFailed as failure:
        if failure.status == 1:
            return None
        raise
