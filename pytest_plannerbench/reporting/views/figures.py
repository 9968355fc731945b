"""What each figure of a view shows."""

import msgspec

from pytest_plannerbench.reporting.drawings import Drawing, Layout, Series
from pytest_plannerbench.reporting.drawings.curves import quality_over_time, survival
from pytest_plannerbench.reporting.drawings.points import Colouring, scatter
from pytest_plannerbench.reporting.views.design import FigureDesign
from pytest_plannerbench.reporting.views.notes import formula_note, virtual_notes
from pytest_plannerbench.reporting.views.values import Results
from pytest_plannerbench.reporting.views.virtual import plans_of


def drawing(figure: FigureDesign, results: Results, caveats: list[str]) -> Drawing:
    """The figure's content. Its caption ends with the caveats."""
    keys, lineup, evaluation = figure.keys, results.design.lineup, results.evaluation
    layout = Layout(**{name: getattr(keys, name) for name in Layout.__struct_fields__})
    values = results.values(figure.attribute)
    series = {
        tag: Series(planner.marked, look, results.pairs[tag], values.known[tag])
        for look, (tag, planner) in enumerate(lineup.shown.items())
    }
    drawn: Drawing
    if figure.planners:
        x, y = figure.planners
        drawn = scatter(figure.attribute, series[x], series[y], _colouring(figure, results), keys.relative, layout)
    elif keys.kind == "quality-over-time":
        drawn = quality_over_time(list(series.values()), plans_of, results.scorer, evaluation.clock, layout)
    else:
        drawn = survival(figure.attribute, list(series.values()), layout)
    notes = [drawn.caption, formula_note(results, values), *virtual_notes(results, figure.planners), *caveats]
    return msgspec.structs.replace(drawn, caption=" ".join(filter(None, notes)))


def _colouring(figure: FigureDesign, results: Results) -> Colouring:
    design, colour = results.design, figure.keys.colour
    if colour == ("none",):
        return Colouring("none", {})
    if colour in ((), ("track",)):
        return Colouring("track", {task_id: task.track for task_id, task in design.tasks.items()})
    return Colouring("domain", design.domain_of, () if colour == ("domain",) else colour)
