"""The helper processes of one session, started when first needed and kept between pairs."""

import atexit
import os
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress

from pytest_plannerbench.common.numpy_threads import ONE_THREAD
from pytest_plannerbench.results.verdict import PlanVerdict
from pytest_plannerbench.running.helper_process import HelperDied, HelperProcess
from pytest_plannerbench.running.validator_process import Request

_SUPERVISOR = "pytest_plannerbench.running.supervisor.server"
_VALIDATOR = "pytest_plannerbench.running.validator_process"
_ADAPTER = "pytest_plannerbench.running.up_adapter.engine"
# These act when a process starts, so an engine that sets them cannot share a supervisor with one that does not.
_START_UP_VARIABLES = ("PYTHON", "LD_", "DYLD_", "MALLOC_", "UP_", "OPENBLAS_")
# Each holds its own copy of Unified Planning.
_MAX_ENGINE_SUPERVISORS = 4
# The start-up variables of an engine's supervisor, with their values.
_StartUp = frozenset[tuple[str, str]]


class HelperPool:
    """One thread's supervisors and validator. A helper that has died is replaced when it is next needed.

    Attributes:
        lifeline: a descriptor that turns readable when the process that the user started has gone, if that is not
            this one.
    """

    def __init__(self) -> None:
        self.lifeline: int | None = None
        self._by_module: dict[str, HelperProcess] = {}
        self._for_engines: dict[_StartUp, HelperProcess] = {}

    def supervisor(self) -> HelperProcess:
        """The helper that starts programs."""
        return self._helper(_SUPERVISOR)

    def _helper(self, module: str) -> HelperProcess:
        if not _still_usable(self._by_module.get(module)):
            self._by_module[module] = HelperProcess(module)
        return self._by_module[module]

    def engine_supervisor(self, engine_env: Mapping[str, str]) -> HelperProcess:
        """The helper that forks the engines which are to have this environment."""
        start_up = frozenset(item for item in engine_env.items() if item[0].startswith(_START_UP_VARIABLES))
        if not _still_usable(self._for_engines.get(start_up)):
            self._for_engines.pop(start_up, None)
            if len(self._for_engines) >= _MAX_ENGINE_SUPERVISORS:
                self._for_engines.pop(self._least_needed(start_up)).close()
            # A process that has started OpenBLAS's threads cannot be forked safely.
            env = {**os.environ, **ONE_THREAD, **dict(start_up)}
            self._for_engines[start_up] = HelperProcess(_SUPERVISOR, _ADAPTER, env=env)
        return self._for_engines[start_up]

    def _least_needed(self, wanted: _StartUp) -> _StartUp:
        """The supervisor to give up: another planner's, or else the newest, since the seeds come round in turn."""
        for start_up in self._for_engines:
            if any(name != "PYTHONHASHSEED" for name, _ in start_up ^ wanted):
                return start_up
        return list(self._for_engines)[-1]

    def validate(self, request: Request, meanwhile: Callable[[], None] | None = None) -> PlanVerdict:
        """Ask the validator's process, and again if it dies: a stray signal must not cost a pair its verdict.

        `meanwhile` is called while the validator works.
        """
        with suppress(HelperDied):
            return self._validate_once(request, meanwhile)
        try:
            return self._validate_once(request, meanwhile)
        except HelperDied as death:
            return PlanVerdict(None, "the validator's process died twice", traceback=str(death) or None)

    def _validate_once(self, request: Request, meanwhile: Callable[[], None] | None) -> PlanVerdict:
        validator = self._helper(_VALIDATOR)
        try:
            validator.send(request)
            if meanwhile:
                meanwhile()
            verdict: PlanVerdict = validator.receive(request.seconds, self.lifeline)
        except BaseException:
            validator.close(kill=True)
            raise
        return verdict

    def close(self) -> None:
        for helper in (*self._by_module.values(), *self._for_engines.values()):
            helper.close()


def _still_usable(helper: HelperProcess | None) -> bool:
    """Whether a helper can take a request. One that has died is closed."""
    if helper is None:
        return False
    if not helper.usable():
        helper.close()
    return helper.open


_pools: dict[tuple[int, int], HelperPool] = {}


def helper_pool() -> HelperPool:
    """This thread's pool. A forked process gets its own, since the pipes cannot be shared."""
    owner = (os.getpid(), threading.get_ident())
    if owner not in _pools:
        _pools[owner] = HelperPool()
    return _pools[owner]


@atexit.register
def close_pools() -> None:
    for (pid, _), pool in _pools.items():
        if pid == os.getpid():
            pool.close()
