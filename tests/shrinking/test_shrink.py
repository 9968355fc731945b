"""Whole sessions of `shrink`, on real processes."""

import json
import signal
import subprocess
import sys

import pytest
from bench import PROBLEM, ROOT, TASKS, alive, eventually, printed_command, scripted

from pytest_plannerbench.common.storage import read_stored
from pytest_plannerbench.shrinking.output import FORMAT_VERSION, Record

# A script gets the task's text in one line, and logs each task that it is run on.
READ_THE_TASK = """
import hashlib
text = " ".join((open(sys.argv[2]).read() + open(sys.argv[3]).read()).split())
with open(os.environ["TRACE"] + ".tasks", "a") as log:
    print(hashlib.sha1(text.encode()).hexdigest(), file=log)
"""
CRASH = "if '(door study attic)' in text: os.kill(os.getpid(), signal.SIGSEGV)\n"
PYPERPLAN = {
    "command": [sys.executable, "-m", "pyperplan", "{domain}", "{problem}"],
    "plan-files": ["{problem}.soln"],
}


def add_planner(bench, script, tag="mine", **keys):
    planner = scripted(READ_THE_TASK + script, env={"TRACE": str(bench.trace)}, **keys)
    planner["command"] += ["{domain}", "{problem}"]
    return bench.write(f"exp/planners/{tag}.json", planner)


def command(bench, *options):
    files = ["--domain", bench.domain, "--problem", bench.problem]
    return ["plannerbench", "shrink", "--planner-cfg", "exp/planners/mine.json", *files, *options]


def shrink(bench, *options, code=0):
    return bench.run(*command(bench, *options), code=code)


def small_task(bench, folder="shrunk"):
    texts = [(bench.root / folder / name).read_text() for name in ("domain.pddl", "problem.pddl")]
    return " ".join("".join(texts).split())


def record(bench):
    return json.loads((bench.root / "shrunk/shrink.json").read_text())


def tasks_run(bench):
    return (bench.root / "trace.tasks").read_text().split()


def run_the_test(bench, code):
    return bench.run(sys.executable, "-m", "pytest", "shrunk/test_shrunk.py", code=code)


def test_a_crash_shrinks_to_its_cause_and_to_no_other(bench):
    add_planner(bench, CRASH + "os.abort()")
    shrink(bench)
    assert small_task(bench) == (
        "(define (domain corridor) (:predicates (door ?a ?b))) (define (problem across) (:domain corridor) "
        "(:objects study attic) (:init (door study attic)) (:goal (and)))"
    )
    assert record(bench)["state"] == "minimal"
    assert record(bench)["runs"] == len(tasks_run(bench))
    candidates = tasks_run(bench)[3:]
    assert len(set(candidates)) == len(candidates)
    assert bench.leftovers() == []
    assert "SIGSEGV" in run_the_test(bench, code=1)
    add_planner(bench, "write('')")
    run_the_test(bench, code=0)


@pytest.mark.parametrize(
    "other_bug",
    ["raise KeyError('hall')", "raise ValueError('no room')", "sys.exit('error: out of doors')"],
    ids=["type", "place", "message"],
)
def test_the_error_message_is_kept_though_the_names_in_it_change(bench, other_bug):
    bug = "raise ValueError('no room', len(text), text.partition(':objects')[2].partition(')')[0])"
    add_planner(bench, f"if '(in attic)' in text: {bug}\n{other_bug}")
    shrink(bench)
    assert "(:objects attic) (:init) (:goal (in attic))" in small_task(bench)


def test_an_invalid_plan_keeps_its_kind_of_mistake(bench):
    add_planner(bench, "write('(go attic hall)')")
    shrink(bench)
    assert "its precondition" in record(bench)["reason"]
    assert "(:action go" in small_task(bench)
    assert "(:objects hall attic)" in small_task(bench)


def test_more_jobs_give_the_same_task(bench):
    add_planner(bench, "sys.exit(5 if text.count('(door') >= 3 and 'hall' in text else 6)")
    shrink(bench, "--output-dir", "one")
    shrink(bench, "--output-dir", "three", "--jobs", 3)
    assert small_task(bench, "three") == small_task(bench, "one")


def test_the_inputs_survive_a_planner_that_edits_them(bench):
    add_planner(bench, "open(sys.argv[3], 'w').close()\n" + CRASH)
    shrink(bench)
    assert bench.problem.read_text() == PROBLEM
    assert "(door study attic)" in small_task(bench)


def test_a_failure_that_hangs_on_a_comment_keeps_it(bench):
    bench.problem.write_text(PROBLEM.replace("(:goal", "; (the end\n(:goal"))
    add_planner(bench, "sys.exit(3 if text.count('(') != text.count(')') else 4)")
    assert "layout" in shrink(bench)
    assert "(:init) ; (the end (:goal" in small_task(bench)


def test_a_task_may_come_from_a_pipe(bench):
    line = 'plannerbench shrink --domain "$0" --problem <(cat "$1") --keep-if "grep -q attic {problem}"'
    bench.run("bash", "-c", line, bench.domain, bench.problem)
    assert "(:objects attic)" in small_task(bench)


def test_a_flaky_failure_is_not_shrunk(bench):
    add_planner(bench, "os.path.exists(os.environ['TRACE']) or (trace(), os.abort())\nwrite()")
    assert "flaky" in shrink(bench, code=1)
    assert not (bench.root / "shrunk/domain.pddl").exists()


def test_a_pair_that_does_not_fail_is_told_so(bench):
    add_planner(bench, "write()")
    assert "does not fail: mine has a valid plan of cost 2" in shrink(bench, code=1)


def test_a_candidate_that_hangs_is_stopped_long_before_the_limit(bench):
    add_planner(
        bench, "if '(:action' not in text and not os.path.exists(os.environ['TRACE']): trace(); hang()\n" + CRASH
    )
    shrink(bench, "--time-limit", "1h")
    assert len(bench.started()) == 1
    assert record(bench)["seconds"] < 40


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_leaves_the_smallest_task_and_no_process(bench, stop):
    add_planner(bench, "if '(:action' not in text: trace(); hang()\n" + CRASH)
    with subprocess.Popen(list(map(str, command(bench, "--jobs", 2))), cwd=bench.root, env=bench.env) as session:
        assert eventually(bench.started)
        session.send_signal(stop)
        assert session.wait(30) == 130
    assert not any(map(alive, bench.started()))
    assert bench.leftovers() == []
    assert record(bench)["state"] == "interrupted"
    assert "(door study attic)" in small_task(bench)


def test_the_budget_ends_a_session_with_a_task_that_fails(bench):
    add_planner(bench, "time.sleep(0.5)\n" + CRASH)
    assert "The budget ran out. To go on" in shrink(bench, "--budget", "6s")
    assert record(bench)["state"] == "out-of-budget"
    assert "(door study attic)" in small_task(bench)


def test_a_node_id_finds_the_planner_that_refutes_a_claim(bench):
    add_planner(bench, "sys.exit(11 if '(in attic)' in text else 1)", **{"exit-codes": {"11": "UNSOLVABLE"}})
    bench.write("exp/planners/other.json", PYPERPLAN)
    output = bench.pytest(code=1)
    assert "shrink: plannerbench shrink exp/planners/mine.json::t:corridor:p1" in output
    bench.run("plannerbench", "shrink", "exp/planners/mine.json::t:corridor:p1")
    assert record(bench)["failure"] == "false-proof"
    assert len(record(bench)["refuting-plan"]) <= 1
    assert "has a valid plan" in run_the_test(bench, code=1)


def test_a_false_optimum_keeps_a_cheaper_plan(bench):
    add_planner(bench, "write(LONG)", optimal=True)
    add_planner(bench, "write()", tag="other")
    shrink(bench, "--against", "exp/planners/other.json")
    assert record(bench)["failure"] == "false-optimum"
    assert ":precondition (and) :effect (and)" in small_task(bench)
    assert "a valid plan of cost 2" in run_the_test(bench, code=1)
    add_planner(bench, "write()", optimal=True)
    run_the_test(bench, code=0)


@pytest.mark.parametrize("ci", ["", "true"], ids=["at-a-desk", "in-ci"])
def test_the_line_under_a_failed_item_of_a_grid_runs_as_printed(bench, ci):
    bench.env["CI"] = ci
    add_planner(bench, CRASH + "# {h}", matrix={"h": ["a", "b"]}, **{"planner-tag": "with-{h}"})
    output = bench.pytest("-k", "with-b", "--sandbox-dir", "else where", code=1)
    assert "with-b ends in ERROR" in bench.run("sh", "-c", printed_command(output, "shrink"))
    assert "SIGSEGV" in run_the_test(bench, code=1)


@pytest.mark.parametrize(
    ("folder", "pattern", "gone"),
    [
        ("cisterns", "increase", ":precondition (and ("),
        ("film-shoot", "over all", "at start"),
        ("watermill", "#t", ":event"),
        ("greenhouse", ":method", ":action"),
    ],
)
def test_the_users_own_test_on_each_track(bench, folder, pattern, gone):
    (domain,) = (TASKS / folder).glob("domain.*")
    files = ["--domain", domain, "--problem", domain.with_stem("p01")]
    bench.run("plannerbench", "shrink", *files, "--keep-if", f"grep -q '{pattern}' {{domain}}")
    assert pattern in small_task(bench)
    assert gone not in small_task(bench)
    assert record(bench)["words"] < 45
    run_the_test(bench, code=1)


def test_numbers_get_simpler(bench):
    bench.domain.write_text("(define (domain d) (:functions (f) (g)))")
    bench.problem.write_text("(define (problem p) (:domain d) (:init (= (f) 73519.25) (= (g) 0.375)) (:goal (and)))")
    add_planner(bench, "sys.exit('(= (g)' in text and float(text.split('(= (f)')[1].split(')')[0]) > 9000 and 9)")
    shrink(bench)
    assert "(:init (= (f) 10000) (= (g) 1))" in small_task(bench)


def test_a_real_planners_crash(bench):
    bench.domain.write_text(bench.domain.read_text().replace("(:predicates", "(:functions (f)) (:predicates"))
    bench.write("exp/planners/mine.json", PYPERPLAN)
    shrink(bench)
    assert "unknown keyword in domain definition: functions" in record(bench)["reason"]
    assert "(define (domain corridor) (:functions (f)))" in small_task(bench)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--output-dir", "tasks/corridor"], "holds the input domain.pddl"),
        (["--output-dir", "mine"], "did not write"),
        (["--keep-if", "./absent"], "could not be started"),
        (["--keep-if", "true", "--against", "other.json"], "Give only one"),
        (["--against-revision", "main"], 'has no "source"'),
        (["exp/planners/mine.json::t:corridor:p1"], "Give one or the other"),
    ],
)
def test_a_mistake_gets_one_message(bench, options, words):
    add_planner(bench, CRASH)
    bench.write("mine/problem.pddl", "precious")
    assert words in shrink(bench, *options, code=2)
    assert (bench.root / "mine/problem.pddl").read_text() == "precious"


def test_a_misspelt_node_id_gets_the_nearest(bench):
    add_planner(bench, CRASH)
    output = bench.run("plannerbench", "shrink", "exp/planners/mine.json::t:coridor:p1", code=2)
    assert "Did you mean 't:corridor:p1'?" in output


def test_the_record_of_the_second_release_opens():
    stored = read_stored(ROOT / "tests/fixtures/release-2/shrinking/shrink.json", Record, FORMAT_VERSION)
    assert stored.runs == 19
