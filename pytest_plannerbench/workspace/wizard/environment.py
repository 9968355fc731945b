"""The virtualenv that the sweep runs in. It need not be the one that the wizard runs in."""

import json
import os
import shlex
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from pytest_plannerbench.common.errors import UserError

_FIND_MODULES = "import importlib.util, sys; sys.exit(not all(map(importlib.util.find_spec, sys.argv[1:])))"
_LINES_OF_AN_ERROR = 8


class Environment(NamedTuple):
    """A Python environment, in which packages are installed and commands are run."""

    # None for the environment of this process.
    venv: Path | None

    @property
    def python(self) -> str:
        return str(self.venv / "bin" / "python") if self.venv else sys.executable

    @property
    def command(self) -> str:
        """What the user types for `plannerbench`."""
        script = Path(self.python).with_name("plannerbench")
        return shlex.quote(str(script)) if script.exists() else shlex.join([self.python, "-m", "pytest_plannerbench"])

    def exists(self) -> bool:
        return os.path.exists(self.python)

    def create(self) -> None:
        python = os.environ.get("PYTHON_BIN") or sys.executable
        _require(_run([python, "-m", "venv", str(self.venv)]), f"make the virtualenv {self.venv}")

    def has(self, *modules: str) -> bool:
        """Whether all of these modules are installed."""
        return self.exists() and _run([self.python, "-P", "-c", _FIND_MODULES, *modules]).returncode == 0

    def install(self, arguments: Sequence[str]) -> None:
        pip = [self.python, "-P", "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
        _require(_run([*pip, *arguments]), f"install {shlex.join(arguments)}")

    def problems(self, experiment: Path) -> dict[str, str | None]:
        """By planner file, why it cannot run there."""
        done = _run(self._plannerbench("engines", "--json", f"--exp-dir={experiment}"), self._activated())
        if not done.stdout:
            _require(done, "check the planners")
        problems: dict[str, str | None] = {}
        for planner in json.loads(done.stdout)["planners"]:
            # One planner of a grid that cannot run is enough to stop a sweep.
            problems[planner["file"]] = problems.get(planner["file"]) or planner["problem"]
        return problems

    def generate(self, *arguments: str) -> int:
        """Run `plannerbench generate`, which reports its own errors, and return its exit code."""
        sys.stdout.flush()
        venv = [f"--venv-dir={self.venv}"] if self.venv else []
        return subprocess.run(self._plannerbench("generate", *venv, *arguments)).returncode

    def _plannerbench(self, *arguments: str) -> list[str]:
        return [self.python, "-P", "-m", "pytest_plannerbench", *arguments]

    def _activated(self) -> dict[str, str]:
        folders = [str(self.venv / "bin")] if self.venv else []
        return {**os.environ, "PATH": os.pathsep.join([*folders, os.environ.get("PATH", os.defpath)])}


def _run(command: list[str], env: dict[str, str] | None = None) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(command, env=env, capture_output=True, text=True, errors="replace")
    except OSError as error:
        raise UserError(f"cannot start {command[0]}: {error.strerror}. Check the path.") from error


def _require(done: subprocess.CompletedProcess[str], aim: str) -> None:
    if done.returncode:
        lines = [line for line in (done.stdout + done.stderr).splitlines() if line.strip()][-_LINES_OF_AN_ERROR:]
        raise UserError("\n    ".join([f"cannot {aim}:", *lines]))
