"""Runs checks on candidate tasks: several at a time, none twice, and none once the budget has run out."""

import hashlib
import os
import tempfile
import threading
import time
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from pathlib import Path
from typing import NamedTuple, Self

from pytest_plannerbench.common.files import writing
from pytest_plannerbench.running.helper_pool import HelperPool, helper_pool
from pytest_plannerbench.shrinking.checks import DOMAIN_FILE, PROBLEM_FILE, Check, Observation

# How often a task is run again because a busy machine made it reach its limit.
_MOST_RERUNS = 2


class TaskFiles(NamedTuple):
    """The content of a task's two files."""

    domain: bytes
    problem: bytes

    @property
    def digest(self) -> bytes:
        return hashlib.sha256(b"\0".join(self)).digest()


class OutOfTime(Exception):
    """The budget has run out."""


class Trials:
    """The runs of one shrinking session, each on private copies of its task's files.

    Every check runs in a worker thread, so that the main thread can stop waiting at any moment. Leaving the `with`
    block ends the runs that are still going, and waits until their processes are gone.

    jobs: how many checks run at a time.
    runs: how many runs have been made, a witness's included.
    """

    def __init__(self, jobs: int, budget_seconds: float | None, task_words: frozenset[str]) -> None:
        self.jobs = jobs
        self.runs = 0
        self._deadline = time.monotonic() + budget_seconds if budget_seconds else None
        self._task_words = task_words
        self._started: dict[bytes, Future[Observation]] = {}
        self._counting = threading.Lock()
        self._helpers: list[HelperPool] = []
        self._lifeline, self._lifeline_end = os.pipe()
        self._workers = ThreadPoolExecutor(jobs, initializer=self._prepare_worker)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        os.write(self._lifeline_end, b"stop")
        self._workers.shutdown(cancel_futures=True)
        for helpers in self._helpers:
            helpers.close()
            helpers.lifeline = None
        os.close(self._lifeline)
        os.close(self._lifeline_end)

    def observe(self, check: Check, files: TaskFiles) -> Observation:
        """Run the check now, whether or not this task has been run before."""
        return self._wait(self._workers.submit(self._run, check, files))

    def observe_once(self, check: Check, files: TaskFiles, likely_next: Iterable[TaskFiles] = ()) -> Observation:
        """What the check finds on this task. Workers that would be idle meanwhile start on `likely_next`."""
        wanted = {each.digest: each for each in (files, *likely_next)}
        for digest, future in list(self._started.items()):
            if digest not in wanted and future.cancel():
                del self._started[digest]
        for digest, each in wanted.items():
            if digest not in self._started:
                self._started[digest] = self._workers.submit(self._run, check, each)
        return self._wait(self._started[files.digest])

    def check_budget(self) -> None:
        if self._deadline is not None and time.monotonic() >= self._deadline:
            raise OutOfTime

    def _wait(self, future: Future[Observation]) -> Observation:
        seconds = None if self._deadline is None else self._deadline - time.monotonic()
        if wait([future], seconds).not_done:
            raise OutOfTime
        return future.result()

    def _prepare_worker(self) -> None:
        helpers = helper_pool()
        helpers.lifeline = self._lifeline
        self._helpers.append(helpers)

    def _run(self, check: Check, files: TaskFiles) -> Observation:
        for _ in range(1 + _MOST_RERUNS):
            with writing(tempfile.gettempdir()), tempfile.TemporaryDirectory(prefix="plannerbench-") as scratch:
                folder = Path(scratch)
                (folder / DOMAIN_FILE).write_bytes(files.domain)
                (folder / PROBLEM_FILE).write_bytes(files.problem)
                observation = check.observe(folder, self._task_words)
            with self._counting:
                self.runs += len(observation.results)
            if not any(result.run.disturbed and result.run.stopped_at for result in observation.results):
                break
        return observation
