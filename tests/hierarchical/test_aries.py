"""Aries on the hierarchical track, for real."""

import pytest
from bench import TASKS, Bench

from pytest_plannerbench.validation import validate_plan

GREENHOUSE = TASKS / "greenhouse"


@pytest.mark.parametrize("problem", ["p03.hddl", "p04.hddl"])
def test_its_plan_is_stored_with_a_decomposition_that_holds(tmp_path, problem):
    bench = Bench(tmp_path)
    task = (GREENHOUSE / "domain.hddl", GREENHOUSE / problem)
    result = bench.solve({"up-planner-name": "aries"}, megabytes=4096, task=task)
    assert result.status.name == "SOLVED", result.reason
    verdict = validate_plan(*task, bench.write("plan", "\n".join(result.plan)))
    assert verdict.valid, verdict.reason
    assert verdict.length == result.metrics.plan_length
