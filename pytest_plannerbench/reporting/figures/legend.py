"""Places a legend where it hides no data and takes the least room."""

import math
from collections.abc import Mapping
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

from pytest_plannerbench.reporting.drawings import Layout
from pytest_plannerbench.reporting.figures import style

_FONT_SIZE = 6.5
_SHRINK = _FONT_SIZE / style.SETTINGS["font.size"]
_CORNERS: tuple[Any, ...] = ("upper left", "lower right", "upper right", "lower left")


def add_legend(figure: Figure, keys: Mapping[str, Artist], layout: Layout, handle_length: float = 1.6) -> None:
    """Add the legend for these keys, given by name. Above the axes it makes the figure grow, unless a size is set."""
    if not keys or layout.legend == "none":
        return
    width, height = figure.get_size_inches()
    key_width = (handle_length + 1.4) * _FONT_SIZE / 72
    room = width / 3 if layout.legend == "right" else min(width, style.COLUMN_WIDTH) - 0.2
    labels = [style.label(name, (room - key_width) / _SHRINK) for name in keys]
    options: dict[str, Any] = {
        "handles": list(keys.values()),
        # Older matplotlib drops a label that starts with an underscore.
        "labels": [f" {text}" if text.startswith("_") else text for text in labels],
        "fontsize": _FONT_SIZE,
        "handlelength": handle_length,
        "handletextpad": 0.5,
        "columnspacing": 0.9,
        "labelspacing": 0.2,
        "borderpad": 0.1,
    }
    if layout.legend == "right":
        figure.legend(loc="outside right center", **options)
    elif layout.legend == "inside":
        figure.axes[0].legend(loc="best", **options).set_in_layout(False)
    elif layout.legend == "above" or not _in_a_free_corner(figure, options):
        widest = _SHRINK * max(style.inches(line) for text in labels for line in text.split("\n"))
        fitting = max(1, min(len(labels), int((width - 0.05) / (widest + key_width))))
        rows = math.ceil(len(labels) / fitting)
        legend = figure.legend(loc="outside upper center", ncols=math.ceil(len(labels) / rows), **options)
        if not layout.size:
            figure.set_size_inches(width, height + legend.get_window_extent().height / figure.dpi)


def _in_a_free_corner(figure: Figure, options: dict[str, Any]) -> bool:
    """Put the legend into a corner of the axes that holds no data, if there is one."""
    if len(figure.axes) > 1:
        return False
    axes = figure.axes[0]
    figure.draw_without_rendering()
    # The shaded bands of a scatter plot are no place for it.
    inner = Bbox.unit().transformed(axes.transData) if axes.patches else axes.bbox
    anchor = inner.transformed(axes.transAxes.inverted())
    for corner in _CORNERS:
        legend = axes.legend(loc=corner, bbox_to_anchor=anchor, borderaxespad=0.3, **options)
        legend.set_in_layout(False)
        box = legend.get_window_extent()
        if inner.contains(box.x0, box.y0) and inner.contains(box.x1, box.y1) and _is_free(axes, box.padded(3)):
            return True
        legend.remove()
    return False


def _is_free(axes: Axes, box: Bbox) -> bool:
    for line in axes.lines:
        path = line.get_transform().transform_path(line.get_path())
        joined = line.get_linestyle() != "None"
        if box.count_contains(path.vertices) or (joined and path.intersects_bbox(box, filled=False)):
            return False
    return not any(text.get_window_extent().overlaps(box) for text in axes.texts)
