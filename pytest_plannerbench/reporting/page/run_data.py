"""What the page sorts and filters by. It is stored by column, with each name once and referred to by its number."""

from collections.abc import Sequence
from typing import Any

from pytest_plannerbench.experiment.discovery import domain_id
from pytest_plannerbench.reporting.attributes import Attribute
from pytest_plannerbench.reporting.evaluation import Domain, Evaluation
from pytest_plannerbench.reporting.views.built import BuiltView
from pytest_plannerbench.results.row import Row
from pytest_plannerbench.results.status import FAULTS, Status

# So few rows stay in the processor's cache from one attribute to the next.
_ROWS_AT_A_TIME = 200


def runs_part(evaluation: Evaluation) -> dict[str, Any]:
    """The planners, domains and tasks, and which of them each run and pair belongs to. `data.js` reads it."""
    planners = {tag: number for number, tag in enumerate(evaluation.planners)}
    statuses = {status: number for number, status in enumerate(Status)}
    domains = {domain: number for number, domain in enumerate(evaluation.domains)}
    tasks = {task_id: number for number, task_id in enumerate(evaluation.tasks)}

    def columns(rows: Sequence[Row]) -> dict[str, list[int]]:
        return {
            "planner": [planners[row.planner] for row in rows],
            "task": [tasks[row.task.task_id] for row in rows],
            "status": [statuses[row.status] for row in rows],
            "repetition": [row.repetition for row in rows],
        }

    runs = evaluation.runs
    return {
        "planners": list(planners),
        "statuses": list(statuses),
        "faults": [status for status in Status if status in FAULTS],
        "domains": _domains(evaluation),
        "tasks": {
            "id": list(tasks),
            "name": [task.instance for task in evaluation.tasks.values()],
            "domain": [domains[evaluation.domain_of[task_id]] for task_id in tasks],
        },
        "maximized": sorted({tasks[run.task.task_id] for run in runs if run.maximize}),
        "runs": columns(runs),
        "pairs": columns(evaluation.pairs) if evaluation.repetitions > 1 else None,
        "refuted": _refutations(evaluation),
        "disturbed": [(number, run.disturbed) for number, run in enumerate(runs) if run.disturbed],
    }


def _domains(evaluation: Evaluation) -> list[dict[str, str]]:
    """A domain's label changes when a namesake is added, so its address goes by its id."""
    some_task: dict[Domain, str] = {domain: task_id for task_id, domain in evaluation.domain_of.items()}
    return [
        {"id": domain_id(evaluation.tasks[some_task[domain]]), "name": domain.label, "track": domain.track}
        for domain in evaluation.domains
    ]


def _refutations(evaluation: Evaluation) -> list[tuple[int, str]]:
    """For each contradiction, the number of the refuted run, and the sentence without that run's name."""
    if not evaluation.contradictions:
        return []

    # Under a lower time limit, the claim is the run as it was measured, and so another object.
    def key(run: Row) -> tuple[str, str, int]:
        return run.planner, run.task.task_id, run.repetition

    numbers = {key(run): number for number, run in enumerate(evaluation.runs)}
    return [
        (numbers[key(found.claim)], found.text.removeprefix(f"{found.claim.name}: "))
        for found in evaluation.contradictions
    ]


def counted_part(evaluation: Evaluation, views: Sequence[BuiltView]) -> dict[str, list[int]]:
    """For each count of the views' tables, the numbers of its tasks."""
    tasks = {task_id: number for number, task_id in enumerate(evaluation.tasks)}
    return {name: [tasks[task_id] for task_id in task_ids] for view in views for name, task_ids in view.counted.items()}


def reasons_part(evaluation: Evaluation) -> dict[str, Any]:
    """Each different reason once, and for each run the number of its own."""
    reasons = [run.reason for run in evaluation.runs]
    numbers = {reason: number for number, reason in enumerate(dict.fromkeys(reasons))}
    return {"texts": [reason or "" for reason in numbers], "of": [numbers[reason] for reason in reasons]}


def attribute_parts(evaluation: Evaluation) -> dict[str, Any]:
    """The list of attributes that some run has a value for, and a part with the values of each."""
    repeated = evaluation.repetitions > 1
    unwanted = {"repetition"} if repeated else {"repetition", "mean_coverage"}
    attributes = [attribute for name, attribute in evaluation.attributes.items() if name not in unwanted]
    of_runs = _values(attributes, evaluation.runs)
    of_pairs = _values(attributes, evaluation.pairs) if repeated else {}
    known = [attribute for attribute in attributes if of_runs[attribute.name] != [None]]
    parts: dict[str, Any] = {"attributes": [_described(attribute) for attribute in known]}
    for number, attribute in enumerate(known):
        parts[f"values-{number}"] = {"runs": of_runs[attribute.name], "pairs": of_pairs.get(attribute.name)}
    return parts


def _values(attributes: Sequence[Attribute], rows: Sequence[Row]) -> dict[str, list[float | None]]:
    """By attribute, a value for each row, or a single one if all rows have the same."""
    columns: dict[str, list[float | None]] = {attribute.name: [] for attribute in attributes}
    for start in range(0, len(rows), _ROWS_AT_A_TIME):
        some_rows = rows[start : start + _ROWS_AT_A_TIME]
        for attribute in attributes:
            columns[attribute.name].extend(map(attribute.of, some_rows))
    for values in columns.values():
        if values[0] == values[-1] and values.count(values[0]) == len(values):
            del values[1:]
    return columns


def _described(attribute: Attribute) -> dict[str, Any]:
    return {
        "name": attribute.name,
        "label": attribute.label,
        "unit": attribute.unit,
        "title": attribute.title,
        "better": attribute.better,
        "followsMetric": attribute.follows_metric,
        "countsUnsolved": attribute.over == "all",
    }
