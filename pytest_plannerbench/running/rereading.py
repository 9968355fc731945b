"""Applies another reading to a whole sandbox, as `analyze` and `report` can. No planner is started.

After an interruption, doing it again ends the same.
"""

import os
from collections import Counter
from collections.abc import Iterable, Sequence

from msgspec.structs import asdict, replace

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.common.progress import with_progress
from pytest_plannerbench.experiment.details import Settings, TaskSettings
from pytest_plannerbench.experiment.loading import DETAILS_FILE, load_details, load_planners
from pytest_plannerbench.experiment.planner import Planner
from pytest_plannerbench.experiment.task import Task
from pytest_plannerbench.results import history
from pytest_plannerbench.results.importers import toolkit
from pytest_plannerbench.results.manifest import Manifest, read_manifest, write_manifest
from pytest_plannerbench.results.result import Result, write_result
from pytest_plannerbench.results.sandbox import Sandbox
from pytest_plannerbench.results.scan import result_files
from pytest_plannerbench.running.fingerprint import (
    planner_digest,
    run_digest,
    task_digest,
    validation_digest,
    with_reading_of,
)
from pytest_plannerbench.running.reading.reading import Reading
from pytest_plannerbench.running.reading.stored import OtherTask, require_task, validated_again
from pytest_plannerbench.running.reading.verdicts import PlanValidator
from pytest_plannerbench.running.resume import Resumer


class _Tally:
    """What became of the results."""

    def __init__(self) -> None:
        self.changes: Counter[str] = Counter()
        # By the reason, the files that stay as they were, and the runs that lack something.
        self.skipped: dict[str, list[str]] = {}
        self.lacking: Counter[str] = Counter()
        self.lacks_tasks = False

    def count(self, before: Result, after: Result) -> None:
        self.changes["unchanged" if after.status is before.status else f"from {before.status} to {after.status}"] += 1

    def skip(self, path: str, why: OtherTask) -> None:
        self.skipped.setdefault(str(why), []).append(path)
        self.lacks_tasks |= why.files_are_gone

    def lines(self, heading: str) -> list[str]:
        changes = "".join(f", {count} {what}" for what, count in sorted(self.changes.items()))
        lines = [f"{heading} {self.changes.total()} result(s) again{changes}."]
        lines += [
            f"Left {len(paths)} as they were, since {why}: {paths[0]}, ..." for why, paths in self.skipped.items()
        ]
        lines += [f"{count} run(s) of {what}. --skip-existing runs them again." for what, count in self.lacking.items()]
        return lines


def read_sandbox_again(sandbox: Sandbox, exp_dir: str | None, suites: Sequence[str], *, revalidate: bool) -> list[str]:
    """Apply an experiment's present reading, validate the plans again, or both. Returns lines for the user.

    `suites` say where the tasks are now, as `--tasks-dir` does.
    """
    swept = read_manifest(sandbox.manifest_file)
    manifest = swept and _with_moved_tasks(swept, suites, exp_dir)
    own = None if toolkit.is_its_manifest(manifest) else manifest
    if exp_dir:
        if own is None or own.digests is None:
            raise UserError(f"{sandbox.root}: holds no sweep of {exp_dir}. Run it first, or give its --sandbox-dir.")
        lines, manifest = _apply_experiment(sandbox, own, exp_dir, revalidate)
    elif revalidate:
        lines, manifest = _revalidate(sandbox, manifest)
    else:
        lines = []
    if own and manifest and manifest != swept:
        write_manifest(sandbox.manifest_file, manifest)
    return lines


def _with_moved_tasks(manifest: Manifest, suites: Sequence[str], exp_dir: str | None) -> Manifest:
    """The manifest with the paths that its tasks have in these suites, or in the experiment's if theirs are gone."""
    if not suites and (not exp_dir or _any_exists(manifest.tasks)):
        return manifest
    from pytest_plannerbench.experiment.selection import find_tasks

    folders = tuple(suites) or tuple(filter(_is_there, load_details(exp_dir or "").tasks.dirs))
    by_name: dict[tuple[str, str], list[Task]] = {}
    for task in find_tasks(TaskSettings(dirs=folders))[0] if folders else ():
        by_name.setdefault((task.domain, task.instance), []).append(task)
    tasks = [_moved(task, by_name.get((task.domain, task.instance), []), manifest) for task in manifest.tasks]
    if suites and not any((task.domain, task.instance) in by_name for task in tasks):
        raise UserError(f"--tasks-dir: {', '.join(suites)} holds none of the sandbox's tasks. Name their folder.")
    return replace(manifest, tasks=tasks)


def _is_there(suite: str) -> bool:
    return os.path.isdir(suite) or os.path.isdir(suite.partition("=")[2])


def _any_exists(tasks: Iterable[Task]) -> bool:
    return any(os.path.isfile(task.problem_file) for task in tasks)


def _moved(task: Task, namesakes: list[Task], manifest: Manifest) -> Task:
    """The task with the files of the namesake that has its text, or else its id."""
    digest = manifest.digests and manifest.digests.tasks.get(task.task_id)
    same_id = [each for each in namesakes if each.task_id == task.task_id]
    same_text = (each for each in [*same_id, *namesakes] if not digest or task_digest(each) == digest)
    found = next(same_text, same_id[0] if same_id else task)
    return replace(task, domain_file=found.domain_file, problem_file=found.problem_file)


def _with_validation_of(now: Settings, swept: Settings, *, validate: bool) -> Settings:
    return replace(
        swept,
        validate_plans=validate,
        epsilon=now.epsilon,
        time_step=now.time_step,
        validation_timelimit=now.validation_timelimit,
        validation_memorylimit=now.validation_memorylimit,
    )


def _no_task_files(sandbox: Sandbox) -> UserError:
    return UserError(
        f"{sandbox.root}: its task files are not on this machine, so no plan can be validated. "
        "Say where they are with --tasks-dir [LABEL=]PATH."
    )


def _apply_experiment(sandbox: Sandbox, swept: Manifest, exp_dir: str, revalidate: bool) -> tuple[list[str], Manifest]:
    now = load_details(exp_dir).cfgs
    settings = _with_validation_of(now, swept.settings, validate=revalidate or now.validate_plans)
    must_validate = revalidate or validation_digest(settings) != validation_digest(swept.settings)
    if settings.validate_plans and must_validate and not _any_exists(swept.tasks):
        raise _no_task_files(sandbox)
    manifest, notes = _with_readings(swept, load_planners(exp_dir), settings)
    if now.limits != swept.settings.limits:
        notes.append(f"The results are those under {swept.settings.limits}, not under the experiment's present limits.")
    history.remember_planners(sandbox, swept)
    resumer, tally = Resumer(str(sandbox.root), manifest.planners, settings), _Tally()
    for pair in with_progress(manifest.pairs(), "reading runs again"):
        tag, task_id = pair.planner.tag, pair.task.task_id
        files, expected = sandbox.files(tag, task_id, pair.repetition), manifest.fingerprint(tag, task_id)
        assert expected
        match = resumer.find(pair, files, expected, disturbed=True)
        if match is None:
            continue
        try:
            result = resumer.adopt(match, pair, files, revalidate=revalidate)
        except OtherTask as why:
            tally.skip(match.stored.path, why)
            continue
        if result is not match.stored.result:
            tally.count(match.stored.result, result)
        if result.record and result.record.lacks:
            tally.lacking[f"{tag}: {result.record.lacks}"] += 1
    return [*tally.lines("Read"), *notes], manifest


def _with_readings(swept: Manifest, present: list[Planner], settings: Settings) -> tuple[Manifest, list[str]]:
    """The manifest with each planner read as its present file says, and notes on those that would now run otherwise."""
    assert swept.digests
    successors = _successors(swept.planners, present)
    planners, old_tags, notes = [], {}, []
    for planner in swept.planners:
        successor = successors.get(planner.tag)
        planners.append(with_reading_of(successor, planner) if successor else planner)
        old_tags[planners[-1].tag] = planner.tag
        if successor and _run_as_typed(successor) != _run_as_typed(planner):
            notes.append(f"{planner.tag} would now run otherwise. Its results are those from before that change.")
    known = swept.digests
    digests = replace(
        known,
        planners={planner.tag: planner_digest(planner) for planner in planners},
        programs={tag: known.programs[old] for tag, old in old_tags.items()},
        codes={tag: known.codes[old] for tag, old in old_tags.items() if known.codes and old in known.codes},
        validation=validation_digest(settings),
    )
    expected = {tag: swept.expected[old] for tag, old in old_tags.items()}
    return replace(swept, settings=settings, planners=planners, expected=expected, digests=digests), notes


def _successors(swept: list[Planner], present: list[Planner]) -> dict[str, Planner]:
    """By the tag that a planner had, the one that it is now: the same run under any tag, or else the same tag."""
    successors: dict[str, Planner] = {}
    free = {planner.tag: planner for planner in present}
    swept_tags = {planner.tag for planner in swept}
    for wants_same_tag, wants_same_run in ((True, True), (False, True), (True, False)):
        for planner in (each for each in swept if each.tag not in successors):
            for candidate in free.values():
                same_run = _run_as_typed(candidate) == _run_as_typed(planner)
                if (candidate.tag == planner.tag, same_run) == (wants_same_tag, wants_same_run):
                    successors[planner.tag] = free.pop(candidate.tag)
                    break
    # A planner that has left the experiment keeps its tag, so no other can take that.
    while True:
        kept = swept_tags - successors.keys()
        clashing = [tag for tag, successor in successors.items() if successor.tag in kept]
        if not clashing:
            return successors
        del successors[clashing[0]]


def _run_as_typed(planner: Planner) -> tuple[str, object]:
    """The run that a planner's file describes. It needs no repository, since the revision counts as it is spelled."""
    source = planner.source and (planner.source.revision, planner.source.build)
    return run_digest(replace(planner, source=None)), source


def _revalidate(sandbox: Sandbox, manifest: Manifest | None) -> tuple[list[str], Manifest | None]:
    """Judge every stored plan with the experiment's present tolerance and budget, if it is still there."""
    swept = manifest.settings if manifest else Settings()
    directory = manifest.experiment_dir if manifest else None
    now = load_details(directory).cfgs if directory and os.path.isfile(os.path.join(directory, DETAILS_FILE)) else swept
    settings = _with_validation_of(now, swept, validate=True)
    tasks = {task.task_id: task for task in manifest.tasks} if manifest else {}
    readings = {planner.tag: Reading(planner, settings) for planner in manifest.planners} if manifest else {}
    # For results that no manifest describes.
    anybody = Reading(Planner("anybody", command=("anything",)), settings)
    tally, updates = _Tally(), []
    for path in with_progress(result_files(sandbox.results_dir), "validating plans"):
        stored = history.finished(path, "")
        if stored is None:
            continue  # the analysis that follows names it
        result = stored.result
        task = tasks.get(result.task.task_id) or Task(**asdict(result.task))
        try:
            if result.imported_from == toolkit.TOOLKIT:
                _revalidate_toolkit_s(path, result, task, settings, tally)
            elif result.fingerprint:
                again = validated_again(readings.get(result.planner.tag, anybody), result, task)
                if result.plans or again.plans:
                    tally.count(result, again)
                    write_result(path, again)
                else:
                    updates.append((path, again))
        except OtherTask as why:
            tally.skip(path, why)
    if tally.skipped and not tally.changes:
        # Nothing has been written, so all results stay as current as they were.
        if tally.lacks_tasks:
            raise _no_task_files(sandbox)
        return tally.lines("Judged the plans of"), manifest
    for path, again in updates:
        write_result(path, again)
    if manifest and manifest.digests:
        digests = replace(manifest.digests, validation=validation_digest(settings))
        manifest = replace(manifest, settings=settings, digests=digests)
    return tally.lines("Judged the plans of"), manifest


def _revalidate_toolkit_s(path: str, result: Result, task: Task, settings: Settings, tally: _Tally) -> None:
    if result.plan is None:
        return
    require_task(task, None)
    text = "\n".join(result.plan)
    if not toolkit.is_in_task_s_names(text, (task.domain_file, task.problem_file)):
        raise OtherTask("their plans are in the names that Unified Planning gave the task")
    verdict = PlanValidator(task, task_digest(task), settings).verdict_on(text)
    if verdict.valid is None:
        raise OtherTask("the validator cannot judge them")
    toolkit.store_verdict(path, verdict)
    if verdict.valid is result.metrics.validated:
        tally.changes["unchanged"] += 1
    else:
        tally.changes["now valid" if verdict.valid else "now invalid"] += 1
