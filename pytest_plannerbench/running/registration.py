"""Keeps a sandbox's `tasks.json` in step with what has been asked of it."""

from collections.abc import Mapping, Set

from pytest_plannerbench.common.files import try_writing_in, write_atomically
from pytest_plannerbench.results.manifest import Manifest, read_manifest, write_manifest
from pytest_plannerbench.results.sandbox import Sandbox
from pytest_plannerbench.running.fingerprint import with_digests


def require_writable(sandbox: Sandbox) -> None:
    for folder in (sandbox.root, sandbox.results_dir):
        try_writing_in(folder)


def register(
    sandbox: Sandbox, whole: Manifest, asked: Set[tuple[str, str]], programs: Mapping[str, str | None]
) -> Manifest:
    """Add the (tag, task id) pairs to those asked for before, and drop any that `whole`, the experiment, now lacks.

    The file is written only if that changes it, so the shards of one sweep do not all rewrite it.
    """
    before = read_manifest(sandbox.manifest_file)
    if before and before.format_version is None:
        write_atomically(sandbox.root / "tasks.pyPMTEvalToolkit.json", sandbox.manifest_file.read_bytes())
    manifest = with_digests(whole.restricted_to(asked | (before.asked() if before else set())), programs)
    if manifest != before:
        write_manifest(sandbox.manifest_file, manifest)
    return manifest
