"""A change of reading starts no planner, and gives what a fresh run would have."""

import json
import shutil
import subprocess

import psutil
import pytest
from bench import ROOT, alive, eventually, scripted
from msgspec.structs import replace

from pytest_plannerbench.experiment.details import Settings
from pytest_plannerbench.experiment.patterns import Pattern
from pytest_plannerbench.experiment.planner import planner_from
from pytest_plannerbench.reporting import load_rows
from pytest_plannerbench.results.sandbox import Sandbox
from pytest_plannerbench.results.status import Status
from pytest_plannerbench.running.processes import in_processes
from pytest_plannerbench.running.reading.output import Output
from pytest_plannerbench.running.reading.reading import Reading
from pytest_plannerbench.running.reading.statistics import read_statistics
from pytest_plannerbench.running.reading.stored import validated_again
from pytest_plannerbench.running.rereading.sandbox import read_sandbox_again
from pytest_plannerbench.running.solve import lone_task

COUNTING = "trace(); print('n 7'); print('n 1,200'); print('n none'); print('n 0.5'); write()"
FLOOD = """
    trace(); print("first 1", flush=True)
    for number in range(12):
        os.write(1, b"." * 2**20 + b"\\n" + (b"middle 2\\n" if number == 5 else b""))
    print("last 3"); write()
"""


def column(bench, name):
    return [row.get(name) for row in load_rows(bench.sandbox)]


def analyze(bench, *options, code=0):
    return bench.run("plannerbench", "analyze", "--exp-dir", "exp", *options, code=code)


def test_new_patterns_are_read_from_the_log(bench):
    bench.add_planner("a", COUNTING)
    bench.pytest()
    takes = ("first", "last", "sum", "min", "max", "count")
    bench.add_planner("a", COUNTING, patterns={take: {"regex": r"^n (\S+)", "take": take} for take in takes})
    assert "Read 1 result(s) again" in analyze(bench)
    stats = bench.results()["a", "p1"]["stats"]
    assert stats == {"first": 7, "last": 0.5, "sum": 1207.5, "min": 0.5, "max": 1200, "count": 4}
    assert "1 passed" in bench.pytest("--skip-existing")
    assert len(bench.started()) == 1


@pytest.mark.parametrize(
    ("take", "value"), [("count", 300_000), ("sum", 44_999_850_000), ("first", 0), ("last", 299_999)]
)
def test_a_match_counts_once_however_long_the_output(tmp_path, take, value):
    log = tmp_path / "log"
    log.write_text("".join(f"step\nvalue {number}\n" for number in range(300_000)))
    found = read_statistics({"n": Pattern(r"^step\nvalue (\d+)$", take)}, Output(str(log), log.stat().st_size))
    assert found.values == {"n": value}


def test_a_number_that_the_limit_cut_is_not_recorded(bench):
    script = "os.write(1, b'n 1238000\\nn 1239'); hang()"
    assert bench.solve(scripted(script, patterns={"n": r"n (\d+)"}), seconds=2).stats == {"n": 1238000}


def test_a_renamed_planner_keeps_its_runs_also_outside_the_selection(bench):
    bench.add_problems(2)
    bench.add_planner("a").rename(bench.exp / "planners/old.json")
    bench.pytest()
    (bench.exp / "planners/old.json").rename(bench.exp / "planners/new.json")
    assert "left out" not in bench.pytest("--skip-existing", "-k", "p1")
    assert column(bench, "planner") == ["new", "new"]
    assert column(bench, "status") == ["SOLVED", "SOLVED"]
    assert len(bench.started()) == 2


def test_two_planners_can_swap_their_tags(bench):
    bench.add_planner("a", "trace(); write()")
    bench.add_planner("b", "trace(); write(LONG)")
    bench.pytest()
    bench.add_planner("b", "trace(); write()")
    bench.add_planner("a", "trace(); write(LONG)")
    analyze(bench)
    assert column(bench, "plan_cost") == [4, 2]
    bench.pytest("--skip-existing")
    assert len(bench.started()) == 2


def test_a_large_sandbox_loses_no_run_when_reading_it_again_is_killed(bench):
    def add_planner(tag, number, **keys):
        command = ["sh", "-c", f"echo n {number}; echo '(go hall study) (go study attic)' > $0", "{plan}"]
        return bench.write(f"exp/planners/{tag}.json", {"command": command, **keys})

    def started():
        return {result["run"]["started"] for result in bench.results().values()}

    bench.add_problems(300)
    add_planner("kept", 1)
    old = add_planner("old", 2)
    bench.pytest()
    before = started()
    old.unlink()
    add_planner("kept", 1, patterns={"n": r"^n (\d)"})
    add_planner("renamed", 2, patterns={"n": r"^n (\d)"})
    with subprocess.Popen(["plannerbench", "analyze", "--exp-dir", "exp"], cwd=bench.root, env=bench.env) as killed:
        assert eventually((bench.sandbox / "results/renamed").exists)
        workers = psutil.Process(killed.pid).children()
        killed.kill()
    assert eventually(lambda: not any(alive(worker.pid) for worker in workers))
    analyze(bench)
    assert column(bench, "planner") == ["kept"] * 300 + ["renamed"] * 300
    assert column(bench, "n") == [1] * 300 + [2] * 300
    assert started() == before


def test_validating_again_takes_no_more_processes_than_cores(bench, monkeypatch):
    def noting_processes(work, parts, label, per_core):
        counts.append(per_core)
        return in_processes(work, parts, label, per_core=per_core)

    counts = []
    monkeypatch.setattr("pytest_plannerbench.running.rereading.experiment.in_processes", noting_processes)
    bench.add_planner("a")
    bench.pytest("--no-validate")
    read_sandbox_again(Sandbox(bench.sandbox), str(bench.exp), [], revalidate=False)
    assert counts == [1]


def test_two_equal_planners_each_get_their_own_run(bench):
    bench.add_planner("a")
    bench.pytest()
    bench.add_planner("twin")
    bench.pytest("--skip-existing")
    assert len(bench.started()) == 2


def test_a_message_and_an_exit_code_can_be_explained_later(bench):
    script = "trace(); print('gave up'); sys.exit(4)"
    bench.add_planner("a", script)
    bench.pytest(code=1)
    bench.add_planner("a", script, messages={"gave up": "EXHAUSTED"})
    analyze(bench)
    assert column(bench, "status") == ["EXHAUSTED"]
    assert not list(bench.sandbox.glob("errors/*"))
    bench.add_planner("a", script, **{"exit-codes": {"4": "UNSOLVABLE"}})
    assert "1 xfailed" in bench.pytest("--skip-existing")
    assert column(bench, "status") == ["UNSOLVABLE"]
    assert len(bench.started()) == 1


def test_a_new_pattern_needs_no_task_file(bench):
    bench.add_planner("a", COUNTING)
    bench.pytest()
    shutil.rmtree(bench.root / "tasks")
    bench.add_planner("a", COUNTING, patterns={"n": r"n (\d)$"})
    analyze(bench)
    assert column(bench, "n") == [7]
    assert column(bench, "plan_cost") == [2]


def test_only_a_run_whose_log_cannot_tell_runs_again(bench):
    patterns = {"old": r"^middle (\d)"}
    bench.add_planner("flood", FLOOD, patterns=patterns)
    bench.pytest()
    patterns |= {"last": r"^last (\d)", "first": {"regex": r"^first (\d)", "take": "first"}}
    bench.add_planner("flood", FLOOD, patterns=patterns)
    bench.pytest("--skip-existing")
    assert bench.results()["flood", "p1"]["stats"] == {"old": 2, "last": 3, "first": 1}
    assert len(bench.started()) == 1
    bench.add_planner("flood", FLOOD, patterns=patterns | {"new": r"^middle (\d)$"})
    assert "cannot tell the value of new" in analyze(bench)
    assert column(bench, "status") == ["SOLVED"]
    bench.pytest("--skip-existing")
    assert column(bench, "new") == [2]
    assert len(bench.started()) == 2


def test_without_its_log_a_run_keeps_the_statistics_that_it_has(bench):
    bench.add_planner("a", COUNTING, patterns={"old": r"n (\d)$"})
    bench.pytest()
    shutil.rmtree(bench.sandbox / "logs")
    bench.add_planner("a", COUNTING, patterns={"old": r"n (\d)$", "new": r"n (\S+)"})
    assert "its log is gone" in analyze(bench)
    assert bench.results()["a", "p1"]["stats"] == {"old": 7}
    bench.add_planner("a", COUNTING, patterns={"old": r"mistyped (\d)$"})
    analyze(bench)
    bench.add_planner("a", COUNTING, patterns={"old": r"n (\d)$"})
    bench.pytest("--skip-existing")
    assert column(bench, "old") == [7]
    assert len(bench.started()) == 1


def test_tasks_that_have_moved_must_be_named(bench):
    bench.add_planner("a", "write('(go attic hall)')")
    bench.pytest("--no-validate")
    (bench.root / "tasks").rename(bench.root / "moved")
    command = ("plannerbench", "analyze", "--sandbox-dir", bench.sandbox, "--revalidate")
    assert "--tasks-dir" in bench.run(*command, code=2)
    assert column(bench, "status") == ["SOLVED"]
    bench.run(*command, "--tasks-dir", "moved")
    assert column(bench, "status") == ["INVALID"]


def test_the_first_release_s_runs_take_a_new_tag_and_pattern(bench):
    sweep = shutil.copytree(ROOT / "tests/fixtures/release-1/sweep", bench.root / "released")
    (sweep / "planners/engine.json").unlink()
    file = sweep / "planners/anytime.json"
    count = {"regex": r"\n", "take": "count"}
    file.write_text(json.dumps(json.loads(file.read_text()) | {"planner-tag": "renamed", "patterns": {"lines": count}}))
    options = ("--sandbox-dir", sweep / "stored", "--skip-existing", "--no-plots", "--json-report", "-k", "renamed")
    bench.run("pytest", "--exp-dir", sweep, *options)
    items = json.loads((bench.root / ".report.json").read_text())["tests"]
    assert [item["metadata"]["plannerbench"]["replayed"] for item in items] == [True, True]
    rows = [row for row in load_rows(sweep / "stored") if row["planner"] == "renamed"]
    logs = sorted(ROOT.glob("tests/fixtures/release-1/sweep/stored/logs/anytime/*"))
    assert [row["plan_cost"] for row in rows] == [2, 2.5]
    assert [row["lines"] for row in rows] == [log.read_text().count("\n") for log in logs]


def test_a_plan_that_the_budget_did_not_reach_is_stated(bench):
    bench.configure(**{"validation-memorylimit": 40})
    bench.add_planner("a", "write(LONG[:32] * 150_000 + GOOD, '.1'); time.sleep(0.2); write(GOOD, '.2')")
    assert "the first plan may have come earlier" in " ".join(bench.pytest().split())
    assert column(bench, "plan_cost") == [2]


def test_a_plan_of_enhsp_s_that_the_first_release_stored_without_its_end_is_not_held_against_it(bench):
    result = bench.solve("write(GOOD[:16])")
    planner = replace(result.planner, engine="enhsp", command=["java", "-npm"])
    unjudged = replace(result, status=Status.UNVERIFIED, planner=planner)
    reading = Reading(planner_from({"preset": "enhsp"}, bench.root / "p.json"), Settings())
    again = validated_again(reading, unjudged, lone_task(bench.domain, bench.problem))
    assert again.status == "UNVERIFIED"
    assert "without the time at which it ends" in again.record.lacks


def test_two_equal_planners_keep_a_run_each_when_both_are_renamed(bench):
    files = [bench.add_planner(tag) for tag in "ab"]
    bench.pytest()
    started = {result["run"]["started"] for result in bench.results().values()}
    for file, tag in zip(files, "cd", strict=True):
        file.rename(file.with_stem(tag))
    bench.pytest("--skip-existing")
    assert {bench.results()[tag, "p1"]["run"]["started"] for tag in "cd"} == started


def test_another_label_holds_for_later_sessions_too(bench):
    bench.add_problems(2)
    bench.add_planner("a")
    bench.pytest()
    bench.configure({"dirs": ["renamed=../tasks"]})
    for shard in ("1/2", "2/2"):
        bench.pytest("--skip-existing", "--shard", shard)
    assert len(bench.started()) == 2


def test_a_suite_can_get_another_label(bench):
    bench.add_planner("a")
    bench.pytest()
    bench.configure(tasks={"dirs": ["other=../tasks"]})
    assert "left out" not in bench.pytest("--skip-existing", "-n", 2)
    assert column(bench, "task_id") == ["other:corridor:p1"]
    assert len(bench.started()) == 1
