"""Studies of generated plans and `validate --extract`, on a copy of the documented example."""

import csv
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from pytest_plannerbench.cli.main import main
from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.modelling.answers import check_tasks, load_answers
from pytest_plannerbench.modelling.counts import wilson_interval
from pytest_plannerbench.modelling.judging import verdict_on_plan, verdict_on_problem
from pytest_plannerbench.modelling.tally import write_analysis
from pytest_plannerbench.modelling.verdict_files import StoredPlan, read_verdict
from pytest_plannerbench.results.sandbox import Sandbox

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "docs/examples"
PAGE = (ROOT / "docs/modelling.md").read_text()
ROW = {
    "id": "one",
    "domain": "library",
    "problem": (EXAMPLES / "plans/swap.pddl").read_text(),
    "plan": (EXAMPLES / "plans/answer.md").read_text(),
}


@pytest.fixture
def study(tmp_path):
    shutil.copytree(EXAMPLES / "modelling/domains", tmp_path / "modelling/domains")
    return shutil.copytree(EXAMPLES / "plans", tmp_path / "plans", ignore=shutil.ignore_patterns("sandbox"))


def with_rows(study, *rows):
    """The answers of a study that has only these rows."""
    shutil.rmtree(study / "answers")
    (study / "answers").mkdir()
    (study / "answers/new.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return load_answers(study)


def summary(study):
    return json.loads((study / "sandbox/analysis/summary.json").read_text())["authors"]


def test_the_documented_study(study):
    command = [sys.executable, "-m", "pytest", "--exp-dir=.", "-rx", "-p", "no:cacheprovider"]
    done = subprocess.run(command, cwd=study, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "4 passed, 4 xfailed" in done.stdout
    assert "there is no action 'move'" in done.stdout
    assert done.stdout[done.stdout.index("Plans, with") : done.stdout.index("\nsummary: ")] in PAGE
    careful = summary(study)["careful"]["plans"]
    assert [careful[key] for key in ("attempted", "parseable", "valid", "optimal")] == [4, 4, 4, 3]
    failures = summary(study)["hasty"]["per-domain"]["library"]["plans"]["failures"]
    assert {kind for kind, count in failures.items() if count} == {"no-plan", "unknown-action", "precondition", "goal"}
    stored = json.loads((study / "sandbox/results/careful/swap.json").read_text())
    assert stored["plan"] == ROW["plan"].split("\n")[8:12]
    assert stored["lines"] == [9, 12]
    records = list(csv.DictReader((study / "sandbox/analysis/plans.csv").read_text().splitlines()))
    assert [(record["author"], record["valid"], record["no_plan"]) for record in records] == [
        ("careful", "4", "0"),
        ("hasty", "0", "1"),
    ]


def test_a_best_cost_is_applied_to_stored_verdicts_and_may_be_refuted(study):
    sandbox = Sandbox(study / "sandbox")
    verdict_on_plan(sandbox, with_rows(study, ROW)[0], reuse=False)
    for best_cost, optimal, refuted in ((None, 0, False), (3, 0, False), ("4", 1, False), (5, 1, True)):
        printed = write_analysis(sandbox, with_rows(study, ROW | {"Best_Cost": best_cost}))
        assert summary(study)["new"]["plans"]["optimal"] == optimal
        assert ("new.jsonl:1: best-cost is 5, but the plan is valid and costs 4" in printed) is refuted


def test_problems_and_plans_are_counted_apart_and_a_changed_row_is_missing(study):
    sandbox = Sandbox(study / "sandbox")
    problem_row = {"id": "two", "domain": "library", "reference": ROW["problem"], "candidate": ROW["problem"]}
    plan, problem = with_rows(study, ROW, problem_row)
    verdict_on_plan(sandbox, plan, reuse=False)
    verdict_on_problem(sandbox, problem, reuse=False)
    write_analysis(sandbox, [plan, problem])
    assert summary(study)["new"]["attempted"] == 1
    assert summary(study)["new"]["plans"]["attempted"] == 1
    write_analysis(sandbox, with_rows(study, ROW | {"plan": "Sorry."}, ROW | {"id": "two"}))
    assert summary(study)["new"]["plans"]["missing"] == 2


@pytest.mark.parametrize("plan", [None, "", "(borrow visitor \ud800\0)\n(borrow visitor atlas upper)"])
def test_whatever_an_author_wrote_is_judged(study, plan):
    (answer,) = with_rows(study, ROW | {"plan": plan})
    assert verdict_on_plan(Sandbox(study / "sandbox"), answer, reuse=False).parseable is False


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (ROW | {"best-cots": 3}, "unknown key 'best-cots'. Did you mean 'best-cost'?"),
        (ROW | {"best-cost": "few"}, "best-cost: 'few' is not a number"),
        (ROW | {"best-cost": float("nan")}, "best-cost: is not a finite number"),
        (ROW | {"plan": "x" * 2**21}, "plan: is larger than 1 MB"),
        (ROW | {"problem": "(define"}, "problem:"),
        ({key: value for key, value in ROW.items() if key != "plan"}, "Object missing required field plan"),
    ],
    ids=["misspelt", "text", "nan", "large", "problem", "no plan"],
)
def test_a_faulty_row_is_named(study, row, message):
    with pytest.raises(UserError) as error:
        check_tasks(with_rows(study, row))
    assert f"new.jsonl:1: {message}" in str(error.value)


@pytest.mark.parametrize(("successes", "trials"), [(0, 1), (0, 20), (65, 500), (3, 4), (20, 20)])
def test_the_interval_is_scipys(successes, trials):
    from scipy.stats import binomtest

    expected = binomtest(successes, trials).proportion_ci(method="wilson")
    assert wilson_interval(successes, trials) == pytest.approx(tuple(expected), abs=1e-6)


def test_the_stored_plans_of_the_second_release_are_current():
    released = ROOT / "tests/fixtures/release-2/modelling"
    stored = [read_verdict(Sandbox(released / "stored"), answer, StoredPlan) for answer in load_answers(released)]
    assert [verdict.failure for verdict in stored] == [None, "no-plan"]
    assert stored[0].plan == ["(go hall study)"]


def test_validate_extracts_the_plan_of_one_file(capsys):
    files = [str(EXAMPLES / name) for name in ("modelling/domains/library.pddl", "plans/swap.pddl", "plans/answer.md")]
    assert main(["validate", *files]) == 1
    capsys.readouterr()
    assert main(["validate", "--extract", *files]) == 0
    assert capsys.readouterr().out in PAGE
    assert main(["validate", "--extract", "--json", *files[:2], files[1]]) == 1
    assert json.loads(capsys.readouterr().out)["failure"] == "no-plan"
