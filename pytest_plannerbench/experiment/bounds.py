"""Known lower and upper bounds on the cost of each task's best plan."""

import math

from msgspec.structs import replace

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.experiment.config_file import read_config
from pytest_plannerbench.experiment.task import Task

_Bounds = tuple[float | None, float | None]


def with_bounds(tasks: list[Task], file: str, notes: list[str]) -> list[Task]:
    """The tasks with the bounds that the file gives.

    A key is a problem's path within its suite, with `LABEL:` before it where two suites share the path.
    """
    exact = _read_bounds(file)
    # Bounds files copy their paths from api.py, whose letter case is not always that of the files.
    known = {key.casefold(): bounds for key, bounds in exact.items()} | exact

    def bounds_of(task: Task) -> _Bounds | None:
        labelled = f"{task.suite}:{task.path}"
        keys = (labelled, task.path, labelled.casefold(), task.path.casefold())
        return next((known[key] for key in keys if key in known), None)

    tasks = [replace(task, bounds=bounds_of(task)) for task in tasks]
    if not any(task.bounds for task in tasks):
        notes.append(f"{file}: has no bounds for any selected task. Its keys should look like '{tasks[0].path}'.")
    return tasks


def _read_bounds(file: str) -> dict[str, _Bounds]:
    values = read_config(file)
    if not isinstance(values, dict):
        raise UserError(f'{file}: expected an object such as {{"gripper/p01.pddl": [11, 11]}}.')
    return {key.replace("\\", "/").removeprefix("./"): _checked(pair, f"{file}: {key}") for key, pair in values.items()}


def _checked(pair: object, place: str) -> _Bounds:
    if not isinstance(pair, list) or len(pair) != 2 or not all(map(_is_bound, pair)):
        raise UserError(f"{place}: expected [lower, upper], each a number or null, but found {pair!r}.")
    lower, upper = (None if bound in (None, math.inf, -math.inf) else bound for bound in pair)
    if lower is not None and upper is not None and lower > upper:
        raise UserError(f"{place}: the lower bound {lower} is above the upper bound {upper}. Write [lower, upper].")
    return lower, upper


def _is_bound(value: object) -> bool:
    if isinstance(value, float):
        return not math.isnan(value)
    return value is None or (type(value) is int and abs(value) < 10**300)
