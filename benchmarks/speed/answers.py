"""Times a modelling study of generated plans, against as many pytest tests that do nothing.

Each answer has prose, a draft and a final plan of about 40 steps, for a problem of its own. Exits 1 if the study
takes over 8 times the CPU time of the empty tests, or if a plan is not found valid.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from random import Random

DOMAINS = Path(__file__).resolve().parents[2] / "docs/examples/modelling/domains"
TARGET_RATIO = 8


def row(number: int) -> dict[str, object]:
    """A problem of moving every book to another shelf, and an answer to it."""
    chance = Random(number)
    books = [f"book{number}-{count}" for count in range(chance.randint(10, 30))]
    init = " ".join(f"(on {book} upper)" for book in books)
    goal = " ".join(f"(on {book} lower)" for book in books)
    problem = (
        f"(define (problem p) (:domain library) (:objects {' '.join(books)} - book upper lower - shelf r - reader)"
        f" (:init (browsing r) {init}) (:goal (and {goal})))"
    )
    steps = []
    for book in books:
        steps += [f"(borrow r {book} upper)", f"(return r {book} lower)"]
    draft = "\n".join(f"{place}. {step}" for place, step in enumerate(steps[:5], 1))
    final = "\n".join(steps)
    plan = f"Let me try:\n\n{draft}\n\nThat is not all. The whole plan:\n\n```\n{final}\n```\n\nIt reaches the goal."
    return {"id": str(number), "domain": "library", "problem": problem, "plan": plan, "best-cost": len(steps)}


def timed_pytest(folder: Path, *options: str) -> tuple[float, float]:
    """The wall and the CPU seconds of a session."""
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *options]
    before = os.times()
    start = time.perf_counter()
    subprocess.run(command, cwd=folder, stdout=subprocess.DEVNULL, check=True)
    after = os.times()
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    return time.perf_counter() - start, cpu


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--answers", type=int, default=10_000, help="default: %(default)s")
    parser.add_argument("--workers", default="2", help="for pytest's -n (default: %(default)s)")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        shutil.copytree(DOMAINS, folder / "study/domains")
        (folder / "study/modelling.json").write_text('{"domains": "domains"}')
        (folder / "study/answers").mkdir()
        rows = "".join(json.dumps(row(number)) + "\n" for number in range(options.answers))
        (folder / "study/answers/model.jsonl").write_text(rows)
        empty = f"import pytest\n@pytest.mark.parametrize('n', range({options.answers}))\ndef test(n): pass\n"
        (folder / "test_nothing.py").write_text(empty)
        _, yardstick = timed_pytest(folder, "test_nothing.py", "-n", options.workers)
        wall, cpu = timed_pytest(folder, "--exp-dir=study", "-n", options.workers)
        counts = json.loads((folder / "study/sandbox/analysis/summary.json").read_text())["authors"]["model"]["plans"]
    print(f"{counts['valid']} of {options.answers} answers valid, in {wall:.1f} s and {cpu:.1f} CPU s")
    print(f"that is {cpu / yardstick:.1f} times the CPU time of as many empty tests")
    return int(counts["valid"] < options.answers or cpu > TARGET_RATIO * yardstick)


if __name__ == "__main__":
    sys.exit(main())
