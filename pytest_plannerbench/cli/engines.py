"""List the Unified Planning engines and the presets that can run here.

With --exp-dir, also check each planner of that experiment as pytest does before a sweep, and exit 2 if one cannot run.
"""

import argparse
import json
import sys
from typing import Any

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.experiment.details import Settings
from pytest_plannerbench.experiment.loading import load_details, load_planners
from pytest_plannerbench.workspace.inventory import take_inventory

EXAMPLE = "plannerbench engines --exp-dir experiment"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--exp-dir", "--exp-details-dir", metavar="DIR", help="check this experiment's planners")
    parser.add_argument("--json", action="store_true", help="print the same as one JSON object")


def run(options: argparse.Namespace) -> int:
    if options.exp_dir:
        inventory = take_inventory(load_planners(options.exp_dir), load_details(options.exp_dir).cfgs)
    else:
        inventory = take_inventory([], Settings())
    print(json.dumps(inventory, indent=2) if options.json else _as_text(inventory), flush=True)
    for failure in inventory["plugins-failed"]:
        print(f"note: {failure['error']}", file=sys.stderr)
    problems = [planner["problem"] for planner in inventory["planners"] if planner["problem"]]
    if problems:
        # The planners of a grid often have the same one.
        raise UserError("\n".join(dict.fromkeys(problems)))
    return 0


def _as_text(inventory: dict[str, Any]) -> str:
    lines = ['Unified Planning engines ("up-planner-name"):', *(f"  {name}" for name in inventory["engines"])]
    lines += ["", 'Presets ("preset"):']
    lines += [f"  {name:<15} {problem or 'ok'}" for name, problem in inventory["presets"].items()]
    if inventory["planners"]:
        lines += ["", "Planners of the experiment:", *_planner_lines(inventory["planners"])]
    return "\n".join(lines)


def _planner_lines(planners: list[dict[str, Any]]) -> list[str]:
    tag_width = max(len(planner["tag"]) for planner in planners)
    engine_width = max(len(planner["engine"]) for planner in planners)
    lines = []
    for planner in planners:
        if planner["problem"]:
            state = "MISSING"
        elif planner["unbuilt"]:
            state = "not built yet"
        else:
            state = "ok"
        lines.append(f"  {planner['tag']:<{tag_width}}  {planner['engine']:<{engine_width}}  {state}")
    return lines
