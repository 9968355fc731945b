"""Tables as LaTeX fragments that need booktabs and nothing else."""

import functools
import re
import unicodedata
from collections.abc import Sequence

from msgspec.structs import replace

from pytest_plannerbench.common.tables import Cell, Table
from pytest_plannerbench.results.status import Status

# Roughly the characters of \small that fit across a column, and across a page, of a two-column paper.
_COLUMN_WIDTH = 50
_PAGE_WIDTH = 108
# A longer name is set as a paragraph.
_WIDEST_CELL = 34
# A float cannot break across pages, so a longer table becomes several.
_PAGE_ROWS = 36

_SYMBOLS = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    # After the line break that ends a row, a bare bracket or star would be read as its argument.
    **{character: f"{{{character}}}" for character in "[]*"},
    "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "<": r"\textless{}",
    ">": r"\textgreater{}", "|": r"\textbar{}", '"': r"\texttt{\char34}", "`": r"\`{}", "ß": r"\ss{}", "æ": r"\ae{}",
    "Æ": r"\AE{}", "ø": r"\o{}", "Ø": r"\O{}", "ł": r"\l{}", "Ł": r"\L{}", "œ": r"\oe{}", "∞": r"$\infty$",
    "\N{EN DASH}": r"\textendash{}", "\N{EM DASH}": r"\textemdash{}", "\N{MULTIPLICATION SIGN}": r"$\times$",
}  # fmt: skip
_ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327", "`'^~=u.\"rHvc", strict=True)
)
_GREEK_NAMES = (
    "alpha", "beta", "gamma", "delta", "epsilon", "zeta", "eta", "theta", "iota", "kappa", "lambda", "mu", "nu", "xi",
    "mathit{o}", "pi", "rho", "varsigma", "sigma", "tau", "upsilon", "phi", "chi", "psi", "omega",
)  # fmt: skip
_SYMBOLS |= {chr(0x3B1 + offset): f"$\\{name}$" for offset, name in enumerate(_GREEK_NAMES)}


def fragment(name: str, tables: Sequence[Table], caveats: Sequence[str]) -> str:
    """The first float has the label `tab:<name>`, and later ones `tab:<name>-2` and so on."""
    floats: list[str] = []
    for table in tables:
        for index, part in enumerate(
            page for columns in table.split(_PAGE_WIDTH, _WIDEST_CELL) for page in _pages(columns)
        ):
            label = f"tab:{name}-{len(floats) + 1}" if floats else f"tab:{name}"
            floats.append(_float(part, part.title + (", continued." if index else "."), label, caveats))
    return "\n".join(["% Written by plannerbench report. Needs \\usepackage{booktabs}.", *floats])


@functools.lru_cache(maxsize=4096)
def escape(text: str) -> str:
    """Sets as the text itself under pdflatex, in any font encoding. What no basic font has shows its code point."""
    escaped = "".join(map(_character, unicodedata.normalize("NFC", text)))
    return escaped.replace("--", "-{}-").replace("--", "-{}-").replace("''", "'{}'")


def _character(character: str) -> str:
    if character in _SYMBOLS:
        return _SYMBOLS[character]
    if character.isascii():
        return character if character.isprintable() else " "
    base, *marks = list(unicodedata.normalize("NFD", character))
    if base.isascii() and base.isalpha() and len(marks) == 1 and marks[0] in _ACCENTS:
        return f"\\{_ACCENTS[marks[0]]}{{{base}}}"
    return f"{{[}}U+{ord(character):04X}{{]}}"


def _pages(table: Table) -> list[Table]:
    count = -(-len(table.rows) // _PAGE_ROWS)
    ends = [len(table.rows) * page // count for page in range(count + 1)]
    return [
        replace(table, rows=table.rows[ends[page] : ends[page + 1]], has_total=table.has_total and page == count - 1)
        for page in range(count)
    ]


def _float(table: Table, caption: str, label: str, caveats: Sequence[str]) -> str:
    kind = "table" if sum(table.widths(_WIDEST_CELL)) <= _COLUMN_WIDTH else "table*"
    rows = [" & ".join(map(_cell, row)) + r" \\" for row in table.rows]
    if table.has_total:
        rows.insert(-1, r"\midrule")
    # Capitals are much wider, and a status is the only heading that has them.
    header = " & ".join(_fitted(name.capitalize() if name in Status.__members__ else name) for name in table.header)
    lines = [
        rf"\begin{{{kind}}}[tp]",
        r"\centering\small\setlength{\tabcolsep}{4pt}",
        rf"\caption{{{escape(caption)}}}\label{{{label}}}\smallskip",
        rf"\begin{{tabular}}{{@{{}}{'l' * table.labels}{'r' * (len(table.header) - table.labels)}@{{}}}}",
        r"\toprule",
        header + r" \\",
        r"\midrule",
        *rows,
        r"\bottomrule",
        r"\end{tabular}",
        r"\par\smallskip\parbox{\linewidth}{\footnotesize\raggedright",
        *map(escape, [*table.notes, *caveats]),
        "}",
        rf"\end{{{kind}}}",
    ]
    return "\n".join(lines) + "\n"


def _cell(cell: Cell) -> str:
    text = "--" if cell.text == "-" else _fitted(cell.text)
    return rf"\textbf{{{text}}}" if cell.best else text


def _fitted(text: str) -> str:
    if len(text) <= _WIDEST_CELL:
        return escape(text)
    breakable = r"\allowbreak{}".join(map(escape, re.split(r"(?<=[_/,(=])", text)))
    return rf"\parbox[t]{{15em}}{{\raggedright {breakable}\strut}}"
