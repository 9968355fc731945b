"""What a sandbox holds for an experiment as it is today: what `--skip-existing` would spare, and what it would run.

Nothing is written and nothing is built.
"""

from collections import Counter

from msgspec.structs import replace

from pytest_plannerbench.experiment.loading import Experiment
from pytest_plannerbench.experiment.pair import Pair
from pytest_plannerbench.experiment.planner import Planner
from pytest_plannerbench.results.manifest import Manifest, read_manifest
from pytest_plannerbench.results.row import Row, row_of
from pytest_plannerbench.results.rows import read_rows
from pytest_plannerbench.results.sandbox import Sandbox
from pytest_plannerbench.results.status import Status
from pytest_plannerbench.running.backends import backend_for
from pytest_plannerbench.running.builds import resolved
from pytest_plannerbench.running.fingerprint import with_digests
from pytest_plannerbench.running.program import MissingPlanner
from pytest_plannerbench.running.program_stamp import ProgramStamp, stamp_of
from pytest_plannerbench.running.reading.stored import OtherTask
from pytest_plannerbench.running.resume import Resumer
from pytest_plannerbench.running.run_sources import Reuse, earlier_task_ids


def rows_of_today(sandbox: Sandbox, experiment: Experiment) -> tuple[list[Row], list[str]]:
    """A row for each of the experiment's runs, MISSING if it has still to be made, and notes on them."""
    swept = read_manifest(sandbox.manifest_file)
    notes: list[str] = []
    manifest = _todays_manifest(experiment, swept, notes)
    reuse = Reuse(earlier_ids=earlier_task_ids(sandbox, manifest.tasks))
    resumer = Resumer(str(sandbox.root), manifest.planners, manifest.settings, reuse)
    contents = read_rows(sandbox, manifest=manifest)
    found = {(row.planner, row.task.task_id, row.repetition): row for row in contents.rows}

    rows = []
    remarks: Counter[str] = Counter()
    asked = swept.asked() if swept else set()
    for pair in manifest.pairs():
        row = found[pair.planner.tag, pair.task.task_id, pair.repetition]
        is_unfinished = row.status in (Status.MISSING, Status.KILLED)
        if not row.running and (is_unfinished or row.disturbed or row.caveats):
            row = _best_stored(pair, row, sandbox, manifest, resumer)
            if is_unfinished and row.status not in (Status.MISSING, Status.KILLED):
                remarks["are stored, and --skip-existing brings them up to date without starting a planner"] += 1
        if row.status is Status.MISSING and not row.running:
            if row.reason != "no result":
                remarks[f"remain ({row.reason})"] += 1
            elif swept and (row.planner, row.task.task_id) not in asked:
                remarks["remain that the last sweep did not ask for. Without --exp-dir, only that sweep counts"] += 1
        rows.append(row)
    if swept and swept.settings.limits != manifest.settings.limits:
        notes.append("The limits have changed. --reuse keeps the results that the change does not affect.")
    if swept is None:
        notes.append(f"{sandbox.root} holds no sweep yet. If the sweep is elsewhere, give its --sandbox-dir.")
    return rows, notes + [f"{count} run(s) {remark}." for remark, count in remarks.items()]


def _todays_manifest(experiment: Experiment, swept: Manifest | None, notes: list[str]) -> Manifest:
    """The experiment's manifest, with the digests that a new run would have."""
    swept_programs = swept.digests.programs if swept and swept.digests else {}
    planners = []
    programs: dict[str, ProgramStamp | None] = {}
    for planner in resolved(experiment.planners, experiment.settings, say=notes.append):
        # Jobs for an image or another virtualenv have a program that cannot be seen from here.
        is_elsewhere = planner.tag in swept_programs and swept_programs[planner.tag] is None
        programs[planner.tag] = None
        try:
            if not is_elsewhere:
                programs[planner.tag] = visible_program(planner)
        except MissingPlanner as error:
            if planner.optional and planner.tag not in swept_programs:
                notes.append(f"{planner.tag} is optional and left out: {error}")
                continue
        planners.append(planner)
    return with_digests(Manifest.of(replace(experiment, planners=planners)), programs)


def visible_program(planner: Planner) -> ProgramStamp | None:
    """The planner's program, found without starting a process. None if it is not built; may raise `MissingPlanner`."""
    if planner.source and not planner.source.directory:
        return None
    backend_for(planner).check_files()
    return stamp_of(planner)


def _best_stored(pair: Pair, standing: Row, sandbox: Sandbox, manifest: Manifest, resumer: Resumer) -> Row:
    """The row that `--skip-existing` would make of the stored runs. `standing` is of the result in the pair's place."""
    tag = pair.planner.tag
    expected = manifest.fingerprint(tag, pair.task.task_id)
    assert expected
    match = resumer.find(pair, sandbox.files(tag, pair.task.task_id, pair.repetition), expected)
    if match is None:
        return _remaining(standing, "the stored run was disturbed") if standing.disturbed else standing
    result = match.stored.result
    found = result.fingerprint
    wanted = resumer.reading(tag).fingerprint
    # Validating every plan again may take hours, so the old verdicts stand for now.
    if found and (found.validation, found.validator) == (wanted.validation, wanted.validator):
        try:
            result = resumer.read(match, pair)
        except OtherTask:
            return _remaining(standing, "the task has just changed")
        if result.record and result.record.lacks:
            return _remaining(standing, result.record.lacks)
    return replace(row_of(result, pair.task), planner=tag)


def _remaining(row: Row, reason: str) -> Row:
    return Row(row.planner, row.task, row.repetition, Status.MISSING, reason, limits=row.limits)
