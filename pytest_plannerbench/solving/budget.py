"""Work counted in steps, not seconds, so that a verdict does not depend on the machine's load."""


class OutOfStepsError(Exception):
    """The question stays open: running out of steps proves nothing."""


class Budget:
    """A step is roughly one visit to a fact or a ground action."""

    def __init__(self, steps: int) -> None:
        self.left = steps

    def spend(self, steps: int) -> None:
        self.left -= steps
        if self.left < 0:
            raise OutOfStepsError
