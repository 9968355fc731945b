"""Whether planners can run here, found out once and not by ten thousand failures."""

import os
import tempfile
from collections.abc import Iterable
from typing import Any

from msgspec.structs import replace

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.common.files import writing
from pytest_plannerbench.experiment.loading import Experiment
from pytest_plannerbench.experiment.planner import Planner
from pytest_plannerbench.results.sandbox import Sandbox
from pytest_plannerbench.running.helper_pool import helper_pool
from pytest_plannerbench.running.helper_process import HelperDied
from pytest_plannerbench.running.job import engine_request
from pytest_plannerbench.running.packages import package_of
from pytest_plannerbench.running.program import (
    MissingPlanner,
    command_line,
    fill,
    find_java,
    first_line_fault,
    planner_env,
)
from pytest_plannerbench.running.run_paths import make_folders, new_run_paths
from pytest_plannerbench.running.supervisor.leftovers import release
from pytest_plannerbench.running.supervisor.protocol import Job
from pytest_plannerbench.running.transcript import EngineReport, read_end, read_reports

_SCRIPT_SUFFIXES = (".py", ".jar", ".sh")
_ANSWER_SECONDS = 300


def require_planners(planners: Iterable[Planner]) -> None:
    """One error for all of them that cannot run."""
    if problems := [problem for planner in planners if (problem := problem_with(planner))]:
        raise UserError("\n".join(problems))


def without_absent_options(experiment: Experiment, named_files: Iterable[str]) -> Experiment:
    """Leaves out each optional planner that cannot run, unless its file is named or no other would have a task."""
    named = set(map(os.path.realpath, named_files))
    options = [p for p in experiment.planners if p.optional and os.path.realpath(p.config_file) not in named]
    absent = {planner.tag: problem for planner in options if (problem := problem_with(planner))}
    present = [planner for planner in experiment.planners if planner.tag not in absent]
    if not any(planner.runs(task.track) for planner in present for task in experiment.tasks):
        return experiment
    notes = [f"{tag} is optional and left out: {problem}" for tag, problem in absent.items()]
    return replace(experiment, planners=present, notes=notes + experiment.notes)


def problem_with(planner: Planner) -> str | None:
    """Why it cannot run, with the file's name and the mend; None if it can."""
    try:
        if not planner.engine:
            _check_command(planner)
        elif missing := _ask_adapter(planner, engine_request(planner)).missing:
            raise MissingPlanner(planner, missing)
        elif not planner.engine_class and (package := package_of(planner.engine)) and package.needs_java:
            find_java(planner)
    except UserError as error:
        return str(error)
    return None


def _check_command(planner: Planner) -> None:
    (program, *_), arguments = command_line(planner)
    if fault := first_line_fault(program):
        raise MissingPlanner(planner, fault)
    # An interpreter is always there; what goes missing is the script after it.
    script = next((argument for argument in arguments[:2] if not argument.startswith("-")), "")
    path = fill(script, planner.places)
    is_path = path.endswith(_SCRIPT_SUFFIXES) and "{" not in script.replace("{config-dir}", "") and " " not in script
    if planner.command and is_path and not (os.path.isabs(path) and os.path.exists(path)):
        raise MissingPlanner(planner, f"cannot find '{script}'. Paths start from {planner.config_dir}; mend it.")


def installed_engines() -> tuple[list[str], dict[str, str]]:
    """The names of Unified Planning's one-shot planners here, and the error of each plugin that fails to import."""
    nobody = Planner(tag="engines", config_file=os.path.abspath("engines"), engine="any")
    report = _ask_adapter(nobody, engine_request(nobody) | {"name": None, "module-folders": []})
    return report.engines, report.broken_plugins


def _ask_adapter(planner: Planner, request: dict[str, Any]) -> EngineReport:
    """In a planner's own kind of process, so that what is found here is found then."""
    with writing(tempfile.gettempdir()), tempfile.TemporaryDirectory(prefix="plannerbench-") as scratch:
        supervisor = helper_pool().supervisor(planner)
        paths = new_run_paths(Sandbox(scratch).files(planner.tag, "check"), planner.tag, keep_work_dir=False)
        paths = paths._replace(scratch=scratch)
        try:
            supervisor.send(paths)
            os.makedirs(os.path.dirname(paths.output))
            make_folders(paths)
            supervisor.send(Job(None, request, planner_env(planner), _ANSWER_SECONDS, 0, 0))
            ending = supervisor.receive()
            if isinstance(ending, OSError):
                raise ending
            if not (report := read_reports(ending.reports)).done:
                said = read_end(paths.output, ending.output_bytes).strip().rpartition("\n")[2]
                raise MissingPlanner(planner, f"the engine's process died while loading it. {said}")
            return report
        except HelperDied as death:
            said = str(death).rpartition("\n")[2]
            mend = "Run `pip install unified-planning`."
            raise MissingPlanner(planner, f"Unified Planning does not load ({said}). {mend}") from death
        except BaseException:
            supervisor.close()
            raise
        finally:
            release(paths)
