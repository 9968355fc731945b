"""A table as content alone. The text, LaTeX and HTML writers each give it a form."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from types import NoneType

import msgspec

from pytest_plannerbench.common.plain_text import csv_cell, printable


class Cell(msgspec.Struct, gc=False):
    text: str
    # What the cell is ranked and sorted by.
    value: float | None = None
    # Cells compete for the best only with those of the same field: the number of tasks that the value is out of.
    field: int = 0
    best: bool = False


class Table(msgspec.Struct):
    title: str
    header: list[str]
    rows: list[list[Cell]]
    # How many columns at the left name the row.
    labels: int = 1
    # Whether the last row sums up the others.
    has_total: bool = False
    notes: list[str] = []

    def widths(self, widest: int) -> list[int]:
        """In characters, with the gap to the next column."""
        longest = (max(len(name), *(len(row[k].text) for row in self.rows), 0) for k, name in enumerate(self.header))
        return [min(length, widest) + 2 for length in longest]

    def split(self, width: int, widest_cell: int) -> list["Table"]:
        """Tables of about this many characters across, each with the label columns and some of the others."""
        widths = self.widths(widest_cell)
        # Very long labels make a table too wide, rather than a table of each column.
        room = max(width - sum(widths[: self.labels]), width // 5)
        groups: list[list[int]] = [[]]
        for column in range(self.labels, len(widths)):
            if groups[-1] and sum(widths[k] for k in groups[-1]) + widths[column] > room:
                groups.append([])
            groups[-1].append(column)
        return [self._columns([*range(self.labels), *group]) for group in groups]

    def _columns(self, columns: list[int]) -> "Table":
        rows = [[row[k] for k in columns] for row in self.rows]
        return msgspec.structs.replace(self, header=[self.header[k] for k in columns], rows=rows)


def number(value: float | None, decimals: int | None = None) -> Cell:
    """Without `decimals`, a whole number in full and any other to three figures or so."""
    if value is None:
        return Cell("-")
    if decimals is None:
        text = f"{value:.0f}" if abs(value) >= 100 or value == int(value) else f"{value:#.3g}".rstrip(".")
    else:
        text = f"{value:.{decimals}f}"
    # Cells that read the same tie for the best.
    return Cell(text, float(text))


def fraction(solved: int, attempted: int) -> Cell:
    return Cell(f"{solved}/{attempted}", solved, attempted) if attempted else Cell("-")


def percent(share: float | None) -> Cell:
    if share is None:
        return Cell("-")
    # Rounding must not turn "nearly all" into all, nor "a few" into none.
    return Cell(">99%" if 0.99 < share < 1 else "<1%" if 0 < share < 0.01 else f"{share:.0%}", share)


def mark_highest(cells: Iterable[Cell]) -> None:
    """Within each field. A cell that is alone in its field has beaten nobody, and a zero is never marked."""
    fields: dict[int, list[Cell]] = {}
    for cell in cells:
        if cell.value is not None:
            fields.setdefault(cell.field, []).append(cell)
    for rivals in fields.values():
        if len(rivals) > 1 or len(fields) == 1:
            _mark(rivals, max(cell.value or 0 for cell in rivals) or None)


def mark_lowest(cells: Iterable[Cell]) -> None:
    ranked = [cell for cell in cells if cell.value is not None]
    _mark(ranked, min((cell.value or 0 for cell in ranked), default=None))


def _mark(cells: Sequence[Cell], best: float | None) -> None:
    for cell in cells:
        cell.best = cell.value == best


def as_text(table: Table) -> str:
    """The header and the rows, aligned for a terminal."""
    from tabulate import tabulate

    alignment = ["left" if column < table.labels else "right" for column in range(len(table.header))]
    return tabulate(
        [[printable(cell.text) for cell in row] for row in table.rows],
        headers=[printable(name).rstrip() for name in table.header],
        colalign=alignment if table.rows else None,
        disable_numparse=True,
    )


def plain_table(header: Sequence[str], rows: Iterable[Sequence[object]], labels: int = 1) -> Table:
    """A table without a title, whose cells are these values as `str` gives them."""
    cells = [[Cell(str(value)) for value in row] for row in rows]
    return Table("", list(header), cells, labels)


def csv_text(records: Iterable[Sequence[object]]) -> str:
    """The records as CSV in which no text starts a spreadsheet's formula."""
    return _written(map(_defused, record) for record in records)


def csv_of_columns(columns: Mapping[str, Sequence[object]]) -> str:
    """The same for long columns, given by name."""
    records = zip(*map(_defused_column, columns.values()), strict=True)
    return csv_text([list(columns)]) + _written(records)


def _defused_column(values: Sequence[object]) -> Iterable[object]:
    """A text that repeats is worked out once."""
    kinds = set(map(type, values)) - {NoneType}
    if kinds <= {int, float, bool}:
        return values
    if kinds == {str}:
        cells = {value: _defused(value) for value in set(values)}
        return map(cells.__getitem__, values)
    return map(_defused, values)


def _defused(value: object) -> object:
    if isinstance(value, dict | list):
        return msgspec.json.encode(value).decode()
    return csv_cell(value) if isinstance(value, str) else value


def _written(records: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(records)
    return text.getvalue()
