"""Writes `analysis/` and `report/`."""

from functools import partial
from pathlib import Path

from pytest_plannerbench.common.files import MB, WriteError, write_atomically
from pytest_plannerbench.common.progress import with_progress
from pytest_plannerbench.common.tables import Table
from pytest_plannerbench.reporting.evaluation import Evaluation
from pytest_plannerbench.reporting.figure_set import FigureSet
from pytest_plannerbench.reporting.latex import fragment
from pytest_plannerbench.reporting.records import as_csv, no_results
from pytest_plannerbench.reporting.report import Report
from pytest_plannerbench.reporting.text import findings_text, paragraphs, tables_text
from pytest_plannerbench.results.rows import SandboxContents, read_rows
from pytest_plannerbench.results.sandbox import Sandbox

# How much of the plans and logs, all together, the page may hold before compression.
_PAGE_TEXT_BUDGET = 64 * MB
# How many lines of each list of findings the terminal shows. The files have them all.
SHOWN_FINDINGS = 10


def read_sweep(sandbox: Sandbox, *, for_page: bool, at_time_limit: float | None = None) -> SandboxContents:
    progress = partial(with_progress, label="reading results")
    return read_rows(
        sandbox, text_budget=_PAGE_TEXT_BUDGET if for_page else 0, at_time_limit=at_time_limit, progress=progress
    )


def read_report(sandbox: Sandbox, *, for_page: bool, at_time_limit: float | None) -> Report:
    sweep = read_sweep(sandbox, for_page=for_page, at_time_limit=at_time_limit)
    if not sweep.rows:
        raise no_results(sandbox)
    return Report(Evaluation(sweep))


def write_analysis(report: Report, folder: Path, *, per_domain: bool) -> str:
    """Returns what a terminal shows of it."""
    evaluation = report.evaluation
    named = report.overview() | report.comparisons() | (report.domains() if per_domain else {})
    tables = tables_text(flat(named), report.caveats)
    write_atomically(folder / "results.csv", as_csv(evaluation.runs))
    _write_or_remove(folder / "pairs.csv", as_csv(evaluation.pairs, per_pair=True) if report.spreads else None)
    write_atomically(folder / "summary.json", report.summary_json())
    write_atomically(folder / "summary.txt", paragraphs([tables, findings_text(evaluation)]) + "\n")
    return paragraphs([tables, findings_text(evaluation, most=SHOWN_FINDINGS)])


def write_report(report: Report, sandbox: Sandbox, folder: Path, figure_set: FigureSet) -> str:
    """Returns what a terminal shows of it."""
    # Imported here, as `analyze` has no use for jinja2.
    from pytest_plannerbench.reporting.page import page

    evaluation = report.evaluation
    summary, domains = report.overview() | report.rankings() | report.comparisons(), report.domains()
    tables = tables_text(flat(summary | domains), report.caveats)
    write_atomically(folder / "results.txt", paragraphs([tables, findings_text(evaluation)]) + "\n")
    for name, group in (summary | domains).items():
        _write_or_remove(folder / f"{name}.tex", fragment(name, group, report.caveats) if group else None)
    write_atomically(folder / "report.json", report.report_json())
    pictures = figure_set.update(evaluation, folder / "plots")
    shown = flat(summary) + domains["per-domain-statistics"]
    write_atomically(folder / "index.html", page(report, shown, pictures, sandbox, folder))
    return paragraphs([tables, findings_text(evaluation, most=SHOWN_FINDINGS)])


def flat(named: dict[str, list[Table]]) -> list[Table]:
    return [table for group in named.values() for table in group]


def _write_or_remove(path: Path, content: str | None) -> None:
    """A file that this sweep has no content for must not stay from an earlier one."""
    if content is not None:
        write_atomically(path, content)
        return
    try:
        path.unlink(missing_ok=True)
    except OSError as error:
        raise WriteError(path, error) from error
