"""Times `compare_problems` on generated pairs of the four domains with an oracle, with up to 60 objects.

The yardstick is the time that it takes to read the same problems. Exits 1 if a verdict is unknown, if comparing takes
over 60 times as long as reading, or if one pair takes a sixth of the time that this allows for all of them.
"""

import argparse
import sys
import time
from collections import Counter
from pathlib import Path
from random import Random

from pytest_plannerbench.common.tables import as_text, plain_table
from pytest_plannerbench.equivalence import compare_problems
from pytest_plannerbench.pddl import parse_domain, parse_problem
from pytest_plannerbench.pddl.fit import misfits

TESTS = Path(__file__).resolve().parents[2] / "tests/equivalence"
TARGET_RATIO = 60
SIZES = (5, 8, 12, 20, 30, 45, 60)


def generate(pairs: int) -> dict[str, list[tuple[str, str, str, bool]]]:
    """For each domain: its text, a reference, a candidate, and whether the goal has placeholders."""
    sys.path.insert(0, str(TESTS))
    from worlds import WORLDS, near_miss

    generated = {name: [] for name in WORLDS}
    for name, world in WORLDS.items():
        chance = Random(name)
        while len(generated[name]) < pairs:
            reference = world(SIZES[len(generated[name]) % len(SIZES)], chance)
            if compare_problems(reference.domain, reference.text, reference.text).solvable:
                candidate = near_miss(reference, chance)
                generated[name].append((reference.domain, reference.text, candidate.text, chance.random() < 0.2))
    return generated


def reading_seconds(pairs: list[tuple[str, str, str, bool]]) -> float:
    start = time.process_time()
    for domain_text, reference, candidate, _ in pairs:
        domain = parse_domain(domain_text)
        for text in (reference, candidate):
            misfits(domain, parse_problem(text, domain))
    return time.process_time() - start


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=56, help="for each domain (default: %(default)s)")
    rows = []
    reading = 0.0
    seconds = []
    unknown = 0
    for name, pairs in generate(parser.parse_args().pairs).items():
        reading += min(reading_seconds(pairs) for _ in range(3))
        verdicts = Counter()
        own = []
        for pair in pairs:
            start = time.process_time()
            verdict = compare_problems(*pair)
            own.append(time.process_time() - start)
            verdicts[verdict.equivalent if verdict.solvable is not False else "unsolvable"] += 1
        counts = [verdicts[kind] for kind in (True, False, "unsolvable", None)]
        rows.append([name, *counts, f"{sum(own):.2f}", f"{max(own):.2f}"])
        seconds += own
        unknown += verdicts[None]
    print(as_text(plain_table(["domain", "same", "different", "unsolvable", "unknown", "CPU s", "slowest"], rows)))
    total = sum(seconds)
    slowest = max(seconds)
    print(f"\n{len(seconds)} pairs in {total:.1f} CPU s: {total / reading:.0f} times as long as reading them")
    return int(unknown > 0 or max(total, 6 * slowest) > TARGET_RATIO * reading)


if __name__ == "__main__":
    sys.exit(main())
