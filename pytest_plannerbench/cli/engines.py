"""List the Unified Planning engines and the presets that can run here.

With --exp-dir, also check each planner of that experiment as pytest does before a sweep, and exit 2 if one cannot run.
"""

import argparse
import json
import sys
from typing import Any

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.experiment.loading import load_details, load_planners
from pytest_plannerbench.workspace.inventory import take_inventory

EXAMPLE = "plannerbench engines --exp-dir experiment"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--exp-dir", "--exp-details-dir", metavar="DIR", help="check this experiment's planners")
    parser.add_argument("--json", action="store_true", help="print the same as one JSON object")


def run(options: argparse.Namespace) -> int:
    if options.exp_dir:
        load_details(options.exp_dir)  # a mistake in it stops a sweep just as well
    inventory = take_inventory(load_planners(options.exp_dir) if options.exp_dir else [])
    print(json.dumps(inventory, indent=2) if options.json else _as_text(inventory), flush=True)
    for failure in inventory["plugins-failed"]:
        print(f"note: {failure['error']}", file=sys.stderr)
    if problems := [planner["problem"] for planner in inventory["planners"] if planner["problem"]]:
        raise UserError("\n".join(problems))
    return 0


def _as_text(inventory: dict[str, Any]) -> str:
    lines = ['Unified Planning engines ("up-planner-name"):', *(f"  {name}" for name in inventory["engines"])]
    lines += ["", 'Presets ("preset"):']
    lines += [f"  {name:<15} {problem or 'ok'}" for name, problem in inventory["presets"].items()]
    if planners := inventory["planners"]:
        tags, engines = (max(len(planner[key]) for planner in planners) for key in ("tag", "engine"))
        lines += ["", "Planners of the experiment:"]
        lines += [
            f"  {p['tag']:<{tags}}  {p['engine']:<{engines}}  {'MISSING' if p['problem'] else 'ok'}" for p in planners
        ]
    return "\n".join(lines)
