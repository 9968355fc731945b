"""A planner that is an engine of Unified Planning."""

import os
from collections.abc import Mapping
from typing import Any

from msgspec.structs import replace

from pytest_plannerbench.experiment.details import Limits
from pytest_plannerbench.results.record import Cause, Claim, EngineWords
from pytest_plannerbench.results.result import Result
from pytest_plannerbench.results.status import Status
from pytest_plannerbench.running import packages
from pytest_plannerbench.running.backends.base import PLAN_NUMBER, Backend, Limit, limits_named_in
from pytest_plannerbench.running.backends.preset import preset_values, rules_of
from pytest_plannerbench.running.helper_pool import helper_pool
from pytest_plannerbench.running.helper_process import HelperProcess
from pytest_plannerbench.running.preset import Preset, load_preset, preset_names
from pytest_plannerbench.running.program import MissingPlanner, fill, find_java, planner_env, python_path, source_files
from pytest_plannerbench.running.reading.claims import OutputRules, read_claim
from pytest_plannerbench.running.supervisor.protocol import Job

# Only what an engine returns is its plan, not a file named `plan` that it drops in its folder.
_RETURNED_PLAN = "returned-plan"
# What Unified Planning holds beside an engine.
_OVERHEAD_MB = 160
_STATUSES = {
    "SOLVED_SATISFICING": Status.SOLVED,
    "SOLVED_OPTIMALLY": Status.SOLVED,
    "UNSOLVABLE_PROVEN": Status.UNSOLVABLE,
    "UNSOLVABLE_INCOMPLETELY": Status.EXHAUSTED,
    "TIMEOUT": Status.TIMEOUT,
    "MEMOUT": Status.MEMOUT,
    "UNSUPPORTED_PROBLEM": Status.UNSUPPORTED,
}


class EngineBackend(Backend):
    """Runs the planner file's `up-planner-name`, in a process forked from one that has imported Unified Planning."""

    def request(self) -> dict[str, Any]:
        """What the adapter is asked. Without a task, it only looks for the engine."""
        planner = self.planner
        wrapped = self._wrapped_preset()
        return {
            "name": planner.engine,
            "modules": list(planner.modules),
            "class": planner.engine_class,
            "params": planner.params,
            "ignore-kind": planner.ignore_kind,
            "module-folders": self._module_folders(),
            "numbered-plans": bool(wrapped and wrapped.numbered_plans),
        }

    def check(self) -> None:
        from pytest_plannerbench.running.backends.engine_check import ask_adapter

        missing = ask_adapter(self, self.request()).missing
        if missing:
            raise MissingPlanner(self.planner, missing)
        package = packages.package_of(self.planner.engine_name)
        if package and package.needs_java and not self.planner.engine_class:
            find_java(self.planner)

    def check_files(self) -> None:
        named = self._named_modules()
        known = None if named else packages.package_of(self.planner.engine_name)
        for module in known.modules if known else named:
            if not self._path_of(module):
                mend = f"Run `{packages.install_command(known)}`." if known else "Install it."
                raise MissingPlanner(self.planner, f"there is no module {module} here. {mend}")

    def brings_own_program(self) -> bool:
        return bool(self.planner.engine_class)

    def supervisor(self, seed: int = 1) -> HelperProcess:
        """An engine is forked from it, so it must have been started with the run's hash seed."""
        env = planner_env(self.planner, {**self.planner.places, "seed": str(seed)})
        return helper_pool().engine_supervisor(env)

    def values(self, limits: Limits, seed: int) -> dict[str, str]:
        return super().values(limits, seed) | preset_values(limits, _OVERHEAD_MB)

    def memory_beside_java(self) -> int:
        return _OVERHEAD_MB

    def complete(self, job: Job, values: Mapping[str, str], work_dir: str) -> Job:
        task = {
            "domain": values["domain"],
            "problem": values["problem"],
            "plan": os.path.join(work_dir, _RETURNED_PLAN),
            "seconds": job.wall_seconds,
            "driver-options": [fill(option, values) for option in self._implied_options()],
        }
        return job._replace(engine=self.request() | task, plan_names=_RETURNED_PLAN + PLAN_NUMBER)

    def program_files(self) -> list[str]:
        # A version does not describe a checkout, nor an install from git.
        return [file for path in self._module_paths().values() for file in source_files(path)]

    def versions(self) -> dict[str, str]:
        installed = [module for module, path in self._module_paths().items() if packages.is_installed_copy(path)]
        return packages.versions_behind(["unified_planning", *installed])

    def told_limits(self) -> set[Limit]:
        """Every engine gets the time limit, as its `timeout`."""
        return {"time", *limits_named_in([*self._implied_options(), *self.planner.env.values()])}

    def output_rules(self) -> OutputRules:
        """Those of the program that it wraps, whose output reads the same. Its exit code does not reach us."""
        wrapped = self._wrapped_preset()
        if wrapped is None:
            return OutputRules()
        return replace(rules_of(wrapped, wrapped.engine_options(self.planner.params)), exit_codes={})

    def warnings(self) -> Mapping[str, str]:
        wrapped = self._wrapped_preset()
        return wrapped.warnings if wrapped else {}

    def read_claim(self, result: Result, output: str) -> Claim:
        words = (result.record and result.record.engine) or EngineWords()
        text = "\n".join([output, *words.messages]) if words.messages else output
        claim = read_claim(self.planner, self.output_rules(), result, text, _engine_claim(result, words))
        if claim.status is Status.ERROR and words.declined:
            declined = f'it had declined this task for {words.declined}, and "ignore-kind" made it try'
            return replace(claim, detail=f"{claim.detail} ({declined})")
        return claim

    def _implied_options(self) -> list[str]:
        """What the wrapped program needs beside the options that the parameters stand for, as a portfolio's limits."""
        wrapped = self._wrapped_preset()
        if wrapped is None or not wrapped.engine_params:
            return []
        return wrapped.implied_by(wrapped.engine_options(self.planner.params))

    def _wrapped_preset(self) -> Preset | None:
        if self.planner.engine_class:
            return None
        for name in preset_names():
            if f"{self.planner.engine}-".startswith(f"{name}-") and load_preset(name).has_engine:
                return load_preset(name)
        return None

    def _named_modules(self) -> list[str]:
        modules = list(self.planner.modules)
        if self.planner.engine_class:
            modules.append(self.planner.engine_class.partition(":")[0])
        return modules

    def _module_paths(self) -> dict[str, str]:
        """By name, the folder or file of each top-level module that the engine may consist of."""
        modules = self._named_modules()
        if not modules:
            known = packages.package_of(self.planner.engine_name)
            if known:
                modules = list(known.modules)
            else:
                modules = packages.plugin_modules() + packages.modules_named_by(self.planner.engine_name)
        tops = [module.partition(".")[0] for module in modules]
        paths = {top: self._path_of(top) for top in tops}
        return {top: path for top, path in paths.items() if path}

    def _path_of(self, module: str) -> str | None:
        return packages.module_path(module, python_path(self.planner), self._module_folders())

    def _module_folders(self) -> list[str]:
        """Where its module is looked for last: beside the planner file, and in the experiment."""
        return [self.planner.config_dir, os.path.dirname(self.planner.config_dir)]


def _engine_claim(result: Result, words: EngineWords) -> Claim | None:
    if words.missing:
        return Claim(Status.ERROR, words.missing, Cause.ENGINE)
    if words.unsupported:
        return Claim(Status.UNSUPPORTED, words.unsupported, Cause.ENGINE)
    if result.error:
        status = Status.UNSUPPORTED if result.error.type == "UPUnsupportedProblemTypeError" else Status.ERROR
        return Claim(status, f"the engine raised {result.error.type}: {result.error.message}", Cause.ENGINE)
    reported = result.metrics.up_status
    if reported:
        return Claim(_STATUSES.get(reported, Status.ERROR), f"the engine reported {reported}", Cause.ENGINE)
    return None
