"""Read Downward Lab's results into a sandbox, for `analyze`, `report` and views.

The sandbox may be new, or hold a sweep or earlier imports. Lab keeps no plans, so every table says that the
imported results were not validated here.
"""

import argparse
import shlex
import sys
from pathlib import Path

from pytest_plannerbench.cli.values import positive
from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.experiment.loading import absolute
from pytest_plannerbench.experiment.task import TRACKS
from pytest_plannerbench.experiment.units import parse_megabytes, parse_seconds
from pytest_plannerbench.results.importers.arrival import store_imported
from pytest_plannerbench.results.importers.lab import TIME_ATTRIBUTES, LabOptions, convert_lab_runs
from pytest_plannerbench.results.importers.lab_file import read_lab_runs
from pytest_plannerbench.results.sandbox import Sandbox

EXAMPLE = "plannerbench import data/my-experiment-eval --into sandbox"

_SECONDS_IN = {"s": 1.0, "ms": 0.001}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "properties", nargs="+", metavar="PROPERTIES", help="Lab's file, plain or .xz, or the folder that holds it"
    )
    parser.add_argument("--into", required=True, metavar="SANDBOX", help="a new sandbox, or one to add to")
    parser.add_argument(
        "--time-attribute",
        metavar="NAME",
        help=f"a run's time (default: the first of {', '.join(TIME_ATTRIBUTES)} that every solved run has)",
    )
    parser.add_argument("--time-unit", choices=_SECONDS_IN, default="s", help="of that attribute (default: s)")
    parser.add_argument(
        "--time-limit", type=positive(parse_seconds), metavar="TIME", help="that the runs had (default: as recorded)"
    )
    parser.add_argument("--memory-limit", type=positive(parse_megabytes), metavar="SIZE", help="likewise, such as 8GB")
    parser.add_argument("--track", choices=TRACKS, default="classical", help="of the tasks (default: classical)")
    parser.add_argument(
        "--optimal", action="append", default=[], metavar="GLOB", help="algorithms that claim optimal plans"
    )
    parser.add_argument("--prefix", default="", metavar="TEXT", help="put this before each algorithm's name")
    parser.add_argument("--replace", action="store_true", help="replace results of an earlier import that differ")


def run(options: argparse.Namespace) -> int:
    if not options.prefix.isprintable():
        raise UserError("--prefix: holds a line break or another invisible character. Remove it.")
    runs = read_lab_runs([Path(absolute(path)) for path in options.properties])
    chosen = LabOptions(
        time_attribute=options.time_attribute,
        time_unit=_SECONDS_IN[options.time_unit],
        time_limit=options.time_limit,
        memory_limit=options.memory_limit,
        track=options.track,
        optimal=options.optimal,
        prefix=options.prefix,
    )
    converted = convert_lab_runs(runs, chosen)
    results = converted.results
    changed = store_imported(Sandbox(absolute(options.into)), results, replace=options.replace)
    for note in converted.notes:
        print(f"note: {note}", file=sys.stderr)
    planners = {result.planner.tag for result in results}
    tasks = {result.task.task_id for result in results}
    print(f"Imported {len(results)} run(s) of {len(planners)} planner(s) on {len(tasks)} task(s) into {options.into}.")
    if changed < len(results):
        print(f"{len(results) - changed} of them were there already.")
    if converted.time_attribute:
        print(f"A run's time is Lab's {converted.time_attribute}.")
    print(f"Next: plannerbench report --sandbox-dir {shlex.quote(options.into)}")
    return 0
