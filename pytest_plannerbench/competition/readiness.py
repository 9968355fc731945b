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
from pytest_plannerbench.competition.contest import Case, CompetitionConfig
from pytest_plannerbench.competition.launch import (
    find_program,
    placed_planner,
    plan_globs,
    points_into,
    submitted_program,
    within_harness,
)
from pytest_plannerbench.competition.overlay import harness_entries, is_allowed, refuse_withheld
from pytest_plannerbench.experiment.planner import Planner
from pytest_plannerbench.running.fingerprint import task_digest
from pytest_plannerbench.running.plans import validate_plans
from pytest_plannerbench.running.program import first_line_fault

SCRIPT_SUFFIXES = (".py", ".jar", ".sh", ".js", ".pl", ".rb")
_FILE_IN_A_FOLDER = re.compile(r"/?([\w.][\w. -]*/)+[\w. -]+\.[A-Za-z]\w{0,7}")


def as_written(contest: CompetitionConfig, case: Case) -> Planner:
    """The case's planner on the harness itself, to look at and never to run."""
    copies = {name: f"{{{name}}}" for name in case.files}
    return placed_planner(case, contest.harness or Path("/no-harness"), copies)


def require_runnable(contest: CompetitionConfig, cases: Iterable[Case]) -> None:
    harness_entries(contest)
    if points_into(contest, tempfile.gettempdir()):
        raise UserError(f"TMPDIR: submissions run in there, so it must lie outside {contest.directory}. Change it.")
    for case in cases:
        for path in case.files.values():
            refuse_withheld(contest, path)
        for name in (case.task.domain_file, case.task.problem_file) if case.task else ():
            if not os.path.isfile(name):
                raise UserError(f"{contest.config_file}: {case.id}: there is no file {name}. Mend the path.")
        placed = as_written(contest, case)
        if not placed.command:
            raise UserError(f"{contest.config_file}: {case.id}: its command is empty. Name a program.")
        find_program(contest, placed)
        if problem := next(_problems(contest, case, placed), None):
            raise UserError(f"{contest.config_file}: {case.id}: {problem}")


def _problems(contest: CompetitionConfig, case: Case, placed: Planner) -> Iterator[str]:
    def is_there(argument: str) -> bool:
        name = within_harness(argument, placed)
        if name is None:
            return os.path.isabs(argument) and os.path.exists(argument)
        return name in harness_entries(contest) or is_allowed(name, contest.allow)

    if not submitted_program(contest, placed) and (fault := first_line_fault(find_program(contest, placed))):
        yield fault
    arguments = [argument for argument in placed.command[1:] if "{" not in argument and not is_there(argument)]
    # An interpreter is always there; what goes missing is the script after it.
    script = next((argument for argument in placed.command[1:3] if not argument.startswith("-")), "")
    for argument in arguments:
        if "." in argument and not os.path.isabs(argument) and os.path.isfile(contest.directory / argument):
            yield f"the command runs in a copy of the harness, which has no '{argument}'. Give its path in there."
    if script in arguments and script.endswith(SCRIPT_SUFFIXES) and "-c" not in placed.command[1:2]:
        yield f"the command names '{script}', which neither the harness has nor a submission may bring. Mend the path."
    yield from _syntax_errors(contest, placed, script)
    for key, value in case.values.items():
        if isinstance(value, str) and _FILE_IN_A_FOLDER.fullmatch(value) and not (key in case.files or is_there(value)):
            yield f"{key}: there is no '{value}', neither beside this file nor in the harness. Mend the path."
    for pattern in plan_globs(case, placed):
        for path in filter(os.path.isfile, glob.glob(pattern)):
            yield f"{path} would count as every submission's plan. Take it out of the harness."


def _syntax_errors(contest: CompetitionConfig, placed: Planner, script: str) -> Iterator[str]:
    """In the organiser's own script. Only the Python that runs this code is known to read it the same way."""
    name = within_harness(script, placed)
    path = harness_entries(contest).get(name) if name and not is_allowed(name, contest.allow) else None
    if path is None or path.suffix != ".py" or not path.is_file():
        return
    if os.path.realpath(find_program(contest, placed)) != os.path.realpath(sys.executable):
        return
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(path.read_bytes(), path.name)
    except (SyntaxError, ValueError, OSError) as error:
        yield f"{path} would crash for every submission: {error}. Mend it."


def require_markable(contest: CompetitionConfig, cases: Iterable[Case]) -> None:
    """The validator's ruling on the empty plan shows whether it can read the task and knows all its features."""
    for case in cases:
        if case.task:
            (ruling,) = validate_plans([""], case.task, task_digest(case.task), case.settings)
            if ruling.valid is None:
                raise UserError(f"{contest.config_file}: {case.id}: no plan can be validated: {ruling.reason}")


def path_leaks(contest: CompetitionConfig) -> list[str]:
    """Where the organiser's own command gives the competition's directory away."""
    planners = (as_written(contest, case) for case in contest.cases)
    paths = {
        path
        for placed in planners
        for path in (find_program(contest, placed), *placed.command[1:], *placed.env.values())
        if points_into(contest, path) and within_harness(path, placed) is None
    }
    return [f"submissions are given the path {path}, which is within the competition" for path in sorted(paths)]
