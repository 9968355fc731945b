"""What `generate` and `status --exp-dir` make of the runs that a sandbox holds."""

import json

import pytest
from cluster.workplace import contents
from planner_repository import LONG, PlannerRepository

TALKS = "trace(); print('saw 7'); write()"


def counts(bench):
    total = json.loads(bench.cli("status", "--exp-dir", "exp", "--json"))["total"]
    return total["done"], total["remaining"]


@pytest.fixture
def swept(bench):
    bench.add_planner("p", TALKS)
    bench.sweep()
    return bench


def test_a_new_reading_is_done_and_queues_nothing(swept):
    (swept.exp / "planners/p.json").unlink()
    swept.add_planner("q", TALKS, patterns={"seen": r"saw (\d+)"})
    before = contents(swept.root)
    assert counts(swept) == (1, 0)
    assert contents(swept.root) == before
    assert "only the report job" in swept.generate("--skip-existing")
    assert swept.results()["q", "p1"]["stats"] == {"seen": 7}


def test_a_change_of_run_remains_and_a_change_back_is_done(swept):
    swept.configure(timelimit=30)
    assert counts(swept) == (0, 1)
    output = swept.generate("--skip-existing")
    assert "p: a change of the limits (from 60 s (wall) and 1024 MB) supersedes 1 result(s)" in output
    assert "1 run of 1 planner on 1 task: at most 0.0083 CPU hours" in output
    swept.sweep()
    swept.configure()
    assert counts(swept) == (1, 0)
    assert "only the report job" in swept.generate("--skip-existing")
    assert len(swept.started()) == 2


def test_new_planners_and_tasks_remain(swept):
    swept.add_planner("q")
    swept.add_problems(2)
    assert counts(swept) == (1, 3)


def test_a_disturbed_run_remains(swept):
    (path,) = swept.sandbox.glob("results/p/*")
    result = json.loads(path.read_text())
    result["run"]["disturbed"] = "it waited for a core"
    path.write_text(json.dumps(result))
    assert counts(swept) == (0, 1)
    assert "1 to run" in swept.generate("--skip-existing")


def test_a_pattern_without_a_log_remains(swept):
    next(swept.sandbox.glob("logs/p/*")).unlink()
    swept.add_planner("p", TALKS, patterns={"seen": r"saw (\d+)"})
    assert counts(swept) == (0, 1)


def test_runs_are_reused_across_limits_and_sandboxes(swept):
    swept.configure(timelimit=600)
    assert "0 to run, 1 finished" in swept.generate("--sandbox-dir=second", "--reuse-from=exp/sandbox")
    assert "0 to run, 1 finished" in swept.generate("--reuse")
    assert swept.results()["p", "p1"]["reused-from"]["time-seconds"] == 60


def test_a_hidden_program_is_named_once(bench):
    bench.add_problems(2)
    line = 'echo "(go hall study) (go study attic)" > "$0"'
    bench.write("exp/planners/p.json", {"command": ["sh", "-c", line, "{plan}"]})
    bench.sweep()
    assert bench.generate("--skip-existing").count("fingerprint-files") == 1


def test_a_faulty_view_stops_generate(bench):
    bench.add_planner("p")
    bench.write("exp/views/paper.json", {"tables": {"main": {"attributes": ["coverage"], "per": "galaxy"}}})
    assert "paper.json" in bench.generate(code=2)
    assert not bench.sandbox.exists()


def test_a_grid_of_revisions_is_built_and_its_jobs_keep_their_commits(bench, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(bench.root / "cache"))
    repository = PlannerRepository(bench.root)
    old = repository.commit(LONG)
    new = repository.commit()
    bench.write("exp/planners/p.json", repository.planner("{rev}") | {"matrix": {"rev": {"a": old, "b": "main"}}})
    assert counts(bench) == (0, 2)
    assert repository.builds() == 0

    bench.generate()
    repository.commit("(go hall attic)")
    for tag in ("p-a", "p-b"):
        bench.run_element(f"pypmteval-{tag}", 0, f"XDG_CACHE_HOME={bench.root}/node")
    assert repository.builds() == 2
    assert bench.results()["p-a", "p1"]["metrics"]["plan-cost"] == 4
    assert bench.results()["p-b", "p1"]["planner"]["commit"] == new
    assert counts(bench) == (1, 1)
