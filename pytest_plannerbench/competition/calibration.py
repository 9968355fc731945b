"""Writes the references from what a model solution achieves."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec

from pytest_plannerbench.common.errors import UserError, suggest
from pytest_plannerbench.common.files import hashed_name, read_text, write_atomically
from pytest_plannerbench.competition.contest import SUBMISSIONS_FOLDER, Case, CompetitionConfig
from pytest_plannerbench.competition.evaluation import evaluate
from pytest_plannerbench.competition.feedback import output_lines
from pytest_plannerbench.competition.findings import examine
from pytest_plannerbench.competition.overlay import Submission, read_submission
from pytest_plannerbench.competition.readiness import require_markable, require_runnable
from pytest_plannerbench.competition.references import Reference, Table, read_table, unusable


def calibrate(contest: CompetitionConfig, model: str, questions: Sequence[str], optimal: bool) -> Iterator[str]:
    """Yields lines to print. Nothing is written unless the model solution earns full marks on every case."""
    cases, file = contest.cases_of(questions), contest.references_file
    submission = read_submission(_model_folder(contest, model), contest.allow)
    require_runnable(contest, cases)
    require_markable(contest, cases)
    table: Table = read_table(contest) if file.exists() else {}
    for case in cases:
        old = table.setdefault(case.question, {}).get(case.name)
        new = _measure(contest, case, submission)
        still_optimal = bool(old and old.optimal and old.benchmark == new.benchmark)
        new = msgspec.structs.replace(new, optimal=case.rule == "cost" and (optimal or still_optimal))
        table[case.question][case.name] = new
        yield f"{case.id}: {_described(case, new)}" + (f" (was {_described(case, old)})" if old and old != new else "")
    text = json.dumps(_plain(table), indent=1, ensure_ascii=False) + "\n"
    if file.exists() and (before := read_text(file)) != text:
        # Not beside the new file, where whoever withholds that one would overlook it.
        kept = contest.directory / "sandbox" / "earlier-references" / f"{hashed_name(before)[-8:]}.json"
        write_atomically(kept, before)
        yield f"the earlier references are kept in {kept}"
    write_atomically(file.resolve(), text)
    yield f"wrote {file}"


def _model_folder(contest: CompetitionConfig, model: str) -> Path:
    places = [Path(model), contest.directory / model, contest.directory / SUBMISSIONS_FOLDER / model]
    if folder := next((place for place in places if place.is_dir()), None):
        return folder
    names = [folder.name for folder in (contest.directory / SUBMISSIONS_FOLDER).glob("[!.]*/")]
    mend = suggest(model, names) if names else "Give the model solution's folder."
    raise UserError(f"{model}: is neither a folder nor a submission's name. {mend}")


def _measure(contest: CompetitionConfig, case: Case, submission: Submission) -> Reference:
    measurement = evaluate(contest, case, submission)
    finding = examine(case, measurement)
    if finding.value is None:
        problem: str | None = f"{finding.status}: {finding.reason}"
    else:
        # A search expands at least the states along its plan, though the model's own count always stands.
        floor = max(min(finding.length or 0, finding.value), 0) if case.rule == "expansions" else 0
        reference = Reference(finding.value, floor)
        if not (problem := unusable(case, reference)):
            return reference
    first = f"the model solution fails {case.id} ({problem}). Mend it; {contest.references_file.name} is unchanged."
    raise UserError("\n".join([first, *output_lines(measurement.output)]))


def _described(case: Case, reference: Reference) -> str:
    floor = f", floor {reference.floor:.12g}" if reference.floor else ""
    return f"{case.rule} {reference.benchmark:.12g}{floor}{', optimal' if reference.optimal else ''}"


def _plain(table: Table) -> dict[str, dict[str, dict[str, float]]]:
    def entry(reference: Reference) -> dict[str, float]:
        numbers = {"benchmark": reference.benchmark, "floor": reference.floor}
        whole = {key: int(value) if float(value).is_integer() else value for key, value in numbers.items()}
        return whole | ({"optimal": True} if reference.optimal else {})

    return {question: {name: entry(each) for name, each in cases.items()} for question, cases in table.items()}
