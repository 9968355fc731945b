"""The filters that the `tasks` settings ask for, in the order in which they apply."""

import os
from collections.abc import Callable, Iterator, Mapping
from fnmatch import fnmatchcase
from typing import NamedTuple

from pytest_plannerbench.common.errors import suggest
from pytest_plannerbench.common.listing import first_few
from pytest_plannerbench.experiment.details import TaskSettings
from pytest_plannerbench.experiment.discovery import domain_id
from pytest_plannerbench.experiment.discovery.names import EXTENSIONS
from pytest_plannerbench.experiment.sets import SetChoice
from pytest_plannerbench.experiment.task import Task

# A task's IPC year, domain and instance.
_Triple = tuple[str | None, str, str]
# Nearest matches are slow to find, and nobody reads thousands.
_MOST_HINTS = 10


class Filter(NamedTuple):
    """What one key of the settings keeps."""

    key: str
    # The key's value, as a message shows it.
    wanted: str
    keeps: Callable[[Task], bool]
    # One sentence for each value that matches no task of any suite.
    misses: list[str]
    # From a domain's name and id, whether the filter might keep its tasks if it had any.
    may_keep: Callable[[str, str], bool] = lambda _name, _id: True


def filters(settings: TaskSettings, found: list[Task], suites: Mapping[str, str]) -> Iterator[Filter]:
    """The filters for the tasks that were found. `suites` maps labels to folders."""
    suite_tracks = {suite: tracks for suite, tracks in settings.suite_tracks.items() if tracks}
    if suite_tracks:
        yield _suite_track_filter(suite_tracks, found)
    if settings.tracks:
        yield Filter("tracks", ", ".join(settings.tracks), lambda task: task.track in settings.tracks, [])
    if settings.ipc_years:
        yield _year_filter(settings.ipc_years, found)
    if settings.sets:
        yield _set_filter(settings.sets, found, suites)
    if settings.selected_tasks:
        yield _triple_filter(settings.selected_tasks, found)
    if settings.include_domains:
        yield _glob_filter("include-domains", settings.include_domains, found, keep=True)
    if settings.exclude_domains:
        yield _glob_filter("exclude-domains", settings.exclude_domains, found, keep=False)


def _suite_track_filter(suite_tracks: Mapping[str, tuple[str, ...]], found: list[Task]) -> Filter:
    def keeps(task: Task) -> bool:
        return task.suite not in suite_tracks or task.track in suite_tracks[task.suite]

    present = {(task.suite, task.track) for task in found}
    misses = []
    for suite, tracks in suite_tracks.items():
        misses += [f"{suite} has no {track} task." for track in tracks if (suite, track) not in present]
    wanted = " ".join(f"{suite}={','.join(tracks)}" for suite, tracks in suite_tracks.items())
    return Filter("suite-tracks", wanted, keeps, misses)


def _year_filter(years: tuple[str, ...], found: list[Task]) -> Filter:
    present = {task.ipc for task in found if task.ipc}
    shown = ", ".join(sorted(present)) or "none known"
    misses = [f"no task is of {year}. The years are: {shown}." for year in years if year not in present]
    return Filter("ipc-years", ", ".join(years), lambda task: task.ipc in years, misses)


def _set_filter(entries: tuple[str, ...], found: list[Task], suites: Mapping[str, str]) -> Filter:
    choice = SetChoice(entries, found, suites)
    return Filter(
        "sets",
        first_few(entries, 3),
        lambda task: task.task_id in choice.task_ids,
        choice.misses,
        lambda name, _id: name.casefold() in choice.domains,
    )


def _triple_filter(triples: tuple[_Triple, ...], found: list[Task]) -> Filter:
    wanted = {_folded(triple) for triple in triples}
    domains = {domain for _, domain, _ in wanted}
    present = {_folded(_triple_of(task)) for task in found}
    missing = [triple for triple in triples if _folded(triple) not in present]
    misses = [_miss_with_hint(triple, found) for triple in missing[:_MOST_HINTS]]
    misses += [f"{_shown(triple)} matches no task." for triple in missing[_MOST_HINTS:]]
    return Filter(
        "selected-tasks",
        first_few([_shown(triple) for triple in triples], 1),
        lambda task: _folded(_triple_of(task)) in wanted,
        misses,
        lambda name, _id: name.casefold() in domains,
    )


def _triple_of(task: Task) -> _Triple:
    return task.ipc, task.domain, task.instance


def _folded(triple: _Triple) -> tuple[str, str, str]:
    """The form in which two spellings of a triple are equal."""
    ipc, domain, instance = triple
    if instance.casefold().endswith(EXTENSIONS):
        instance = os.path.splitext(instance)[0]
    return (ipc or "none").casefold(), domain.casefold(), instance.casefold()


def _shown(triple: _Triple) -> str:
    ipc, domain, instance = triple
    return f"[{ipc or 'null'}, {domain}, {instance}]"


def _miss_with_hint(triple: _Triple, found: list[Task]) -> str:
    _, domain, instance = triple
    near = [task for task in found if task.domain.casefold() == domain.casefold()]
    if not near:
        return f"{_shown(triple)} names no domain. {suggest(domain, {task.domain for task in found})}"
    near = [task for task in near if task.instance.casefold() == instance.casefold()] or near
    hint = suggest(_shown(triple), (_shown(_triple_of(task)) for task in near))
    return f"{_shown(triple)} matches no task. {hint}"


def _glob_filter(key: str, patterns: tuple[str, ...], found: list[Task], *, keep: bool) -> Filter:
    def may_keep(name: str, full_id: str) -> bool:
        return any(_matches(pattern, _spelled_like(pattern, name, full_id)) for pattern in patterns) == keep

    names = {domain_id(task): task.domain for task in found}
    misses = []
    for pattern in patterns:
        spellings = [_spelled_like(pattern, name, full_id) for full_id, name in names.items()]
        if not any(_matches(pattern, spelling) for spelling in spellings):
            misses.append(f"'{pattern}' matches no domain. {suggest(pattern.strip('*'), spellings)}")
    kept = {full_id for full_id, name in names.items() if may_keep(name, full_id)}
    return Filter(key, ", ".join(patterns), lambda task: domain_id(task) in kept, misses, may_keep)


def _matches(pattern: str, spelling: str) -> bool:
    return spelling.casefold() == pattern.casefold() or fnmatchcase(spelling.casefold(), pattern.casefold())


def _spelled_like(pattern: str, name: str, full_id: str) -> str:
    """The domain, with its suite and path only if the pattern has them: `*time*` must not match a suite's label."""
    suite, _, folder = full_id.partition(":")
    if "/" in pattern:
        name = folder
    return f"{suite}:{name}" if ":" in pattern else name
