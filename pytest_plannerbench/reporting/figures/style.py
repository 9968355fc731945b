"""What all figures share: size, fonts, colours, labels, legends and logarithmic axes."""

import functools
import math
import textwrap
from collections.abc import Sequence
from typing import Any, NamedTuple

from matplotlib import font_manager
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.textpath import text_to_path
from matplotlib.ticker import FixedLocator, FuncFormatter, MaxNLocator, NullFormatter, NullLocator

from pytest_plannerbench.common.plain_text import printable
from pytest_plannerbench.reporting.evaluation import Evaluation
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
_DASHES = (
    (), (4, 1.5), (1, 1), (5, 1.2, 1, 1.2), (2, 2), (8, 1.5), (4, 1, 1, 1, 1, 1), (1, 2.5), (8, 1.5, 2, 1.5), (4, 4),
    (2, 1, 2, 3), (1, 1, 1, 3),
)  # fmt: skip
_HATCHES = ("", "////", "....", "\\\\\\\\", "xxxx", "||||", "----", "++++", "oo", "//", "\\\\", "xx")

# Paul Tol's "light" set, a lilac and greys. No planner or track is ever drawn in one of these.
OUTCOME_STYLES = {
    Status.SOLVED: ("#44BB99", ""),
    Status.UNSOLVABLE: ("#77AADD", "----"),
    Status.EXHAUSTED: ("#99DDFF", "||||"),
    Status.TIMEOUT: ("#EEDD88", "////"),
    Status.MEMOUT: ("#AAAA00", "\\\\\\\\"),
    Status.UNVERIFIED: ("#D5C2EE", "oo"),
    Status.UNSUPPORTED: ("#DDDDDD", "...."),
    Status.INVALID: ("#EE8866", "xxxx"),
    Status.ERROR: ("#FFAABB", "++++"),
    Status.KILLED: ("#777777", "//"),
    Status.MISSING: ("#FFFFFF", ""),
}


class Series(NamedTuple):
    colour: str
    marker: str
    dashes: tuple[float, ...]
    hatch: str


def series(index: int) -> Series:
    """There is one marker more than there are colours, so no combination returns before the 157th."""
    turn = index % len(SERIES_COLOURS)
    hatch = _HATCHES[(index + index // len(_HATCHES)) % len(_HATCHES)]
    return Series(SERIES_COLOURS[turn], _MARKERS[index % len(_MARKERS)], _DASHES[turn], hatch)


def planner_series(evaluation: Evaluation) -> dict[str, Series]:
    """By the order of names, so that a planner keeps its look when the ranking changes."""
    looks = {tag: series(index) for index, tag in enumerate(evaluation.attempted)}
    return {tag: looks[tag] for tag in evaluation.planners}


def new_figure(height: float, width: float = COLUMN_WIDTH) -> Figure:
    return Figure(figsize=(width, height), layout="constrained")


def solved_label(evaluation: Evaluation, text: str) -> str:
    return f"{text}\n(plans not validated)" if evaluation.unvalidated else text


def label(name: str, inches: float) -> str:
    """The name, in lines of at most that width. Only the middle of a very long one is dropped."""
    glyphs = _glyphs()
    text = "".join(c if ord(c) in glyphs else f"[U+{ord(c):04X}]" for c in printable(name))
    if len(text) > 160:
        text = f"{text[:80]}…{text[-79:]}"
    for characters in range(len(text), 4, -2):
        lines = textwrap.wrap(text, characters) or [""]
        if max(map(_inches, lines)) <= inches:
            return "\n".join(lines)
    return text


@functools.cache
def _glyphs() -> frozenset[int]:
    return frozenset(font_manager.get_font(font_manager.findfont(SETTINGS["font.family"])).get_charmap())


@functools.cache
def _inches(line: str) -> float:
    font = font_manager.FontProperties(family=SETTINGS["font.family"], size=SETTINGS["font.size"])
    return float(text_to_path.get_text_width_height_descent(line, font, ismath=False)[0]) / 72


def add_legend(figure: Figure, handles: Sequence[Artist], names: Sequence[str], handle_length: float = 1.6) -> None:
    """Above the axes, where it can hide no data. The figure grows to make room."""
    if not handles:
        return
    width, height = figure.get_size_inches()
    key_width = (handle_length + 1.6) * SETTINGS["font.size"] / 72
    labels = [label(name, COLUMN_WIDTH - key_width - 0.2) for name in names]
    widest = max(_inches(line) for text in labels for line in text.split("\n"))
    columns = max(1, min(len(labels), int((width - 0.05) / (widest + key_width))))
    columns = math.ceil(len(labels) / math.ceil(len(labels) / columns))
    legend = figure.legend(
        handles,
        # Older matplotlib drops a label that starts with an underscore.
        [f" {text}" if text.startswith("_") else text for text in labels],
        loc="outside upper center",
        ncols=columns,
        handlelength=handle_length,
        handletextpad=0.5,
        columnspacing=1.0,
        labelspacing=0.3,
        borderpad=0,
    )
    figure.set_size_inches(width, height + legend.get_window_extent().height / figure.dpi)


def say(axes: Axes, message: str) -> None:
    """In place of data."""
    axes.text(
        0.5, 0.5, message, transform=axes.transAxes, ha="center", va="center", color=GREY, backgroundcolor="white"
    )


def mark_log_axis(axis: Axis, low: float, high: float) -> None:
    """Few ticks, in plain numbers. Matplotlib's own overprint each other when the range is under a decade or two."""
    ticks = log_ticks(low, high)
    axis.set_major_locator(FixedLocator(ticks))
    axis.set_major_formatter(FuncFormatter(lambda value, _: tick_text(value)))
    axis.set_minor_formatter(NullFormatter())
    if not 10 < high / low < 1e6:
        axis.set_minor_locator(NullLocator())


def log_ticks(low: float, high: float) -> list[float]:
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    for steps in ((1,), (1, 3), (1, 2, 5)):
        ticks = [tick for power in powers for step in steps if low <= (tick := float(f"{step}e{power}")) <= high]
        if len(ticks) >= 3:
            return ticks[:: math.ceil(len(ticks) / 6)]
    return [float(tick) for tick in MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(low, high) if low <= tick <= high]


def tick_text(value: float) -> str:
    for size, suffix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if 1e4 <= abs(value) < 1e12 and abs(value) >= size:
            return f"{value / size:g}{suffix}"
    return f"{value:g}"
