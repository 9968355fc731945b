"""A Python process that works for this one, over a pair of pipes."""

import marshal
import os
import select
import signal
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import pytest_plannerbench
from pytest_plannerbench.running.supervisor.protocol import receive, send

# With -S it skips the .pth files, which import whatever installed packages like; it is given this process's path.
# Its orders come in a file. On its command line they would make `pkill -9 -f pytest` kill it too, before it clears up.
_BOOT = """\
import marshal, sys
with open(int(sys.argv[2]), "rb") as orders:
    module, path, arguments = marshal.load(orders)
sys.path += [entry for entry in path if entry not in sys.path]
__import__(module, fromlist=["main"]).main(*arguments)
"""


class HelperDied(Exception):
    """A helper has ended. The message is what it printed, which is nothing if it was killed."""


class HelperProcess:
    """A running helper, which answers one request at a time until it is closed.

    Attributes:
        open: False once it has been closed.
    """

    def __init__(self, module: str, *arguments: str, env: Mapping[str, str] | None = None) -> None:
        """Runs `module.main(requests, replies, *arguments)`. Given an `env`, it starts as any Python would in it."""
        their_requests, self._requests = os.pipe()
        self._replies, their_replies = os.pipe()
        self._complaints = tempfile.TemporaryFile()  # noqa: SIM115 (lives as long as the process)
        path = [*map(os.path.abspath, sys.path), os.path.dirname(pytest_plannerbench.__path__[0])]
        # Without the prefix, the name on its command line does not match `pkill -f pytest` either.
        label = module.removeprefix("pytest_")
        options = ["-P"] if env is not None else ["-I", "-S"]
        try:
            with tempfile.TemporaryFile() as orders:
                marshal.dump((module, path, (their_requests, their_replies, *arguments)), orders)
                orders.seek(0)
                # In a session of its own, it is spared the terminal's Ctrl-C and can clear up afterwards.
                self._process = subprocess.Popen(
                    [sys.executable, *options, "-c", _BOOT, label, str(orders.fileno())],
                    stdin=subprocess.DEVNULL,
                    stdout=self._complaints,
                    stderr=self._complaints,
                    pass_fds=(their_requests, their_replies, orders.fileno()),
                    start_new_session=True,
                    env=env,
                )
        finally:
            os.close(their_requests)
            os.close(their_replies)
        self.open = True

    def usable(self) -> bool:
        """Whether it waits for a request. Between requests, its pipe has something to read only if it has died."""
        return self.open and not self._wait(0, None) and self._process.poll() is None

    def send(self, message: object) -> None:
        try:
            send(self._requests, message)
        except BrokenPipeError:
            raise HelperDied(self.close()) from None

    def receive(self, seconds: float | None = None, lifeline: int | None = None) -> Any:
        """The next reply. `lifeline` turns readable when the user's process has gone, which ends the wait."""
        ready = self._wait(seconds, lifeline)
        if lifeline in ready:
            raise KeyboardInterrupt
        if not ready:
            raise TimeoutError
        try:
            return receive(self._replies)
        except EOFError:
            raise HelperDied(self.close()) from None

    def _wait(self, seconds: float | None, lifeline: int | None) -> list[int]:
        poll = select.poll()
        for descriptor in (self._replies, lifeline):
            if descriptor is not None:
                poll.register(descriptor, select.POLLIN)
        timeout = None if seconds is None else min(max(seconds, 0) * 1000, 2**31 - 1)
        return [descriptor for descriptor, _ in poll.poll(timeout)]

    def close(self, *, kill: bool = False) -> str:
        """End it, wait until it has cleared up, and return what it printed."""
        if not self.open:
            return ""
        self.open = False
        if kill:
            self._process.kill()
        elif self._process.poll() is None:
            # Had something suspended it, the wait below would never end.
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGCONT)
        os.close(self._requests)
        os.close(self._replies)
        with self._complaints:
            self._process.wait()
            self._complaints.seek(0)
            return self._complaints.read().decode(errors="replace").strip()
