"""Turns drawings into pictures. This is the only package that imports matplotlib."""

import io
from collections.abc import Collection

import matplotlib.style
from matplotlib.figure import Figure

from pytest_plannerbench.reporting.drawings import CoverageBars, Curves, Drawing, OutcomeBars, Scatter
from pytest_plannerbench.reporting.figures import bars, curves, scatter
from pytest_plannerbench.reporting.figures.style import SETTINGS

# Without a date, the same results give the same file, and a paper's repository sees no change.
_UNDATED = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}


def picture_files(drawing: Drawing, formats: Collection[str]) -> dict[str, bytes]:
    """The figure's file in each format."""
    files = {}
    with matplotlib.style.context(["default", SETTINGS]):
        figure = figure_of(drawing)
        # Laid out once, which is half of the work, and not again for each format.
        figure.draw_without_rendering()
        figure.set_layout_engine(None)
        for kind in formats:
            content = io.BytesIO()
            figure.savefig(content, format=kind, metadata=_UNDATED.get(kind))
            files[kind] = content.getvalue()
    return files


def figure_of(drawing: Drawing) -> Figure:
    """The drawing as a matplotlib figure."""
    if isinstance(drawing, Scatter):
        return scatter.draw(drawing)
    if isinstance(drawing, Curves):
        return curves.draw(drawing)
    if isinstance(drawing, CoverageBars):
        return bars.coverage(drawing)
    assert isinstance(drawing, OutcomeBars)
    return bars.outcomes(drawing)
