"""Limits on work. Each method gets a number of steps, and all of them together a number of CPU seconds.

Steps make a method end at the same point on every machine, however loaded. The seconds bound their sum.
"""

import math
import time

# The clock is read this seldom, since reading it takes longer than a step.
_STEPS_BETWEEN_CHECKS = 20_000


class OutOfStepsError(Exception):
    """One method has run out of steps. That proves nothing, and another method may be tried."""


class OutOfTimeError(Exception):
    """The deadline has passed, so no other method is tried. A message, if it has one, says what stayed open."""


class Deadline:
    """The CPU time that is left for one question: that of this thread, and of the planners that it runs."""

    def __init__(self, cpu_seconds: float) -> None:
        self._end = time.thread_time() + cpu_seconds

    @property
    def seconds_left(self) -> float:
        return self._end - time.thread_time()

    def charge(self, cpu_seconds: float) -> None:
        """Count the time that another process has used."""
        self._end -= cpu_seconds

    def extend(self, cpu_seconds: float) -> None:
        """Allow this much more time, counted from now if the deadline has passed."""
        self._end = max(self._end, time.thread_time()) + cpu_seconds

    def check(self) -> None:
        if self.seconds_left <= 0:
            raise OutOfTimeError


NO_DEADLINE = Deadline(math.inf)


class Budget:
    """The steps that are left for one method. A step is roughly one visit to a fact or a ground action."""

    def __init__(self, steps: int, deadline: Deadline = NO_DEADLINE) -> None:
        deadline.check()
        self.left = steps
        self.deadline = deadline
        self._next_check = max(steps - _STEPS_BETWEEN_CHECKS, 0)

    def spend(self, steps: int) -> None:
        """Raises `OutOfStepsError` or `OutOfTimeError` once the steps or the seconds are used up."""
        self.left -= steps
        if self.left >= self._next_check:
            return
        if self.left < 0:
            raise OutOfStepsError
        self.deadline.check()
        self._next_check = max(self.left - _STEPS_BETWEEN_CHECKS, 0)
