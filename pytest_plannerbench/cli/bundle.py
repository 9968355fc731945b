"""Pack a sandbox's results, logs, tasks, planner files, views and report into one zip file, for `verify` to check."""

import argparse
import os
import sys
from pathlib import Path

from pytest_plannerbench.cli.values import positive
from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.common.files import MB
from pytest_plannerbench.common.listing import first_lines
from pytest_plannerbench.common.plain_text import printable
from pytest_plannerbench.experiment.loading import absolute, sandbox_folder
from pytest_plannerbench.experiment.units import parse_seconds
from pytest_plannerbench.publishing.packing.bundle import Choices, make_bundle
from pytest_plannerbench.publishing.packing.sources import Sources
from pytest_plannerbench.results.sandbox import Sandbox

EXAMPLE = "plannerbench bundle --sandbox-dir experiment/sandbox --output paper.zip --anonymous"

_SHOWN_LEAKS = 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--sandbox-dir", metavar="DIR", help="default: the experiment's, or else ./sandbox")
    parser.add_argument("--output", required=True, metavar="FILE", help="the zip file to write")
    parser.add_argument(
        "--anonymous", action="store_true", help="leave out users, hosts, paths, repositories and cluster accounts"
    )
    parser.add_argument(
        "--hide", action="append", default=[], metavar="NAME", help="with --anonymous: a further name to leave out"
    )
    parser.add_argument("--exp-dir", metavar="DIR", help="the experiment, also if it has moved since the sweep")
    parser.add_argument(
        "--tasks-dir", action="append", default=[], metavar="[LABEL=]PATH", help="where the tasks are now, likewise"
    )
    parser.add_argument(
        "--at-time-limit", type=positive(parse_seconds), metavar="TIME", help="build the report for this lower limit"
    )
    parser.add_argument("--no-plots", action="store_true", help="draw no figures")


def run(options: argparse.Namespace) -> int:
    if options.hide and not options.anonymous:
        raise UserError("--hide: has no effect without --anonymous. Add that.")
    sandbox = Sandbox(sandbox_folder(options.sandbox_dir, options.exp_dir))
    sources = Sources(sandbox, options.exp_dir, options.tasks_dir)
    choices = Choices(
        anonymous=options.anonymous,
        hidden=options.hide,
        figures=not options.no_plots,
        at_time_limit=options.at_time_limit,
    )
    output = Path(absolute(options.output))
    packed = make_bundle(sources, output, choices)
    for note in packed.notes:
        print(f"note: {printable(note)}", file=sys.stderr)
    print(
        f"Wrote {options.output} ({os.path.getsize(output) / MB:.1f} MB): {packed.runs} run(s), {packed.tasks} task(s) "
        f"and {packed.views} view(s), in {packed.files} files."
    )
    if packed.leaks:
        print("warning: it is not quite anonymous. Plans, tasks, tags and patterns are never changed:", file=sys.stderr)
        for line in first_lines(packed.leaks, _SHOWN_LEAKS):
            print(f"  {printable(line)}", file=sys.stderr)
    elif options.anonymous:
        print("A search of all its files for your users, hosts, folders, repositories and accounts found no more.")
    print(f"Check it as a reviewer would: plannerbench verify {options.output}")
    return 0
