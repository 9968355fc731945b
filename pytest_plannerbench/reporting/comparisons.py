"""Planners side by side, always on the same tasks."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import combinations

import msgspec

from pytest_plannerbench.common.progress import with_progress
from pytest_plannerbench.reporting.evaluation import Domain, Evaluation
from pytest_plannerbench.reporting.significance import bootstrap_interval, mcnemar
from pytest_plannerbench.results.row import Row, is_number, median
from pytest_plannerbench.results.status import Status

# A logarithm needs a time above zero, and no clock here is good below this.
SHORTEST_SECONDS = 0.001


class _Numbers(msgspec.Struct, frozen=True, rename="kebab"):
    """Stored as they are in the JSON files, so a field's name is public."""


class Runtime(_Numbers, frozen=True):
    """Seconds to the first valid plan, over some solved pairs."""

    tasks: int
    mean_seconds: float | None = None
    geometric_mean_seconds: float | None = None
    median_seconds: float | None = None
    max_seconds: float | None = None
    mean_memory_mb: float | None = None


class CommonRuntime(_Numbers, frozen=True):
    tracks: list[str]
    planners: dict[str, Runtime]


class HeadToHead(_Numbers, frozen=True):
    tasks: int
    solved: dict[str, int]
    unique: dict[str, int]


class PairedTest(_Numbers, frozen=True):
    a: str
    b: str
    # Those for which both have a result.
    tasks: int
    only_a: int
    only_b: int
    p_value: float
    both_solved: int
    # The geometric mean of a's time over b's.
    time_ratio: float | None
    time_ratio_interval: tuple[float, float] | None


class Spread(_Numbers, frozen=True):
    # Pairs that some runs solved and others did not.
    mixed_pairs: int
    # The range of a solved pair's times, as a share of their median.
    median_range: float | None
    max_range: float | None


class DomainStatistic(_Numbers, frozen=True):
    track: str
    domain: str
    tasks: int
    medians: dict[str, float | None]


def runtime(pairs: Iterable[Row]) -> Runtime:
    pairs = list(pairs)
    seconds = [pair.plan_seconds for pair in pairs if pair.plan_seconds is not None]
    memory = [pair.peak_memory_mb for pair in pairs if pair.peak_memory_mb is not None]
    if not seconds:
        return Runtime(len(pairs))
    geometric_mean = math.exp(math.fsum(map(_log_seconds, seconds)) / len(seconds))
    mean_memory = sum(memory) / len(memory) if memory else None
    return Runtime(len(pairs), sum(seconds) / len(seconds), geometric_mean, median(seconds), max(seconds), mean_memory)


def common_runtimes(evaluation: Evaluation) -> list[CommonRuntime]:
    """Tracks are taken together where the same planners solved something in them.

    One group for all would be empty as soon as one planner keeps to a track, or solves nothing.
    """
    groups: dict[tuple[str, ...], list[str]] = {}
    for track in evaluation.tracks:
        coverage = {tag: tally.per_track.get(track) for tag, tally in evaluation.tallies.items()}
        groups.setdefault(tuple(tag for tag, found in coverage.items() if found and found.solved), []).append(track)
    runtimes = []
    for tags, tracks in groups.items():
        shared = _shared([evaluation.solved[tag] for tag in tags]) if len(tags) > 1 else []
        if common := [id_ for id_ in shared if evaluation.domain_of[id_].track in tracks]:
            planners = {tag: runtime(map(evaluation.solved[tag].__getitem__, common)) for tag in tags}
            runtimes.append(CommonRuntime(tracks, planners))
    return runtimes


def head_to_head(evaluation: Evaluation) -> HeadToHead:
    common = set(_shared(list(evaluation.attempted.values())))
    solved = {tag: common.intersection(evaluation.solved[tag]) for tag in evaluation.planners}
    solvers = Counter(id_ for ids in solved.values() for id_ in ids)
    once = {id_ for id_, count in solvers.items() if count == 1}
    return HeadToHead(len(common), {t: len(solved[t]) for t in solved}, {t: len(solved[t] & once) for t in solved})


def paired_tests(evaluation: Evaluation) -> list[PairedTest]:
    """A MISSING pair is left out: it is not known to be unsolved."""
    missing = Status.MISSING
    known = {
        tag: {id_ for id_, pair in pairs.items() if pair.status is not missing}
        for tag, pairs in evaluation.attempted.items()
    }
    logs = {
        tag: {id_: _log_seconds(pair.plan_seconds) for id_, pair in pairs.items() if pair.plan_seconds is not None}
        for tag, pairs in evaluation.solved.items()
    }
    tests = []
    for a, b in with_progress(list(combinations(evaluation.attempted, 2)), "comparing planners"):
        if not (tasks := known[a] & known[b]):
            continue
        by_a, by_b = tasks.intersection(evaluation.solved[a]), tasks.intersection(evaluation.solved[b])
        only_a, only_b = len(by_a - by_b), len(by_b - by_a)
        of_b = logs[b]
        ratios = [value - of_b[id_] for id_, value in logs[a].items() if id_ in of_b]
        ratio = math.exp(math.fsum(ratios) / len(ratios)) if ratios else None
        ends = bootstrap_interval(ratios)
        interval = ends and (math.exp(ends[0]), math.exp(ends[1]))
        tests.append(
            PairedTest(a, b, len(tasks), only_a, only_b, mcnemar(only_a, only_b), len(ratios), ratio, interval)
        )
    return tests


def spread(pairs: Iterable[Row]) -> Spread:
    mixed, ranges = 0, []
    for pair in pairs:
        mixed += len({run.solved for run in pair.runs}) > 1
        if pair.solved and pair.plan_seconds and (ends := pair.spread("plan_seconds")):
            ranges.append((ends[1] - ends[0]) / pair.plan_seconds)
    return Spread(mixed, median(ranges), max(ranges, default=None))


def domain_statistics(evaluation: Evaluation) -> dict[str, list[DomainStatistic]]:
    """By the statistic's name. Within a domain, the planners that report it are compared on tasks that all solved."""
    values: dict[str, dict[Domain, dict[str, dict[str, float]]]] = {}
    for tag in evaluation.planners:
        for id_, pair in evaluation.solved[tag].items():
            for name, value in pair.stats.items():
                if is_number(value):
                    values.setdefault(name, {}).setdefault(evaluation.domain_of[id_], {}).setdefault(tag, {})[id_] = (
                        value
                    )
    return {name: [_statistic(d, values[name][d]) for d in sorted(values[name])] for name in sorted(values)}


def _statistic(domain: Domain, values: dict[str, dict[str, float]]) -> DomainStatistic:
    common = _shared(list(values.values()))
    medians = {tag: median(map(by_task.get, common)) for tag, by_task in values.items()}
    return DomainStatistic(domain.track, domain.label, len(common), medians)


def _shared(by_task: list[Mapping[str, object]]) -> list[str]:
    """The task ids that all have, in the order of the first."""
    shared = list(by_task[0])
    for other in by_task[1:]:
        shared = [id_ for id_ in shared if id_ in other]
    return shared


def _log_seconds(seconds: float) -> float:
    return math.log(seconds if seconds > SHORTEST_SECONDS else SHORTEST_SECONDS)
