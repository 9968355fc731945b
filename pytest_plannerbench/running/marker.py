"""What is known of a run before it starts."""

import os
import sys
import time
from functools import cache

import msgspec

from pytest_plannerbench.experiment.details import Settings
from pytest_plannerbench.experiment.pair import Pair
from pytest_plannerbench.experiment.planner import Planner
from pytest_plannerbench.results.result import FORMAT_VERSION, Fingerprint, PlannerInfo, Result, RunInfo, TaskInfo
from pytest_plannerbench.results.sandbox import PairFiles
from pytest_plannerbench.results.status import Status
from pytest_plannerbench.running.fingerprint import planner_versions
from pytest_plannerbench.running.host import cpu_model
from pytest_plannerbench.running.packages import version_of
from pytest_plannerbench.running.supervisor.protocol import RunPaths


def killed_result(
    pair: Pair, settings: Settings, fingerprint: Fingerprint, files: PairFiles, paths: RunPaths
) -> Result:
    """The pair's result if nothing more is ever heard of it."""
    task, planner, machine = pair.task, pair.planner, os.uname()
    return Result(
        format_version=FORMAT_VERSION,
        status=Status.KILLED,
        reason="the session was stopped while this pair ran",
        task=TaskInfo(**{name: getattr(task, name) for name in TaskInfo.__struct_fields__}),
        planner=PlannerInfo(planner.tag, planner.engine_name, planner.params, planner.config_file, planner.optimal),
        limits=settings.limits,
        run=RunInfo(
            host=machine.nodename,
            pid=os.getpid(),
            started=time.time(),
            slurm_job_id=os.environ.get("SLURM_JOB_ID"),
            slurm_array_task_id=os.environ.get("SLURM_ARRAY_TASK_ID"),
            python=sys.version.split()[0],
            work_dir=paths.work_dir,
            repetition=pair.repetition,
            cpu_model=cpu_model(),
            system=f"{machine.sysname} {machine.release} {machine.machine}",
            versions=_versions(msgspec.json.encode(planner)),
            log_file=files.log.removeprefix(files.root + os.sep),
        ),
        fingerprint=fingerprint,
    )


@cache
def _versions(encoded_planner: bytes) -> dict[str, str]:
    own = {"pytest-plannerbench": version_of("pytest-plannerbench") or "unknown"}
    return own | planner_versions(msgspec.json.decode(encoded_planner, type=Planner))
