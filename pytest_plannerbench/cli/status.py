"""Show how many runs of a sweep are done, running, failed and remaining, its Slurm jobs, and the time left.

Failed is INVALID, ERROR or KILLED. A timeout is done. Nothing is written.
"""

import argparse

import msgspec

from pytest_plannerbench.cluster.progress import STATES, Progress, Queue, read_progress
from pytest_plannerbench.common.listing import first_few
from pytest_plannerbench.common.tables import as_text, plain_table
from pytest_plannerbench.experiment.loading import load_experiment, sandbox_folder
from pytest_plannerbench.results.sandbox import Sandbox

EXAMPLE = "plannerbench status --exp-dir experiment"

# The commonest of Slurm's reasons, from the manual of squeue.
_REASONS = {
    "Priority": "other jobs come first",
    "Resources": "no node is free",
    "Dependency": "other jobs must end first",
    "JobArrayTaskLimit": "max-parallel-jobs is reached",
    "JobHeldUser": "held until `scontrol release`",
    "JobHeldAdmin": "held by an administrator",
    "PartitionTimeLimit": "the job is longer than the partition allows, so set max-time",
    "None": "Slurm has not looked yet",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_sandbox_arguments(parser, "count against this experiment as it is today")
    parser.add_argument("--json", action="store_true", help="print the same as one JSON object")


def add_sandbox_arguments(parser: argparse.ArgumentParser, exp_dir_help: str) -> None:
    """Add the flags that `named_sandbox` reads."""
    parser.add_argument("--sandbox-dir", metavar="DIR", help="default: the experiment's, or else ./sandbox")
    parser.add_argument("--exp-dir", "--exp-details-dir", metavar="DIR", help=exp_dir_help)


def named_sandbox(options: argparse.Namespace) -> Sandbox:
    return Sandbox(sandbox_folder(options.sandbox_dir, options.exp_dir))


def run(options: argparse.Namespace) -> int:
    experiment = load_experiment(options.exp_dir) if options.exp_dir else None
    progress = read_progress(named_sandbox(options), experiment)
    if options.json:
        print(msgspec.json.format(msgspec.json.encode(progress)).decode())
    else:
        print(_as_text(progress))
    return 0


def _as_text(progress: Progress) -> str:
    rows = [[tag, *counts.values()] for tag, counts in progress.planners.items()]
    rows.append(["all", *progress.total.values()])
    lines = [as_text(plain_table(["planner", *STATES, "total"], rows)), ""]
    if progress.failures:
        counts = ", ".join(f"{count} {status}" for status, count in progress.failures.items())
        mend = " --skip-existing runs the KILLED ones again." if "KILLED" in progress.failures else ""
        lines.append(f"Failed: {counts}.{mend}")
    if progress.queue:
        lines += _queue_lines(progress.queue)
    lines += [f"note: {note}" for note in progress.notes]
    lines.append(_estimate(progress))
    return "\n".join(lines)


def _queue_lines(queue: Queue) -> list[str]:
    if not queue.jobs:
        return ["Slurm: no job of this sandbox is in the queue."]
    lines = [f"Slurm: {queue.running} running and {queue.pending} pending, in job(s) {first_few(queue.jobs, 10)}."]
    for reason, count in queue.reasons.items():
        meaning = f" ({_REASONS[reason]})" if reason in _REASONS else ""
        lines.append(f"  {count} pending for {reason}{meaning}")
    return lines


def _estimate(progress: Progress) -> str:
    is_queued = bool(progress.queue and progress.queue.jobs)
    if progress.ended:
        return "Time left: every run has a result." if is_queued else "Time left: none. The sweep has ended."
    if progress.work_seconds is None:
        return "Time left: unknown until more runs have finished."
    if progress.seconds_left is not None:
        return f"Time left: about {_duration(progress.seconds_left)}, at {progress.at_a_time} run(s) at a time."
    state = "The jobs wait in the queue." if is_queued else "Nothing is running now."
    return f"Time left: about {_duration(progress.work_seconds)}, one run at a time. {state}"


def _duration(seconds: float) -> str:
    for unit, size in (("days", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:.0f} {unit}"
    return f"{max(seconds, 1):.0f} s"
