"""Audits many files: finds the logs and, given their task, has each plan validated."""

import os
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import NamedTuple

from pytest_plannerbench.audit.parse import parse_runs
from pytest_plannerbench.audit.verdict import Check, Verdict, has_plan_to_check, judge_checked
from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.common.files import is_litter


class Audit(NamedTuple):
    """The verdict on each run, the files that are no logs, and whether the plans were validated."""

    verdicts: list[Verdict]
    not_logs: list[str]
    validated: bool


def audit_logs(paths: list[str], task: tuple[str, str] | None, epsilon: float) -> Audit:
    """Judges the runs in these files and folders. `task` is a domain file and a problem file."""
    # A file that is named twice, or also through its folder, is still one run.
    files = {os.path.realpath(file): file for file in _files(paths)}
    check = _checker(*task, epsilon) if task else None
    verdicts = []
    not_logs = []
    for file in files.values():
        for run in parse_runs(file):
            if not run.is_log:
                not_logs.append(run.path)
            elif check and has_plan_to_check(run):
                verdicts.append(judge_checked(run, check(run.plan_text)))
            else:
                verdicts.append(judge_checked(run, None))
    if not verdicts:
        found = f"not a solver log: {', '.join(not_logs)}" if not_logs else f"no files in {', '.join(paths)}"
        raise UserError(f"{found}. Name files that hold a planner's output, or a folder of them.")
    return Audit(verdicts, not_logs, validated=check is not None)


def _files(paths: Iterable[str]) -> Iterator[str]:
    for path in paths:
        if os.path.isdir(path):
            yield from _files_under(path)
        elif os.path.exists(path):
            yield path
        else:
            raise UserError(f"{path}: no such file or folder. Name the logs: plannerbench audit FILE_OR_FOLDER...")


def _files_under(top: str) -> Iterator[str]:
    def refuse(error: OSError) -> None:
        raise UserError(f"{error.filename}: cannot read this folder ({error.strerror}). Check its permissions.")

    for folder, subfolders, names in os.walk(top, onerror=refuse):
        subfolders[:] = sorted(name for name in subfolders if not is_litter(name))
        paths = (os.path.join(folder, name) for name in sorted(names) if not is_litter(name))
        # A pipe would block for ever, while a dead link should be reported.
        yield from (path for path in paths if os.path.isfile(path) or not os.path.exists(path))


def _checker(domain_file: str, problem_file: str, epsilon: float) -> Callable[[str], Check]:
    """A function that validates a plan's text on this task, once for each text."""
    from pytest_plannerbench.pddl import read_domain, read_problem
    from pytest_plannerbench.validation.judge import judge_plan

    domain = read_domain(domain_file)
    problem = read_problem(problem_file, domain)

    @cache
    def check(plan_text: str) -> Check:
        verdict = judge_plan(domain, problem, plan_text, epsilon)
        return Check(verdict.valid, verdict.cost, verdict.reason or "", problem.name)

    return check
