"""What every kind of planner has to offer the rest of the harness."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Literal

from pytest_plannerbench.experiment.details import Limits
from pytest_plannerbench.experiment.planner import Planner
from pytest_plannerbench.results.record import Claim
from pytest_plannerbench.results.result import Result
from pytest_plannerbench.running.helper_pool import helper_pool
from pytest_plannerbench.running.helper_process import HelperProcess
from pytest_plannerbench.running.program import run_values
from pytest_plannerbench.running.reading.claims import OutputRules, read_claim
from pytest_plannerbench.running.run_paths import TaskForm
from pytest_plannerbench.running.supervisor.protocol import Job

Limit = Literal["time", "memory"]

# Matches `plan`, and an anytime planner's `plan.1`, `plan.2` and so on, after the name.
PLAN_NUMBER = r"(\.\d+)?"


class Backend(ABC):
    """Checks, starts and fingerprints one planner, and reads its claim. It is cheap to make, and serves many runs."""

    # Whether a refusal or a crash may be due to a broken task, so that the task is worth reading before blaming it.
    reads_pddl = True

    def __init__(self, planner: Planner) -> None:
        self.planner = planner

    # Checking

    @abstractmethod
    def check(self) -> None:
        """Raise `MissingPlanner` if the planner cannot run on this machine."""

    def check_files(self) -> None:  # noqa: B027 (a program that is missing is found by `program_files`)
        """As much of `check` as needs no process, for a login node that only writes jobs."""

    def brings_own_program(self) -> bool:
        """Whether the planner file says where its program or code is, so that no package has to be installed."""
        return True

    # Starting

    def supervisor(self, seed: int = 1) -> HelperProcess:
        """The helper process that starts this planner's run with this seed."""
        return helper_pool().supervisor()

    def refusal(self, track: str) -> Claim | None:
        """Why the planner cannot take any task of this track, so that it need not be started."""
        return None

    def plans_on_stdout(self) -> bool:
        """Whether it prints its plans, rather than writes them to files."""
        return self.planner.plan_from == "stdout"

    def plan_files(self) -> Sequence[str]:
        """Globs of its plan files. Without any, it writes to `{plan}`."""
        return self.planner.plan_files

    def task_form(self) -> TaskForm:
        """How the planner needs its task's files."""
        return TaskForm()

    def values(self, limits: Limits, seed: int) -> dict[str, str]:
        """What its placeholders stand for, apart from the task and the plan."""
        return run_values(self.planner, limits, seed)

    def memory_beside_java(self) -> int:
        """The megabytes that are in use beside a JVM which the planner starts."""
        return 0

    @abstractmethod
    def complete(self, job: Job, values: Mapping[str, str], work_dir: str) -> Job:
        """The job, which has its limits and environment, with what to run and where its plans appear."""

    # Fingerprinting

    @abstractmethod
    def program_files(self) -> list[str]:
        """The files that the planner names. Stored fingerprints rest on this list, so it must never change."""

    def versions(self) -> dict[str, str]:
        """The installed distributions that the planner consists of."""
        return {}

    def code_files(self) -> list[str]:
        """Further files that the planner consists of, found by following it into modules and libraries."""
        return []

    def hidden_program(self) -> str | None:
        """What stands between the harness and the real program, such as a shell line; None if nothing does."""
        return None

    @abstractmethod
    def told_limits(self) -> set[Limit]:
        """The limits that the planner is told, and by which it may therefore search differently."""

    # Reading

    def output_rules(self) -> OutputRules:
        """What the planner's output means, before its own file has a say."""
        return OutputRules()

    def warnings(self) -> Mapping[str, str]:
        """By a regular expression for the output, the caveat that a run gets for printing it."""
        return {}

    def read_claim(self, result: Result, output: str) -> Claim:
        """The claim of a planner that ended by itself. `output` is the end of what it printed."""
        return read_claim(self.planner, self.output_rules(), result, output)


def limits_named_in(texts: list[str]) -> set[Limit]:
    """The limits whose placeholders stand in these arguments or variables."""
    joined = "\0".join(texts)
    told: set[Limit] = set()
    if "{time-limit}" in joined or "{whole-seconds}" in joined:
        told.add("time")
    if "{memory-limit}" in joined or "{search-memory}" in joined:
        told.add("memory")
    return told
