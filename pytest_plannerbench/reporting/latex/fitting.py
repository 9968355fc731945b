"""Fits a table into one float of a two-column paper, or else into as few as it can.

Lengths are in points. They are estimated for Computer Modern, which is wider than the Times of most venues.
"""

import functools
import heapq
import itertools
import math
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeVar

import msgspec

from pytest_plannerbench.common.tables import Table
from pytest_plannerbench.results.status import Status

# A page has 7 by 9 inches, of which a little is kept in reserve.
COLUMN_WIDTH = 232
_PAGE_WIDTH = 496
_PAGE_HEIGHT = 635
BLOCK_GAP = 12
# How much wider bold type is.
_BOLD = 1.16
# A longer name is broken into lines.
_WIDEST_LABEL = 48
_WIDEST_HEADING = 34
_NARROW_HEADING = 8
# A shorter table is never set in blocks side by side.
_FEWEST_ROWS_A_BLOCK = 12

_Row = TypeVar("_Row")


class Font(NamedTuple):
    """A size of type, with the width of an em, the height of a line and the space on either side of a column."""

    command: str
    em: float
    line: float
    padding: int


_SMALL = Font("small", 9.25, 11, 4)
_FOOTNOTE = Font("footnotesize", 8.5, 9.5, 3)
_SCRIPT = Font("scriptsize", 8.0, 8, 2)


class Float(msgspec.Struct, frozen=True):
    """A table, or a part of one, as it is set. Its rows are shared out among `blocks` that stand side by side."""

    table: Table
    font: Font
    # The lines of each heading, and what stands below the table.
    headings: list[list[str]]
    notes: list[str]
    blocks: int
    width: float

    @property
    def notes_font(self) -> Font:
        return _FOOTNOTE if self.font is _SMALL else self.font


def fitted(table: Table, notes: Sequence[str]) -> list[Float]:
    """The most readable way to set the table as one float. If there is none, its parts."""
    if len(table.rows) <= 3 * _PAGE_HEIGHT / _SCRIPT.line:
        widths = _cell_widths(table)
        named = itertools.product((_SMALL, _FOOTNOTE, _SCRIPT), (_plain, _stacked), (1, 2, 3))
        numbered = itertools.product((_FOOTNOTE, _SCRIPT), (_numbered,), (1, 2, 3))
        for font, headings_of, blocks in itertools.chain(named, numbered):
            if blocks > 1 and len(table.rows) < blocks * _FEWEST_ROWS_A_BLOCK:
                continue
            headings, legend = headings_of(table)
            width = sum(_block_width(part, headings, font) for part in split_rows(widths, blocks))
            found = Float(table, font, headings, [*legend, *notes], blocks, width + BLOCK_GAP * (blocks - 1))
            tallest = max(sum(map(_lines, rows)) for rows in split_rows(_labels(table), blocks))
            if found.width <= _PAGE_WIDTH and tallest <= _room_in_lines(found):
                return [found]
    return _in_parts(table, list(notes))


def split_rows(rows: Sequence[_Row], blocks: int) -> list[Sequence[_Row]]:
    """Equal shares, of which the last may be the smallest."""
    size = math.ceil(len(rows) / blocks) or 1
    return [rows[start : start + size] for start in range(0, len(rows) or 1, size)]


def label_lines(text: str) -> list[str]:
    """A row's name, in several lines if it is very long."""
    return [text] if len(text) <= _WIDEST_LABEL else _broken(text, _WIDEST_HEADING)


def _in_parts(table: Table, notes: list[str]) -> list[Float]:
    """As many columns as fit across a page, and of those as many rows as fit down one."""
    font = _FOOTNOTE
    floats = []
    for part in table.split(_column_widths([_widest_cells(table)], _stacked(table)[0], font), _PAGE_WIDTH):
        headings, _ = _stacked(part)
        # At the page's width, the notes that every part repeats take the least room.
        whole = Float(part, font, headings, notes, 1, _PAGE_WIDTH)
        rows_a_page = max(
            _room_in_lines(whole) // _lines({cell.text for row in part.rows for cell in row[: part.labels]}),
            _FEWEST_ROWS_A_BLOCK,
        )
        pages = split_rows(part.rows, math.ceil(len(part.rows) / rows_a_page))
        for rows in pages:
            page = msgspec.structs.replace(part, rows=list(rows), has_total=part.has_total and rows is pages[-1])
            floats.append(msgspec.structs.replace(whole, table=page))
    return floats


def _room_in_lines(found: Float) -> int:
    """How many lines of rows fit between the caption and header above, and the notes below."""
    across = COLUMN_WIDTH if found.width <= COLUMN_WIDTH else _PAGE_WIDTH
    caption = 12 * math.ceil(10.5 * (_ems(found.table.title) + 10) / across)
    # Ragged lines are not quite full.
    note_lines = math.ceil(1.1 * found.notes_font.em * _ems(" ".join(found.notes)) / across)
    header = found.font.line * max(map(len, found.headings))
    rules_and_gaps = 45
    free = _PAGE_HEIGHT - caption - header - rules_and_gaps - note_lines * found.notes_font.line
    return int(free / found.font.line)


def _labels(table: Table) -> list[list[str]]:
    return [[cell.text for cell in row[: table.labels]] for row in table.rows]


def _lines(labels: Iterable[str]) -> int:
    return max((len(label_lines(text)) for text in labels), default=1)


def _cell_widths(table: Table) -> list[list[float]]:
    """In ems, row by row."""
    return [[_cell_ems(cell.text) * (_BOLD if cell.best else 1) for cell in row] for row in table.rows]


def _widest_cells(table: Table) -> list[float]:
    """In ems, for each column of a long table. It takes every number for bold, and measures only the longest texts."""
    widths = []
    for column in range(len(table.header)):
        longest = heapq.nlargest(50, {row[column].text for row in table.rows}, key=lambda text: (len(text), text))
        widths.append(max(map(_cell_ems, longest)) * (1 if column < table.labels else _BOLD))
    return widths


def _column_widths(cells: Sequence[list[float]], headings: list[list[str]], font: Font) -> list[float]:
    heading_widths = [max(map(_ems, lines)) for lines in headings]
    return [font.em * max(column) + 2 * font.padding for column in zip(heading_widths, *cells, strict=True)]


def _block_width(cells: Sequence[list[float]], headings: list[list[str]], font: Font) -> float:
    return sum(_column_widths(cells, headings, font)) - 2 * font.padding


# Each of these gives the lines of every heading, and the notes that explain them.


def _plain(table: Table) -> tuple[list[list[str]], list[str]]:
    return [_heading(table, name, _WIDEST_HEADING) for name in table.header], []


def _stacked(table: Table) -> tuple[list[list[str]], list[str]]:
    return [_heading(table, name, max(_NARROW_HEADING, len(name) // 5)) for name in table.header], []


def _numbered(table: Table) -> tuple[list[list[str]], list[str]]:
    headings = []
    legend: list[str] = []
    for column, name in enumerate(table.header):
        if column < table.labels or len(name) <= 6 or name in table.latex_headings:
            headings.append([name])
        else:
            headings.append([f"({len(legend) + 1})"])
            legend.append(f"({len(legend) + 1}) {name}")
    return headings, [", ".join(legend) + "."] if legend else []


def _heading(table: Table, name: str, characters: int) -> list[str]:
    if name in table.latex_headings:
        return [name]
    # Capitals are much wider, and a status is the only heading that has them.
    return [name.capitalize()] if name in Status.__members__ else _broken(name, characters)


def _broken(text: str, characters: int) -> list[str]:
    """Lines of about that length, broken after a hyphen, a space or the like. Only a very long word is cut."""
    lines = [""]
    for word in re.findall(r"[^-_/:,=( ]{0,20}[-_/:,=( ]|[^-_/:,=( ]{1,20}", text):
        if lines[-1] and len(lines[-1] + word.rstrip()) > characters:
            lines.append("")
        lines[-1] += word
    return [line.strip() for line in lines]


@functools.lru_cache(maxsize=4096)
def _cell_ems(text: str) -> float:
    return max(map(_ems, label_lines(text)))


@functools.lru_cache(maxsize=4096)
def _ems(text: str) -> float:
    return sum(map(_character_ems, text))


@functools.cache
def _character_ems(character: str) -> float:
    if character in "il.,:;!'|[]jf- ":
        return 0.31
    if character in "rst()I":
        return 0.39
    if character in "0123456789acegoz/*":
        return 0.5
    if character in "mMW%":
        return 0.95
    if character.isascii():
        return 0.56 if character.islower() and character != "w" else 0.78
    # Beyond Greek and some signs, a character is set as its code point.
    return 0.8 if ord(character) < 0x400 or 0x2000 < ord(character) < 0x2300 else 4.8
