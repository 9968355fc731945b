"""What is known of a run before it starts."""

import os
import sys
import time
from functools import lru_cache

from pytest_plannerbench.experiment.pair import Pair
from pytest_plannerbench.results.result import (
    FORMAT_VERSION,
    Fingerprint,
    PlannerInfo,
    Result,
    RunInfo,
    task_info,
)
from pytest_plannerbench.results.sandbox import PairFiles
from pytest_plannerbench.results.status import Status
from pytest_plannerbench.results.unfinished import pid_namespace
from pytest_plannerbench.running.host import cpu_model
from pytest_plannerbench.running.packages import version_of
from pytest_plannerbench.running.reading.reading import Reading
from pytest_plannerbench.running.supervisor.protocol import RunPaths


def killed_result(
    pair: Pair, reading: Reading, fingerprint: Fingerprint, files: PairFiles, paths: RunPaths, cpus: tuple[int, ...]
) -> Result:
    """The pair's result if nothing more is ever heard of it."""
    task, planner, machine = pair.task, pair.planner, os.uname()
    return Result(
        format_version=FORMAT_VERSION,
        status=Status.KILLED,
        reason="the session was stopped while this pair ran",
        task=task_info(task),
        planner=PlannerInfo(
            tag=planner.tag,
            engine=planner.engine_name,
            params=planner.params,
            config_file=planner.config_file,
            optimal=planner.optimal,
            commit=planner.source.commit if planner.source else None,
            matrix=planner.matrix,
        ),
        limits=reading.settings.limits,
        run=RunInfo(
            host=machine.nodename,
            pid=os.getpid(),
            pid_namespace=pid_namespace(),
            started=time.time(),
            slurm_job_id=os.environ.get("SLURM_JOB_ID"),
            slurm_array_task_id=os.environ.get("SLURM_ARRAY_TASK_ID"),
            python=sys.version.split()[0],
            work_dir=paths.work_dir,
            repetition=pair.repetition,
            cpu_model=cpu_model(),
            system=f"{machine.sysname} {machine.release} {machine.machine}",
            cpus=cpus,
            versions=_versions(reading),
            log_file=files.log.removeprefix(files.root + os.sep),
        ),
        fingerprint=fingerprint,
    )


@lru_cache(maxsize=256)
def _versions(reading: Reading) -> dict[str, str]:
    own = {"pytest-plannerbench": version_of("pytest-plannerbench") or "unknown"}
    return own | reading.backend.versions()
