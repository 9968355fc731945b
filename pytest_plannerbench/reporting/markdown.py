"""Tables as GitHub's Markdown."""

import functools
import re
from collections.abc import Iterable, Sequence

from pytest_plannerbench.common.plain_text import printable
from pytest_plannerbench.common.tables import Cell, Table

# An underscore within a word is plain text as it is.
_SPECIAL = re.compile(r"[\\`*\[\]<>|&~$#]|(?<![A-Za-z0-9])_|_(?![A-Za-z0-9])")


def document(tables: Sequence[Table], caveats: Sequence[str]) -> str:
    """Each table under its title, with its notes and the caveats below it."""
    return "\n".join(_table(table, caveats) for table in tables)


def _table(table: Table, caveats: Sequence[str]) -> str:
    alignment = [":--" if column < table.labels else "--:" for column in range(len(table.header))]
    lines = [
        f"### {_escape(table.title)}",
        "",
        _line(map(_escape, table.header)),
        _line(alignment),
        *(_line(map(_cell, row)) for row in table.rows),
        "",
        *(f"- {_escape(note)}" for note in dict.fromkeys([*table.notes, *caveats])),
    ]
    return "\n".join(lines) + "\n"


def _line(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _cell(cell: Cell) -> str:
    return f"**{_escape(cell.text)}**" if cell.best else _escape(cell.text)


@functools.lru_cache(maxsize=2**14)
def _escape(text: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", printable(text))
