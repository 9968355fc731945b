"""Times `bundle --anonymous` and `verify` on a large sandbox, against zipping its results and logs.

One real run of Fast Downward is stored under many tags and task names. The times are CPU times, workers included.
"""

import argparse
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from rereading import build


def cpu_seconds(*command: str | Path) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([sys.executable, "-m", *command], check=True, stdout=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--planners", type=int, default=10)
    parser.add_argument("--tasks", type=int, default=5000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        experiment, output = Path(folder, "experiment"), Path(folder, "paper.zip")
        sandbox = experiment / "sandbox"
        build(experiment, options.planners, options.tasks)
        zipping = cpu_seconds("zipfile", "-c", Path(folder, "plain.zip"), sandbox / "results", sandbox / "logs")
        print(f"{options.planners * options.tasks} runs; zipping them takes {zipping:.1f} s")
        bundle = ["bundle", "--sandbox-dir", sandbox, "--output", output, "--no-plots"]
        commands = {"bundle": bundle, "bundle --anonymous": [*bundle, "--anonymous"], "verify": ["verify", output]}
        for name, arguments in commands.items():
            seconds = cpu_seconds("pytest_plannerbench", *arguments)
            print(f"{name}: {seconds:.1f} s, {seconds / zipping:.1f} times as long")


if __name__ == "__main__":
    main()
