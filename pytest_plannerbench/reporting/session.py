"""What a pytest session builds when it ends."""

import os
from pathlib import Path

import msgspec

from pytest_plannerbench.reporting.build import SHOWN_FINDINGS, flat, read_sweep, write_analysis, write_report
from pytest_plannerbench.reporting.evaluation import Evaluation
from pytest_plannerbench.reporting.figure_set import DEFAULT_FORMATS, FigureSet
from pytest_plannerbench.reporting.report import Report
from pytest_plannerbench.reporting.text import findings_text, paragraphs, tables_text
from pytest_plannerbench.results.sandbox import Sandbox


class Findings(msgspec.Struct, frozen=True):
    # For the terminal.
    text: str
    contradictions: list[str]


def build_all(sandbox: Sandbox, *, plots: bool) -> Findings:
    sweep = read_sweep(sandbox, for_page=True)
    if not sweep.rows:
        return Findings("\n".join(["No pairs to report on.", *sweep.notes]), [])
    evaluation = Evaluation(sweep)
    report = Report(evaluation)
    write_analysis(report, sandbox.analysis_dir, per_domain=True)
    write_report(report, sandbox, sandbox.report_dir, FigureSet(DEFAULT_FORMATS if plots else ()))
    text = [
        tables_text(flat(report.overview()), report.caveats),
        # pytest has just listed the failures.
        findings_text(evaluation, most=SHOWN_FINDINGS, faults=False),
        f"Rows:   {_short(sandbox.analysis_dir / 'results.csv')}\nReport: {_short(sandbox.report_dir / 'index.html')}",
    ]
    return Findings(paragraphs(text), [found.text for found in evaluation.contradictions])


def _short(path: Path) -> str:
    return str(path).removeprefix(os.getcwd() + os.sep)
