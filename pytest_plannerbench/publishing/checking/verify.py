"""Checks a bundle from its checksums to its tables, in a temporary folder."""

import re
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.common.plain_text import printable
from pytest_plannerbench.common.storage import DamagedFile, read_stored
from pytest_plannerbench.experiment.details import Settings
from pytest_plannerbench.publishing import layout
from pytest_plannerbench.publishing.archive import NoBundle, unpack
from pytest_plannerbench.publishing.batches import in_batches
from pytest_plannerbench.publishing.checking.cpu_limit import TooSlow, cpu_limit
from pytest_plannerbench.publishing.checking.findings import Findings
from pytest_plannerbench.publishing.checking.paths import require_sound_manifest
from pytest_plannerbench.publishing.checking.runs import RunChecker
from pytest_plannerbench.publishing.checking.tables import check_report
from pytest_plannerbench.reporting.build import read_sweep
from pytest_plannerbench.reporting.evaluation import Evaluation
from pytest_plannerbench.reporting.report import Report
from pytest_plannerbench.results.manifest import DamagedManifest, Manifest, read_manifest
from pytest_plannerbench.results.rows import SandboxContents
from pytest_plannerbench.results.sandbox import Sandbox
from pytest_plannerbench.running.fingerprint import limits_digest, validation_digest

# What files that have the right shape, and contradict each other, can raise in code that trusts a sandbox.
_NONSENSE = (LookupError, ValueError, TypeError, ArithmeticError, AssertionError, RecursionError, re.error)
_RESULT_FOLDERS = (f"{layout.SANDBOX_FOLDER}/results/", f"{layout.SANDBOX_FOLDER}/interrupted/")


class Verified(NamedTuple):
    """What the check found, and the settings under which the plans were judged."""

    findings: Findings
    settings: Settings


def verify_bundle(path: str, seconds: float) -> Verified:
    """Check the bundle. Each plan's validation, and the building of the report, may take this many seconds."""
    with tempfile.TemporaryDirectory(prefix="plannerbench-verify-") as folder:
        root = Path(folder)
        try:
            verified = _verify(path, root, seconds)
        except NoBundle as why:
            raise UserError(f"{path}: cannot be checked as a bundle, since {printable(str(why))}.") from why
        except UserError as error:
            raise UserError(f"{path}: {_shown(str(error), root)}") from error
        except _NONSENSE as error:
            cause = _shown(f"{type(error).__name__}: {error}", root)
            raise UserError(f"{path}: its files do not fit together ({cause}). Ask for it to be made again.") from error
    findings = verified.findings
    findings.differences = [_shown(each, root) for each in dict.fromkeys(findings.differences)]
    return verified


def _shown(text: str, root: Path) -> str:
    """For a terminal, and with the names that files have in the bundle."""
    return printable(text.replace(f"{root}/", "")[:2000])


def _verify(path: str, root: Path, seconds: float) -> Verified:
    checksums = unpack(path, root)
    index = _read_index(root)
    sandbox = Sandbox(root / layout.SANDBOX_FOLDER)
    manifest = _read_manifest(sandbox)
    findings = Findings()
    contents = read_sweep(sandbox, for_page=True, at_time_limit=index.at_time_limit)
    _check_settings(manifest, findings)
    _check_list_of_runs(contents, root, checksums, findings)
    by_task = sorted(contents.rows, key=lambda row: row.task.task_id)
    runs = [(row.name, row.result_file) for row in by_task if row.result_file]
    for found in in_batches(RunChecker(root, manifest, seconds).check, runs, "validating plans"):
        findings.add(found)
    if runs:
        findings.add(_check_report_in_time(contents, sandbox, index, seconds))
    else:
        findings.differ(layout.SANDBOX_FOLDER, "it holds no result that counts")
    _check_checksums(index.files, checksums, findings)
    return Verified(findings, manifest.settings if manifest else Settings())


def _read_index(root: Path) -> layout.Index:
    try:
        index = read_stored(root / layout.INDEX_FILE, layout.Index, layout.FORMAT_VERSION)
    except DamagedFile as error:
        raise NoBundle(f"its {layout.INDEX_FILE} cannot be read ({error})") from error
    assert index
    return index


def _read_manifest(sandbox: Sandbox) -> Manifest | None:
    try:
        manifest = read_manifest(sandbox.manifest_file)
    except DamagedManifest as error:
        raise NoBundle(f"its tasks.json cannot be read ({error.__cause__})") from error
    if manifest:
        require_sound_manifest(manifest)
    return manifest


def _check_settings(manifest: Manifest | None, findings: Findings) -> None:
    if manifest is None or manifest.digests is None:
        return
    if limits_digest(manifest.settings.limits) != manifest.digests.limits:
        findings.differ("tasks.json", "its limits are not those of its results")
    if validation_digest(manifest.settings) != manifest.digests.validation:
        findings.differ("tasks.json", "its validation settings are not those of its results")


def _check_list_of_runs(contents: SandboxContents, root: Path, files: Mapping[str, str], findings: Findings) -> None:
    """A bundle is made with only the results that count, so any other was added or changed since."""
    counted = {row.result_file for row in contents.rows}
    for name in files:
        if name.startswith(_RESULT_FOLDERS) and f"{root}/{name}" not in counted:
            findings.differ(name, "this result does not count: it is damaged, stale, a copy or was not asked for")
    for row in contents.rows:
        if row.result_file is None:
            findings.skip(row.name, "Runs that have no result, and count as MISSING")


def _check_report_in_time(contents: SandboxContents, sandbox: Sandbox, index: layout.Index, seconds: float) -> Findings:
    try:
        with cpu_limit(seconds):
            return check_report(Report(Evaluation(contents)), sandbox, index)
    except TooSlow:
        findings = Findings()
        findings.differ("the report", f"building it takes more than {seconds:g} s. Raise --time-limit to wait for it")
        return findings


def _check_checksums(listed: Mapping[str, str], found: Mapping[str, str], findings: Findings) -> None:
    """These show damage, and which files a careless hand has touched. Anybody can compute them anew."""
    for name in sorted((listed.keys() | found.keys()) - {layout.INDEX_FILE}):
        if name not in found:
            findings.differ(name, "it was removed from the bundle")
        elif name not in listed:
            findings.differ(name, "it was added to the bundle")
        elif listed[name] != found[name]:
            findings.differ(name, "it was changed after the bundle was made")
