"""Whether planners can run here, found out once and not by ten thousand failures."""

import os
from collections.abc import Iterable

from msgspec.structs import replace

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.experiment.details import Settings
from pytest_plannerbench.experiment.loading import Experiment
from pytest_plannerbench.experiment.planner import Planner
from pytest_plannerbench.running.backends import backend_for
from pytest_plannerbench.running.backends.engine import EngineBackend


def require_planners(planners: Iterable[Planner]) -> None:
    """Raise one error for all the planners that cannot run."""
    problems = [problem for problem in map(problem_with, planners) if problem]
    if problems:
        # The planners of a grid share a file, and often a fault.
        raise UserError("\n".join(dict.fromkeys(problems)))


def with_builds(planners: list[Planner], settings: Settings) -> list[Planner]:
    """The planners, with each that has a `source` built."""
    if not any(planner.source for planner in planners):
        return planners
    from pytest_plannerbench.running.builds import built

    return built(planners, settings)


def without_absent_options(experiment: Experiment, named_files: Iterable[str], *, build: bool = True) -> Experiment:
    """Leave out each optional planner that cannot run, unless its file is named or no other would have a task."""
    named = set(map(os.path.realpath, named_files))
    present = []
    notes = []
    for planner in experiment.planners:
        may_be_absent = planner.optional and os.path.realpath(planner.config_file) not in named
        try:
            if may_be_absent and (build or not planner.source):
                (planner,) = with_builds([planner], experiment.settings)
                backend_for(planner).check()
            present.append(planner)
        except UserError as problem:
            notes.append(f"{planner.tag} is optional and left out: {problem}")
    if not any(planner.runs(task.track) for planner in present for task in experiment.tasks):
        return experiment
    return replace(experiment, planners=present, notes=notes + experiment.notes)


def problem_with(planner: Planner) -> str | None:
    """Why the planner cannot run, with its file's name and the mend; None if it can."""
    try:
        backend_for(planner).check()
    except UserError as error:
        return str(error)
    return None


def installed_engines() -> tuple[list[str], dict[str, str]]:
    """The names of Unified Planning's one-shot planners here, and the error of each plugin that fails to import."""
    from pytest_plannerbench.running.backends.engine_check import ask_adapter

    nobody = EngineBackend(Planner(tag="engines", config_file=os.path.abspath("engines"), engine="any"))
    report = ask_adapter(nobody, nobody.request() | {"name": None, "module-folders": []})
    return report.engines, report.broken_plugins
