"""An engine's plans as text, in the names of the original task."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from fractions import Fraction
from typing import Any

from unified_planning.plans import PlanKind


def write_outcome(path: str, outcome: Any, problem: Any) -> None:
    """Writes the plan of an engine's `PlanGenerationResult`, if it has one."""
    if outcome.plan is not None:
        write_plan(path, outcome.plan, problem)
    elif _announces_empty_plan(outcome):
        _write_lines(path, [])


def write_plan(path: str, plan: Any, problem: Any) -> None:
    """Writes a plan as a plan file. UP's own writer would rename actions and objects that it takes for keywords."""
    if plan.kind == PlanKind.STN_PLAN:
        plan = plan.convert_to(PlanKind.TIME_TRIGGERED_PLAN, problem)
    if plan.kind == PlanKind.HIERARCHICAL_PLAN:
        from pytest_plannerbench.running.up_adapter.decompositions import hierarchical_lines

        lines = hierarchical_lines(plan, _actions_in_order(plan.action_plan, problem), problem)
    elif plan.kind == PlanKind.TIME_TRIGGERED_PLAN:
        lines = [_timed_step(*timed) for timed in _by_start(plan)]
    else:
        lines = [_step(action) for action in _actions_in_order(plan, problem)]
    _write_lines(path, lines)


def _announces_empty_plan(outcome: Any) -> bool:
    """Whether the planner printed a plan of no steps. LPG then exits with an error, and UP looks no further."""
    from pytest_plannerbench.pddl.plans import plans_in_output

    output = "\n".join(str(each.message) for each in outcome.log_messages or ())
    return any(not text for text, _ in plans_in_output(output))


def _write_lines(path: str, lines: list[str]) -> None:
    """Writes the file so that it is never seen in part."""
    with open(f"{path}.draft", "w", encoding="utf-8") as file:
        file.writelines(f"{line}\n" for line in lines)
    os.replace(f"{path}.draft", path)


def _actions_in_order(plan: Any, problem: Any) -> list[Any]:
    if plan.kind == PlanKind.TIME_TRIGGERED_PLAN:
        return [action for _, action, _ in _by_start(plan)]
    return list(plan.convert_to(PlanKind.SEQUENTIAL_PLAN, problem).actions)


def _by_start(plan: Any) -> list[Any]:
    return sorted(plan.timed_actions, key=lambda timed: timed[0])


def _timed_step(start: Any, action: Any, duration: Any) -> str:
    line = f"{_decimal(start)}: {_step(action)}"
    if duration is None:
        return line
    return f"{line} [{_decimal(duration)}]"


def _step(action: Any) -> str:
    return f"({' '.join([action.action.name, *map(str, action.actual_parameters)])})"


def _decimal(number: Any) -> str:
    exact = Fraction(str(number))
    return f"{Decimal(exact.numerator) / exact.denominator:f}"


@contextmanager
def numbered_plans_passed_on(planner: Any, problem: Any, path: str) -> Iterator[None]:
    """Copies each plan of Fast Downward's anytime search to `path.N` as it appears, with the original names.

    It writes `plan.txt.1`, `plan.txt.2`, ..., which UP overlooks and then deletes, so its driver is sent to the working
    directory instead. This rests on the methods that UP's `PDDLPlanner` gives its subclasses.
    """
    done = threading.Event()
    renamed = os.path.abspath("renamed-plan")

    def pass_on() -> None:
        number = 1
        last_look = False
        while not last_look:
            last_look = done.wait(0.02)
            while True:
                text = _finished_plan(f"{renamed}.{number}")
                if text is None:
                    break
                write_plan(f"{path}.{number}", _read_back(planner, problem, text), problem)
                number += 1

    def command(domain_file: str, problem_file: str, plan_file: str) -> Any:
        # UP still finds a single plan where it looks.
        os.symlink(renamed, plan_file)
        return original_command(domain_file, problem_file, renamed)

    original_command = planner._get_cmd
    planner._get_cmd = command
    watcher = threading.Thread(target=pass_on)
    watcher.start()
    try:
        yield
    finally:
        done.set()
        watcher.join()


def _finished_plan(path: str) -> str | None:
    """The text of Fast Downward's plan file, once its last line is there."""
    if not os.path.exists(path):
        return None
    with open(path, encoding="utf-8") as file:
        text = file.read()
    return text if "; cost = " in text else None


def _read_back(planner: Any, problem: Any, text: str) -> Any:
    return planner._plan_from_str(problem, text, planner._writer.get_item_named)
