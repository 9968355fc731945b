"""What the supervisor is asked to run for a pair."""

import glob
import os
from typing import Any

from pytest_plannerbench.common.files import MB
from pytest_plannerbench.experiment.details import Limits
from pytest_plannerbench.experiment.pair import Pair
from pytest_plannerbench.experiment.planner import Planner
from pytest_plannerbench.running.preset import load_preset, preset_behind
from pytest_plannerbench.running.program import (
    command_line,
    fill,
    java_options,
    module_folders,
    planner_env,
    run_values,
)
from pytest_plannerbench.running.run_paths import task_file_for_planner
from pytest_plannerbench.running.supervisor.protocol import Job, RunPaths

_NUMBER = r"(\.\d+)?"
# Only what an engine returns is its plan, not a file named `plan` that it drops in its folder.
_ENGINE_PLAN = "returned-plan"


def make_job(pair: Pair, limits: Limits, paths: RunPaths) -> Job:
    """The lease's folders must exist."""
    planner = pair.planner
    preset = load_preset(planner.preset) if planner.preset else None
    values = run_values(planner, limits, pair.repetition)
    values["plan"] = "plan" if preset and preset.short_paths else os.path.join(paths.work_dir, "plan")
    for role, path in (("domain", pair.task.domain_file), ("problem", pair.task.problem_file)):
        # As pyperplan does with `{problem}.soln`, which every run of the task would otherwise share.
        writes_beside = any(f"{{{role}}}" in pattern for pattern in planner.plan_files)
        values[role] = task_file_for_planner(path, paths.work_dir, f"{role}.pddl", preset, private=writes_beside)
    env = {"TMPDIR": paths.temp_dir, "PWD": paths.work_dir}
    env = planner_env(planner, values) | {name: value for name, value in env.items() if name not in planner.env}
    env["JAVA_TOOL_OPTIONS"] = f"{java_options(planner, limits)} {env.get('JAVA_TOOL_OPTIONS', '')}".strip()
    job = Job(
        argv=None,
        engine=None,
        env=env,
        wall_seconds=limits.wall_seconds,
        cpu_seconds=limits.time_seconds if limits.clock == "cpu" else 0,
        memory_bytes=limits.memory_mb * MB,
    )
    if planner.engine:
        plan = os.path.join(paths.work_dir, _ENGINE_PLAN)
        task = {"domain": values["domain"], "problem": values["problem"], "plan": plan, "seconds": limits.wall_seconds}
        return job._replace(engine=engine_request(planner) | task, plan_names=_ENGINE_PLAN + _NUMBER)
    program, arguments = command_line(planner)
    job = job._replace(argv=program + [fill(argument, values) for argument in arguments])
    if planner.plan_from == "stdout":
        return job._replace(capture_stdout=True)
    # Globs start from the working directory, whose own name must not be read as a pattern.
    local = {"plan": "plan", "domain": "domain.pddl", "problem": "problem.pddl"}
    literal = {name: glob.escape(value) for name, value in (values | local).items()}
    globs = [fill(pattern, literal) for pattern in planner.plan_files or (preset.plan_files if preset else ())]
    return job._replace(plan_globs=tuple(globs), plan_names="" if globs else "plan" + _NUMBER)


def engine_request(planner: Planner) -> dict[str, Any]:
    """Without a task, the adapter only looks for the engine."""
    wrapped = preset_behind(planner)
    return {
        "name": planner.engine,
        "modules": list(planner.modules),
        "class": planner.engine_class,
        "params": planner.params,
        "ignore-kind": planner.ignore_kind,
        "module-folders": module_folders(planner),
        "numbered-plans": bool(wrapped and wrapped.numbered_plans),
    }
