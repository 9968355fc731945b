"""`tasks.json`: the pairs that were asked for, and all that is needed to run them or to know a current result."""

import os
from collections.abc import Iterable

import msgspec
from msgspec.structs import replace

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.common.storage import DamagedFile, read_stored, write_stored
from pytest_plannerbench.experiment.details import Settings
from pytest_plannerbench.experiment.loading import Experiment
from pytest_plannerbench.experiment.pair import Pair
from pytest_plannerbench.experiment.planner import Planner
from pytest_plannerbench.experiment.task import Task
from pytest_plannerbench.results.result import Fingerprint

FORMAT_VERSION = 1
MANIFEST_FILE = "tasks.json"


class Digests(msgspec.Struct, frozen=True):
    """The parts of every pair's fingerprint, each stored once. Planners go by tag, tasks by id."""

    planners: dict[str, str]
    programs: dict[str, str | None]
    tasks: dict[str, str]
    limits: str
    validation: str
    # None in the first release's manifests.
    codes: dict[str, str] | None = None


class Sample(msgspec.Struct, frozen=True, rename="kebab"):
    """How far a sweep with `--until-decided` has come, if not to its last task."""

    planners: tuple[str, str]
    tasks: int
    out_of: int
    decided: bool

    def __str__(self) -> str:
        why = " It stopped when the difference was clear, which overstates its size." if self.decided else ""
        return (
            f"This sweep rests on a random sample of {self.tasks} of {self.out_of} tasks.{why} "
            "--skip-existing completes it."
        )


class Manifest(msgspec.Struct, frozen=True, rename="kebab", kw_only=True):
    """pyPMTEvalToolkit's has only `expected` and `tasks`."""

    format_version: int | None = None
    name: str = ""
    experiment_dir: str | None = None
    settings: Settings = Settings()
    planners: list[Planner] = []
    # By planner tag, the ids of its tasks. Each is run `settings.repetitions` times.
    # pyPMTEvalToolkit's first versions did not write it.
    expected: dict[str, list[str]] = {}
    tasks: list[Task]
    digests: Digests | None = None
    # A queued job's copy lists the only runs that it makes, as (tag, task id, repetition).
    runs: list[tuple[str, str, int]] | None = None
    sample: Sample | None = None
    # The groups of tasks that are the same but for comments and names, by id. None where that was not looked into.
    duplicates: list[list[str]] | None = None
    # By id, the domain and instance of each task that has left the experiment. Its runs may serve under a new id.
    former_tasks: dict[str, tuple[str, str]] = {}

    @classmethod
    def of(cls, experiment: Experiment) -> "Manifest":
        """Every pair of the experiment, as yet without digests."""
        return cls(
            format_version=FORMAT_VERSION,
            name=experiment.name,
            experiment_dir=experiment.directory,
            settings=experiment.settings,
            planners=experiment.planners,
            expected={p.tag: [t.task_id for t in experiment.tasks if p.runs(t.track)] for p in experiment.planners},
            tasks=experiment.tasks,
        )

    @property
    def is_of_first_release(self) -> bool:
        return self.digests is not None and self.digests.codes is None

    def pairs(self) -> list[Pair]:
        planners = {planner.tag: planner for planner in self.planners}
        tasks = {task.task_id: task for task in self.tasks}
        repetitions = range(1, self.settings.repetitions + 1)
        every_run = ((tag, task, k) for tag, ids in self.expected.items() for task in ids for k in repetitions)
        return [Pair(planners[tag], tasks[task], k) for tag, task, k in (every_run if self.runs is None else self.runs)]

    def asked(self) -> set[tuple[str, str]]:
        return {(tag, task_id) for tag, ids in self.expected.items() for task_id in ids}

    def tasks_other_than(self, present: Iterable[Task]) -> dict[str, tuple[str, str]]:
        """Those of its tasks and former tasks that are not among these, in the form of `former_tasks`."""
        known = self.former_tasks | {task.task_id: (task.domain, task.instance) for task in self.tasks}
        for task in present:
            known.pop(task.task_id, None)
        return known

    def restricted_to(self, wanted: Iterable[tuple[str, str]]) -> "Manifest":
        """Only those of its (tag, task id) pairs that are wanted, and only the planners and tasks that they name."""
        keep = set(wanted)
        filtered = {tag: [task for task in ids if (tag, task) in keep] for tag, ids in self.expected.items()}
        expected = {tag: ids for tag, ids in filtered.items() if ids}
        tasks = [task for task in self.tasks if any((tag, task.task_id) in keep for tag in expected)]
        digests = self.digests and replace(
            self.digests,
            planners={tag: self.digests.planners[tag] for tag in expected},
            programs={tag: self.digests.programs[tag] for tag in expected},
            codes=self.digests.codes and {tag: code for tag, code in self.digests.codes.items() if tag in expected},
            tasks={task.task_id: self.digests.tasks[task.task_id] for task in tasks},
        )
        planners = [planner for planner in self.planners if planner.tag in expected]
        return replace(self, expected=expected, planners=planners, tasks=tasks, digests=digests)

    def fingerprint(self, tag: str, task_id: str) -> Fingerprint | None:
        """What a current result of this pair has; None where the manifest cannot tell, and any result counts."""
        known = self.digests
        if known is None:
            return None
        code = known.codes.get(tag) if known.codes else None
        return Fingerprint(
            known.planners[tag], known.programs[tag], known.tasks[task_id], known.limits, known.validation, code
        )


class DamagedManifest(UserError):
    pass


def read_manifest(path: str | os.PathLike[str]) -> Manifest | None:
    """The manifest in this file, or None if there is no such file."""
    try:
        return read_stored(path, Manifest, FORMAT_VERSION)
    except DamagedFile as error:
        raise DamagedManifest(
            f"{path}: cannot read it ({error}). Remove it and run the experiment with --skip-existing, "
            "which writes it again and keeps the results."
        ) from error


def write_manifest(path: str | os.PathLike[str], manifest: Manifest) -> None:
    write_stored(path, manifest)
