"""What a pytest session builds when it ends."""

import os
from pathlib import Path

import msgspec

from pytest_plannerbench.reporting.build import SHOWN_FINDINGS, flat, read_sweep, write_analysis, write_report
from pytest_plannerbench.reporting.drawings.folder import DEFAULT_FORMATS
from pytest_plannerbench.reporting.evaluation import Evaluation
from pytest_plannerbench.reporting.figure_set import FigureSet
from pytest_plannerbench.reporting.report import Report
from pytest_plannerbench.reporting.text import findings_text, paragraphs, tables_text
from pytest_plannerbench.results.row import Row
from pytest_plannerbench.results.sandbox import Sandbox


class Findings(msgspec.Struct, frozen=True):
    """What the terminal shows, and the contradictions, which fail the session."""

    text: str
    contradictions: list[str]
    # The runs whose claim of no plan, or of the best plan, is refuted.
    refuted: list[Row] = []


def build_all(sandbox: Sandbox, *, plots: bool) -> Findings:
    """Write `analysis/` and `report/`. A view that does not fit the results, as after `-k`, is only a warning."""
    contents = read_sweep(sandbox, for_page=True)
    if not contents.rows:
        return Findings("\n".join(["No pairs to report on.", *contents.notes]), [])
    evaluation = Evaluation(contents)
    report = Report(evaluation)
    write_analysis(report, sandbox.analysis_dir, per_domain=True)
    figure_set = FigureSet(DEFAULT_FORMATS if plots else ())
    views = write_report(report, sandbox, sandbox.report_dir, figure_set).views
    places = [
        f"Rows:   {_short(sandbox.analysis_dir / 'results.csv')}",
        f"Report: {_short(sandbox.report_dir / 'index.html')}",
        *(f"View:   {_short(sandbox.report_dir / view.name)}" for view in views.built),
    ]
    text = [
        tables_text(flat(report.overview()), report.caveats),
        # pytest has just listed the failures.
        findings_text(evaluation, most=SHOWN_FINDINGS, faults=False),
        "\n".join(f"warning: a view was not built: {problem}" for problem in views.mistakes + views.warnings),
        "\n".join(places),
    ]
    refuted = [found.claim for found in evaluation.contradictions if found.kind != "heuristic"]
    return Findings(paragraphs(text), [found.text for found in evaluation.contradictions], refuted)


def _short(path: Path) -> str:
    return str(path).removeprefix(os.getcwd() + os.sep)
