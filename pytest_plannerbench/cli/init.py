"""Write a starter experiment: two configurations of Fast Downward, six small tasks and a view.

No file is replaced.
"""

import argparse
import shlex
from pathlib import Path

from pytest_plannerbench.cli.values import as_typed, positive
from pytest_plannerbench.experiment.loading import DETAILS_FILE
from pytest_plannerbench.experiment.units import parse_seconds, parse_typed_megabytes
from pytest_plannerbench.workspace.starter import write_starter

EXAMPLE = "plannerbench init --exp-dir experiment --time-limit 60s --memory-limit 2GB"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--exp-dir", "--exp-details-dir", required=True, metavar="DIR", help="the folder to write")
    add("--time-limit", type=as_typed(positive(parse_seconds)), metavar="TIME", help="of a run (default: 30m)")
    add(
        "--memory-limit", type=as_typed(positive(parse_typed_megabytes)), metavar="SIZE", help="of a run (default: 8GB)"
    )


def run(options: argparse.Namespace) -> int:
    directory = Path(options.exp_dir).expanduser()
    written = write_starter(directory, options.time_limit or "00:30:00", options.memory_limit or "8GB")
    details = directory / DETAILS_FILE
    if details not in written:
        hint = " Change its limits there." if options.time_limit or options.memory_limit else ""
        print(f"Kept {details}, which was there already.{hint}")
    for name in sorted({path.relative_to(directory).parts[0] for path in written}):
        print(f"Wrote {directory / name}")
    print(f"\nRun it with: pytest --exp-dir {shlex.quote(str(directory))}")
    return 0
