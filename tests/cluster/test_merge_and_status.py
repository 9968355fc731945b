import json
import os
import shutil
import time

import pytest
from bench import Bench
from cluster.workplace import contents

CRASH = "print('the cause'); sys.exit(3)"


@pytest.fixture(scope="module")
def shards(tmp_path_factory):
    """Two shards of one sweep, from checkouts at different paths that are gone, as a CI matrix leaves them."""
    kept = tmp_path_factory.mktemp("shards")
    for number in (1, 2):
        checkout = Bench(tmp_path_factory.mktemp("checkout"))
        checkout.add_problems(2)
        for tag, script in {
            "good": "open(sys.argv[1], 'w').write('(go hall study) (go study attic)')",
            "crash": CRASH,
        }.items():
            checkout.write(f"exp/planners/{tag}.py", f"import sys\nprint('at work')\n{script}")
            checkout.write(f"exp/planners/{tag}.json", {"command": ["python", f"{tag}.py", "{plan}"]})
        checkout.run("sh", "-c", f"python -m pytest --exp-dir=exp --shard={number}/2; test $? -le 1")
        shutil.move(checkout.sandbox, kept / str(number))
        shutil.rmtree(checkout.root)
    return kept


@pytest.fixture
def parts(bench, shards):
    shutil.copytree(shards, bench.root, dirs_exist_ok=True)
    bench.sandbox = bench.root / "whole"
    return bench


def edit(path, change):
    values = json.loads(path.read_text())
    change(values)
    path.write_text(json.dumps(values))


def a_result(parts, sandbox, planner="*"):
    return min((parts.root / sandbox).glob(f"results/{planner}/*.json"))


def status(parts, sandbox):
    return json.loads(parts.cli("status", "--sandbox-dir", sandbox, "--json"))


def test_shards_from_different_checkouts_join_with_their_logs_and_errors(parts):
    sources = contents(parts.root / "1")
    assert "2 result(s), and 2 MISSING" in parts.cli("merge", "1", "--into", "whole")
    assert "4 result(s), and 0 MISSING" in parts.cli("merge", "2", "--into", "whole")
    assert all("at work" in (parts.sandbox / r["run"]["log-file"]).read_text() for r in parts.results().values())
    assert ["the cause" in path.read_text() for path in parts.sandbox.glob("errors/*")] == [True, True]
    merged = contents(parts.sandbox)
    assert "4 run(s) were in several" in parts.cli("merge", "2", "1", "whole", "--into", "whole")
    assert (contents(parts.sandbox), contents(parts.root / "1")) == (merged, sources)
    assert "2/2" in parts.cli("analyze", "--sandbox-dir", "whole")


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (lambda manifest: manifest["settings"].update(timelimit=5), "the limits: 60 s (wall) and 1024 MB, against 5 s"),
        (lambda manifest: manifest["settings"].update(repetitions=2), "the repetitions"),
        (lambda manifest: manifest["digests"].update(validation="x"), "the validation settings"),
        (lambda manifest: manifest["digests"]["planners"].update(good="x"), "the reading of good"),
        (lambda manifest: manifest["planners"][1]["command"].append("-x"), "the configuration of good"),
        (lambda manifest: manifest["digests"]["codes"].update(good="x"), "the modules and libraries of good"),
        (lambda manifest: manifest["digests"]["programs"].update(good="x"), "the build of good"),
        (lambda manifest: manifest["digests"]["tasks"].update({"t:corridor:p2": "x"}), "the PDDL of t:corridor:p2"),
        (lambda manifest: manifest.pop("format-version"), "pyPMTEvalToolkit"),
        (lambda manifest: manifest.update({"format-version": 99}), "Upgrade"),
    ],
)
def test_parts_of_different_sweeps_are_refused(parts, change, named):
    edit(parts.root / "2/tasks.json", change)
    assert named in parts.cli("merge", "1", "2", "--into", "whole", code=2)
    assert not parts.sandbox.exists()


def test_two_outcomes_of_a_run_conflict_unless_one_is_killed(parts):
    shutil.copytree("1", "again")
    edit(a_result(parts, "again"), lambda result: result.update(status="TIMEOUT"))
    assert "against TIMEOUT" in parts.cli("merge", "1", "again", "--into", "whole", code=2)
    edit(a_result(parts, "again"), lambda result: result.update(status="KILLED"))
    parts.cli("merge", "1", "--into", "again")
    assert a_result(parts, "again").read_bytes() == a_result(parts, "1").read_bytes()


def test_a_damaged_result_is_named_and_a_wrong_folder_refused(parts):
    a_result(parts, "1").write_text("{")
    output = parts.cli("merge", "1", "2", "--into", "whole")
    assert "is damaged" in output
    assert "3 result(s), and 1 MISSING" in output
    assert "neither tasks.json nor results" in parts.cli("merge", "1", "tasks", "--into", "other", code=2)


def test_sandboxes_of_the_older_toolkit_join_each_other(bench):
    for name in "ab":
        task = dict.fromkeys(("task_id", "suite", "domain", "instance", "domain_file", "problem_file"), name)
        bench.write(
            f"{name}/tasks.json", {"expected": {"P": [name]}, "tasks": [task | {"track": "numeric", "ipc": None}]}
        )
        result = {"task": {"task-id": name}, "planner": {"tag": "P"}, "limits": {"time-seconds": 9, "memory-mb": 9}}
        bench.write(f"{name}/results/P/{name}.json", result | {"status": "ERROR"})
        bench.write(f"{name}/errors/{name}.log", "a traceback")
    assert "2 result(s), and 0 MISSING" in bench.cli("merge", "a", "b", "--into", "whole")
    assert len(list(bench.root.glob("whole/errors/*"))) == 2


def test_status_counts_every_run_once_and_estimates_the_rest(parts):
    parts.cli("merge", "1", "2", "--into", "whole")
    assert "The sweep has ended" in parts.cli("status", "--sandbox-dir", "whole")
    for planner, seconds in (("good", 40), ("crash", 10)):
        first, second = sorted(parts.sandbox.glob(f"results/{planner}/*"))
        edit(first, lambda result, seconds=seconds: result["timings"].update({"total-seconds": seconds}))
        second.rename(parts.root / f"{planner}.json")
    idle = status(parts, "whole")
    assert idle["total"] == {"done": 1, "running": 0, "failed": 1, "remaining": 2, "total": 4}
    assert (idle["work-seconds"], idle["seconds-left"], idle["failures"]) == (50, None, {"ERROR": 1})

    marker = parts.write("whole/running/marker.json", (parts.root / "good.json").read_text())
    edit(marker, lambda result: result["run"].update(pid=os.getpid(), started=time.time()))
    busy = status(parts, "whole")
    assert busy["planners"]["good"] == {"done": 1, "running": 1, "failed": 0, "remaining": 0, "total": 2}
    assert 10 <= busy["seconds-left"] <= 50
    assert "at 1 run(s) at a time" in parts.cli("status", "--sandbox-dir", "whole")


def test_status_goes_by_the_limit_before_the_first_result(bench):
    bench.add_problems(3)
    bench.add_planner("007")
    assert "holds no sweep" in bench.cli("status", "--sandbox-dir", "exp/sandbox", code=2)
    assert "holds no sweep yet" in bench.cli("status", "--exp-dir", "exp")
    bench.generate()
    output = bench.cli("status", "--exp-dir", "exp")
    assert "about 3 min" in output
    assert "007" in output
