"""Chooses an axis for some values."""

import math
from collections.abc import Collection, Iterable

from pytest_plannerbench.reporting.attributes import Attribute
from pytest_plannerbench.reporting.drawings import Axis, Layout, Scale, Series

_CLOCKED = ("first_plan_seconds", "cpu_seconds", "total_seconds")


def scale_for(attribute: Attribute, values: Collection[float], layout: Layout) -> Scale:
    """Logarithmic where it can be. Scores are linear, and so are negative values that do not span many sizes."""
    if layout.scale:
        return layout.scale
    if (layout.x_range and layout.x_range[0] <= 0) or (attribute.over == "all" and all(0 <= v <= 1 for v in values)):
        return "linear"
    if min(values, default=1) >= 0:
        return "log"
    sizes = [abs(value) for value in values if value]
    return "linear" if max(sizes) <= 100 * min(sizes) else "symlog"


def axis_for(label: str, scale: Scale, values: Collection[float], ends: tuple[float, float] | None) -> Axis:
    """An axis with these ends, or else one that holds the values. A logarithmic one holds only those above zero."""
    if scale == "log":
        values = [value for value in values if value > 0]
    low, high = ends or (min(values, default=1), max(values, default=10))
    if low == high:
        low, high = (low / 2, high * 2) if scale == "log" else (low - max(1, abs(low)), high + max(1, abs(high)))
    if scale != "symlog":
        return Axis(label, scale, low, high)
    sizes = [abs(value) for value in values if value]
    threshold = 10.0 ** math.floor(math.log10(max(min(sizes), max(sizes) / 1e12)))
    return Axis(label, scale, low, high, threshold=threshold)


def limit_of(attribute: Attribute, series: Iterable[Series]) -> list[float]:
    """The highest limit that the runs had on this attribute, in a list that is empty if there is none."""
    limits = {pair.limits for each in series for pair in each.pairs.values() if pair.limits}
    highest = 0.0
    if attribute.name in _CLOCKED:
        highest = max((each.time_seconds for each in limits), default=0)
    elif attribute.name == "peak_memory_mb":
        highest = max((each.memory_mb for each in limits), default=0)
    return [highest] if highest else []
