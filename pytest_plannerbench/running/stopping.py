"""When a sweep that asks which of two planners solves more may stop.

Only the tasks that exactly one of them solved say anything. If they are equal, each such task is as likely to go to
one as to the other. The test holds that against a mixture of all other shares, and decides once the mixture is 20 times
as likely. Between equal planners that happens with a chance of at most 5%, however often it is looked at (Ville's
inequality), which no test for a fixed number of tasks can offer.
"""

import hashlib
import math
from collections.abc import Iterable

_ERROR_RATE = 0.05


def random_order(task_ids: Iterable[str], seed: int = 1) -> list[str]:
    """The tasks in a fixed order that has nothing to do with their domains or sizes. New tasks leave it as it is."""

    def key(task_id: str) -> bytes:
        return hashlib.sha256(f"{seed}:{task_id}".encode(errors="backslashreplace")).digest()

    return sorted(task_ids, key=key)


class SequentialTest:
    """Takes the tasks' outcomes in their order, until it can tell which planner solves more."""

    def __init__(self) -> None:
        # For the first and the second planner, the tasks that only it solved.
        self.wins = [0, 0]
        self.tasks = 0

    def add(self, first_solved: bool, second_solved: bool) -> None:
        self.tasks += 1
        if first_solved != second_solved:
            self.wins[0 if first_solved else 1] += 1

    def winner(self) -> int | None:
        """0 if the first planner solves more, 1 if the second does, and None while that is open."""
        first, second = self.wins
        # The chance of these wins under a uniform mixture of shares is a beta function; under equality, a power of 1/2.
        log_mixture = math.lgamma(first + 1) + math.lgamma(second + 1) - math.lgamma(first + second + 2)
        log_equal = -(first + second) * math.log(2)
        if log_mixture - log_equal < -math.log(_ERROR_RATE):
            return None
        return 0 if first > second else 1
