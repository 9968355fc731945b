"""The supervisor's life: it serves one session, and outlives it just long enough to clear up."""

import importlib
import os
import signal
from contextlib import suppress

from pytest_plannerbench.running.supervisor.kernel import adopt_orphans, die_with_parent
from pytest_plannerbench.running.supervisor.launch import EngineMain
from pytest_plannerbench.running.supervisor.leftovers import abandon, remove_tree
from pytest_plannerbench.running.supervisor.protocol import RunPaths, receive, send
from pytest_plannerbench.running.supervisor.tree import new_tree
from pytest_plannerbench.running.supervisor.watch import Watch

_STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGQUIT, signal.SIGUSR1)


def main(requests: int, replies: int, adapter: str = "") -> None:
    """`adapter` names a module whose `preload()` runs once, and whose `main` is each engine job's process."""
    signals: list[int] = []
    for number in _STOP_SIGNALS:
        signal.signal(number, lambda received, _: signals.append(received))
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    for descriptor in (requests, replies):
        os.set_inheritable(descriptor, False)
    adopt_orphans()
    if supervisor := os.fork():
        _guard(supervisor)
        return
    adopt_orphans()
    # A run does not go on unguarded.
    die_with_parent(signal.SIGTERM)
    _serve(requests, replies, _load(adapter, requests, replies) if adapter else None, signals)


def _guard(supervisor: int) -> None:
    """The guardian only stands by: should the supervisor be killed, the planner's processes fall to it."""
    tree = new_tree()

    def pass_on(number: int, _: object) -> None:
        if supervisor in tree.pids():
            os.kill(supervisor, number)

    for number in _STOP_SIGNALS:
        signal.signal(number, pass_on)
    os.waitpid(supervisor, 0)
    tree.kill()


def _load(adapter: str, *session_pipes: int) -> EngineMain:
    module = importlib.import_module(adapter)
    module.preload()

    def engine_main(request: dict[str, object], reports: int) -> None:
        for descriptor in session_pipes:
            os.close(descriptor)
        module.main(request, reports)

    return engine_main


def _serve(requests: int, replies: int, engine_main: EngineMain | None, signals: list[int]) -> None:
    paths = None
    try:
        with suppress(EOFError, BrokenPipeError):  # the session has ended, by whatever means
            while True:
                message = receive(requests)
                if isinstance(message, RunPaths):
                    paths = message
                    signals.clear()
                    continue
                assert paths
                try:
                    reply: object = Watch(message, paths, new_tree(), engine_main).run(requests, lambda: bool(signals))
                except OSError as error:
                    reply = error
                send(replies, reply)
    finally:
        if paths:
            abandon(paths)
        if paths and paths.scratch:
            remove_tree(paths.scratch)
