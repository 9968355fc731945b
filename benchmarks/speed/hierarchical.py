"""Times the validation of hierarchical plans as they grow and, given its path, pandaPIparser's.

Every time is the least CPU time of a few runs and includes reading the files. pandaPIparser's is that of its process.
"""

import argparse
import resource
import subprocess
import tempfile
import time
from pathlib import Path

from pytest_plannerbench.common.tables import as_text, plain_table
from pytest_plannerbench.validation import validate_plan

STOPS = 50
STEPS = (255, 1_023, 4_095, 16_383, 65_535)
# A tram goes round a ring. Each step makes the decomposition one level deeper.
DOMAIN = """(define (domain ring) (:requirements :hierarchy :typing :method-preconditions) (:types stop)
  (:predicates (at ?s - stop) (next ?s ?t - stop))
  (:task tour :parameters (?s - stop))
  (:method onwards :parameters (?s ?t - stop) :task (tour ?s) :precondition (at ?s)
    :ordered-subtasks (and (go ?s ?t) (tour ?t)))
  (:method enough :parameters (?s - stop) :task (tour ?s) :precondition (at ?s) :subtasks ())
  (:action go :parameters (?s ?t - stop) :precondition (and (at ?s) (next ?s ?t))
    :effect (and (not (at ?s)) (at ?t))))"""


def write_task(folder: Path, steps: int) -> list[str]:
    """Writes the domain, the problem and a plan of so many steps. Tasks have the even ids, and steps the odd ones."""
    stops = " ".join(f"s{n}" for n in range(STOPS))
    ring = " ".join(f"(next s{n} s{(n + 1) % STOPS})" for n in range(STOPS))
    lines = ["==>"]
    lines += [f"{2 * n + 1} go s{n % STOPS} s{(n + 1) % STOPS}" for n in range(steps)]
    lines.append("root 0")
    lines += [f"{2 * n} tour s{n % STOPS} -> onwards {2 * n + 1} {2 * n + 2}" for n in range(steps)]
    lines += [f"{2 * steps} tour s{steps % STOPS} -> enough", "<==", ""]
    texts = {
        "domain.hddl": DOMAIN,
        "problem.hddl": f"(define (problem tour) (:domain ring) (:objects {stops} - stop)"
        f" (:htn :parameters () :subtasks (tour s0)) (:init (at s0) {ring}))",
        "plan": "\n".join(lines),
    }
    for name, text in texts.items():
        (folder / name).write_text(text)
    return [str(folder / name) for name in texts]


def our_seconds(files: list[str]) -> float:
    start = time.process_time()
    verdict = validate_plan(*files)
    if not verdict.valid:
        raise SystemExit(f"{files[2]} is not valid, so its time would mean nothing: {verdict.reason}")
    return time.process_time() - start


def panda_seconds(program: str, files: list[str], patience: float) -> float | None:
    """None if it does not accept the plan in so many seconds."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    try:
        command = [program, "--no-colour", "--lenient", "--verify", *files]
        done = subprocess.run(command, capture_output=True, text=True, timeout=patience, check=False)
    except subprocess.TimeoutExpired:
        return None
    if "Plan verification result: true" not in done.stdout:
        return None
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def row(files: list[str], options: argparse.Namespace) -> list[str]:
    steps = validate_plan(*files).length
    ours = min(our_seconds(files) for _ in range(options.runs))
    cells = [f"{steps:,}", f"{ours:.3f}", f"{1e6 * ours / max(steps, 1):.0f}"]
    # Its memory grows with the square of the plan's length.
    if not options.panda or steps > 5_000:
        return [*cells, "-", "-"]
    theirs = panda_seconds(options.panda, files, options.patience)
    if theirs is None:
        return [*cells, "no verdict", "-"]
    return [*cells, f"{theirs:.2f}", f"{theirs / ours:.1f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--panda", metavar="PATH", help="the program pandaPIparser")
    parser.add_argument("--patience", type=float, default=30, help="seconds to wait for it (default: 30)")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument(
        "--plan", nargs=3, action="append", metavar=("DOMAIN", "PROBLEM", "PLAN"), help="time these instead; repeatable"
    )
    options = parser.parse_args()
    if options.plan:
        rows = [row(files, options) for files in options.plan]
    else:
        with tempfile.TemporaryDirectory() as folder:
            rows = [row(write_task(Path(folder), steps), options) for steps in STEPS]
    print(as_text(plain_table(["steps", "seconds", "µs a step", "panda's seconds", "panda / ours"], rows, labels=0)))


if __name__ == "__main__":
    main()
