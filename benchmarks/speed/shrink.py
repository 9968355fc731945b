"""Shrinks classical failures with `plannerbench shrink` and with Machetli, and compares final sizes and planner runs.

Both tools get the same test of "fails in the same way". Machetli gets all three of its PDDL generators. Our runs
include those with which we confirm a failure; Machetli makes none of those. `as small` is the number of runs after
which our task was no larger than Machetli's final one.
Exits 1 unless ours always ends no larger, and on at least three failures in at most half of Machetli's runs.
"""

import argparse
import json
import pickle
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from pytest_plannerbench.experiment.details import Settings
from pytest_plannerbench.experiment.planner import planner_from
from pytest_plannerbench.shrinking.checks import Observation, PlannerCheck

SETTINGS = Settings(timelimit=5, memorylimit=2048)
PLANTED = """import os, signal, sys
text = " ".join(open(sys.argv[1]).read().lower().split())
if "(connected loc-x3-y4 loc-x3-y5)" in text and "(visited loc-x6-y2)" in text:
    os.kill(os.getpid(), signal.SIGSEGV)
sys.exit(3)
"""


def pyperplan(*options: str, optimal: bool = False) -> dict[str, object]:
    command = [sys.executable, "-m", "pyperplan", *options, "{domain}", "{problem}"]
    return {"command": command, "plan-files": ["{problem}.soln"], "optimal": optimal}


# By name: the task, the planner, and the planner that contradicts it.
FAILURES = {
    "pyperplan crashes on a negated condition": ("mprime/prob01", pyperplan(), None),
    "pyperplan crashes on a quantified effect": ("miconic-simpleadl/s10-0", pyperplan(), None),
    "pyperplan crashes on action costs": ("elevators-opt08-strips/p01", pyperplan(), None),
    "A* with h^add is not optimal": (
        "gripper/prob01",
        pyperplan("-s", "astar", "-H", "hadd", optimal=True),
        pyperplan(),
    ),
    "two planted facts": (
        "visitall-opt11-strips/problem08-full",
        {"command": [sys.executable, "-S", "-c", PLANTED, "{problem}"]},
        None,
    ),
    "LPG crashes": ("movie/prob01", {"preset": "lpg"}, None),
}

MACHETLI_SEARCH = """import sys
from pathlib import Path
from machetli import pddl, search
state = pddl.generate_initial_state(sys.argv[1], sys.argv[2])
generators = [pddl.RemoveActions(), pddl.RemoveObjects(), pddl.RemovePredicates()]
pddl.write_files(search(state, generators, Path("evaluator.py")), "domain.pddl", "problem.pddl")
"""
MACHETLI_EVALUATOR = """#!{python}
import subprocess
from machetli import pddl
pddl.run_evaluator(lambda domain, problem: subprocess.run({judge!r}).returncode == 0)
"""


def words(*files: Path) -> list[str]:
    text = "\n".join(file.read_text() for file in files)
    return re.findall(r"[^\s()]+", re.sub(";.*", "", text).lower())


def task_in(folder: Path) -> tuple[Path, Path]:
    return folder / "domain.pddl", folder / "problem.pddl"


def observe(check: PlannerCheck, folder: Path, task_words: frozenset[str]) -> Observation:
    with tempfile.TemporaryDirectory() as scratch:
        for file in task_in(folder):
            shutil.copy(file, scratch)
        return check.observe(Path(scratch), task_words)


def judge(case_file: Path, folder: Path) -> bool:
    """Whether the task in this folder has the case's failure. Each run leaves a mark in the case's tally."""
    check, task_words, failure = pickle.loads(case_file.read_bytes())
    observation = observe(check, folder, task_words)
    with case_file.with_suffix(".tally").open("a") as tally:
        tally.write("." * len(observation.results))
    return observation.failure == failure


def with_plannerbench(folder: Path, planner: dict, witness: dict | None) -> list[tuple[int, int]]:
    """The size in words and the runs so far: after each step, and at the end."""
    (folder / "planner.json").write_text(json.dumps(planner))
    command = [sys.executable, "-m", "pytest_plannerbench", "shrink", "--planner-cfg", "planner.json"]
    command += ["--domain", "domain.pddl", "--problem", "problem.pddl", "--time-limit", str(SETTINGS.timelimit)]
    if witness:
        (folder / "witness.json").write_text(json.dumps(witness))
        command += ["--against", "witness.json"]
    progress = subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stderr
    steps = [
        (int(size.replace(",", "")), int(runs)) for runs, size in re.findall(r"run +(\d+) +([\d,]+) words", progress)
    ]
    record = json.loads((folder / "shrunk/shrink.json").read_text())
    return [*steps, (len(words(*task_in(folder / "shrunk"))), record["runs"])]


def with_machetli(folder: Path, planner: dict, witness: dict | None, python: str) -> tuple[int, int] | None:
    """The final size in words and the runs, or None if its result does not have the failure."""
    other = planner_from(witness, folder / "witness.json") if witness else None
    check = PlannerCheck(planner_from(planner, folder / "planner.json"), SETTINGS, witness=other)
    task_words = frozenset(words(*task_in(folder)))
    case_file = folder / "case.pickle"
    case_file.write_bytes(pickle.dumps((check, task_words, observe(check, folder, task_words).failure)))

    work = folder / "machetli"
    work.mkdir()
    (work / "search.py").write_text(MACHETLI_SEARCH)
    judge_command = [sys.executable, str(Path(__file__).resolve()), "--judge", str(case_file)]
    (work / "evaluator.py").write_text(MACHETLI_EVALUATOR.format(python=python, judge=judge_command))
    (work / "evaluator.py").chmod(0o755)
    subprocess.run([python, work / "search.py", *task_in(folder)], cwd=work, check=True, stdout=subprocess.DEVNULL)
    runs = len(case_file.with_suffix(".tally").read_text())
    return (len(words(*task_in(work))), runs) if judge(case_file, work) else None


def main() -> int:
    if sys.argv[1:2] == ["--judge"]:
        return 0 if judge(Path(sys.argv[2]), Path.cwd()) else 1
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--benchmarks", required=True, type=Path, help="a clone of aibasel/downward-benchmarks")
    parser.add_argument("--machetli-python", required=True, type=Path, help="a Python that has Machetli installed")
    parser.add_argument("-k", default="", help="only the failures whose name holds this")
    options = parser.parse_args()

    print(f"{'failure':<42}{'task':<38}{'words':>6}{'ours':>6}{'runs':>6}{'Machetli':>10}{'runs':>6}{'as small':>10}")
    never_larger = True
    twice_as_quick = 0
    for name, (task, planner, witness) in FAILURES.items():
        if options.k not in name:
            continue
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            problem = options.benchmarks / f"{task}.pddl"
            (folder / "domain.pddl").write_bytes(problem.with_name("domain.pddl").read_bytes())
            (folder / "problem.pddl").write_bytes(problem.read_bytes())
            steps = with_plannerbench(folder, planner, witness)
            size, runs = steps[-1]
            theirs = with_machetli(folder, planner, witness, str(options.machetli_python.absolute()))
            line = f"{name:<42}{task:<38}{len(words(*task_in(folder))):>6}{size:>6}{runs:>6}"
        if theirs is None:
            print(f"{line}  loses the failure", flush=True)
            continue
        their_size, their_runs = theirs
        as_small = next((so_far for reached, so_far in steps if reached <= their_size), "never")
        print(f"{line}{their_size:>10}{their_runs:>6}{as_small:>10}", flush=True)
        never_larger &= size <= their_size
        twice_as_quick += 2 * runs <= their_runs
    return 0 if never_larger and twice_as_quick >= 3 else 1


if __name__ == "__main__":
    sys.exit(main())
