"""The sandboxes that are merged, and the tags that keep two revisions of one planner apart."""

import os
from collections.abc import Sequence
from typing import NamedTuple, TypeVar

from msgspec.structs import replace

from pytest_plannerbench.results.importers import toolkit
from pytest_plannerbench.results.manifest import Manifest
from pytest_plannerbench.results.row import Row
from pytest_plannerbench.results.rows import SandboxContents
from pytest_plannerbench.results.sandbox import Sandbox
from pytest_plannerbench.running.fingerprint import planner_digest

T = TypeVar("T")

_HASH_CHARACTERS = 7


class Part(NamedTuple):
    """One of the sandboxes. Its contents have the tags that the merged sandbox will have."""

    sandbox: Sandbox
    contents: SandboxContents
    # By a planner's new tag, the one that it has in this sandbox's files.
    old_tags: dict[str, str]

    def stored_rows(self) -> list[Row]:
        """The rows that have a file."""
        return [row for row in self.contents.rows if row.result_file]

    def relative_path(self, row: Row) -> str:
        assert row.result_file
        return os.path.relpath(row.result_file, self.sandbox.root)


def is_imported(row: Row) -> bool:
    """Whether `import` wrote the row's result, which then belongs to no experiment."""
    return bool(row.imported_from) and not toolkit.is_its_row(row)


def revision_tag(tag: str, commit: str) -> str:
    """The tag of a planner that stands beside another revision of itself."""
    return f"{_without_revision(tag, commit)}@{commit[:_HASH_CHARACTERS]}"


def _without_revision(tag: str, commit: str) -> str:
    return tag.removesuffix(f"@{commit[:_HASH_CHARACTERS]}")


def with_revisions_apart(parts: Sequence[Part]) -> list[Part]:
    """The parts, in which a tag that stands for several commits has become TAG@COMMIT."""
    commits_of_tag: dict[str, set[str]] = {}
    for part in parts:
        for tag, commit in commits(part.contents.manifest).items():
            commits_of_tag.setdefault(_without_revision(tag, commit), set()).add(commit)
    renamed = []
    for part in parts:
        new_tags = {}
        for tag, commit in commits(part.contents.manifest).items():
            new_tag = revision_tag(tag, commit)
            if new_tag != tag and len(commits_of_tag[tag]) > 1:
                new_tags[tag] = new_tag
        renamed.append(_renamed(part, new_tags) if new_tags else part)
    return renamed


def commits(manifest: Manifest | None) -> dict[str, str]:
    """By tag, the commit of each planner that was built from one."""
    planners = manifest.planners if manifest else []
    return {planner.tag: planner.source.commit for planner in planners if planner.source and planner.source.commit}


def _renamed(part: Part, new_tags: dict[str, str]) -> Part:
    assert part.contents.manifest
    manifest = _renamed_manifest(part.contents.manifest, new_tags)
    assert manifest.digests
    rows = []
    for row in part.contents.rows:
        tag = new_tags.get(row.planner)
        if tag and row.fingerprint:
            fingerprint = replace(row.fingerprint, planner=manifest.digests.planners[tag])
            row = replace(row, planner=tag, fingerprint=fingerprint)
        rows.append(row)
    old_tags = {new: old for old, new in new_tags.items()}
    return Part(part.sandbox, replace(part.contents, manifest=manifest, rows=rows), old_tags)


def _renamed_manifest(manifest: Manifest, new_tags: dict[str, str]) -> Manifest:
    def renamed(by_tag: dict[str, T]) -> dict[str, T]:
        return {new_tags.get(tag, tag): value for tag, value in by_tag.items()}

    assert manifest.digests
    planners = [replace(planner, tag=new_tags.get(planner.tag, planner.tag)) for planner in manifest.planners]
    digests = replace(
        manifest.digests,
        planners={planner.tag: planner_digest(planner) for planner in planners},
        programs=renamed(manifest.digests.programs),
        codes=renamed(manifest.digests.codes or {}),
    )
    sample = manifest.sample
    if sample:
        first, second = (new_tags.get(tag, tag) for tag in sample.planners)
        sample = replace(sample, planners=(first, second))
    return replace(manifest, planners=planners, expected=renamed(manifest.expected), digests=digests, sample=sample)
