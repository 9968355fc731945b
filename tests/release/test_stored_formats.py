"""Opens what releases wrote. Never change those files: every later release must read them as they are."""

import csv
import json
import shutil

import pytest
from bench import ROOT

from pytest_plannerbench.reporting import load_rows
from pytest_plannerbench.results.result import encode_result
from pytest_plannerbench.results.scan import load

RELEASED = ROOT / "tests/fixtures/release-1"


@pytest.fixture
def copy(bench):
    return shutil.copytree(RELEASED, bench.root / "released")


def read_json(path):
    return json.loads(path.read_text())


def read_csv(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def holds(new, old):
    """Whether nothing is lost or changed. Keys may be added."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


def run_again(bench, directory, *options, code=0):
    """What each item of a resumed session says of itself."""
    options = ("--sandbox-dir", directory / "stored", "--skip-existing", "--no-plots", "--json-report", *options)
    bench.run("pytest", "--exp-dir", directory, *options, code=code)
    return [test["metadata"]["plannerbench"] for test in read_json(bench.root / ".report.json")["tests"]]


def test_the_sweep_s_rows():
    rows = load_rows(RELEASED / "sweep/stored")
    assert [(row["planner"], row["instance"], row["status"], row["plan_cost"]) for row in rows] == [
        ("anytime", "across", "SOLVED", 2),
        ("anytime", "tea", "SOLVED", 2.5),
        ("engine", "across", "SOLVED", 2),
        ("faulty", "across", "INVALID", None),
        ("faulty", "tea", "ERROR", None),
        ("idle", "across", "TIMEOUT", None),
    ]


@pytest.mark.parametrize("path", sorted(RELEASED.glob("sweep/stored/results/*/*")), ids=lambda path: path.parent.name)
def test_a_result_is_read_whole(path):
    assert holds(json.loads(encode_result(load(str(path)))), read_json(path))


def test_the_sweep_gives_the_same_analysis_and_a_report(bench, copy):
    sandbox, before = copy / "sweep/stored", RELEASED / "sweep/stored/analysis"
    shutil.rmtree(sandbox / "analysis")
    bench.run("plannerbench", "analyze", "--sandbox-dir", sandbox)
    assert holds(read_csv(sandbox / "analysis/results.csv"), read_csv(before / "results.csv"))
    assert holds(
        read_json(sandbox / "analysis/summary.json")["planners"], read_json(before / "summary.json")["planners"]
    )
    bench.run("plannerbench", "report", "--sandbox-dir", sandbox, "--no-plots")
    assert read_json(sandbox / "report/report.json")["planners"]["anytime"]["solved"] == 2


def test_the_sweep_resumes_and_passes_its_baseline(bench, copy):
    # The engine's fingerprint moves with its package's version, and it may not be installed.
    (copy / "sweep/planners/engine.json").unlink()
    items = run_again(bench, copy / "sweep", "-k", "anytime or idle", "--baseline", copy / "sweep/baseline.json")
    assert [(item["replayed"], item["gate"]) for item in items] == [(True, "unchanged")] * 3


def test_the_competition_is_marked_from_its_measurements(bench, copy):
    leaderboard = copy / "competition/stored/leaderboard.csv"
    before = read_csv(leaderboard)
    leaderboard.unlink()
    assert [item["replayed"] for item in run_again(bench, copy / "competition")] == [True, True]
    assert holds(read_csv(leaderboard), before)


def test_the_modelling_study_resumes(bench, copy):
    summary = copy / "modelling/stored/analysis/summary.json"
    before = read_json(summary)
    summary.unlink()
    assert [item["equivalent"] for item in run_again(bench, copy / "modelling")] == [True, False]
    assert holds(read_json(summary)["authors"], before["authors"])


def test_the_second_release_s_sweep_resumes_and_finds_its_history(bench):
    sweep = shutil.copytree(ROOT / "tests/fixtures/release-2/sweep", bench.root / "released")
    for path in sweep.glob("stored/*/*/*.json"):
        assert holds(json.loads(encode_result(load(str(path)))), read_json(path))
    before = [(row["planner"], row["status"], row["plan_cost"]) for row in load_rows(sweep / "stored")]
    assert before == [("anytime", "SOLVED", 2), ("anytime", "SOLVED", 2.5), ("idle", "TIMEOUT", None)]
    assert [item["replayed"] for item in run_again(bench, sweep)] == [True] * 3
    details = sweep / "exp-details.json"
    details.write_text(details.read_text().replace('"1s"', '"2s"'))
    assert [item["replayed"] for item in run_again(bench, sweep)] == [True] * 3
    assert {row["time_limit"] for row in load_rows(sweep / "stored")} == {2}
