"""`pytest --exp-dir` on a competition."""

import json
import re
import shutil
import subprocess

import psutil
import pytest
from bench import ROOT, eventually

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.competition import findings
from pytest_plannerbench.competition.config import load_competition
from pytest_plannerbench.competition.leaderboard import publish
from pytest_plannerbench.competition.references import load_references
from pytest_plannerbench.competition.store import Store
from pytest_plannerbench.results.verdict import PlanVerdict


def test_the_page_shows_what_the_example_gives(bench):
    shutil.rmtree(bench.exp)
    shutil.copytree(ROOT / "docs/examples/competition", bench.exp, ignore=shutil.ignore_patterns("sandbox"))
    shipped = (bench.exp / "references.json").read_text()
    bench.run("plannerbench", "calibrate", "exp", "a-star", "--optimal")
    assert (bench.exp / "references.json").read_text() == shipped
    printed, page = bench.pytest("-n", 2), (ROOT / "docs/competitions.md").read_text()
    rows = re.compile(r"^([a-z-]+) +(\d\.\d+) +\d+ +(\d\.\d+) +(\d\.\d+)$", re.MULTILINE)
    assert len(rows.findall(printed)) == 5
    assert rows.findall(printed) == rows.findall(page)
    assert (bench.sandbox / "feedback/teleports.txt").read_text() in page
    assert not bench.leftovers()


def test_failures_hidden_cases_and_odd_names(course):
    course.only("cost")
    course.config["questions"]["cost"]["cases"].append({"name": "secret", "hidden": True, **course.task})
    course.references["cost"]["secret"] = 1
    course.submit("=1+1", "write()")
    course.submit("skips a room", "write('(go hall attic)')")
    course.write("submissions/misnamed/sovler.py", "write()")
    (course.submit("linked", "") / "solver.py").unlink()
    (course.root / "submissions/linked/solver.py").symlink_to("../=1+1/solver.py")
    course.write("submissions/late.rar", "")
    # pytest looks for a conftest.py in folders named test*.
    for name in ("test-run/conftest.py", "test-run/test_solver.py", "conftest.py"):
        course.write(f"submissions/{name}", "raise SystemExit('imported')")
    printed = course.pytest("--json-report", "--json-report-file=report.json")
    assert "2 passed, 8 xfailed" in printed
    assert "--skip-existing to mark again" in printed
    assert "late.rar is no folder" in printed
    assert course.totals() == [("'=1+1", 1.5), ("linked", 0), ("misnamed", 0), ("skips a room", 0), ("test-run", 0)]
    tests = json.loads((course.bench.root / "report.json").read_text())["tests"]
    statuses = [test["metadata"]["plannerbench"]["status"] for test in tests[::2]]
    assert statuses == ["SOLVED", "REFUSED", "EMPTY", "INVALID", "EMPTY"]
    feedback = "".join(sorted(file.read_text() for file in course.sandbox.glob("feedback/*")))
    assert "=1+1: 1.000 of 1 on" in feedback
    assert "not used: sovler.py" in feedback
    assert (course.sandbox / "feedback/skips a room.txt").is_file()
    assert feedback.count("step 1, (go hall attic)") == 1
    assert "secret" not in feedback


def test_shards_add_up_and_new_references_need_no_run(course):
    course.only("cost", "bare-score")
    course.submit("direct", "trace(); write(); print('Score 20')")
    course.submit("roundabout", "trace(); write(LONG); print('Score 80')")
    course.sandbox = course.bench.root / "elsewhere"
    for shard in ("1/2", "2/2"):
        course.pytest("--shard", shard, "--sandbox-dir=elsewhere")
    assert not (course.sandbox / "leaderboard.csv").exists()
    course.pytest("--skip-existing", "--sandbox-dir=elsewhere")
    assert course.totals() == [("roundabout", 1.5), ("direct", 1.25)]

    course.references["cost"]["one"] = {"benchmark": 4, "optimal": True}
    course.config["questions"]["bare-score"]["weight"] = 2
    printed = course.pytest("--skip-existing", "--sandbox-dir=elsewhere", code=1)
    assert "contradiction: the reference of cost:one is wrong" in printed
    assert course.totals() == [("roundabout", 3), ("direct", 1.5)]
    assert len(course.bench.started()) == 4
    assert not (course.root / "sandbox").exists()


def test_an_allow_list_that_fits_nobody_gets_a_warning(course):
    course.only("cost")
    course.config["allow"] = ["solvr.py"]
    course.submit("ann", "write()")
    assert "warning: no submission has a file to run (solvr.py)" in course.pytest()


def test_what_was_not_run_is_no_zero(course):
    course.only("cost", "bare-score")
    for name in ("chosen", "other"):
        course.submit(name, "write(); open('scribble', 'w')")
    assert "incomplete: 3 run(s)" in course.pytest("-k", "chosen and classical", "--keep-run-dir")
    assert [(row["submission"], row["score_cost"], row["score_bare-score"]) for row in course.table()] == [
        ("chosen", "1.0", "")
    ]
    assert len(list(course.sandbox.glob("runs/chosen/*/harness/scribble"))) == 1


def test_a_flag_or_a_mistake_stops_the_session_before_any_run(course):
    course.submit("any", "trace()")
    assert "--no-validate: does not apply to a competition" in course.pytest("--no-validate", code=4)
    del course.references["score"]
    assert "has nothing for score.one" in course.pytest(code=4)
    assert not course.bench.started()


def test_a_run_that_is_stopped_from_outside_fails_and_is_not_marked(course):
    course.only("cost", "bare-score")
    course.submit("any", "print('Score 80')\nif os.path.getsize(sys.argv[2]): trace(); hang()")
    course.save()
    command = course.bench.pytest_command()
    with subprocess.Popen(command, cwd=course.bench.root, env=course.bench.env, stdout=subprocess.PIPE) as session:
        assert eventually(course.bench.started)
        supervisor = psutil.Process(course.bench.started()[0]).parent()
        assert session.pid in [each.pid for each in supervisor.parents()]
        supervisor.terminate()
        printed = session.communicate(timeout=120)[0].decode()
    assert (session.returncode, "KILLED" in printed, "1 failed, 1 passed" in printed) == (1, True, True)
    assert [(row["score_cost"], row["score_bare-score"]) for row in course.table()] == [("", "1.0")]
    assert not course.bench.leftovers()


def stored(course, measure=False):
    course.save()
    competition = load_competition(course.root)
    store = Store(competition, course.sandbox)
    return (store.measure if measure else store.current)("any", competition.cases[0])


def published(course):
    """Without a pytest session."""
    course.save()
    competition = load_competition(course.root)
    store = Store(competition, course.sandbox)
    for name in store.roots:
        for case in competition.cases:
            store.measure(name, case)
    return publish(store, load_references(competition, competition.cases))


def test_failing_quickly_wins_no_place(course):
    course.only("cost")
    course.submit("a-slow-crash", "time.sleep(0.3); sys.exit(1)")
    course.write("submissions/b-empty/notes.txt", "")
    published(course)
    assert course.totals() == [("a-slow-crash", 0), ("b-empty", 0)]


def test_a_plan_that_cannot_be_judged_is_no_zero(course, monkeypatch):
    course.only("cost")
    course.case("cost")["hidden"] = True
    course.submit("any", "write()")
    # A real validator cannot be made to read a task within its limits and then exceed them, on every machine.
    monkeypatch.setattr(
        findings, "PlanValidator", lambda *_: lambda plans: [PlanVerdict(None, "too many attics")] * len(plans)
    )
    summary = published(course)
    assert summary.doubtful
    assert "unverified: the plan of any for cost:one has no marks yet: too many attics" in summary.text
    assert course.table()[0]["score_cost"] == ""
    assert course.mark("cost", "write()") == 0
    assert course.printed.endswith("unverified: the plan for a hidden case has no marks yet\n")


@pytest.mark.parametrize(
    ("change", "still_current"),
    [
        (lambda c: c.submit("any", "write(LONG)"), False),
        (lambda c: c.write("harness/table.txt", ""), False),
        (lambda c: c.bench.problem.write_text(c.bench.problem.read_text().replace("(in attic)", "(in study)")), False),
        (lambda c: c.config.update(timelimit=59), False),
        (lambda c: c.config["planner"]["command"].append("-v"), False),
        (lambda c: next(c.sandbox.glob("measurements/*/*")).write_text('{"format-version": 1, "subm'), False),
        (lambda c: c.write("submissions/any/notes.txt", ""), True),
        (lambda c: c.write("harness/run.py~", ""), True),
        (lambda c: c.case("cost").update(hidden=True, weight=3), True),
    ],
)
def test_what_makes_a_measurement_stale(course, change, still_current):
    course.submit("any", "write()")
    measurement = stored(course, measure=True)
    change(course)
    assert stored(course) == (measurement if still_current else None)


def test_a_measurement_of_a_later_version_is_refused(course):
    course.submit("any", "write()")
    stored(course, measure=True)
    next(course.sandbox.glob("measurements/*/*")).write_text('{"format-version": 2}')
    with pytest.raises(UserError, match="format-version 2"):
        stored(course)
