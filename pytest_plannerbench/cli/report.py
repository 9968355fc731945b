"""Write a paper's tables (text, LaTeX, JSON), its figures, its views and a web page from a sandbox."""

import argparse
import os
import sys

from pytest_plannerbench.cli.analyze import add_shared_arguments, chosen_sandbox, exit_code
from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.common.numpy_threads import ONE_THREAD
from pytest_plannerbench.reporting.build import read_evaluation, read_report, write_report
from pytest_plannerbench.reporting.drawings.folder import DEFAULT_FORMATS, parse_formats
from pytest_plannerbench.reporting.figure_set import FigureSet
from pytest_plannerbench.reporting.text import paragraphs

EXAMPLE = "plannerbench report --sandbox-dir experiment/sandbox --formats pdf,svg"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_shared_arguments(parser, "report")
    parser.add_argument("--formats", default=",".join(DEFAULT_FORMATS), help="of the figures (default: %(default)s)")
    parser.add_argument("--no-plots", action="store_true", help="draw no figures")
    # The report always has these tables; the flag is taken so that one set of flags serves both commands.
    parser.add_argument("--per-domain", action="store_true", help=argparse.SUPPRESS)
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument(
        "--view", action="append", metavar="FILE", help="build only this view, into a folder named after the file"
    )
    choice.add_argument(
        "--reference",
        metavar="TAG",
        help="draw scatter plots against this planner only (default with five or more: the one that solved most)",
    )
    choice.add_argument("--all-pairs", action="store_true", help="draw scatter plots for each two planners")


def run(options: argparse.Namespace) -> int:
    # The statistics load numpy, whose further threads would only spin.
    os.environ.update(ONE_THREAD)
    formats = () if options.no_plots else parse_formats(options.formats)
    if options.view:
        return _only_views(options, formats)
    figure_set = FigureSet(formats, options.reference, options.all_pairs)
    sandbox = chosen_sandbox(options)
    report = read_report(sandbox, for_page=True, at_time_limit=options.at_time_limit)
    figure_set.check(report.evaluation)
    folder = options.output_dir or sandbox.report_dir
    written = write_report(report, sandbox, folder, figure_set, options.exp_dir)
    print(written.text)
    print(f"\nTables:  {folder}\nPage:    {folder / 'index.html'}")
    if formats:
        print(f"Figures: {folder / 'plots'}")
    for view in written.views.built:
        print(f"View:    {folder / view.name}")
    for warning in written.views.warnings:
        print(f"warning: a view was not built: {warning}", file=sys.stderr)
    if written.views.mistakes:
        raise UserError("\n".join(written.views.mistakes))
    return exit_code(options, report.evaluation)


def _only_views(options: argparse.Namespace, formats: tuple[str, ...]) -> int:
    """Build the views that `--view` names. Every mistake in them shows before a file is written."""
    from pytest_plannerbench.reporting.views.definition import read_view
    from pytest_plannerbench.reporting.views.files import ComputedView

    views = [read_view(os.path.expanduser(path)) for path in dict.fromkeys(options.view)]
    if len({view.name for view in views}) < len(views):
        raise UserError("--view: two files have the same stem, and would be built into one folder. Rename one.")
    sandbox = chosen_sandbox(options)
    evaluation = read_evaluation(sandbox, for_page=False, at_time_limit=options.at_time_limit)
    for computed in [ComputedView(view, evaluation) for view in views]:
        folder = (options.output_dir or sandbox.report_dir) / computed.view.name
        computed.write(folder, formats)
        print(paragraphs([computed.for_terminal(), f"View: {folder}"]))
    return exit_code(options, evaluation)
