"""A well-known planner, described by one of the files in `presets/`."""

import math
import os
import sys
from collections.abc import Sequence

from pytest_plannerbench.experiment.details import Limits
from pytest_plannerbench.experiment.loading import absolute
from pytest_plannerbench.experiment.planner import Planner
from pytest_plannerbench.running import packages
from pytest_plannerbench.running.backends.program import ProgramBackend
from pytest_plannerbench.running.preset import Preset, load_preset
from pytest_plannerbench.running.program import (
    UNLIMITED,
    MissingPlanner,
    files_matching,
    fill,
    find_java,
    find_program,
)
from pytest_plannerbench.running.reading.claims import OutputRules
from pytest_plannerbench.running.run_paths import TaskForm


class PresetBackend(ProgramBackend):
    """Runs the planner file's `preset`, from its package or from its `executable`."""

    def __init__(self, planner: Planner) -> None:
        super().__init__(planner)
        assert planner.preset
        self.name = planner.preset
        self.preset = load_preset(planner.preset)

    def launcher(self) -> list[str]:
        program = self._program()
        if program.endswith(".py"):
            return [sys.executable, program]
        if program.endswith(".jar"):
            return [find_java(self.planner), "-jar", program]
        return [find_program(self.planner, program)]

    def _program(self) -> str:
        planner = self.planner
        if planner.executable:
            typed = fill(planner.executable, planner.places)
            path = absolute(typed, planner.config_dir)
            return path if os.path.isfile(path) else find_program(planner, typed)
        package = packages.package_of(self.name)
        assert package
        folder = packages.module_path(package.module, [], [])
        if folder and os.path.isfile(os.path.join(folder, self.preset.program)):
            return os.path.join(folder, self.preset.program)
        raise MissingPlanner(
            planner,
            f"the preset '{self.name}' is not installed. Run `{packages.install_command(package)}`, "
            'or give the program\'s path as "executable".',
        )

    def typed_arguments(self) -> list[str]:
        return self.preset.arguments_with(self.planner.args)

    def plan_files(self) -> Sequence[str]:
        return self.planner.plan_files or self.preset.plan_files

    def task_form(self) -> TaskForm:
        return TaskForm(self.preset.short_paths, self.preset.lower_case)

    def values(self, limits: Limits, seed: int) -> dict[str, str]:
        whole_seconds = math.ceil(limits.time_seconds or UNLIMITED)
        return super().values(limits, seed) | {"whole-seconds": str(whole_seconds)}

    def program_files(self) -> list[str]:
        # A planner that cannot be found has no fingerprint, even where its package's version would stand for it.
        self.launcher()
        if not self.planner.executable:
            return self.named_files()
        program = self._program()
        folder = os.path.dirname(os.path.realpath(program))
        return [program, *files_matching(folder, self.preset.program_files), *self.named_files()]

    def versions(self) -> dict[str, str]:
        return {} if self.planner.executable else packages.versions_behind([self.preset.package])

    def code_files(self) -> list[str]:
        if not self.planner.executable:
            return []
        from pytest_plannerbench.running.code_files import follow

        return follow(self.planner, self.launcher()).files

    def output_rules(self) -> OutputRules:
        return rules_of(self.preset)


def rules_of(preset: Preset) -> OutputRules:
    """What a preset says about its planner's output."""
    return OutputRules(preset.exit_codes, preset.messages, preset.patterns, preset.milliseconds)
