"""Modelling experiments, on a copy of the documented example."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.equivalence.comparison import Verdict
from pytest_plannerbench.modelling.answers import load_answers
from pytest_plannerbench.modelling.judging import verdict_on_problem
from pytest_plannerbench.modelling.tally import write_analysis
from pytest_plannerbench.modelling.verdict_files import StoredComparison, read_verdict, store_comparison
from pytest_plannerbench.results.sandbox import Sandbox

EXAMPLE = Path(__file__).parents[2] / "docs/examples/modelling"
COLUMNS = ("attempted", "parseable", "solvable", "equivalent", "unknown", "missing")
EXPECTED = {"careful": [3, 3, 3, 3, 0, 0], "hasty": [3, 2, 1, 0, 0, 0]}
ROW = {"id": "one", "domain": "library", "reference": (EXAMPLE / "reference.pddl").read_text(), "candidate": "no"}


@pytest.fixture
def study(tmp_path):
    return shutil.copytree(EXAMPLE, tmp_path / "my study", ignore=shutil.ignore_patterns("sandbox", "__pycache__"))


def run(study, *options, code=0):
    command = [sys.executable, "-m", "pytest", f"--exp-dir={study}", *options]
    done = subprocess.run(command, cwd=study.parent, capture_output=True, text=True, timeout=300)
    assert done.returncode == code, done.stdout + done.stderr
    return done.stdout + done.stderr


def counts(study):
    authors = json.loads((study / "sandbox/analysis/summary.json").read_text())["authors"]
    return {author: [found[column] for column in COLUMNS] for author, found in authors.items()}


def test_each_row_is_an_item_and_workers_use_the_experiments_oracle(study):
    with (study / "conftest.py").open("a") as conftest:
        conftest.write("LibraryOracle.plan = lambda *_: (Path(__file__).parent / 'asked').touch()\n")
    output = run(study, "-n", "2", "-rx")
    assert "3 passed, 3 xfailed" in output
    assert "the predicate 'at' is not declared" in output
    assert counts(study) == EXPECTED
    assert "hasty,library,3,2,1,0,0,0" in (study / "sandbox/analysis/summary.csv").read_text()
    assert (study / "asked").exists()


def test_shards_share_the_rows_and_a_last_run_only_counts(study):
    for shard in ("1/2", "2/2"):
        run(study, f"--shard={shard}")
    assert not (study / "sandbox/analysis").exists()
    written = {path: path.stat().st_ino for path in study.glob("sandbox/results/*/*.json")}
    run(study, "--skip-existing")
    assert len(written) == 6
    assert written == {path: path.stat().st_ino for path in written}
    assert counts(study) == EXPECTED


def test_a_faulty_reference_stops_the_session_before_it_starts(study):
    (study / "answers/new.jsonl").write_text("\n" + json.dumps(ROW | {"reference": "(define"}))
    output = run(study, code=4)
    assert "new.jsonl:2: reference" in output
    assert "Traceback" not in output
    assert not (study / "sandbox").exists()


def test_a_changed_answer_counts_as_missing_and_a_later_format_is_refused(study):
    sandbox = Sandbox(study / "sandbox")
    for answer in load_answers(study):
        store_comparison(sandbox, answer, Verdict(True, None, None, "open"))
    file = study / "answers/hasty.jsonl"
    file.write_text(file.read_text().replace("(at b1 s2)", "(on b1 s2)"))
    assert "missing" in write_analysis(sandbox, load_answers(study))
    assert counts(study) == {"careful": [3, 3, 0, 0, 3, 0], "hasty": [2, 2, 0, 0, 2, 1]}
    (study / "sandbox/results/careful/tidy-up.json").write_text('{"format-version": 2}')
    with pytest.raises(UserError, match="Upgrade"):
        read_verdict(sandbox, load_answers(study)[0], StoredComparison)


def test_a_verdict_of_the_first_release_is_current():
    released = Path(__file__).parents[1] / "fixtures/release-1/modelling"
    sandbox = Sandbox(released / "stored")
    stored = [read_verdict(sandbox, answer, StoredComparison) for answer in load_answers(released)]
    assert [verdict.equivalent for verdict in stored] == [True, False]


def test_an_unknown_is_judged_again_once_the_budget_is_larger(study):
    sandbox = Sandbox(study / "sandbox")
    store_comparison(sandbox, load_answers(study)[0], Verdict(True, None, None, "open"))
    assert verdict_on_problem(sandbox, load_answers(study)[0], reuse=True).equivalent is None
    (study / "modelling.json").write_text('{"domains": "domains", "budget": "2m"}')
    assert verdict_on_problem(sandbox, load_answers(study)[0], reuse=True).equivalent is True


def test_answers_are_read_as_people_save_them(study):
    rows = [
        {"ID": 7, "Domain": "Library", "Reference": "r", "Candidate": None, "Placeholder": "TRUE", "prompt": "Hi"},
        ROW | {"candidate": "a\u2028b\0"},
    ]
    lines = [json.dumps(row, ensure_ascii=False) for row in rows]
    (study / "answers/é.JSONL").write_text(f"{lines[0][:-1]},}}\r\n\r\n// more\r\n{lines[1]},\r\n", encoding="utf-16")
    (study / "answers/._é.jsonl").write_bytes(b"\0\5")
    found = [(a.id, a.candidate, a.placeholder) for a in load_answers(study) if a.author == "é"]
    assert found == [("7", "", True), ("one", "a\u2028b\ufffd", False)]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([ROW | {"placehodler": True}], ":1: unknown key 'placehodler'. Did you mean 'placeholder'?"),
        ([ROW | {"domain": "libary"}], ":1: domain: there is no 'libary'. Did you mean 'library'?"),
        ([ROW, ROW], ":2: the id 'one' is that of line 1 too"),
        ([ROW | {"id": "a\nb"}], ":1: id:"),
        ([[ROW]], ":1: a row is a JSON object"),
        ([], ": has no rows"),
    ],
)
def test_a_faulty_row_is_named(study, rows, message):
    (study / "answers/new.jsonl").write_text("\n".join(map(json.dumps, rows)))
    with pytest.raises(UserError) as error:
        load_answers(study)
    assert f"new.jsonl{message}" in str(error.value)
