"""The one reader of plans in text: a plan file, a planner's output, or that output saved as a plan file.

`grammar` says how a step may be written. `files` reads a text that holds nothing but one plan, and `decomposition`
one that holds a hierarchical plan. `lines` and `output` pick out each plan amid a planner's log, for those two to read.
"""

from typing import NamedTuple

from pytest_plannerbench.pddl.plans.files import parse_plan, read_plan
from pytest_plannerbench.pddl.plans.model import CompoundTask, Decomposition, Plan, Step

__all__ = [
    "CompoundTask",
    "Decomposition",
    "NormalPlan",
    "Plan",
    "Step",
    "normal_plan",
    "parse_plan",
    "plans_in_output",
    "read_plan",
]


class NormalPlan(NamedTuple):
    """A plan in our own spelling, as a result stores it. The lines get the verdict that the original text would."""

    lines: list[str]
    # The number of its actions.
    length: int


def normal_plan(text: str) -> NormalPlan:
    """The plan in a plan file's text, which may be a planner's whole output. Raises `PddlError` if it is unreadable."""
    plan = read_plan(text)
    return NormalPlan(plan.lines(), len(plan.steps))


def plans_in_output(text: str) -> list[tuple[str, int]]:
    """Each plan in a planner's output, as the text of a plan file, with the offset of its end.

    A damaged step stays in that text, so that reading it fails.
    """
    from pytest_plannerbench.pddl.plans.output import find_plans

    return [(plan.text(), plan.end) for plan in find_plans(text)]
