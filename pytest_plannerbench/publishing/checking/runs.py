"""Checks each run of a bundle against its task and its log."""

import os
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import asdict, replace

from pytest_plannerbench.common.files import MB
from pytest_plannerbench.experiment.details import Settings
from pytest_plannerbench.experiment.task import Task
from pytest_plannerbench.publishing.checking.cpu_limit import TooSlow, cpu_limit
from pytest_plannerbench.publishing.checking.findings import Findings
from pytest_plannerbench.publishing.checking.paths import require_sound_result
from pytest_plannerbench.publishing.checking.plans import TaskValidator, excused_plans, first_difference, judged_again
from pytest_plannerbench.publishing.layout import SANDBOX_FOLDER
from pytest_plannerbench.publishing.logs import LogReading, differing_statistics, read_log, same_value
from pytest_plannerbench.results.importers import toolkit
from pytest_plannerbench.results.judging import claim_of, judged_plans
from pytest_plannerbench.results.manifest import Manifest
from pytest_plannerbench.results.record import Claim
from pytest_plannerbench.results.result import Result
from pytest_plannerbench.results.scan import load
from pytest_plannerbench.results.status import Status
from pytest_plannerbench.running.fingerprint import limits_digest, task_digest
from pytest_plannerbench.running.reading.reading import Reading

# The CPU time that a planner's patterns get for a log, and again for each megabyte of it.
_LOG_SECONDS = 3


class RunChecker:
    """Checks the runs of one unpacked bundle, some at a time. It is quickest with each task's runs together."""

    def __init__(self, root: Path, manifest: Manifest | None, seconds: float) -> None:
        self._root = root
        self._swept = manifest.settings if manifest else Settings()
        # The budget is the reviewer's. The bundle's own could keep the validator from judging, or from ever ending.
        self._settings = replace(
            self._swept, validation_timelimit=seconds, validation_memorylimit=Settings().validation_memorylimit
        )
        self._tasks = {task.task_id: task for task in manifest.tasks} if manifest else {}
        self._readings = {each.tag: Reading(each, self._swept) for each in manifest.planners} if manifest else {}
        # The planners whose patterns have run out of time. Trying them on every log would take days.
        self._too_slow: set[str] = set()
        self._validator: TaskValidator | None = None
        self._findings = Findings()

    def check(self, runs: Sequence[tuple[str, str]]) -> Findings:
        """Check the runs that have these names and result files."""
        self._findings = Findings()
        for name, path in runs:
            result = load(path)
            assert result
            require_sound_result(path.removeprefix(f"{self._root}/"), result)
            if result.imported_from:
                self._check_imported(name, result)
            else:
                self._check_own(name, result)
        return self._findings

    def _check_own(self, name: str, result: Result) -> None:
        findings = self._findings
        validator = self._validator_for(result)
        if result.fingerprint is None or validator is None:
            findings.differ(name, "it has no fingerprint, or the bundle lacks its task")
            return
        if validator.digest != result.fingerprint.task:
            findings.differ(self._name_of(validator.task), "the task is not the one that its results were made on")
            return
        if limits_digest(result.limits) != result.fingerprint.limits:
            findings.differ(name, f"its limits of {result.limits} are not those that it was run under")
        claim = self._check_log(name, result)
        difference = first_difference(result, judged_again(result, claim, validator, self._swept))
        if difference:
            findings.differ(name, difference)
        self._check_unjudged(name, result, validator)
        findings.confirmed["status(es)"] += 1
        findings.confirmed["plan(s)"] += len(result.plans)

    def _validator_for(self, result: Result) -> TaskValidator | None:
        """None if the bundle lacks the files of the result's task."""
        listed = self._tasks.get(result.task.task_id) or Task(**asdict(result.task))
        domain, problem = f"{self._root}/{listed.domain_file}", f"{self._root}/{listed.problem_file}"
        task = replace(listed, domain_file=domain, problem_file=problem)
        if self._validator is None or self._validator.task != task:
            if not (os.path.isfile(domain) and os.path.isfile(problem)):
                return None
            self._validator = TaskValidator(task, task_digest(task), self._settings)
        return self._validator

    def _name_of(self, task: Task) -> str:
        return f"{task.problem_file} with {task.domain_file}".replace(f"{self._root}/", "")

    def _check_log(self, name: str, result: Result) -> Claim:
        """Compare the statistics with the log's. Returns the log's claim, or the stored one if it cannot tell."""
        findings = self._findings
        said = self._read_log(name, result)
        if said is None:
            return claim_of(result)
        for statistic in differing_statistics(result, said.values):
            stored, read = result.stats.get(statistic), said.values[statistic]
            findings.differ(name, f"its statistic {statistic} is {stored}, and its log gives {read}")
        findings.confirmed["statistic(s)"] += len(result.stats.keys() & said.values.keys())
        if result.stats.keys() - said.values.keys():
            findings.skip(name, "Statistics from a stats file, a log that was cut, or another release's presets")
        if said.claim is None and not result.plans:
            findings.skip(name, "Why there is no plan, as another release read that from the log")
        return said.claim or claim_of(result)

    def _read_log(self, name: str, result: Result) -> LogReading | None:
        findings, tag = self._findings, result.planner.tag
        path = f"{self._root}/{SANDBOX_FOLDER}/{result.run.log_file}"
        expected = result.record.log_bytes if result.record else None
        is_there = os.path.isfile(path)
        if tag in self._too_slow or tag not in self._readings or not (is_there or expected == 0):
            if result.stats or (not result.plans and result.status is not Status.KILLED):
                findings.skip(name, "The statistics and the claim of runs whose log is absent or cannot be read")
            return None
        size = os.path.getsize(path) if is_there else 0
        if expected not in (None, size):
            findings.differ(name, f"its log has {size} bytes, and should have {expected}")
            return None
        seconds = _LOG_SECONDS * (1 + size // MB)
        try:
            with cpu_limit(seconds):
                return read_log(self._readings[tag], result, path)
        except TooSlow:
            self._too_slow.add(tag)
            findings.differ(
                tag, f"its patterns or messages need more than {seconds} s for one log, so they were stopped"
            )
            return None

    def _check_unjudged(self, name: str, result: Result, validator: TaskValidator) -> None:
        """Validate the plans that the sweep did not. An invalid one matters where the run counts as solved."""
        excused = excused_plans(result, self._swept)
        for plan, _, complete in judged_plans(result):
            if not complete or (self._swept.validate_plans and plan.text not in excused):
                continue
            verdict = validator.verdict_on(plan.text)
            if verdict.valid is False and result.status is Status.SOLVED:
                self._findings.differ(name, f"it counts as SOLVED, and has an invalid plan ({verdict.reason})")
            elif verdict.valid is not None and result.status is Status.UNVERIFIED:
                word = "valid" if verdict.valid else "invalid"
                self._findings.skip(name, f"UNVERIFIED runs, which the sweep could not judge, whose plan is {word}")
            elif verdict.valid is None and result.status is Status.SOLVED:
                self._findings.skip(name, "Plans of SOLVED runs that the validator cannot judge")
        if result.status is Status.UNVERIFIED and not excused:
            self._findings.skip(name, "The plans of UNVERIFIED runs, which the validator cannot judge")

    def _check_imported(self, name: str, result: Result) -> None:
        findings = self._findings
        validator = self._validator_for(result) if result.plan is not None else None
        text = "\n".join(result.plan or ())
        verdict = None
        if validator and toolkit.is_in_task_s_names(text, (validator.task.domain_file, validator.task.problem_file)):
            verdict = validator.verdict_on(text)
        if verdict is None or verdict.valid is None:
            findings.skip(name, f"Results imported from {result.imported_from}, which have no plans to validate")
            return
        findings.confirmed["plan(s)"] += 1
        findings.skip(name, f"All but the plans of results imported from {result.imported_from}")
        if result.status is not Status.SOLVED:
            return
        if not verdict.valid:
            findings.differ(name, f"it counts as SOLVED, and has an invalid plan ({verdict.reason})")
        elif not result.metrics.cost_is_stand_in and not same_value(result.cost, verdict.cost):
            findings.differ(name, f"its cost is {result.cost}, and should be {verdict.cost}")
