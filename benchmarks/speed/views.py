"""Times a view of eight attributes, per domain and per task, against Downward Lab's HTML AbsoluteReport.

Both read the same runs: those of a `properties` file that has Fast Downward's attributes, or else 9,914 made-up ones.
Exits 1 if the view takes over a quarter of the report's CPU time.
"""

import argparse
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

TARGET_RATIO = 0.25
ATTRIBUTES = ["coverage", "cost", "expansions", "evaluations", "generated", "memory", "search_time", "total_time"]
LAB_REPORT = """
import sys
from downward.reports.absolute import AbsoluteReport
AbsoluteReport(attributes=sys.argv[3:], format="html")(sys.argv[1], sys.argv[2])
"""


def made_up_runs() -> dict[str, dict[str, object]]:
    chance = random.Random(1)
    runs = {}
    for task in range(4957):
        domain, problem = f"domain-{task % 56}", f"p{task}.pddl"
        hardness = chance.uniform(1, 25)
        for algorithm in ("blind", "hmax"):
            expansions = round(10 ** (hardness + chance.gauss(0, 0.3)))
            run: dict[str, object] = {"id": [algorithm, domain, problem], "algorithm": algorithm, "domain": domain}
            run |= {"problem": problem, "run_dir": "", "coverage": 0, "error": "search-out-of-time"}
            if expansions < 1e8:
                run |= dict.fromkeys(("expansions", "evaluations", "generated", "memory"), expansions)
                run |= dict.fromkeys(("search_time", "total_time"), expansions / 1e5)
                run |= {"coverage": 1, "error": "success", "cost": round(10 * hardness)}
            runs[f"{algorithm}-{domain}-{problem}"] = run
    return runs


def cpu_seconds(*arguments: object) -> float:
    """Of a Python process with these arguments."""
    process = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"failed: {arguments}")
    return usage.ru_utime + usage.ru_stime


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("properties", nargs="?", type=Path, help="Lab's properties or properties.xz")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        (root / "eval").mkdir()
        if options.properties:
            shutil.copy(options.properties, root / "eval")
        else:
            (root / "eval/properties").write_text(json.dumps(made_up_runs()))
        ours = ["plan_cost" if name == "cost" else name for name in ATTRIBUTES]
        view = {"tables": {per: {"attributes": ours, "per": per} for per in ("domain", "task")}}
        (root / "view.json").write_text(json.dumps(view))
        importing = cpu_seconds("-m", "pytest_plannerbench", "import", root / "eval", "--into", root / "sandbox")
        viewing = cpu_seconds(
            "-m", "pytest_plannerbench", "report", "--sandbox-dir", root / "sandbox", "--view", root / "view.json"
        )
        lab = cpu_seconds("-c", LAB_REPORT, root / "eval", root / "report.html", *ATTRIBUTES)
    print(f"Lab's AbsoluteReport  {lab:6.2f} CPU s")
    print(f"import                {importing:6.2f} CPU s, {importing / lab:.2f} times that")
    print(f"view, four formats    {viewing:6.2f} CPU s, {viewing / lab:.2f} times that (target {TARGET_RATIO})")
    return 0 if viewing <= TARGET_RATIO * lab else 1


if __name__ == "__main__":
    sys.exit(main())
