"""Reads a stored run again, doing only what the change of reading needs."""

import os
from contextlib import suppress

from msgspec.structs import replace

from pytest_plannerbench.experiment.planner import Planner
from pytest_plannerbench.experiment.task import Task
from pytest_plannerbench.results.judging import claim_of, judged, record_of, stored_validator, was_validated
from pytest_plannerbench.results.record import Cause, Claim, EngineWords, StoredRecord, WrittenPlan
from pytest_plannerbench.results.result import Fingerprint, Result
from pytest_plannerbench.results.status import Status
from pytest_plannerbench.running.fingerprint import task_digest
from pytest_plannerbench.running.reading.output import Output
from pytest_plannerbench.running.reading.reading import LOG_END_CHARACTERS, Reading, output_of, pattern_digests
from pytest_plannerbench.running.supervisor.protocol import Clocks
from pytest_plannerbench.running.written_plans import written_plan

_LOST_END = "its plan was written without the time at which it ends"


class OtherTask(Exception):
    """Why a run's plans cannot be validated again, as when its task's files are no longer those that it ran on."""

    def __init__(self, why: str, *, files_are_gone: bool = False) -> None:
        super().__init__(why)
        self.files_are_gone = files_are_gone


def is_read_by(reading: Reading, result: Result) -> bool:
    """Whether a stored result is what this reading makes of its run."""
    found, wanted = result.fingerprint, reading.fingerprint
    assert found
    same_output = (found.planner, found.statistics, found.claim) == (wanted.planner, wanted.statistics, wanted.claim)
    return same_output and _same_validation(found, wanted)


def _same_validation(found: Fingerprint, wanted: Fingerprint) -> bool:
    return found.validation == wanted.validation and found.validator == wanted.validator


def read_again(
    reading: Reading, result: Result, log: str, task: Task, earlier: Planner | None, *, revalidate: bool = False
) -> Result:
    """What a fresh run would have given under this reading. What its log cannot tell is named in `record.lacks`.

    `earlier` is the planner as it was when a result of the first release was written.
    """
    found, wanted, planner = result.fingerprint, reading.fingerprint, reading.planner
    assert found
    if result.record is None or found.run is None:
        result = _with_record(result, earlier or planner)
    output = _stored_output(result, log)
    lacks = []
    if found.statistics != wanted.statistics:
        result, unknown = _with_statistics(reading, result, output)
        if unknown:
            lacks.append(f"the value of {', '.join(unknown)}")
            wanted = replace(wanted, statistics=None)
    claim = claim_of(result)
    if found.claim != wanted.claim:
        read = _claim_again(reading, result, output)
        # Where only a preset knows more than it did, the old claim is not worth a new run.
        if read is None and found.planner != wanted.planner and not _same_claims(planner, earlier):
            lacks.append("what the new messages make of it")
            wanted = replace(wanted, claim=None)
        claim = read or claim
    validate = revalidate or not _same_validation(found, wanted)
    if validate or _differ(claim_of(result), claim):
        try:
            result = _judged_again(reading, result, claim, task, validate=validate)
        except OtherTask:
            if revalidate or found.validation != wanted.validation:
                raise
            # Only the validator is newer, so the old verdicts stand until the task's files are back.
            result = judged(result, record_of(result), claim, stored_validator(result))
            wanted = replace(wanted, validator=found.validator)
        result = reading.with_last_words(result, output.end() if output else "".join(result.logs[:1]))
    assert result.record
    lack = _LOST_END if result.record.lacks == _LOST_END and result.status is Status.UNVERIFIED else None
    if lacks:
        why = "was cut to its start and its end" if output else "is gone"
        lack = f"its log {why}, and cannot tell {' or '.join(lacks)}"
    return replace(
        result,
        planner=replace(result.planner, tag=planner.tag, optimal=planner.optimal, matrix=planner.matrix),
        record=replace(result.record, lacks=lack),
        fingerprint=replace(wanted, program=found.program, code=found.code, task=found.task, limits=found.limits),
    )


def validated_again(reading: Reading, result: Result, task: Task) -> Result:
    """The result with new verdicts on its plans, and otherwise read as it was."""
    assert result.fingerprint
    require_task(task, result.fingerprint.task)
    wanted = reading.fingerprint
    fingerprint = replace(result.fingerprint, validation=wanted.validation, validator=wanted.validator)
    if result.record is None:
        result = _with_record(result, reading.planner)
    result = _judged_again(reading, result, claim_of(result), task, validate=True)
    return replace(result, fingerprint=fingerprint)


def require_task(task: Task, digest: str | None) -> None:
    """Raise `OtherTask` unless the task's files are here, with the text that has this digest."""
    if not (os.path.isfile(task.domain_file) and os.path.isfile(task.problem_file)):
        raise OtherTask("their task files are not on this machine", files_are_gone=True)
    if digest and task_digest(task) != digest:
        raise OtherTask("their task files have changed")


def _with_record(result: Result, planner: Planner) -> Result:
    """A result of the first release, with what later ones keep beside it. `planner` is the one that it was run with."""
    claim = claim_of(result)
    engine = None
    if result.planner.command is None:
        # Its statistics are those of its patterns and of its `stats_file`, which is gone.
        stats = {name: value for name, value in result.stats.items() if name not in planner.patterns}
        refused = claim.cause is Cause.ENGINE and not (result.error or result.metrics.up_status)
        engine = EngineWords(
            missing=claim.reason if refused and claim.status is Status.ERROR else None,
            unsupported=claim.reason if refused and claim.status is Status.UNSUPPORTED else None,
            messages=result.logs[1:],
            stats=stats if planner.params.get("stats_file") else {},
        )
    if result.record:
        # It has only been validated again since.
        return replace(result, record=replace(result.record, patterns=pattern_digests(planner)))
    stored = StoredRecord(from_stdout=planner.plan_from == "stdout", engine=engine, patterns=pattern_digests(planner))
    plans = [
        replace(info, closed=plan.closed, ends_mid_line=plan.ends_mid_line)
        for info, plan in zip(result.plans, record_of(result).plans, strict=True)
    ]
    return replace(result, record=stored, plans=plans, claim=claim)


def _stored_output(result: Result, log: str) -> Output | None:
    """The run's log, unless it is gone or is that of another run."""
    assert result.record
    if result.record.log_bytes == 0:
        return Output(log, 0)
    with suppress(FileNotFoundError, NotADirectoryError):
        size = os.stat(log).st_size
        if result.record.log_bytes in (None, size):
            return output_of(result, log, size)
    return None


def _with_statistics(reading: Reading, result: Result, output: Output | None) -> tuple[Result, list[str]]:
    """The result with the statistics that its log gives, and the names of those that it cannot give."""
    stored = result.record
    assert stored
    if stored.shortened:
        return result, []
    digests = reading.pattern_digests
    changed = {name for name, _ in digests.items() ^ stored.patterns.items() if name in reading.patterns}
    new = reading.patterns
    if stored.reader == reading.reader_digest:
        # A pattern that is as it was has its value from when the run ended, when the whole output was still there.
        new = {name: new[name] for name in changed}
    found, uncertain = reading.statistics(output, new) if output else ({}, set(new))
    values = dict(result.stats)
    for name in changed | (new.keys() - uncertain):
        values.pop(name, None)
    values |= {name: value for name, value in found.items() if name not in uncertain}
    stats = dict(stored.engine.stats) if stored.engine else {}
    stats |= {name: values[name] for name in reading.patterns if name in values}
    earlier = stored.earlier_values
    if output is None or output.may_be_cut:
        earlier = earlier | {digest: result.stats.get(name) for name, digest in stored.patterns.items()}
    unknown = []
    # A preset's new pattern is not worth a new run.
    for name in sorted(uncertain & changed & digests.keys()):
        if digests[name] not in earlier:
            unknown.append(name)
        elif earlier[digests[name]] is not None:
            stats[name] = earlier[digests[name]]
    known = {name: digest for name, digest in digests.items() if name not in unknown}
    stored = replace(stored, patterns=known, reader=reading.reader_digest, earlier_values=earlier)
    return replace(result, stats=stats, record=stored), unknown


def claim_again(reading: Reading, result: Result, log: str) -> Claim:
    """The claim of a stored run under this reading, as far as it can be told."""
    if result.record is None:
        result = _with_record(result, reading.planner)
    return _claim_again(reading, result, _stored_output(result, log)) or claim_of(result)


def _claim_again(reading: Reading, result: Result, output: Output | None) -> Claim | None:
    """The claim under this reading, or None if that takes the log and it is gone."""
    claim = claim_of(result)
    if result.run.stopped_at or claim.cause is Cause.CHANGED_TASK:
        # This is the harness's own finding.
        return claim
    if output:
        return reading.claim(result, output.end())
    if result.status is Status.SOLVED:
        return claim
    last_words = "".join(result.logs[:1])
    read = reading.claim(result, last_words)
    return read if len(last_words) < LOG_END_CHARACTERS or read.cause is Cause.EXIT_CODE else None


def _same_claims(planner: Planner, earlier: Planner | None) -> bool:
    return earlier is not None and (earlier.messages, earlier.exit_codes) == (planner.messages, planner.exit_codes)


def _differ(stored: Claim, read: Claim) -> bool:
    """Where the run had a plan, a stored claim has lost its detail, and a clean exit counts as a success."""
    if stored.cause is not read.cause or stored.reason != read.reason:
        return True
    return stored.status is not read.status and stored.cause is not Cause.CLEAN_EXIT


def _judged_again(reading: Reading, result: Result, claim: Claim, task: Task, *, validate: bool) -> Result:
    """The result with its status decided again. Its old verdicts serve, unless it is to be validated anew."""
    assert result.record
    assert result.fingerprint
    record = record_of(result)
    if not validate and was_validated(result) and result.record.written is None and not record.from_stdout:
        return judged(result, record, claim, stored_validator(result))
    ended_well = claim.status is Status.SOLVED or claim.cause is Cause.CLEAN_EXIT
    if reading.settings.validate_plans and (record.plans or ended_well or reading.may_blame_task(claim)):
        require_task(task, result.fingerprint.task)
    record = replace(record, plans=[_read_if_unreadable(plan) for plan in record.plans])
    again = reading.validated(result, record, claim, task)[0]
    if result.status is Status.UNVERIFIED and again.status is Status.INVALID and _has_lost_its_end(result, again):
        return replace(result, record=replace(result.record, lacks=_LOST_END))
    return again


def _has_lost_its_end(result: Result, again: Result) -> bool:
    """The first release ran ENHSP with `-npm`, which drops the last wait from a plan for PDDL+."""
    misses_goal = any(plan.fault == "goal" for plan in again.plans)
    return misses_goal and result.planner.engine == "enhsp" and "-npm" in (result.planner.command or ())


def _read_if_unreadable(plan: WrittenPlan) -> WrittenPlan:
    """A later release may read what an earlier one could not."""
    if plan.length is not None:
        return plan
    again = written_plan(plan.text, Clocks(plan.seconds, plan.cpu_seconds))
    return replace(plan, steps=again.steps, length=again.length)
