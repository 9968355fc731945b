"""Whether one planner solves more than another, or is faster, and how sure that is."""

import math
import operator
from itertools import combinations

import msgspec
from msgspec.structs import replace

from pytest_plannerbench.common.progress import with_progress
from pytest_plannerbench.reporting.comparisons import Numbers, log_seconds
from pytest_plannerbench.reporting.evaluation import Domain, Evaluation
from pytest_plannerbench.reporting.significance import bootstrap_interval, domain_interval, holm, sign_test
from pytest_plannerbench.results.status import Status

_Interval = tuple[float, float] | None


class PairedTest(Numbers, frozen=True):
    """Two planners on the tasks for which both have a result."""

    a: str
    b: str
    tasks: int
    only_a: int
    only_b: int
    # The exact McNemar test. Like `time_ratio_interval`, it takes tasks for independent.
    p_value: float
    both_solved: int
    # The geometric mean of a's time over b's.
    time_ratio: float | None
    time_ratio_interval: _Interval
    # In how many domains each solved more, and the sign test on these two counts.
    domains: int
    domains_won_a: int
    domains_won_b: int
    domain_p_value: float
    # From resampling whole domains: for how many more tasks a solved than b, and for the time ratio.
    coverage_difference_interval: _Interval
    time_ratio_domain_interval: _Interval
    # Both p-values after Holm's correction for all pairs of planners.
    p_value_holm: float = 1.0
    domain_p_value_holm: float = 1.0


class _InDomain(msgspec.Struct, frozen=True):
    """One planner's results in one domain."""

    # The tasks for which it has a result, and those that it solved. A MISSING pair is not known to be unsolved.
    known: set[str]
    solved: set[str]
    # For each task of the domain in turn; None where it has no time.
    log_seconds: list[float | None]


def paired_tests(evaluation: Evaluation) -> list[PairedTest]:
    """A test for each two planners that share a task."""
    if len(evaluation.attempted) < 2:
        return []
    results = {tag: _by_domain(evaluation, tag) for tag in evaluation.attempted}
    tests = []
    for a, b in with_progress(list(combinations(results, 2)), "comparing planners"):
        shared = [(own, results[b][domain]) for domain, own in results[a].items() if domain in results[b]]
        shared = [(of_a, of_b) for of_a, of_b in shared if not of_a.known.isdisjoint(of_b.known)]
        if shared:
            tests.append(_test(a, b, shared))
    by_task = holm([test.p_value for test in tests])
    by_domain = holm([test.domain_p_value for test in tests])
    return [
        replace(test, p_value_holm=of_tasks, domain_p_value_holm=of_domains)
        for test, of_tasks, of_domains in zip(tests, by_task, by_domain, strict=True)
    ]


def _by_domain(evaluation: Evaluation, tag: str) -> dict[Domain, _InDomain]:
    pairs, solved = evaluation.attempted[tag], evaluation.solved[tag]
    faulty = {run.task.task_id for run in evaluation.faults if run.planner == tag}
    missing = {task_id for task_id in faulty if pairs[task_id].status is Status.MISSING}
    seconds = {task_id: pair.plan_seconds for task_id, pair in solved.items() if pair.plan_seconds is not None}
    logs = dict(zip(seconds, log_seconds(seconds.values()), strict=True))
    found = {}
    for domain, task_ids in evaluation.tasks_in.items():
        known = (pairs.keys() & task_ids) - missing
        found[domain] = _InDomain(known, solved.keys() & task_ids, list(map(logs.get, task_ids)))
    return found


def _test(a: str, b: str, domains: list[tuple[_InDomain, _InDomain]]) -> PairedTest:
    sizes = [len(of_a.known & of_b.known) for of_a, of_b in domains]
    only_a = [len((of_a.solved - of_b.solved) & of_b.known) for of_a, of_b in domains]
    only_b = [len((of_b.solved - of_a.solved) & of_a.known) for of_a, of_b in domains]
    leads = list(map(operator.sub, only_a, only_b))
    won_a = sum(lead > 0 for lead in leads)
    won_b = sum(lead < 0 for lead in leads)
    lead_a_task = domain_interval(leads, sizes)
    ratios_by_domain = list(filter(None, (_log_ratios(of_a, of_b) for of_a, of_b in domains)))
    ratios = [ratio for of_domain in ratios_by_domain for ratio in of_domain]
    ratio_ends = domain_interval(list(map(math.fsum, ratios_by_domain)), list(map(len, ratios_by_domain)))
    return PairedTest(
        a=a,
        b=b,
        tasks=sum(sizes),
        only_a=sum(only_a),
        only_b=sum(only_b),
        p_value=sign_test(sum(only_a), sum(only_b)),
        both_solved=len(ratios),
        time_ratio=math.exp(math.fsum(ratios) / len(ratios)) if ratios else None,
        time_ratio_interval=_exponentiated(bootstrap_interval(ratios)),
        domains=len(domains),
        domains_won_a=won_a,
        domains_won_b=won_b,
        domain_p_value=sign_test(won_a, won_b),
        coverage_difference_interval=lead_a_task and (lead_a_task[0] * sum(sizes), lead_a_task[1] * sum(sizes)),
        time_ratio_domain_interval=_exponentiated(ratio_ends),
    )


def _log_ratios(of_a: _InDomain, of_b: _InDomain) -> list[float]:
    both = zip(of_a.log_seconds, of_b.log_seconds, strict=True)
    return [first - second for first, second in both if first is not None and second is not None]


def _exponentiated(ends: _Interval) -> _Interval:
    return ends and (math.exp(ends[0]), math.exp(ends[1]))
