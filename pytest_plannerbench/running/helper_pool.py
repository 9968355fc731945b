"""The helper processes of one session, started when first needed and kept between pairs."""

import atexit
import os
import threading
from collections.abc import Mapping
from contextlib import suppress

from pytest_plannerbench.experiment.planner import Planner
from pytest_plannerbench.results.verdict import PlanVerdict
from pytest_plannerbench.running.helper_process import HelperDied, HelperProcess
from pytest_plannerbench.running.program import planner_env
from pytest_plannerbench.running.validator_process import Request

_SUPERVISOR = "pytest_plannerbench.running.supervisor.server"
_ADAPTER = "pytest_plannerbench.running.up_adapter.engine"
# These act when a process starts, so an engine that sets them cannot share a supervisor with one that does not.
_START_UP_VARIABLES = ("PYTHON", "LD_", "DYLD_", "MALLOC_", "UP_", "OPENBLAS_")
# Each holds its own copy of Unified Planning.
_MAX_ENGINE_SUPERVISORS = 2


class HelperPool:
    def __init__(self) -> None:
        # Turns readable when the process that the user started has gone, if that is not this one.
        self.lifeline: int | None = None
        self._plain: dict[str, HelperProcess] = {}
        self._for_engines: dict[frozenset[tuple[str, str]], HelperProcess] = {}

    def supervisor(self, planner: Planner) -> HelperProcess:
        return self._engine_supervisor(planner_env(planner)) if planner.engine else self._helper(_SUPERVISOR)

    def _helper(self, module: str) -> HelperProcess:
        if not _still_usable(self._plain.get(module)):
            self._plain[module] = HelperProcess(module)
        return self._plain[module]

    def _engine_supervisor(self, env: Mapping[str, str]) -> HelperProcess:
        key = frozenset((name, value) for name, value in env.items() if name.startswith(_START_UP_VARIABLES))
        if not _still_usable(self._for_engines.get(key)):
            self._for_engines.pop(key, None)
            if len(self._for_engines) >= _MAX_ENGINE_SUPERVISORS:
                self._for_engines.pop(next(iter(self._for_engines))).close()
            # A process that has started OpenBLAS's threads cannot be forked safely.
            start_up_env = {**os.environ, "OPENBLAS_NUM_THREADS": "1", **dict(key)}
            self._for_engines[key] = HelperProcess(_SUPERVISOR, _ADAPTER, env=start_up_env)
        return self._for_engines[key]

    def validate(self, request: Request) -> PlanVerdict:
        # The first death may be a stray signal, which must not cost a pair its verdict for good.
        with suppress(HelperDied):
            return self._validate_once(request)
        try:
            return self._validate_once(request)
        except HelperDied as death:
            return PlanVerdict(None, "the validator's process died twice", traceback=str(death) or None)

    def _validate_once(self, request: Request) -> PlanVerdict:
        validator = self._helper("pytest_plannerbench.running.validator_process")
        try:
            validator.send(request)
            verdict: PlanVerdict = validator.receive(request.seconds, self.lifeline)
        except BaseException:
            validator.close(kill=True)
            raise
        return verdict

    def close(self) -> None:
        for helper in (*self._plain.values(), *self._for_engines.values()):
            helper.close()


def _still_usable(helper: HelperProcess | None) -> bool:
    if helper and not helper.usable():
        helper.close()
    return bool(helper and helper.open)


_pools: dict[tuple[int, int], HelperPool] = {}


def helper_pool() -> HelperPool:
    """This thread's. A forked process gets its own, since the pipes cannot be shared."""
    return _pools.setdefault((os.getpid(), threading.get_ident()), HelperPool())


@atexit.register
def close_pools() -> None:
    for (pid, _), members in _pools.items():
        if pid == os.getpid():
            members.close()
