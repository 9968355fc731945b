"""Finds the commit at which a planner got worse, by the gate's rule. It builds in the cache, never in a checkout."""

import tempfile
from collections.abc import Callable, Sequence
from enum import StrEnum
from typing import NamedTuple

from msgspec.structs import replace

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.common.git import GitFailed, git
from pytest_plannerbench.experiment.details import Settings
from pytest_plannerbench.experiment.pair import Pair
from pytest_plannerbench.experiment.planner import Planner
from pytest_plannerbench.regression.measurement import Measurement, Policies
from pytest_plannerbench.regression.reruns import Recording, Reruns, Ruling
from pytest_plannerbench.regression.rule import judge, regressions
from pytest_plannerbench.results.result import Result
from pytest_plannerbench.results.sandbox import Sandbox
from pytest_plannerbench.running.availability import problem_with, require_planners
from pytest_plannerbench.running.builds import BuildFailed, built_at, repository_of
from pytest_plannerbench.running.solve import Solver


class Commit(NamedTuple):
    """A commit, which prints with its short hash."""

    hash: str
    subject: str

    def __str__(self) -> str:
        return f"{self.hash[:12]} {self.subject}"


class Answer(NamedTuple):
    """What a bisection found."""

    # The first bad commit, or none if nothing is worse. Several, oldest first, where skipped commits hide it.
    suspects: list[Commit]
    # By the name of a pair, what is worse at the last of the suspects.
    worse: dict[str, str]
    # The pairs that are worse at the bad revision, but not yet there.
    worse_later: list[str]


class _Verdict(StrEnum):
    """What a commit turns out to be."""

    GOOD = "good"
    BAD = "bad"
    SKIPPED = "skipped"


class _Probe(NamedTuple):
    """A pair that is worse at the bad revision."""

    pair: Pair
    good: Measurement
    # What a run at each end took together.
    seconds: float


class Bisection:
    """One search through a planner's history. `say` shows a line of progress.

    `_probes` are the pairs that tell a bad commit from a good one, the cheapest first. `_rulings` has what is known
    of them at each commit, by the pair's name, so that none is run twice there.
    """

    def __init__(self, planner: Planner, pairs: Sequence[Pair], settings: Settings, say: Callable[[str], None]) -> None:
        self._planner = planner
        self._pairs = pairs
        self._settings = settings
        self._say = say
        self._policy = Policies(settings.regression, [planner])[planner.tag]
        self._repository = repository_of(planner, settings, say)
        self._probes: list[_Probe] = []
        self._rulings: dict[str, dict[str, Ruling]] = {}
        self._solvers: dict[str | None, Solver] = {}

    def run(self, good_revision: str, bad_revision: str) -> Answer:
        good = self._commit_of("--good", good_revision)
        bad = self._commit_of("--bad", bad_revision)
        if good != bad:
            self._find_probes(good, bad)
        if not self._probes:
            return Answer([], {}, [])
        goods = [good, *self._good_merge_bases(good, bad)]
        suspects = self._narrow(goods, bad)

        planner = self._built(suspects[-1])
        worse = {probe.pair.name: self._ruling(planner, probe).complaint for probe in self._probes}
        return Answer(
            [self._describe(commit) for commit in suspects],
            {name: text for name, text in worse.items() if text},
            [name for name, text in worse.items() if not text],
        )

    def _commit_of(self, flag: str, revision: str) -> str:
        try:
            return self._repository.commit_of(revision)
        except UserError as error:
            raise UserError(f"{flag}: {error}") from error

    def _find_probes(self, good: str, bad: str) -> None:
        """Run every pair at both ends, and keep those that got worse."""
        before, after = self._built(good), self._built(bad)
        require_planners([before, after])
        self._say(f"running {len(self._pairs)} task(s) at both ends")
        disturbed = 0
        for pair in self._pairs:
            recording, ruling = self._at_both_ends(before, after, pair)
            disturbed += bool(recording.measurement.disturbed or (ruling and ruling.measurement.disturbed))
            if ruling is None:
                why = recording.measurement.disturbed or recording.result.status
                self._say(f"  {pair.name} is left out, as the good revision gives no measure on it: {why}")
            elif ruling.complaint:
                self._say(f"  {pair.name}: {ruling.complaint}")
                seconds = sum(end.timings.total_seconds or 0 for end in (recording.result, ruling.results[-1]))
                self._probes.append(_Probe(pair, recording.measurement, seconds))
                self._rulings.setdefault(bad, {})[pair.name] = ruling
        if disturbed and not self._probes:
            raise UserError(f"the runs on {disturbed} task(s) were disturbed. Try again when the machine is less busy.")
        self._probes.sort(key=lambda probe: probe.seconds)

    def _at_both_ends(self, before: Planner, after: Planner, pair: Pair) -> tuple[Recording, Ruling | None]:
        """The pair at the good end and, if that can serve as a baseline, the ruling on it at the bad end."""
        at_good = self._reruns(before, pair)
        recording = at_good.record(self._solve(before, pair), repeat=False)
        if not recording.measurement.is_recordable:
            return recording, None
        at_bad = self._reruns(after, pair)
        first = self._solve(after, pair)
        findings = judge(recording.measurement, at_bad.measure(first), self._policy, {})
        # The good end is measured with a baseline's care only where that can matter.
        if regressions(findings) or any(finding.noisy for finding in findings):
            recording = at_good.record(recording.result)
        for name in recording.varying.keys() & {"cost", *self._policy.stats}:
            self._say(f"  warning: '{name}' varies between runs on {pair.name}, so the answer may be chance")
        return recording, at_bad.rule(first, recording.measurement, {})

    def _good_merge_bases(self, good: str, bad: str) -> list[str]:
        """Where the good revision is on another branch, the search can start only if the branches' fork is good."""
        try:
            bases = self._git("merge-base", "--all", good, bad).split()
        except GitFailed as failure:
            raise UserError(
                "--good and --bad share no history. If the clone is shallow, run `git fetch --unshallow`."
            ) from failure
        for base in bases:
            verdict = _Verdict.GOOD if base == good else self._judge(base)
            if verdict is _Verdict.BAD:
                raise UserError(
                    f"the planner is already worse at {self._describe(base)}, from which --good descends. So it was "
                    "mended on the way to --good. Name an earlier revision as good."
                )
            if verdict is _Verdict.SKIPPED:
                self._say("warning: the fork of the two revisions cannot be judged, so it is taken to be good")
        return bases

    def _narrow(self, goods: list[str], bad: str) -> list[str]:
        """The commits that may be the first bad one, oldest first. The last is known to be bad."""
        skipped: set[str] = set()
        skipped_in_a_row = 0
        while True:
            span = [bad, "--not", *goods]
            # git puts first the commit that halves the rest best, across merges too.
            ranked = [line.split()[0] for line in self._git("rev-list", "--bisect-all", *span).splitlines()]
            untried = [commit for commit in ranked if commit != bad and commit not in skipped]
            if not untried:
                return self._git("rev-list", "--topo-order", "--reverse", *span).split()
            self._say(f"{len(ranked)} commits are left")
            # Broken commits come in rows, so each further one doubles the distance from the middle.
            commit = untried[(2**skipped_in_a_row - 1) % len(untried)]
            verdict = self._judge(commit)
            skipped_in_a_row = skipped_in_a_row + 1 if verdict is _Verdict.SKIPPED else 0
            if verdict is _Verdict.BAD:
                bad = commit
            elif verdict is _Verdict.GOOD:
                goods = [*goods, commit]
            else:
                skipped.add(commit)

    def _judge(self, commit: str) -> _Verdict:
        verdict, reason = self._verdict_on(commit)
        self._say(f"{verdict}: {self._describe(commit)}" + (f" ({reason})" if reason else ""))
        return verdict

    def _verdict_on(self, commit: str) -> tuple[_Verdict, str]:
        """The verdict, with its reason. The first pair that is worse decides."""
        try:
            planner = self._built(commit)
        except BuildFailed:
            return _Verdict.SKIPPED, "it does not build"
        problem = problem_with(planner)
        if problem:
            return _Verdict.SKIPPED, problem
        disturbed = None
        for probe in self._probes:
            ruling = self._ruling(planner, probe)
            if ruling.complaint:
                return _Verdict.BAD, f"on {probe.pair.name}"
            disturbed = disturbed or ruling.measurement.disturbed
        if disturbed:
            return _Verdict.SKIPPED, f"disturbed: {disturbed}"
        return _Verdict.GOOD, ""

    def _ruling(self, planner: Planner, probe: _Probe) -> Ruling:
        assert planner.source
        known = self._rulings.setdefault(planner.source.commit or "", {})
        if probe.pair.name not in known:
            first = self._solve(planner, probe.pair)
            known[probe.pair.name] = self._reruns(planner, probe.pair).rule(first, probe.good, {})
        return known[probe.pair.name]

    def _reruns(self, planner: Planner, pair: Pair) -> Reruns:
        return Reruns(pair, self._policy, lambda: self._solve(planner, pair))

    def _solve(self, planner: Planner, pair: Pair) -> Result:
        """One run, in a sandbox of its own, so that the experiment's results stay as they are."""
        assert planner.source
        if planner.source.commit not in self._solvers:
            self._solvers[planner.source.commit] = Solver(planner, self._settings)
        solver = self._solvers[planner.source.commit]
        with tempfile.TemporaryDirectory(prefix="plannerbench-") as scratch:
            files = Sandbox(scratch).files(planner.tag, pair.task.task_id, pair.repetition)
            return solver.solve(replace(pair, planner=planner), files, scratch=scratch)

    def _built(self, commit: str) -> Planner:
        return built_at(self._planner, commit, self._settings, self._say)

    def _describe(self, commit: str) -> Commit:
        return Commit(commit, self._git("log", "-1", "--no-show-signature", "--format=%s", commit))

    def _git(self, *arguments: str) -> str:
        return git(self._repository.folder, *arguments)
