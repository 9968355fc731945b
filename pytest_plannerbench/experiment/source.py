"""The `source` of a planner file: the git revision that the planner is built from."""

import json
import os
import re
from typing import Annotated, Any

import msgspec
from msgspec.structs import replace

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.experiment.config_file import Source
from pytest_plannerbench.experiment.paths import configured_path

# As git sees it, a colon before the first slash makes an address: `https://host/x` or `host:x`.
_URL = re.compile(r"[^/$~]+:")


def _commands(value: Any) -> Any:
    """One argument list stands for a list of one."""
    if isinstance(value, str) and len(value.split()) > 1:
        raise ValueError(f"no shell is used, so write it as a list: {json.dumps(value.split())}")
    if not isinstance(value, list | tuple):
        return [[value]]
    lists = [item for item in value if isinstance(item, list | tuple)]
    if value and not lists:
        return [value]
    if len(lists) < len(value) or not all(lists):
        raise ValueError('write one command as ["make", "-j2"], or several as [["cmake", "."], ["make"]].')
    return value


class GitSource(msgspec.Struct, frozen=True, rename="kebab", omit_defaults=True):
    """The revision that a planner is built from."""

    # A URL, or else an absolute path.
    git: str
    revision: str = "HEAD"
    build: Annotated[tuple[tuple[str, ...], ...], msgspec.Meta(extra={"parse": _commands})] = ()
    # `running.builds` fills these in: the full hash, and the finished checkout that `{source}` names.
    commit: str | None = None
    directory: str | None = None

    @property
    def is_local(self) -> bool:
        """Whether the repository is a folder of this machine."""
        return os.path.isabs(self.git)


def checked_source(source: GitSource, config_file: Source) -> GitSource:
    """The source of a planner file, with its path made absolute."""
    place = f"{config_file}: source"
    if source.commit or source.directory:
        raise UserError(f'{place}: "commit" and "directory" are found by building. Give the commit as "revision".')
    git = source.git.strip()
    revision = source.revision.strip()
    if not git or git.startswith("-"):
        raise UserError(f"{place}.git: '{git}' is neither a URL nor a path. Name the planner's repository.")
    if not revision or revision.startswith(("-", "^")):
        raise UserError(f"{place}.revision: '{revision}' is no revision. Give a branch, a tag or a commit.")
    folder = os.path.dirname(os.path.abspath(config_file))
    if not _URL.match(git) or os.path.isdir(os.path.join(folder, git)):
        git = configured_path(git, folder, f"{place}.git")
    return replace(source, git=git, revision=revision)
