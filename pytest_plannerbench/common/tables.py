"""A table as content alone. The text, Markdown, LaTeX and HTML writers each give it a form."""

import csv
import io
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from types import NoneType

import msgspec

from pytest_plannerbench.common.plain_text import csv_cell, printable

_GAP = 2
_PLAIN = frozenset({int, float, bool, NoneType})


class Cell(msgspec.Struct, gc=False):
    """One entry of a table."""

    text: str
    # What the cell is ranked and sorted by.
    value: float | None = None
    # Cells compete for the best only with those of the same field: the number of tasks that the value is out of.
    field: int = 0
    best: bool = False
    # The filter under which the page lists the runs that this cell counts or names.
    runs: dict[str, str | list[str]] | None = None


class Table(msgspec.Struct):
    """Rows of cells under a header, with the notes that stand below them."""

    title: str
    header: list[str]
    rows: list[list[Cell]]
    # How many columns at the left name the row.
    labels: int = 1
    # Whether the last row sums up the others.
    has_total: bool = False
    notes: list[str] = []
    # For some headings, the LaTeX that a user wants in their place.
    latex_headings: dict[str, str] = {}
    # The columns that mean nothing without the one to their left, and stay with it when the table is split.
    attached: tuple[int, ...] = ()

    def split(self, widths: Sequence[float], room: float) -> list["Table"]:
        """Tables that fit the room, each with the label columns and some of the others."""
        # Very long labels make a table too wide, rather than a table of each column.
        free = max(room - sum(widths[: self.labels]), room / 5)
        groups: list[list[int]] = [[]]
        for block in self._blocks():
            if groups[-1] and sum(widths[k] for k in groups[-1] + block) > free:
                groups.append([])
            groups[-1] += block
        if len(groups) == 1:
            return [self]
        return [self._columns([*range(self.labels), *group]) for group in groups]

    def _blocks(self) -> list[list[int]]:
        """Each column after the labels, with those that are attached to it."""
        blocks: list[list[int]] = []
        for column in range(self.labels, len(self.header)):
            if column not in self.attached:
                blocks.append([])
            blocks[-1].append(column)
        return blocks

    def _columns(self, columns: list[int]) -> "Table":
        header = [self.header[k] for k in columns]
        rows = [[row[k] for k in columns] for row in self.rows]
        attached = tuple(place for place, column in enumerate(columns) if column in self.attached)
        return msgspec.structs.replace(self, header=header, rows=rows, attached=attached)


def number(value: float | None, decimals: int | None = None) -> Cell:
    """A number's cell. Without `decimals`, a whole number is in full and any other has three figures or so."""
    if value is None:
        return Cell("-")
    if abs(value) >= 1e18:
        text = f"{value:.3g}"
    elif decimals is not None:
        text = f"{value:.{decimals}f}"
    elif abs(value) >= 100 or value == int(value):
        text = f"{value:.0f}"
    else:
        text = f"{value:#.3g}".rstrip(".")
    if value and not float(text):
        # Rounding must not turn a little into nothing.
        text = f"{value:.1g}"
    # Cells that read the same tie for the best.
    return Cell(text, float(text))


def fraction(solved: int, attempted: int) -> Cell:
    """A count out of some tasks, as in 3/5."""
    return Cell(f"{solved}/{attempted}", solved, attempted) if attempted else Cell("-")


def percent(share: float | None) -> Cell:
    """A share in whole per cent. Rounding turns neither "nearly all" into all, nor "a few" into none."""
    if share is None:
        return Cell("-")
    if 0.99 < share < 1:
        return Cell(">99%", share)
    if 0 < share < 0.01:
        return Cell("<1%", share)
    return Cell(f"{share:.0%}", share)


def mark_highest(cells: Iterable[Cell]) -> None:
    """Mark the highest value of each field, unless that is zero."""
    _mark(cells, lambda values: max(values) or None)


def mark_lowest(cells: Iterable[Cell]) -> None:
    """Mark the lowest value of each field."""
    _mark(cells, min)


def _mark(cells: Iterable[Cell], best_of: Callable[[list[float]], float | None]) -> None:
    """A cell that is alone in its field, beside others, has beaten nobody."""
    fields: dict[int, list[Cell]] = {}
    for cell in cells:
        if cell.value is not None:
            fields.setdefault(cell.field, []).append(cell)
    for rivals in fields.values():
        if len(rivals) > 1 or len(fields) == 1:
            best = best_of([cell.value or 0 for cell in rivals])
            for cell in rivals:
                cell.best = cell.value == best


def text_widths(table: Table) -> list[int]:
    """How many characters each column takes in `as_text`, with the gap to the next."""
    widths = []
    for column, heading in enumerate(table.header):
        texts = {row[column].text for row in table.rows}
        widths.append(max([_width(heading) + _GAP, *map(_width, texts)]) + _GAP)
    return widths


def as_text(table: Table) -> str:
    """The header and the rows, aligned for a terminal."""
    columns = []
    for column, with_gap in enumerate(text_widths(table)):
        width = with_gap - _GAP
        texts = [table.header[column], "-" * width, *(row[column].text for row in table.rows)]
        padded = {text: _padded(text, width, column < table.labels) for text in set(texts)}
        columns.append(map(padded.__getitem__, texts))
    return "\n".join((" " * _GAP).join(cells).rstrip() for cells in zip(*columns, strict=True))


def _padded(text: str, width: int, left: bool) -> str:
    padding = " " * (width - _width(text))
    return printable(text) + padding if left else padding + printable(text)


def _width(text: str) -> int:
    """The columns that a text takes in a terminal."""
    if text.isascii():
        return len(text)
    spacing = [character for character in printable(text) if not unicodedata.combining(character)]
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in spacing)


def plain_table(header: Sequence[str], rows: Iterable[Sequence[object]], labels: int = 1) -> Table:
    """A table without a title, whose cells are these values as `str` gives them."""
    cells = [[Cell(str(value)) for value in row] for row in rows]
    return Table("", list(header), cells, labels)


def csv_text(records: Iterable[Sequence[object]]) -> str:
    """The records as CSV in which no text starts a spreadsheet's formula."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    for record in records:
        writer.writerow([value if type(value) in _PLAIN else _defused(value) for value in record])
    return text.getvalue()


def csv_of_columns(header: Sequence[str], blocks: Iterable[Iterable[Sequence[object]]]) -> bytes:
    """The same for a long file, in a third of the time that the csv module takes for its cells.

    Each block is some of its lines, given column by column.
    """
    texts = _Texts()
    pieces = [csv_text([header]).encode(errors="backslashreplace")]
    for columns in blocks:
        lines = map(",".join, zip(*(_fields(values, texts) for values in columns), strict=True))
        pieces.append("\n".join([*lines, ""]).encode(errors="backslashreplace"))
    return b"".join(pieces)


class _Texts(dict[object, str]):
    """Gives each text as it stands in a CSV file, and works out only once one that repeats."""

    def __missing__(self, text: object) -> str:
        field = self[text] = _field(text)
        return field


def _fields(values: Sequence[object], texts: _Texts) -> Iterable[str]:
    """A column as it stands in the file."""
    first = values[0] if values else None
    # Many columns have one value throughout. Numbers are left out, since 1 equals 1.0 and is spelled otherwise.
    if isinstance(first, str | None) and values.count(first) == len(values):
        return [texts[first]] * len(values)
    kinds = set(map(type, values)) - {NoneType}
    if kinds <= {int, float}:
        numbers = msgspec.json.encode(values).decode()[1:-1]
        # JSON spells a number as Python does, unless it is very large or very small.
        if "e" not in numbers and "0.0000" not in numbers:
            return numbers.replace("null", "").split(",")
    elif kinds in ({str}, {bool}):
        return map(texts.__getitem__, values)
    return map(_field, values)


def _field(value: object) -> str:
    text = "" if value is None else str(_defused(value))
    if "," in text or '"' in text or "\n" in text:
        return '"' + text.replace('"', '""') + '"'
    return text


def _defused(value: object) -> object:
    if isinstance(value, str):
        return csv_cell(value)
    return msgspec.json.encode(value).decode() if isinstance(value, dict | list) else value
