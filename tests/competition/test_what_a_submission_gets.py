"""The overlay, the copies, the placeholders and the environment."""

import json
import os

import pytest
from bench import PROBLEM

LOOK_AROUND = """
import json
files = {os.path.join(folder, name): os.path.join(folder, name) for folder, _, names in os.walk(".") for name in names}
seen = {"argv": sys.argv, "env": dict(os.environ), "cwd": os.getcwd(), "files": sorted(files)}
seen["real"] = [os.path.realpath(path) for path in [*files, *sys.argv]]
seen["contents"] = [open(path).read() for path in sys.argv[2:] if os.path.isfile(path)]
json.dump(seen, open(os.environ["TRACE"], "w"))
"""


def look_around(course, question="cost", files=("solver.py",)):
    course.evaluate(question, LOOK_AROUND, files)
    return json.loads(course.bench.trace.read_text())


def test_nothing_points_to_the_competition(course, monkeypatch):
    for name in ("OLDPWD", "PWD", "COURSE", "PYTHONPATH", "JAVA_TOOL_OPTIONS"):
        monkeypatch.setenv(name, str(course.root))
    monkeypatch.setenv("PATH", f"{course.root}/bin:{os.environ['PATH']}")
    monkeypatch.setenv("UPLOAD_PASSWORD", "open sesame")
    monkeypatch.chdir(course.root)
    (course.root / "harness/linked.txt").symlink_to(course.write("notes.txt", "shared"))
    course.write("harness/__pycache__/run.pyc", str(course.root))
    seen = look_around(course)
    del seen["env"]["TRACE"]
    assert str(course.bench.root) not in json.dumps(seen)
    assert not [name for name in seen["env"] if name.startswith(("PYTEST", "UPLOAD", "OLDPWD"))]
    assert seen["files"] == ["./linked.txt", "./run.py", "./solver.py"]
    assert seen["cwd"] == seen["env"]["PWD"] == os.path.dirname(seen["argv"][0])
    assert not os.path.exists(os.path.dirname(seen["cwd"]))


def test_only_allowed_files_are_laid_over_the_harness(course):
    course.config["allow"] += ["agents/*.py", "data"]
    names = ["run.py", "sitecustomize.py", "agents/a.py", "agents/a.txt", "agents/deep/b.py", "data/x/table"]
    for name in names:
        course.write(f"submissions/only/{name}", "raise SystemExit(1)")
    seen = look_around(course, files=["solver.py", *names])
    assert seen["files"] == ["./agents/a.py", "./data/x/table", "./run.py", "./solver.py"]


def test_what_a_submission_changes_is_a_copy(course):
    spoil = "open(sys.argv[3], 'w').write('(define)'); os.remove(sys.argv[2]); os.remove('run.py'); write()"
    assert [course.mark("cost", spoil), course.mark("cost", spoil)] == [1, 1]
    assert course.bench.problem.read_text() == PROBLEM


def test_a_cases_own_keys_fill_the_command(course):
    course.write("layouts/small.lay", "walls")
    question = course.config["questions"]["bare-score"]
    question["planner"] = {"command": [*course.config["planner"]["command"][:2], "run.py", "-", "{layout}", "{agent}"]}
    question["planner"]["command"] += ["-k={num_ghosts}", "{time-limit}", "{'as typed'}"]
    question.update(agent=["-p", "{question}_Agent"], timeLimit=25)
    course.case("bare-score").update(layout="layouts/small.lay", num_ghosts=2)
    seen = look_around(course, "bare-score")
    assert seen["argv"][3:] == ["-p", "bare-score_Agent", "-k=2", "25", "{'as typed'}"]
    assert seen["contents"] == ["walls"]
    assert str(course.root) not in seen["argv"][2]


def test_a_submission_may_be_the_program_itself(course):
    del course.config["harness"]
    course.config["allow"].append("notes")
    course.config["planner"]["command"] = ["./solver.py"]
    assert course.mark("cost", "#!/bin/sh\necho '(go hall study) (go study attic)' > plan") == 1
    course.write("submissions/only/notes", "")
    assert course.evaluate("cost", "", ["notes"])["reason"] == "it has no solver.py"


def test_without_an_allowed_file_the_harness_is_not_run(course):
    course.write("harness/solver.py", "write()")
    assert course.reduce("cost", course.evaluate("cost", "", files=[])) == 0
    assert "none of the allowed files (solver.py)" in course.printed


@pytest.mark.parametrize("name", ["../../references.json", "/solver.py", "lib/../../other/solver.py"])
def test_a_path_that_leaves_the_submission_is_refused(course, name):
    assert "leaves the submission" in course.evaluate("cost", "trace()", ["solver.py", name], ok=False)
    assert not course.bench.started()


@pytest.mark.parametrize(("link", "target", "listed"), [("a.py", "run.py", "a.py"), ("lib", ".", "lib/run.py")])
def test_a_link_is_refused(course, link, target, listed):
    course.config["allow"] += ["a.py", "lib/run.py"]
    (course.submit("only", "") / link).symlink_to(course.root / "harness" / target)
    assert f"'{link}' is a link" in course.evaluate("cost", "trace()", ["solver.py", listed], ok=False)
    assert not course.bench.started()


def test_plan_and_evaluate_need_no_references(course):
    course.references = None
    assert course.ask("plan", params={"questions": ["score"]}) == [
        {"question": "score", "name": "one", "timelimit": 60}
    ]
    result = course.evaluate("score", "write(); print('Score 3')")
    assert (result["score"], result["self_reported"]) == (3, "score")
    assert all(isinstance(value, str | int | float) for value in result.values())


def test_a_kit_logs_nothing_of_a_hidden_case(course):
    course.case("cost")["hidden"] = True
    result = course.evaluate("cost", "print(open(sys.argv[3]).read()); sys.exit(1)")
    assert course.printed == ""
    assert "attic" not in json.dumps(result)
    assert course.reduce("cost", {"plan": "(go hall attic)"}) == 0
    assert course.printed == "submission: 0.000 of 0 on the cases shown here\n"


@pytest.mark.parametrize(("seed", "expected"), [(None, "1"), (42, "42"), (-3, "3726846214")])
def test_the_hash_seed_is_the_cases_and_never_the_organisers(course, monkeypatch, seed, expected):
    monkeypatch.setenv("PYTHONHASHSEED", "random")
    if seed:
        course.case("cost")["seed"] = seed
    assert look_around(course)["env"]["PYTHONHASHSEED"] == expected


def test_the_competition_may_set_its_own_hash_seed(course):
    course.config["planner"]["env"]["PYTHONHASHSEED"] = "7"
    assert look_around(course)["env"]["PYTHONHASHSEED"] == "7"


def test_equal_submissions_report_equal_counts(course):
    counts = {course.evaluate("bare-score", "print('Score', hash('state') % 10**9)")["score"] for _ in range(3)}
    assert len(counts) == 1
