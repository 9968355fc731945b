"""When the gate runs a pair again: after a disturbed run, to vote on what noise can explain, and to record it well."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from pytest_plannerbench.experiment.pair import Pair
from pytest_plannerbench.experiment.tolerances import Policy
from pytest_plannerbench.regression.measurement import Measurement, is_timed, measure, with_best_times
from pytest_plannerbench.regression.rule import Finding, judge, regressions
from pytest_plannerbench.results.result import Result
from pytest_plannerbench.results.row import row_of

# Beyond this many reruns, the machine is taken to be too busy for this pair.
_RERUNS_IF_DISTURBED = 2


class Ruling(NamedTuple):
    """The outcome of holding a pair against its baseline. The last of `results` decides."""

    results: list[Result]
    measurement: Measurement
    findings: list[Finding]

    @property
    def complaint(self) -> str:
        """What got worse, or nothing."""
        return "; ".join(finding.text for finding in regressions(self.findings))


class Recording(NamedTuple):
    """What a baseline keeps of a pair."""

    # The last run that was not disturbed, if there is one.
    result: Result
    measurement: Measurement
    # By name, the least and the greatest value of each count that differed between the runs.
    varying: dict[str, tuple[float, float]]


def most_runs(policy: Policy) -> int:
    """How often one pair may be run."""
    return 1 + policy.reruns + _RERUNS_IF_DISTURBED


def deserves_rerun(attempts: Sequence[Sequence[Finding]], reruns: int) -> bool:
    """Whether the vote on a verdict that noise can explain is still open. It has up to 1 + `reruns` runs.

    To demand that all of them fail, or to trust a narrow pass, would let one lucky run hide a real slowdown.
    """
    began_in_doubt = any(finding.noisy for finding in attempts[0])
    is_still_in_doubt = all(finding.noisy for finding in regressions(attempts[-1]))
    if not (began_in_doubt and is_still_in_doubt):
        return False
    failed = sum(bool(regressions(findings)) for findings in attempts)
    passed = len(attempts) - failed
    votes = 1 + reruns
    return 2 * failed <= votes and 2 * passed < votes


class Reruns:
    """Runs one pair as often as the gate needs. `run_again` makes one more run of it."""

    def __init__(self, pair: Pair, policy: Policy, run_again: Callable[[], Result]) -> None:
        self._pair = pair
        self._policy = policy
        self._run_again = run_again

    def measure(self, result: Result) -> Measurement:
        return measure(row_of(result, self._pair.task), self._policy)

    def rule(self, first: Result, before: Measurement | None, references: Mapping[str, float]) -> Ruling:
        """Hold the pair against `before`. `references` has the time of the reference search on each processor."""

        def findings_on(run: Measurement) -> list[Finding]:
            return judge(before, run, self._policy, references)

        def is_open(runs: list[Measurement]) -> bool:
            return deserves_rerun([findings_on(run) for run in runs], self._policy.reruns)

        results = self._run_while(first, is_open)
        last = self.measure(results[-1])
        return Ruling(results, last, findings_on(last))

    def record(self, first: Result, *, repeat: bool = True) -> Recording:
        """Measure the pair for a baseline. Without `repeat`, only a disturbed run is made again."""
        results = self._run_while(first, lambda runs: repeat and self._needs_another(runs))
        sound = [result for result in results if not result.run.disturbed] or results
        runs = [self.measure(result) for result in sound]
        return Recording(sound[-1], with_best_times(runs[-1], runs[:-1]), _varying_counts(runs))

    def _needs_another(self, runs: list[Measurement]) -> bool:
        """One unlucky time in a baseline would hide a slowdown, and one run cannot show that a count varies."""
        last = runs[-1]
        return is_timed(last, self._policy) or (len(runs) == 1 and bool(last.stats) and not last.cut_off)

    def _run_while(self, first: Result, wants_more: Callable[[list[Measurement]], bool]) -> list[Result]:
        """All the runs that were made. `wants_more` sees those that were not disturbed."""
        results = [first]
        while True:
            sound = [self.measure(result) for result in results if not result.run.disturbed]
            if results[-1].run.disturbed:
                goes_on = len(results) - len(sound) <= _RERUNS_IF_DISTURBED
            else:
                goes_on = len(sound) <= self._policy.reruns and wants_more(sound)
            if not goes_on:
                return results
            results.append(self._run_again())


def _varying_counts(runs: Sequence[Measurement]) -> dict[str, tuple[float, float]]:
    """The whole-numbered statistics, and the cost, that differ between runs which ended by themselves."""
    values: dict[str, list[float]] = {}
    for run in runs:
        if run.cut_off:
            continue
        if run.cost is not None:
            values.setdefault("cost", []).append(run.cost)
        for name, value in run.stats.items():
            if isinstance(value, int):
                values.setdefault(name, []).append(value)
    return {name: (min(seen), max(seen)) for name, seen in values.items() if min(seen) != max(seen)}
