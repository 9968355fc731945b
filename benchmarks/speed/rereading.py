"""Times applying a new pattern to a large sandbox, against loading each result and each log once.

One real run of Fast Downward is stored under many tags and task names. Exits 1 if reading all of them again takes over
3 times as long as loading them, or needs over 500 MB.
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

TASKS = Path(__file__).resolve().parents[1] / "tasks"
TARGET_RATIO = 3
TARGET_MB = 500
# Each runs in a process of its own, since a child starts with its parent's peak memory.
MULTIPLY = """
import sys
from pathlib import Path
from msgspec.structs import replace
from pytest_plannerbench.results.manifest import read_manifest, write_manifest
from pytest_plannerbench.results.result import task_info, write_result
from pytest_plannerbench.results.sandbox import Sandbox
from pytest_plannerbench.results.scan import load

sandbox = Sandbox(sys.argv[1])
manifest = read_manifest(sandbox.manifest_file)
(real,) = manifest.tasks
names = [(f"d{n // 30}", f"p{n}") for n in range(int(sys.argv[2]))]
tasks = [replace(real, task_id=f"t:{domain}:{name}", domain=domain, instance=name) for domain, name in names]
for tag in manifest.expected:
    first = sandbox.files(tag, real.task_id)
    result, log = load(first.result), Path(first.log).read_bytes()
    Path(first.result).unlink()
    for task in tasks:
        files = sandbox.files(tag, task.task_id)
        Path(files.log).write_bytes(log)
        run = replace(result.run, log_file=files.log.removeprefix(files.root + "/"))
        write_result(files.result, replace(result, task=task_info(task), run=run))
ids = [task.task_id for task in tasks]
digests = replace(manifest.digests, tasks=dict.fromkeys(ids, manifest.digests.tasks[real.task_id]))
expected = dict.fromkeys(manifest.expected, ids)
write_manifest(sandbox.manifest_file, replace(manifest, tasks=tasks, expected=expected, digests=digests))
"""
READ_AGAIN = """
import sys
from pytest_plannerbench.results.sandbox import Sandbox
from pytest_plannerbench.running.rereading.sandbox import read_sandbox_again

print(*read_sandbox_again(Sandbox(sys.argv[1] + "/sandbox"), sys.argv[1], [], revalidate=False), sep="\\n")
"""


def configure(experiment: Path, patterns: dict[str, str]) -> None:
    details = {"cfgs": {"timelimit": 60}, "tasks": {"dirs": ["t=tasks"]}, "patterns": patterns}
    (experiment / "exp-details.json").write_text(json.dumps(details))


def build(experiment: Path, planners: int, tasks: int) -> None:
    (experiment / "tasks/canal").mkdir(parents=True)
    for name in ("domain.pddl", "p01.pddl"):
        shutil.copy(next(TASKS.glob(f"**/canal/{name}")), experiment / "tasks/canal")
    (experiment / "planners").mkdir()
    for number in range(planners):
        planner = {"preset": "fast-downward", "env": {"NUMBER": str(number)}}
        (experiment / f"planners/planner-{number}.json").write_text(json.dumps(planner))
    configure(experiment, {})
    sweep = [sys.executable, "-m", "pytest", "--exp-dir=.", "--no-plots", "-p", "no:cacheprovider"]
    subprocess.run(sweep, cwd=experiment, check=True, stdout=subprocess.DEVNULL)
    subprocess.run([sys.executable, "-c", MULTIPLY, experiment / "sandbox", str(tasks)], check=True)


def load_each_file(sandbox: Path) -> float:
    start = time.perf_counter()
    for path in sandbox.glob("results/*/*.json"):
        result = json.loads(path.read_text())
        (sandbox / result["run"]["log-file"]).read_text()
    return time.perf_counter() - start


def timed(*arguments: object) -> tuple[float, float]:
    """The seconds and the peak memory in MB of a Python process."""
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"{arguments} failed")
    return time.perf_counter() - start, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def measure(experiment: Path, rounds: int) -> bool:
    loads, readings, analyses = [], [], []
    for number in range(rounds):
        loads.append(load_each_file(experiment / "sandbox"))
        configure(experiment, {f"mutexes-{number}": r"Translator mutex groups: (\d+)"})
        readings.append(timed("-c", READ_AGAIN, experiment))
        configure(experiment, {f"groups-{number}": r"Translator mutex groups: (\d+)"})
        analyses.append(timed("-m", "pytest_plannerbench", "analyze", "--exp-dir", experiment))
    if f"groups_{rounds - 1}" not in (experiment / "sandbox/analysis/results.csv").read_text().replace("-", "_"):
        sys.exit("the new pattern was not applied")
    load, memory = min(loads), max(megabytes for _, megabytes in readings + analyses)
    ratio = min(readings)[0] / load
    print(f"loading alone          {load:6.2f} s")
    print(f"reading again          {min(readings)[0]:6.2f} s, {ratio:.2f} times that (target {TARGET_RATIO})")
    print(f"with analyze's tables  {min(analyses)[0]:6.2f} s, {min(analyses)[0] / load:.2f} times that")
    print(f"peak memory            {memory:6.0f} MB (target {TARGET_MB})")
    return ratio <= TARGET_RATIO and memory < TARGET_MB


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--planners", type=int, default=5)
    parser.add_argument("--tasks", type=int, default=10_000)
    parser.add_argument("--rounds", type=int, default=2, help="the best one counts")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as root:
        build(Path(root), options.planners, options.tasks)
        print(f"{options.planners * options.tasks} runs of {options.planners} planners, best of {options.rounds}")
        return 0 if measure(Path(root), options.rounds) else 1


if __name__ == "__main__":
    sys.exit(main())
