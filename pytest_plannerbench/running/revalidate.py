"""Judges a sandbox's stored plans again, without running a planner."""

import json
import os
import re
import time
from collections import Counter

from msgspec.structs import asdict, replace

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.common.files import read_text, write_atomically
from pytest_plannerbench.experiment.details import Settings
from pytest_plannerbench.experiment.loading import DETAILS_FILE, load_details
from pytest_plannerbench.experiment.task import Task
from pytest_plannerbench.results.manifest import Manifest, read_manifest, write_manifest
from pytest_plannerbench.results.result import DamagedResult, PlanInfo, Result, write_result
from pytest_plannerbench.results.sandbox import Sandbox
from pytest_plannerbench.results.scan import load, result_files
from pytest_plannerbench.running.fingerprint import task_digest, validation_digest
from pytest_plannerbench.running.judgement import judge
from pytest_plannerbench.running.plans import Candidate, candidate, validate_plans
from pytest_plannerbench.running.supervisor.protocol import Clocks


class _Skipped(Exception):
    """Why a result stays as it is."""


def revalidate(sandbox: Sandbox) -> list[str]:
    """Returns lines for the user. Run again after an interruption, it ends the same."""
    manifest = read_manifest(sandbox.manifest_file)
    settings = _settings(manifest)
    tasks = {task.task_id: task for task in manifest.tasks} if manifest else {}
    outcomes: Counter[str] = Counter()
    skipped: dict[str, list[str]] = {}
    for path in result_files(sandbox.results_dir):
        try:
            result = load(path)
        except DamagedResult:
            continue  # the analysis that follows names it
        if result is None:
            continue
        task = tasks.get(result.task.task_id) or Task(**asdict(result.task))
        try:
            again = _revalidate if result.format_version else _revalidate_older
            outcomes.update(again(path, result, task, settings))
        except _Skipped as why:
            skipped.setdefault(str(why), []).append(path)
    # Otherwise the results that could not be judged would turn stale, and drop out of every table.
    if manifest and manifest.digests and (outcomes or not skipped):
        digests = replace(manifest.digests, validation=validation_digest(settings))
        write_manifest(sandbox.manifest_file, replace(manifest, settings=settings, digests=digests))
    changes = "".join(f", {count} {what}" for what, count in sorted(outcomes.items()))
    return [
        f"Judged the plans of {outcomes.total()} result(s) again{changes}.",
        *(f"Left {len(paths)} as they were, since {why}: {paths[0]}, ..." for why, paths in skipped.items()),
    ]


def _settings(manifest: Manifest | None) -> Settings:
    """The sweep's, with the experiment's present tolerance and budget, if it is still there."""
    swept = manifest.settings if manifest else Settings()
    directory = manifest.experiment_dir if manifest else None
    now = load_details(directory).cfgs if directory and os.path.isfile(os.path.join(directory, DETAILS_FILE)) else swept
    return replace(
        swept,
        validate_plans=True,
        epsilon=now.epsilon,
        validation_timelimit=now.validation_timelimit,
        validation_memorylimit=now.validation_memorylimit,
    )


def _present_digest(task: Task) -> str:
    try:
        return task_digest(task)
    except UserError:
        raise _Skipped("their task files are not on this machine") from None


def _revalidate(path: str, result: Result, task: Task, settings: Settings) -> list[str]:
    if result.fingerprint is None:
        raise _Skipped("they have no fingerprint")
    if _present_digest(task) != result.fingerprint.task:
        raise _Skipped("their task files have changed")
    fresh = replace(result, fingerprint=replace(result.fingerprint, validation=validation_digest(settings)))
    plans = [_stored_plan(record, result) for record in result.plans]
    if plans and result.claim:
        began = time.monotonic()
        verdicts = validate_plans([plan.text for plan in plans], task, result.fingerprint.task, settings)
        timings = replace(result.timings, validate_seconds=round(time.monotonic() - began, 4))
        fresh = judge(replace(fresh, timings=timings), result.claim, list(zip(plans, verdicts, strict=True)), True)
    if fresh != result:
        write_result(path, fresh)
    change = "unchanged" if fresh.status is result.status else f"from {result.status} to {fresh.status}"
    return [change] if plans else []


def _stored_plan(record: PlanInfo, result: Result) -> Candidate:
    steps = result.plan if record.steps is None else record.steps
    text = "".join(f"{step}\n" for step in steps or ())
    plan = candidate(Clocks(record.seconds, record.cpu_seconds), text, record.replaced)
    return plan._replace(closed=record.complete and record.valid is False)


def _revalidate_older(path: str, result: Result, task: Task, settings: Settings) -> list[str]:
    """pyPMTEvalToolkit's file keeps its format, and gains the verdict and the cost."""
    if result.plan is None:
        return []
    digest, text = _present_digest(task), "\n".join(result.plan).lower()
    names = set(re.split(r"[\s()]+", (read_text(task.domain_file) + read_text(task.problem_file)).lower()))
    if not all(set(step.split()) <= names for step in re.findall(r"\((.*?)\)", text)):
        raise _Skipped("their plans are in the names that Unified Planning gave the task")
    (verdict,) = validate_plans([text], task, digest, settings)
    if verdict.valid is None:
        raise _Skipped("the validator cannot judge them")
    values = json.loads(read_text(path))
    values["metrics"] |= {"validated": verdict.valid, "plan-cost": verdict.cost, "maximize": verdict.maximize}
    write_atomically(path, json.dumps(values | {"reason": verdict.reason or None}, indent=1))
    return [
        "unchanged" if verdict.valid is result.metrics.validated else "now valid" if verdict.valid else "now invalid"
    ]
