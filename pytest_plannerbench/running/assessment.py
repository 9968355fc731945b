"""From a run that has ended to its result: gathers the measurements, the claim and the rulings for `judgement`."""

import time

from msgspec.structs import replace

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.common.files import MB
from pytest_plannerbench.experiment.details import Settings
from pytest_plannerbench.experiment.pair import Pair
from pytest_plannerbench.results.result import Claim, ErrorInfo, Metrics, Result, Timings
from pytest_plannerbench.results.status import Status
from pytest_plannerbench.results.verdict import PlanVerdict
from pytest_plannerbench.running import transcript
from pytest_plannerbench.running.fingerprint import task_digest
from pytest_plannerbench.running.judgement import NOT_CHECKED, ended_well, judge, limit_claim
from pytest_plannerbench.running.plans import Candidate, candidate, plans_in_files, plans_in_stdout, validate_plans
from pytest_plannerbench.running.supervisor.protocol import RunMeasurement, RunPaths
from pytest_plannerbench.running.transcript import EngineReport

_LOG_END_CHARACTERS = 2000


def assess(
    pair: Pair, settings: Settings, started: Result, ending: RunMeasurement, paths: RunPaths
) -> tuple[Result, str | None]:
    """The result, and the traceback if the engine or the validator raised an exception."""
    report = transcript.read_reports(ending.reports)
    output = transcript.read_end(paths.output, ending.output_bytes)
    result = _measured(started, ending, report)
    result = replace(
        result, stats=report.stats | transcript.read_stats(pair.planner, paths.output, ending.output_bytes)
    )
    assert result.fingerprint
    claim = _claim(pair, settings, ending, report, output)
    plans: list[tuple[Candidate, PlanVerdict]] = []
    if ending.stop == "outside":
        pass  # its plans so far say nothing of what it would have found
    elif not _task_is_unchanged(pair, result.fingerprint.task):
        claim = Claim(Status.ERROR, "the task's files changed while the planner ran, so nothing can be validated")
    else:
        found = (
            plans_in_stdout(ending, paths.stdout, pair.task, expected=ended_well(claim, result.run))
            if pair.planner.plan_from == "stdout"
            else plans_in_files(ending)
        )
        began = time.monotonic()
        claim, plans = _Examination(pair, settings, result.fingerprint.task).run(claim, found, ending)
        if plans and settings.validate_plans:
            result = replace(
                result, timings=replace(result.timings, validate_seconds=round(time.monotonic() - began, 4))
            )
    result = judge(result, claim, plans, settings.validate_plans)
    if result.status is not Status.SOLVED:
        end = output[-_LOG_END_CHARACTERS:]
        result = replace(
            result, logs=[text for text in (end, *report.messages) if text and (text is end or text not in output)]
        )
    return result, next(filter(None, [report.traceback, *(verdict.traceback for _, verdict in plans)]), None)


def _measured(started: Result, ending: RunMeasurement, report: EngineReport) -> Result:
    code = ending.returncode
    return replace(
        started,
        run=replace(
            started.run,
            enforcement="process-tree" if ending.whole_tree else "best-effort",
            exit_code=code if code is not None and code >= 0 else None,
            signal=transcript.signal_name(code),
            stopped_at=None if ending.stop == "outside" else ending.stop,
        ),
        timings=Timings(
            parse_seconds=report.parse_seconds and round(report.parse_seconds, 4),
            solve_seconds=round(report.solve_seconds or max(ending.moment.wall - (report.parse_seconds or 0), 0), 4),
            total_seconds=round(ending.moment.wall, 4),
            cpu_seconds=round(ending.moment.cpu, 4),
        ),
        metrics=Metrics(
            problem_kind=report.problem_kind,
            up_status=report.up_status,
            peak_memory_mb=round(ending.peak_bytes / MB, 2),
            base_memory_mb=ending.base_bytes and round(ending.base_bytes / MB, 2),
        ),
        error=ErrorInfo(report.error_type, report.error_message) if report.error_type else None,
    )


def _claim(pair: Pair, settings: Settings, ending: RunMeasurement, report: EngineReport, output: str) -> Claim:
    if ending.stop == "outside":
        return Claim(Status.KILLED, "the supervisor was told to stop, as a scheduler does when it cancels a job")
    if pair.planner.engine and ending.base_bytes is None and ending.stop == "time":
        return Claim(Status.ERROR, "the engine's modules never finished loading")
    return limit_claim(ending, settings.limits) or transcript.read_claim(
        pair.planner, ending.returncode or 0, report, output
    )


def _task_is_unchanged(pair: Pair, digest: str) -> bool:
    try:
        return task_digest(pair.task) == digest
    except UserError:  # a file has gone
        return False


class _Examination:
    """Puts to the validator whatever it can check."""

    def __init__(self, pair: Pair, settings: Settings, digest: str) -> None:
        self._pair, self._settings, self._digest = pair, settings, digest

    def run(
        self, claim: Claim, found: list[Candidate], ending: RunMeasurement
    ) -> tuple[Claim, list[tuple[Candidate, PlanVerdict]]]:
        if not self._settings.validate_plans:
            return claim, [(plan, NOT_CHECKED) for plan in found if claim.status is not Status.KILLED]
        planner, plans = self._pair.planner, self._ruled(found)
        from_stdout = planner.plan_from == "stdout"
        if from_stdout and len(plans) > 1 and not any(verdict.valid for _, verdict in plans):
            # They may be the pieces of one plan, with other output in between.
            plans = self._if_valid(candidate(found[-1].moment, "\n".join(plan.text for plan in found))) or plans
        if claim.status is Status.KILLED and not any(verdict.valid for _, verdict in plans):
            # A valid plan stands, since wrappers signal themselves too, as with `trap "kill 0" EXIT`.
            return claim, []
        if plans:
            return claim, plans
        # Where the goal holds from the start, a planner has no step to show for its success.
        if (claim.status is Status.SOLVED and not planner.engine) or (from_stdout and ending.returncode == 0):
            return claim, self._if_valid(candidate(ending.moment, "")) if ending.stop is None else []
        if claim.status in (Status.UNSUPPORTED, Status.ERROR) and not planner.command:
            (verdict,) = validate_plans([None], self._pair.task, self._digest, self._settings)
            if verdict.fault == "task":
                return Claim(Status.ERROR, f"the task is broken: {verdict.reason}"), []
        return claim, []

    def _ruled(self, found: list[Candidate]) -> list[tuple[Candidate, PlanVerdict]]:
        verdicts = validate_plans([plan.text for plan in found], self._pair.task, self._digest, self._settings)
        return list(zip(found, verdicts, strict=True))

    def _if_valid(self, plan: Candidate) -> list[tuple[Candidate, PlanVerdict]]:
        return [each for each in self._ruled([plan]) if each[1].valid]
