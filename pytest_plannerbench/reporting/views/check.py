"""Checks an experiment's views before its sweep starts."""

from pathlib import Path

from pytest_plannerbench.experiment.loading import Experiment
from pytest_plannerbench.reporting.views.places import experiment_views


def check_views(experiment: Experiment) -> None:
    """Raise a `UserError` for the first mistake in `views/`. Without that folder, nothing more is imported."""
    paths = experiment_views(Path(experiment.directory))
    if paths:
        from pytest_plannerbench.reporting.views.rehearsal import rehearse

        rehearse(paths.values(), experiment)
