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
from pytest_plannerbench.shrinking.failure import makes_claim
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


class _Failing(NamedTuple):
    """A task that was seen to fail."""

    files: TaskFiles
    words: int
    observation: Observation


def shrink(request: Request, output_dir: Path, *, jobs: int = 1, budget_seconds: float | None = None) -> Record:
    """Shrink the task into `output_dir`. After Ctrl-C, the record's state says so and the smallest task is there."""
    return _Session(request, output_dir, jobs, budget_seconds).run()


class _Session:
    """The state of one call of `shrink`. `_smallest` is None until the original has been seen to fail."""

    def __init__(self, request: Request, output_dir: Path, jobs: int, budget_seconds: float | None) -> None:
        self._began = time.monotonic()
        self._last_line = self._began
        self._check = request.check
        domain_text = read_text(request.domain, MAX_TASK_BYTES)
        problem_text = read_text(request.problem, MAX_TASK_BYTES)
        self._tree = read_tree(domain_text, problem_text, str(request.domain), str(request.problem))
        self._words_before = count_words(self._tree)
        self._original = TaskFiles(_as_saved(request.domain, domain_text), _as_saved(request.problem, problem_text))
        self._smallest: _Failing | None = None
        self._output = OutputFolder(output_dir, [request.domain, request.problem])
        task_words = frozenset(node.word.lower() for node in walk(*self._tree))
        self._trials = Trials(jobs, budget_seconds, task_words)

    def run(self) -> Record:
        try:
            with self._trials:
                self._shrink()
        except OutOfTime:
            if self._smallest is None:
                raise NothingToShrink("The budget ran out during the run on the original. Raise --budget.") from None
            return self._save("out-of-budget")
        except KeyboardInterrupt:
            if self._smallest is None:
                raise
            return self._save("interrupted")
        return self._save("minimal")

    def _shrink(self) -> None:
        self._say("running the original")
        original = self._trials.observe(self._check, self._original)
        if original.failure is None:
            # It may fail only now and then, but to find that out is not worth a second whole time limit.
            if original.results[0].status is not Status.TIMEOUT:
                self._require_repeat(original)
            advice = _advice(self._check, original)
            raise NothingToShrink(f"The original does not fail: {original.text}. {advice}".strip())
        self._smallest = _Failing(self._original, self._words_before, original)
        self._require_repeat(original)
        self._say(f"the failure repeats: {original.text}")

        start, layout, check = self._starting_point(original)
        self._smallest = self._smallest._replace(files=start.files)
        self._save("running")
        Search(start, layout, check, original.failure, self._trials, self._hear).run()

    def _require_repeat(self, first: Observation) -> None:
        """Run the original again, and stop if that differs from the first run."""
        again = self._trials.observe(self._check, self._original)
        if again.failure != first.failure:
            raise NothingToShrink(
                f"The failure is flaky: runs on the same task differ.\n  first: {first.text}\n  later: {again.text}\n"
                "Give the planner a fixed seed, or pass --keep-if with a test that tries several times."
            )

    def _starting_point(self, original: Observation) -> tuple[Candidate, Layout, Check]:
        """The original in the neatest layout, and the check with the shortest limit, under which it still fails."""
        hurried = self._check.hurried(original)
        for check in (hurried, self._check):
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
            self._smallest = _Failing(kept.files, count_words(kept.tree), observation)
            self._save("running")
        if kept or time.monotonic() - self._last_line > _SILENT_SECONDS:
            self._say(step)

    def _save(self, state: State) -> Record:
        assert self._smallest
        files, words, observation = self._smallest
        assert observation.failure
        own, *others = observation.results
        record = Record(
            state=state,
            failure=observation.failure.kind,
            reason=observation.text,
            runs=self._trials.runs,
            seconds=round(time.monotonic() - self._began, 1),
            words_before=self._words_before,
            words=words,
            plan=own.plan,
            refuting_plan=others[0].plan if others else None,
        )
        self._output.save(files, record)
        self._output.save_test(self._check, observation)
        return record

    def _say(self, text: str) -> None:
        self._last_line = time.monotonic()
        words = self._smallest.words if self._smallest else self._words_before
        print(f"run {self._trials.runs:>4} {words:>9,} words  {printable(text)}", file=sys.stderr, flush=True)


def _as_saved(file: Path, text: str) -> bytes:
    """The bytes of a file whose text has been read. A pipe cannot be read twice, so its text stands in."""
    return file.read_bytes() if file.is_file() else text.encode()


def _advice(check: PlannerCheck | CommandCheck, passed: Observation) -> str:
    """What the user may have meant, where the original does not fail."""
    if isinstance(check, CommandCheck):
        return "It must exit with 0 on a task that shows the failure."
    if len(passed.results) > 1:
        return ""
    if makes_claim(passed.results[0]):
        return "If you doubt that claim, name a planner that refutes it with --against."
    if passed.results[0].status is Status.SOLVED and check.witness:
        return 'A cheaper plan contradicts only a planner whose file says "optimal": true.'
    return "For anything but a crash, an invalid plan or a false claim, pass your own test with --keep-if."
