"""Tables and findings as plain text."""

import textwrap
from collections.abc import Iterable, Sequence

from pytest_plannerbench.common.listing import first_lines
from pytest_plannerbench.common.plain_text import printable
from pytest_plannerbench.common.tables import Table, as_text, text_widths
from pytest_plannerbench.reporting.evaluation import Evaluation
from pytest_plannerbench.results.status import Status

WIDTH = 100
# A sweep that has just begun has tens of thousands of MISSING runs, and results.csv lists them.
_MOST_MISSING = 100


def tables_text(tables: Sequence[Table], caveats: Sequence[str]) -> str:
    """The tables one below the other. The caveats hold for all, and stand under the first."""
    return "\n\n".join(table_text(table, caveats if table is tables[0] else ()) for table in tables)


def table_text(table: Table, caveats: Sequence[str], width: float = WIDTH) -> str:
    """A table with its title, its notes and these caveats. One that is too wide is set in parts."""
    grids = "\n\n".join(as_text(part) for part in table.split(text_widths(table), width))
    notes = dict.fromkeys([*table.notes, *caveats])
    return "\n".join([_wrapped(table.title, ""), grids, *(_wrapped(note, "") for note in notes)])


def findings_text(evaluation: Evaluation, *, most: int | None = None, faults: bool = True) -> str:
    """What somebody has to look into. `most` cuts each list short."""
    contradictions = [found.text for found in evaluation.contradictions]
    sections = [_listing(f"{len(contradictions)} contradiction(s):", contradictions, most)]
    if faults:
        sections += [_faults(evaluation, status, most) for status in (Status.INVALID, Status.ERROR, Status.KILLED)]
        sections.append(_faults(evaluation, Status.MISSING, min(most or _MOST_MISSING, _MOST_MISSING)))
    sections.append(_listing("Notes:", evaluation.notes, most and 3 * most))
    return paragraphs(sections)


def paragraphs(texts: Iterable[str]) -> str:
    """The texts that are not empty, with a blank line between each two."""
    return "\n\n".join(text for text in texts if text)


def _faults(evaluation: Evaluation, status: Status, most: int | None) -> str:
    runs = [run for run in evaluation.faults if run.status is status]
    lines = [f"{run.name}: {run.reason}" if run.reason else run.name for run in runs]
    return _listing(f"{len(runs)} {status}:", lines, most)


def _listing(heading: str, lines: Sequence[str], most: int | None) -> str:
    if not lines:
        return ""
    return "\n".join([heading, *(_wrapped(line, "  ") for line in first_lines(lines, most))])


def _wrapped(text: str, indent: str) -> str:
    text = printable(text)
    if len(indent) + len(text) <= WIDTH:
        return indent + text
    return textwrap.fill(
        text,
        WIDTH,
        initial_indent=indent,
        subsequent_indent=f"{indent}  ",
        break_long_words=False,
        break_on_hyphens=False,
    )
