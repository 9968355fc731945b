"""What a session will do to the results that its sandbox holds, worked out before it begins."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from pytest_plannerbench.common.listing import first_few
from pytest_plannerbench.experiment.details import Settings
from pytest_plannerbench.experiment.pair import Pair
from pytest_plannerbench.results import history
from pytest_plannerbench.results.manifest import Manifest
from pytest_plannerbench.results.result import Fingerprint, Result, described
from pytest_plannerbench.results.sandbox import Sandbox
from pytest_plannerbench.running.program_stamp import ProgramStamp
from pytest_plannerbench.running.reading.output import may_be_cut
from pytest_plannerbench.running.resume import Resumer
from pytest_plannerbench.running.task_guard import change_of


class Outlook(NamedTuple):
    # Lines for the user.
    lines: list[str]
    # The pairs whose result is stale, and for which a stored run can stand without starting a planner.
    recoverable: list[Pair]
    # The tags of the planners that have a result which would be replayed.
    replayed: set[str]


def outlook(
    sandbox: Sandbox, pairs: Iterable[Pair], resumer: Resumer, expected: Callable[[Pair], Fingerprint], *, resumes: bool
) -> Outlook:
    """Look at the result that stands in each pair's place. `resumes` says whether the session spares any run."""
    superseded: Counter[tuple[str, str]] = Counter()
    found = Outlook([], [], set())
    counts: Counter[str] = Counter()
    for pair in pairs:
        tag = pair.planner.tag
        files = sandbox.files(tag, pair.task.task_id, pair.repetition)
        standing = history.finished(files.result, files.log)
        if standing is None:
            continue
        fingerprint = expected(pair)
        changes = fingerprint.differences(standing.result.fingerprint)
        if resumes and _may_lack_output(standing, fingerprint):
            counts["may run again, since their logs are cut or gone and a pattern is new"] += 1
        if resumes and not changes and _had_other_cores(standing.result, resumer.reading(tag).settings):
            counts["were not pinned as cfgs.cores now says, and are kept all the same"] += 1
        if not changes and not standing.result.run.disturbed:
            found.replayed.add(tag)
            continue
        match = resumer.find(pair, files, fingerprint)
        if match and changes:
            found.recoverable.append(pair)
        if match and match.stored.path == files.result and (resumes or "limits" not in changes):
            found.replayed.add(tag)
            counts["are kept across the change of limits" if "limits" in changes else "are read again"] += resumes
        elif match and resumes:
            found.replayed.add(tag)
            counts["give way to stored runs of the present configuration"] += 1
        elif changes:
            superseded[tag, _why(changes, standing.result, pair, fingerprint)] += 1
        elif resumes and not change_of(pair.task, files.root):
            counts["are of disturbed runs, which run again"] += 1
    found.lines.extend(
        f"warning: {tag}: a change of {why} supersedes {count} result(s). Each moves to history/ when its pair runs."
        for (tag, why), count in superseded.items()
    )
    found.lines.extend(f"note: {count} stored result(s) {what}" for what, count in counts.items() if count)
    return found


def _had_other_cores(result: Result, settings: Settings) -> bool:
    return len(result.run.cpus) != (settings.cores or 0)


def _may_lack_output(standing: history.Stored, expected: Fingerprint) -> bool:
    found, record = standing.result.fingerprint, standing.result.record
    if record and record.lacks:
        return True
    if found is None or found.planner == expected.planner or found.statistics == expected.statistics:
        return False
    return not os.path.exists(standing.log) or may_be_cut(os.path.getsize(standing.log))


def copies(
    sandbox: Sandbox, pairs: Iterable[Pair], resumer: Resumer, expected: Callable[[Pair], Fingerprint]
) -> list[str]:
    """For `--reuse-from`, a note on each planner that has runs to make: how many of them other sandboxes hold."""
    wanted: Counter[str] = Counter()
    found: Counter[str] = Counter()
    for pair in pairs:
        match = resumer.find(pair, sandbox.files(pair.planner.tag, pair.task.task_id, pair.repetition), expected(pair))
        is_own = match is not None and match.stored.path.startswith(f"{sandbox.root}{os.sep}")
        wanted[pair.planner.tag] += not is_own
        found[pair.planner.tag] += match is not None and not is_own
    return [
        f"note: --reuse-from has {found[tag]} of the {count} run(s) that {tag} lacks"
        for tag, count in wanted.items()
        if count
    ]


def _why(changes: list[str], standing: Result, pair: Pair, expected: Fingerprint) -> str:
    """The changes that make it another run. One of the reading alone is not among them."""
    same_arguments = standing.fingerprint is not None and standing.fingerprint.run == expected.run
    of_the_run = [part for part in changes if part != "validation" and not (part == "planner" and same_arguments)]
    text = described(of_the_run or changes)
    commit, source = standing.planner.commit, pair.planner.source
    if commit and source and commit != source.commit:
        text += f" (from commit {commit[:12]})"
    return f"{text} (from {standing.limits})" if "limits" in changes else text


def other_experiment(sandbox: Sandbox, before: Manifest | None, today: Manifest) -> list[str]:
    """A warning if the sandbox was last used by an experiment of another name."""
    if before is None or not before.name or before.name == today.name:
        return []
    return [
        f"warning: {sandbox.root} holds another experiment, '{before.name}'. Its results are kept, "
        "and leave the reports until it is run with --skip-existing."
    ]


def hidden_programs(programs: Mapping[str, ProgramStamp | None], tags: set[str]) -> list[str]:
    """One note for those of these planners whose real program cannot be seen."""
    hidden = [
        f"{tag} ({stamp.hidden_by})" for tag, stamp in programs.items() if tag in tags and stamp and stamp.hidden_by
    ]
    if not hidden:
        return []
    return [
        f"note: the real program of {first_few(hidden, 5)} cannot be seen, so stored results are replayed even "
        'if it has changed. List its files under "fingerprint-files".'
    ]
