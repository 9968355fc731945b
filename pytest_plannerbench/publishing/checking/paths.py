"""Refuses a bundle whose manifest or results point outside it."""

from pytest_plannerbench.publishing.archive import NoBundle
from pytest_plannerbench.publishing.layout import stays_inside
from pytest_plannerbench.results.manifest import Manifest
from pytest_plannerbench.results.result import Result

MAX_RUNS = 1_000_000


def require_sound_manifest(manifest: Manifest) -> None:
    """It must name nothing outside the bundle. A short one can also ask for billions of runs, each a row in memory."""
    if manifest.experiment_dir is not None:
        raise NoBundle("its tasks.json names an experiment outside the bundle")
    for task in manifest.tasks:
        _require_inside("tasks.json", task.domain_file, task.problem_file)
    for planner in manifest.planners:
        _require_inside("tasks.json", planner.config_file)
    if sum(map(len, manifest.expected.values())) * manifest.settings.repetitions > MAX_RUNS:
        raise NoBundle(f"its tasks.json asks for more than {MAX_RUNS:,} runs")


def require_sound_result(name: str, result: Result) -> None:
    _require_inside(name, result.task.domain_file, result.task.problem_file)
    _require_inside(name, result.planner.config_file, result.run.log_file)


def _require_inside(name: str, *paths: str | None) -> None:
    for path in paths:
        if path and not stays_inside(path):
            raise NoBundle(f"its {name} names '{path[:200]}', which lies outside the bundle")
