"""One `tasks.json` for the parts of a sweep."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar

from msgspec.structs import replace

from pytest_plannerbench.experiment.duplicates import duplicate_groups
from pytest_plannerbench.experiment.task import Task
from pytest_plannerbench.results.manifest import Digests, Manifest, Sample
from pytest_plannerbench.running.fingerprint import task_digest

T = TypeVar("T")


def joined_manifest(manifests: Sequence[Manifest]) -> Manifest:
    """Every pair that any of them asked for. Paths come from a checkout that exists here, if there is one."""
    manifests = sorted(manifests, key=lambda each: not any(map(_is_here, each.tasks[:1])))
    planners = _union({planner.tag: planner for planner in each.planners} for each in manifests)
    tasks = _union({task.task_id: task for task in each.tasks} for each in manifests)
    task_ids: dict[str, dict[str, None]] = {}
    for manifest in manifests:
        for tag, ids in manifest.expected.items():
            task_ids.setdefault(tag, {}).update(dict.fromkeys(ids))
    joined = replace(
        manifests[0],
        planners=list(planners.values()),
        tasks=list(tasks.values()),
        expected={tag: list(ids) for tag, ids in task_ids.items()},
        digests=_joined_digests([each.digests for each in manifests if each.digests]),
    )
    return replace(joined, sample=_sample(manifests, joined), duplicates=_duplicates(manifests, joined))


def _is_here(task: Task) -> bool:
    return os.path.isfile(task.problem_file) and os.path.isfile(task.domain_file)


def _union(mappings: Iterable[Mapping[str, T]]) -> dict[str, T]:
    """The first value of each key, unless that is None."""
    joined: dict[str, T] = {}
    for mapping in mappings:
        for key, value in mapping.items():
            if joined.get(key) is None:
                joined[key] = value
    return joined


def _joined_digests(known: list[Digests]) -> Digests | None:
    if not known:
        return None
    codes = [each.codes for each in known if each.codes is not None]
    return replace(
        known[0],
        planners=_union(each.planners for each in known),
        programs=_union(each.programs for each in known),
        tasks=_union(each.tasks for each in known),
        codes=_union(codes) if codes else None,
    )


def _sample(manifests: Sequence[Manifest], joined: Manifest) -> Sample | None:
    """The largest sample of `--until-decided` that the other parts do not complete."""
    incomplete = []
    for manifest in manifests:
        sample = manifest.sample
        if sample:
            first, second = (set(joined.expected.get(tag, ())) for tag in sample.planners)
            if len(first & second) < sample.out_of:
                incomplete.append(sample)
    return max(incomplete, key=lambda sample: sample.tasks, default=None)


def _duplicates(manifests: Sequence[Manifest], joined: Manifest) -> list[list[str]] | None:
    """The groups of tasks that are the same. Without the files, they are those that the parts and the digests show."""
    if joined.digests is None:
        return None
    digests = joined.digests.tasks
    examined = [each for each in manifests if each.duplicates is not None]
    for manifest in examined:
        if len(manifest.tasks) == len(joined.tasks):
            return manifest.duplicates
    if all(_is_here(task) and task_digest(task) == digests[task.task_id] for task in joined.tasks):
        return [[task.task_id for task in group] for group in duplicate_groups(joined.tasks)]
    # Tasks with one digest have the very same text. A part's group joins several digests.
    alike = {digest: {digest} for digest in digests.values()}
    for manifest in examined:
        for group in manifest.duplicates or ():
            together = {digest for task_id in group for digest in alike[digests[task_id]]}
            alike.update(dict.fromkeys(together, together))
    groups: dict[str, list[str]] = {}
    for task in joined.tasks:
        groups.setdefault(min(alike[digests[task.task_id]]), []).append(task.task_id)
    return [group for group in groups.values() if len(group) > 1] or None
