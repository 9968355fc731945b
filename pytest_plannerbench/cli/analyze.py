"""Write results.csv and the coverage summary from a sandbox, also from one of pyPMTEvalToolkit's."""

import argparse
import os
from pathlib import Path

from pytest_plannerbench.cli.values import positive
from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.experiment.loading import absolute_suite, sandbox_folder
from pytest_plannerbench.experiment.units import parse_seconds
from pytest_plannerbench.reporting.build import read_report, write_analysis
from pytest_plannerbench.reporting.evaluation import Evaluation
from pytest_plannerbench.results.sandbox import Sandbox

EXAMPLE = "plannerbench analyze --sandbox-dir experiment/sandbox --per-domain"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_shared_arguments(parser, "analysis")
    parser.add_argument("--per-domain", action="store_true", help="add coverage and statistics for each domain")
    parser.add_argument("--revalidate", action="store_true", help="first validate the stored plans again")
    # pyPMTEvalToolkit takes it too, and ignores it.
    parser.add_argument("--error-logs-dir", help=argparse.SUPPRESS)


def run(options: argparse.Namespace) -> int:
    sandbox = chosen_sandbox(options)
    report = read_report(sandbox, for_page=False, at_time_limit=options.at_time_limit)
    folder = options.output_dir or sandbox.analysis_dir
    print(write_analysis(report, folder, per_domain=options.per_domain))
    print(f"\nRows:    {folder / 'results.csv'}\nSummary: {folder / 'summary.txt'}")
    return exit_code(options, report.evaluation)


def add_shared_arguments(parser: argparse.ArgumentParser, output: str) -> None:
    """Those that `report` has too."""
    parser.add_argument(
        "--sandbox-dir",
        type=_path,
        metavar="DIR",
        help="default: that of --exp-dir, the parent of --results-dir, or ./sandbox",
    )
    parser.add_argument(
        "--exp-dir", metavar="DIR", help="first apply this experiment's present tags, patterns and validation settings"
    )
    parser.add_argument(
        "--tasks-dir", action="append", metavar="[LABEL=]PATH", help="where the tasks are now; may be repeated"
    )
    parser.add_argument(
        "--results-dir", "--dump-results-dir", type=_path, metavar="DIR", help="default: <sandbox>/results"
    )
    parser.add_argument("--output-dir", type=_path, metavar="DIR", help=f"default: <sandbox>/{output}")
    parser.add_argument(
        "--at-time-limit", type=positive(parse_seconds), metavar="TIME", help="score as if under this lower limit"
    )
    parser.add_argument(
        "--strict", action="store_true", help="exit 1 on a contradiction or an INVALID, ERROR, KILLED or MISSING pair"
    )


def chosen_sandbox(options: argparse.Namespace) -> Sandbox:
    """The sandbox that the options name, after its runs have been read again if they ask for that."""
    sandbox = _named_sandbox(options)
    revalidate = getattr(options, "revalidate", False)
    if options.exp_dir or options.tasks_dir or revalidate:
        from pytest_plannerbench.running.rereading.sandbox import read_sandbox_again

        suites = [absolute_suite(suite) for suite in options.tasks_dir or ()]
        lines = read_sandbox_again(sandbox, options.exp_dir, suites, revalidate=revalidate)
        if lines:
            print(*lines, "", sep="\n")
    return sandbox


def _named_sandbox(options: argparse.Namespace) -> Sandbox:
    results: Path | None = options.results_dir
    if results is None:
        return Sandbox(sandbox_folder(options.sandbox_dir, options.exp_dir))
    if not results.is_dir():
        raise UserError(f"--results-dir: {results} is not a folder. Name the one that holds the result files.")
    inner = Sandbox(results)
    if not options.sandbox_dir and inner.results_dir.is_dir() and inner.manifest_file.is_file():
        return inner
    sandbox = Sandbox(options.sandbox_dir or results.parent)
    sandbox.results_dir = results
    return sandbox


def exit_code(options: argparse.Namespace, evaluation: Evaluation) -> int:
    return 1 if options.strict and (evaluation.contradictions or evaluation.faults) else 0


def _path(text: str) -> Path:
    return Path(os.path.abspath(os.path.expanduser(text)))
