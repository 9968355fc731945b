"""Validates the texts of plans."""

from pytest_plannerbench.experiment.details import Settings
from pytest_plannerbench.experiment.task import Task
from pytest_plannerbench.results.verdict import PlanVerdict
from pytest_plannerbench.running.reading.verdicts import PlanValidator


def validate_plans(texts: list[str | None], task: Task, digest: str, settings: Settings) -> list[PlanVerdict]:
    return list(map(PlanValidator(task, digest, settings).verdict_on, texts))
