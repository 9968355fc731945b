"""Join sandboxes, such as those of a CI matrix, with their logs, errors and history.

Nothing is written if they differ in limits, validation, a planner, a task or the outcome of a run.
Two revisions of one planner stand side by side, as TAG@COMMIT.
"""

import argparse
import shlex
import sys

from pytest_plannerbench.cluster.merging.merge import merge
from pytest_plannerbench.experiment.loading import absolute
from pytest_plannerbench.results.sandbox import Sandbox

EXAMPLE = "plannerbench merge shard-1 shard-2 --into sandbox"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("sandboxes", nargs="+", metavar="SANDBOX", help="they are only read")
    parser.add_argument("--into", required=True, metavar="SANDBOX", help="a new sandbox, or one to add to")


def run(options: argparse.Namespace) -> int:
    merger = merge([Sandbox(absolute(folder)) for folder in options.sandboxes], Sandbox(absolute(options.into)))
    for note in merger.notes:
        print(f"note: {note}", file=sys.stderr)
    if merger.repeated:
        print(f"{merger.repeated} run(s) were in several sandboxes, with the same outcome. The earliest counts.")
    print(f"{options.into} has {merger.results} result(s), and {merger.missing} MISSING.")
    print(f"Next: plannerbench analyze --sandbox-dir {shlex.quote(options.into)}")
    return 0
