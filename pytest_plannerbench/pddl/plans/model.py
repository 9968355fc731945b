"""What a plan consists of, and our own spelling of it."""

from msgspec import Struct

from pytest_plannerbench.pddl.model import Number
from pytest_plannerbench.pddl.numbers import format_number

# Enough for every number that the reader accepts, so that nothing is rounded.
_ALL_DIGITS = 800


class Step(Struct, frozen=True):
    """One action of a plan, with its time stamp and duration if the plan gives them."""

    name: str
    args: tuple[str, ...] = ()
    time: Number | None = None
    duration: Number | None = None

    @property
    def call(self) -> str:
        return f"({' '.join((self.name, *self.args))})"

    def __str__(self) -> str:
        text = self.call
        if self.time is not None:
            text = f"{format_number(self.time, _ALL_DIGITS)}: {text}"
        if self.duration is not None:
            text = f"{text} [{format_number(self.duration, _ALL_DIGITS)}]"
        return text


class CompoundTask(Struct, frozen=True):
    """A line `id task args -> method subtasks` of a hierarchical plan."""

    id: int
    name: str
    args: tuple[str, ...]
    method: str
    subtasks: tuple[int, ...]

    def __str__(self) -> str:
        return " ".join([str(self.id), self.name, *self.args, "->", self.method, *map(str, self.subtasks)])


class Decomposition(Struct, frozen=True):
    """How a hierarchical plan derives its steps from the initial tasks, as it claims. Nothing is checked yet."""

    # One for each step of the plan.
    step_ids: tuple[int, ...]
    roots: tuple[int, ...]
    tasks: tuple[CompoundTask, ...]


class Plan(Struct, frozen=True):
    """The steps in the order of the text, and whatever else the validator needs of it."""

    steps: list[Step]
    # Until when a PDDL+ plan says that it waits. That may be before its last step.
    end: Number | None = None
    decomposition: Decomposition | None = None

    def lines(self) -> list[str]:
        """The plan in our own spelling, which reads back as this very plan."""
        if self.decomposition:
            return self._hierarchical_lines(self.decomposition)
        lines = [str(step) for step in self.steps]
        if self.end is not None:
            lines.append(f"{format_number(self.end, _ALL_DIGITS)}: @PlanEND")
        return lines

    def _hierarchical_lines(self, decomposition: Decomposition) -> list[str]:
        lines = ["==>"]
        for step_id, step in zip(decomposition.step_ids, self.steps, strict=True):
            lines.append(" ".join([str(step_id), step.name, *step.args]))
        lines.append(" ".join(["root", *map(str, decomposition.roots)]))
        lines.extend(str(task) for task in decomposition.tasks)
        lines.append("<==")
        return lines
