"""How many pairs go into a job, and what it asks of Slurm."""

import math
import re
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.experiment.details import Settings, SlurmSettings

# The headroom is given once a job. Each pair after the first adds this much, for its start and its validation.
_SECONDS_BETWEEN_PAIRS = 5
_REPORT_MINUTES = 30
_REPORT_MEMORY_MB = 2048


class Resources(NamedTuple):
    minutes: int
    memory_mb: int
    cpus: int

    @property
    def time(self) -> str:
        hours, minutes = divmod(self.minutes, 60)
        return f"{hours // 24}-{hours % 24:02}:{minutes:02}:00" if hours >= 24 else f"{hours:02}:{minutes:02}:00"


def pairs_per_job(counts: Collection[int], settings: Settings) -> int:
    """The fewest with which the planners' runs, whose numbers these are, and the report job fit into the queue."""
    slurm, most = settings.slurm, max(counts, default=1)
    sizes = range(min(slurm.pairs_per_job, most), most + 1)
    size = next((size for size in sizes if sum(math.ceil(count / size) for count in counts) < slurm.max_jobs), None)
    if size is None:
        raise UserError(
            f"cfgs.slurm.max-jobs: {slurm.max_jobs} is too few for {len(counts)} planners and the report. "
            f"Raise it to {len(counts) + 1} or more."
        )
    needed = job_resources(size, settings)
    if counts and slurm.max_time and needed.minutes * 60 > slurm.max_time:
        if size == 1:
            mend = "Lower timelimit or slurm-time-headroom"
        elif size <= slurm.pairs_per_job:
            mend = "Lower pairs-per-job"
        else:
            mend = "Raise max-jobs, or select fewer tasks"
        raise UserError(
            f"cfgs.slurm.max-time: a job of {size} pair(s) needs {needed.time}, which is longer. "
            f"{mend}, or choose a partition that allows more."
        )
    return size


def job_resources(pairs: int, settings: Settings) -> Resources:
    """Pairs run one after another, so their times add up and their memory does not."""
    seconds = pairs * settings.limits.wall_seconds + (pairs - 1) * _SECONDS_BETWEEN_PAIRS + settings.slurm_time_headroom
    memory_mb = settings.memorylimit + settings.slurm_memory_headroom
    return Resources(math.ceil(seconds / 60), memory_mb, settings.slurm.cpus_per_task)


def report_resources(slurm: SlurmSettings) -> Resources:
    minutes = min(_REPORT_MINUTES, max(1, int(slurm.max_time // 60))) if slurm.max_time else _REPORT_MINUTES
    return Resources(minutes, _REPORT_MEMORY_MB, 1)


def directives(name: str, needs: Resources, slurm: SlurmSettings, logs_dir: Path, elements: int = 0) -> list[str]:
    """The `#SBATCH` lines of a job or, with `elements`, of an array. The user's own come last, and so prevail."""
    throttle = f"%{slurm.max_parallel_jobs}" if slurm.max_parallel_jobs else ""
    options = {
        "job-name": name,
        "output": f"{str(logs_dir).replace('%', '%%')}/{name}_{'%A_%a' if elements else '%j'}.out",
        # A requeued job would otherwise erase the log of its first attempt.
        "open-mode": "append",
        "cpus-per-task": str(needs.cpus),
        "mem": f"{needs.memory_mb}M",
        "time": needs.time,
        "array": elements and f"0-{elements - 1}{throttle}",
        "partition": slurm.partition,
        "account": slurm.account,
        "qos": slurm.qos,
    }
    own = [f"--{option}={_quoted(value.strip())}" for option, value in options.items() if value]
    extra = (line.strip().removeprefix("#SBATCH").strip() for line in "\n".join(slurm.extra_directives).splitlines())
    return [f"#SBATCH {directive}" for directive in (*own, *extra) if directive]


def _quoted(value: str) -> str:
    """By the rules of sbatch, which reads these lines itself, without a shell."""
    if "\\" in value or "\n" in value or "\r" in value:
        raise UserError(f"{value!r}: Slurm takes no backslash or line break in a path or a name. Choose another.")
    return value if re.fullmatch(r"[\w%+,./:@=-]+", value) else '"' + value.replace('"', '\\"') + '"'
