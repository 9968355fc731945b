"""Asks Fast Downward for a plan where the built-in search gives up. Only a validated plan is believed."""

import re
import tempfile
from dataclasses import dataclass
from pathlib import Path

from pytest_plannerbench.equivalence.extraction import end_of_form
from pytest_plannerbench.equivalence.statement import Statement, without_comments
from pytest_plannerbench.solving.budget import Deadline
from pytest_plannerbench.solving.facts import Fact, show

_MEMORY_MB = 2048
# One run may use this share of the time that is left, so that other methods still get their turn.
_SHARE_OF_TIME = 2 / 3


@dataclass(frozen=True)
class Attempt:
    """What came of asking the planner."""

    # A valid plan, if one was found.
    plan: list[Fact] | None
    # How the run ended, as a clause for a verdict's reason.
    ending: str
    # False if it refused the task or crashed on it. Finding no plan is then no sign that there is none.
    searched: bool = True


def lama_first(
    statement: Statement, deadline: Deadline, most_seconds: float = 1800, without: Fact | None = None
) -> Attempt:
    """Run `lama-first` on the problem, and charge its time to the deadline. The plan makes `without` false."""
    from pytest_plannerbench.experiment.details import Limits
    from pytest_plannerbench.experiment.planner import planner_from
    from pytest_plannerbench.results.status import Status
    from pytest_plannerbench.running.solve import solve_once

    deadline.check()
    seconds = min(_SHARE_OF_TIME * deadline.seconds_left, most_seconds)
    with tempfile.TemporaryDirectory(prefix="plannerbench-") as folder:
        domain = Path(folder, "domain.pddl")
        problem = Path(folder, "problem.pddl")
        domain.write_text(without_comments(statement.domain_text), encoding="utf-8", errors="replace")
        problem.write_text(_problem_text(statement, without), encoding="utf-8", errors="replace")
        settings = {"preset": "fast-downward", "args": ["--alias", "lama-first"]}
        planner = planner_from(settings, Path(folder, "lama-first.json"))
        # CPU time, so that a loaded machine gets as far as an idle one. A limit of zero would mean none.
        result = solve_once(planner, domain, problem, Limits(max(seconds, 0.1), _MEMORY_MB, "cpu"))
    deadline.charge(result.timings.cpu_seconds or 0)
    if result.status in (Status.ERROR, Status.UNSUPPORTED):
        words = (result.reason or "").replace(f"{folder}/", "")
        return Attempt(None, f"Fast Downward could not take the task ({words})", searched=False)
    if result.status is not Status.SOLVED:
        return Attempt(None, f"Fast Downward ended with {result.status.value}")
    plan = [tuple(step.lower().strip("() ").split()) for step in result.plan or ()]
    if not statement.is_solved_by(plan):
        return Attempt(None, "Fast Downward ended with an invalid plan")
    return Attempt(plan, "Fast Downward found a plan")


def _problem_text(statement: Statement, without: Fact | None) -> str:
    """The problem as the planner gets it, with the negation of `without` added to its goal."""
    text = without_comments(statement.text)
    # Fast Downward refuses a problem that names another domain.
    text = re.sub(r"\(\s*:domain\b[^)]*\)", lambda _: f"(:domain {statement.domain.name})", text, count=1)
    goal = re.search(r"\(\s*:goal\b", text)
    if not (without and goal):
        return text
    closing = end_of_form(text, goal.start()) - 1
    return f"{text[: goal.end()]} (and (not {show(without)}) {text[goal.end() : closing]}){text[closing:]}"
