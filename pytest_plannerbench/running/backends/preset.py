"""A well-known planner, described by one of the files in `presets/`."""

import math
import os
import re
import sys
from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from pytest_plannerbench.common.files import read_text
from pytest_plannerbench.experiment.details import Limits
from pytest_plannerbench.experiment.paths import expanded
from pytest_plannerbench.experiment.planner import Planner
from pytest_plannerbench.results.record import Cause, Claim
from pytest_plannerbench.results.result import Result
from pytest_plannerbench.results.status import Status
from pytest_plannerbench.running import packages
from pytest_plannerbench.running.backends.program import ProgramBackend
from pytest_plannerbench.running.preset import Preset, load_preset
from pytest_plannerbench.running.program import (
    UNLIMITED,
    MissingPlanner,
    anchored,
    files_matching,
    fill,
    find_java,
    find_program,
    program_on_path,
    python_path,
)
from pytest_plannerbench.running.reading.claims import OutputRules
from pytest_plannerbench.running.run_paths import TaskForm
from pytest_plannerbench.running.supervisor.protocol import Job

# What Fast Downward's driver holds beside the search that it starts.
_DRIVER_MB = 32
_PROCESS_OR_EVENT = re.compile(r"^[^;\n]*\(\s*:(process|event)\s", re.MULTILINE | re.IGNORECASE)


class PresetBackend(ProgramBackend):
    """Runs the planner file's `preset`: its `executable`, or else the program that is installed."""

    def __init__(self, planner: Planner) -> None:
        super().__init__(planner)
        assert planner.preset
        self.name = planner.preset
        self.preset = load_preset(planner.preset)

    def brings_own_program(self) -> bool:
        return bool(self.planner.executable)

    def launcher(self) -> list[str]:
        if self.preset.module and not self.planner.executable:
            self._module_folder()
            return [sys.executable, "-m", self.preset.module]
        program = self._program()
        if self.preset.launcher:
            return self._own_launcher(program)
        if program.endswith(".py"):
            return [sys.executable, program]
        if program.endswith(".jar"):
            return [find_java(self.planner), "-jar", program]
        return [find_program(self.planner, program)]

    def _program(self) -> str:
        planner = self.planner
        if planner.executable:
            typed = fill(planner.executable, planner.places)
            path = expanded(typed, planner.config_dir)
            return path if os.path.isfile(path) else find_program(planner, typed)
        for name in self.preset.on_path:
            found = program_on_path(planner, name)
            if found:
                return found
        if self.preset.package and self.preset.program:
            folder = packages.module_path(self.preset.package.replace("-", "_"), [], [])
            if folder and os.path.isfile(os.path.join(folder, self.preset.program)):
                return os.path.join(folder, self.preset.program)
        raise self._not_installed()

    def _module_folder(self) -> str:
        assert self.preset.module
        folder = packages.module_path(self.preset.module, python_path(self.planner), [])
        if folder is None:
            raise self._not_installed()
        return folder

    def _not_installed(self) -> MissingPlanner:
        if self.preset.package:
            mend = f"Run `{packages.install_command_for(self.preset.package)}`"
        else:
            mend = f"Put `{self.preset.on_path[0]}` on the PATH"
        problem = f"the preset '{self.name}' is not installed. {mend}, or give the program's path as \"executable\"."
        return MissingPlanner(self.planner, problem)

    def _own_launcher(self, program: str) -> list[str]:
        folder = os.path.dirname(os.path.realpath(program))
        for name in self.preset.required_files:
            if not os.path.isfile(os.path.join(folder, name)):
                mend = f'Build the planner, and give the script in the folder that holds {name} as "executable".'
                raise MissingPlanner(self.planner, f"there is no {name} beside {program}. {mend}")
        return [fill(word, {"python": sys.executable, "program-folder": folder}) for word in self.preset.launcher]

    def refusal(self, track: str) -> Claim | None:
        if track == "hierarchical":
            return Claim(Status.UNSUPPORTED, f"the preset '{self.name}' cannot read HDDL", Cause.MESSAGE)
        return None

    def typed_arguments(self) -> list[str]:
        return self.preset.arguments_with(self.planner.args)

    def arguments(self) -> list[str]:
        return [self._with_whole_path(argument) for argument in super().arguments()]

    def _with_whole_path(self, argument: str) -> str:
        """An option that is joined to a file beside the planner's, as in `--portfolio=mine.py`, with its whole path."""
        option, equals, value = argument.partition("=")
        if not option.startswith("--"):
            return argument
        return option + equals + anchored(value, self.planner.config_dir)

    def complete(self, job: Job, values: Mapping[str, str], work_dir: str) -> Job:
        if self.planner.args is None and self.preset.hybrid_args is not None:
            domain = read_text(os.path.join(work_dir, values["domain"]))
            if _PROCESS_OR_EVENT.search(domain):
                for_hybrid_task = replace(self.planner, args=tuple(self.preset.hybrid_args))
                return PresetBackend(for_hybrid_task).complete(job, values, work_dir)
        return super().complete(job, values, work_dir)

    def plans_on_stdout(self) -> bool:
        if self.planner.plan_files:
            return False
        return "stdout" in (self.planner.plan_from, self.preset.plan_from)

    def plan_files(self) -> Sequence[str]:
        return self.planner.plan_files or self.preset.plan_files

    def task_form(self) -> TaskForm:
        return TaskForm(self.preset.short_paths, self.preset.lower_case)

    def values(self, limits: Limits, seed: int) -> dict[str, str]:
        return super().values(limits, seed) | preset_values(limits)

    def program_files(self) -> list[str]:
        # A planner that cannot be found has no fingerprint, even where its package's version would stand for it.
        self.launcher()
        if not self.planner.executable and not self.preset.on_path:
            return self.named_files()
        program = self._program()
        folder = os.path.dirname(os.path.realpath(program))
        return [program, *files_matching(folder, self.preset.program_files), *self.named_files()]

    def versions(self) -> dict[str, str]:
        if self.planner.executable or not self.preset.package:
            return {}
        if self.preset.module and not packages.is_installed_copy(self._module_folder()):
            return {}
        return packages.versions_behind([self.preset.package])

    def code_files(self) -> list[str]:
        if self.preset.launcher or (self.preset.program and not self.planner.executable):
            return []
        from pytest_plannerbench.running.code_files import follow

        return follow(self.planner, self.launcher()).files

    def output_rules(self) -> OutputRules:
        return rules_of(self.preset, self.preset.options(self.planner.args))

    def warnings(self) -> Mapping[str, str]:
        return self.preset.warnings

    def read_claim(self, result: Result, output: str) -> Claim:
        return self.refusal(result.task.track) or super().read_claim(result, output)


def preset_values(limits: Limits, megabytes_beside: int = 0) -> dict[str, str]:
    """What the placeholders stand for that only presets have. `megabytes_beside` are in use outside the program."""
    search_memory = (limits.memory_mb or UNLIMITED) - megabytes_beside - _DRIVER_MB
    return {
        "whole-seconds": str(math.ceil(limits.time_seconds or UNLIMITED)),
        "search-memory": str(max(search_memory, _DRIVER_MB)),
    }


def rules_of(preset: Preset, options: Sequence[str]) -> OutputRules:
    """What a preset says about its planner's output, where it runs with these search options."""
    doubts = preset.doubts_with(options)
    return OutputRules(preset.exit_codes, preset.messages, preset.patterns, preset.milliseconds, doubts)
