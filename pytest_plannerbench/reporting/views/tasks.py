"""Which tasks a view covers, and the domain under which it counts each."""

import re
from collections.abc import Collection
from fnmatch import fnmatchcase

from pytest_plannerbench.common.errors import suggest
from pytest_plannerbench.experiment.task import Task
from pytest_plannerbench.reporting.evaluation import Domain
from pytest_plannerbench.reporting.views.definition import View
from pytest_plannerbench.reporting.views.formulas import Formula

TASK_COLUMNS = ("suite", "track", "domain", "instance", "ipc", "task_id", "domain_file", "problem_file")

# The parts of a domain's name that only say in which competition, track or fragment of PDDL it appeared.
_YEAR = "(98|00|02|04|06|08|11|14|18|23)"
_EDITION = re.compile(
    rf"-((opt|sat|agl|mco)?{_YEAR}|opt|sat|agl|strips|adl|typed|untyped|sequential|optimal|satisficing|agile|multi-core)"
    rf"(?=-|$)|(?<=[a-z])(98|00)$"
)


def chosen_tasks(view: View, tasks: Collection[Task]) -> list[Task]:
    """Those for which `where` holds."""
    if view.where is None:
        return list(tasks)
    formula = Formula(view.where, f"{view.source}: where")
    for name in formula.names:
        if name not in TASK_COLUMNS:
            hint = suggest(name, TASK_COLUMNS)
            raise formula.mistake(f"a task has no column '{name}'. {hint} A text needs quotes.")
    chosen = [task for task in tasks if formula.value({name: getattr(task, name) for name in formula.names})]
    if tasks and not chosen:
        example = next(iter(tasks))
        values = ", ".join(f"{name} {getattr(example, name)!r}" for name in formula.names)
        raise formula.mistake(
            f"it holds for none of the {len(tasks)} task(s). The first has {values or 'none either'}."
        )
    return chosen


def domain_names(view: View, tasks: Collection[Task], domain_of: dict[str, Domain]) -> dict[str, str]:
    """By task id, the name of its domain or of that domain's group."""
    domains = {(task.domain, domain_of[task.task_id].label) for task in tasks}
    names = {domain: domain[1] for domain in domains}
    if view.group_domains == "ipc":
        names = {domain: _EDITION.sub("", domain[0]) or domain[1] for domain in domains}
    else:
        # The first group that matches keeps a domain.
        for group, globs in reversed(view.group_domains.items()):
            for glob in globs:
                names.update(dict.fromkeys(_matching(view, group, glob, domains), group))
    return {task.task_id: names[task.domain, domain_of[task.task_id].label] for task in tasks}


def _matching(view: View, group: str, glob: str, domains: set[tuple[str, str]]) -> list[tuple[str, str]]:
    """A glob matches a domain's name, or its label in the standard report."""
    found = [domain for domain in domains if any(name == glob or fnmatchcase(name, glob) for name in domain)]
    if not found:
        hint = suggest(glob, [name for name, _ in domains])
        raise view.mistake(f"group-domains.{group}", f"there is no domain '{glob}'. {hint}")
    return found
