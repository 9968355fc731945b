"""A planner that is given as a command line."""

import os
import re
from functools import cached_property
from typing import TYPE_CHECKING

from msgspec.structs import replace

from pytest_plannerbench.results.record import Cause, Claim
from pytest_plannerbench.results.result import Result
from pytest_plannerbench.running.backends.program import ProgramBackend
from pytest_plannerbench.running.program import MissingPlanner, fill, find_program

if TYPE_CHECKING:
    from pytest_plannerbench.running.code_files import Followed

_SCRIPT_SUFFIXES = (".py", ".jar", ".sh")
# Python's and Java's. A planner that prints one has not given up, but crashed.
_STACK_TRACE = re.compile(r"^Traceback \(most recent call last\):|^Exception in thread ", re.MULTILINE)
_POINTER = ' (if that is how it gives up, say so with "messages" or "exit-codes" in its file)'


class CommandBackend(ProgramBackend):
    """Runs the planner file's `command`."""

    reads_pddl = False

    def launcher(self) -> list[str]:
        return [find_program(self.planner, self.planner.command[0])]

    def typed_arguments(self) -> list[str]:
        return list(self.planner.command[1:])

    def check(self) -> None:
        super().check()
        # An interpreter is always there; what goes missing is the script after it.
        script = next((argument for argument in self.arguments()[:2] if not argument.startswith("-")), "")
        unfilled = fill(script, dict.fromkeys(self.planner.places, ""))
        if not script.endswith(_SCRIPT_SUFFIXES) or "{" in unfilled or " " in script:
            return
        path = fill(script, self.planner.places)
        if not (os.path.isabs(path) and os.path.exists(path)):
            problem = f"cannot find '{script}'. Paths start from {self.planner.config_dir}; mend it."
            raise MissingPlanner(self.planner, problem)

    def program_files(self) -> list[str]:
        return self.launcher() + self.named_files()

    def code_files(self) -> list[str]:
        return self._followed.files

    def hidden_program(self) -> str | None:
        return self._followed.obstacle

    @cached_property
    def _followed(self) -> "Followed":
        from pytest_plannerbench.running.code_files import follow

        arguments = [fill(argument, self.planner.places) for argument in self.arguments()]
        return follow(self.planner, self.launcher() + arguments)

    def read_claim(self, result: Result, output: str) -> Claim:
        claim = super().read_claim(result, output)
        if claim.cause not in (Cause.CLEAN_EXIT, Cause.CRASH):
            return claim
        detail = claim.detail
        if not self._is_told_where_to_write():
            detail = " (its command has no {plan})" + detail
        if result.run.signal is None and not _STACK_TRACE.search(output):
            detail += _POINTER
        return replace(claim, detail=detail)

    def _is_told_where_to_write(self) -> bool:
        planner = self.planner
        if planner.plan_files or planner.plan_from == "stdout":
            return True
        return any("{plan}" in text for text in (*planner.command, *planner.env.values()))
