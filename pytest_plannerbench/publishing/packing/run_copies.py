"""Copies each run's result, log and error file into a bundle."""

import os
from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.common.files import writing
from pytest_plannerbench.publishing.anonymity.files import anonymous_error_file, anonymous_log, anonymous_result
from pytest_plannerbench.publishing.anonymity.scrubber import Scrubber
from pytest_plannerbench.publishing.layout import stays_inside
from pytest_plannerbench.publishing.logs import LogReading, differing_statistics, read_log
from pytest_plannerbench.publishing.packing.task_copies import TaskCopy, file_names_of, new_digest
from pytest_plannerbench.results.judging import claim_of
from pytest_plannerbench.results.record import Cause, Claim
from pytest_plannerbench.results.result import DamagedResult, Result, encode_result
from pytest_plannerbench.results.sandbox import Sandbox
from pytest_plannerbench.results.scan import load
from pytest_plannerbench.results.status import Status
from pytest_plannerbench.running.reading.reading import Reading


class RunCopier:
    """Copies runs from one sandbox to the bundle's. With a scrubber, they become anonymous on the way."""

    def __init__(
        self,
        source: Sandbox,
        target: Sandbox,
        tasks: Mapping[str, TaskCopy],
        planner_files: Mapping[str, str],
        readings: Mapping[str, Reading],
        scrubber: Scrubber | None,
    ) -> None:
        self._source = source
        self._target = target
        self._tasks = tasks
        self._planner_files = planner_files
        self._readings = readings
        self._scrubber = scrubber

    def copy(self, paths: Sequence[str]) -> list[str]:
        """Copy the runs of these result files. Returns the logs left out since scrubbing would falsify them."""
        withheld = []
        for path in paths:
            result = self._load(path)
            copy = self._with_bundled_paths(result)
            if self._scrubber:
                copy = anonymous_result(copy, self._scrubber)
            with_log = self._copy_log(result, copy)
            if with_log is None:
                withheld.append(result.run.log_file or "")
            self._copy_error_file(result)
            _write(self._place_of(path, result), encode_result(with_log or copy))
        return withheld

    def _load(self, path: str) -> Result:
        try:
            result = load(path)
        except DamagedResult:
            result = None
        if result is None:
            raise UserError(f"{path}: changed while the bundle was made. Wait until the sweep has ended.")
        return result

    def _place_of(self, path: str, result: Result) -> str:
        """A result keeps its name. A marker becomes an interrupted run, whose process nobody looks for."""
        within = path.removeprefix(f"{self._source.results_dir}/")
        if within != path:
            return f"{self._target.results_dir}/{within}"
        return self._target.files(result.planner.tag, result.task.task_id, result.run.repetition).interrupted

    def _with_bundled_paths(self, result: Result) -> Result:
        task_id, fingerprint, log = result.task.task_id, result.fingerprint, result.run.log_file
        if log and not (log.startswith("logs/") and stays_inside(log)):
            log = None
        return replace(
            result,
            task=replace(result.task, **file_names_of(task_id, result.task.problem_file, self._tasks)),
            planner=replace(result.planner, config_file=self._planner_files.get(result.planner.tag, "")),
            run=replace(result.run, log_file=log),
            fingerprint=fingerprint and replace(fingerprint, task=new_digest(task_id, fingerprint.task, self._tasks)),
        )

    def _copy_log(self, result: Result, copy: Result) -> Result | None:
        """Returns the copy with the size that its log has now, or None if the log had to be left out."""
        source = f"{self._source.root}/{copy.run.log_file}"
        target = f"{self._target.root}/{copy.run.log_file}"
        content = _content_of(source) if copy.run.log_file else None
        record = copy.record
        if content is None or (record and record.log_bytes not in (None, len(content))):
            # It is gone, or is that of another run.
            return copy
        if self._scrubber is None:
            _write(target, content)
            return copy
        in_time = max(len(content) - record.late_bytes, 0) if record else len(content)
        early = anonymous_log(content[:in_time], self._scrubber)
        late = anonymous_log(content[in_time:], self._scrubber)
        _write(target, early + late)
        if record:
            copy = replace(copy, record=replace(record, log_bytes=len(early + late), late_bytes=len(late)))
        reading = self._readings.get(result.planner.tag)
        if early + late == content or reading is None or result.fingerprint is None:
            return copy
        fitting = _fitted(copy, read_log(reading, copy, target), result, reading, source)
        if fitting is None:
            os.unlink(target)
        return fitting

    def _copy_error_file(self, result: Result) -> None:
        if result.reason is None:
            return
        run = (result.planner.tag, result.task.task_id, result.run.repetition)
        content = _content_of(self._source.files(*run).error)
        if content is not None:
            scrubbed = anonymous_error_file(content, result, self._scrubber) if self._scrubber else content
            _write(self._target.files(*run).error, scrubbed)


def _fitted(copy: Result, scrubbed: LogReading, result: Result, reading: Reading, log: str) -> Result | None:
    """The copy with the texts that its scrubbed log gives, or None if that gives another number or claim than `log`."""
    changed = differing_statistics(copy, scrubbed.values)
    if not changed and _meaning(scrubbed.claim) in (None, _meaning(claim_of(copy))):
        return copy
    original = read_log(reading, result, log)
    if _meaning(original.claim) != _meaning(scrubbed.claim):
        return None
    stats = dict(copy.stats)
    for name in set(changed).difference(differing_statistics(result, original.values)):
        if not (isinstance(stats.get(name), str) and isinstance(scrubbed.values[name], str)):
            return None
        stats[name] = scrubbed.values[name]
    return replace(copy, stats=stats)


def _meaning(claim: Claim | None) -> tuple[Status, Cause | None] | None:
    """A claim without its words."""
    return None if claim is None else (claim.status, claim.cause)


def _content_of(path: str) -> bytes | None:
    """None if there is no such file."""
    if not os.path.isfile(path):
        return None
    try:
        with open(path, "rb") as file:
            return file.read()
    except OSError as error:
        raise UserError(f"{path}: cannot read it ({error.strerror}). Check its permissions.") from error


def _write(path: str, content: bytes) -> None:
    """Nobody else sees the bundle's folder, so its many files need not appear whole."""
    folder = os.path.dirname(path)
    with writing(path):
        if not os.path.isdir(folder):
            os.makedirs(folder, exist_ok=True)
        with open(path, "wb") as file:
            file.write(content)
