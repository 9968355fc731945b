"""A sandbox's jobs in Slurm's queue.

Slurm reuses job ids, and a copied sandbox has the ids of the original. So a job counts as the sandbox's only if the
script that Slurm names for it lies there.
"""

import os
import subprocess
import time
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from pytest_plannerbench.cluster.frozen import RunName, runs_of_job
from pytest_plannerbench.cluster.submissions import Submission, read_submissions, slurm_dir
from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.results.sandbox import Sandbox

REPORT_SCRIPT = "report.sbatch"

# The id of the job or of its array, its state, why it waits, and its script.
_FORMAT = "%F\t%T\t%r\t%o"
_ANSWER_SECONDS = 60
# Slurm gives a cancelled job 30 s to end by default.
_LEAVING_SECONDS = 40


class SlurmError(UserError):
    """Slurm could not be asked, or has refused."""


class QueuedJob(NamedTuple):
    """A job, or one element of an array, that has not ended."""

    # Elements have the id of their array.
    id: str
    cluster: str
    state: str
    # Slurm's word for why it waits, such as "Priority".
    reason: str
    # The file name of its script.
    script: str

    @property
    def waits(self) -> bool:
        return self.state == "PENDING"


def has_used_slurm(sandbox: Sandbox) -> bool:
    """Whether anything says that the sandbox may have jobs. One that was submitted by hand has at least a log."""
    return bool(read_submissions(sandbox)) or any(slurm_dir(sandbox).glob("logs/*.out"))


def queued_jobs(sandbox: Sandbox) -> list[QueuedJob]:
    """Ask Slurm for the sandbox's jobs."""
    submissions = read_submissions(sandbox)
    users = {str(os.getuid())} | {each.user for each in submissions if each.user}
    clusters = {""} | {each.cluster for each in submissions}
    real_folder = cache(os.path.realpath)
    own_folder = real_folder(slurm_dir(sandbox))
    command = ["squeue", "--noheader", "--all", "--array", f"--user={','.join(sorted(users))}", f"--format={_FORMAT}"]
    jobs = []
    for cluster in sorted(clusters):
        for line in _ask(command, cluster).splitlines():
            fields = line.split("\t", 3)
            if len(fields) < 4:
                continue  # a site's greeting, or the name of the cluster
            job_id, state, reason, path = fields
            folder, script = os.path.split(path)
            if os.path.isabs(folder) and Path(real_folder(folder)).is_relative_to(own_folder):
                jobs.append(QueuedJob(job_id, cluster, state, reason, script))
    # A cluster that was named may be the local one too.
    named = {(job.id, job.script) for job in jobs if job.cluster}
    return [job for job in jobs if job.cluster or (job.id, job.script) not in named]


def _ask(command: Sequence[str], cluster: str) -> str:
    """Run one of Slurm's commands, and return its output."""
    program, *arguments = command
    if cluster:
        arguments.insert(0, f"--clusters={cluster}")
    # These variables are filters, which would hide jobs.
    env = {name: value for name, value in os.environ.items() if not name.startswith(("SQUEUE_", "SCANCEL_"))}
    try:
        done = subprocess.run([program, *arguments], env=env, capture_output=True, timeout=_ANSWER_SECONDS)
    except FileNotFoundError as error:
        raise SlurmError(f"there is no {program} here. Use a login node of the cluster.") from error
    except subprocess.TimeoutExpired as error:
        raise SlurmError(f"{program} gave no answer in {_ANSWER_SECONDS} s. Try again later.") from error
    if done.returncode:
        last_words = os.fsdecode(done.stderr).strip().rpartition("\n")[2]
        raise SlurmError(f"{program} failed ({last_words}). Try again when Slurm answers.")
    return os.fsdecode(done.stdout)


def runs_in_queue(sandbox: Sandbox, runs: set[RunName]) -> tuple[set[RunName], list[str]]:
    """Those of the runs that a queued job has too, and the ids of such jobs. An array has its runs until it ends."""
    submissions = read_submissions(sandbox)
    shared = {job: runs & runs_of_job(sandbox, job) for job in {each.job for each in submissions if each.job}}
    if not any(shared.values()):
        return set(), []
    by_id = {(each.id, each.script): each for each in submissions}
    # A job whose id was not kept is taken to be the latest submission of its script.
    by_script = {each.script: each for each in submissions}
    frozen_jobs = set()
    ids = []
    for job in queued_jobs(sandbox):
        submission: Submission | None = by_id.get((job.id, job.script)) or by_script.get(job.script)
        if submission and shared.get(submission.job):
            frozen_jobs.add(submission.job)
            ids.append(job.id)
    queued = {run for name in frozen_jobs for run in shared[name]}
    return queued, _in_order(ids)


def cancel_jobs(sandbox: Sandbox) -> tuple[list[str], int]:
    """Cancel the sandbox's jobs, and wait for them to end. Returns their ids, and how many are still ending."""
    jobs = queued_jobs(sandbox)
    # The report job goes first, since the end of the others would start it.
    _cancel([job for job in jobs if job.script == REPORT_SCRIPT])
    _cancel([job for job in jobs if job.script != REPORT_SCRIPT])
    deadline = time.monotonic() + _LEAVING_SECONDS
    left = jobs
    while left and time.monotonic() < deadline:
        time.sleep(1)
        left = queued_jobs(sandbox)
    return _in_order(job.id for job in jobs), len(left)


def _cancel(jobs: list[QueuedJob]) -> None:
    for cluster in {job.cluster for job in jobs}:
        ids = _in_order(job.id for job in jobs if job.cluster == cluster)
        # With --quiet, a job that has just ended is no error.
        _ask(["scancel", "--quiet", *ids], cluster)


def _in_order(ids: Iterable[str]) -> list[str]:
    return sorted(set(ids), key=lambda job_id: (len(job_id), job_id))
