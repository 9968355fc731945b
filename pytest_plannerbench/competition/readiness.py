"""Finds the organiser's mistakes before they can become anybody's zero."""

import ast
import glob
import os
import re
import sys
import tempfile
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.competition.allowed import is_allowed
from pytest_plannerbench.competition.definition import Case, CompetitionConfig
from pytest_plannerbench.competition.launch import (
    find_program,
    placed_planner,
    plan_globs,
    points_into,
    submitted_program,
    within_harness,
)
from pytest_plannerbench.competition.overlay import harness_entries, refuse_withheld
from pytest_plannerbench.experiment.discovery import track_of
from pytest_plannerbench.experiment.planner import Planner
from pytest_plannerbench.running.fingerprint import task_digest
from pytest_plannerbench.running.program import first_line_fault
from pytest_plannerbench.running.reading.verdicts import PlanValidator

SCRIPT_SUFFIXES = (".py", ".jar", ".sh", ".js", ".pl", ".rb")
_FILE_IN_A_FOLDER = re.compile(r"/?([\w.][\w. -]*/)+[\w. -]+\.[A-Za-z]\w{0,7}")


def as_written(competition: CompetitionConfig, case: Case) -> Planner:
    """The case's planner on the harness itself, to look at and never to run."""
    copies = {name: f"{{{name}}}" for name in case.files}
    return placed_planner(case, competition.harness or Path("/no-harness"), copies)


def require_runnable(competition: CompetitionConfig, cases: Iterable[Case]) -> None:
    """Raise a `UserError` for the first mistake that would keep every submission from running a case."""
    harness_entries(competition)
    if points_into(competition, tempfile.gettempdir()):
        raise UserError(f"TMPDIR: submissions run in there, so it must lie outside {competition.directory}. Change it.")
    for case in cases:
        for path in case.files.values():
            refuse_withheld(competition, path)
        task_files = (case.task.domain_file, case.task.problem_file) if case.task else ()
        for name in task_files:
            if not os.path.isfile(name):
                raise UserError(f"{competition.config_file}: {case.id}: there is no file {name}. Mend the path.")
        placed = as_written(competition, case)
        if not placed.command:
            raise UserError(f"{competition.config_file}: {case.id}: its command is empty. Name a program.")
        find_program(competition, placed)
        problem = next(_problems(competition, case, placed), None)
        if problem:
            raise UserError(f"{competition.config_file}: {case.id}: {problem}")


def _problems(competition: CompetitionConfig, case: Case, placed: Planner) -> Iterator[str]:
    """What is wrong with a case's command, its files or the harness, each as a sentence with its mend."""

    def is_there(argument: str) -> bool:
        name = within_harness(argument, placed)
        if name is None:
            return os.path.isabs(argument) and os.path.exists(argument)
        return name in harness_entries(competition) or is_allowed(name, competition.allow)

    if not submitted_program(competition, placed):
        fault = first_line_fault(find_program(competition, placed))
        if fault:
            yield fault
    arguments = [argument for argument in placed.command[1:] if "{" not in argument and not is_there(argument)]
    # An interpreter is always there; what goes missing is the script after it.
    script = next((argument for argument in placed.command[1:3] if not argument.startswith("-")), "")
    for argument in arguments:
        if "." in argument and not os.path.isabs(argument) and os.path.isfile(competition.directory / argument):
            yield f"the command runs in a copy of the harness, which has no '{argument}'. Give its path in there."
    if script in arguments and script.endswith(SCRIPT_SUFFIXES) and "-c" not in placed.command[1:2]:
        yield f"the command names '{script}', which neither the harness has nor a submission may bring. Mend the path."
    yield from _syntax_errors(competition, placed, script)
    for key, value in case.values.items():
        if isinstance(value, str) and _FILE_IN_A_FOLDER.fullmatch(value) and not (key in case.files or is_there(value)):
            yield f"{key}: there is no '{value}', neither beside this file nor in the harness. Mend the path."
    for pattern in plan_globs(case, placed):
        for path in filter(os.path.isfile, glob.glob(pattern)):
            yield f"{path} would count as every submission's plan. Take it out of the harness."


def _syntax_errors(competition: CompetitionConfig, placed: Planner, script: str) -> Iterator[str]:
    """The syntax error in the organiser's own script, if it has one.

    Only the Python that runs this code is known to read the script the same way, so no other is checked.
    """
    name = within_harness(script, placed)
    if not name or is_allowed(name, competition.allow):
        return
    path = harness_entries(competition).get(name)
    if path is None or path.suffix != ".py" or not path.is_file():
        return
    if os.path.realpath(find_program(competition, placed)) != os.path.realpath(sys.executable):
        return
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(path.read_bytes(), path.name)
    except (SyntaxError, ValueError, OSError) as error:
        yield f"{path} would crash for every submission: {error}. Mend it."


def require_markable(competition: CompetitionConfig, cases: Iterable[Case]) -> None:
    """Raise a `UserError` if no plan for one of the cases could be validated.

    The verdict on the empty plan shows whether the validator can read the task and knows all its features.
    """
    for case in cases:
        if case.task:
            # A hierarchical plan cannot be judged without a decomposition, even an empty one.
            empty_plan = "==>\nroot\n" if track_of(case.task.domain_file) == "hierarchical" else ""
            verdict = PlanValidator(case.task, task_digest(case.task), case.settings).verdict_on(empty_plan)
            if verdict.valid is None:
                raise UserError(f"{competition.config_file}: {case.id}: no plan can be validated: {verdict.reason}")


def path_leaks(competition: CompetitionConfig) -> list[str]:
    """A warning for each path in the organiser's own command that gives the competition's directory away."""
    paths = set()
    for case in competition.cases:
        placed = as_written(competition, case)
        for path in (find_program(competition, placed), *placed.command[1:], *placed.env.values()):
            if points_into(competition, path) and within_harness(path, placed) is None:
                paths.add(path)
    return [f"submissions are given the path {path}, which is within the competition" for path in sorted(paths)]
