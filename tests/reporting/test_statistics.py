"""The paired test and the bootstrap, against scipy and against their own promises."""

import os
import random
import subprocess
import sys

import numpy
import pytest
from scipy import stats

from pytest_plannerbench.reporting.significance import bootstrap_interval, domain_interval, holm, sign_test


@pytest.mark.parametrize(("a", "b"), [(0, 1), (0, 6), (3, 3), (4, 3), (12, 2), (40, 61), (2400, 2600), (0, 2000)])
def test_mcnemar_is_the_exact_binomial_test(a, b):
    assert sign_test(a, b) == pytest.approx(stats.binomtest(a, a + b).pvalue, rel=1e-9)


def test_planners_that_never_differ_are_not_different():
    assert sign_test(0, 0) == 1


@pytest.mark.parametrize("count", [8, 100, 129, 256, 257, 1000])
def test_the_interval_is_scipy_s_up_to_sampling_noise(count):
    chance = random.Random(count)
    skewed = [chance.expovariate(1) for _ in range(count)]
    means = stats.bootstrap((skewed,), numpy.mean, method="percentile", rng=1).bootstrap_distribution
    # The tail of 2,500 resamples has a standard error of 0.3 points, and that of scipy's 9,999 half as much.
    assert [numpy.mean(means < end) for end in bootstrap_interval(skewed)] == pytest.approx([0.025, 0.975], abs=0.01)
    assert bootstrap_interval(skewed[::-1]) == bootstrap_interval(skewed)


def test_the_interval_for_many_tasks_holds_the_truth_95_times_in_100():
    chance = random.Random(1)
    intervals = [bootstrap_interval([chance.gauss(0, 1) for _ in range(300)]) for _ in range(400)]
    assert 0.92 < sum(low < 0 < high for low, high in intervals) / len(intervals) < 0.98


def test_the_interval_has_the_same_digits_whichever_way_the_processor_multiplies():
    code = (
        "import math\n"
        "from pytest_plannerbench.reporting.significance import bootstrap_interval\n"
        "print([bootstrap_interval([math.sin(n) for n in range(count)]) for count in (700, 3000, 5001)])"
    )
    ways = [{"OPENBLAS_NUM_THREADS": "1"}, {"OPENBLAS_NUM_THREADS": "2"}, {"OPENBLAS_CORETYPE": "Nehalem"}]
    printed = {subprocess.check_output([sys.executable, "-c", code], env=os.environ | way) for way in ways}
    assert len(printed) == 1


def test_equal_times_on_many_tasks_give_an_interval_of_no_width():
    assert bootstrap_interval([0.0] * 300) == (0, 0)


def test_a_few_tasks_get_no_interval():
    assert bootstrap_interval([1, 2, 3, 4]) is None


def test_holm_s_correction():
    assert holm([0.04, 0.01, 0.03, 0.6]) == pytest.approx([0.09, 0.04, 0.09, 0.6])


def test_only_resampling_domains_holds_the_truth_when_a_domain_s_tasks_are_alike():
    chance = random.Random(1)
    by_domains = by_tasks = 0
    for _ in range(200):
        sizes = [chance.randint(10, 30) for _ in range(40)]
        means = [chance.gauss(0, 1) for _ in sizes]
        low, high = domain_interval([size * mean for size, mean in zip(sizes, means, strict=True)], sizes)
        by_domains += low < 0 < high
        low, high = bootstrap_interval([mean for size, mean in zip(sizes, means, strict=True) for _ in range(size)])
        by_tasks += low < 0 < high
    assert 180 <= by_domains <= 198
    assert by_tasks < 100


def test_a_lead_in_one_large_domain_is_significant_by_tasks_only(sweep):
    for domain in range(5):
        for task in range(12 if domain == 0 else 1):
            sweep.add("A", f"d{domain}/p{task}", "TIMEOUT" if domain == 1 else "SOLVED")
            sweep.add("B", f"d{domain}/p{task}", "TIMEOUT" if domain == 0 else "SOLVED")
            sweep.add("C", f"d{domain}/p{task}", "TIMEOUT")
    test = sweep.report()["paired-tests"][0]
    assert test["p-value"] == pytest.approx(stats.binomtest(12, 13).pvalue)
    assert test["p-value-holm"] == pytest.approx(2 * test["p-value"])
    assert (test["domains"], test["domains-won-a"], test["domains-won-b"], test["domain-p-value"]) == (5, 1, 1, 1)
    low, high = test["coverage-difference-interval"]
    assert low < 0 < 11 < high


def test_two_planners_are_compared_on_the_same_tasks(sweep):
    ratios = [2, 2, 8, 0.5, 4, 1]
    for number, ratio in enumerate(ratios):
        sweep.add("A", f"d/both{number}", seconds=3 * ratio)
        sweep.add("B", f"d/both{number}", seconds=3)
    for number in range(7):
        sweep.add("A", f"d/one{number}", "SOLVED" if number else "TIMEOUT", seconds=99)
        sweep.add("B", f"d/one{number}", "MEMOUT" if number else "SOLVED", seconds=99)
    sweep.add("A", "d/unknown")
    sweep.ask("B", "d/unknown")
    sweep.add("A", "other/p", track="numeric")
    report = sweep.report()
    (test,) = report["paired-tests"]
    assert [test[key] for key in ("a", "b", "tasks", "only-a", "only-b", "both-solved")] == ["A", "B", 13, 6, 1, 6]
    assert (test["p-value"], test["time-ratio"]) == pytest.approx((16 / 128, stats.gmean(ratios)))
    assert 0.5 < test["time-ratio-interval"][0] < test["time-ratio"] < test["time-ratio-interval"][1] < 8
    (common,) = report["commonly-solved"]
    assert [(found["tasks"], found["median-seconds"]) for found in common["planners"].values()] == [(6, 6), (6, 3)]
    assert report["head-to-head"] == {"tasks": 14, "solved": {"A": 13, "B": 7}, "unique": {"A": 7, "B": 1}}
    assert "uncorrected" in sweep.read("report/paired-tests.tex")


def test_a_statistic_is_compared_on_commonly_solved_tasks(sweep):
    for number, expansions in enumerate([1, 5, 900]):
        sweep.add("A", f"d/p{number}", stats={"expansions": expansions, "search": "gbfs"})
        sweep.add("B", f"d/p{number}", "SOLVED" if number < 2 else "TIMEOUT", stats={"expansions": 10 * expansions})
    expected = {"track": "classical", "domain": "d", "tasks": 2, "medians": {"A": 3, "B": 30}}
    assert sweep.report()["statistics"] == {"expansions": [expected]}
