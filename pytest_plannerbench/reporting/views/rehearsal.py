"""Holds views against an experiment that has not run yet."""

import difflib
from collections.abc import Iterable
from pathlib import Path

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.experiment.loading import Experiment
from pytest_plannerbench.reporting.attributes import Attribute, matrix_columns, registry, statistic, statistic_names
from pytest_plannerbench.reporting.scores import Scorer
from pytest_plannerbench.reporting.views.definition import View, read_view
from pytest_plannerbench.reporting.views.design import Design
from pytest_plannerbench.reporting.views.vocabulary import Vocabulary, expected_statistics
from pytest_plannerbench.results.row import Row
from pytest_plannerbench.results.rows import read_rows
from pytest_plannerbench.results.sandbox import Sandbox
from pytest_plannerbench.results.status import Status

# How alike a name must be to a known one to be taken for a slip of the pen.
_NEARLY_THE_SAME = 0.85


def rehearse(paths: Iterable[Path], experiment: Experiment) -> None:
    """Raise a `UserError` for the first view that could not be built after the sweep."""
    stored: list[Row] | None = None
    for path in paths:
        view = read_view(path)
        try:
            _design(view, experiment, stored or [])
        except UserError:
            if stored is not None:
                raise
            # It may name what only the sandbox knows, such as imported planners. That is dear to read.
            stored = read_rows(Sandbox(experiment.sandbox_dir)).rows
            _design(view, experiment, stored)


def _design(view: View, experiment: Experiment, stored: list[Row]) -> None:
    imported = [row for row in stored if row.imported_from]
    planners = {planner.tag: planner.matrix for planner in experiment.planners}
    planners |= {row.planner: row.matrix for row in imported}
    tasks = {task.task_id: task for task in [*experiment.tasks, *(row.task for row in imported)]}
    attributes = registry({*expected_statistics(experiment.planners), *statistic_names(imported)}, Scorer(()))
    # An engine writes statistics of its own choice into its `stats_file`.
    open_ended = any("stats_file" in planner.params for planner in experiment.planners)

    def unknown(name: str) -> Attribute | None:
        misspelt = difflib.get_close_matches(name, attributes, n=1, cutoff=_NEARLY_THE_SAME)
        return statistic(name, [name]) if open_ended and not misspelt else None

    vocabulary = Vocabulary(view, attributes, matrix_columns(planners.values()), unknown)
    design = Design(view, planners, tasks.values(), vocabulary)
    # A formula that mixes up text and numbers shows that only when it is evaluated.
    for task in list(design.tasks.values())[:1]:
        for name in view.attributes:
            vocabulary.attribute(name, "attributes").of(Row("planner", task, 1, Status.SOLVED))
