import json
import shutil
import sys

import pytest
from bench import ROOT
from cluster.workplace import contents
from planner_repository import PlannerRepository

from pytest_plannerbench.running.helper_pool import helper_pool


@pytest.fixture(autouse=True)
def _no_helpers_left():
    yield
    helper_pool().close()


def test_the_starter_is_solved_with_the_base_dependencies(bench):
    shutil.rmtree(bench.exp)
    bench.cli("init", "--exp-dir", "exp", "--time-limit", "50s", "--memory-limit", "1GB")
    bench.pytest("-k", "p03")
    results = [json.loads(path.read_text()) for path in bench.sandbox.glob("results/*/*")]
    assert [(r["status"], r["planner"]["engine"], r["limits"]["time-seconds"]) for r in results] == [
        ("SOLVED", "fast-downward", 50)
    ] * 4


def test_init_replaces_nothing_and_checks_its_limits(bench):
    bench.add_planner("mine")
    before = contents(bench.exp)
    assert "Change its limits there" in bench.cli("init", "--exp-dir", "exp", "--time-limit", "1m")
    assert contents(bench.exp) == before
    assert "is not a time" in bench.cli("init", "--exp-dir", "new", "--time-limit", "soon", code=2)
    assert "Write 8GB" in bench.cli("init", "--exp-dir", "new", "--memory-limit", "8", code=2)
    assert not (bench.root / "new").exists()


def test_engines_checks_a_revision_without_building_it(bench):
    toy = PlannerRepository(bench.root)
    toy.commit()
    bench.configure(**{"build-dir": "builds"})
    bench.write("exp/planners/toy.json", toy.planner("{rev}") | {"matrix": {"rev": ["main", "mian"]}})
    output = bench.cli("engines", "--exp-dir", "exp", code=2)
    assert "toy-main  cp  not built yet" in output
    assert "no branch, tag or commit 'mian'" in output
    assert toy.builds() == 0


def test_engines_names_each_planner_that_cannot_run_and_the_mend(bench):
    bench.add_planner("fine")
    bench.write("exp/planners/typo.json", {"up-planner-name": "fast-downwrad"})
    bench.write("exp/planners/no-java.json", {"preset": "enhsp", "env": {"PATH": "."}})
    output = bench.cli("engines", "--exp-dir", "exp", "--json", code=2)
    inventory, end = json.JSONDecoder().raw_decode(output)
    assert "fast-downward" in inventory["engines"]
    assert inventory["presets"]["fast-downward"] is None
    assert [planner["tag"] for planner in inventory["planners"] if planner["problem"]] == ["no-java", "typo"]
    assert "Did you mean 'fast-downward'" in output[end:]
    assert "apt install" in output[end:]


def test_the_example_engine_finds_a_shortest_plan(bench):
    planner = ROOT / "exp-configurations/any-engine/planners/my-own-engine.json"
    files = ("--planner-cfg", planner, "--domain", bench.domain, "--problem", bench.problem, "--results-dir", "out")
    assert "SOLVED corridor:p1 (cost 2," in bench.run(
        sys.executable, "-B", "-m", "pytest_plannerbench", "solve", *files
    )
