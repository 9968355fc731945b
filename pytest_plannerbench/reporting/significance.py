"""The exact sign test, Holm's correction, and seeded percentile bootstraps over tasks and over domains."""

import functools
import math
import random
import statistics
from collections.abc import Sequence
from typing import Any

RESAMPLES = 2500
# With fewer values, even their whole range misses the truth far more often than one time in twenty.
FEWEST_FOR_AN_INTERVAL = 5

_SEED = 2023
_BYTE_VALUES = 256
_SIDE = 50
# One less than a float has, since rounding may enlarge the values.
_EXACT_BITS = 52


def sign_test(wins: int, losses: int) -> float:
    """The two-sided p-value: the chance of a split at least this uneven from a fair coin.

    On the tasks that only one of two planners solved, this is the exact McNemar test.
    """
    tosses = wins + losses
    ways = 1
    tail = 0
    for heads in range(min(wins, losses) + 1):
        tail += ways
        ways = ways * (tosses - heads) // (heads + 1)
    return min(1.0, 2 * tail / (1 << tosses))


def holm(p_values: Sequence[float]) -> list[float]:
    """The p-values after Holm's correction: the chance of even one false finding among them stays at the level."""
    corrected = list(p_values)
    highest = 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        highest = max(highest, min(1.0, (len(p_values) - rank) * p_values[index]))
        corrected[index] = highest
    return corrected


def p_text(p_value: float) -> str:
    """A p-value as a table shows it."""
    return "<0.001" if p_value < 0.001 else f"{p_value:.3f}"


def domain_interval(sums: Sequence[float], sizes: Sequence[int]) -> tuple[float, float] | None:
    """A 95% interval for a mean over tasks, from each domain's sum and number of tasks.

    Whole domains are drawn, since the tasks of one are alike. Their order makes no difference.
    """
    if len(sums) < FEWEST_FOR_AN_INTERVAL:
        return None
    import numpy

    ordered = numpy.array(sorted(zip(sums, sizes, strict=True)), dtype=float)
    # Unlike `@`, einsum starts no threads, and adds in the same order on any number of cores.
    totals = numpy.einsum("ik,jk->ji", _draws(len(sums)), numpy.ascontiguousarray(ordered.T))
    return _middle(numpy.sort(totals[0] / totals[1]).tolist())


def bootstrap_interval(values: Sequence[float]) -> tuple[float, float] | None:
    """A 95% interval for the mean of independent values. The same values, in any order, give the same interval."""
    if len(values) < FEWEST_FOR_AN_INTERVAL:
        return None
    resample = _resampled_means if len(values) <= _BYTE_VALUES else _resampled_means_of_many
    return _middle(resample(values))


def _middle(means: list[float]) -> tuple[float, float]:
    cuts = statistics.quantiles(means, n=40, method="inclusive")
    return cuts[0], cuts[-1]


def _resampled_means(values: Sequence[float]) -> list[float]:
    """A random byte picks a value, which spares a small sandbox the import of numpy."""
    count = len(values)
    chance = random.Random(_SEED)
    wheel = sorted(values) * (_BYTE_VALUES // count)
    # Bytes past the last whole copy of the values would favour the first ones.
    unfair = bytes(range(len(wheel), _BYTE_VALUES))
    picks = b""
    while len(picks) < count * RESAMPLES:
        picks += chance.randbytes(count * RESAMPLES).translate(None, unfair)
    starts = range(0, count * RESAMPLES, count)
    return [sum([wheel[pick] for pick in picks[start : start + count]]) / count for start in starts]


def _resampled_means_of_many(values: Sequence[float]) -> list[float]:
    """Each of 50 draws with replacement is applied to each of 50 shuffles of the values.

    Every combination is an ordinary resample and no two are correlated, at a 25th of the random numbers.
    """
    import numpy

    draws, shuffles = _draws_and_shuffles(len(values))
    sums = draws @ _summable_exactly(numpy.sort(numpy.array(values, dtype=float))).take(shuffles).T
    means: list[float] = numpy.sort(sums.ravel() / len(values)).tolist()
    return means


def _summable_exactly(values: Any) -> Any:
    """The array rounded to a grid on which the sum of any resample is exact. Of 10,000 values, about 11 digits stay.

    `@` adds in an order that depends on the processor and its cores, which must not change a published number.
    """
    _, exponent = math.frexp(abs(values).max() * len(values))
    step = math.ldexp(1.0, exponent - _EXACT_BITS)
    return (values / step).round() * step


@functools.lru_cache(maxsize=2)
def _draws(count: int) -> Any:
    """For each resample, how often it draws each of `count` values."""
    import numpy

    chance = numpy.random.default_rng(_SEED)
    draws = numpy.empty((RESAMPLES, count))
    for resample, picks in enumerate(chance.integers(count, size=(RESAMPLES, count), dtype=numpy.int32)):
        draws[resample] = numpy.bincount(picks, minlength=count)
    return draws


@functools.lru_cache(maxsize=1)
def _draws_and_shuffles(count: int) -> tuple[Any, Any]:
    import numpy

    chance = numpy.random.default_rng(_SEED)
    draws = [numpy.bincount(chance.integers(count, size=count), minlength=count) for _ in range(_SIDE)]
    return numpy.array(draws, dtype=float), chance.permuted(numpy.tile(numpy.arange(count), (_SIDE, 1)), axis=1)
