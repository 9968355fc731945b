"""What commands and presets share: each is a program with arguments."""

import glob
import os
import re
from abc import abstractmethod
from collections.abc import Mapping

from pytest_plannerbench.running.backends.base import PLAN_NUMBER, Backend, Limit, limits_named_in
from pytest_plannerbench.running.program import MissingPlanner, anchored, fill, first_line_fault
from pytest_plannerbench.running.supervisor.protocol import Job

# A word within an argument such as `--jar=a.jar` or a shell line, but not the target of a redirection.
_WORD = re.compile(r""">>?\s*\S+|([^\s=:,;|&<>()"']+)""")


class ProgramBackend(Backend):
    """A planner that is started as a program of its own."""

    # Its launcher and arguments, once a run has needed them.
    _found: tuple[list[str], list[str]] | None = None

    @abstractmethod
    def launcher(self) -> list[str]:
        """The program, found and ready to run, with its interpreter if it needs one."""

    @abstractmethod
    def typed_arguments(self) -> list[str]:
        """Its arguments as they were written."""

    def arguments(self) -> list[str]:
        """Its arguments, with whole paths. They still hold their placeholders."""
        return [anchored(argument, self.planner.config_dir) for argument in self.typed_arguments()]

    def check(self) -> None:
        fault = first_line_fault(self.launcher()[0])
        if fault:
            raise MissingPlanner(self.planner, fault)

    def complete(self, job: Job, values: Mapping[str, str], work_dir: str) -> Job:
        launcher, arguments = self._command_line()
        job = job._replace(argv=launcher + [fill(argument, values) for argument in arguments])
        if self.plans_on_stdout():
            return job._replace(capture_stdout=True)
        if not self.plan_files():
            return job._replace(plan_names="plan" + PLAN_NUMBER)
        # Globs start from the working directory, whose own name must not be read as a pattern.
        local = {**values, "plan": "plan", "domain": "domain.pddl", "problem": "problem.pddl"}
        literal = {name: glob.escape(value) for name, value in local.items()}
        return job._replace(plan_globs=tuple(fill(pattern, literal) for pattern in self.plan_files()))

    def _command_line(self) -> tuple[list[str], list[str]]:
        """The launcher and the arguments. Searching the PATH is slow, so it is done again only if the program goes."""
        if self._found is not None:
            launcher, _ = self._found
            if os.access(launcher[0], os.X_OK):
                return self._found
        self._found = (self.launcher(), self.arguments())
        return self._found

    def named_files(self) -> list[str]:
        """The existing files that its arguments name."""
        files = []
        for argument in self.arguments():
            for word in dict.fromkeys([argument, *_WORD.findall(argument)]):
                path = fill(word, self.planner.places)
                if os.path.isabs(path) and os.path.isfile(path):
                    files.append(path)
        return files

    def told_limits(self) -> set[Limit]:
        return limits_named_in([*self.typed_arguments(), *self.planner.env.values()])
