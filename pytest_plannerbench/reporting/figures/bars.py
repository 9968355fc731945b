"""Coverage and outcomes as horizontal bars, which leave room for many planners and long names."""

from typing import Any

from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from pytest_plannerbench.common.tables import percent
from pytest_plannerbench.reporting.drawings import CoverageBars, Layout, OutcomeBars
from pytest_plannerbench.reporting.figures import style
from pytest_plannerbench.reporting.figures.legend import add_legend

_EDGE = "#222222"
_BAR_INCHES = 0.14
# Between two tracks, in bars.
_GAP = 0.8
_LEGEND_ABOVE = Layout(legend="above")


def coverage(drawing: CoverageBars) -> Figure:
    """For each track, a bar for each planner's share of solved tasks."""
    places = sum(len(shares) + _GAP for shares in drawing.tracks.values())
    figure = style.new_figure(0.65 + _BAR_INCHES * places)
    axes = figure.subplots()
    top = 0.0
    middles = []
    keys = {}
    for shares in drawing.tracks.values():
        for offset, found in enumerate(shares):
            look = style.series(found.look)
            paint: dict[str, Any] = {
                "facecolor": look.colour,
                "hatch": look.hatch,
                "edgecolor": "white",
                "linewidth": 0,
            }
            share = found.solved / found.attempted
            bar = axes.barh(top + offset, 100 * share, 0.85, **paint)
            axes.bar_label(bar, [f"{percent(share).text} ({found.solved}/{found.attempted})"], padding=2)
            keys[found.name] = Patch(**paint)
        middles.append(top + (len(shares) - 1) / 2)
        top += len(shares) + _GAP
    axes.set_yticks(middles, [style.label(track, 0.8) for track in drawing.tracks])
    axes.set(xlim=(0, 100), ylim=(top - 1.1, -0.7), xlabel="tasks solved (%)")
    axes.tick_params(axis="y", length=0)
    add_legend(figure, keys, _LEGEND_ABOVE, handle_length=2)
    return figure


def outcomes(drawing: OutcomeBars) -> Figure:
    """For each planner, a bar with a stretch for each status."""
    names = [style.label(tag, 1.3) for tag in drawing.planners]
    # A planner's place is as high as its name.
    heights = [max(0.2, style.LINE_HEIGHT * (name.count("\n") + 1) + 0.04) for name in names]
    places = [sum(heights[:index]) + height / 2 for index, height in enumerate(heights)]
    figure = style.new_figure(0.65 + sum(heights))
    axes = figure.subplots()
    starts = [0] * len(names)
    keys = {}
    for status, (colour, hatch) in style.OUTCOME_STYLES.items():
        counts = [own.get(status, 0) for own in drawing.planners.values()]
        if any(counts):
            axes.barh(places, counts, 0.15, left=starts, color=colour, hatch=hatch, edgecolor=_EDGE, linewidth=0.4)
            starts = [start + count for start, count in zip(starts, counts, strict=True)]
            keys[status.lower()] = Patch(facecolor=colour, hatch=hatch, edgecolor=_EDGE, linewidth=0.4)
    axes.set_yticks(places, names)
    axes.set(xlim=(0, max(starts) * 1.01), ylim=(sum(heights), 0), xlabel="tasks")
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
    axes.tick_params(axis="y", length=0)
    add_legend(figure, keys, _LEGEND_ABOVE)
    return figure
