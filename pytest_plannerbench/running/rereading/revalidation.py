"""Validates every stored plan again, and leaves the rest of each result as it was read."""

import os

from msgspec.structs import asdict, replace

from pytest_plannerbench.common.progress import with_progress
from pytest_plannerbench.experiment.details import Settings
from pytest_plannerbench.experiment.loading import DETAILS_FILE, load_details
from pytest_plannerbench.experiment.planner import Planner
from pytest_plannerbench.experiment.task import Task
from pytest_plannerbench.results import history
from pytest_plannerbench.results.importers import toolkit
from pytest_plannerbench.results.manifest import Manifest
from pytest_plannerbench.results.result import Result, write_result
from pytest_plannerbench.results.sandbox import Sandbox
from pytest_plannerbench.results.scan import result_files
from pytest_plannerbench.running.fingerprint import (
    task_digest,
    validation_digest,
)
from pytest_plannerbench.running.reading.reading import Reading
from pytest_plannerbench.running.reading.stored import OtherTask, require_task, validated_again
from pytest_plannerbench.running.reading.verdicts import PlanValidator
from pytest_plannerbench.running.rereading.moved_tasks import no_task_files
from pytest_plannerbench.running.rereading.tally import SAME_STATUS, Tally


def with_validation_of(now: Settings, swept: Settings, *, validate: bool) -> Settings:
    """The settings of a sweep, with the present tolerance and budget of the validator."""
    return replace(
        swept,
        validate_plans=validate,
        epsilon=now.epsilon,
        time_step=now.time_step,
        validation_timelimit=now.validation_timelimit,
        validation_memorylimit=now.validation_memorylimit,
    )


def validate_again(sandbox: Sandbox, manifest: Manifest | None) -> tuple[list[str], Manifest | None]:
    """Judge every stored plan with the experiment's present tolerance and budget, if it is still there."""
    swept = manifest.settings if manifest else Settings()
    directory = manifest.experiment_dir if manifest else None
    now = load_details(directory).cfgs if directory and os.path.isfile(os.path.join(directory, DETAILS_FILE)) else swept
    settings = with_validation_of(now, swept, validate=True)
    tasks = {task.task_id: task for task in manifest.tasks} if manifest else {}
    readings = {planner.tag: Reading(planner, settings) for planner in manifest.planners} if manifest else {}
    # For results that no manifest describes.
    anybody = Reading(Planner("anybody", command=("anything",)), settings)
    tally, updates = Tally(), []
    for path in with_progress(result_files(sandbox.results_dir), "validating plans"):
        stored = history.finished(path, "")
        if stored is None:
            continue  # the analysis that follows names it
        result = stored.result
        task = tasks.get(result.task.task_id) or Task(**asdict(result.task))
        try:
            if result.imported_from == toolkit.TOOLKIT:
                _revalidate_toolkit_s(path, result, task, settings, tally)
            elif result.fingerprint:
                again = validated_again(readings.get(result.planner.tag, anybody), result, task)
                if result.plans or again.plans:
                    tally.count(result, again)
                    write_result(path, again)
                else:
                    updates.append((path, again))
        except OtherTask as why:
            tally.skip(path, why)
    if tally.skipped and not tally.changes:
        # Nothing has been written, so all results stay as current as they were.
        if tally.lacks_tasks:
            raise no_task_files(sandbox)
        return tally.lines("Judged the plans of"), manifest
    for path, again in updates:
        write_result(path, again)
    if manifest and manifest.digests:
        digests = replace(manifest.digests, validation=validation_digest(settings))
        manifest = replace(manifest, settings=settings, digests=digests)
    return tally.lines("Judged the plans of"), manifest


def _revalidate_toolkit_s(path: str, result: Result, task: Task, settings: Settings, tally: Tally) -> None:
    if result.plan is None:
        return
    require_task(task, None)
    text = "\n".join(result.plan)
    if not toolkit.is_in_task_s_names(text, (task.domain_file, task.problem_file)):
        raise OtherTask("their plans are in the names that Unified Planning gave the task")
    verdict = PlanValidator(task, task_digest(task), settings).verdict_on(text)
    if verdict.valid is None:
        raise OtherTask("the validator cannot judge them")
    toolkit.store_verdict(path, verdict)
    if verdict.valid is result.metrics.validated:
        tally.changes[SAME_STATUS] += 1
    else:
        tally.changes["now valid" if verdict.valid else "now invalid"] += 1
