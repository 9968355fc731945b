"""How a generated script starts Python on the machine that runs it."""

import os
import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.results.manifest import Manifest
from pytest_plannerbench.results.sandbox import Sandbox


class Launcher(NamedTuple):
    """The Python of the jobs: this one, a virtualenv's or an image's."""

    # A shell command that must succeed first, or nothing.
    preparation: str
    # What `-m MODULE` follows.
    python: tuple[str, ...]
    # Whether the jobs find the planners that this process finds.
    sees_our_planners: bool
    # What the preparation puts at the front of the PATH.
    programs_dir: str | None = None
    in_container: bool = False

    def command(self, module: str, *arguments: str) -> str:
        """The shell command that runs a module, once the preparation is done."""
        # Without -P, a stray pytest.py in the directory of submission would be what runs.
        return shlex.join([*self.python, "-P", "-m", module, *arguments])

    def line(self, module: str, *arguments: str) -> str:
        """The preparation and the command in one line, which runs from any directory."""
        return " && ".join(filter(None, (self.preparation, self.command(module, *arguments))))

    @contextmanager
    def search_path(self) -> Iterator[None]:
        """Use the jobs' PATH for a while, so that a planner's `python3` has the fingerprint that it has there."""
        before = os.environ.get("PATH", os.defpath)
        os.environ["PATH"] = os.pathsep.join(filter(None, (self.programs_dir, before)))
        try:
            yield
        finally:
            os.environ["PATH"] = before


def this_python() -> Launcher:
    """The running Python. If its environment is active, it is so in the jobs too, whichever shell submits them."""
    folder = os.path.dirname(sys.executable)
    if os.environ.get("PATH", "").partition(os.pathsep)[0] == folder:
        return Launcher(_first_on_path(folder), (sys.executable,), True, folder)
    return Launcher("", (sys.executable,), True)


def in_virtualenv(venv_dir: str) -> Launcher:
    """The Python of a virtualenv or a conda environment."""
    folder = os.path.join(venv_dir, "bin")
    activate = os.path.join(folder, "activate")
    # People add their `module load` lines to this script. A conda environment has none.
    is_conda = os.path.isdir(folder) and not os.path.exists(activate)
    preparation = _first_on_path(folder) if is_conda else f". {shlex.quote(activate)}"
    is_ours = os.path.realpath(venv_dir) == os.path.realpath(sys.prefix)
    return Launcher(preparation, (os.path.join(folder, "python"),), is_ours, folder)


def in_image(image: str, sandbox: Sandbox, manifest: Manifest) -> Launcher:
    """The Python of an Apptainer image."""
    binds = []
    for folder in _folders_in_use(sandbox, manifest):
        binds += ["--bind", folder]
    return Launcher("", ("apptainer", "exec", "--cleanenv", *binds, image, "python3"), False, in_container=True)


def _first_on_path(folder: str) -> str:
    return f'export PATH={shlex.quote(folder)}:"$PATH"'


def _folders_in_use(sandbox: Sandbox, manifest: Manifest) -> list[str]:
    """The folders that the jobs read and write. Apptainer shows little but the home directory unless asked to."""
    by_suite: dict[str, set[str]] = {}
    for task in manifest.tasks:
        by_suite.setdefault(task.suite, set()).update(map(os.path.dirname, (task.domain_file, task.problem_file)))
    assert manifest.experiment_dir
    named = {str(sandbox.root), manifest.experiment_dir}
    named.update(os.path.commonpath(each) for each in by_suite.values())
    if manifest.settings.build_dir and any(planner.source for planner in manifest.planners):
        named.add(manifest.settings.build_dir)
    folders: list[str] = []
    for folder in sorted(named | set(map(os.path.realpath, named))):
        if not any(folder.startswith(outer + os.sep) for outer in folders):
            folders.append(folder)
    for folder in folders:
        if set(folder) & set(',:"'):
            raise UserError(f'{folder}: Apptainer cannot bind a path with a comma, a colon or a ". Rename the folder.')
    return folders
