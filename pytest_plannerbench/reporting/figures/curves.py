"""Draws staircases: survival plots and quality over time."""

from bisect import bisect_right

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from pytest_plannerbench.reporting.drawings import Curve, Curves
from pytest_plannerbench.reporting.figures import style
from pytest_plannerbench.reporting.figures.legend import add_legend
from pytest_plannerbench.reporting.figures.ruler import Ruler

_MARKERS_A_LINE = 6


def draw(drawing: Curves) -> Figure:
    """Lines are solid, since dashes blur on thousands of steps. Markers tell them apart without colour."""
    layout = drawing.layout
    width, height = layout.size or (style.COLUMN_WIDTH if len(drawing.panels) == 1 else style.PAGE_WIDTH, 2.3)
    figure = style.new_figure(height, width)
    ruler = Ruler(drawing.x, margin=0)
    inches = width / len(drawing.panels) - 0.6
    panels = figure.subplots(1, len(drawing.panels), squeeze=False)[0]
    for axes, (title, curves) in zip(panels, drawing.panels.items(), strict=True):
        _panel(axes, curves, ruler, layout.y_range)
        ruler.mark(axes.xaxis, inches)
        axes.set_title(style.label(layout.title or title, inches))
        axes.set_xlabel(style.label(drawing.x.label if layout.x_label is None else layout.x_label, inches))
    panels[0].set_ylabel(style.label(drawing.y_label if layout.y_label is None else layout.y_label, height - 0.6))
    looks = {curve.name: curve.look for curves in drawing.panels.values() for curve in curves}
    add_legend(figure, {name: _line(look) for name, look in looks.items()}, layout, handle_length=1.8)
    return figure


def _panel(axes: Axes, curves: list[Curve], ruler: Ruler, y_range: tuple[float, float] | None) -> None:
    for index, curve in enumerate(curves):
        places = [0.0, *(ruler.at(place) for place, _ in curve.steps)]
        heights = [curve.start, *(height for _, height in curve.steps)]
        look = style.series(curve.look)
        axes.plot([*places, 1], [*heights, heights[-1]], color=look.colour, linewidth=0.9, drawstyle="steps-post")
        # Markers lie on the line at even distances, each planner's at other places, so that equal lines all show.
        marked = [(step + (index + 0.5) / len(curves)) / _MARKERS_A_LINE for step in range(_MARKERS_A_LINE)]
        markers = _line(curve.look)
        markers.set(linestyle="", zorder=3, data=(marked, [heights[bisect_right(places, at) - 1] for at in marked]))
        axes.add_line(markers)
    most = max((height for curve in curves for height in (curve.start, *(step[1] for step in curve.steps))), default=0)
    # A step at the very end of the axis would be cut in half.
    axes.set(xlim=(0, 1.01), ylim=y_range or (-0.03 * max(most, 1), 1.05 * max(most, 1)))
    axes.yaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
    axes.grid()
    if not most:
        style.say(axes, "nothing to show")


def _line(look: int) -> Line2D:
    series = style.series(look)
    return Line2D([], [], color=series.colour, marker=series.marker, markersize=3.2, markeredgewidth=0.4, linewidth=0.9)
