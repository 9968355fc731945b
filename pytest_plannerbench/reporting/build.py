"""Writes `analysis/` and `report/`."""

import gc
from functools import partial
from pathlib import Path

import msgspec

from pytest_plannerbench.common.files import MB, write_atomically
from pytest_plannerbench.common.progress import with_progress
from pytest_plannerbench.common.tables import Table
from pytest_plannerbench.reporting.evaluation import Evaluation
from pytest_plannerbench.reporting.figure_set import FigureSet
from pytest_plannerbench.reporting.latex import fragment
from pytest_plannerbench.reporting.output import write_files
from pytest_plannerbench.reporting.records import as_csv, no_results
from pytest_plannerbench.reporting.report import Report
from pytest_plannerbench.reporting.text import findings_text, paragraphs, tables_text
from pytest_plannerbench.reporting.views.refresh import Refreshed, refresh_views
from pytest_plannerbench.results.rows import SandboxContents, read_rows
from pytest_plannerbench.results.sandbox import Sandbox

# How much of the plans and logs, all together, the page may hold before compression.
_PAGE_TEXT_BUDGET = 64 * MB
# How many lines of each list of findings the terminal shows. The files have them all.
SHOWN_FINDINGS = 10

# The content of each file, by name. None stands for a file that these results do not have.
Files = dict[str, str | bytes | None]


class Written(msgspec.Struct, frozen=True):
    """What a terminal shows of a report, and what became of its views."""

    text: str
    views: Refreshed


def read_sweep(sandbox: Sandbox, *, for_page: bool, at_time_limit: float | None = None) -> SandboxContents:
    """The sandbox's rows, with the plans and logs that the page shows if they are `for_page`."""
    progress = partial(with_progress, label="reading results")
    budget = _PAGE_TEXT_BUDGET if for_page else 0
    # The rows hold no cycles and live to the end, and the collector would go through them again and again.
    gc.disable()
    try:
        return read_rows(sandbox, text_budget=budget, at_time_limit=at_time_limit, progress=progress)
    finally:
        gc.freeze()
        gc.enable()


def read_evaluation(sandbox: Sandbox, *, for_page: bool, at_time_limit: float | None) -> Evaluation:
    """The same, arranged for reporting. A sandbox without results is a `UserError`."""
    contents = read_sweep(sandbox, for_page=for_page, at_time_limit=at_time_limit)
    if not contents.rows:
        raise no_results(sandbox)
    return Evaluation(contents)


def read_report(sandbox: Sandbox, *, for_page: bool, at_time_limit: float | None) -> Report:
    """The standard report of a sandbox."""
    return Report(read_evaluation(sandbox, for_page=for_page, at_time_limit=at_time_limit))


def write_analysis(report: Report, folder: Path, *, per_domain: bool) -> str:
    """Write the CSV files and the summary, and return what a terminal shows of them."""
    evaluation = report.evaluation
    named = report.overview() | report.comparisons() | (report.domains() if per_domain else {})
    tables = tables_text(flat(named), report.caveats)
    files: Files = {
        "results.csv": as_csv(evaluation.runs),
        "pairs.csv": as_csv(evaluation.pairs, per_pair=True) if evaluation.repetitions > 1 else None,
        "summary.json": report.summary_json(),
        "summary.txt": paragraphs([tables, findings_text(evaluation)]) + "\n",
    }
    write_files(folder, files)
    return paragraphs([tables, findings_text(evaluation, most=SHOWN_FINDINGS)])


def report_files(report: Report) -> Files:
    """The standard report's tables, as `results.txt`, `report.json` and the LaTeX fragments."""
    files: Files = {
        "results.txt": paragraphs([report.tables_text, findings_text(report.evaluation)]) + "\n",
        "report.json": report.report_json(),
    }
    for name, group in report.tables.items():
        files[f"{name}.tex"] = fragment(name, group, report.caveats) if group else None
    return files


def write_report(
    report: Report, sandbox: Sandbox, folder: Path, figure_set: FigureSet, exp_dir: str | None = None
) -> Written:
    """Write the tables, the figures, the views and the page. `exp_dir` is by default the sandbox's experiment."""
    # Imported here, as `analyze` has no use for jinja2.
    from pytest_plannerbench.reporting.page import page

    evaluation = report.evaluation
    write_files(folder, report_files(report))
    pictures, captions = figure_set.update(evaluation, report.caveats, folder / "plots")
    views = refresh_views(evaluation, sandbox, exp_dir, folder, figure_set.formats)
    summary = [table for name, group in report.tables.items() if not name.startswith("per-domain") for table in group]
    folded = list(report.statistic_tables.values())
    html = page(report, summary, pictures, sandbox, folder, folded=folded, views=views.built, captions=captions)
    write_atomically(folder / "index.html", html)
    return Written(paragraphs([report.tables_text, findings_text(evaluation, most=SHOWN_FINDINGS)]), views)


def flat(named: dict[str, list[Table]]) -> list[Table]:
    """The tables of all groups, in order."""
    return [table for group in named.values() for table in group]
