"""How large a sweep is, for the user to see before it starts."""

from collections.abc import Sequence

from pytest_plannerbench.experiment.details import Settings
from pytest_plannerbench.experiment.pair import Pair


def describe_size(runs: Sequence[Pair], settings: Settings, cpus: int | None = None) -> str:
    """One line: how many runs there are, and what they cost if each reaches its time limit.

    `cpus` is how many CPUs each run holds, where that is not `cfgs.cores`.
    """
    planners = len({run.planner.tag for run in runs})
    tasks = len({run.task.task_id for run in runs})
    cpus = cpus or settings.cores or 1
    hours = len(runs) * settings.timelimit * cpus / 3600
    shown_hours = f"{hours:.0f}" if hours >= 10 else f"{hours:.2g}"
    return (
        f"{counted(len(runs), 'run')} of {counted(planners, 'planner')} on {counted(tasks, 'task')}: "
        f"at most {shown_hours} CPU hours, at {settings.timelimit:.12g} s on {counted(cpus, 'CPU')} each"
    )


def counted(count: int, noun: str) -> str:
    """A number with its noun, as in "1 task" or "2 tasks"."""
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"
