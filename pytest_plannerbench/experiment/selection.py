"""From the `tasks` settings to the tasks that they ask for."""

import os
from collections.abc import Iterable
from itertools import groupby

from pytest_plannerbench.common.errors import UserError, suggest
from pytest_plannerbench.experiment.bounds import with_bounds
from pytest_plannerbench.experiment.details import TaskSettings
from pytest_plannerbench.experiment.discovery import SuiteNote, domain_id, search_suite
from pytest_plannerbench.experiment.duplicates import without_duplicates
from pytest_plannerbench.experiment.filters import Filter, filters
from pytest_plannerbench.experiment.paths import configured_path
from pytest_plannerbench.experiment.task import Task

_MOST_NOTES_IN_AN_ERROR = 5


def find_tasks(settings: TaskSettings) -> tuple[list[Task], list[str]]:
    """The selected tasks, by suite as given and then in natural order, and notes for the user."""
    suites = _suites(settings.dirs)
    for label in settings.suite_tracks:
        if label not in suites:
            raise UserError(f"suite-tracks: there is no suite '{label}'. {suggest(label, suites)}")
    found, suite_notes = _discover(suites, settings)
    steps = list(filters(settings, found, suites))
    tasks = found
    for step in steps:
        kept = list(filter(step.keeps, tasks))
        if not kept:
            raise UserError(_emptied(step, tasks))
        tasks = kept
    notes = _notes_on_selected_domains(suite_notes, found, tasks, steps)
    notes += [f"{step.key}: {miss}" for step in steps for miss in step.misses]
    if settings.drop_duplicates:
        tasks = without_duplicates(tasks, notes)
    tasks = _capped(tasks, settings.max_instances_per_domain, settings.selection)
    if settings.bounds:
        tasks = with_bounds(tasks, settings.bounds, notes)
    return tasks, notes


def _suites(dirs: Iterable[str]) -> dict[str, str]:
    """The folder of each suite, by its label."""
    suites: dict[str, str] = {}
    for entry in dirs:
        label, equals, path = entry.partition("=")
        if not equals or os.sep in label:
            label = ""
            path = entry
        path = configured_path(path, ".", "dirs")
        label = label.strip() or os.path.basename(path) or "root"
        if not os.path.isdir(path):
            raise UserError(_no_folder(path))
        if label in suites:
            raise UserError(
                f"{suites[label]} and {path} are both called '{label}', so their task ids could clash. "
                "Give each its own name, as LABEL=PATH."
            )
        suites[label] = path
    return suites


def _no_folder(path: str) -> str:
    """The message for a suite that is no folder."""
    parent, name = os.path.split(path)
    if os.path.isfile(path):
        return f"{path} is a file, but tasks are taken from folders. Name {parent} instead."
    siblings = os.listdir(parent) if os.path.isdir(parent) and os.access(parent, os.R_OK) else []
    folders = [other for other in siblings if other[0] != "." and os.path.isdir(os.path.join(parent, other))]
    mend = suggest(name, folders) if folders else "Check the path."
    return f"the task folder {path} does not exist. {mend}"


def _discover(suites: dict[str, str], settings: TaskSettings) -> tuple[list[Task], list[SuiteNote]]:
    tasks: list[Task] = []
    notes: list[SuiteNote] = []
    empty = []
    for label, path in suites.items():
        found, own_notes = search_suite(label, path, settings.action_costs_track)
        tasks += found
        notes += own_notes
        if not found:
            empty.append(path)
    if not tasks:
        raise UserError(
            f"no tasks in {', '.join(empty)}. A task is a PDDL problem file with its domain file beside or above it."
            + "".join(f"\n  {note.text}" for note in notes[:_MOST_NOTES_IN_AN_ERROR])
        )
    return tasks, notes + [SuiteNote(f"{path}: no tasks in this suite.", None) for path in empty]


def _notes_on_selected_domains(
    notes: list[SuiteNote], found: list[Task], kept: list[Task], steps: list[Filter]
) -> list[str]:
    """The notes, without those on domains that the filters leave out. A domain without tasks is judged by its name."""
    with_tasks = set(map(domain_id, found))
    selected = set(map(domain_id, kept))
    texts = []
    for text, place in notes:
        if place is None:
            matters = True
        elif place.domain_id in with_tasks:
            matters = place.domain_id in selected
        else:
            matters = all(step.may_keep(place.domain, place.domain_id) for step in steps)
        if matters:
            texts.append(text)
    return texts


def _emptied(step: Filter, before: list[Task]) -> str:
    """The message for a filter that leaves no task."""
    tracks = ", ".join(sorted({task.track for task in before}))
    cause = " ".join(step.misses[:_MOST_NOTES_IN_AN_ERROR]) or "Widen it, or a filter before it."
    return f"{step.key} ({step.wanted}) leaves no task of the {len(before)} before it ({tracks}): {cause}"


def _capped(tasks: list[Task], limit: int, selection: str) -> list[Task]:
    """At most `limit` tasks of each domain: the first ones, or ones spread evenly."""
    if limit <= 0:
        return tasks
    kept = []
    for _, group in groupby(tasks, domain_id):
        instances = list(group)
        if selection == "first" or limit == 1 or len(instances) <= limit:
            kept += instances[:limit]
        else:
            step = (len(instances) - 1) / (limit - 1)
            kept += [instances[round(n * step)] for n in range(limit)]
    return kept
