"""One build: a clean checkout of a commit, in which the build commands have run."""

import hashlib
import os
import shlex
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

import msgspec

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.common.files import decode, writing
from pytest_plannerbench.common.git import neutral_env
from pytest_plannerbench.common.storage import DamagedFile, read_stored, write_stored
from pytest_plannerbench.experiment.planner import Planner
from pytest_plannerbench.running.builds.locking import Say, locked
from pytest_plannerbench.running.builds.repository import Repository
from pytest_plannerbench.running.supervisor.kernel import can_take_along, take_along

FORMAT_VERSION = 1
_PROGRESS_SECONDS = 30
_LINES_IN_AN_ERROR = 20
_LOG_END_BYTES = 8192


class BuildFailed(UserError):
    """A build command failed, which is the commit's fault rather than the repository's or the disk's."""


class _Record(msgspec.Struct, rename="kebab"):
    """`built.json`, which is written last. A build without it is unfinished."""

    format_version: int
    commit: str
    build: list[list[str]]
    # The name of the checkout's folder.
    checkout: str


class Build:
    """The build of one commit with one planner's commands, finished or not.

    Its folder holds `build.log`, the checkout and, once every command has succeeded, `built.json`.
    """

    def __init__(self, planner: Planner, commit: str, build_dir: Path) -> None:
        assert planner.source
        self._commit = commit
        self._commands = [_with_folder(command, "config-dir", planner.config_dir) for command in planner.source.build]
        key = msgspec.json.encode([commit, self._commands, _digests_of_own_files(planner)])
        self._folder = build_dir / "builds" / f"{commit[:12]}-{hashlib.sha256(key).hexdigest()[:12]}"
        self._log = self._folder / "build.log"
        self._record = self._folder / "built.json"

    def finished_checkout(self) -> Path | None:
        """The checkout, if the build is complete."""
        try:
            record = read_stored(self._record, _Record, FORMAT_VERSION)
        except DamagedFile:
            # Nothing vouches for the checkout, so it is built again.
            return None
        if record and (self._folder / record.checkout).is_dir():
            return self._folder / record.checkout
        return None

    def finish(self, repository: Repository, say: Say) -> Path:
        """The checkout, after building it if nobody has."""
        title = f"{repository.name} at {self._commit[:12]}"
        checkout = self.finished_checkout()
        if checkout:
            return checkout
        with locked(self._folder, f"building {title}", say):
            return self.finished_checkout() or self._build(repository, title, say)

    def _build(self, repository: Repository, title: str, say: Say) -> Path:
        say(f"building {title}, with its log in {self._log}")
        started = time.monotonic()
        with writing(str(self._folder)):
            checkout = self._empty_checkout()
            repository.check_out(self._commit, checkout)
            # A new file, since the processes of a killed build may still write to the old one.
            self._log.unlink(missing_ok=True)
            with open(self._log, "ab", buffering=0) as log:
                for command in self._commands:
                    failure = self._run(_with_folder(command, "source", str(checkout)), checkout, log, say)
                    if failure:
                        lines = [f"the build of {title} failed: {failure}", *self._end_of_log()]
                        raise BuildFailed("\n  ".join(lines) + f"\nThe whole log is {self._log}")
        write_stored(self._record, _Record(FORMAT_VERSION, self._commit, self._commands, checkout.name))
        say(f"built {title} in {time.monotonic() - started:.0f} s")
        return checkout

    def _empty_checkout(self) -> Path:
        """Make a folder that no earlier attempt has used, since a killed build's compilers may still be writing."""
        self._record.unlink(missing_ok=True)
        earlier = list(self._folder.glob("checkout-[0-9]*"))
        number = 1 + max((int(path.name.removeprefix("checkout-")) for path in earlier), default=0)
        checkout = self._folder / f"checkout-{number}"
        checkout.mkdir(parents=True)
        for path in earlier:
            shutil.rmtree(path, ignore_errors=True)
        return checkout

    def _run(self, command: list[str], checkout: Path, log: BinaryIO, say: Say) -> str | None:
        """Run one command, and return how it failed, if it did. Its processes end with ours, however that ends."""
        shown = shlex.join(command)
        log.write(os.fsencode(f"$ {shown}\n"))
        try:
            process = subprocess.Popen(
                command,
                cwd=checkout,
                env=_build_env(),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=can_take_along(),
            )
        except OSError as error:
            return f"cannot start '{command[0]}' ({error.strerror}). {_mend_for(command[0], checkout)}"
        try:
            take_along(process.pid)
            status = self._wait(process, say)
        except BaseException:
            _stop(process)
            raise
        # A server that it has left on purpose, such as a compiler cache, may live on.
        take_along(0)
        if status < 0:
            return f"`{shown}` was killed by signal {-status}."
        if status > 0:
            return f"`{shown}` exited with {status}."
        return None

    def _wait(self, process: subprocess.Popen[bytes], say: Say) -> int:
        """Wait for the command's exit status, and show the log's last line from time to time."""
        started = time.monotonic()
        while True:
            try:
                return process.wait(_PROGRESS_SECONDS)
            except subprocess.TimeoutExpired:
                last_line = "".join(self._end_of_log()[-1:])
                say(f"  after {time.monotonic() - started:.0f} s: {last_line[:100]}")

    def _end_of_log(self) -> list[str]:
        with open(self._log, "rb") as log:
            log.seek(max(0, self._log.stat().st_size - _LOG_END_BYTES))
            text = decode(log.read())
        return text.strip().splitlines()[-_LINES_IN_AN_ERROR:]


def _stop(process: subprocess.Popen[bytes]) -> None:
    """Kill an interrupted command, and the compilers that it has started."""
    import psutil

    if process.poll() is not None:
        return
    descendants = psutil.Process(process.pid).children(recursive=True)
    process.kill()
    for descendant in descendants:
        with suppress(psutil.NoSuchProcess):
            descendant.kill()
    process.wait()


def _with_folder(command: list[str] | tuple[str, ...], placeholder: str, folder: str) -> list[str]:
    return [argument.replace(f"{{{placeholder}}}", folder) for argument in command]


def _digests_of_own_files(planner: Planner) -> list[str]:
    """Digests of the scripts and patches that the commands take from `{config-dir}`, since no commit holds those."""
    assert planner.source
    digests = []
    for command in planner.source.build:
        for argument in command:
            _, placeholder, rest = argument.partition("{config-dir}")
            path = Path(planner.config_dir + rest)
            if placeholder and os.path.isfile(path) and os.access(path, os.R_OK):
                digests.append(hashlib.sha256(path.read_bytes()).hexdigest())
    return digests


def _build_env() -> dict[str, str]:
    """Our own environment, in which the virtualenv's programs are found even where it was not activated."""
    env = {name: value for name, value in neutral_env().items() if not name.startswith("PYTEST_")}
    env["PATH"] = os.pathsep.join([env.get("PATH", os.defpath), os.path.dirname(sys.executable)])
    return env


def _mend_for(program: str, checkout: Path) -> str:
    if " " in program:
        return "Make each argument an item of the list, and each command a list of its own."
    if not (checkout / program).is_file():
        return "Install it, or mend its name."
    if os.sep not in program:
        return f"Write it as ./{program}"
    return "Name its interpreter first."
