"""Compare two sandboxes or baselines by the regression gate's rule. Exits 1 on a regression."""

import argparse

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.regression.render import as_markdown, as_text
from pytest_plannerbench.regression.sides import compare_paths

EXAMPLE = "plannerbench compare bench/baseline.json bench/sandbox --format markdown"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("old", metavar="OLD", help="a sandbox folder or a baseline file")
    add("new", nargs="?", metavar="NEW", help="likewise; with --planners, OLD by default")
    add("--planners", nargs=2, metavar=("OLD_TAG", "NEW_TAG"), help="hold one planner against another")
    add("--format", choices=("text", "markdown"), default="text", type=str.lower, help="default: text")
    add("--markdown", dest="format", action="store_const", const="markdown", help="short for --format markdown")
    add("--exp-dir", metavar="DIR", help="take the tolerances from this experiment (default: from NEW, or from OLD)")


def run(options: argparse.Namespace) -> int:
    if not (options.new or options.planners):
        raise UserError(f"NEW must be given, or else --planners for two planners of OLD, as in: {EXAMPLE}")
    comparison = compare_paths(options.old, options.new or options.old, options.exp_dir, options.planners)
    print(as_markdown(comparison) if options.format == "markdown" else as_text(comparison))
    return int(comparison.failed)
