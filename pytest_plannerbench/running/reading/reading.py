"""One planner's reading, which is applied alike to a run that has just ended and to a stored one."""

import os
from collections.abc import Callable, Mapping
from functools import cached_property

from msgspec.structs import replace

from pytest_plannerbench.experiment.details import Settings
from pytest_plannerbench.experiment.patterns import Pattern, spelled_out
from pytest_plannerbench.experiment.planner import Planner
from pytest_plannerbench.experiment.task import Task
from pytest_plannerbench.results.judging import judged
from pytest_plannerbench.results.record import Cause, Claim, RunRecord
from pytest_plannerbench.results.result import Fingerprint, Result
from pytest_plannerbench.results.status import Status
from pytest_plannerbench.running.backends import backend_for
from pytest_plannerbench.running.digests import digest
from pytest_plannerbench.running.fingerprint import limits_digest, planner_digest, run_digest, validation_digest
from pytest_plannerbench.running.reading.claims import limit_claim
from pytest_plannerbench.running.reading.output import Output
from pytest_plannerbench.running.reading.statistics import Statistics, read_statistics
from pytest_plannerbench.running.reading.verdicts import PlanValidator

# Raise these with each release that may read a stored run's output differently, or judge one of its plans differently.
OUTPUT_READER_VERSION = 2
VALIDATOR_VERSION = 2

# How much of the output's end a result holds, where it did not solve the task.
LOG_END_CHARACTERS = 2000


class Reading:
    """What a planner's file and the settings make of its runs. Make one for a planner, and use it for all of them."""

    def __init__(self, planner: Planner, settings: Settings) -> None:
        self.planner = planner
        self.settings = settings
        self.backend = backend_for(planner)
        self._rules = self.backend.output_rules()
        patterns = {**self._rules.patterns, **planner.patterns}
        self.patterns: dict[str, Pattern] = {name: spelled_out(pattern) for name, pattern in patterns.items()}

    @cached_property
    def fingerprint(self) -> Fingerprint:
        """That of a result which is read this way, as yet without its program and its task."""
        rules, planner = self._rules, self.planner
        # The order of messages counts, and a digest sorts the keys of a dict.
        messages = [*planner.messages.items(), *rules.messages.items()]
        return Fingerprint(
            planner=planner_digest(planner),
            program=None,
            task="",
            limits=limits_digest(self.settings.limits),
            validation=validation_digest(self.settings),
            run=run_digest(planner),
            statistics=digest([self.reader_digest, self.pattern_digests]),
            claim=digest(
                [OUTPUT_READER_VERSION, messages, planner.exit_codes, dict(rules.exit_codes), list(rules.doubts)]
            ),
            validator=VALIDATOR_VERSION,
        )

    @cached_property
    def pattern_digests(self) -> dict[str, str]:
        return pattern_digests(self.planner)

    @cached_property
    def reader_digest(self) -> str:
        """A digest of all that decides the statistics, but for the patterns of the planner's own file."""
        return digest([OUTPUT_READER_VERSION, dict(self._rules.patterns), list(self._rules.milliseconds)])

    def with_output(self, result: Result, path: str) -> tuple[Result, str]:
        """The result of a run that has just ended, with its statistics; and the end of its output."""
        stored = result.record
        assert stored
        output = output_of(result, path, os.path.getsize(path))
        values, uncertain = self.statistics(output, self.patterns)
        # Of a flood, the first and the last match are taken from what was kept. A total would be wrong.
        totals = sorted(name for name in uncertain if self.patterns[name].take not in ("first", "last"))
        if totals:
            values = {name: value for name, value in values.items() if name not in totals}
            caveat = f"It printed too much to be kept, so it has no {', '.join(totals)}."
            result = replace(result, run=replace(result.run, caveats=[*result.run.caveats, caveat]))
        warnings = self.backend.warnings()
        printed, _ = read_statistics({regex: Pattern(regex, "first") for regex in warnings}, output)
        if printed:
            caveats = [*result.run.caveats, *(warnings[regex] for regex in printed)]
            result = replace(result, run=replace(result.run, caveats=caveats))
        stats = stored.engine.stats | values if stored.engine else values
        stored = replace(stored, patterns=self.pattern_digests, reader=self.reader_digest)
        return replace(result, stats=stats, record=stored), output.end()

    def statistics(self, output: Output, patterns: Mapping[str, Pattern]) -> Statistics:
        """What these of its patterns find in a run's output."""
        found = read_statistics(patterns, output)
        for name in self._rules.milliseconds:
            value = found.values.get(name)
            if isinstance(value, int | float) and name not in self.planner.patterns:
                found.values[name] = value / 1000
        return found

    def claim(self, result: Result, output_end: str) -> Claim:
        """How the run ended, by a limit or by the planner's word."""
        if result.run.stopped_at:
            return limit_claim(result)
        return self.backend.read_claim(result, output_end)

    def validated(
        self, result: Result, record: RunRecord, claim: Claim, task: Task, meanwhile: Callable[[], None] | None = None
    ) -> tuple[Result, str | None]:
        """The result with its status by the validator's verdicts, and the traceback if the validator itself failed."""
        if not self.settings.validate_plans:
            unvalidated = replace(result, timings=replace(result.timings, validate_seconds=None))
            return judged(unvalidated, record, claim, None), None
        assert result.fingerprint
        validator = PlanValidator(task, result.fingerprint.task, self.settings, meanwhile)
        if not record.plans and self.may_blame_task(claim):
            fault = validator.task_fault()
            if fault:
                claim = Claim(Status.ERROR, f"the task is broken: {fault}", Cause.BROKEN_TASK)
        result = judged(result, record, claim, validator)
        seconds = round(validator.seconds, 4) if result.plans else None
        return replace(result, timings=replace(result.timings, validate_seconds=seconds)), validator.traceback

    def may_blame_task(self, claim: Claim) -> bool:
        """Whether this is how the planner would end on a task that is no PDDL."""
        refused = claim.status in (Status.UNSUPPORTED, Status.ERROR) and claim.cause is not Cause.CHANGED_TASK
        return refused and self.backend.reads_pddl

    def with_last_words(self, result: Result, output_end: str) -> Result:
        """The result with the end of its output, where it did not solve the task."""
        if result.status is Status.SOLVED:
            return replace(result, logs=[]) if result.logs else result
        engine = result.record.engine if result.record else None
        unprinted = [message for message in engine.messages if message not in output_end] if engine else []
        return replace(result, logs=[text for text in (output_end[-LOG_END_CHARACTERS:], *unprinted) if text])


def pattern_digests(planner: Planner) -> dict[str, str]:
    """By name, a digest of each pattern of the planner's own file."""
    return {name: digest(spelled_out(pattern)) for name, pattern in planner.patterns.items()}


def output_of(result: Result, path: str, size: int) -> Output:
    """What a run printed before it was over, from a file of this size."""
    late_bytes = result.record.late_bytes if result.record else 0
    cut_off = result.run.stopped_at is not None or result.run.signal is not None
    return Output(path, max(size - late_bytes, 0), cut_off=cut_off)
