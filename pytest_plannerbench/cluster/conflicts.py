"""Whether sandboxes are parts of one sweep. Joining others would give a table that no experiment stands behind."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.results.importers.toolkit import TOOLKIT
from pytest_plannerbench.results.rows import Row, SandboxContents
from pytest_plannerbench.results.sandbox import Sandbox
from pytest_plannerbench.results.scan import load
from pytest_plannerbench.results.status import Status

_MOST_SHOWN = 10


class Part(NamedTuple):
    sandbox: Sandbox
    sweep: SandboxContents


class _Fact(NamedTuple):
    subject: str
    value: object
    # Whether the value means something to a reader, as a digest does not.
    shown: bool = False


def require_agreement(parts: Sequence[Part]) -> None:
    first: dict[str, tuple[object, Part]] = {}
    conflicts: dict[str, str] = {}
    for part in parts:
        for subject, value, shown in _facts(part):
            earlier, other = first.setdefault(subject, (value, part))
            if earlier != value and other is not part:
                values = f": {earlier}, against {value}" if shown else ""
                conflicts.setdefault(
                    subject, f"{other.sandbox.root} and {part.sandbox.root} differ in {subject}{values}"
                )
    if conflicts:
        lines = list(conflicts.values())
        more = [f"and {len(lines) - _MOST_SHOWN} more"] if len(lines) > _MOST_SHOWN else []
        raise UserError(
            "the sandboxes conflict, so nothing was merged:\n  "
            + "\n  ".join(lines[:_MOST_SHOWN] + more)
            + "\nRun the parts from one experiment. Where two outcomes differ, remove the result that should not count."
        )


def _facts(part: Part) -> Iterator[_Fact]:
    """All that must be the same wherever it is known. None of it depends on where a file lies."""
    manifest = part.sweep.manifest
    if manifest:
        yield _harness("what wrote tasks.json", older=manifest.format_version is None)
    if manifest and (digests := manifest.digests):
        yield _Fact("the repetitions", manifest.settings.repetitions, shown=True)
        yield _Fact("the limits", str(manifest.settings.limits), shown=True)
        yield _Fact("the validation settings", digests.validation)
        yield from (_Fact(f"the configuration of {tag}", digest) for tag, digest in digests.planners.items())
        yield from (_Fact(f"the build of {tag}", digest) for tag, digest in digests.programs.items() if digest)
        yield from (_Fact(f"the PDDL of {task_id}", digest) for task_id, digest in digests.tasks.items())
    for row in part.sweep.rows:
        if row.result_file:
            yield from _facts_of_run(row, row.result_file)


def _facts_of_run(row: Row, file: str) -> Iterator[_Fact]:
    yield _harness("what wrote the results", row.imported_from == TOOLKIT)
    if row.limits:
        yield _Fact("the limits", str(row.limits), shown=True)
    if known := row.fingerprint:
        yield _Fact("the validation settings", known.validation)
        yield _Fact(f"the configuration of {row.planner}", known.planner)
        yield _Fact(f"the build of {row.planner}", known.program)
        yield _Fact(f"the PDDL of {row.task.task_id}", known.task)
    elif result := load(file):
        yield _Fact(f"the configuration of {row.planner}", (result.planner.engine, result.planner.params))
    if row.status is not Status.KILLED:
        cost = "" if row.cost is None else f" at cost {row.cost}"
        yield _Fact(f"the outcome of {row.name}", f"{row.status}{cost}", shown=True)


def _harness(subject: str, older: bool) -> _Fact:
    return _Fact(subject, "pyPMTEvalToolkit" if older else "pytest-plannerbench", shown=True)
