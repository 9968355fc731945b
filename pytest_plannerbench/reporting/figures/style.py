"""What all figures share: size, fonts, colours and labels."""

import functools
import textwrap
from typing import Any, NamedTuple

from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.textpath import text_to_path

from pytest_plannerbench.common.plain_text import printable
from pytest_plannerbench.results.status import Status

# In inches, for a two-column paper. A figure that is included unscaled keeps its 7 and 8 point text.
COLUMN_WIDTH = 3.3
PAGE_WIDTH = 6.9
LINE_HEIGHT = 0.125
GREY = "#555555"

SETTINGS: dict[str, Any] = {
    "font.family": "DejaVu Sans",
    "font.size": 7,
    "axes.labelsize": 8,
    "axes.titlesize": 8,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.linewidth": 0.6,
    "grid.color": "#E6E6E6",
    "grid.linewidth": 0.5,
    "hatch.linewidth": 0.4,
    "legend.frameon": False,
    "savefig.dpi": 300,
    # A dollar sign in a name is a dollar sign.
    "text.parse_math": False,
    # TrueType, since many venues refuse Type 3 fonts.
    "pdf.fonttype": 42,
    "ps.fonttype": 42,
    "svg.hashsalt": "plannerbench",
}

# Okabe and Ito's set without its pale yellow, and then from Paul Tol's "muted": both are made for colour-blind readers.
SERIES_COLOURS = (
    "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#882255", "#999933", "#332288",
    "#117733", "#AA4499",
)  # fmt: skip
_MARKERS = "os^Dv<>PXph*d"
_HATCHES = ("", "////", "....", "\\\\\\\\", "xxxx", "||||", "----", "++++", "oo", "//", "\\\\", "xx")

# Paul Tol's "light" set, a lilac and greys. No planner or track is ever drawn in one of these.
OUTCOME_STYLES = {
    Status.SOLVED: ("#44BB99", ""),
    Status.UNSOLVABLE: ("#77AADD", "----"),
    Status.EXHAUSTED: ("#99DDFF", "||||"),
    Status.TIMEOUT: ("#EEDD88", "////"),
    Status.MEMOUT: ("#AAAA00", "\\\\\\\\"),
    Status.UNSOLVED: ("#BBCC33", ".."),
    Status.UNVERIFIED: ("#D5C2EE", "oo"),
    Status.UNSUPPORTED: ("#DDDDDD", "...."),
    Status.INVALID: ("#EE8866", "xxxx"),
    Status.ERROR: ("#FFAABB", "++++"),
    Status.KILLED: ("#777777", "//"),
    Status.MISSING: ("#FFFFFF", ""),
}


class Series(NamedTuple):
    """The look of one planner, track or domain."""

    colour: str
    marker: str
    hatch: str


def series(index: int) -> Series:
    """The look with this number. There is one marker more than colours, so none returns before the 157th."""
    turn = index % len(SERIES_COLOURS)
    hatch = _HATCHES[(index + index // len(_HATCHES)) % len(_HATCHES)]
    return Series(SERIES_COLOURS[turn], _MARKERS[index % len(_MARKERS)], hatch)


def new_figure(height: float, width: float = COLUMN_WIDTH) -> Figure:
    """An empty figure of this size in inches."""
    return Figure(figsize=(width, height), layout="constrained")


def label(name: str, width: float) -> str:
    """The name, in lines of at most that many inches. Only the middle of a very long one is dropped."""
    glyphs = _glyphs()
    text = "".join(c if ord(c) in glyphs else f"[U+{ord(c):04X}]" for c in printable(name))
    if len(text) > 160:
        text = f"{text[:80]}…{text[-79:]}"
    for characters in range(len(text), 4, -2):
        lines = textwrap.wrap(text, characters) or [""]
        if max(map(inches, lines)) <= width:
            return "\n".join(lines)
    return text


@functools.cache
def _glyphs() -> frozenset[int]:
    return frozenset(font_manager.get_font(font_manager.findfont(SETTINGS["font.family"])).get_charmap())


@functools.cache
def inches(line: str) -> float:
    """The width of a line of text."""
    font = font_manager.FontProperties(family=SETTINGS["font.family"], size=SETTINGS["font.size"])
    return float(text_to_path.get_text_width_height_descent(line, font, ismath=False)[0]) / 72


def say(axes: Axes, message: str) -> None:
    """Write a message in place of data."""
    axes.text(
        0.5, 0.5, message, transform=axes.transAxes, ha="center", va="center", color=GREY, backgroundcolor="white"
    )
