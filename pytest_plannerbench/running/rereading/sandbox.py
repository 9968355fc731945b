"""The way in: which reading the options ask for. After an interruption, doing it again ends the same."""

from collections.abc import Sequence

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.results.importers import toolkit
from pytest_plannerbench.results.manifest import read_manifest, write_manifest
from pytest_plannerbench.results.sandbox import Sandbox
from pytest_plannerbench.running.rereading.experiment import apply_experiment
from pytest_plannerbench.running.rereading.moved_tasks import with_moved_tasks
from pytest_plannerbench.running.rereading.revalidation import validate_again


def read_sandbox_again(sandbox: Sandbox, exp_dir: str | None, suites: Sequence[str], *, revalidate: bool) -> list[str]:
    """Apply an experiment's present reading, validate the plans again, or both. Returns lines for the user.

    `suites` say where the tasks are now, as `--tasks-dir` does.
    """
    swept = read_manifest(sandbox.manifest_file)
    manifest = swept and with_moved_tasks(swept, suites, exp_dir)
    own = None if toolkit.is_its_manifest(manifest) else manifest
    if exp_dir:
        if own is None or own.digests is None:
            raise UserError(f"{sandbox.root}: holds no sweep of {exp_dir}. Run it first, or give its --sandbox-dir.")
        lines, manifest = apply_experiment(sandbox, own, exp_dir, revalidate)
    elif revalidate:
        lines, manifest = validate_again(sandbox, manifest)
    else:
        lines = []
    if own and manifest and manifest != swept:
        write_manifest(sandbox.manifest_file, manifest)
    return lines
