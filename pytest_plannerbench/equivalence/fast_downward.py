"""Asks Fast Downward for a plan where the built-in search gives up. Only a validated plan is believed."""

import re
import tempfile
from pathlib import Path

from pytest_plannerbench.equivalence.extraction import end_of_form
from pytest_plannerbench.equivalence.statement import Statement, without_comments
from pytest_plannerbench.solving.facts import Fact, show

_MEMORY_MB = 2048


def lama_first(
    statement: Statement, cpu_seconds: int = 30, without: Fact | None = None
) -> tuple[list[Fact] | None, str]:
    """A valid plan, if one is found, and how the run ended. The fact `without` is false after the plan."""
    from pytest_plannerbench.experiment.details import Limits
    from pytest_plannerbench.experiment.planner import planner_from
    from pytest_plannerbench.results.status import Status
    from pytest_plannerbench.running.solve import solve_once

    with tempfile.TemporaryDirectory(prefix="plannerbench-") as folder:
        domain, problem = Path(folder, "domain.pddl"), Path(folder, "problem.pddl")
        domain.write_text(without_comments(statement.domain_text), encoding="utf-8", errors="replace")
        problem.write_text(_problem_text(statement, without), encoding="utf-8", errors="replace")
        settings = {"preset": "fast-downward", "args": ["--alias", "lama-first"]}
        planner = planner_from(settings, Path(folder, "lama-first.json"))
        # CPU time, so that a loaded machine gets as far as an idle one.
        result = solve_once(planner, domain, problem, Limits(cpu_seconds, _MEMORY_MB, "cpu"))
    if result.status is not Status.SOLVED:
        return None, result.status.value
    plan = [tuple(step.lower().strip("() ").split()) for step in result.plan or ()]
    return (plan, result.status.value) if statement.is_solved_by(plan) else (None, Status.INVALID.value)


def _problem_text(statement: Statement, without: Fact | None) -> str:
    # Fast Downward refuses a problem that names another domain.
    text = without_comments(statement.text)
    text = re.sub(r"\(\s*:domain\b[^)]*\)", lambda _: f"(:domain {statement.domain.name})", text, count=1)
    if without and (goal := re.search(r"\(\s*:goal\b", text)):
        closing = end_of_form(text, goal.start()) - 1
        return f"{text[: goal.end()]} (and (not {show(without)}) {text[goal.end() : closing]}){text[closing:]}"
    return text
