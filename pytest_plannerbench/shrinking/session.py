"""One shrinking session: makes sure that the failure repeats, searches, and keeps the output folder up to date."""

import sys
import time
from pathlib import Path
from typing import NamedTuple

from pytest_plannerbench.common.files import MB, read_text
from pytest_plannerbench.common.plain_text import printable
from pytest_plannerbench.results.status import Status
from pytest_plannerbench.shrinking.candidates import Candidate, Layout, candidate_of
from pytest_plannerbench.shrinking.checks import Check, CommandCheck, Observation, PlannerCheck
from pytest_plannerbench.shrinking.output import OutputFolder, Record, State
from pytest_plannerbench.shrinking.search import Search
from pytest_plannerbench.shrinking.text.layout import as_written, laid_out
from pytest_plannerbench.shrinking.text.reading import read_tree
from pytest_plannerbench.shrinking.text.tree import count_words, walk
from pytest_plannerbench.shrinking.trials import OutOfTime, TaskFiles, Trials

MAX_TASK_BYTES = 16 * MB

# A search that keeps nothing for this long still shows that it is alive.
_SILENT_SECONDS = 10


class Request(NamedTuple):
    """A task, and the check that it fails."""

    domain: Path
    problem: Path
    check: PlannerCheck | CommandCheck


class NothingToShrink(Exception):
    """The original does not fail, or not reliably. The message says what was seen."""


def shrink(request: Request, output_dir: Path, *, jobs: int = 1, budget_seconds: float | None = None) -> Record:
    """Shrink the task into `output_dir`. After Ctrl-C, the record's state says so and the smallest task is there."""
    return _Session(request, output_dir, jobs, budget_seconds).run()


class _Session:
    """`_record` is None until the original is known to fail. From then on, `_smallest` is also on disk."""

    # What the check found on the smallest task.
    _observation: Observation

    def __init__(self, request: Request, output_dir: Path, jobs: int, budget_seconds: float | None) -> None:
        self._began = time.monotonic()
        self._last_line = self._began
        self._check = request.check
        texts = [read_text(path, MAX_TASK_BYTES) for path in (request.domain, request.problem)]
        self._tree = read_tree(texts[0], texts[1], str(request.domain), str(request.problem))
        self._original = TaskFiles(request.domain.read_bytes(), request.problem.read_bytes())
        self._smallest = self._original
        self._record: Record | None = None
        self._output = OutputFolder(output_dir, [request.domain, request.problem])
        task_words = frozenset(node.word.lower() for node in walk(*self._tree))
        self._trials = Trials(jobs, budget_seconds, task_words)

    def run(self) -> Record:
        state: State = "minimal"
        try:
            with self._trials:
                self._shrink()
        except OutOfTime:
            if self._record is None:
                raise NothingToShrink("The budget ran out before the failure was seen twice. Raise --budget.") from None
            state = "out-of-budget"
        except KeyboardInterrupt:
            if self._record is None:
                raise
            state = "interrupted"
        assert self._record
        self._record.state = state
        self._save()
        return self._record

    def _shrink(self) -> None:
        original = self._confirmed_failure()
        assert original.failure
        words = count_words(self._tree)
        self._observation = original
        self._record = Record(failure=original.failure.kind, reason=original.text, words_before=words, words=words)
        self._keep(self._original, words, original)
        self._say(f"the failure repeats: {original.text}")
        start, layout, check = self._starting_point(original)
        self._smallest = start.files
        Search(start, layout, check, original.failure, self._trials, self._hear).run()

    def _confirmed_failure(self) -> Observation:
        """How the original fails. A run that took its whole time limit is not repeated only to see it pass again."""
        first = self._trials.observe(self._check, self._original)
        if first.failure or first.results[0].status is not Status.TIMEOUT:
            self._require_repeat(first)
        if first.failure is None:
            raise NothingToShrink(f"The original does not fail: {first.text}. {_advice(self._check, first)}".strip())
        return first

    def _require_repeat(self, first: Observation) -> None:
        again = self._trials.observe(self._check, self._original)
        if again.failure != first.failure:
            raise NothingToShrink(
                f"The failure is flaky: runs on the same task differ.\n  first: {first.text}\n  later: {again.text}\n"
                "Give the planner a fixed seed, or pass --keep-if with a test that tries several times."
            )

    def _starting_point(self, original: Observation) -> tuple[Candidate, Layout, Check]:
        """The original in the neatest layout, and the check with the shortest limit, under which it still fails."""
        hurried = self._check.hurried(original)
        for check in (hurried,) if hurried == self._check else (hurried, self._check):
            for layout in (laid_out, as_written):
                start = candidate_of(self._tree, layout)
                if self._trials.observe(check, start.files).failure != original.failure:
                    continue
                if layout is as_written or check is not hurried:
                    # Chance would explain it just as well.
                    self._require_repeat(original)
                    self._say("the failure hangs on the files' layout or on the time limit, so that is kept")
                return start, layout, check
        self._require_repeat(original)
        raise NothingToShrink(
            "The failure goes away once the task is written out again, so it is flaky, or hangs on how the files are "
            "saved: on their encoding, their line ends, or text outside (define ...)."
        )

    def _hear(self, step: str, kept: Candidate | None, observation: Observation) -> None:
        if kept:
            self._keep(kept.files, count_words(kept.tree), observation)
        if kept or time.monotonic() - self._last_line > _SILENT_SECONDS:
            self._say(step)

    def _keep(self, files: TaskFiles, words: int, observation: Observation) -> None:
        """Make this the smallest task so far."""
        assert self._record
        self._smallest = files
        self._observation = observation
        self._record.words = words
        self._save()

    def _save(self) -> None:
        assert self._record
        self._record.runs = self._trials.runs
        self._record.seconds = round(time.monotonic() - self._began, 1)
        self._record.reason = self._observation.text
        self._record.plan = self._observation.results[0].plan
        if len(self._observation.results) > 1:
            self._record.refuting_plan = self._observation.results[1].plan
        self._output.save(self._smallest, self._record)
        self._output.save_test(self._check, self._observation)

    def _say(self, text: str) -> None:
        assert self._record
        self._last_line = time.monotonic()
        line = f"run {self._trials.runs:>4} {self._record.words:>9,} words  {printable(text)}"
        print(line, file=sys.stderr, flush=True)


def _advice(check: PlannerCheck | CommandCheck, passed: Observation) -> str:
    """What the user may have meant, where the original does not fail."""
    status = passed.results[0].status
    if isinstance(check, CommandCheck):
        return "It must exit with 0 on a task that shows the failure."
    if len(passed.results) > 1:
        return ""
    if status is Status.UNSOLVABLE or (status is Status.SOLVED and check.planner.optimal):
        return "If you doubt that claim, name a planner that refutes it with --against."
    if status is Status.SOLVED and check.witness:
        return 'A cheaper plan contradicts only a planner whose file says "optimal": true.'
    return "For anything but a crash, an invalid plan or a false claim, pass your own test with --keep-if."
