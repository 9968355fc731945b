"""What `merge` does beyond joining the shards of one unchanged experiment."""

import json
import os
import shutil

import pytest
from bench import ROOT
from cluster.workplace import contents
from planner_repository import GOOD, LONG, PlannerRepository

from pytest_plannerbench.results.manifest import read_manifest


def edit(path, section, **values):
    content = json.loads(path.read_text())
    (content[section] if section else content).update(values)
    path.write_text(json.dumps(content))


def put_aside(bench, name):
    shutil.move(bench.sandbox, bench.root / name)


def test_stale_results_of_every_part_come_back(bench):
    bench.add_planner("p")
    for name, seconds in (("source", 10), ("target", 20)):
        bench.configure(timelimit=seconds)
        bench.sweep()
        bench.configure(timelimit=30)
        if name == "source":
            bench.sweep()
            bench.configure(timelimit=40)
            bench.generate()
        put_aside(bench, name)
    bench.configure(timelimit=40)
    bench.sweep()
    put_aside(bench, "current")
    bench.generate("--sandbox-dir=target")

    bench.cli("merge", "source", "current", "--into", "target")
    for seconds in (10, 20, 30, 40):
        bench.configure(timelimit=seconds)
        assert "0 to run, 1 finished" in bench.generate("--sandbox-dir=target", "--skip-existing")
        assert (bench.root / "target/logs/p/t_corridor_p1.log").is_file()


def test_the_planners_of_a_first_release_manifest_arrive(bench):
    source = next(path.parent for path in sorted(ROOT.glob("tests/fixtures/**/tasks.json")) if is_release_1(path))
    bench.cli("merge", source, "--into", "whole")
    kept = {path.stem for path in bench.root.glob("whole/history/planners/*")}
    assert kept == set(read_manifest(source / "tasks.json").digests.planners.values())


def is_release_1(path):
    digests = json.loads(path.read_text()).get("digests")
    return digests and "codes" not in digests


def test_parts_that_were_read_differently_join_after_analyze(bench):
    bench.add_planner("p")
    bench.sweep()
    put_aside(bench, "old")
    bench.add_planner("p", patterns={"seen": r"saw (\d+)"})
    bench.sweep()
    assert "analyze --exp-dir" in bench.cli("merge", "old", bench.sandbox, "--into", "whole", code=2)
    bench.cli("analyze", "--exp-dir=exp", "--sandbox-dir=old")
    assert "1 result(s), and 0 MISSING" in bench.cli("merge", "old", bench.sandbox, "--into", "whole")


def test_an_undisturbed_run_beats_an_earlier_disturbed_one(bench):
    bench.add_planner("p")
    bench.sweep()
    shutil.copytree(bench.sandbox, "busy")
    result = bench.root / "busy/results/p/t_corridor_p1.json"
    edit(result, "run", disturbed="it waited for a core", started=1.0)
    edit(result, None, status="TIMEOUT")
    bench.cli("merge", bench.sandbox, "--into", "busy")
    assert json.loads(result.read_text())["status"] == "SOLVED"
    assert len(list(bench.root.glob("busy/history/*/*.json"))) == 1


def test_imported_results_are_carried_whatever_their_limits(bench):
    run = {"algorithm": "p", "domain": "corridor", "problem": "p1.pddl", "coverage": 1, "cost": 2, "time_limit": 5}
    bench.write("properties", {"one": run | {"total_time": 1.0}})
    bench.cli("import", "properties", "--into", "lab")
    bench.add_planner("p")
    bench.sweep()
    for _ in range(2):
        assert "2 result(s), and 0 MISSING" in bench.cli("merge", "lab", bench.sandbox, "--into", "whole")


def test_a_sample_stays_one_until_the_parts_complete_it(bench):
    bench.add_problems(2)
    bench.add_planner("a")
    bench.add_planner("b")
    bench.generate("--sandbox-dir=rest")
    bench.generate("--sandbox-dir=sample", "--max-instances=1")
    sample = {"planners": ["a", "b"], "tasks": 1, "out-of": 2, "decided": True}
    edit(bench.root / "sample/tasks.json", None, sample=sample)
    bench.cli("merge", "sample", "--into", "whole")
    assert read_manifest("whole/tasks.json").sample.tasks == 1
    bench.cli("merge", "rest", "--into", "whole")
    assert read_manifest("whole/tasks.json").sample is None


@pytest.mark.parametrize("files_are_here", [True, False])
def test_duplicates_across_parts_are_found(bench, files_are_here):
    shutil.copytree("tasks/corridor", "tasks/copy")
    bench.add_planner("p")
    for domain in ("corridor", "copy"):
        bench.generate("--sandbox-dir", domain, "--domains", domain)
    if not files_are_here:
        shutil.rmtree("tasks")
    bench.cli("merge", "corridor", "copy", "--into", "whole")
    assert read_manifest("whole/tasks.json").duplicates == [["t:corridor:p1", "t:copy:p1"]]


@pytest.fixture
def revisions(bench):
    """The sandboxes `0`, `1` and `2`, in which the planner `p` is three commits. Gives the tags that they get."""
    repository = PlannerRepository(bench.root)
    bench.configure(**{"build-dir": "../builds"})
    bench.write("exp/planners/p.json", repository.planner())
    tags = []
    for number, plan in enumerate([GOOD, LONG, GOOD]):
        tags.append(f"p@{repository.commit(plan)[:7]}")
        bench.sweep()
        put_aside(bench, str(number))
    return tags


def test_revisions_of_one_tag_stand_side_by_side(bench, revisions):
    bench.sandbox = bench.root / "0"
    assert "2 result(s), and 0 MISSING" in bench.cli("merge", "1", "--into", "0")
    assert "3 result(s), and 0 MISSING" in bench.cli("merge", "1", "2", "--into", "0")
    costs = {tag: result["metrics"]["plan-cost"] for (tag, _), result in bench.results().items()}
    assert costs == dict(zip(revisions, [2, 4, 2], strict=True))
    assert read_manifest("0/tasks.json").digests.codes.keys() == set(revisions)
    for result in bench.results().values():
        assert (bench.sandbox / result["run"]["log-file"]).is_file()


def test_a_merge_that_stops_at_any_step_ends_the_same_when_run_again(bench, revisions, monkeypatch):
    shutil.copytree("0", "whole")
    bench.cli("merge", "1", "--into", "whole")
    steps_left = [0]

    def stopping(step):
        def counted(*arguments):
            steps_left[0] -= 1
            if steps_left[0] == 0:
                raise KeyboardInterrupt
            step(*arguments)

        return counted

    monkeypatch.setattr(os, "replace", stopping(os.replace))
    monkeypatch.setattr(os, "unlink", stopping(os.unlink))
    for step in range(1, 11):
        shutil.copytree("0", f"try-{step}")
        steps_left[0] = step
        bench.cli("merge", "1", "--into", f"try-{step}", code=130)
        bench.cli("merge", "1", "--into", f"try-{step}")
        assert contents(bench.root / f"try-{step}") == contents(bench.root / "whole")
