"""Keeps a sandbox's `tasks.json` in step with what has been asked of it."""

from collections.abc import Mapping, Set

from msgspec.structs import replace

from pytest_plannerbench.common.files import try_writing_in
from pytest_plannerbench.results.history import remember_planners
from pytest_plannerbench.results.importers import toolkit
from pytest_plannerbench.results.manifest import Manifest, Sample, read_manifest, write_manifest
from pytest_plannerbench.results.sandbox import Sandbox
from pytest_plannerbench.running.fingerprint import run_digest, with_digests
from pytest_plannerbench.running.program_stamp import ProgramStamp


def require_writable(sandbox: Sandbox) -> None:
    for folder in (sandbox.root, sandbox.results_dir):
        try_writing_in(folder)


def register(
    sandbox: Sandbox,
    whole: Manifest,
    asked: Set[tuple[str, str]],
    programs: Mapping[str, ProgramStamp | None],
    *,
    sample: Sample | None = None,
    withdrawn: Set[tuple[str, str]] = frozenset(),
    find_duplicates: bool = True,
) -> Manifest:
    """Add the (tag, task id) pairs to those asked for before, and drop any that `whole`, the experiment, now lacks.

    The `withdrawn` pairs are no longer asked for. The file is written only if that changes it, so the shards
    of one sweep do not all rewrite it.
    """
    before = read_manifest(sandbox.manifest_file)
    if toolkit.is_its_manifest(before):
        toolkit.keep_manifest(sandbox)
    if before:
        remember_planners(sandbox, before)
        asked = asked | asked_before(before, whole)
        sample = sample or before.sample
    manifest = with_digests(whole.restricted_to(asked - withdrawn), programs)
    if before:
        manifest = replace(manifest, former_tasks=before.tasks_other_than(whole.tasks))
    if sample and _is_still_a_sample(sample, manifest, whole):
        manifest = replace(manifest, sample=sample)
    if before and before.duplicates is not None and _task_digests(before) == _task_digests(manifest):
        manifest = replace(manifest, duplicates=before.duplicates)
    elif find_duplicates:
        manifest = replace(manifest, duplicates=_duplicates(manifest))
    if manifest != before:
        write_manifest(sandbox.manifest_file, manifest)
    return manifest


def asked_before(before: Manifest, whole: Manifest) -> set[tuple[str, str]]:
    """The pairs that were asked for. Those of a planner that has been renamed have its new tag."""
    gone = {run_digest(planner): planner.tag for planner in before.planners if planner.tag not in whole.expected}
    asked = before.asked()
    for planner in whole.planners if gone else ():
        old_tag = None if planner.tag in before.expected else gone.get(run_digest(planner))
        if old_tag:
            asked -= {(old_tag, task_id) for task_id in before.expected[old_tag]}
            asked |= {(planner.tag, task_id) for task_id in before.expected[old_tag]}
    return asked


def _is_still_a_sample(sample: Sample, manifest: Manifest, whole: Manifest) -> bool:
    if sample.tasks == sample.out_of:
        return False
    return any(len(manifest.expected.get(tag, ())) < len(whole.expected.get(tag, ())) for tag in sample.planners)


def _task_digests(manifest: Manifest) -> dict[str, str]:
    return manifest.digests.tasks if manifest.digests else {}


def _duplicates(manifest: Manifest) -> list[list[str]]:
    """The groups of tasks that are the same. Of those with the very same text, only one is read."""
    from pytest_plannerbench.experiment.duplicates import duplicate_groups

    digests = _task_digests(manifest)
    one_of_each = {digests[task.task_id]: task for task in manifest.tasks}
    group_of = {digest: digest for digest in one_of_each}
    for group in duplicate_groups(list(one_of_each.values())):
        for task in group:
            group_of[digests[task.task_id]] = digests[group[0].task_id]
    groups: dict[str, list[str]] = {}
    for task in manifest.tasks:
        groups.setdefault(group_of[digests[task.task_id]], []).append(task.task_id)
    return [group for group in groups.values() if len(group) > 1]
