"""`bisect` on small repositories that the tests make."""

import shlex

import pytest
from bench import ROOT, printed_command
from planner_repository import GOOD, LONG, PlannerRepository

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.experiment.pair import Pair
from pytest_plannerbench.experiment.planner import Planner
from pytest_plannerbench.experiment.task import Task
from pytest_plannerbench.regression.baseline import read_baseline
from pytest_plannerbench.regression.keywords import matching

BROKEN = "exit 1"


@pytest.fixture
def toy(bench):
    bench.configure(**{"build-dir": "../builds"})
    repository = PlannerRepository(bench.root)
    bench.write("exp/planners/toy.json", repository.planner())
    return repository


def bisect(bench, good, bad="main", *options, code=0):
    command = ["plannerbench", "bisect", "--exp-dir", "exp", "--planner", "toy", "--good", good, "--bad", bad]
    return bench.run(*command, *options, code=code)


def printed_line(output, label):
    return shlex.split(printed_command(output, label))


def test_the_commit_is_found_past_those_that_do_not_build(bench, toy):
    commits = [toy.commit(GOOD if n < 9 else LONG, BROKEN if 3 < n < 8 else "") for n in range(12)]
    (toy.path / "route").write_text("an edit")
    output = bisect(bench, commits[0])
    assert f"first bad commit: {commits[9]}\n  Change the planner" in output
    assert "t:corridor:p1: worse plan: cost was 2, now 4" in output
    assert "it does not build" in output
    assert toy.git("status", "--short") == "M route"
    assert not bench.sandbox.exists()
    assert "no worse" in bisect(bench, commits[0], commits[8], code=1)


def test_commits_that_hide_the_answer_are_listed(bench, toy):
    commits = [toy.commit(), toy.commit(), toy.commit(script=BROKEN), toy.commit(LONG), toy.commit(LONG)]
    answer = bisect(bench, commits[0]).partition("hide the answer")[2]
    assert [commit in answer for commit in commits] == [False, False, True, True, False]
    assert "first bad commit" not in answer


def test_a_merged_branch_is_searched(bench, toy):
    first = toy.commit()
    toy.git("switch", "--create", "side")
    toy.commit()
    culprit = toy.commit(LONG)
    toy.commit(LONG)
    toy.git("switch", "main")
    toy.commit()
    before_the_merge = toy.commit()
    toy.git("merge", "--no-ff", "--message=Merge", "side")
    assert f"first bad commit: {culprit}" in bisect(bench, first)
    assert f"first bad commit: {culprit}" in bisect(bench, before_the_merge, "side")


def test_a_good_revision_that_mended_the_bad_one_is_refused(bench, toy):
    bad = toy.commit(LONG)
    toy.commit()
    assert "Name an earlier revision as good" in bisect(bench, "main", bad, code=2)


def test_only_the_tasks_that_differ_run_between_the_ends_and_the_cheapest_first(bench, toy):
    bench.add_problems(3)
    script = f"""echo $(basename $1) >> {bench.trace}
        case $1 in *p1.pddl) sleep 1;; *p2.pddl) printf '{GOOD}' > $3; exit;; esac; cp $2 $3"""
    command = ["sh", "-c", script, "sh", "{problem}", "{source}/product", "{plan}"]
    bench.write("exp/planners/toy.json", toy.planner() | {"command": command})
    commits = [toy.commit(), toy.commit(LONG), toy.commit(LONG)]
    assert f"first bad commit: {commits[1]}" in bisect(bench, commits[0])
    assert bench.trace.read_text().split()[6:] == ["p3.pddl", "p1.pddl"]


def test_one_slow_run_does_not_make_a_commit_bad(bench, toy):
    bench.configure(regression={"time": {"factor": 1, "slack": 0.3}}, **{"build-dir": "../builds"})
    burn = "python -S -c 'import time\nwhile time.process_time() < 0.5: pass'"
    scripts = ["", f"test -e {bench.trace} || {burn}; touch {bench.trace}", burn]
    commits = []
    for script in scripts:
        (toy.path / "run.sh").write_text(f'{script}\ncp "$1" "$2"')
        commits.append(toy.commit())
    command = ["sh", "{source}/run.sh", "{source}/product", "{plan}"]
    bench.write("exp/planners/toy.json", toy.planner() | {"command": command})
    output = bisect(bench, commits[0])
    assert f"first bad commit: {commits[2]}" in output
    assert "slower" in output


def test_a_failed_gate_prints_lines_that_find_the_commit_and_the_small_task(bench, toy):
    good = toy.commit()
    bench.pytest("--baseline=baseline.json", "--update-baseline")
    assert read_baseline(str(bench.root / "baseline.json")).commits == {"toy": good}
    culprit = toy.commit(LONG)
    bad = toy.commit(LONG)
    output = bench.pytest("--baseline=baseline.json", code=1)
    assert f"toy was built from {good[:12]} before, and from {bad[:12]} now" in output
    assert f"first bad commit: {culprit}" in bench.run(*printed_line(output, "bisect"))
    assert f"cost 4, but toy@{good[:12]} has a valid plan of cost 2" in bench.run(*printed_line(output, "shrink"))
    assert "(door" not in (bench.root / "shrunk/problem.pddl").read_text()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--planner", "tyo"], "Did you mean 'toy'?"),
        (["--planner", "plain"], 'has no "source"'),
        (["--good", "mian"], "--good: "),
        (["-k", "gripper"], "matches no task"),
        (["--good", "main~1"], "build.log"),
    ],
)
def test_a_mistake_gets_one_message(bench, toy, options, words):
    bench.add_planner("plain")
    toy.commit(script=BROKEN)
    toy.commit()
    assert words in bisect(bench, "main", "main", *options, code=2)


@pytest.mark.parametrize(
    ("expression", "chosen"),
    [("", "ab"), ("DEPOT", "a"), ("mine and not (depot or x)", "b"), ("numeric", "b"), ("ipc:depot:a", "a")],
)
def test_keywords_select_as_in_pytest(expression, chosen):
    tasks = [
        Task("numeric-ipc:depot:a", "", "", "a", "classical", None, "", ""),
        Task("ipc:rover:b", "", "", "b", "numeric", None, "", ""),
    ]
    pairs = matching([Pair(Planner("mine"), task) for task in tasks], expression)
    assert "".join(pair.task.instance for pair in pairs) == chosen


@pytest.mark.parametrize("expression", ["a b", "a and", "(a", "a (b)", "()"])
def test_keywords_that_cannot_be_read_are_refused(expression):
    with pytest.raises(UserError, match="cannot read"):
        matching([Pair(Planner("mine"), Task("t", "", "", "", "classical", None, "", ""))], expression)


def test_a_baseline_of_the_second_release_opens_with_its_commit():
    baseline = read_baseline(str(ROOT / "tests/fixtures/release-2/regression/baseline.json"))
    assert baseline.commits == {"bfs": "ddb836bdf32104ca3c29cd075f2137cbfe2edd80"}
    assert len(baseline.runs) == 2
