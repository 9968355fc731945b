"""Builds every view of a report again, so that none shows other numbers than the standard tables."""

import contextlib
import os
from collections.abc import Collection
from pathlib import Path

import msgspec

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.common.files import write_atomically
from pytest_plannerbench.experiment.loading import DETAILS_FILE, details_file
from pytest_plannerbench.reporting.drawings.folder import update_figures
from pytest_plannerbench.reporting.evaluation import Evaluation
from pytest_plannerbench.reporting.output import remove_files
from pytest_plannerbench.reporting.views.built import BuiltView
from pytest_plannerbench.reporting.views.places import (
    COPY_FILE,
    OWNED_FILE,
    experiment_views,
    kept_views,
    written_files,
)
from pytest_plannerbench.results.manifest import Manifest
from pytest_plannerbench.results.sandbox import Sandbox


class Refreshed(msgspec.Struct):
    """The views that were built, and a message for each that does not fit these results."""

    built: list[BuiltView] = []
    # Of the experiment's own views.
    mistakes: list[str] = []
    # Of those that are only a copy in the report, by that copy.
    unfit_copies: dict[Path, str] = {}

    @property
    def warnings(self) -> list[str]:
        """The messages on the copies, each with the way to be rid of it."""
        return [f"{mistake} To drop this view, remove {path.parent}." for path, mistake in self.unfit_copies.items()]


def refresh_views(
    evaluation: Evaluation, sandbox: Sandbox, exp_dir: str | None, folder: Path, formats: Collection[str]
) -> Refreshed:
    """Build into `folder` the experiment's views, and those of which it or the sandbox's report has a copy."""
    experiment = find_experiment(sandbox, evaluation.manifest, exp_dir)
    own = experiment_views(experiment) if experiment else {}
    copies = {}
    for name, path in (kept_views(sandbox.report_dir) | kept_views(folder)).items():
        dropped = experiment and name not in own and path.with_name(OWNED_FILE).exists()
        if dropped:
            _remove(folder / name, COPY_FILE, OWNED_FILE)
        else:
            copies[name] = path
    refreshed = Refreshed()
    for name, path in sorted((copies | own).items()):
        # Imported here, as most reports have no view.
        from pytest_plannerbench.reporting.views.definition import read_view
        from pytest_plannerbench.reporting.views.files import ComputedView

        try:
            computed = ComputedView(read_view(path, name), evaluation)
        except UserError as error:
            _remove(folder / name)
            if name in own:
                refreshed.mistakes.append(str(error))
            else:
                refreshed.unfit_copies[path] = str(error)
            continue
        refreshed.built.append(computed.write(folder / name, formats))
        if name in own:
            write_atomically(folder / name / OWNED_FILE, "")
    return refreshed


def find_experiment(sandbox: Sandbox, manifest: Manifest | None, exp_dir: str | None) -> Path | None:
    """The folder of the sandbox's experiment, if it is on this machine. The two may have been moved together."""
    if exp_dir:
        return details_file(exp_dir).parent
    places = [sandbox.root.parent] if sandbox.root.name == "sandbox" else []
    if manifest and manifest.experiment_dir:
        places += [Path(manifest.experiment_dir), sandbox.root.parent]
    return next((place for place in places if os.path.isfile(place / DETAILS_FILE)), None)


def _remove(folder: Path, *also: str) -> None:
    """Remove a view's tables and figures, and its folder unless that holds something else."""
    tables = written_files(folder)
    if not tables and not also:
        return
    update_figures(folder, {}, ())
    remove_files(folder, [*tables, *also])
    with contextlib.suppress(OSError):
        folder.rmdir()
