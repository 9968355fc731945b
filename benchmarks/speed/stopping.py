"""Replays recorded runs through the stopping rule of `--until-decided`.

Between equal planners it must decide in at most 5% of 2,000 trials. On a sandbox, such as an imported experiment of
Downward Lab's, the median of the CPU time that it takes must be at most 10% of the full sweep's. Exits 1 otherwise.
"""

import argparse
import itertools
import random
import statistics
import sys
from typing import NamedTuple

from pytest_plannerbench.results.rows import read_rows
from pytest_plannerbench.results.sandbox import Sandbox
from pytest_plannerbench.running.stopping import SequentialTest, random_order

TRIALS = 2000
TARGET_FALSE_ALARMS = 0.05
TARGET_SHARE = 0.10


class Run(NamedTuple):
    solved: bool
    seconds: float


# By task, the runs of the first and the second planner.
Duel = dict[str, tuple[Run, Run]]


def read_duels(sandbox: str) -> list[Duel]:
    """One for each two planners. A failed run without a time is charged its limit."""
    runs: dict[str, dict[str, Run]] = {}
    for row in read_rows(Sandbox(sandbox)).rows:
        limit = row.limits.time_seconds if row.limits else 0
        seconds = row.cpu_seconds or row.total_seconds or (0 if row.solved else limit)
        runs.setdefault(row.planner, {})[row.task.task_id] = Run(row.solved, seconds)
    return [
        {task: (first[task], second[task]) for task in first if task in second}
        for first, second in itertools.combinations(runs.values(), 2)
    ]


def replay(duel: Duel, order: list[str]) -> tuple[int | None, float]:
    """The winner, and the CPU time that was spent until it was known."""
    test, spent = SequentialTest(), 0.0
    for task in order:
        first, second = duel[task]
        test.add(first.solved, second.solved)
        spent += first.seconds + second.seconds
        if first.solved != second.solved and test.winner() is not None:
            break
    return test.winner(), spent


def false_alarms(duels: list[Duel]) -> float:
    """Two planners are made equal by letting a coin say, for each task, which of them gets which run."""
    chance, decided = random.Random(1), 0
    for trial in range(TRIALS):
        duel = duels[trial % len(duels)]
        equal = {task: runs if chance.random() < 0.5 else (runs[1], runs[0]) for task, runs in duel.items()}
        decided += replay(equal, list(equal))[0] is not None
    return decided / TRIALS


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sandbox")
    parser.add_argument("--orders", type=int, default=10, help="how many random orders each two planners get")
    options = parser.parse_args()
    duels = read_duels(options.sandbox)
    shares, wrong, undecided = [], 0, 0
    for duel, seed in itertools.product(duels, range(1, options.orders + 1)):
        winner, spent = replay(duel, random_order(duel, seed))
        solved = [sum(runs[side].solved for runs in duel.values()) for side in (0, 1)]
        shares.append(spent / sum(run.seconds for runs in duel.values() for run in runs))
        undecided += winner is None
        wrong += winner is not None and solved[winner] <= solved[1 - winner]
    alarms, share = false_alarms(duels), statistics.median(shares)
    print(f"equal planners: decided in {alarms:.1%} of {TRIALS} trials (target {TARGET_FALSE_ALARMS:.0%})")
    print(f"{len(duels)} pairs of planners, {options.orders} orders each: {wrong} wrong, {undecided} undecided")
    print(f"median share of the full sweep's CPU time: {share:.1%} (target {TARGET_SHARE:.0%})")
    return 0 if alarms <= TARGET_FALSE_ALARMS and share <= TARGET_SHARE else 1


if __name__ == "__main__":
    sys.exit(main())
