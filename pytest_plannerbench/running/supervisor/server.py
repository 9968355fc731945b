"""The supervisor's life: it serves one session, and outlives it just long enough to clear up.

The process that the session starts is the guardian. It forks the supervisor, which starts the planners.
"""

import importlib
import os
import select
import signal
from contextlib import suppress

from pytest_plannerbench.running.supervisor.kernel import adopt_orphans, die_with_parent
from pytest_plannerbench.running.supervisor.launch import STOP_SIGNALS, EngineMain
from pytest_plannerbench.running.supervisor.leftovers import abandon, remove_tree
from pytest_plannerbench.running.supervisor.procfs import OwnMemory
from pytest_plannerbench.running.supervisor.protocol import Job, RunPaths, receive, send
from pytest_plannerbench.running.supervisor.tree import new_tree
from pytest_plannerbench.running.supervisor.watch import Watch

# The kernel counts the supervisor's memory in the peak of each planner that it starts. So a supervisor that long
# plans have made larger by this much makes way for a new one.
_MAX_GROWTH_BYTES = 2**20
# Its exit code when it does.
_MAKES_WAY = 75


def main(requests: int, replies: int, adapter: str = "") -> None:
    """Serve the session. `adapter` names a module whose `preload()` runs once, and whose `main` runs each engine."""
    requests = _renumbered(requests)
    replies = _renumbered(replies)
    signals: list[int] = []
    for number in STOP_SIGNALS:
        signal.signal(number, lambda received, _: signals.append(received))
    # Python ignores these two, and a planner would inherit that. A handler is not inherited.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, lambda *_: None)
    # The supervisor bears a planner's CPU limit while it starts it, and may have used more than that itself.
    signal.signal(signal.SIGXCPU, lambda *_: None)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    adopt_orphans()
    while True:
        supervisor = os.fork()
        if supervisor == 0:
            break
        if _guard(supervisor) != _MAKES_WAY:
            return
    adopt_orphans()
    # A run does not go on unguarded.
    die_with_parent(signal.SIGTERM)
    engine_main = _load(adapter, requests, replies) if adapter else None
    _Supervisor(requests, replies, engine_main, signals).serve()


def _renumbered(descriptor: int) -> int:
    """Move a descriptor to the lowest free number, which no program inherits. `select` takes none above 1,023."""
    lowest = os.dup(descriptor)
    os.close(descriptor)
    return lowest


def _guard(supervisor: int) -> int:
    """Stand by until the supervisor ends, and return its exit code. If it is killed, its planner falls to us."""
    tree = new_tree()

    def pass_on(number: int, _: object) -> None:
        if supervisor in tree.pids():
            os.kill(supervisor, number)

    handlers = {number: signal.signal(number, pass_on) for number in STOP_SIGNALS}
    _, status = os.waitpid(supervisor, 0)
    tree.kill()
    for number, handler in handlers.items():
        signal.signal(number, handler)
    return os.waitstatus_to_exitcode(status)


def _load(adapter: str, *session_pipes: int) -> EngineMain:
    module = importlib.import_module(adapter)
    module.preload()

    def engine_main(request: dict[str, object], reports: int) -> None:
        for descriptor in session_pipes:
            os.close(descriptor)
        module.main(request, reports)

    return engine_main


class _Supervisor:
    """Answers the session's requests. For each run, the session sends its `RunPaths` and then its `Job`."""

    def __init__(self, requests: int, replies: int, engine_main: EngineMain | None, signals: list[int]) -> None:
        """`signals` gains an entry whenever this process is told to stop."""
        self._requests = requests
        self._replies = replies
        self._engine_main = engine_main
        self._signals = signals
        self._paths: RunPaths | None = None
        self._memory = OwnMemory()
        self._largest_size = self._memory.peak_anonymous + _MAX_GROWTH_BYTES

    def serve(self) -> None:
        try:
            with suppress(EOFError, BrokenPipeError):  # the session has ended, by whatever means
                while True:
                    self._answer(receive(self._requests))
        finally:
            if self._paths:
                abandon(self._paths)
            if self._paths and self._paths.scratch:
                remove_tree(self._paths.scratch)

    def _answer(self, message: RunPaths | Job) -> None:
        if isinstance(message, RunPaths):
            self._paths = message
            self._signals.clear()
            return
        send(self._replies, self._run(message))
        self._memory = OwnMemory()
        if self._memory.peak_anonymous > self._largest_size and self._session_goes_on():
            os._exit(_MAKES_WAY)

    def _run(self, job: Job) -> object:
        """The run's measurement, or the error that kept it from being made."""
        assert self._paths
        try:
            watch = Watch(job, self._paths, self._memory, self._engine_main)
            return watch.run(self._requests, lambda: bool(self._signals))
        except OSError as error:
            return error

    def _session_goes_on(self) -> bool:
        """Wait for the next request, without reading it. Until it comes, the last run may still need clearing up."""
        poll = select.poll()
        poll.register(self._requests, select.POLLIN)
        ((_, events),) = poll.poll()
        return not events & select.POLLHUP
