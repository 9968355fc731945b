"""Stored results count for exactly as long as nothing that decides them has changed."""

import json
import sys

import pytest
from bench import DOMAIN, PROBLEM
from msgspec.structs import replace

from pytest_plannerbench.experiment.details import Settings
from pytest_plannerbench.experiment.pair import Pair
from pytest_plannerbench.experiment.planner import planner_from
from pytest_plannerbench.running.solve import Solver, lone_task


def test_the_fingerprint_names_what_changed(bench):
    def changes(settings=None, **keys):
        nonlocal before
        keys = {"command": [sys.executable, "{config-dir}/run.py"], "fingerprint-files": ["lib/*"]} | keys
        pair = Pair(planner_from(keys, bench.root / "a.json"), lone_task(bench.domain, bench.problem))
        previous, before = before, Solver(pair.planner, settings or Settings()).fingerprint(pair.task)
        return previous and previous.differences(before)

    before = None
    bench.write("run.py", "one")
    bench.write("lib/core.so", "one")
    changes()
    bench.problem.write_text(PROBLEM.replace("\n", "\r\n"), encoding="utf-16")
    assert changes(tracks=["classical"]) == []
    for file in ("run.py", "lib/core.so"):
        bench.write(file, "rebuilt")
        assert changes() == ["program"]
    bench.domain.write_text(DOMAIN + " ")
    assert changes() == ["task"]
    assert changes(Settings(clock="cpu")) == ["limits"]
    assert changes(Settings(clock="cpu", epsilon=0.01), env={"A": "b"}) == ["planner", "validation"]


def test_only_what_is_new_or_stale_runs_and_counts(bench):
    bench.add_problems(2)
    bench.add_planner("a")
    bench.add_planner("leaves")
    bench.pytest()
    (bench.exp / "planners/leaves.json").unlink()
    bench.write("tasks/corridor/p2.pddl", PROBLEM + "; edited")
    assert "stale" in bench.pytest("--skip-existing", "-k", "p1")
    assert {tag: (row["solved"], row["attempted"]) for tag, row in bench.summary().items()} == {"a": (1, 2)}
    assert (len(bench.started()), len(bench.results())) == (4, 4)
    assert "2 passed" in bench.pytest("--skip-existing")
    assert len(bench.started()) == 5


@pytest.mark.parametrize("budget", [{"validation-timelimit": 0.001}, {"validation-memorylimit": 1}])
def test_past_the_validator_s_budget_a_plan_is_kept_for_later(bench, budget):
    bench.configure(**budget)
    bench.add_planner("a", "trace(); write(LONG[:32] * 20_000 + GOOD)")
    bench.pytest()
    result = bench.results()["a", "p1"]
    assert (result["status"], len(result["plan"])) == ("UNVERIFIED", 40_002)
    assert next(iter(budget)) in result["reason"]
    bench.configure()
    assert "1/1" in bench.run("plannerbench", "analyze", "--sandbox-dir", bench.sandbox, "--revalidate")
    assert bench.results()["a", "p1"]["metrics"]["plan-cost"] == 40_002


def test_revalidation_makes_unchecked_results_current(bench):
    bench.add_planner("good")
    bench.add_planner("wrong", "trace(); write('(go attic hall)')")
    bench.add_planner("cut", "trace(); write(GOOD[:16]); sys.exit(9)", **{"exit-codes": {"9": "TIMEOUT"}})
    assert "3 passed" in bench.pytest("--no-validate")
    bench.run("plannerbench", "analyze", "--sandbox-dir", bench.sandbox, "--revalidate")
    assert "1 failed, 1 passed, 1 xfailed" in bench.pytest("--skip-existing", code=1)
    assert len(bench.started()) == 3


def test_revalidation_of_the_older_toolkit_s_results(bench):
    from pytest_plannerbench.results.result import encode_result
    from pytest_plannerbench.results.rows import read_rows
    from pytest_plannerbench.results.sandbox import Sandbox
    from pytest_plannerbench.running.rereading.sandbox import read_sandbox_again

    older = replace(bench.solve("write()", validate=False), format_version=None, fingerprint=None, plans=[])
    (path,) = bench.sandbox.glob("results/*/*.json")
    path.write_text(json.dumps(json.loads(encode_result(older)) | {"theirs": 1}))
    assert read_rows(Sandbox(bench.sandbox)).rows[0].status == "UNVERIFIED"
    read_sandbox_again(Sandbox(bench.sandbox), None, [], revalidate=True)
    assert (read_rows(Sandbox(bench.sandbox)).rows[0].status, json.loads(path.read_text())["theirs"]) == ("SOLVED", 1)
