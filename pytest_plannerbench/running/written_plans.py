"""The plans that a run left in files or on its standard output, as its record keeps them."""

import re

from msgspec.structs import replace

from pytest_plannerbench.common.files import decode
from pytest_plannerbench.results.record import WrittenPlan
from pytest_plannerbench.running.supervisor.protocol import Clocks, RunMeasurement

# What LPG leaves in its plan file when it has none.
_NO_PLAN = re.compile(r"^no solution\s*\Z", re.MULTILINE)
# Fast Downward's last line.
_CLOSING_LINE = "; cost = "
_ACTION = re.compile(r":(?:durative-)?action\s+([^\s()]+)")
_WORD = re.compile(r"[^\s()]+")
_STEP_NAME = re.compile(r"\(([^\s()]+)")
_LONGEST_UNREADABLE = 1_000_000


def written_plan(text: str, clocks: Clocks, *, replaced: bool = False) -> WrittenPlan:
    """The plan that this text holds, written at this time."""
    from pytest_plannerbench.pddl import PddlError
    from pytest_plannerbench.pddl.plans import normal_plan

    length: int | None
    try:
        steps, length = normal_plan(text)
    except PddlError as error:
        # The verdict gives the reason. A text that is cut here must stay unreadable.
        steps, length = text[:_LONGEST_UNREADABLE].split("\n"), None
        if len(text) > _LONGEST_UNREADABLE:
            steps[-1] = f"[{error}]"
        elif not steps[-1]:
            steps.pop()
    return WrittenPlan(
        seconds=round(clocks.wall, 4),
        cpu_seconds=round(clocks.cpu, 4),
        steps=steps,
        length=length,
        replaced=replaced,
        closed=_CLOSING_LINE in text[-100:],
        ends_mid_line=bool(text) and not text.endswith("\n"),
    )


def plans_in_files(measurement: RunMeasurement) -> list[WrittenPlan]:
    """The plans that the supervisor saw in the planner's plan files."""
    plans = []
    for snapshot in measurement.snapshots:
        text = decode(snapshot.content)
        if not _NO_PLAN.search(text[-100:]):
            plans.append(written_plan(text, snapshot.moment, replaced=snapshot.replaced))
    return _once_each(plans)


def plans_in_stdout(measurement: RunMeasurement, path: str, domain: bytes) -> list[WrittenPlan]:
    """The plans in the standard output that the supervisor kept at `path`. `domain` is the domain file's content."""
    from pytest_plannerbench.pddl.plans import plans_in_output

    marks = measurement.stdout_marks
    if not marks:
        return []
    with open(path, "rb") as file:
        # Latin-1 keeps characters and bytes in step, and the marks count bytes.
        output = file.read(marks[-1][0]).decode("latin-1").replace("\r\n", " \n")
    actions = set(_ACTION.findall(decode(domain).lower()))
    plans = []
    for text, end in plans_in_output(output):
        clocks = next((clocks for size, clocks in marks if size >= end), marks[-1][1])
        plan = written_plan(decode(text.encode("latin-1")), clocks)
        # The steps of a hierarchical plan, and one that cannot be read, need have no brackets.
        names = (_STEP_NAME if plan.length and "(" in plan.text else _WORD).findall(plan.text.lower())
        plans.append(replace(plan, remark=plan.length != 0 and actions.isdisjoint(names)))
    return _once_each(plans)


def _once_each(plans: list[WrittenPlan]) -> list[WrittenPlan]:
    """A plan that is written under two names, or printed twice, is one plan, found at the earlier time."""
    first: dict[tuple[str, ...], WrittenPlan] = {}
    for plan in plans:
        known = first.setdefault(tuple(plan.steps), plan)
        first[tuple(plan.steps)] = replace(known, replaced=known.replaced and plan.replaced)
    return list(first.values())
