"""The process that validates plans, so that a hard task costs a pair its verdict and never the session."""

import importlib
import math
import os
import resource
import signal
import sys
import traceback
from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.common.numpy_threads import ONE_THREAD
from pytest_plannerbench.results.verdict import PlanVerdict
from pytest_plannerbench.running.digests import FileVersion, file_version
from pytest_plannerbench.running.supervisor.kernel import die_with_parent
from pytest_plannerbench.running.supervisor.protocol import receive, send

if TYPE_CHECKING:
    from pytest_plannerbench.pddl import Domain, Problem

# What Python 3.11 says in place of a MemoryError when its stack of calls cannot grow.
_NO_ROOM_FOR_A_CALL = "error return without exception set"


class Request(NamedTuple):
    """One plan to validate, with its task and the limits on the validation."""

    domain_file: str
    problem_file: str
    # Changes when either file does.
    task_digest: str
    # None asks only whether the task can be read.
    plan: str | None
    epsilon: float
    seconds: float
    memory_mb: int
    # `cfgs.time-step`: judge a PDDL+ plan in steps of this length. None means continuous time.
    time_step: float | None = None


def main(requests: int, replies: int) -> None:
    """Answers each request on one pipe with a verdict on the other, until the session closes them."""
    die_with_parent()
    # PDDL+ may load numpy, which would reserve memory for a thread on each core.
    os.environ.update(ONE_THREAD)
    # Before any limit applies, since an import that runs out of memory fails in all sorts of ways.
    importlib.import_module("pytest_plannerbench.validation.judge")
    with suppress(EOFError, BrokenPipeError):
        while True:
            send(replies, _within_budget(receive(requests)))


def _within_budget(request: Request) -> PlanVerdict:
    """The verdict, under the request's limit on memory. Whatever goes wrong here leaves the plan unjudged."""
    before = resource.getrlimit(resource.RLIMIT_DATA)
    # The session stops waiting first. The alarm is for when the session is no more.
    signal.alarm(math.ceil(request.seconds) + 5)
    try:
        limit = request.memory_mb * 2**20
        if sys.platform == "linux" and (before[0] == resource.RLIM_INFINITY or limit < before[0]):
            resource.setrlimit(resource.RLIMIT_DATA, (limit, before[1]))
        try:
            return _validate(request)
        except SystemError as error:
            if str(error) != _NO_ROOM_FOR_A_CALL:
                raise
            raise MemoryError from error
        finally:
            resource.setrlimit(resource.RLIMIT_DATA, before)
    except MemoryError:
        _read_task.cache_clear()
        _read_domain.cache_clear()
        return PlanVerdict(None, f"validation needs more than {request.memory_mb} MB (cfgs.validation-memorylimit)")
    except UserError as error:
        return PlanVerdict(None, str(error), fault="task")
    except Exception as error:  # noqa: BLE001 (our own fault: the pair keeps its plan, and errors/ the traceback)
        return PlanVerdict(
            None, f"the validator failed: {type(error).__name__}: {error}", traceback=traceback.format_exc()
        )
    finally:
        signal.alarm(0)


def _validate(request: Request) -> PlanVerdict:
    from pytest_plannerbench.validation.judge import judge_plan

    domain, problem = _read_task(request.domain_file, request.problem_file, request.task_digest)
    if request.plan is None:
        return PlanVerdict(None)
    verdict = judge_plan(domain, problem, request.plan, request.epsilon, time_step=request.time_step)
    return PlanVerdict(
        valid=verdict.valid,
        reason=verdict.reason,
        cost=verdict.cost,
        maximize=verdict.maximize,
        makespan=verdict.makespan,
        fault=verdict.fault,
        cause=verdict.cause,
    )


@lru_cache(maxsize=1)
def _read_task(domain_file: str, problem_file: str, _digest: str) -> tuple["Domain", "Problem"]:
    """The parsed task. The last one is kept, since an anytime planner has many plans for it."""
    from pytest_plannerbench.pddl import read_problem

    domain = _read_domain(domain_file, file_version(domain_file) if os.path.exists(domain_file) else None)
    return domain, read_problem(problem_file, domain)


@lru_cache(maxsize=1)
def _read_domain(path: str, _version: FileVersion | None) -> "Domain":
    """The parsed domain. The last one is kept, since the next task is likely to have it too."""
    from pytest_plannerbench.pddl import read_domain

    return read_domain(path)
