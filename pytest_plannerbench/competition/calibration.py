"""Writes the references from what a model solution achieves."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec

from pytest_plannerbench.common.errors import UserError, suggest
from pytest_plannerbench.common.files import hashed_name, read_text, write_atomically
from pytest_plannerbench.competition.archives import archive_stem
from pytest_plannerbench.competition.definition import SUBMISSIONS_FOLDER, Case, CompetitionConfig
from pytest_plannerbench.competition.evaluation import evaluate
from pytest_plannerbench.competition.feedback import output_lines
from pytest_plannerbench.competition.findings import examine
from pytest_plannerbench.competition.readiness import require_markable, require_runnable
from pytest_plannerbench.competition.references import Reference, Table, read_table, unusable
from pytest_plannerbench.competition.submissions import Submission, read_submission

# How often the model solution runs on a case whose number it reports itself.
_RUNS_FOR_A_COUNT = 3


def calibrate(competition: CompetitionConfig, model: str, questions: Sequence[str], optimal: bool) -> Iterator[str]:
    """Run the model solution, write the references, and yield lines to print. If it fails a case, none is written."""
    cases = competition.cases_of(questions)
    submission = read_submission(_model_root(competition, model), competition.allow)
    require_runnable(competition, cases)
    require_markable(competition, cases)
    table: Table = read_table(competition) if competition.references_file.exists() else {}
    for case in cases:
        runs = _RUNS_FOR_A_COUNT if case.self_reported else 1
        measured = [_measure(competition, case, submission) for _ in range(runs)]
        old = table.setdefault(case.question, {}).get(case.name)
        new = _most_lenient(case, measured)
        still_optimal = bool(old and old.optimal and old.benchmark == new.benchmark)
        new = msgspec.structs.replace(new, optimal=case.rule == "cost" and (optimal or still_optimal))
        table[case.question][case.name] = new
        change = f" (was {_described(case, old)})" if old and old != new else ""
        yield f"{case.id}: {_described(case, new)}{change}"
        if len({reference.benchmark for reference in measured}) > 1:
            values = ", ".join(f"{reference.benchmark:.12g}" for reference in measured)
            yield (
                f"warning: {case.id}: '{case.rule}' varies between runs ({values}), so equal submissions may get "
                "different marks. Seed what is random with {seed}. The most lenient value is the benchmark."
            )
    yield from _write_references(competition, table)


def _most_lenient(case: Case, measured: list[Reference]) -> Reference:
    """The reference by which the runs earn most. A reported cost below its benchmark would earn nothing."""
    benchmarks = [reference.benchmark for reference in measured]
    benchmark = max(benchmarks) if case.rule == "expansions" else min(benchmarks)
    return Reference(benchmark, min(reference.floor for reference in measured))


def _write_references(competition: CompetitionConfig, table: Table) -> Iterator[str]:
    """Write `references.json`, keep the one that it replaces, and yield what was done."""
    file = competition.references_file
    text = json.dumps(_plain(table), indent=1, ensure_ascii=False) + "\n"
    before = read_text(file) if file.exists() else text
    if before != text:
        # Not beside the new file, where whoever withholds that one would overlook it.
        kept = competition.directory / "sandbox" / "earlier-references" / f"{hashed_name(before)[-8:]}.json"
        write_atomically(kept, before)
        yield f"the earlier references are kept in {kept}"
    write_atomically(file.resolve(), text)
    yield f"wrote {file}"


def _model_root(competition: CompetitionConfig, model: str) -> Path:
    """The model solution's folder or archive, given by its path or by a submission's name."""
    submissions = competition.directory / SUBMISSIONS_FOLDER
    for place in (Path(model), competition.directory / model, submissions / model):
        if place.is_dir() or (place.is_file() and archive_stem(place.name)):
            return place
    named = {archive_stem(entry.name) or entry.name: entry for entry in sorted(submissions.glob("[!.]*"))}
    if model in named:
        return named[model]
    mend = suggest(model, named) if named else "Give the model solution's folder."
    raise UserError(f"{model}: is neither a folder nor a submission's name. {mend}")


def _measure(competition: CompetitionConfig, case: Case, submission: Submission) -> Reference:
    """The reference that one run of the model solution gives. Raises `UserError` if it gives none."""
    measurement = evaluate(competition, case, submission)
    finding = examine(case, measurement)
    if finding.value is None:
        problem: str | None = f"{finding.status}: {finding.reason}"
    else:
        # A search expands at least the states along its plan, though the model's own count always stands.
        floor = max(min(finding.length or 0, finding.value), 0) if case.rule == "expansions" else 0
        reference = Reference(finding.value, floor)
        problem = unusable(case, reference)
        if not problem:
            return reference
    first = f"the model solution fails {case.id} ({problem}). Mend it; {competition.references_file.name} is unchanged."
    raise UserError("\n".join([first, *output_lines(measurement.output)]))


def _described(case: Case, reference: Reference) -> str:
    floor = f", floor {reference.floor:.12g}" if reference.floor else ""
    return f"{case.rule} {reference.benchmark:.12g}{floor}{', optimal' if reference.optimal else ''}"


def _plain(table: Table) -> dict[str, dict[str, dict[str, float]]]:
    """The table as `references.json` has it, with whole numbers written without a fraction."""

    def entry(reference: Reference) -> dict[str, float]:
        numbers = {"benchmark": reference.benchmark, "floor": reference.floor}
        whole = {key: int(value) if float(value).is_integer() else value for key, value in numbers.items()}
        return whole | ({"optimal": True} if reference.optimal else {})

    plain = {}
    for question, cases in table.items():
        plain[question] = {name: entry(reference) for name, reference in cases.items()}
    return plain
