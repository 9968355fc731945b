"""The keys of `exp-details.json`."""

from typing import Annotated, Literal

import msgspec

from pytest_plannerbench.experiment.patterns import Pattern
from pytest_plannerbench.experiment.task import Track
from pytest_plannerbench.experiment.tolerances import Tolerances
from pytest_plannerbench.experiment.units import Megabytes, MemoryLimit, Seconds, TimeLimit

Clock = Literal["wall", "cpu"]
_Count = Annotated[int, msgspec.Meta(ge=1)]


class Limits(msgspec.Struct, frozen=True, rename="kebab", gc=False):
    """What one run may use. Zero means no limit."""

    time_seconds: float
    memory_mb: int
    clock: Clock = "wall"

    @property
    def wall_seconds(self) -> float:
        """The limit on the wall clock. One stands behind a CPU limit too, which never stops a planner that waits."""
        return 2 * self.time_seconds + 5 if self.clock == "cpu" and self.time_seconds else self.time_seconds

    def __str__(self) -> str:
        return f"{self.time_seconds:.12g} s ({self.clock}) and {self.memory_mb} MB"


class SlurmSettings(msgspec.Struct, frozen=True, rename="kebab"):
    """The `cfgs.slurm` section."""

    cpus_per_task: _Count = 1
    partition: str | None = None
    account: str | None = None
    qos: str | None = None
    max_parallel_jobs: Annotated[int, msgspec.Meta(ge=0)] = 50
    max_array_size: _Count = 1000
    # How many jobs and array elements a sweep may have in the queue. Slurm's own default for a whole site is 10,000.
    max_jobs: Annotated[int, msgspec.Meta(ge=2)] = 5000
    # Raised where `max_jobs` needs it.
    pairs_per_job: _Count = 1
    # The longest `--time` that the partition takes. Zero means no limit.
    max_time: Seconds = 0.0
    extra_directives: tuple[str, ...] = ()
    # Shell lines that run before each job, such as `module load`.
    setup: tuple[str, ...] = ()


class Settings(msgspec.Struct, frozen=True, rename="kebab"):
    """The `cfgs` section."""

    timelimit: TimeLimit = 1800.0
    memorylimit: MemoryLimit = 8192
    clock: Clock = "wall"
    repetitions: Annotated[int, msgspec.Meta(ge=1, le=1000)] = 1
    validate_plans: bool = True
    epsilon: Annotated[float, msgspec.Meta(gt=0, le=1e6)] = 0.001
    validation_timelimit: TimeLimit = 120.0
    validation_memorylimit: MemoryLimit = 4096
    sandbox_dir: str | None = None
    slurm_time_headroom: Seconds = 300.0
    slurm_memory_headroom: Megabytes = 1024
    slurm: SlurmSettings = SlurmSettings()
    regression: Tolerances = Tolerances()
    # Judge PDDL+ plans in steps of this length, as a discretising planner does. None means continuous time.
    time_step: Annotated[float, msgspec.Meta(gt=0, le=1e6)] | None = None
    # How many CPUs each run is pinned to. None means that it is not pinned.
    cores: _Count | None = None
    # Where the builds of planners with a `source` are kept. None means the user's cache.
    build_dir: str | None = None

    @property
    def limits(self) -> Limits:
        return Limits(self.timelimit, self.memorylimit, self.clock)


class TaskSettings(msgspec.Struct, frozen=True, rename="kebab"):
    """The `tasks` section. Once loaded, its paths are absolute."""

    dirs: tuple[str, ...] = ()
    # Empty means every track.
    tracks: tuple[Track, ...] = ()
    # By a suite's label, the only tracks that are taken from it.
    suite_tracks: dict[str, tuple[Track, ...]] = {}
    max_instances_per_domain: int = 0
    selection: Literal["even", "first"] = "even"
    include_domains: tuple[str, ...] = ()
    exclude_domains: tuple[str, ...] = ()
    ipc_years: tuple[str, ...] = ()
    # Domains, tasks such as `depot:p01.pddl`, and the named sets of a suite's `suites.py`.
    sets: tuple[str, ...] = ()
    drop_duplicates: bool = False
    selected_tasks: tuple[tuple[str | None, str, str], ...] = ()
    action_costs_track: Literal["classical", "numeric"] = "classical"
    bounds: str | None = None


class Details(msgspec.Struct, frozen=True):
    """The whole file."""

    name: str = ""
    cfgs: Settings = Settings()
    tasks: TaskSettings = TaskSettings()
    # These hold for every planner that has no pattern of the same name.
    patterns: dict[str, str | Pattern] = {}
