"""How many pairs go into a job, and what it asks of Slurm."""

import math
import re
import shlex
import subprocess
from collections.abc import Collection
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.experiment.details import Settings, SlurmSettings

# The headroom is given once a job. Each pair after the first adds this much, for its start and its validation.
_SECONDS_BETWEEN_PAIRS = 5
_REPORT_MINUTES = 30
_REPORT_MEMORY_MB = 2048
# --mem, --mem-per-cpu and --mem-per-gpu exclude each other.
_MEMORY_OPTION = re.compile(r"--mem(-per-\w+)?(=|$)")


class Resources(NamedTuple):
    """What one job asks for."""

    minutes: int
    memory_mb: int
    cpus: int

    @property
    def time(self) -> str:
        """The minutes as `--time` takes them."""
        hours, minutes = divmod(self.minutes, 60)
        days, hours = divmod(hours, 24)
        clock = f"{hours:02}:{minutes:02}:00"
        return f"{days}-{clock}" if days else clock


def pairs_per_job(counts: Collection[int], settings: Settings) -> int:
    """The fewest pairs a job with which the sweep and its report job fit the queue. `counts` has each planner's."""
    slurm = settings.slurm
    size = _least_size(counts, slurm)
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


def _least_size(counts: Collection[int], slurm: SlurmSettings) -> int:
    most = max(counts, default=1)
    for size in range(min(slurm.pairs_per_job, most), most + 1):
        jobs = sum(math.ceil(count / size) for count in counts)
        if jobs < slurm.max_jobs:
            return size
    raise UserError(
        f"cfgs.slurm.max-jobs: {slurm.max_jobs} is too few for {len(counts)} planners and the report. "
        f"Raise it to {len(counts) + 1} or more."
    )


def job_resources(pairs: int, settings: Settings) -> Resources:
    """What a job of this many pairs needs. They run in turn, so their times add up and their memory does not."""
    seconds = pairs * settings.limits.wall_seconds + (pairs - 1) * _SECONDS_BETWEEN_PAIRS + settings.slurm_time_headroom
    memory_mb = settings.memorylimit + settings.slurm_memory_headroom
    cpus = max(settings.slurm.cpus_per_task, settings.cores or 1)
    return Resources(math.ceil(seconds / 60), memory_mb, cpus)


def report_resources(slurm: SlurmSettings) -> Resources:
    """What the job that builds the report needs."""
    minutes = _REPORT_MINUTES
    if slurm.max_time:
        minutes = min(minutes, max(1, int(slurm.max_time // 60)))
    return Resources(minutes, _REPORT_MEMORY_MB, 1)


def directives(name: str, needs: Resources, slurm: SlurmSettings, logs_dir: Path, elements: int = 0) -> list[str]:
    """The `#SBATCH` lines of a job or, with `elements`, of an array. The user's own come last, and so prevail."""
    throttle = f"%{slurm.max_parallel_jobs}" if slurm.max_parallel_jobs else ""
    job_id = "%A_%a" if elements else "%j"
    options = {
        "job-name": name,
        "output": f"{str(logs_dir).replace('%', '%%')}/{name}_{job_id}.out",
        # A requeued job would otherwise erase the log of its first attempt.
        "open-mode": "append",
        "cpus-per-task": str(needs.cpus),
        "mem": None if memory_directive(slurm) else f"{needs.memory_mb}M",
        "time": needs.time,
        "array": f"0-{elements - 1}{throttle}" if elements else None,
        "partition": slurm.partition,
        "account": slurm.account,
        "qos": slurm.qos,
    }
    own = [f"--{option}={_quoted(value.strip())}" for option, value in options.items() if value]
    return [f"#SBATCH {directive}" for directive in own + _extra_directives(slurm)]


def _quoted(value: str) -> str:
    """The value as sbatch takes it, which reads these lines itself, without a shell."""
    if "\\" in value or "\n" in value or "\r" in value:
        raise UserError(f"{value!r}: Slurm takes no backslash or line break in a path or a name. Choose another.")
    if re.fullmatch(r"[\w%+,./:@=-]+", value):
        return value
    return '"' + value.replace('"', '\\"') + '"'


def memory_directive(slurm: SlurmSettings) -> str | None:
    """The user's own line that asks for memory, if there is one. It takes the place of ours."""
    for line in _extra_directives(slurm):
        if any(_MEMORY_OPTION.match(word) for word in shlex.split(line, comments=True)):
            return line
    return None


def _extra_directives(slurm: SlurmSettings) -> list[str]:
    """The lines of `extra-directives`, without `#SBATCH`. Empty lines and comments are left out."""
    lines = "\n".join(slurm.extra_directives).splitlines()
    bare = [line.strip().removeprefix("#SBATCH").strip() for line in lines]
    return [line for line in bare if line and not line.startswith("#")]


def check_site_lines(slurm: SlurmSettings) -> None:
    """Refuse an extra directive that is no option, and setup lines that bash cannot parse."""
    for line in _extra_directives(slurm):
        if not _is_options(line):
            raise UserError(
                f"cfgs.slurm.extra-directives: '{line}' is no option of sbatch. Write one as in --constraint=skylake, "
                "with quotes around a value that has spaces. A shell line belongs in cfgs.slurm.setup."
            )
    if slurm.setup:
        parsed = subprocess.run(["bash", "-n"], input="\n".join(slurm.setup), capture_output=True, text=True)
        if parsed.returncode:
            fault = parsed.stderr.partition("\n")[0].removeprefix("bash: ")
            raise UserError(f"cfgs.slurm.setup: bash cannot read it ({fault}). Mend that line.")


def _is_options(line: str) -> bool:
    """Whether the line begins with an option, and each further word is an option or the value of one."""
    try:
        words = shlex.split(line, comments=True)
    except ValueError:  # a quote is not closed
        return False
    for before, word in pairwise(["", *words]):
        takes_value = before.startswith("-") and "=" not in before
        if not takes_value and not re.match(r"--?[A-Za-z]", word):
            return False
    return True
