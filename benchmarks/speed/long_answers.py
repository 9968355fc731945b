"""Times the extraction of a plan from repetitive answers, each against the same answer at an eighth of its length.

A model that is caught in a loop writes such text. Exits 1 if any takes over twice as long as linear time would.
"""

import sys
import time
from collections.abc import Callable

from pytest_plannerbench.modelling.plan_extraction import extract_plan
from pytest_plannerbench.modelling.vocabulary import Vocabulary

VOCABULARY = Vocabulary(actions={"lift", "drop"}, predicates={"up"}, objects={"a", "b"})
PIECES = ["(", "( ", "a", "1", "1.", "(a)", "a(", "then ", "<a", "<a b=c ", " ", "1. x\n", "(a)\n\nx\n", "lift a, "]
SHORT = 10_000
GROWTH = 8
TARGET_RATIO = 2 * GROWTH


def repeated(piece: str) -> Callable[[int], str]:
    return lambda length: piece * (length // len(piece)) + "x"


def quotations(length: int) -> str:
    """A long plan, and as many paragraphs that quote its last step."""
    count = length // 40
    return "(lift a)\n" * count + "(drop a)\n" + "\nSee this.\n\n- (drop a) is it\n" * count


def facts_in_a_chain(length: int) -> str:
    return "(lift a)" + " -> (up a)" * (length // 10)


def seconds(answer: str) -> float:
    """The least CPU time of five extractions."""
    times = []
    for _ in range(5):
        start = time.process_time()
        extract_plan(answer, VOCABULARY)
        times.append(time.process_time() - start)
    return min(times)


def main() -> int:
    answers = {repr(piece): repeated(piece) for piece in PIECES}
    answers |= {"quotations": quotations, "facts in a chain": facts_in_a_chain}
    worst = 0.0
    for name, answer in answers.items():
        ratio = seconds(answer(GROWTH * SHORT)) / seconds(answer(SHORT))
        print(f"{name:18} {ratio:4.1f} times the time for {GROWTH} times the text")
        worst = max(worst, ratio)
    return int(worst > TARGET_RATIO)


if __name__ == "__main__":
    sys.exit(main())
