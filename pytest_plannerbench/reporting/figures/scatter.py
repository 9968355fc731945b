"""Draws two planners against each other, with a point for each task."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from pytest_plannerbench.reporting.drawings import Dots, Scatter
from pytest_plannerbench.reporting.drawings.points import GAINED, LOST, UNSOLVED
from pytest_plannerbench.reporting.figures import style
from pytest_plannerbench.reporting.figures.legend import add_legend
from pytest_plannerbench.reporting.figures.ruler import BAND, Ruler

_FAILURES = (UNSOLVED, LOST, GAINED)
_OTHERS = style.Series("#9A9A9A", "o", "")
_MARGIN = BAND / 2


def draw(drawing: Scatter) -> Figure:
    """A failure is a hollow point in a shaded band."""
    layout = drawing.layout
    width, height = layout.size or (style.COLUMN_WIDTH, 2.5 if drawing.relative else 3.1)
    y_label = style.label(drawing.y.label if layout.y_label is None else layout.y_label, height - 1.0)
    # About how wide the axes are, beside their labels and a legend at the right.
    across = width - 0.9 - style.LINE_HEIGHT * y_label.count("\n") - (width / 3 if layout.legend == "right" else 0)
    x_label = style.label(drawing.x.label if layout.x_label is None else layout.x_label, 0.85 * across)
    title = style.label(drawing.title if layout.title is None else layout.title, 0.85 * across)
    if not layout.size:
        height += style.LINE_HEIGHT * x_label.count("\n")
    figure = style.new_figure(height, width)
    axes = figure.subplots()
    axes.set(xlabel=x_label, ylabel=y_label, title=title)
    x, y = Ruler(drawing.x, _MARGIN), Ruler(drawing.y, _MARGIN)
    x.mark(axes.xaxis, across)
    y.mark(axes.yaxis, height - 0.6)
    _frame(axes, x, y, drawing.relative)
    count = sum(len(group.points) for group in drawing.groups)
    # Grey goes first, and then the larger groups, so that none hides a smaller one.
    for group in sorted(drawing.groups, key=lambda group: (group.look is not None, -len(group.points))):
        _dots(axes, group, x, y, count)
    if not count:
        style.say(axes, "no task to compare")
    if len(drawing.groups) > 1:
        add_legend(figure, {group.name: _key(group) for group in drawing.groups}, layout, handle_length=0.6)
    return figure


def _frame(axes: Axes, x: Ruler, y: Ruler, relative: bool) -> None:
    """Shade the bands, and draw the line on which both planners are equal."""
    for ruler, span in ((x, axes.axvspan), (y, axes.axhspan)):
        for place in ruler.bands.values():
            span(place - 0.45 * BAND, place + 0.45 * BAND, color="#F0F0F0", linewidth=0, zorder=0)
    axes.grid()
    if relative:
        axes.axhline(y.at(1), color=style.GREY, linewidth=0.5, zorder=1)
    else:
        ends = (max(x.axis.low, y.axis.low), min(x.axis.high, y.axis.high))
        if ends[0] < ends[1]:
            axes.plot(list(map(x.at, ends)), list(map(y.at, ends)), color=style.GREY, linewidth=0.5, zorder=1)
    axes.set(xlim=x.ends, ylim=y.ends)


def _dots(axes: Axes, group: Dots, x: Ruler, y: Ruler, count: int) -> None:
    """Many points are small and translucent, so that dense regions are darker. None has a white edge."""
    look = _look(group)
    size, opacity = (3.5, 0.85) if count < 300 else (2.4, 0.6)
    for hollow in (False, True):
        points = [at for at in group.points if (at[0] in _FAILURES or at[1] in _FAILURES) == hollow]
        if points:
            axes.plot(
                [x.at(place) for place, _ in points],
                [y.at(place) for _, place in points],
                linestyle="",
                marker=look.marker,
                markersize=size,
                color=look.colour,
                alpha=opacity,
                fillstyle="none" if hollow else "full",
                markeredgewidth=0.5 if hollow else 0,
            )


def _look(group: Dots) -> style.Series:
    return _OTHERS if group.look is None else style.series(group.look)


def _key(group: Dots) -> Line2D:
    look = _look(group)
    return Line2D([], [], linestyle="", marker=look.marker, markersize=4, markeredgewidth=0, color=look.colour)
