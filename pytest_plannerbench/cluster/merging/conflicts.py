"""Whether sandboxes are parts of one sweep. Joining others would give a table that no experiment stands behind."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pytest_plannerbench.cluster.merging.parts import Part, is_imported
from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.common.listing import first_lines
from pytest_plannerbench.results.importers import toolkit
from pytest_plannerbench.results.manifest import Manifest
from pytest_plannerbench.results.row import Row
from pytest_plannerbench.results.scan import load
from pytest_plannerbench.results.status import Status
from pytest_plannerbench.running.fingerprint import run_digest

_MOST_SHOWN = 10
_VALIDATION = "the validation settings"
_READING = "the reading of "
_OUTCOME = "the outcome of "


class _Fact(NamedTuple):
    """Something that must be the same in every part that knows it. None depends on where a file lies."""

    subject: str
    # None if this part does not know it.
    value: object
    # Whether the value means something to a reader, as a digest does not.
    shown: bool = False


def require_agreement(parts: Sequence[Part]) -> None:
    """Raise a `UserError` that lists what the parts differ in."""
    first: dict[str, tuple[object, Part]] = {}
    conflicts: dict[str, str] = {}
    for part in parts:
        for subject, value, shown in _facts(part):
            if value is None:
                continue
            earlier, other = first.setdefault(subject, (value, part))
            if earlier != value and other is not part and subject not in conflicts:
                values = f": {earlier}, against {value}" if shown else ""
                conflicts[subject] = f"{other.sandbox.root} and {part.sandbox.root} differ in {subject}{values}"
    if conflicts:
        raise UserError(_message(conflicts))


def _message(conflicts: dict[str, str]) -> str:
    causes = [subject for subject in conflicts if not subject.startswith(_OUTCOME)]
    if causes and all(subject == _VALIDATION or subject.startswith(_READING) for subject in causes):
        shown = causes
        mend = (
            "Their runs are alike, and were only read differently. Run `plannerbench analyze --exp-dir EXPERIMENT "
            "--sandbox-dir SANDBOX` on each of them first, which starts no planner, and merge again."
        )
    else:
        # The digest of a planner's reading covers its whole file, so it differs whenever its run does.
        shown = [subject for subject in conflicts if not subject.startswith(_READING)]
        mend = "Run the parts from one experiment. Where two outcomes differ, remove the result that should not count."
    lines = first_lines([conflicts[subject] for subject in shown], _MOST_SHOWN)
    return "\n  ".join(["the sandboxes conflict, so nothing was merged:", *lines]) + f"\n{mend}"


def _facts(part: Part) -> Iterator[_Fact]:
    if part.contents.manifest:
        yield from _facts_of_manifest(part.contents.manifest)
    for row in part.stored_rows():
        yield _Fact(f"the origin of {part.relative_path(row)}", "imported" if is_imported(row) else "run", shown=True)
        if is_imported(row):
            # Its limits and its planner are those of another tool's experiment.
            yield _outcome(f"the imported {part.relative_path(row)}", row)
        else:
            yield from _facts_of_run(row)


def _facts_of_manifest(manifest: Manifest) -> Iterator[_Fact]:
    yield _harness("what wrote tasks.json", toolkit.is_its_manifest(manifest))
    digests = manifest.digests
    if digests is None:
        return
    yield _Fact("the repetitions", manifest.settings.repetitions, shown=True)
    yield _Fact("the limits", str(manifest.settings.limits), shown=True)
    yield _Fact(_VALIDATION, digests.validation)
    for planner in manifest.planners:
        tag = planner.tag
        code = digests.codes.get(tag) if digests.codes else None
        yield from _facts_of_planner(tag, run_digest(planner), digests.planners[tag], digests.programs[tag], code)
    for task_id, digest in digests.tasks.items():
        yield _Fact(f"the PDDL of {task_id}", digest)


def _facts_of_planner(tag: str, run: str | None, whole: str, program: str | None, code: str | None) -> list[_Fact]:
    return [
        _Fact(f"the configuration of {tag}", run),
        _Fact(f"{_READING}{tag}", whole),
        _Fact(f"the build of {tag}", program),
        _Fact(f"the modules and libraries of {tag}", code),
    ]


def _facts_of_run(row: Row) -> Iterator[_Fact]:
    assert row.result_file
    yield _harness("what wrote the results", toolkit.is_its_row(row))
    if row.limits:
        yield _Fact("the limits", str(row.limits), shown=True)
    known = row.fingerprint
    if known is None:
        result = load(row.result_file)
        yield _Fact(f"the configuration of {row.planner}", result and (result.planner.engine, result.planner.params))
    elif not row.disturbed:
        yield _Fact(_VALIDATION, known.validation)
        yield from _facts_of_planner(row.planner, known.run, known.planner, known.program, known.code)
        yield _Fact(f"the PDDL of {row.task.task_id}", known.task)
    if row.status is not Status.KILLED and not row.disturbed:
        yield _outcome(row.name, row)


def _outcome(name: str, row: Row) -> _Fact:
    cost = "" if row.cost is None else f" at cost {row.cost}"
    return _Fact(f"{_OUTCOME}{name}", f"{row.status}{cost}", shown=True)


def _harness(subject: str, is_toolkit: bool) -> _Fact:
    return _Fact(subject, toolkit.TOOLKIT if is_toolkit else "pytest-plannerbench", shown=True)
