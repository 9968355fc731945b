"""Scatter plots: where each task's point goes, and which tasks have none."""

import math
from collections import Counter
from collections.abc import Mapping
from typing import Literal, NamedTuple

from msgspec.structs import replace

from pytest_plannerbench.experiment.task import TRACKS
from pytest_plannerbench.reporting.attributes import Attribute
from pytest_plannerbench.reporting.drawings import LARGEST_DRAWN, Axis, Dots, Layout, Place, Scale, Scatter, Series
from pytest_plannerbench.reporting.drawings.axes import axis_for, limit_of, scale_for
from pytest_plannerbench.results.status import Status

# The names of the bands.
ZERO = "0"
INFINITE = "∞"
UNSOLVED = "unsolved"
LOST = "lost"
GAINED = "gained"

# The planner never tried such a task, so drawing it as a failure would be false.
_NOT_TRIED = (Status.UNSUPPORTED, Status.MISSING)
# A reader cannot tell more colours apart, and their legend would crowd out the plot.
_MOST_COLOURS = 8

# By task id, both planners' values. None stands for a task that the planner did not solve.
_Values = dict[str, tuple[float | None, float | None]]
_Points = dict[str, tuple[Place, Place]]


class Colouring(NamedTuple):
    """What the colours of a scatter plot mean."""

    by: Literal["track", "domain", "none"]
    # By task id.
    group_of: Mapping[str, str]
    # The only groups that get a colour, if the user chose them.
    chosen: tuple[str, ...] = ()


def scatter(
    attribute: Attribute, x: Series, y: Series, colouring: Colouring, relative: bool, layout: Layout
) -> Scatter:
    """One planner's values against the other's or, if `relative`, their ratio against the first planner's."""
    values, left_out = _values(x, y)
    numbers = [value for both in values.values() for value in both if value is not None]
    scale = scale_for(attribute, numbers, layout)
    if not relative and layout.y_range and layout.y_range[0] <= 0:
        scale = "linear"
    if relative or scale == "log":
        negative = [task_id for task_id, both in values.items() if any((value or 0) < 0 for value in both)]
        _leave_out(values, negative, "negative", left_out)
    place = _relative_point if relative else _absolute_point
    points = {task_id: place(*both, scale) for task_id, both in values.items()}
    x_axis, y_axis = _axes(attribute, x, y, points, scale, relative, layout)
    outside = [task_id for task_id, at in points.items() if not (_holds(x_axis, at[0]) and _holds(y_axis, at[1]))]
    _leave_out(points, outside, "outside the axes' ranges", left_out)
    x_axis = _with_bands(x_axis, {at[0] for at in points.values()}, attribute)
    y_axis = _with_bands(y_axis, {at[1] for at in points.values()}, attribute)
    if not relative:
        # Both have the same bands, so that the diagonal runs from corner to corner.
        bands = {place for at in points.values() for place in at}
        x_axis, y_axis = _with_bands(x_axis, bands, attribute), _with_bands(y_axis, bands, attribute)
    groups, colour_note = _groups(points, values, colouring)
    sentences = [
        _subject(attribute, x, y, relative, len(points)),
        _sides(x, y, [values[task_id] for task_id in points]),
        _maximised(attribute, x, y, points),
        *_bands(x, y, points),
        colour_note,
        _not_drawn(left_out),
        "The other counts leave out the tasks outside the ranges." if outside else None,
    ]
    title = "" if relative else attribute.title
    caption = " ".join(filter(None, sentences))
    return Scatter(title, x_axis, y_axis, relative, groups, caption=caption, layout=layout)


def _values(x: Series, y: Series) -> tuple[_Values, Counter[str]]:
    """The values of the tasks that get a point, and how many get none for which reason."""
    values: _Values = {}
    left_out: Counter[str] = Counter()
    for task_id, first in x.pairs.items():
        second = y.pairs.get(task_id)
        if second is None:
            continue
        of_x, of_y = x.values.get(task_id), y.values.get(task_id)
        untried = [status for status in _NOT_TRIED if status in (first.status, second.status)]
        if untried:
            left_out[untried[0].lower()] += 1
        elif (first.solved and of_x is None) or (second.solved and of_y is None):
            left_out["solved without a value"] += 1
        elif of_x is None and of_y is None:
            left_out["solved by neither"] += 1
        elif max(abs(of_x or 0), abs(of_y or 0)) > LARGEST_DRAWN:
            left_out["too large"] += 1
        else:
            values[task_id] = (of_x, of_y)
    return values, left_out


def _leave_out(drawn: _Values | _Points, task_ids: list[str], reason: str, left_out: Counter[str]) -> None:
    for task_id in task_ids:
        del drawn[task_id]
        left_out[reason] += 1


def _place(value: float | None, scale: Scale) -> Place:
    if value is None:
        return UNSOLVED
    return ZERO if scale == "log" and value == 0 else value


def _absolute_point(x: float | None, y: float | None, scale: Scale) -> tuple[Place, Place]:
    return _place(x, scale), _place(y, scale)


def _relative_point(x: float | None, y: float | None, scale: Scale) -> tuple[Place, Place]:
    """A task that only one planner solved has no ratio. It stands in a band, at that planner's value."""
    if x is None:
        return _place(y, scale), GAINED
    if y is None:
        return _place(x, scale), LOST
    if x == y:
        return _place(x, scale), 1.0
    if x == 0 or y / x > LARGEST_DRAWN:
        return _place(x, scale), INFINITE
    return _place(x, scale), ZERO if y / x < 1 / LARGEST_DRAWN else y / x


def _axes(
    attribute: Attribute, x: Series, y: Series, points: _Points, scale: Scale, relative: bool, layout: Layout
) -> tuple[Axis, Axis]:
    across = [place for place, _ in points.values() if not isinstance(place, str)]
    up = [place for _, place in points.values() if not isinstance(place, str)]
    limit = limit_of(attribute, (x, y))
    if relative:
        # The line of equality has some room on both sides.
        room = max(1.25, (max([1, *up]) / min([1, *up])) ** 0.15)
        x_axis = axis_for(f"{attribute.title} of {x.name}", scale, across + limit, layout.x_range)
        return x_axis, axis_for(f"{y.name} / {x.name}", "log", [1 / room, room, *up], layout.y_range)
    both = across + up + limit
    return axis_for(x.name, scale, both, layout.x_range), axis_for(y.name, scale, both, layout.y_range)


def _holds(axis: Axis, place: Place) -> bool:
    if isinstance(place, str):
        return True
    return axis.low <= place <= axis.high or math.isclose(place, axis.low) or math.isclose(place, axis.high)


def _with_bands(axis: Axis, places: set[Place], attribute: Attribute) -> Axis:
    """A failure lies beyond the worse end."""
    below, above = [ZERO, GAINED], [INFINITE, UNSOLVED, LOST]
    if attribute.better == "higher":
        below, above = [ZERO, UNSOLVED, LOST], [INFINITE, GAINED]
    return replace(
        axis, below=tuple(filter(places.__contains__, below)), above=tuple(filter(places.__contains__, above))
    )


def _groups(points: _Points, values: _Values, colouring: Colouring) -> tuple[list[Dots], str | None]:
    """The points by colour, and a sentence on how the coloured groups were chosen."""
    grouped: dict[str, list[str]] = {}
    for task_id in points:
        grouped.setdefault(colouring.group_of.get(task_id, ""), []).append(task_id)
    note = None
    if colouring.by == "track":
        # A track has the same colour in every figure.
        names = list(dict.fromkeys([*TRACKS, *sorted(grouped)]))
    elif colouring.chosen or len(grouped) <= _MOST_COLOURS + 1:
        names = list(colouring.chosen or sorted(grouped))
    else:
        by_distance = sorted(grouped, key=lambda name: (-_distance([values[each] for each in grouped[name]]), name))
        names = sorted(by_distance[:_MOST_COLOURS])
        note = f"The {_MOST_COLOURS} of {len(grouped)} domains in which the two differ most are coloured."
    groups = [
        Dots(name, look, [points[task_id] for task_id in grouped[name]])
        for look, name in enumerate(names)
        if name in grouped
    ]
    others = [points[task_id] for name in grouped if name not in names for task_id in grouped[name]]
    return ([*groups, Dots("others", None, others)] if others else groups), note


def _distance(values: list[tuple[float | None, float | None]]) -> float:
    """How far a domain's points lie from equality, in all. Each counts from 0 to 1, and a failure as 1."""
    total = 0.0
    for x, y in values:
        if x is None or y is None:
            total += 1
        elif x != y:
            total += abs(x - y) / (abs(x) + abs(y))
    return total / math.sqrt(len(values))


def _subject(attribute: Attribute, x: Series, y: Series, relative: bool, count: int) -> str:
    what = attribute.title[:1].upper() + attribute.title[1:]
    if relative:
        return f"{what} of {y.name} divided by that of {x.name}, on {count} task(s)."
    return f"{what} of {x.name} (across) and {y.name} (up), on {count} task(s)."


def _sides(x: Series, y: Series, values: list[tuple[float | None, float | None]]) -> str:
    signs = [(of_y > of_x) - (of_y < of_x) for of_x, of_y in values if of_x is not None and of_y is not None]
    counts = f"lower on {signs.count(-1)}, higher on {signs.count(1)} and equal on {signs.count(0)}"
    return f"Where both have a value, that of {y.name} is {counts}."


def _maximised(attribute: Attribute, x: Series, y: Series, points: _Points) -> str | None:
    count = sum(x.pairs[task_id].maximize or y.pairs[task_id].maximize for task_id in points)
    if not count or not attribute.follows_metric:
        return None
    return f"The metric of {count} task(s) is maximised, so a higher cost is better there."


def _bands(x: Series, y: Series, points: _Points) -> list[str]:
    across = Counter(place for place, _ in points.values())
    up = Counter(place for _, place in points.values())
    sentences = []
    if across[UNSOLVED] or up[UNSOLVED]:
        sentences.append(f"Unsolved are {across[UNSOLVED]} task(s) for {x.name} and {up[UNSOLVED]} for {y.name}.")
    if up[LOST] or up[GAINED]:
        sentences.append(
            f"Lost are the {up[LOST]} task(s) that only {x.name} solved, and gained the {up[GAINED]} that only "
            f"{y.name} solved; each stands at its solver's value."
        )
    if across[ZERO] or up[ZERO] or up[INFINITE]:
        sentences.append("A logarithmic axis has no zero, so zeros and their ratios lie in bands of their own.")
    return sentences


def _not_drawn(left_out: Counter[str]) -> str | None:
    if not left_out:
        return None
    return f"Not drawn: {', '.join(f'{count} {reason}' for reason, count in sorted(left_out.items()))}."
