"""A sweep of two planners that stops as soon as it is clear which solves more."""

import time
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pytest

from pytest_plannerbench.common.errors import UserError, suggest
from pytest_plannerbench.experiment.pair import Pair
from pytest_plannerbench.plugin.study import Case, Outcome, Summary
from pytest_plannerbench.plugin.sweep import Sweep
from pytest_plannerbench.results.manifest import Sample
from pytest_plannerbench.results.result import Result
from pytest_plannerbench.results.rows import read_rows
from pytest_plannerbench.results.status import Status
from pytest_plannerbench.running.registration import register
from pytest_plannerbench.running.run_paths import clear_dead_runs
from pytest_plannerbench.running.stopping import SequentialTest, random_order

# The manifest is written again only after this many times as long as writing it took.
_SHARE_FOR_NOTES = 20


class DecidingSweep(Sweep):
    """Runs both planners on one task after another, in a random order."""

    def __init__(self, directory: Path, config: pytest.Config, shared: bytes | None) -> None:
        super().__init__(directory, config, shared)
        for flag in ("--shard", "--baseline"):
            if config.getoption(flag):
                raise UserError(f"--until-decided: does not go with {flag}. Leave one of them out.")
        if self._loaded.frozen:
            raise UserError("--until-decided: a generated job's pairs are fixed. Give --exp-dir the experiment.")
        self._tags = _two_tags(config.getoption("--until-decided"), list(self.manifest.expected))
        first, second = (set(self.manifest.expected[tag]) for tag in self._tags)
        self._position = {task_id: place for place, task_id in enumerate(random_order(first & second))}
        if not self._position:
            raise UserError(f"--until-decided: {' and '.join(self._tags)} have no task in common. Check their tracks.")
        self.order_key = self._place_of
        self._test = SequentialTest()
        # In the controller: the tasks to come, last first, and by task what its runs have given so far.
        self._waiting: list[str] = []
        self._finished: dict[str, list[Mapping[str, Any]]] = {}
        self._runs_of: Counter[str] = Counter()
        self._task_count = 0
        # The pairs of the tasks that have been reached, and when the manifest is next told of them.
        self._reached: set[tuple[str, str]] = set()
        self._next_note = 0.0

    def cases(self) -> list[Case]:
        return [
            case
            for case in super().cases()
            if case.subject.planner.tag in self._tags and case.subject.task.task_id in self._position
        ]

    def _place_of(self, case: Case) -> tuple[int, ...]:
        pair: Pair = case.subject
        return self._position[pair.task.task_id], self._tags.index(pair.planner.tag), pair.repetition

    def begin(self, asked: Sequence[Case]) -> None:
        """A pair is asked for only once it has run, so that those left out are not MISSING."""
        super().begin([])

    def expect(self, cases: Sequence[Case]) -> None:
        self._runs_of = Counter(case.subject.task.task_id for case in cases)
        runs_of_a_task = 2 * self.settings.repetitions
        whole = [task_id for task_id, count in self._runs_of.items() if count == runs_of_a_task]
        self._waiting = sorted(whole, key=self._position.__getitem__, reverse=True)
        self._task_count = len(whole)

    def outcome(self, pair: Pair, result: Result, replayed: bool) -> Outcome:
        outcome = super().outcome(pair, result, replayed)
        return replace(outcome, data={**outcome.data, "disturbed": result.run.disturbed})

    def has_seen_enough(self, data: Mapping[str, Any]) -> bool:
        """Only an unbroken start of the order counts, since under xdist the quick tasks come back first."""
        self._finished.setdefault(data["task-id"], []).append(data)
        while self._waiting and self._test.winner() is None:
            runs = self._finished.get(self._waiting[-1], [])
            if len(runs) < self._runs_of[self._waiting[-1]]:
                break
            task_id = self._waiting.pop()
            self._reached.update((tag, task_id) for tag in self._tags)
            if not any(run["disturbed"] or run["status"] == Status.KILLED for run in runs):
                self._test.add(*(self._solved(tag, runs) for tag in self._tags))
            self._note_progress()
        return self._test.winner() is not None

    def _note_progress(self) -> None:
        """Tell the manifest of the pairs so far, so that an unfinished sweep can be looked at."""
        began = time.monotonic()
        if began >= self._next_note:
            programs = self._loaded.programs
            register(self.sandbox, self.manifest, self._reached, programs, sample=self._sample(), find_duplicates=False)
            self._next_note = began + _SHARE_FOR_NOTES * (time.monotonic() - began)

    def _sample(self) -> Sample:
        reached = self._task_count - len(self._waiting)
        return Sample(self._tags, reached, self._task_count, decided=self._test.winner() is not None)

    def _solved(self, tag: str, runs: list[Mapping[str, Any]]) -> bool:
        """As in the tables, a pair is solved if more than half of its runs are."""
        solved = [run for run in runs if run["planner"] == tag and run["status"] == Status.SOLVED]
        return 2 * len(solved) > self.settings.repetitions

    def finish(self, data: Sequence[Mapping[str, Any]], sharded: bool) -> Summary:
        winner, test = self._test.winner(), self._test
        verdict = "undecided" if winner is None else f"decided: {self._tags[winner]} solves more"
        clear_dead_runs(self.sandbox)
        ran = {(each["planner"], each["task-id"]) for each in data}
        programs = self._loaded.programs
        register(self.sandbox, self.manifest, ran, programs, sample=self._sample())
        if winner is not None:
            register(self.sandbox, self.manifest, ran, programs, sample=self._sample(), withdrawn=self._left_out())
        summary = self.report(ran)
        wins = ", ".join(f"{count} only by {tag}" for tag, count in zip(self._tags, test.wins, strict=True))
        text = f"{verdict} (at 5%, after {test.tasks} of {self._task_count} tasks; solved: {wins})"
        return replace(summary, text=f"{summary.text}\n\n{text}")

    def _left_out(self) -> set[tuple[str, str]]:
        """Both planners' pairs on each task that was not reached, unless both have a current result for it."""
        rows = [row for row in read_rows(self.sandbox).rows if row.planner in self._tags]
        current = Counter(row.task.task_id for row in rows if row.status is not Status.MISSING)
        open_tasks = [task_id for task_id in self._position if current[task_id] < 2 * self.settings.repetitions]
        return {(tag, task_id) for tag in self._tags for task_id in open_tasks}


def _two_tags(typed: str, tags: list[str]) -> tuple[str, str]:
    """The two planners that the option names. A tag may hold a comma itself."""
    parts = typed.split(",")
    for place in range(1, len(parts)):
        first, second = ",".join(parts[:place]).strip(), ",".join(parts[place:]).strip()
        if first in tags and second in tags and first != second:
            return first, second
    unknown = [part.strip() for part in parts if part.strip() not in tags]
    if len(parts) == 2 and unknown:
        raise UserError(f"--until-decided: there is no planner '{unknown[0]}'. {suggest(unknown[0], tags)}")
    raise UserError(f"--until-decided={typed}: name two different planners, as in --until-decided=base,new.")
