"""Runs a submission on one case, and reports what came back. It neither marks nor opens the references."""

import os
import shutil
import tempfile
from pathlib import Path

from msgspec.structs import replace

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.common.files import MB, read_text, write_atomically
from pytest_plannerbench.competition.definition import Case, CompetitionConfig
from pytest_plannerbench.competition.launch import launcher, placed_planner, submitted_program
from pytest_plannerbench.competition.measurement import EMPTY, FINISHED, REFUSED, Measurement, with_run
from pytest_plannerbench.competition.overlay import clash, copy_files, harness_entries
from pytest_plannerbench.competition.submissions import Submission
from pytest_plannerbench.experiment.discovery import track_of
from pytest_plannerbench.experiment.pair import Pair
from pytest_plannerbench.experiment.task import Task
from pytest_plannerbench.results.judging import claim_of, record_of
from pytest_plannerbench.results.record import Cause
from pytest_plannerbench.results.result import Result
from pytest_plannerbench.results.sandbox import Sandbox
from pytest_plannerbench.results.status import Status
from pytest_plannerbench.running.program_stamp import NO_STAMP
from pytest_plannerbench.running.solve import Solver
from pytest_plannerbench.running.supervisor.leftovers import remove_tree

MAX_PLAN_CHARACTERS = 16 * MB
_OUTPUT_CHARACTERS = 2000


class Killed(UserError):
    """The run was stopped from outside, which says nothing about the submission."""


def evaluate(
    competition: CompetitionConfig,
    case: Case,
    submission: Submission,
    *,
    log: Path | None = None,
    keep: Path | None = None,
) -> Measurement:
    """Run the submission on the case. Its output is written to `log`, and the run's folders are moved to `keep`."""
    refusal = submission.refusal or clash(harness_entries(competition), submission.files)
    if refusal:
        return Measurement(REFUSED, refusal)
    if not submission.files:
        # The harness alone is not run: it may hold a working solver where the submission's should be.
        return Measurement(EMPTY, f"it has none of the allowed files ({', '.join(competition.allow)})")
    try:
        # Not in the sandbox, which usually lies next to the references.
        scratch = Path(tempfile.mkdtemp(prefix="plannerbench-")).resolve()
        try:
            measurement = _run(competition, case, submission, scratch, log, bool(keep))
            if keep:
                remove_tree(str(keep))
                keep.parent.mkdir(parents=True, exist_ok=True)
                shutil.move(scratch, keep)
            return measurement
        finally:
            remove_tree(str(scratch))
    except OSError as error:
        raise UserError(f"cannot copy the files of a run: {error}. Check the permissions and free space.") from error


def _run(
    competition: CompetitionConfig, case: Case, submission: Submission, scratch: Path, log: Path | None, keep: bool
) -> Measurement:
    """Lay out the files of a run in `scratch`, and run it there."""
    harness = scratch / "harness"
    sandbox = Sandbox(scratch / "supervisor")
    copy_files(harness_entries(competition) | submission.files, harness)
    paths = _copy_task(case, scratch / "task")
    for number, (name, source) in enumerate(case.files.items()):
        copy_files({source.name: source}, scratch / "task" / str(number))
        paths[name] = str(scratch / "task" / str(number) / source.name)
    placed = placed_planner(case, harness, paths)
    program = submitted_program(competition, placed)
    if program:
        if not (harness / program).is_file():
            return Measurement(EMPTY, f"it has no {program}")
        (harness / program).chmod(0o755)  # archives lose this
    # The supervisor has copies of its own, so that a submission is free to change those that it is given.
    own = _copy_task(case, sandbox.root)
    track = track_of(own["domain"]) if case.task else "classical"
    task = Task("case", "", "", "case", track, None, own["domain"], own["problem"])
    pair = Pair(launcher(competition, case, placed, sandbox.root), task)
    files = sandbox.files(pair.planner.tag, task.task_id)
    unjudged = replace(case.settings, validate_plans=False)
    result = Solver(pair.planner, unjudged, NO_STAMP).solve(pair, files, keep_run_dir=keep, scratch=str(scratch))
    if result.status is Status.KILLED:
        raise Killed(f"the run was stopped from outside ({result.reason}). Nothing is marked; run it again.")
    output = Path(files.log).read_bytes()
    if log:
        write_atomically(log, output)
    end = output[-2 * _OUTPUT_CHARACTERS :].decode(errors="replace")
    return measurement_of(case, result, end, scratch)


def _copy_task(case: Case, folder: Path) -> dict[str, str]:
    """Copy the case's domain and problem, and return their paths. Empty files stand in for a case without PDDL."""
    folder.mkdir()
    copies = {name: str(folder / f"{name}.pddl") for name in ("domain", "problem")}
    sources = (case.task.domain_file, case.task.problem_file) if case.task else (os.devnull, os.devnull)
    for source, copy in zip(sources, copies.values(), strict=True):
        # In UTF-8 and with plain line ends, however the organiser saved it.
        Path(copy).write_text(read_text(source), encoding="utf-8")
    return copies


def measurement_of(case: Case, result: Result, output: str, scratch: Path) -> Measurement:
    """A run's result as a measurement, whose texts do not name the temporary folder."""

    def tidy(text: str) -> str:
        return text.replace(f"{scratch}/harness/", "").replace(f"{scratch}/", "")

    status, reason = _ending(result)
    measurement = Measurement(
        status=status,
        reason=tidy(reason),
        runtime=round(1000 * (result.timings.total_seconds or 0)),
        reported=result.stats,
        output=tidy(output)[-_OUTPUT_CHARACTERS:],
    )
    if not case.task:
        return measurement
    record = record_of(result)
    if sum(len(plan.text) for plan in record.plans) > MAX_PLAN_CHARACTERS:
        reason = f"its plans are larger than {MAX_PLAN_CHARACTERS // MB} MB in all"
        return replace(measurement, status=Status.INVALID.value, reason=reason)
    return with_run(measurement, record, claim_of(result))


def _ending(result: Result) -> tuple[str, str]:
    """How the run ended, in words for a competitor."""
    claim = claim_of(result)
    run = result.run
    if claim.status is Status.SOLVED or claim.cause is Cause.CLEAN_EXIT:
        return FINISHED, ""
    if claim.cause is Cause.CRASH:
        return Status.ERROR.value, f"it crashed with {run.signal or f'exit code {run.exit_code}'}"
    return claim.status.value, claim.reason.replace("the planner", "it", 1)
