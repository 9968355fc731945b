"""Times the plan validator beside Unified Planning's and, given its path, VAL, and shows how its time grows.

Every time is the best of a few runs and includes reading the files. VAL's is that of its whole process.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from pytest_plannerbench.common.tables import as_text, plain_table
from pytest_plannerbench.validation import validate_plan

STOPS = 50
STEPS = (1_000, 10_000, 100_000)
# A tram goes round a ring. Each kind of task adds its own declarations, action and initial values.
DOMAIN = """(define (domain ring) (:requirements :adl {requirements}) (:types stop)
  (:predicates (at ?s - stop) (next ?s ?t - stop) (seen ?s - stop) {predicates}) {rest})"""
GO = """(:action go :parameters (?s ?t - stop) :precondition (and (at ?s) (next ?s ?t) {condition})
  :effect (and (not (at ?s)) (at ?t) (seen ?t) {effect}))"""
KINDS = {
    "classical": ("", "", GO.format(condition="", effect=""), ""),
    "numeric": (
        ":fluents",
        "",
        "(:functions (wear))" + GO.format(condition="(< (wear) 1000000)", effect="(increase (wear) 0.1)"),
        "(= (wear) 0)",
    ),
    "derived": (
        ":derived-predicates",
        "(near ?s - stop)",
        "(:derived (near ?t - stop) (exists (?s - stop) (and (next ?s ?t) (at ?s))))"
        + GO.format(condition="(near ?t)", effect=""),
        "",
    ),
    # No step comes twice here, so none can share another's work.
    "distinct": ("", "", GO.format(condition="", effect="").replace("(next ?s ?t)", "(not (= ?s ?t))"), ""),
    "temporal": (
        ":durative-actions",
        "",
        """(:durative-action go :parameters (?s ?t - stop) :duration (= ?duration 1.5)
          :condition (and (at start (at ?s)) (over all (next ?s ?t)))
          :effect (and (at start (not (at ?s))) (at end (at ?t)) (at end (seen ?t))))""",
        "",
    ),
}
TIME_EARLIER = """
import sys, timeit
from pytest_plannerbench.validation import validate_plan
def run():
    assert validate_plan(*sys.argv[2:]).valid
print(1000 * min(timeit.repeat(run, "import gc; gc.enable()", number=1, repeat=int(sys.argv[1]))))
"""


def distinct_route(steps: int) -> list[int]:
    """Goes round a ring of prime length, with a longer stride in each round."""
    length = 1009
    route = [0]
    for step in range(steps):
        route.append((route[-1] + 1 + step // length) % length)
    return route


def write_task(folder: Path, kind: str, steps: int) -> list[str]:
    requirements, predicates, rest, values = KINDS[kind]
    route = distinct_route(steps) if kind == "distinct" else [n % STOPS for n in range(steps + 1)]
    stops = " ".join(f"s{n}" for n in range(max(*route, STOPS - 1) + 1))
    ring = " ".join(f"(next s{n} s{(n + 1) % STOPS})" for n in range(STOPS))
    line = "{time}: (go s{0} s{1}) [1.5]\n" if kind == "temporal" else "(go s{0} s{1})\n"
    texts = {
        "domain.pddl": DOMAIN.format(requirements=requirements, predicates=predicates, rest=rest),
        "problem.pddl": f"(define (problem tour) (:domain ring) (:objects {stops} - stop)"
        f" (:init (at s0) {ring} {values}) (:goal (seen s1)))",
        "plan": "".join(line.format(route[n], route[n + 1], time=f"{n * 1.51:.2f}") for n in range(steps)),
    }
    for name, text in texts.items():
        (folder / name).write_text(text)
    return [str(folder / name) for name in texts]


def ours(files: list[str]) -> bool:
    return validate_plan(*files).valid is True


def val(program: str, files: list[str]) -> bool:
    return subprocess.run([program, "-t", "0.001", *files], capture_output=True, check=False).returncode == 0


def unified_planning(files: list[str]) -> bool:
    from unified_planning import engines
    from unified_planning.io import PDDLReader
    from unified_planning.plans import SequentialPlan

    reader = PDDLReader()
    problem = reader.parse_problem(*files[:2])
    plan = reader.parse_plan(problem, files[2])
    sequential = isinstance(plan, SequentialPlan)
    validator = engines.SequentialPlanValidator() if sequential else engines.TimeTriggeredPlanValidator()
    return validator.validate(problem, plan).status is engines.ValidationResultStatus.VALID


def milliseconds(accepts: Callable[[list[str]], bool], files: list[str], runs: int) -> float:
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        if not accepts(files):
            raise SystemExit(f"{accepts} rejected a valid plan, so its time would mean nothing")
        times.append(time.perf_counter() - start)
    return 1000 * min(times)


def earlier_milliseconds(checkout: str, files: list[str], runs: int) -> float:
    """The time that the validator of another checkout takes, without its start."""
    output = subprocess.check_output([sys.executable, "-c", TIME_EARLIER, str(runs), *files], cwd=checkout)
    return float(output)


def given_plans(options: argparse.Namespace) -> None:
    rows = []
    ratios = []
    for files in options.plan:
        own = milliseconds(ours, files, options.runs)
        theirs = milliseconds(partial(val, options.val), files, options.runs)
        ratios.append(own / theirs)
        rows.append([files[2], validate_plan(*files).length, f"{own:.1f}", f"{theirs:.1f}", f"{own / theirs:.2f}"])
    print(as_text(plain_table(["plan", "steps", "ms", "VAL's ms", "ours / VAL"], rows)))
    print(f"geometric mean: {statistics.geometric_mean(ratios):.2f}")


def generated_plans(options: argparse.Namespace) -> None:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for kind in KINDS:
            rows += [generated_row(Path(folder), kind, steps, options) for steps in STEPS]
    header = ["task", "steps", "ms", "µs a step", "VAL / ours", "UP / ours", "ours / earlier"]
    print(as_text(plain_table(header, rows)))


def generated_row(folder: Path, kind: str, steps: int, options: argparse.Namespace) -> list[str]:
    files = write_task(folder, kind, steps)
    own = milliseconds(ours, files, options.runs)
    row = [kind, f"{steps:,}", f"{own:.1f}", f"{1000 * own / steps:.1f}", "-", "-", "-"]
    # The others take too long on the longest plans, and Unified Planning has no derived predicates.
    if options.val and steps < STEPS[-1]:
        row[4] = f"{milliseconds(partial(val, options.val), files, options.runs) / own:.1f}"
    if steps == STEPS[0] and kind != "derived":
        row[5] = f"{milliseconds(unified_planning, files, options.runs) / own:.0f}"
    if options.earlier:
        row[6] = f"{own / earlier_milliseconds(options.earlier, files, options.runs):.2f}"
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--val", metavar="PATH", help="VAL's Validate program")
    parser.add_argument("--earlier", metavar="CHECKOUT", help="another version of this project to compare with")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument(
        "--plan", nargs=3, action="append", metavar=("DOMAIN", "PROBLEM", "PLAN"), help="time these instead; repeatable"
    )
    options = parser.parse_args()
    if options.plan and not options.val:
        parser.error("--plan needs --val")
    if options.plan:
        given_plans(options)
    else:
        generated_plans(options)


if __name__ == "__main__":
    main()
