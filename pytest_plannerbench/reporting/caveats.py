"""What a reader must know before quoting a table. These sentences go under it, in every format."""

from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import groupby
from operator import attrgetter
from typing import Any

from pytest_plannerbench.common.listing import first_few
from pytest_plannerbench.experiment.details import Limits
from pytest_plannerbench.reporting.evaluation import Evaluation
from pytest_plannerbench.results.importers.toolkit import TOOLKIT
from pytest_plannerbench.results.row import Row
from pytest_plannerbench.results.status import Status

_MOST_NAMED = 4


def caveats(evaluation: Evaluation, names: Mapping[str, str] | None = None) -> list[str]:
    """The sentences that hold for these runs. `names` has what some planners are called in place of their tags."""
    names = names or {}
    missing = Status.MISSING
    finished = [run for run in evaluation.runs if run.status is not missing] if evaluation.faults else evaluation.runs
    imported = [run for run in finished if run.imported_from]
    sentences = [
        *evaluation.contents.caveats,
        _validation(evaluation),
        *_imports(imported, len(finished), names),
        _time_step(evaluation.settings.time_step),
        _limits(finished, names),
        _rescoring(evaluation.at_time_limit),
        _reuse(finished),
        _repetitions(evaluation),
        _faulty_repetitions(evaluation, names),
        disturbance(evaluation),
        None if evaluation.same_tasks else "The planners attempted different tasks, so their totals are no ranking.",
        _duplicates(evaluation),
        _hardware(finished),
        _enforcement(finished),
        _older_toolkit(imported),
        _missing(evaluation),
        _contradictions(evaluation, names),
    ]
    return [sentence for sentence in sentences if sentence]


def disturbance(evaluation: Evaluation) -> str | None:
    """The count of disturbed runs, which stands under every coverage table."""
    if not evaluation.disturbed:
        return None
    return (
        f"{evaluation.disturbed} run(s) were disturbed, so their outcomes may not be the planner's doing. "
        "A sweep with --skip-existing runs them again."
    )


def _distinct(runs: list[Row], *fields: str) -> set[tuple[Any, ...]]:
    """The different values that these fields have together. Most neighbours are alike, so those are dropped first."""
    return {values for values, _ in groupby(map(attrgetter(*fields), runs))}


def _named(tags: Iterable[str], names: Mapping[str, str], most: int = _MOST_NAMED) -> str:
    return first_few(sorted(names.get(tag, tag) for tag in set(tags)), most)


def _validation(evaluation: Evaluation) -> str | None:
    if not evaluation.unvalidated:
        return None
    count = sum([run.solved for run in evaluation.runs if not run.validated and not run.imported_from])
    return f"Validation was off: {count} plan(s) that count as solved were not validated." if count else None


def _imports(imported: list[Row], finished: int, names: Mapping[str, str]) -> list[str]:
    """pyPMTEvalToolkit validated its plans, and one that it did not is not SOLVED."""
    sentences = []
    for tool in sorted(set(map(attrgetter("imported_from"), imported)) - {TOOLKIT}):
        runs = [run for run in imported if run.imported_from == tool]
        if len(runs) == finished:
            sentences.append(f"The results are imported from {tool}, and their plans are not validated here.")
        else:
            tags = _named((run.planner for run in runs), names, most=20)
            sentences.append(f"Imported from {tool}, so measured elsewhere and not validated here: {tags}.")
    return sentences


def _time_step(step: float | None) -> str | None:
    if step is None:
        return None
    return f"Plans with processes or events were judged at a time step of {step:g}, and not in continuous time."


def _limits(runs: list[Row], names: Mapping[str, str]) -> str | None:
    found = _distinct(runs, "limits", "planner", "imported_from")
    planners: dict[str, list[str]] = {}
    for limits, tag, imported in found:
        if limits:
            planners.setdefault(_described(limits, bool(imported)), []).append(tag)
    if len(planners) > 1:
        parts = [f"{described} ({_named(tags, names)})" for described, tags in sorted(planners.items())]
        return f"Mixed limits, so the runs are not comparable: {'; '.join(parts)}."
    return f"Limits: {next(iter(planners))}." if planners else None


def _described(limits: Limits, imported: bool) -> str:
    if imported and not limits.time_seconds and not limits.memory_mb:
        return "not recorded"
    time, memory = ("time not recorded", "memory not recorded") if imported else ("any time", "any memory")
    if limits.time_seconds:
        clock = "CPU" if limits.clock == "cpu" else "wall"
        time = f"{limits.time_seconds:g} s {clock} time"
    if limits.memory_mb:
        memory = f"{limits.memory_mb} MB"
    return f"{time}, {memory}"


def _rescoring(limit: float | None) -> str | None:
    if limit is None:
        return None
    return f"Rescored at {limit:g} s from recorded plan times; memory peaks are those of the whole runs."


def _reuse(runs: list[Row]) -> str | None:
    count = len([run for run in runs if run.reused_from])
    return f"{count} result(s) were reused from runs under other limits." if count else None


def _repetitions(evaluation: Evaluation) -> str:
    most = evaluation.repetitions
    if most == 1:
        return "Each pair had a single run, so the spread of its time is unknown."
    fewest = min((len(pair.runs) or 1 for pair in evaluation.pairs), default=most)
    count = str(most) if fewest == most else f"{fewest} to {most}"
    return f"Each pair had {count} runs. It is solved if most are; its time and cost are medians of the solved runs."


def _faulty_repetitions(evaluation: Evaluation, names: Mapping[str, str]) -> str | None:
    """A pair has the status of most of its runs, which must not hide a wrong plan or a crash."""
    faulty = [run for run in evaluation.faults if run.status is not Status.MISSING]
    if evaluation.repetitions == 1 or not faulty:
        return None
    counts = Counter((names.get(run.planner, run.planner), run.status) for run in faulty)
    parts = [f"{count} {status} of {name}" for (name, status), count in sorted(counts.items())]
    return f"Faulty runs among the repetitions: {', '.join(parts)}."


def _duplicates(evaluation: Evaluation) -> str | None:
    """A sandbox that shards filled knows only which tasks have the very same text."""
    manifest = evaluation.manifest
    if manifest is None:
        return None
    same_as = manifest.digests.tasks if manifest.digests else {}
    if manifest.duplicates is not None:
        same_as = {task_id: group[0] for group in manifest.duplicates for task_id in group}
    originals = [same_as[task_id] for task_id in evaluation.tasks if task_id in same_as]
    count = len(originals) - len(set(originals))
    if not count:
        return None
    return f'{count} task(s) are duplicates of others, and count again. "drop-duplicates": true leaves them out.'


def _hardware(runs: list[Row]) -> str | None:
    machines = _distinct(runs, "host", "cpu_model")
    models = sorted({model for _, model in machines if model})
    hosts = sorted({host for host, _ in machines if host})
    if len(models) > 1:
        return f"Mixed hardware, so times are not comparable: {'; '.join(models)}."
    if len(hosts) < 2:
        return None
    where = f"{len(hosts)} hosts"
    if len(hosts) <= _MOST_NAMED:
        where += f" ({', '.join(hosts)})"
    if not all(model for _, model in machines):
        return f"Possibly mixed hardware: {where}, not all with a recorded CPU model."
    return f"Hardware: {where} with the same CPU model, {models[0]}."


def _enforcement(runs: list[Row]) -> str | None:
    count = [run.enforcement for run in runs].count("best-effort")
    return f"{count} run(s) were made on a system where a process can escape the limits." if count else None


def _older_toolkit(imported: list[Row]) -> str | None:
    stand_ins = [run.cost_is_stand_in for run in imported if run.imported_from == TOOLKIT]
    if not stand_ins:
        return None
    sentence = f"{len(stand_ins)} result(s) are {TOOLKIT}'s: times and memory include the harness's own"
    if any(stand_ins):
        sentence += f", and for {sum(stand_ins)} of them plan length or makespan stands in for the cost"
    return sentence + "."


def _missing(evaluation: Evaluation) -> str | None:
    count = sum([run.status is Status.MISSING for run in evaluation.faults])
    if not count:
        return None
    return f"Incomplete: {count} of {len(evaluation.runs)} runs are MISSING and count as not solved."


def _contradictions(evaluation: Evaluation, names: Mapping[str, str]) -> str | None:
    if not evaluation.contradictions:
        return None
    tags = _named((found.claim.planner for found in evaluation.contradictions), names, most=20)
    return f"Refuted claims of optimality or unsolvability: {tags}."
