"""The unit of work."""

import msgspec

from pytest_plannerbench.experiment.planner import Planner
from pytest_plannerbench.experiment.task import Task


class Pair(msgspec.Struct, frozen=True, gc=False):
    """One run of a planner on a task. Repetitions count from 1."""

    planner: Planner
    task: Task
    repetition: int = 1

    @property
    def name(self) -> str:
        """The task's id with the repetition, which is unique among a planner's runs."""
        return self.task.task_id if self.repetition == 1 else f"{self.task.task_id}:r{self.repetition}"
