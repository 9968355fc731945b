"""Coverage and outcomes as horizontal bars, which leave room for many planners and long names."""

from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from pytest_plannerbench.common.tables import percent
from pytest_plannerbench.reporting.evaluation import Evaluation
from pytest_plannerbench.reporting.figures import style

_EDGE = "#222222"
_BAR_INCHES = 0.14


def coverage(evaluation: Evaluation) -> Figure:
    looks, tallies = style.planner_series(evaluation), evaluation.tallies
    groups = {track: [tag for tag in tallies if track in tallies[tag].per_track] for track in evaluation.tracks}
    places = sum(len(tags) + 0.8 for tags in groups.values())
    figure = style.new_figure(0.65 + _BAR_INCHES * places)
    axes = figure.subplots()
    top, middles = 0.0, []
    for track, tags in groups.items():
        for offset, tag in enumerate(tags):
            found, look = tallies[tag].per_track[track], looks[tag]
            share = found.solved / found.attempted
            bar = axes.barh(
                top + offset, 100 * share, 0.85, color=look.colour, hatch=look.hatch, edgecolor="white", linewidth=0
            )
            axes.bar_label(bar, [f"{percent(share).text} ({found.solved}/{found.attempted})"], padding=2)
        middles.append(top + (len(tags) - 1) / 2)
        top += len(tags) + 0.8
    axes.set_yticks(middles, [style.label(track, 0.8) for track in groups])
    axes.set(xlim=(0, 100), ylim=(top - 1.1, -0.7), xlabel=style.solved_label(evaluation, "tasks solved (%)"))
    axes.tick_params(axis="y", length=0)
    keys = [Patch(facecolor=look.colour, hatch=look.hatch, edgecolor="white", linewidth=0) for look in looks.values()]
    style.add_legend(figure, keys, list(looks), handle_length=2)
    return figure


def outcomes(evaluation: Evaluation) -> Figure:
    tallies = evaluation.tallies.values()
    names = [style.label(tag, 1.3) for tag in evaluation.tallies]
    # A planner's place is as high as its name.
    heights = [max(0.2, style.LINE_HEIGHT * (name.count("\n") + 1) + 0.04) for name in names]
    places = [sum(heights[:index]) + height / 2 for index, height in enumerate(heights)]
    figure = style.new_figure(0.65 + sum(heights))
    axes = figure.subplots()
    starts, keys = [0] * len(names), {}
    for status, (colour, hatch) in style.OUTCOME_STYLES.items():
        counts = [tally.statuses.get(status, 0) for tally in tallies]
        if any(counts):
            axes.barh(places, counts, 0.15, left=starts, color=colour, hatch=hatch, edgecolor=_EDGE, linewidth=0.4)
            starts = [start + count for start, count in zip(starts, counts, strict=True)]
            keys[status.lower()] = Patch(facecolor=colour, hatch=hatch, edgecolor=_EDGE, linewidth=0.4)
    axes.set_yticks(places, names)
    axes.set(xlim=(0, max(starts) * 1.01), ylim=(sum(heights), 0), xlabel=style.solved_label(evaluation, "tasks"))
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
    axes.tick_params(axis="y", length=0)
    style.add_legend(figure, list(keys.values()), list(keys))
    return figure
