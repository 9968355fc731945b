"""Checks on a figure as matplotlib lays it out."""

from itertools import combinations


def assert_tidy(figure):
    """Nothing leaves the figure, and no legend or tick overprints anything."""
    figure.draw_without_rendering()
    width, height = figure.get_size_inches()
    drawn = figure.get_tightbbox()
    assert min(drawn.x0, drawn.y0, width - drawn.x1, height - drawn.y1) > -0.01
    for axes in figure.axes:
        assert not any(legend.get_window_extent().overlaps(axes.get_tightbbox()) for legend in figure.legends)
        assert len(_tick_boxes(axes.xaxis)) >= 2
        for axis in (axes.xaxis, axes.yaxis):
            assert not any(a.overlaps(b) for a, b in combinations(_tick_boxes(axis), 2))


def _tick_boxes(axis):
    """A label that starts with a line break stands below the others."""
    low, high = sorted(axis.get_view_interval())
    labels = [tick.label1 for tick in axis.get_major_ticks() if low <= tick.get_loc() <= high]
    return [label.get_window_extent() for label in labels if label.get_text()[:1] not in ("", "\n")]
