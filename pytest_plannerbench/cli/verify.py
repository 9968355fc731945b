"""Validate every plan of a bundle, and compute every status, statistic and table again. Exits 1 on a difference."""

import argparse
import os

from pytest_plannerbench.cli.values import positive
from pytest_plannerbench.common.listing import first_lines
from pytest_plannerbench.common.plain_text import printable
from pytest_plannerbench.experiment.details import Settings
from pytest_plannerbench.experiment.units import parse_seconds
from pytest_plannerbench.publishing.checking.verify import verify_bundle

EXAMPLE = "plannerbench verify paper.zip"

_SHOWN_DIFFERENCES = 50
_NEVER_CHECKED = (
    "Times, memory and exit codes, which are measurements, and that the planners wrote these plans and logs",
    "Claims that a task is unsolvable, and the bounds on costs that tasks.json gives",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("bundle", metavar="FILE", help="a zip file that `plannerbench bundle` wrote")
    parser.add_argument(
        "--time-limit",
        type=positive(parse_seconds),
        default=600.0,
        metavar="TIME",
        help="for validating one plan, and for building the report (default: 10m)",
    )
    parser.add_argument("--all", action="store_true", help=f"list all differences, not the first {_SHOWN_DIFFERENCES}")


def run(options: argparse.Namespace) -> int:
    findings, settings = verify_bundle(os.path.expanduser(options.bundle), options.time_limit)
    counts = ", ".join(f"{count} {kind}" for kind, count in findings.confirmed.items())
    print(f"Checked: {counts or 'nothing'}.")
    if (settings.epsilon, settings.time_step) != (Settings().epsilon, None):
        time_step = f" and a time step of {settings.time_step:g}" if settings.time_step else ""
        print(f"Plans were judged as the authors chose, with an epsilon of {settings.epsilon:g}{time_step}.")
    _list("Not checked", [*_NEVER_CHECKED, *findings.unchecked_lines()])
    if not findings.differences:
        print("\nNo difference was found.")
        return 0
    most = None if options.all else _SHOWN_DIFFERENCES
    _list(f"{len(findings.differences)} difference(s)", first_lines(findings.differences, most, ", which --all lists"))
    return 1


def _list(heading: str, lines: list[str]) -> None:
    print(f"\n{heading}:")
    for line in lines:
        print(f"  {printable(line)}")
