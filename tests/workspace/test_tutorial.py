"""Follows the README and docs/tutorial.md. Sample tasks stand in for the benchmarks that the tutorial fetches."""

import json
import re
import shutil

from bench import ROOT, TASKS, require_tool

TUTORIAL = (ROOT / "docs/tutorial.md").read_text()
FILE_NAME = re.compile(r"(?://|%) (\S+)\n")


def make_benchmarks(bench):
    """Makes a repository with the set and the task that the tutorial names, and returns its path."""
    bench.write("stand-in/suites.py", "def suite_ipc06_strips():\n    return ['rovers']\n")
    repository = bench.root / "stand-in"
    (repository / "rovers").mkdir()
    for name in ("domain.pddl", "p01.pddl", "p02.pddl"):
        shutil.copy(TASKS / "canal" / name, repository / "rovers")
    git = ["git", "-C", repository, "-c", "user.name=test", "-c", "user.email=test@example.org"]
    bench.run(*git, "init")
    bench.run(*git, "add", ".")
    bench.run(*git, "commit", "--no-gpg-sign", "-m", "Add tasks")
    return repository


def follow_tutorial(bench, benchmarks):
    """Writes each file that the page shows and runs each command after a prompt. Returns the last one's output."""
    output = None
    for language, block in re.findall(r"^```(\w+)\n(.*?)^```", TUTORIAL, re.MULTILINE | re.DOTALL):
        if language in ("json5", "latex"):
            bench.write(FILE_NAME.match(block)[1], block)
        for command in re.findall(r"^\$ (.*)", block, re.MULTILINE):
            offline = command.replace("=downward-benchmarks", f"='{benchmarks}'")
            output = bench.run("bash", "-c", offline)
    return output


def test_the_tutorial_leads_to_a_paper_and_a_verified_bundle(bench):
    require_tool("pdflatex")
    bench.env["PYTEST_ADDOPTS"] = "--no-plots"

    verified = follow_tutorial(bench, make_benchmarks(bench))

    report = bench.root / "experiment/sandbox/report/paper"
    values = json.loads((report / "view.json").read_text())["values"]
    assert values["coverage"]["lmcut"]["total"] == 2
    assert values["plan_cost"]["lmcut"]["total"] == values["plan_cost"]["blind"]["total"]
    assert 1 < values["states"]["lmcut"]["total"] < values["states"]["blind"]["total"]
    assert "Limits: 10 s CPU time" in (report / "coverage.txt").read_text()
    assert "were reused" in (report / "coverage.txt").read_text()
    assert (bench.root / "paper.pdf").exists()
    assert "No difference was found." in verified


def test_the_readme_s_own_experiment_leads_to_a_bundle(bench):
    bench.env["PYTEST_ADDOPTS"] = "--no-plots"
    (commands,) = re.findall(r"```sh\n\. \.venv/bin/activate\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)
    bench.run("bash", "-e", "-c", commands)
    assert (bench.root / "paper.zip").exists()
