"""From pytest's options to the sweep that they ask for: an experiment, or a generated job's frozen part of one."""

import os
from pathlib import Path

import msgspec
import pytest
from msgspec.structs import replace

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.experiment.loading import DETAILS_FILE, Experiment, absolute, absolute_suite, load_experiment
from pytest_plannerbench.results.importers import toolkit
from pytest_plannerbench.results.manifest import MANIFEST_FILE, Manifest, read_manifest
from pytest_plannerbench.results.sandbox import Sandbox
from pytest_plannerbench.running.availability import with_builds, without_absent_options
from pytest_plannerbench.running.program_stamp import ProgramStamp
from pytest_plannerbench.running.run_sources import earlier_task_ids


class LoadedSweep(msgspec.Struct):
    """What the controller works out once, and hands to its workers."""

    manifest: Manifest
    sandbox_dir: str
    # A generated job runs a fixed list of pairs and leaves the sandbox's manifest alone.
    frozen: bool
    notes: list[str] = []
    # Each planner's program when the session began.
    programs: dict[str, ProgramStamp] = {}
    # The ids that tasks had in the sandbox before their suite got another label.
    earlier_ids: dict[str, list[str]] = {}


def load_sweep(directory: Path, config: pytest.Config, *, only_listing: bool) -> LoadedSweep:
    """Load the sweep. Planners with a `source` are built, unless pytest is `only_listing` the items."""
    given = config.getoption("--sandbox-dir")
    sandbox_dir = given and absolute(given, config.invocation_params.dir)
    if (directory / DETAILS_FILE).is_file():
        return _load_experiment(directory, config, sandbox_dir, only_listing)
    manifest = read_manifest(directory / MANIFEST_FILE)
    if manifest is None or toolkit.is_its_manifest(manifest):
        raise UserError(f"{directory}: is a sandbox of {toolkit.TOOLKIT}. Give --exp-dir the folder of {DETAILS_FILE}.")
    if config.getoption("--tasks-dir") or (manifest.settings.validate_plans and config.getoption("--no-validate")):
        raise UserError(
            f"{directory / MANIFEST_FILE}: its tasks and settings are frozen. Run `generate` again instead."
        )
    if not only_listing:
        manifest = replace(manifest, planners=with_builds(manifest.planners, manifest.settings))
    return LoadedSweep(manifest, sandbox_dir or str(directory), frozen=True)


def _load_experiment(
    directory: Path, config: pytest.Config, sandbox_dir: str | None, only_listing: bool
) -> LoadedSweep:
    start = config.invocation_params.dir
    suites = config.getoption("--tasks-dir")
    overrides = {"dirs": tuple(absolute_suite(suite, start) for suite in suites)} if suites else {}
    validate = not config.getoption("--no-validate")
    experiment = load_experiment(directory, task_overrides=overrides, sandbox_dir=sandbox_dir, validate=validate)
    if not only_listing:
        _check_views(experiment)
    # Shards must all divide the same pairs, whatever their machines have installed.
    # A gate would pass a planner whose build has failed, and an update would drop its lines.
    if config.getoption("--shard") is None and config.getoption("--baseline") is None:
        named = [absolute(path.partition("::")[0], start) for path in config.getoption("file_or_dir", None) or ()]
        experiment = without_absent_options(experiment, named, build=not only_listing)
    if not only_listing:
        experiment = replace(experiment, planners=with_builds(experiment.planners, experiment.settings))
    loaded = LoadedSweep(Manifest.of(experiment), experiment.sandbox_dir, frozen=False, notes=experiment.notes)
    if not only_listing and any(map(config.getoption, ("--skip-existing", "--reuse", "--reuse-from"))):
        loaded.earlier_ids = earlier_task_ids(Sandbox(experiment.sandbox_dir), experiment.tasks)
    return loaded


def _check_views(experiment: Experiment) -> None:
    """Refuse a faulty view now, and not when the sweep is over. A sweep without views imports nothing for it."""
    if os.path.isdir(os.path.join(experiment.directory, "views")):
        from pytest_plannerbench.reporting.views.check import check_views

        check_views(experiment)
