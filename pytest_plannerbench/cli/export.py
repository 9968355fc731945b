"""Write a sandbox's results as Downward Lab's `properties`, on which Lab's reports and your own report classes run."""

import argparse
import os
import sys
from pathlib import Path

from pytest_plannerbench.experiment.loading import absolute
from pytest_plannerbench.reporting.records import no_results
from pytest_plannerbench.results.importers.lab_export import export_to_lab
from pytest_plannerbench.results.rows import read_rows
from pytest_plannerbench.results.sandbox import Sandbox

EXAMPLE = "plannerbench export --sandbox-dir experiment/sandbox --format lab --output data/experiment-eval"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--sandbox-dir", default="sandbox", metavar="DIR", help="default: ./sandbox")
    parser.add_argument("--format", choices=["lab"], default="lab", help="default: lab")
    parser.add_argument("--output", required=True, metavar="DIR", help="the folder that gets the file `properties`")
    parser.add_argument(
        "--each-run", action="store_true", help="make each repetition an algorithm, TAG-r1 and so on (default: medians)"
    )


def run(options: argparse.Namespace) -> int:
    sandbox = Sandbox(absolute(options.sandbox_dir))
    contents = read_rows(sandbox)
    if not contents.rows:
        raise no_results(sandbox)
    count = export_to_lab(contents.rows, Path(absolute(options.output)), each_run=options.each_run)
    for note in contents.notes:
        print(f"note: {note}", file=sys.stderr)
    print(f"Wrote {count} run(s) to {os.path.join(options.output, 'properties')}.")
    return 0
