"""The two ways to ask how a task fails: run a planner on it, or run the user's own test."""

import math
import os
import shlex
from pathlib import Path
from typing import NamedTuple, Protocol

import msgspec
from msgspec.structs import replace

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.experiment.details import Settings
from pytest_plannerbench.experiment.pair import Pair
from pytest_plannerbench.experiment.planner import Planner
from pytest_plannerbench.experiment.task import Task
from pytest_plannerbench.regression.measurement import Policies, measure
from pytest_plannerbench.regression.rule import has_worse_plan
from pytest_plannerbench.results.result import Result
from pytest_plannerbench.results.row import Row, row_of
from pytest_plannerbench.results.sandbox import Sandbox
from pytest_plannerbench.results.status import Status
from pytest_plannerbench.running.program_stamp import ProgramStamp, stamp_of
from pytest_plannerbench.running.solve import Solver, lone_task
from pytest_plannerbench.shrinking.failure import Failure, failure_of, makes_claim, refutes

DOMAIN_FILE = "domain.pddl"
PROBLEM_FILE = "problem.pddl"

# A smaller task may take this many times as long as the original did, and these seconds more.
_TIME_FACTOR = 3
_TIME_SLACK = 2
_OUTPUT_BYTES = 2**16
# What a shell exits with when it cannot start a command.
_NOT_STARTED = (126, 127)


class Observation(NamedTuple):
    """What a check found on one task."""

    failure: Failure | None
    # What happened, in a line for the user.
    text: str
    # The runs that it took: the planner's, and perhaps that of the planner which contradicts it.
    results: tuple[Result, ...]


class Check(Protocol):
    """A way to ask how a task fails."""

    def observe(self, folder: Path, task_words: frozenset[str]) -> Observation:
        """Run on the domain and problem in this temporary folder, which is removed should this process die."""

    def hurried(self, original: Observation) -> "Check":
        """This check with the time limits for smaller tasks, which follow from the original's times."""


class PlannerCheck(msgspec.Struct, frozen=True):
    """A planner fails if it crashes, if its plan is invalid, or if `witness` has a plan that refutes its claim."""

    planner: Planner
    settings: Settings
    seed: int = 1
    witness: Planner | None = None
    # The witness is an earlier revision of the planner, so any plan that is lost or worse counts, as in the gate.
    witness_is_earlier: bool = False
    # The witness's time limit, where it is not the planner's.
    witness_seconds: float | None = None
    # Once it is known, the status that the witness contradicts.
    sought: Status | None = None
    # What the two planners' programs are, by file and tag. Finding that out once saves time on every run.
    stamps: dict[tuple[str, str], ProgramStamp] = {}

    def observe(self, folder: Path, task_words: frozenset[str]) -> Observation:
        task = lone_task(folder / DOMAIN_FILE, folder / PROBLEM_FILE)
        result, output = self._solve(self.planner, task, self.settings, folder)
        failure = failure_of(result, output, task_words)
        if failure or not (self.witness and self._is_contestable(result)):
            return Observation(failure, _outcome(result), (result,))

        settings = replace(self.settings, timelimit=self.witness_seconds or self.settings.timelimit)
        evidence, _ = self._solve(self.witness, task, settings, folder)
        failure = self._contradiction(row_of(result, task), row_of(evidence, task))
        text = f"{_outcome(result)}, {'but' if failure else 'and'} {_outcome(evidence)}"
        return Observation(failure, text, (result, evidence))

    def _is_contestable(self, result: Result) -> bool:
        """Whether the witness could contradict this result, which saves its run where it could not."""
        if self.sought:
            return result.status is self.sought
        if self.witness_is_earlier:
            return result.status not in (Status.TIMEOUT, Status.MEMOUT)
        return makes_claim(result)

    def _contradiction(self, claim: Row, evidence: Row) -> Failure | None:
        if refutes(evidence, claim, self.settings.epsilon):
            return Failure("false-optimum" if claim.solved else "false-proof")
        policy = Policies(self.settings.regression, [self.planner])[self.planner.tag]
        if self.witness_is_earlier and has_worse_plan(measure(evidence, policy), measure(claim, policy), policy):
            return Failure("regression", (claim.status,))
        return None

    def _solve(self, planner: Planner, task: Task, settings: Settings, folder: Path) -> tuple[Result, str]:
        key = (planner.config_file, planner.tag)
        if key not in self.stamps:
            self.stamps[key] = stamp_of(planner)
        return _solve(Solver(planner, settings, self.stamps[key]), Pair(planner, task, self.seed), folder)

    def hurried(self, original: Observation) -> "PlannerCheck":
        own, *witness = (_shorter_limit(result) for result in original.results)
        settings = replace(self.settings, timelimit=own)
        if not witness:
            return replace(self, settings=settings, witness=None)
        return replace(self, settings=settings, witness_seconds=witness[0], sought=original.results[0].status)


class CommandCheck(msgspec.Struct, frozen=True):
    """A task fails if the user's shell command exits with 0. It runs under the same limits as a planner would."""

    command: str
    settings: Settings
    # Where it runs.
    directory: str = msgspec.field(default_factory=os.getcwd)

    def observe(self, folder: Path, task_words: frozenset[str]) -> Observation:
        line = self.template.replace("{domain}", shlex.quote(str(folder / DOMAIN_FILE)))
        line = line.replace("{problem}", shlex.quote(str(folder / PROBLEM_FILE)))
        script = folder / "keep-if.sh"
        script.write_bytes(os.fsencode(f"cd {shlex.quote(self.directory)} || exit\n{line}\n"))
        shell = Planner("keep-if", config_file=str(script), command=("sh", str(script)))
        task = lone_task(folder / DOMAIN_FILE, folder / PROBLEM_FILE)
        solver = Solver(shell, replace(self.settings, validate_plans=False))
        result, output = _solve(solver, Pair(shell, task), folder)
        code = result.run.exit_code
        if code in _NOT_STARTED:
            said = output.strip().rpartition("\n")[2]
            raise UserError(f"--keep-if: the command could not be started ({said}). Check its path and permissions.")
        text = f"the command exited with {code}" if code is not None else f"the command ended in {result.status}"
        return Observation(Failure("keep-if") if code == 0 else None, text, (result,))

    def hurried(self, original: Observation) -> "CommandCheck":
        return replace(self, settings=replace(self.settings, timelimit=_shorter_limit(original.results[0])))

    @property
    def template(self) -> str:
        """The command with its placeholders. One that names neither file gets both as its last arguments."""
        if "{domain}" in self.command or "{problem}" in self.command:
            return self.command
        return self.command + " {domain} {problem}"


def _solve(solver: Solver, pair: Pair, folder: Path) -> tuple[Result, str]:
    """The pair's result, and the end of its output."""
    files = Sandbox(folder / "sandbox").files(pair.planner.tag, pair.task.task_id, pair.repetition)
    result = solver.solve(pair, files, scratch=str(folder))
    if not os.path.exists(files.log):
        return result, ""
    with open(files.log, "rb") as log:
        log.seek(max(os.path.getsize(files.log) - _OUTPUT_BYTES, 0))
        return result, log.read().decode(errors="replace")


def _outcome(result: Result) -> str:
    if result.status is Status.SOLVED:
        return f"{result.planner.tag} has a valid plan of cost {result.cost}"
    return f"{result.planner.tag} ends in {result.status} ({result.reason})"


def _shorter_limit(result: Result) -> float:
    """The time limit for smaller tasks. An anytime planner runs on, so there the time of its plan counts."""
    limit = result.limits.time_seconds or math.inf
    on_cpu = result.limits.clock == "cpu"
    seconds = result.timings.cpu_seconds if on_cpu else result.timings.total_seconds
    for plan in result.plans:
        if plan.steps is None and (seconds or 0) > limit / 2:
            seconds = plan.cpu_seconds if on_cpu else plan.seconds
    return min(math.ceil(_TIME_FACTOR * (seconds or 0) + _TIME_SLACK), limit)
