"""Which engines, presets and planners can run in this environment."""

import os
from collections.abc import Iterable
from typing import Any

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.experiment.details import Settings
from pytest_plannerbench.experiment.planner import Planner, planner_from
from pytest_plannerbench.running.availability import installed_engines, problem_with, require_planners
from pytest_plannerbench.running.builds import resolved
from pytest_plannerbench.running.packages import plugin_modules
from pytest_plannerbench.running.preset import preset_names
from pytest_plannerbench.running.program_stamp import stamp_of


def take_inventory(planners: Iterable[Planner], settings: Settings) -> dict[str, Any]:
    """What `engines --json` prints. The first three keys are pyPMTEvalToolkit's."""
    engines, broken = installed_engines()
    return {
        "engines": engines,
        "plugins-imported": [module for module in plugin_modules() if module not in broken],
        "plugins-failed": [{"module": module, "error": error} for module, error in broken.items()],
        "presets": {name: _preset_problem(name) for name in preset_names()},
        "planners": [_entry(planner, settings) for planner in planners],
    }


def _preset_problem(name: str) -> str | None:
    planner = planner_from({"preset": name}, os.path.abspath(f"{name}.json"))
    problem = problem_with(planner)
    return problem and problem.removeprefix(f"{planner.config_file}: ")


def _entry(planner: Planner, settings: Settings) -> dict[str, Any]:
    """A planner's line of the inventory. Nothing is built, so of an unbuilt planner only the revision is checked."""
    unbuilt = False
    problem = None
    try:
        [planner] = resolved([planner], settings)
        unbuilt = planner.source is not None and planner.source.directory is None
        if not unbuilt:
            require_planners([planner])
            stamp_of(planner)
    except UserError as error:
        problem = str(error)
    entry = {"tag": planner.tag, "engine": planner.engine_name, "file": planner.config_file, "problem": problem}
    return entry | {"unbuilt": unbuilt}
