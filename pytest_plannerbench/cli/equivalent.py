"""Decide whether a candidate PDDL problem means the same as a reference problem.

The candidate may stand inside prose or a code fence. Exits 0 if it is equivalent, 1 if it is not (or cannot be
parsed or solved), 2 if the domain or the reference cannot be read, and 3 if neither answer could be proved.
"""

import argparse
import dataclasses
import json

from pytest_plannerbench.cli.values import positive
from pytest_plannerbench.equivalence.comparison import BUDGET_SECONDS, compare_files
from pytest_plannerbench.experiment.units import parse_seconds

EXAMPLE = "plannerbench equivalent domain.pddl reference.pddl answer.md"

_EXIT_CODES = {True: 0, False: 1, None: 3}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("domain", metavar="DOMAIN", help="the PDDL domain file")
    parser.add_argument("reference", metavar="REFERENCE", help="the problem that is known to be right")
    parser.add_argument("candidate", metavar="CANDIDATE", help="the file with the problem to judge")
    parser.add_argument(
        "--placeholder",
        action="store_true",
        help="treat the goal's objects as placeholders: match the initial states and the goals separately",
    )
    parser.add_argument(
        "--budget",
        type=positive(parse_seconds),
        default=BUDGET_SECONDS,
        metavar="TIME",
        help="the CPU time for the comparison; what is not proved by then is unknown (default: %(default)g s)",
    )
    parser.add_argument("--json", action="store_true", help="print the verdict as a JSON object")


def run(options: argparse.Namespace) -> int:
    verdict = compare_files(options.domain, options.reference, options.candidate, options.placeholder, options.budget)
    print(json.dumps(dataclasses.asdict(verdict)) if options.json else verdict)
    return _EXIT_CODES[verdict.equivalent]
