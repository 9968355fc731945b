"""Tables and findings as plain text."""

import textwrap
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from pytest_plannerbench.common.plain_text import printable
from pytest_plannerbench.common.tables import Table, as_text
from pytest_plannerbench.reporting.evaluation import Evaluation
from pytest_plannerbench.results.status import Status

WIDTH = 100


def tables_text(tables: Sequence[Table], caveats: Sequence[str]) -> str:
    """The caveats hold for all, and stand under the first."""
    return "\n\n".join(_table(table, caveats if table is tables[0] else ()) for table in tables)


def findings_text(evaluation: Evaluation, *, most: int | None = None, faults: bool = True) -> str:
    """What somebody has to look into. `most` cuts each list short."""
    contradictions = [found.text for found in evaluation.contradictions]
    sections = [_listing(f"{len(contradictions)} contradiction(s):", contradictions, most)]
    for status in (Status.INVALID, Status.ERROR, Status.KILLED, Status.MISSING) if faults else ():
        runs = [run for run in evaluation.faults if run.status is status]
        # A sweep that has just begun has tens of thousands of MISSING runs, and results.csv lists them.
        shown = min(most or 100, 100) if status is Status.MISSING else most
        lines = [f"{run.name}: {run.reason}" if run.reason else run.name for run in runs]
        sections.append(_listing(f"{len(runs)} {status}:", lines, shown))
    sections.append(_listing("Notes:", evaluation.notes, most and 3 * most))
    return paragraphs(sections)


def paragraphs(texts: Iterable[str]) -> str:
    return "\n\n".join(text for text in texts if text)


def _table(table: Table, caveats: Sequence[str]) -> str:
    # tabulate gives a heading two more characters than it has.
    padded = replace(table, header=[f"{name}  " for name in table.header])
    grids = "\n\n".join(as_text(part) for part in padded.split(WIDTH, WIDTH))
    return "\n".join([_wrapped(table.title, ""), grids, *(_wrapped(note, "") for note in [*table.notes, *caveats])])


def _listing(heading: str, lines: Sequence[str], most: int | None) -> str:
    if not lines:
        return ""
    shown = [_wrapped(line, "  ") for line in lines[:most]]
    rest = [f"  ... and {len(lines) - len(shown)} more"] if len(shown) < len(lines) else []
    return "\n".join([heading, *shown, *rest])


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
