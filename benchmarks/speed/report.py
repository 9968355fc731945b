"""Times `analyze` and `report --no-plots` on a large sandbox, against loading each result once with `json`.

Exits 1 if the two commands together take over twice as long, or one of them needs over 500 MB.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TESTS = Path(__file__).resolve().parents[2] / "tests"
TARGET_RATIO = 2
TARGET_MB = 500
# A child starts with its parent's peak memory, so the sandbox is built in a process of its own.
BUILD = """
import sys
from reporting.sweeps import random_sweep
root, planners, tasks = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
random_sweep(root, [f"planner-{n}" for n in range(planners)], tasks, domain_size=30).save()
"""


def load_each_file(root: Path) -> float:
    start = time.perf_counter()
    for path in root.glob("results/*/*.json"):
        json.loads(path.read_text())
    return time.perf_counter() - start


def command(*arguments: str) -> tuple[float, float]:
    """Its seconds and its peak memory in MB."""
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-m", "pytest_plannerbench", *arguments], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"plannerbench {arguments[0]} failed")
    return time.perf_counter() - start, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def measure(root: Path, rounds: int) -> bool:
    loads, analyses, reports = [], [], []
    for _ in range(rounds):
        loads.append(load_each_file(root))
        analyses.append(command("analyze", f"--sandbox-dir={root}", "--per-domain"))
        reports.append(command("report", f"--sandbox-dir={root}", "--no-plots"))
    ratio = (min(analyses)[0] + min(reports)[0]) / min(loads)
    memory = max(megabytes for _, megabytes in analyses + reports)
    print(f"json alone         {min(loads):6.2f} s")
    print(f"analyze            {min(analyses)[0]:6.2f} s")
    print(f"report --no-plots  {min(reports)[0]:6.2f} s")
    print(f"both               {ratio:6.2f} times json alone (target {TARGET_RATIO})")
    print(f"peak memory        {memory:6.0f} MB (target {TARGET_MB})")
    print(f"index.html         {(root / 'report/index.html').stat().st_size / 2**20:6.1f} MB")
    return ratio <= TARGET_RATIO and memory < TARGET_MB


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--planners", type=int, default=5)
    parser.add_argument("--tasks", type=int, default=10_000)
    parser.add_argument("--rounds", type=int, default=3, help="the best one counts")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as root:
        subprocess.run(
            [sys.executable, "-c", BUILD, root, str(options.planners), str(options.tasks)], cwd=TESTS, check=True
        )
        print(f"{options.planners * options.tasks} results of {options.planners} planners, best of {options.rounds}")
        return 0 if measure(Path(root), options.rounds) else 1


if __name__ == "__main__":
    sys.exit(main())
