"""No finished run is lost to another configuration, and none is paid for twice."""

import json
import os
import shutil
import sys

import pytest
from bench import PRELUDE, PROBLEM, scripted
from msgspec.structs import replace
from planner_repository import PlannerRepository

from pytest_plannerbench.experiment.details import Limits, Settings
from pytest_plannerbench.experiment.pair import Pair
from pytest_plannerbench.experiment.planner import planner_from
from pytest_plannerbench.reporting import load_rows
from pytest_plannerbench.results.history import Stored
from pytest_plannerbench.results.sandbox import Sandbox
from pytest_plannerbench.running.other_limits import holds_under
from pytest_plannerbench.running.resume import Resumer
from pytest_plannerbench.running.solve import Solver, lone_task
from pytest_plannerbench.running.storing import store_run


def column(bench, name):
    return {row["planner"]: row[name] for row in load_rows(bench.sandbox)}


def history(bench):
    return list(bench.sandbox.glob("history/*/*.json"))


def test_a_trial_at_another_limit_loses_nothing(bench):
    bench.add_problems(2)
    bench.add_planner("a", "trace(); print('paper'); write()")
    bench.pytest()
    first = bench.results()
    bench.configure(timelimit=30)
    assert "a change of the limits (from 60 s (wall) and 1024 MB) supersedes 2 result(s)" in bench.pytest("-n", 2)
    assert [path.with_suffix(".log").read_text() for path in history(bench)] == ["paper\n"] * 2
    bench.configure()
    assert "supersedes" not in bench.pytest("--skip-existing")
    assert bench.results() == first
    assert len(bench.started()) == 4


def test_a_new_commit_is_given_as_the_reason_for_running_again(bench):
    toy = PlannerRepository(bench.root)
    first = toy.commit()
    bench.configure(**{"build-dir": "../builds"})
    bench.write("exp/planners/a.json", toy.planner())
    bench.pytest()
    toy.commit()
    assert f"(from commit {first[:12]}) supersedes 1 result(s)" in bench.pytest("--skip-existing")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux pins runs")
def test_runs_on_another_number_of_cores_are_kept_with_a_note(bench):
    bench.add_planner("a")
    bench.pytest()
    assert "cfgs.cores" not in bench.pytest("--skip-existing")
    bench.configure(cores=1)
    assert "1 stored result(s) were not pinned as cfgs.cores now says" in bench.pytest("--skip-existing")
    assert len(bench.started()) == 1


def test_running_the_same_again_does_not_grow_the_history(bench):
    for _ in range(3):
        bench.solve("write()")
        bench.solve("write(LONG)")
        bench.solve("write(LONG)")
    assert len(history(bench)) == 2


def test_a_higher_limit_runs_only_what_the_lower_one_stopped(bench):
    bench.add_planner("quick")
    bench.add_planner("slow", "trace(); write(LONG, '.1'); time.sleep(4); write(GOOD, '.2')")
    told = scripted("trace(); write()", env={"TRACE": str(bench.trace), "SECONDS": "{time-limit}"})
    bench.write("exp/planners/told.json", told)
    for seconds, starts, cost in [(2, 3, 4), (60, 5, 2), (3, 6, 4), (60, 6, 2)]:
        bench.configure(timelimit=seconds)
        bench.pytest("--reuse")
        assert column(bench, "plan_cost") == {"quick": 2, "slow": cost, "told": 2}
        assert len(bench.started()) == starts
    assert bench.results()["quick", "p1"]["reused-from"]["time-seconds"] == 2


@pytest.mark.parametrize(
    ("script", "megabytes", "holds"),
    [
        ("write()", 400, True),
        ("write()", 100, True),
        ("x = fill(120); time.sleep(0.3); write()", 100, False),
        ("x = fill(300); hang()", 400, False),
        ("print('Picked up JAVA_TOOL_OPTIONS: -XX:MaxRAM=100m'); write()", 400, False),
    ],
)
def test_another_memory_limit(bench, script, megabytes, holds):
    result = bench.solve(script, megabytes=200)
    stored = Stored(result, "", str(bench.sandbox / result.run.log_file))
    assert holds_under(stored, Limits(60, megabytes), set()) is holds


def test_runs_are_copied_from_another_sandbox_under_any_tag_and_label(bench):
    bench.add_planner("baseline")
    bench.pytest("--sandbox-dir=earlier")
    before = {path: path.read_bytes() for path in (bench.root / "earlier").rglob("*") if path.is_file()}
    (bench.exp / "planners/baseline.json").rename(bench.exp / "planners/base.json")
    bench.add_planner("new", "trace(); write(LONG)")
    bench.configure(tasks={"dirs": ["other=../tasks"]}, timelimit=90)
    bench.pytest("--reuse-from", "earlier")
    assert {path: path.read_bytes() for path in before} == before
    shutil.rmtree(bench.root / "earlier")
    assert column(bench, "plan_cost") == {"base": 2, "new": 4}
    assert len(bench.started()) == 2
    assert "earlier is no folder" in bench.pytest("--reuse-from", "earlier", code=4)


def test_a_disturbed_run_replaces_no_other_and_runs_again(bench):
    good = bench.solve("write()")
    files = Sandbox(bench.sandbox).files("p", good.task.task_id)
    disturbed = replace(good, status="TIMEOUT", run=replace(good.run, disturbed="it waited"))
    store_run(disturbed, files, None, None)
    assert bench.results()["p", "p1"]["status"] == "SOLVED"
    os.unlink(files.result)
    store_run(disturbed, files, None, None)
    assert bench.results()["p", "p1"]["status"] == "TIMEOUT"
    planner = planner_from(scripted("write()", env={"TRACE": str(bench.trace)}), bench.root / "p.json")
    pair, settings = Pair(planner, lone_task(bench.domain, bench.problem)), Settings(60, 1024)
    expected = Solver(planner, settings).fingerprint(pair.task)
    assert expected.differences(disturbed.fingerprint) == []
    assert Resumer(files.root, [planner], settings).obtain(pair, files, expected) is None


class Killed(BaseException):
    pass


@pytest.mark.parametrize("step", range(1, 9))
def test_a_kill_between_any_two_steps_loses_no_run(bench, monkeypatch, step):
    """The first run comes back from the history, and the second goes there, until the kill."""
    settings, task = Settings(60, 1024), lone_task(bench.domain, bench.problem)
    files = Sandbox(bench.sandbox).files("p", task.task_id)

    def obtain(script):
        planner = planner_from(scripted(script, env={"TRACE": str(bench.trace)}), bench.root / "p.json")
        expected = Solver(planner, settings).fingerprint(task)
        return Resumer(files.root, [planner], settings).obtain(Pair(planner, task), files, expected)

    scripts = {"print('short'); write()": (2, "short\n"), "print('long'); write(LONG)": (4, "long\n")}
    for script in scripts:
        bench.solve(script)
    steps = []

    def failing(real):
        def call(path, *rest):
            if not str(path).endswith(".tmp") or rest:
                steps.append(path)
            if len(steps) == step:
                steps.append(None)
                raise Killed
            return real(path, *rest)

        return call

    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", failing(os.replace))
        patch.setattr(os, "unlink", failing(os.unlink))
        with pytest.raises(Killed):
            obtain(next(iter(scripts)))
    for script, (cost, log) in reversed(scripts.items()):
        result = obtain(script)
        assert result.cost == cost
        assert (bench.sandbox / result.run.log_file).read_text() == log


def test_a_task_that_a_planner_edits_survives_and_never_counts(bench):
    easier = PROBLEM.replace("(in attic)", "(in hall)")
    bench.add_planner("edits", f"open({str(bench.problem)!r}, 'w').write({easier!r}); write('')")
    bench.add_planner("honest")
    assert "changed-tasks" in bench.pytest(code=1)
    (earlier,) = bench.sandbox.glob("changed-tasks/*/*")
    assert earlier.read_text() == PROBLEM
    assert "2 failed" in bench.pytest("--skip-existing", code=1)
    assert column(bench, "status") == {"edits": "ERROR", "honest": "ERROR"}
    shutil.rmtree(earlier.parent)
    (bench.exp / "planners/honest.json").unlink()
    assert "1 passed" in bench.pytest("--skip-existing")


@pytest.mark.parametrize("afterwards", ["", "; os.mkdir(path)"])
def test_every_later_sweep_says_that_a_planner_deleted_a_task_until_it_is_back(bench, afterwards):
    bench.problem.with_name("other.pddl").write_text(PROBLEM + "; another")
    deletes = f"import os; path = {str(bench.problem)!r}; os.remove(path){afterwards}"
    bench.add_planner("p", f"{deletes}\nwrite()")
    bench.pytest("-k", "not other", code=1)
    bench.add_planner("p")
    warning = f"{bench.problem} was deleted or emptied while a planner ran"
    assert warning in bench.pytest()
    assert warning in bench.pytest("--skip-existing")
    assert warning in bench.run("plannerbench", "generate", "--exp-dir", bench.exp)
    (earlier,) = bench.sandbox.glob("changed-tasks/*/*.pddl")
    if afterwards:
        bench.problem.rmdir()
    bench.problem.write_text(earlier.read_text() + "; mended")
    assert warning not in bench.pytest("--skip-existing")


def test_a_tag_may_end_like_a_backup_file(bench):
    bench.add_planner("a", **{"planner-tag": "fd.orig"})
    bench.pytest()
    shutil.copytree(bench.sandbox / "results/fd.orig", bench.sandbox / "results/fd.orig.bak")
    assert "holds too" not in bench.run("plannerbench", "analyze", "--sandbox-dir", bench.sandbox)
    assert column(bench, "status") == {"fd.orig": "SOLVED"}


def test_long_tags_keep_their_own_error_files(tmp_path):
    first, second = (Sandbox(tmp_path).files("x" * 70 + end, "t:d:p").error for end in "12")
    assert first != second


def test_a_run_that_is_now_read_as_out_of_memory_gets_the_higher_limit(bench):
    bench.add_planner("a", "trace(); sys.exit(3)")
    bench.pytest(code=1)
    bench.add_planner("a", "trace(); sys.exit(3)", **{"exit-codes": {"3": "MEMOUT"}})
    bench.configure(memorylimit="2GB")
    bench.pytest("--reuse")
    assert len(bench.started()) == 2


@pytest.mark.parametrize("options", [(), ("--skip-existing",)])
def test_a_result_without_a_stamp_of_its_code_does_not_hide_a_later_edit(bench, options):
    module = bench.write("src/solver.py", "import sys; open(sys.argv[1], 'w').write('(go hall study)(go study attic)')")
    keys = {"command": [sys.executable, "-B", "-m", "solver", "{plan}"], "env": {"PYTHONPATH": "../../src"}}
    bench.write("exp/planners/a.json", keys)
    bench.pytest()
    (path,) = bench.sandbox.glob("results/a/*")
    result = json.loads(path.read_text())
    released_parts = ("planner", "program", "task", "limits", "validation")
    fingerprint = {part: result["fingerprint"][part] for part in released_parts}
    path.write_text(json.dumps(result | {"fingerprint": fingerprint, "record": None}))
    bench.pytest(*options)
    module.write_text("raise SystemExit(3)")
    assert "1 failed" in bench.pytest("--skip-existing", code=1)


def test_another_experiment_may_spell_the_same_program_s_path_differently(bench):
    bench.write("solver.py", PRELUDE + "trace(); write()")
    keys = {"env": {"TRACE": str(bench.trace)}}
    bench.write("exp/planners/a.json", keys | {"command": [sys.executable, "../../solver.py", "{plan}"]})
    bench.pytest("--sandbox-dir=earlier")
    bench.write("exp/planners/a.json", keys | {"command": [sys.executable, f"{bench.root}/solver.py", "{plan}"]})
    assert "--reuse-from has 1 of the 1 run(s) that a lacks" in bench.pytest("--reuse-from=earlier")
    assert column(bench, "status") == {"a": "SOLVED"}
    assert len(bench.started()) == 1
