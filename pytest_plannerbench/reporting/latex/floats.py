"""Writes tables as floats."""

import functools
from collections.abc import Sequence

from pytest_plannerbench.common.files import safe_name
from pytest_plannerbench.common.tables import Cell, Table
from pytest_plannerbench.reporting.latex.escaping import escape, number_latex
from pytest_plannerbench.reporting.latex.fitting import BLOCK_GAP, COLUMN_WIDTH, Float, fitted, label_lines, split_rows

# LaTeX can hold back only so many floats, and stops at the next.
_FLOATS_IN_WAITING = 12


def fragment(name: str, tables: Sequence[Table], caveats: Sequence[str]) -> str:
    """The first float has the label `tab:<name>`, and later ones `tab:<name>-2` and so on."""
    pieces = ["% Written by plannerbench report. Needs \\usepackage{booktabs}."]
    count = 0
    for table in tables:
        notes = list(dict.fromkeys([*table.notes, *caveats]))
        for index, part in enumerate(fitted(table, notes)):
            if count and count % _FLOATS_IN_WAITING == 0:
                pieces.append("\\clearpage")
            count += 1
            label = f"tab:{safe_name(name)}" + (f"-{count}" if count > 1 else "")
            caption = table.title.removesuffix(".") + (", continued." if index else ".")
            pieces.append(_float(part, caption, label))
    return "\n".join(pieces)


def _float(part: Float, caption: str, label: str) -> str:
    kind = "table" if part.width <= COLUMN_WIDTH else "table*"
    blocks = split_rows(part.table.rows, part.blocks)
    tabulars = [_tabular(part, rows, part.table.has_total and rows is blocks[-1]) for rows in blocks]
    lines = [
        rf"\begin{{{kind}}}[tp]",
        rf"\centering\caption{{{escape(caption)}}}\label{{{label}}}\smallskip",
        rf"\{part.font.command}\setlength{{\tabcolsep}}{{{part.font.padding}pt}}",
        f"\\hspace{{{BLOCK_GAP}pt}}%\n".join(tabulars),
        rf"\par\smallskip\parbox{{\linewidth}}{{\{part.notes_font.command}\raggedright",
        *map(escape, part.notes),
        "}",
        rf"\end{{{kind}}}",
    ]
    return "\n".join(lines) + "\n"


def _tabular(part: Float, rows: Sequence[list[Cell]], with_total: bool) -> str:
    table = part.table
    alignment = "l" * table.labels + "r" * (len(table.header) - table.labels)
    headings = [
        table.latex_headings[name] if name in table.latex_headings else _stack(lines, side, "b")
        for name, lines, side in zip(table.header, part.headings, alignment, strict=True)
    ]
    body = []
    above = None
    for row in rows:
        labels = [_label(cell.text) for cell in row[: table.labels]]
        # Of several labels, the first names a group of rows, and stands only where that starts.
        if table.labels > 1 and row[0].text == above and table.has_total:
            labels[0] = ""
        above = row[0].text
        body.append(" & ".join([*labels, *map(_value, row[table.labels :])]) + r" \\")
    if with_total:
        body.insert(-1, r"\midrule")
    lines = [
        rf"\begin{{tabular}}[t]{{@{{}}{alignment}@{{}}}}",
        r"\toprule",
        " & ".join(headings) + r" \\",
        r"\midrule",
        *body,
        r"\bottomrule",
        r"\end{tabular}",
    ]
    return "\n".join(lines)


@functools.lru_cache(maxsize=2**14)
def _label(text: str) -> str:
    return _stack(label_lines(text), "l", "t")


def _value(cell: Cell) -> str:
    text = number_latex(cell.text)
    return rf"\textbf{{{text}}}" if cell.best else text


def _stack(lines: list[str], side: str, anchor: str) -> str:
    """Lines one above the other, within one cell."""
    if len(lines) == 1:
        return escape(lines[0])
    body = r"\\".join(map(escape, lines))
    return rf"\begin{{tabular}}[{anchor}]{{@{{}}{side}@{{}}}}{body}\end{{tabular}}"
