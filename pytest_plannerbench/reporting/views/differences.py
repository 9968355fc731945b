"""One planner against another on one attribute: who is better on how many tasks and domains, and how sure that is."""

import math
from collections.abc import Iterable, Sequence

import msgspec

from pytest_plannerbench.reporting.significance import domain_interval, holm, sign_test
from pytest_plannerbench.reporting.views.values import Results, Values


class Difference(msgspec.Struct, rename="kebab"):
    """How `b` does against the baseline `a`, on the tasks that count for both. It is stored in `view.json`.

    Where an attribute has no better end, "better" counts the higher values.
    """

    a: str
    b: str
    tasks: int
    better: int
    worse: int
    domains: int
    domains_better: int
    domains_worse: int
    # Of the sign test on the domains, and after Holm's correction for all comparisons of the view.
    p_value: float
    p_value_holm: float
    # b less a, or for a geometric mean b over a, with its 95% interval from resampling domains.
    effect: float | None
    effect_interval: tuple[float, float] | None


def better_and_worse(values: Values, a: str, b: str, task_ids: Sequence[str]) -> tuple[list[str], list[str]]:
    """Those of these tasks on which `b` is better than `a`, and those on which it is worse."""
    of_a, of_b = values.counted[a], values.counted[b]
    by_sign: dict[int, list[str]] = {1: [], 0: [], -1: []}
    for task_id in task_ids:
        by_sign[_sign(values, of_a.get(task_id), of_b.get(task_id), [task_id])].append(task_id)
    return by_sign[1], by_sign[-1]


def differences(results: Results) -> dict[tuple[str, str, str], Difference]:
    """Every comparison that the view's tables make, by attribute, baseline and other planner."""
    found = {}
    for table in results.design.tables.values():
        for attribute in table.attributes:
            for a, b in table.compared:
                if (attribute.name, a, b) not in found:
                    found[attribute.name, a, b] = _difference(results, results.values(attribute), a, b)
    tests = tested(found.values())
    corrected = holm([difference.p_value for difference in tests])
    for difference, p_value in zip(tests, corrected, strict=True):
        difference.p_value_holm = p_value
    return found


def tested(found: Iterable[Difference]) -> list[Difference]:
    """Those that are tests. Two planners without a task in common were not compared."""
    return [difference for difference in found if difference.tasks]


def _sign(values: Values, of_a: float | None, of_b: float | None, task_ids: Sequence[str]) -> int:
    """1 if `b` is better, -1 if it is worse, and 0 for a tie or where no end is better on all of these tasks."""
    better = values.better(task_ids) if values.attribute.better else "higher"
    if better is None or of_a is None or of_b is None or math.isclose(of_a, of_b, rel_tol=1e-12):
        return 0
    return 1 if (of_b > of_a) == (better == "higher") else -1


def _difference(results: Results, values: Values, a: str, b: str) -> Difference:
    shared = [task_id for task_id in values.counted[a] if task_id in values.counted[b]]
    domains = list(results.grouped(shared, "domain").values())
    signs = [
        _sign(values, values.summary(a, task_ids).value, values.summary(b, task_ids).value, task_ids)
        for task_ids in domains
    ]
    won, lost = signs.count(1), signs.count(-1)
    better, worse = map(len, better_and_worse(values, a, b, shared))
    p_value = sign_test(won, lost)
    effect = _effect(values, a, b, shared)
    interval = _interval(values, a, b, domains)
    return Difference(a, b, len(shared), better, worse, len(domains), won, lost, p_value, p_value, effect, interval)


def _effect(values: Values, a: str, b: str, task_ids: Sequence[str]) -> float | None:
    of_a, of_b = values.summary(a, task_ids).value, values.summary(b, task_ids).value
    if of_a is None or of_b is None:
        return None
    return of_b / of_a if values.attribute.aggregate == "geomean" else of_b - of_a


def _interval(values: Values, a: str, b: str, domains: list[list[str]]) -> tuple[float, float] | None:
    """For the aggregates that are made of each task's own difference."""
    how = values.attribute.aggregate
    if how not in ("sum", "mean", "geomean"):
        return None

    def scaled(value: float) -> float:
        return math.log(max(value, values.floor)) if how == "geomean" else value

    of_a, of_b = values.counted[a], values.counted[b]
    sums = [math.fsum(scaled(of_b[task_id]) - scaled(of_a[task_id]) for task_id in ids) for ids in domains]
    sizes = [len(task_ids) for task_ids in domains]
    ends = domain_interval(sums, sizes)
    if ends is None:
        return None
    low, high = ends
    if how == "geomean":
        return math.exp(min(low, 700)), math.exp(min(high, 700))
    return (low * sum(sizes), high * sum(sizes)) if how == "sum" else ends
