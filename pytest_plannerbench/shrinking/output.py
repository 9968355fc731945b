"""The output folder: the smallest task so far, a test that fails on it, and a record of the session."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

import msgspec

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.common.files import try_writing_in, write_atomically
from pytest_plannerbench.common.storage import write_stored
from pytest_plannerbench.experiment.planner import Planner
from pytest_plannerbench.results.status import Status
from pytest_plannerbench.shrinking.checks import DOMAIN_FILE, PROBLEM_FILE, CommandCheck, Observation, PlannerCheck
from pytest_plannerbench.shrinking.failure import Kind
from pytest_plannerbench.shrinking.trials import TaskFiles

FORMAT_VERSION = 1
RECORD_FILE = "shrink.json"
TEST_FILE = "test_shrunk.py"

# "minimal" means that no single step keeps the failure. "running" stays if the session is killed.
State = Literal["running", "minimal", "out-of-budget", "interrupted"]

_PLANNER_TEST = '''\
"""Written by `plannerbench shrink`. It fails until the planner is mended."""

from pathlib import Path

HERE = Path(__file__).resolve().parent
TASK = (HERE / "domain.pddl", HERE / "problem.pddl")
SETTINGS = {settings}


def test_shrunk(plannerbench):
    run = plannerbench.solve({planner})
    assert run.status not in ("ERROR", "KILLED", "INVALID"), run.reason
'''
_FALSE_PROOF = """\
    assert run.status != "UNSOLVABLE", "shrink.json has a valid plan"
"""
_LOST_PLAN = """\
    assert run.status == "SOLVED", run.reason
"""
_WORSE_PLAN = """\
    assert run.cost {relation} {bound:.14g}, "shrink.json has a valid plan of cost {cost}"
"""
_COMMAND_TEST = '''\
"""Written by `plannerbench shrink`. It fails as long as the command of --keep-if accepts the task."""

import shlex
import subprocess
from pathlib import Path

HERE = Path(__file__).resolve().parent
COMMAND = {command!r}


def test_shrunk():
    command = COMMAND
    for name in ("domain", "problem"):
        command = command.replace("{{" + name + "}}", shlex.quote(str(HERE / f"{{name}}.pddl")))
    done = subprocess.run(command, shell=True, cwd=HERE / {directory!r}, timeout={seconds})
    assert done.returncode not in (126, 127), "the command could not be started"
    assert done.returncode != 0, "the failure is still there"
'''


class Record(msgspec.Struct, rename="kebab", kw_only=True):
    """The content of `shrink.json`."""

    format_version: int = FORMAT_VERSION
    state: State = "running"
    failure: Kind
    # What happens on the smallest task so far.
    reason: str
    # Of the planner, of a planner that contradicts it, or of the user's command.
    runs: int = 0
    seconds: float = 0.0
    words_before: int
    words: int
    # The planner's plan for the smallest task, and the valid plan that refutes its claim.
    plan: list[str] | None = None
    refuting_plan: list[str] | None = None


class OutputFolder:
    """Holds a task that fails from the moment that there is one, so that nothing is lost when the session ends."""

    def __init__(self, path: Path, inputs: Iterable[Path]) -> None:
        self.path = path
        ours = [path / name for name in (DOMAIN_FILE, PROBLEM_FILE, TEST_FILE) if (path / name).exists()]
        for source in inputs:
            if any(source.samefile(file) for file in ours):
                raise UserError(f"--output-dir: {path} holds the input {source.name}. Choose another folder.")
        if ours and not (path / RECORD_FILE).exists():
            raise UserError(f"--output-dir: `shrink` did not write {ours[0]}, so it stays. Choose another folder.")
        try_writing_in(path)

    def save(self, files: TaskFiles, record: Record) -> None:
        # The record comes first, as it marks the folder as ours. A smaller problem still fits the larger domain.
        write_stored(self.path / RECORD_FILE, record)
        write_atomically(self.path / PROBLEM_FILE, files.problem)
        write_atomically(self.path / DOMAIN_FILE, files.domain)

    def save_test(self, check: PlannerCheck | CommandCheck, observation: Observation) -> None:
        """Write the test for the task on which the check has observed this."""
        if isinstance(check, PlannerCheck):
            text = self._planner_test(check, observation)
        else:
            seconds = check.settings.limits.wall_seconds or None
            directory = self._relative(check.directory)
            text = _COMMAND_TEST.format(command=check.template, directory=directory, seconds=seconds)
        write_atomically(self.path / TEST_FILE, text)

    def _planner_test(self, check: PlannerCheck, observation: Observation) -> str:
        given = check.settings
        settings = {"timelimit": given.timelimit, "memorylimit": given.memorylimit, "clock": given.clock}
        settings |= {"epsilon": given.epsilon, "seed": check.seed}
        if given.time_step:
            settings["time_step"] = given.time_step
        text = _PLANNER_TEST.format(settings=settings, planner=self._arguments(check.planner))
        if len(observation.results) == 1:
            return text
        claim, evidence = observation.results
        if claim.status is Status.UNSOLVABLE:
            return text + _FALSE_PROOF
        text += _LOST_PLAN
        if claim.cost is None or evidence.cost is None:
            return text
        # Equally good plans can differ by rounding, or by the gaps in a schedule. This one was further off.
        slack = min(abs(claim.cost - evidence.cost) / 2, check.settings.epsilon * len(claim.plan or [None]))
        if claim.metrics.maximize:
            return text + _WORSE_PLAN.format(relation=">=", bound=evidence.cost - slack, cost=evidence.cost)
        return text + _WORSE_PLAN.format(relation="<=", bound=evidence.cost + slack, cost=evidence.cost)

    def _arguments(self, planner: Planner) -> str:
        tag = f"tag={planner.tag!r}, " if planner.matrix else ""
        return f"HERE / {self._relative(planner.config_file)!r}, *TASK, {tag}**SETTINGS"

    def _relative(self, path: str) -> str:
        """From the output folder, so that the test runs in another checkout too."""
        return os.path.relpath(path, self.path.resolve())
