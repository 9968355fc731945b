"""Planners side by side, always on the same tasks."""

import math
import statistics
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from typing import Any

import msgspec

from pytest_plannerbench.reporting.attributes import SHORTEST_SECONDS, statistic_names
from pytest_plannerbench.reporting.evaluation import Domain, Evaluation
from pytest_plannerbench.results.row import Row, is_number, median


class Numbers(msgspec.Struct, frozen=True, rename="kebab"):
    """The base of what is stored as it is in the JSON files, so that a field's name is public."""


class Runtime(Numbers, frozen=True):
    """Seconds to the first valid plan, over some solved pairs."""

    tasks: int
    mean_seconds: float | None = None
    geometric_mean_seconds: float | None = None
    median_seconds: float | None = None
    max_seconds: float | None = None
    mean_memory_mb: float | None = None


class CommonRuntime(Numbers, frozen=True):
    """Some planners' runtimes on the tasks of these tracks that all of them solved."""

    tracks: list[str]
    planners: dict[str, Runtime]


class HeadToHead(Numbers, frozen=True):
    """Of the tasks that every planner attempted, how many each solved, and how many no other did."""

    tasks: int
    solved: dict[str, int]
    unique: dict[str, int]


class Spread(Numbers, frozen=True):
    """How much a planner's repetitions differ."""

    # Pairs that some runs solved and others did not.
    mixed_pairs: int
    # The range of a solved pair's times, as a share of their median.
    median_range: float | None
    max_range: float | None


class MeanCoverage(Numbers, frozen=True):
    """How many tasks a planner solved, taking each repetition as a sweep of its own."""

    mean: float
    # None unless all of the planner's pairs have equally many runs, and more than one.
    standard_deviation: float | None
    per_repetition: list[int]

    @property
    def text(self) -> str:
        if self.standard_deviation is None:
            return f"{self.mean:.2f}"
        return f"{self.mean:.2f} \N{PLUS-MINUS SIGN} {self.standard_deviation:.2f}"


class DomainStatistic(Numbers, frozen=True):
    """Each planner's median of one statistic in one domain."""

    track: str
    domain: str
    tasks: int
    medians: dict[str, float | None]


def runtime(pairs: Collection[Row]) -> Runtime:
    """The runtime of these solved pairs."""
    seconds = [pair.plan_seconds for pair in pairs if pair.plan_seconds is not None]
    if not seconds:
        return Runtime(len(pairs))
    memory = [pair.peak_memory_mb for pair in pairs if pair.peak_memory_mb is not None]
    return Runtime(
        tasks=len(pairs),
        mean_seconds=sum(seconds) / len(seconds),
        geometric_mean_seconds=math.exp(math.fsum(log_seconds(seconds)) / len(seconds)),
        median_seconds=statistics.median(seconds),
        max_seconds=max(seconds),
        mean_memory_mb=sum(memory) / len(memory) if memory else None,
    )


def log_seconds(times: Iterable[float]) -> Iterable[float]:
    """The logarithm of each time, of which none is taken to be shorter than a clock can tell."""
    return map(math.log, [seconds if seconds > SHORTEST_SECONDS else SHORTEST_SECONDS for seconds in times])


def common_runtimes(evaluation: Evaluation) -> list[CommonRuntime]:
    """Runtimes on commonly solved tasks. Tracks are taken together where the same planners solved something in them.

    One group for all would be empty as soon as one planner keeps to a track, or solves nothing.
    """
    groups: dict[tuple[str, ...], list[str]] = {}
    for track in evaluation.tracks:
        coverage = {tag: tally.per_track.get(track) for tag, tally in evaluation.tallies.items()}
        solvers = tuple(tag for tag, found in coverage.items() if found and found.solved)
        groups.setdefault(solvers, []).append(track)
    runtimes = []
    for tags, tracks in groups.items():
        if len(tags) < 2:
            continue
        shared = shared_tasks([evaluation.solved[tag] for tag in tags])
        common = [task_id for task_id in shared if evaluation.domain_of[task_id].track in tracks]
        if common:
            planners = {tag: runtime(list(map(evaluation.solved[tag].__getitem__, common))) for tag in tags}
            runtimes.append(CommonRuntime(tracks, planners))
    return runtimes


def head_to_head(evaluation: Evaluation) -> HeadToHead:
    """Coverage on the tasks that every planner attempted."""
    common = set(evaluation.tasks).intersection(*evaluation.attempted.values())
    solved = {tag: common.intersection(evaluation.solved[tag]) for tag in evaluation.planners}
    solvers: Counter[str] = Counter()
    for task_ids in solved.values():
        solvers.update(task_ids)
    once = {task_id for task_id, count in solvers.items() if count == 1}
    counts = {tag: len(task_ids) for tag, task_ids in solved.items()}
    unique = {tag: len(task_ids & once) for tag, task_ids in solved.items()}
    return HeadToHead(len(common), counts, unique)


def spread(pairs: Iterable[Row]) -> Spread:
    """How much the runs of these pairs differ."""
    mixed = 0
    ranges = []
    for pair in pairs:
        mixed += len({run.solved for run in pair.runs}) > 1
        ends = pair.spread("plan_seconds")
        if pair.solved and pair.plan_seconds and ends:
            ranges.append((ends[1] - ends[0]) / pair.plan_seconds)
    return Spread(mixed, median(ranges), max(ranges, default=None))


def mean_coverage(pairs: Iterable[Row]) -> MeanCoverage:
    """The mean and the sample standard deviation of the coverage of the first runs, the second runs, and so on.

    Imported pairs may differ in their numbers of runs. Each then adds the share of its runs that are solved.
    """
    runs_of = [pair.runs or (pair,) for pair in pairs]
    solved: Counter[int] = Counter()
    for runs in runs_of:
        for run in runs:
            solved[run.repetition] += run.solved
    counts = [solved[repetition] for repetition in sorted(solved)]
    if len(counts) < 2 or any(len(runs) < len(counts) for runs in runs_of):
        shares = [statistics.fmean(run.solved for run in runs) for runs in runs_of]
        return MeanCoverage(math.fsum(shares), None, counts)
    return MeanCoverage(statistics.fmean(counts), statistics.stdev(counts), counts)


def domain_statistics(evaluation: Evaluation) -> dict[str, list[DomainStatistic]]:
    """By the statistic's name. Within a domain, the planners that report it are compared on tasks that all solved."""
    found = {name: _per_domain(evaluation, name) for name in statistic_names(evaluation.pairs)}
    return {name: domains for name, domains in found.items() if domains}


def _per_domain(evaluation: Evaluation, name: str) -> list[DomainStatistic]:
    values: dict[Domain, dict[str, dict[str, Any]]] = {}
    for tag in evaluation.planners:
        for task_id, pair in evaluation.solved[tag].items():
            value = pair.stats.get(name)
            if value is not None and is_number(value):
                by_planner = values.setdefault(evaluation.domain_of[task_id], {})
                by_planner.setdefault(tag, {})[task_id] = value
    return [_medians(domain, values[domain]) for domain in sorted(values)]


def _medians(domain: Domain, values: dict[str, dict[str, float]]) -> DomainStatistic:
    common = shared_tasks(list(values.values()))
    medians = {tag: median(map(by_task.get, common)) for tag, by_task in values.items()}
    return DomainStatistic(domain.track, domain.label, len(common), medians)


def shared_tasks(by_task: list[Mapping[str, object]]) -> list[str]:
    """The task ids that all have, in the order of the first."""
    shared = list(by_task[0])
    for other in by_task[1:]:
        shared = list(filter(other.__contains__, shared))
    return shared
