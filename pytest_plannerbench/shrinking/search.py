"""Decides which candidate to try next: many steps at once, then half of them, down to single ones."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import cycle, islice

from pytest_plannerbench.shrinking.candidates import Candidate, Layout, Standard, candidate_of
from pytest_plannerbench.shrinking.checks import Check, Observation
from pytest_plannerbench.shrinking.failure import Failure
from pytest_plannerbench.shrinking.text.editing import Edits, edited
from pytest_plannerbench.shrinking.text.reductions import REDUCTIONS, Reduction, joined
from pytest_plannerbench.shrinking.text.tree import Node
from pytest_plannerbench.shrinking.trials import Trials

# Hears of each candidate that has been judged: the kind of step, and the candidate if it was kept.
Listener = Callable[[str, Candidate | None, Observation], None]


class Search:
    """Shrinks `best` until no single step keeps the failure.

    It takes one decision at a time, in a fixed order. Further jobs only run ahead on the candidates that follow if
    the present one is refused, so their number does not change the result.
    """

    def __init__(
        self, start: Candidate, layout: Layout, check: Check, failure: Failure, trials: Trials, listener: Listener
    ) -> None:
        self.best = start
        self._layout = layout
        self._check = check
        self._failure = failure
        self._trials = trials
        self._listener = listener
        self._standard = Standard(start)
        # The steps that were tried alone. One that was kept cannot come up again.
        self._refused: set[Hashable] = set()

    def run(self) -> None:
        # How many reductions in a row have left the task as it was.
        settled = 0
        for reduction in cycle(REDUCTIONS):
            before = self.best
            self._apply(reduction)
            settled = settled + 1 if self.best is before else 0
            if settled == len(REDUCTIONS):
                return

    def _apply(self, reduction: Reduction) -> None:
        """Take those of the reduction's steps that keep the failure.

        A step that has lost the failure before is likely to do so again, so it comes last and is tried alone.
        """
        steps = sorted(reduction.steps(self.best.tree), key=self._was_refused)
        fresh = sum(not self._was_refused(step) for step in steps)
        made: dict[range, Candidate | None] = {}

        def candidate_for(chunk: range) -> Candidate | None:
            self._trials.check_budget()
            if chunk not in made:
                candidate = candidate_of(edited(self.best.tree, joined(steps[index] for index in chunk)), self._layout)
                is_worth_a_run = candidate.files != self.best.files and self._standard.is_met_by(candidate)
                made[chunk] = candidate if is_worth_a_run else None
            return made[chunk]

        # A stack of the ranges of steps that are yet to be tried.
        pending = [range(index, index + 1) for index in reversed(range(fresh, len(steps)))]
        pending.append(range(fresh))
        while pending:
            chunk = pending.pop()
            candidate = candidate_for(chunk)
            del made[chunk]
            pending += _halves(chunk)
            if len(chunk) == 1:
                self._refused.add(_identity(steps[chunk.start]))
            if candidate is None:
                continue
            ahead = islice(filter(None, map(candidate_for, _if_all_are_refused(pending))), self._trials.jobs - 1)
            observation = self._trials.observe_once(self._check, candidate.files, (each.files for each in ahead))
            is_kept = observation.failure == self._failure
            if is_kept:
                self.best = candidate
                pending = [each for each in pending if each.start not in chunk]
                made.clear()
            self._listener(reduction.name, candidate if is_kept else None, observation)

    def _was_refused(self, step: Edits) -> bool:
        return _identity(step) in self._refused


def _identity(step: Edits) -> Hashable:
    """What a step does, in a form that is equal for the same step on a later tree."""
    return tuple((key, edit.word if isinstance(edit, Node) else edit) for key, edit in step.items())


def _halves(chunk: range) -> list[range]:
    """The two halves, in the order for a stack: the first on top."""
    if len(chunk) < 2:
        return []
    middle = len(chunk) // 2
    return [chunk[middle:], chunk[:middle]]


def _if_all_are_refused(pending: Sequence[range]) -> Iterator[range]:
    stack = list(pending)
    while stack:
        chunk = stack.pop()
        yield chunk
        stack += _halves(chunk)
