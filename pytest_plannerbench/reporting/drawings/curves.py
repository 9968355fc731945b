"""Survival plots and quality over time: what each planner has reached within a budget."""

import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence

from msgspec.structs import replace

from pytest_plannerbench.common.listing import first_few
from pytest_plannerbench.reporting.attributes import FIRST_PLAN_SECONDS, Attribute
from pytest_plannerbench.reporting.drawings import LARGEST_DRAWN, Axis, Curve, Curves, Layout, Series
from pytest_plannerbench.reporting.drawings.axes import axis_for, limit_of, scale_for
from pytest_plannerbench.reporting.scores import Scorer
from pytest_plannerbench.results.row import Row, TimedPlan

# Where a curve changes, and by how much.
_Change = tuple[float, float]


def survival(
    attribute: Attribute, series: Sequence[Series], layout: Layout, panels: Mapping[str, Collection[str]] | None = None
) -> Curves:
    """How many tasks each planner solved with at most each value, or with at least it where higher is better.

    `panels` has the task ids of each panel, by its title.
    """
    # A flat line would say that such a planner solved nothing.
    unmeasured = [each.name for each in series if not each.values and any(pair.solved for pair in each.pairs.values())]
    series = [each for each in series if each.name not in unmeasured]
    solved = [_of_solved(each) for each in series]
    numbers = [value for values in solved for value in values.values()]
    scale = scale_for(attribute, numbers, layout)
    axis = axis_for(attribute.title, scale, numbers + limit_of(attribute, series), layout.x_range)
    axis = axis if layout.x_range else _with_room_at_the_start(axis)
    tasks = {task_id for each in series for task_id in each.pairs}
    falling = attribute.better == "higher"
    curves = {}
    for title, task_ids in (panels or {"": tasks}).items():
        curves[title] = [
            _counting(each, [values[task_id] for task_id in task_ids if task_id in values], axis, falling)
            for each, values in zip(series, solved, strict=True)
            if not each.pairs.keys().isdisjoint(task_ids)
        ]
    same_tasks = all(len(each.pairs) == len(tasks) for each in series)
    bound = "at least" if falling else "at most"
    sentences = [f"How many of {len(tasks)} task(s) each planner solved with {bound} each value of {attribute.title}."]
    if unmeasured:
        sentences.append(f"There is no value for {first_few(unmeasured, 8)}, and so no curve.")
    sentences += _off_the_axis(numbers, axis, falling)
    unknown = sum(pair.solved for each in series for pair in each.pairs.values()) - len(numbers)
    if unknown:
        sentences.append(f"{unknown} solved pair(s) have no value, and are not counted.")
    y_label = f"tasks solved (of {len(tasks)})" if same_tasks and not panels else "tasks solved"
    return Curves(axis, y_label, curves, caption=" ".join(sentences), layout=layout)


def quality_over_time(
    series: Sequence[Series], plans_of: Callable[[Row], list[TimedPlan]], scorer: Scorer, clock: str, layout: Layout
) -> Curves:
    """The quality score that each planner would have had, had it been stopped at each time."""
    changes = [
        [change for pair in each.pairs.values() for change in _improvements(pair, plans_of(pair), scorer)]
        for each in series
    ]
    times = [seconds for own in changes for seconds, _ in own]
    scale = scale_for(FIRST_PLAN_SECONDS, times, layout)
    axis = axis_for(f"{clock} (s)", scale, times + limit_of(FIRST_PLAN_SECONDS, series), layout.x_range)
    axis = axis if layout.x_range else _with_room_at_the_start(axis)
    curves = [_curve(each, 0, own, axis) for each, own in zip(series, changes, strict=True)]
    tasks = len({task_id for each in series for task_id in each.pairs})
    sentences = [
        f"The quality score on {tasks} task(s) of the best plans that each planner had written by this time.",
        "A plan earns the best known cost divided by its own.",
    ]
    solved = [pair for each in series for pair in each.pairs.values() if pair.solved]
    if any(pair.runs for pair in solved):
        sentences.append("Of a pair's solved runs, the one with the median cost is shown.")
    if any(pair.imported_from and not pair.plans for pair in solved):
        sentences.append("An imported run has only its last plan, which counts from its recorded time on.")
    untimed = sum(pair.plan_seconds is None for pair in solved)
    if untimed:
        sentences.append(f"{untimed} solved pair(s) have no time, and are not counted.")
    return Curves(axis, "quality score", {"": curves}, caption=" ".join(sentences), layout=layout)


def _of_solved(series: Series) -> dict[str, float]:
    return {
        task_id: value
        for task_id, value in series.values.items()
        if series.pairs[task_id].solved and abs(value) <= LARGEST_DRAWN
    }


def _with_room_at_the_start(axis: Axis) -> Axis:
    """So that the first step shows as one."""
    if axis.scale == "log":
        return replace(axis, low=axis.low / max(1.1, (axis.high / axis.low) ** 0.04))
    return replace(axis, low=axis.low - 0.03 * (axis.high - axis.low))


def _counting(series: Series, values: list[float], axis: Axis, falling: bool) -> Curve:
    if falling:
        # A task still counts at its own value.
        return _curve(series, len(values), ((math.nextafter(value, math.inf), -1) for value in values), axis)
    return _curve(series, 0, ((value, 1) for value in values), axis)


def _curve(series: Series, start: float, changes: Iterable[_Change], axis: Axis) -> Curve:
    """What happens left of the axis is in the curve's height at its start."""
    height = start
    steps: dict[float, float] = {}
    for place, change in sorted(changes):
        height += change
        if place <= axis.low:
            start = height
        elif place <= axis.high:
            steps[place] = height
    return Curve(series.name, series.look, start, list(steps.items()))


def _off_the_axis(values: list[float], axis: Axis, falling: bool) -> list[str]:
    before = sum(value < axis.low for value in values)
    after = sum(value > axis.high for value in values)
    sentences = []
    if before:
        fate = "are not counted" if falling else "count from the start"
        sentences.append(f"{before} value(s) lie left of the axis, and {fate}.")
    if after:
        fate = "count throughout" if falling else "are not counted"
        sentences.append(f"{after} value(s) lie right of the axis, and {fate}.")
    return sentences


def _improvements(pair: Row, plans: list[TimedPlan], scorer: Scorer) -> list[_Change]:
    changes = []
    best = 0.0
    for plan in sorted(plans, key=lambda plan: plan.seconds):
        quality = scorer.quality(pair) if len(plans) == 1 else scorer.quality_of_plan(pair, plan.cost, plan.length)
        if quality > best:
            changes.append((plan.seconds, quality - best))
            best = quality
    return changes
