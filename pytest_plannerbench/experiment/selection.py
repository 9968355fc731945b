"""From the `tasks` settings to the tasks that they ask for."""

import os
from collections.abc import Callable, Iterable, Iterator
from fnmatch import fnmatchcase
from itertools import groupby
from typing import NamedTuple

from pytest_plannerbench.common.errors import UserError, suggest
from pytest_plannerbench.experiment.bounds import with_bounds
from pytest_plannerbench.experiment.details import TaskSettings
from pytest_plannerbench.experiment.discovery import discover_suite, domain_id
from pytest_plannerbench.experiment.task import Task

_Triple = tuple[str | None, str, str]
_MOST_NOTES_IN_AN_ERROR = 5


class _Filter(NamedTuple):
    key: str
    wanted: str
    keeps: Callable[[Task], bool]
    # One sentence for each value that matches no task of any suite.
    misses: list[str]


def find_tasks(settings: TaskSettings) -> tuple[list[Task], list[str]]:
    """The selected tasks, by suite as given and then in natural order, and notes for the user."""
    suites = _suites(settings.dirs)
    for label in settings.suite_tracks:
        if label not in suites:
            raise UserError(f"suite-tracks: there is no suite '{label}'. {suggest(label, suites)}")
    found, notes = _discover(suites, settings)
    tasks = found
    for step in _filters(settings, found):
        kept = list(filter(step.keeps, tasks))
        if not kept:
            raise UserError(_emptied(step, tasks))
        notes += [f"{step.key}: {miss}" for miss in step.misses]
        tasks = kept
    tasks = _capped(tasks, settings.max_instances_per_domain, settings.selection)
    if settings.bounds:
        tasks = with_bounds(tasks, settings.bounds, notes)
    return tasks, notes


def _suites(dirs: Iterable[str]) -> dict[str, str]:
    """Label to folder."""
    suites: dict[str, str] = {}
    for entry in dirs:
        label, equals, path = entry.partition("=")
        if not equals or os.sep in label:
            label, path = "", entry
        path = os.path.abspath(path)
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
    parent, name = os.path.split(path)
    if os.path.isfile(path):
        return f"{path} is a file, but tasks are taken from folders. Name {parent} instead."
    siblings = os.listdir(parent) if os.path.isdir(parent) and os.access(parent, os.R_OK) else []
    folders = [other for other in siblings if other[0] != "." and os.path.isdir(os.path.join(parent, other))]
    return f"the task folder {path} does not exist. {suggest(name, folders) if folders else 'Check the path.'}"


def _discover(suites: dict[str, str], settings: TaskSettings) -> tuple[list[Task], list[str]]:
    tasks: list[Task] = []
    notes: list[str] = []
    empty = []
    for label, path in suites.items():
        found, own_notes = discover_suite(label, path, settings.action_costs_track)
        tasks += found
        notes += own_notes
        if not found:
            empty.append(path)
    if not tasks:
        raise UserError(
            f"no tasks in {', '.join(empty)}. A task is a PDDL problem file with its domain file beside or above it."
            + "".join(f"\n  {note}" for note in notes[:_MOST_NOTES_IN_AN_ERROR])
        )
    return tasks, notes + [f"{path}: no tasks in this suite." for path in empty]


def _filters(settings: TaskSettings, found: list[Task]) -> Iterator[_Filter]:
    if only := {suite: tracks for suite, tracks in settings.suite_tracks.items() if tracks}:
        present = {(task.suite, task.track) for task in found}
        yield _Filter(
            "suite-tracks",
            " ".join(f"{suite}={','.join(tracks)}" for suite, tracks in only.items()),
            lambda task: task.suite not in only or task.track in only[task.suite],
            [
                f"{suite} has no {t} task."
                for suite, tracks in only.items()
                for t in tracks
                if (suite, t) not in present
            ],
        )
    if settings.tracks:
        yield _Filter("tracks", ", ".join(settings.tracks), lambda task: task.track in settings.tracks, [])
    if settings.ipc_years:
        years = {task.ipc for task in found if task.ipc}
        misses = [
            f"no task is of {year}. The years are: {', '.join(sorted(years)) or 'none known'}."
            for year in settings.ipc_years
            if year not in years
        ]
        yield _Filter("ipc-years", ", ".join(settings.ipc_years), lambda task: task.ipc in settings.ipc_years, misses)
    if settings.selected_tasks:
        yield _triple_filter(settings.selected_tasks, found)
    if settings.include_domains:
        yield _glob_filter("include-domains", settings.include_domains, found, keep=True)
    if settings.exclude_domains:
        yield _glob_filter("exclude-domains", settings.exclude_domains, found, keep=False)


def _triple_filter(triples: tuple[_Triple, ...], found: list[Task]) -> _Filter:
    def folded(ipc: str | None, domain: str, instance: str) -> tuple[str, str, str]:
        return (ipc or "none").casefold(), domain.casefold(), instance.casefold().removesuffix(".pddl")

    def shown(ipc: str | None, domain: str, instance: str) -> str:
        return f"[{ipc or 'null'}, {domain}, {instance}]"

    def miss(triple: _Triple) -> str:
        _, domain, instance = triple
        near = [task for task in found if task.domain.casefold() == domain.casefold()]
        if not near:
            return f"{shown(*triple)} names no domain. {suggest(domain, {task.domain for task in found})}"
        near = [task for task in near if task.instance.casefold() == instance.casefold()] or near
        hint = suggest(shown(*triple), (shown(task.ipc, task.domain, task.instance) for task in near))
        return f"{shown(*triple)} matches no task. {hint}"

    wanted = {folded(*triple) for triple in triples}
    present = {folded(task.ipc, task.domain, task.instance) for task in found}
    missing = [triple for triple in triples if folded(*triple) not in present]
    # Nearest matches are slow to find, and nobody reads thousands.
    misses = [miss(triple) if n < 10 else f"{shown(*triple)} matches no task." for n, triple in enumerate(missing)]
    summary = shown(*triples[0]) + (f" and {len(triples) - 1} more" if triples[1:] else "")
    return _Filter("selected-tasks", summary, lambda t: folded(t.ipc, t.domain, t.instance) in wanted, misses)


def _glob_filter(key: str, patterns: tuple[str, ...], found: list[Task], *, keep: bool) -> _Filter:
    domains = {domain_id(task): task for task in found}
    matched: set[str] = set()
    misses = []
    for pattern in patterns:
        glob = pattern.casefold()
        names = {full: _spelled_like(pattern, task) for full, task in domains.items()}
        own = {full for full, name in names.items() if name.casefold() == glob or fnmatchcase(name.casefold(), glob)}
        if not own:
            misses.append(f"'{pattern}' matches no domain. {suggest(pattern.strip('*'), names.values())}")
        matched |= own
    return _Filter(key, ", ".join(patterns), lambda task: (domain_id(task) in matched) == keep, misses)


def _spelled_like(pattern: str, task: Task) -> str:
    """The domain, with its suite and path only if the pattern has them: `*time*` must not match a suite's label."""
    name = domain_id(task).partition(":")[2] if "/" in pattern else task.domain
    return f"{task.suite}:{name}" if ":" in pattern else name


def _emptied(step: _Filter, before: list[Task]) -> str:
    tracks = ", ".join(sorted({task.track for task in before}))
    cause = " ".join(step.misses[:_MOST_NOTES_IN_AN_ERROR]) or "Widen it, or a filter before it."
    return f"{step.key} ({step.wanted}) leaves no task of the {len(before)} before it ({tracks}): {cause}"


def _capped(tasks: list[Task], limit: int, selection: str) -> list[Task]:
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
