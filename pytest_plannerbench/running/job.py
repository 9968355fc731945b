"""What the supervisor is asked to run for a pair."""

import os

from msgspec.structs import replace

from pytest_plannerbench.common.files import MB
from pytest_plannerbench.experiment.details import Limits
from pytest_plannerbench.experiment.pair import Pair
from pytest_plannerbench.running.backends.base import Backend
from pytest_plannerbench.running.program import java_options, planner_env
from pytest_plannerbench.running.run_paths import task_file_for_planner
from pytest_plannerbench.running.supervisor.protocol import Job, RunPaths
from pytest_plannerbench.running.task_guard import TaskText


def make_job(backend: Backend, pair: Pair, limits: Limits, paths: RunPaths, text: TaskText) -> Job:
    """The job for one run, whose folders must exist."""
    planner = pair.planner
    form = backend.task_form()
    values = backend.values(limits, pair.repetition)
    values["plan"] = "plan" if form.short_paths else os.path.join(paths.work_dir, "plan")
    if text.domain.path == text.problem.path or any(file.content.lower().count(b"define") > 1 for file in text):
        text = _separated(pair, paths)
    for role, file in (("domain", text.domain), ("problem", text.problem)):
        # As pyperplan does with `{problem}.soln`, which every run of the task would otherwise share.
        writes_beside = any(f"{{{role}}}" in pattern for pattern in backend.plan_files())
        local = os.path.join(paths.work_dir, f"{role}.pddl")
        values[role] = task_file_for_planner(file.path, file.content, local, form, private=writes_beside)
    env = planner_env(planner, values)
    for name, folder in (("TMPDIR", paths.temp_dir), ("PWD", paths.work_dir)):
        if name not in planner.env:
            env[name] = folder
    java = java_options(limits, backend.memory_beside_java())
    env["JAVA_TOOL_OPTIONS"] = f"{java} {env.get('JAVA_TOOL_OPTIONS', '')}".strip()
    job = Job(
        argv=None,
        engine=None,
        env=env,
        wall_seconds=limits.wall_seconds,
        cpu_seconds=limits.time_seconds if limits.clock == "cpu" else 0,
        memory_bytes=limits.memory_mb * MB,
    )
    return backend.complete(job, values, paths.work_dir)


def _separated(pair: Pair, paths: RunPaths) -> TaskText:
    """A domain and its problem that share a file, as two files, which is all that most planners can read."""
    from pytest_plannerbench.experiment.discovery import separate_files

    domain, problem = separate_files(pair.task.domain_file, pair.task.problem_file, paths.temp_dir)
    return TaskText.of(replace(pair.task, domain_file=domain, problem_file=problem))
