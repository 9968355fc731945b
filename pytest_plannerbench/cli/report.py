"""Write a paper's tables (text, LaTeX, JSON), its figures and a web page from a sandbox."""

import argparse

from pytest_plannerbench.cli.analyze import add_shared_arguments, chosen_sandbox, exit_code
from pytest_plannerbench.reporting.build import read_report, write_report
from pytest_plannerbench.reporting.figure_set import DEFAULT_FORMATS, FigureSet, parse_formats

EXAMPLE = "plannerbench report --sandbox-dir experiment/sandbox --formats pdf,svg"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_shared_arguments(parser, "report")
    parser.add_argument("--formats", default=",".join(DEFAULT_FORMATS), help="of the figures (default: %(default)s)")
    parser.add_argument("--no-plots", action="store_true", help="draw no figures")
    # The report always has these tables; the flag is taken so that one set of flags serves both commands.
    parser.add_argument("--per-domain", action="store_true", help=argparse.SUPPRESS)
    scatter_pairs = parser.add_mutually_exclusive_group()
    scatter_pairs.add_argument(
        "--reference",
        metavar="TAG",
        help="draw scatter plots against this planner only (default with five or more: the one that solved most)",
    )
    scatter_pairs.add_argument("--all-pairs", action="store_true", help="draw scatter plots for each two planners")


def run(options: argparse.Namespace) -> int:
    figure_set = FigureSet(
        () if options.no_plots else parse_formats(options.formats), options.reference, options.all_pairs
    )
    sandbox = chosen_sandbox(options)
    report = read_report(sandbox, for_page=True, at_time_limit=options.at_time_limit)
    figure_set.check(report.evaluation)
    folder = options.output_dir or sandbox.report_dir
    print(write_report(report, sandbox, folder, figure_set))
    print(f"\nTables:  {folder}\nPage:    {folder / 'index.html'}")
    if figure_set.formats:
        print(f"Figures: {folder / 'plots'}")
    return exit_code(options, report.evaluation)
