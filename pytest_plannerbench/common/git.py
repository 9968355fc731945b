"""Running git."""

import os
import re
import subprocess
from pathlib import Path

from pytest_plannerbench.common.errors import UserError

# In a git hook, these would point every command at the user's own repository.
_REDIRECTIONS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR")


class GitFailed(UserError):
    """A git command ended with this exit `status`."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


def git(folder: Path, *arguments: str) -> str:
    """Run a git command in this folder, and return what it printed."""
    try:
        done = subprocess.run(
            ["git", "-C", folder, *arguments], env=neutral_env(), capture_output=True, text=True, errors="replace"
        )
    except FileNotFoundError as error:
        raise UserError("there is no `git` on the PATH. Run `sudo apt install git`, or load its module.") from error
    if done.returncode:
        raise GitFailed(f"git {arguments[0]} failed for {folder.name}: {done.stderr.strip()}", done.returncode)
    return done.stdout.strip()


def neutral_env() -> dict[str, str]:
    """Our environment, without the variables that tie git to one repository."""
    return {name: value for name, value in os.environ.items() if name not in _REDIRECTIONS}


def origin_of(folder: Path) -> str:
    """The URL that a clone came from. It is empty for a folder that is no clone."""
    if not (folder / ".git").exists():
        return ""
    return git(folder, "config", "--default=", "--get", "remote.origin.url")


def without_login(url: str) -> str:
    """The URL without its user and token, which must not reach a record that is published with the results."""
    if not url.startswith("http"):
        return url
    return re.sub(r"(?<=://)[^/@]*@", "", url)
