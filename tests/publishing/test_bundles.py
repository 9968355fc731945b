"""Every kind of sweep gives a bundle that `verify` accepts."""

import json
import shutil
import subprocess

from bench import ROOT, TASKS, eventually
from bundles import bundle, edit, files_of, verify, write_with_new_checksums

FIXTURES = ROOT / "tests/fixtures"


def snapshot(folder):
    return {path: path.stat().st_mtime_ns for path in [folder, *folder.rglob("*")]}


def test_a_grid_with_repetitions_reuse_and_every_ending(bench):
    bench.configure(repetitions=2)
    bench.add_planner("grid-{n}", "print('size {n}'); write()", matrix={"n": [1, 2]}, **{"planner-tag": "grid-{n}"})
    bench.add_planner("anytime", "write(LONG, '.1'); write(GOOD, '.2')")
    bench.add_planner("pieces", "print('(go hall study)\\nwait\\n(go study attic)')", **{"plan-from": "stdout"})
    bench.add_planner("wrong", "write('(go hall attic)')")
    bench.add_planner("garbled", "write('(go hall')")
    bench.add_planner("crash", "raise ValueError('no')")
    bench.add_planner("killed", "os.kill(os.getpid(), signal.SIGTERM)")
    bench.pytest(code=1)
    bench.configure(repetitions=2, timelimit=50)
    bench.pytest("--reuse", code=1)
    disturbed = bench.sandbox / "results/crash/t_corridor_p1.json"
    disturbed.write_text(disturbed.read_text().replace('"disturbed": null', '"disturbed": "it met a full disk"'))
    before = snapshot(bench.sandbox)
    bundle(bench, "--at-time-limit", "40")
    files = files_of(bench.root / "paper.zip")
    assert snapshot(bench.sandbox) == before
    assert b"ValueError" in files["sandbox/errors/crash__t_corridor_p1.log"]
    assert b"disturbed" in files["sandbox/report/results.txt"]
    assert json.loads(files["sandbox/report/report.json"])["at-time-limit"] == 40
    assert len([name for name in files if name.startswith("experiment/planners/")]) == 7
    shutil.rmtree(bench.exp)
    shutil.rmtree(bench.root / "tasks")
    assert "16 status(es)" in verify(bench)
    assert bench.leftovers() == []


def test_hierarchical_and_hybrid_tasks(bench):
    shutil.rmtree(bench.root / "tasks")
    bench.write("tasks/htn/domain.hddl", """(define (domain htn) (:requirements :hierarchy) (:predicates (done))
        (:task work :parameters ()) (:method m :parameters () :task (work) :ordered-subtasks (finish))
        (:action finish :parameters () :effect (done)))""")  # fmt: skip
    bench.write("tasks/htn/p.hddl", "(define (problem p) (:domain htn) (:htn :ordered-subtasks (work)) (:init))")
    bench.write("tasks/tap/domain.pddl", """(define (domain tap) (:predicates (open) (full)) (:functions (level))
        (:action turn :parameters () :effect (open))
        (:action stop :parameters () :precondition (>= (level) 2) :effect (full))
        (:process flow :parameters () :precondition (open) :effect (increase (level) (* #t 1))))""")  # fmt: skip
    bench.write("tasks/tap/p.pddl", "(define (problem p) (:domain tap) (:init (= (level) 0)) (:goal (full)))")
    bench.add_planner("htn", r"write('==>\n1 finish\nroot 0\n0 work -> m 1\n<==\n')", tracks=["hierarchical"])
    bench.add_planner("hybrid", r"write('0: (turn)\n3: (stop)\n')", tracks=["numeric", "temporal"])
    assert "2 passed" in bench.pytest()
    bundle(bench, "--anonymous")
    assert "2 plan(s)" in verify(bench)


def test_a_real_planner_s_statistics_and_the_figures(bench):
    for name in ("domain.pddl", "p01.pddl"):
        bench.write(f"tasks/canal/{name}", (TASKS / "canal" / name).read_text())
    bench.write("exp/planners/fd.json", {"preset": "fast-downward"})
    bench.pytest()
    bundle(bench, "--anonymous", plots=True)
    assert "Statistics" not in verify(bench)
    files = files_of(bench.root / "paper.zip")
    files["sandbox/report/plots/survival.pdf"] = files["sandbox/report/plots/outcomes.pdf"]
    write_with_new_checksums(bench.root / "paper.zip", files)
    assert "survival.pdf: it is not the figure that the results give" in verify(bench, code=1)


def test_plans_that_the_sweep_took_on_trust_are_validated(bench):
    bench.configure(**{"validate-plans": False})
    bench.add_planner("wrong", "write('(go hall attic)')")
    bench.pytest()
    bundle(bench)
    assert "it counts as SOLVED, and has an invalid plan" in verify(bench, code=1)


def test_imported_results_are_said_to_have_no_plans(bench):
    bench.run("plannerbench", "import", FIXTURES / "release-2/lab/export", "--into", "imported")
    assert "no plans" in bundle(bench, "--anonymous", sandbox="imported")
    assert "imported from Downward Lab, which have no plans" in verify(bench)


def test_the_toolkit_s_plans_are_validated_where_its_tasks_are_at_hand(bench):
    task = {"task-id": "t:corridor:p1", "suite": "t", "domain": "corridor", "instance": "p1", "track": "classical"}
    result = {
        "status": "SOLVED",
        "task": task | {"domain-file": str(bench.domain), "problem-file": str(bench.problem)},
        "planner": {"tag": "old", "engine": "old"},
        "limits": {"time-seconds": 60, "memory-mb": 1024},
        "metrics": {"validated": True, "plan-length": 1},
        "plan": ["(go hall attic)"],
    }
    bench.write("old/results/old/t_corridor_p1.json", result)
    bundle(bench, "--anonymous", sandbox="old")
    assert "old on t:corridor:p1: it counts as SOLVED, and has an invalid plan" in verify(bench, code=1)


def test_the_first_release_s_sandbox_with_tasks_that_have_moved(bench):
    sweep = shutil.copytree(FIXTURES / "release-1/sweep", bench.root / "released")
    bundle(bench, "--anonymous", sandbox=sweep / "stored")
    assert "6 status(es)" in verify(bench)
    files = files_of(bench.root / "paper.zip")
    edit(files, "sandbox/results/anytime/t_corridor_across.json", lambda result: result["plan"].pop())
    write_with_new_checksums(bench.root / "paper.zip", files)
    assert "should be INVALID" in verify(bench, code=1)


def test_a_stored_bundle_differs_only_in_its_release_s_layout(bench):
    shutil.copy(FIXTURES / "release-2/bundle/format-1.zip", bench.root / "paper.zip")
    printed = verify(bench, code=1)
    assert "\n1 difference(s)" in printed
    assert "names release 2.0.0.dev0" in printed
    assert "2 status(es)" in printed
    assert "1 plan(s)" in printed


def test_tasks_that_have_changed_or_gone_are_refused(bench):
    bench.add_planner("good")
    bench.pytest()
    shutil.copytree(bench.root / "tasks", bench.root / "kept")
    bench.problem.write_text(bench.problem.read_text() + "; edited")
    assert "have changed since the runs" in bundle(bench, code=2)
    shutil.rmtree(bench.root / "tasks")
    assert "are not on this machine" in bundle(bench, code=2)
    assert not (bench.root / "paper.zip").exists()
    bundle(bench, "--tasks-dir", "kept")
    verify(bench)


def test_a_kill_while_packing_leaves_the_earlier_bundle(bench):
    bench.add_planner("good")
    bench.pytest()
    bench.write("paper.zip", "the earlier one")
    stalling = (
        "import sys, time, zipfile; from pytest_plannerbench.cli.main import main; "
        "zipfile.ZipFile.writestr = lambda *_: time.sleep(60); main(sys.argv[1:])"
    )
    command = [
        "python",
        "-c",
        stalling,
        "bundle",
        "--sandbox-dir",
        "exp/sandbox",
        "--output",
        "paper.zip",
        "--no-plots",
    ]
    with subprocess.Popen(command, cwd=bench.root, env=bench.env) as process:
        began = eventually(lambda: list(bench.root.glob(".*.tmp")), seconds=50)
        process.kill()
    assert began
    assert (bench.root / "paper.zip").read_text() == "the earlier one"
