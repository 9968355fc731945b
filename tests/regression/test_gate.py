"""Whole sessions. A planner that is meant to be slower burns CPU time far beyond the threshold."""

import json
import shutil
from xml.etree import ElementTree

import pytest
from bench import ROOT

from pytest_plannerbench.cli.main import main

GATE = "--baseline=baseline.json"
UPDATE = (GATE, "--update-baseline")
QUICK = {"time": {"factor": 1, "slack": 0.3}}


def lines(bench):
    planners = json.loads((bench.root / "baseline.json").read_text())["planners"]
    return {(tag, task.split(":", 2)[2]): line for tag, tasks in planners.items() for task, line in tasks.items()}


def compare(old, new):
    return main(["compare", str(old), str(new)])


def test_each_kind_of_change_under_xdist(bench):
    changes = {
        "same": ("write()", "write()"),
        "worse": ("write()", "write(LONG)"),
        "better": ("write(LONG)", "write()"),
        "lost": ("write()", "sys.exit(12)"),
        "hard": ("sys.exit(12)", "sys.exit(12)"),
        "busy": ("print('n=10'); write()", "print('n=12'); write()"),
    }
    keys = {"exit-codes": {"12": "EXHAUSTED"}, "patterns": {"nodes": r"n=(\d+)"}}
    bench.configure(regression={"stats": {"nodes": 1.1}})
    for tag, (before, _) in changes.items():
        bench.add_planner(tag, before, **keys)
    bench.pytest(*UPDATE, "-n", 2)
    recorded = (bench.root / "baseline.json").read_text()
    assert str(bench.root) not in recorded
    old = shutil.copytree(bench.sandbox, bench.root / "old")

    for tag, (_, after) in changes.items():
        bench.add_planner(tag, after, **keys)
    output = bench.pytest(GATE, "-n", 2, "--junitxml=junit.xml", code=1)
    assert "3 failed, 2 passed, 1 xfailed" in output
    assert "better on t:corridor:p1: cost was 4, now 2" in output
    assert (bench.root / "baseline.json").read_text() == recorded
    junit = ElementTree.parse(bench.root / "junit.xml")
    failures = " ".join(failure.get("message") for failure in junit.iter("failure"))
    for words in ("cost was 2, now 4, threshold 2", "now EXHAUSTED", "nodes was 10, now 12, threshold 11"):
        assert words in failures
    verdicts = sorted(each.get("value") for each in junit.iter("property") if each.get("name") == "gate")
    assert verdicts == ["improved", *["regressed"] * 3, *["unchanged"] * 2]
    assert compare(old, old) == 0
    assert compare(bench.root / "baseline.json", old) == 0
    assert compare(old, bench.sandbox) == 1
    shutil.rmtree(old / "results/same")
    assert compare(bench.root / "baseline.json", old) == 1


def test_a_slowdown_must_repeat(bench):
    bench.configure(regression=QUICK | {"reruns": 1})
    bench.add_planner("mine", "write()")
    bench.pytest(*UPDATE)
    bench.add_planner("mine", "os.path.exists(os.environ['TRACE']) or burn(0.6); trace(); write()")
    assert "passed when run again" in bench.pytest(GATE)
    assert len(bench.started()) == 2
    assert compare(bench.root / "baseline.json", bench.sandbox) == 0

    bench.add_planner("mine", "burn(0.6); trace(); write()")
    output = bench.pytest(GATE, code=1)
    assert f"now {round(bench.results()['mine', 'p1']['timings']['cpu-seconds'], 3):.2f} s, threshold" in output
    assert "run 2 times" in output
    assert len(bench.started()) == 4
    assert "slower" in bench.pytest(GATE, "--skip-existing", code=1)
    assert len(bench.started()) == 5


def test_the_baseline_takes_the_best_of_several_times(bench):
    bench.configure(regression=QUICK | {"reruns": 1})
    bench.add_planner("mine", "burn(0.8 if os.path.exists(os.environ['TRACE']) else 0.3); trace(); write()")
    bench.pytest(*UPDATE)
    assert lines(bench)["mine", "p1"]["cpu-seconds"] < bench.results()["mine", "p1"]["timings"]["cpu-seconds"]
    bench.pytest(*UPDATE, "--skip-existing")
    assert len(bench.started()) == 2


def test_a_timeout_fails_unless_the_task_was_borderline(bench):
    bench.configure(timelimit=0.5, clock="cpu", regression={"reruns": 1})
    bench.add_planner("easy", "write()")
    bench.add_planner("close", "burn(0.3 - time.process_time()); write()")
    bench.pytest(*UPDATE)
    assert [line.get("borderline") for line in lines(bench).values()] == [True, None]
    for tag in ("easy", "close"):
        bench.add_planner(tag, "trace(); burn(10)")
    output = bench.pytest(GATE, code=1)
    assert "1 failed, 1 xfailed" in output
    assert "close on t:corridor:p1: too close to the limit" in output
    assert len(bench.started()) == 3


def test_the_backstop_covers_the_reruns(bench):
    bench.add_planner("once", regression={"reruns": 0})
    bench.add_planner("thrice")
    bench.write("baseline.json", {"format-version": 1, "setups": {}, "planners": {}})
    hook = "def pytest_runtest_setup(item):\n    print('backstop', item.get_closest_marker('timeout').args[0])\n"
    bench.write("exp/conftest.py", hook)
    output = bench.pytest(GATE, "-s", code=1)
    once, thrice = (float(part.split()[0]) for part in output.split("backstop ")[1:])
    # Each may also be run twice more, should a run be disturbed.
    assert thrice / 5 == once / 3
    assert "holds no run" in output


def test_shards_selections_and_repetitions_share_one_file(bench):
    bench.configure(repetitions=2)
    bench.add_problems(2)
    bench.add_planner("mine")
    for shard in ("1/2", "2/2"):
        bench.pytest(*UPDATE, "--shard", shard)
    assert [task for _, task in lines(bench)] == ["p1", "p1:r2", "p2", "p2:r2"]
    assert "2 run(s) compared, no regression." in bench.pytest(GATE, "--shard=2/2")

    (bench.root / "tasks/corridor/p2.pddl").rename(bench.root / "tasks/corridor/p3.pddl")
    bench.problem.write_text(bench.problem.read_text().replace("attic", "attic cellar", 1))
    assert "2 new, 2 with changed task files, 2 vanished" in bench.pytest(GATE)
    bench.pytest(*UPDATE, "-k", "mine", "--skip-existing")
    assert len(lines(bench)) == 6
    bench.add_planner("mine", "write('(fly)')")
    assert "4 failed and not recorded, 2 vanished and dropped" in bench.pytest(*UPDATE, code=1)
    assert {task: line["cost"] for (_, task), line in lines(bench).items()} == dict.fromkeys(
        ["p1", "p1:r2", "p3", "p3:r2"], 2
    )


def test_a_baseline_from_other_hardware_is_scaled(bench, capsys):
    bench.add_planner("mine")
    bench.pytest(*UPDATE)
    file = bench.root / "baseline.json"
    (cpu,) = json.loads(file.read_text())["reference-seconds"]
    file.write_text(file.read_text().replace(cpu, "Another CPU"))
    bench.pytest(GATE, "-n", 1, "--json-report")
    (item,) = json.loads((bench.root / ".report.json").read_text())["tests"]
    assert "times are scaled by a measured" in item["metadata"]["plannerbench"]["gate-findings"]
    assert compare(file, bench.sandbox) == 0
    assert "times are scaled by a measured" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--baseline=absent.json"], "--update-baseline"),
        (["--update-baseline"], "no baseline file is named"),
        (["--baseline="], "no baseline file is named"),
        (["--baseline=other.json"], "nothing to compare"),
        (["--baseline=exp/exp-details.json", "--update-baseline"], "is not a baseline"),
        (["--baseline=other.json/below", "--update-baseline"], "cannot write"),
    ],
)
def test_a_mistake_stops_the_session_before_anything_runs(bench, options, words):
    bench.add_planner("mine")
    shutil.copy(ROOT / "tests/fixtures/baseline-format-1.json", bench.root / "other.json")
    assert words in bench.pytest(*options, code=4)
    assert not bench.started()


def test_a_disturbed_run_is_made_again_and_neither_fails_nor_is_recorded(bench):
    bench.configure(timelimit=1)
    bench.add_planner("mine")
    bench.pytest(*UPDATE)
    recorded = (bench.root / "baseline.json").read_text()

    bench.add_planner("mine", "trace(); os.kill(os.getpid(), signal.SIGSTOP)")
    output = bench.pytest(GATE)
    assert "1 disturbed" in output
    assert "1 xfailed" in output
    assert len(bench.started()) == 1 + 3
    assert compare(bench.root / "baseline.json", bench.sandbox) == 0
    assert "1 disturbed and not recorded" in bench.pytest(*UPDATE)
    assert json.loads((bench.root / "baseline.json").read_text())["planners"] == json.loads(recorded)["planners"]


def test_the_run_after_a_disturbed_one_is_judged(bench):
    bench.configure(timelimit=2)
    bench.add_planner("mine")
    bench.pytest(*UPDATE)
    pause_once = "if len(open(os.environ['TRACE']).readlines()) == 2: os.kill(os.getpid(), signal.SIGSTOP)"
    bench.add_planner("mine", f"trace()\n{pause_once}\nwrite(LONG)")
    output = bench.pytest(GATE, code=1)
    assert "worse plan" in output
    assert "It was run 2 times: disturbed after" in output


def test_recording_warns_of_a_count_that_varies(bench):
    keys = {"patterns": {"nodes": r"n=(\d+)", "facts": r"f=(\d+)"}, "regression": {"stats": {"nodes": 1}}}
    bench.add_planner(
        "mine", "trace(); print(f'f=3 n={len(open(os.environ[\"TRACE\"]).readlines())}'); write()", **keys
    )
    output = bench.pytest(*UPDATE, "-n", 1)
    assert "warning: 'nodes' of mine varies between runs (from 1 to 2 on t:corridor:p1). The gate may fail" in output
    assert "'facts'" not in output


def test_each_planner_of_a_grid_has_its_own_lines(bench, capsys):
    grid = {"matrix": {"route": {"short": "GOOD", "long": "LONG"}}}
    bench.add_planner("mine", "write({route})", **grid)
    bench.pytest(*UPDATE, "-n", 1)
    assert {tag: line["cost"] for (tag, _), line in lines(bench).items()} == {"mine-long": 4, "mine-short": 2}
    assert main(["compare", str(bench.sandbox), "--planners", "mine-long", "mine-short"]) == 0
    assert main(["compare", str(bench.sandbox), "--planners", "mine-short", "mine-long"]) == 1
    assert "mine-long on t:corridor:p1: worse plan: cost was 2, now 4" in capsys.readouterr().out

    bench.add_planner("mine", "write(LONG or {route})", **grid)
    assert "REGRESSED exp/planners/mine.json::mine-short::t:corridor:p1" in bench.pytest(GATE, code=1)
