"""An engine's process. It reports as it goes, since it may be stopped at any time."""

import ctypes
import gc
import inspect
import json
import os
import sys
import tempfile
import time
import traceback
import warnings
from collections.abc import Callable
from contextlib import ExitStack
from functools import cache
from typing import Any

import psutil
from unified_planning.environment import get_environment
from unified_planning.io import PDDLReader

from pytest_plannerbench.running.supervisor.protocol import write_all
from pytest_plannerbench.running.up_adapter.params import BadParams, read_stats_file, resolve_params
from pytest_plannerbench.running.up_adapter.plans import numbered_plans_passed_on, write_outcome
from pytest_plannerbench.running.up_adapter.registry import EngineMissing, find_engine, import_plugins, planner_names

Report = Callable[..., None]

_WARM_UP = (
    "(define (domain d) (:requirements :strips) (:predicates (p)) (:action a :parameters () :effect (p)))",
    "(define (problem p) (:domain d) (:init) (:goal (p)))",
)


@cache
def _reader() -> Any:
    """The PDDL reader. Building it takes longer than reading a small task, so each run gets a copy by the fork."""
    return PDDLReader()


def preload() -> None:
    """Import and build once, in the supervisor, all that would otherwise be done on each planner's time."""
    environment = get_environment()
    environment.credits_stream = None
    # IPC tasks often give an object and a type, or an action and a predicate, one name.
    environment.error_used_name = False
    _reader().parse_problem_string(*_WARM_UP)
    # A collection in the child would touch, and so copy, every page.
    gc.collect()
    gc.freeze()


def main(request: dict[str, Any], reports: int) -> None:
    """Answer a request: list the engines, only look for one, or solve a task with it."""

    def report(**values: Any) -> None:
        write_all(reports, json.dumps(values, default=str).encode() + b"\n")

    tempfile.tempdir = None
    sys.path += request["module-folders"]
    sys.stdout = sys.stderr = open(1, "w", buffering=1, errors="backslashreplace", closefd=False)  # noqa: SIM115
    warnings.filterwarnings("ignore", ".* does not support (timeout|output stream)|Name .* already defined")
    missing = None
    engine = None
    params = None
    try:
        if request["name"] is not None:
            engine = find_engine(request["name"], request["modules"], request["class"])
            params = resolve_params(request["params"])
    except (EngineMissing, BadParams) as error:
        missing = str(error)
    # From this line on, the supervisor charges the planner.
    used = sum(os.times()[2:4]) + time.process_time()
    write_all(reports, f"{time.monotonic()} {used} {psutil.Process().memory_info().rss}\n".encode())
    if missing:
        report(missing=missing)
    elif params is None:
        report(broken_plugins=import_plugins(), engines=planner_names())
    elif "domain" in request:
        _solve_and_report(engine, params, request, report)
    report(done=True)
    sys.stdout.flush()
    # This process ends without running C's exit handlers, which would lose what a native solver has printed.
    ctypes.CDLL(None).fflush(None)


def _solve_and_report(engine: Any, params: dict[str, Any], request: dict[str, Any], report: Report) -> None:
    work_dir = os.getcwd()
    try:
        _solve(engine, params, request, report)
    except BaseException as error:  # noqa: BLE001 (it becomes the pair's result; engines also call sys.exit)
        error_type = type(error).__name__
        message = str(error)
        traceback.clear_frames(error.__traceback__)  # after a MemoryError, this frees the room to go on
        traceback.print_exc()
        report(error_type=error_type, error_message=message[:2000], traceback=traceback.format_exc())
    report(stats=read_stats_file(params, work_dir))


def _solve(engine: Any, params: dict[str, Any], request: dict[str, Any], report: Report) -> None:
    started = time.monotonic()
    try:
        problem = _reader().parse_problem(request["domain"], request["problem"])
        kind = problem.kind
    except (MemoryError, OSError):
        raise
    except Exception as error:  # noqa: BLE001 (the reader raises all sorts for PDDL that it does not know)
        traceback.print_exc()
        report(unsupported=f"Unified Planning cannot read the task: {type(error).__name__}: {error}")
        return
    report(parse_seconds=time.monotonic() - started, problem_kind=sorted(kind.features))
    if not engine.supports(kind):
        features = _unsupported_features(engine, kind)
        if not request["ignore-kind"]:
            refusal = f"{request['name']} says that it does not support {features}"
            report(unsupported=f'{refusal}; "ignore-kind": true tries it anyway')
            return
        report(declined=features)
    solving = time.monotonic()
    with ExitStack() as stack:
        planner = stack.enter_context(get_environment().factory.OneshotPlanner(name=request["name"], params=params))
        planner.skip_checks = True
        # Without a metric, "optimal" means the shortest plan.
        planner.optimality_metric_required = False
        if request["driver-options"]:
            _add_driver_options(planner, request["driver-options"])
        if request["numbered-plans"]:
            stack.enter_context(numbered_plans_passed_on(planner, problem, request["plan"]))
        timeout = None
        if request["seconds"]:
            timeout = max(request["seconds"] - (solving - started), 0.001)
        outcome = planner.solve(problem, **_accepted(planner.solve, timeout=timeout, output_stream=sys.stdout))
        write_outcome(request["plan"], outcome, problem)
    messages = [str(each.message)[-2000:] for each in (outcome.log_messages or ())[-10:] if each.message]
    report(up_status=outcome.status.name, solve_seconds=time.monotonic() - solving, messages=messages)


def _add_driver_options(planner: Any, options: list[str]) -> None:
    """Give Fast Downward's driver options for which its engine has no parameter.

    This rests on the method by which UP's `PDDLPlanner` asks its subclasses for their command line.
    """
    original_command = planner._get_cmd

    def command(*files: str) -> list[Any]:
        python, driver, *arguments = original_command(*files)
        return [python, driver, *options, *arguments]

    planner._get_cmd = command


def _accepted(function: Callable[..., Any], **options: Any) -> dict[str, Any]:
    """The options that the function takes."""
    names = inspect.signature(function).parameters
    return {name: value for name, value in options.items() if name in names}


def _unsupported_features(engine: Any, kind: Any) -> str:
    at_fault = set(kind.features) - set(engine.supported_kind().features)
    return ", ".join(sorted(at_fault or kind.features))
