"""Write a competition's references.json from a model solution.

The model solution is run as a submission is, and its plans are validated. If it fails a case, nothing is written.
"""

import argparse

from pytest_plannerbench.competition.calibration import calibrate
from pytest_plannerbench.competition.config import load_competition

EXAMPLE = "plannerbench calibrate competition model --optimal"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("directory", metavar="DIR", help="the folder of competition.json")
    parser.add_argument(
        "model", nargs="?", default="model", metavar="MODEL", help="a folder, or a submission's name (default: model)"
    )
    parser.add_argument(
        "--questions", nargs="+", default=[], metavar="NAME", help="only these; the other references stay as they are"
    )
    parser.add_argument("--optimal", action="store_true", help="mark the benchmarks of the rule `cost` as optimal")


def run(options: argparse.Namespace) -> int:
    for line in calibrate(load_competition(options.directory), options.model, options.questions, options.optimal):
        print(line, flush=True)
    return 0
