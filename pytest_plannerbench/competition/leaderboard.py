"""From the stored measurements to the leaderboard, the table of marks and the feedback files."""

import csv
import io
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from pytest_plannerbench.common.files import safe_name, write_atomically, writing
from pytest_plannerbench.common.plain_text import csv_cell
from pytest_plannerbench.competition.contest import CompetitionConfig
from pytest_plannerbench.competition.feedback import feedback
from pytest_plannerbench.competition.findings import UNREPORTED
from pytest_plannerbench.competition.marking import Mark, mark, row_of
from pytest_plannerbench.competition.measurement import EMPTY
from pytest_plannerbench.competition.references import Reference
from pytest_plannerbench.competition.store import Store
from pytest_plannerbench.results.status import Status

Marks = Mapping[str, Sequence[Mark]]
Row = dict[str, str | float | None]
_MAX_NAMED = 5
_LONGEST_FILE_STEM = 200
_MARKING_AGAIN = "After a change of references or weights, add --skip-existing to mark again without running again."


class Published(NamedTuple):
    text: str
    # Whether the organiser has something to mend before the marks can stand.
    doubtful: bool


def publish(store: Store, references: Mapping[str, Reference]) -> Published:
    contest = store.contest
    marks: dict[str, list[Mark]] = {name: [] for name in store.folders}
    # Case by case, since the validator keeps one task at a time.
    for case in contest.cases:
        for name in marks:
            if measurement := store.current(name, case):
                marks[name].append(mark(case, measurement, references[case.id]))
    rows = _ranked(contest, marks)
    header = ["submission", *row_of([], contest.questions)]
    write_atomically(store.sandbox / "leaderboard.csv", _csv([header, *(row.values() for row in rows)]))
    write_atomically(store.sandbox / "marks.csv", _csv(_mark_records(marks)))
    _write_feedback(store, marks)
    doubts = list(_doubts(contest, marks))
    place = os.path.relpath(store.sandbox)
    files = f"leaderboard: {place}/leaderboard.csv\nfeedback:    {place}/feedback/"
    parts = [_table(header, rows), "\n".join([*_notes(contest, marks), *doubts]), files, _MARKING_AGAIN]
    return Published("\n\n".join(filter(None, parts)), bool(doubts))


def _ranked(contest: CompetitionConfig, marks: Marks) -> list[Row]:
    def rank(name: str) -> tuple[float, int, str]:
        # Only time that earned something breaks a tie: a submission that failed quickly has won nothing.
        earning = sum(each.measurement.runtime for each in marks[name] if each.points)
        return -row_of(marks[name], contest.questions)["total"], earning, name

    return [_row(contest, name, marks[name]) for name in sorted(marks, key=rank) if marks[name]]


def _row(contest: CompetitionConfig, name: str, own: Sequence[Mark]) -> Row:
    """A question with a case that was not run, or that could not be judged, has no score rather than a low one."""
    settled = {each.case for each in own if each.finding.status != Status.UNVERIFIED}
    blanks = {f"score_{case.question}": None for case in contest.cases if case not in settled}
    return {"submission": name, **row_of(own, contest.questions), **blanks}


def _mark_records(marks: Marks) -> Iterator[Iterable[object]]:
    yield (
        *("submission", "question", "case", "hidden", "status", "rule", "value", "basis"),
        *("benchmark", "weight", "points", "runtime", "reason"),
    )
    for name, own in marks.items():
        for each in own:
            case, finding = each.case, each.finding
            yield (
                *(name, case.question, case.name, case.hidden, finding.status, case.rule, finding.value, each.basis),
                *(each.reference.benchmark, case.weight, round(each.points, 6), each.measurement.runtime),
                finding.reason,
            )


def _csv(records: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows([csv_cell(c) if isinstance(c, str) else c for c in record] for record in records)
    return text.getvalue()


def _write_feedback(store: Store, marks: Marks) -> None:
    folder = store.sandbox / "feedback"
    current = {folder / _feedback_file(name): name for name, own in marks.items() if own}
    for file, name in current.items():
        write_atomically(file, feedback(name, marks[name], store.submission(name).ignored))
    # An earlier file may show marks that no longer hold, or a case that is hidden by now.
    with writing(str(folder)):
        for file in set(folder.glob("*.txt")) - current.keys():
            file.unlink(missing_ok=True)


def _feedback_file(name: str) -> str:
    """The name is a folder's, so it will do for a file too, unless it leaves no room for the suffix."""
    return f"{name if len(os.fsencode(name)) < _LONGEST_FILE_STEM else safe_name(name)}.txt"


def _table(header: Sequence[str], rows: Sequence[Row]) -> str:
    from tabulate import tabulate

    cells = [list(row.values()) for row in rows]
    return tabulate(cells, header, floatfmt=".3f", missingval="-", disable_numparse=[0] if cells else True)


def _notes(contest: CompetitionConfig, marks: Marks) -> Iterator[str]:
    if unchecked := dict.fromkeys(f"score_{case.question}" for case in contest.cases if case.self_reported):
        yield f"self-reported: the numbers behind {', '.join(unchecked)} are what the submissions printed"
    if short := [name for name, own in marks.items() if len(own) < len(contest.cases)]:
        missing = sum(len(contest.cases) - len(marks[name]) for name in short)
        yield (
            f"incomplete: {missing} run(s) of {_some(short)} are MISSING, so the totals are provisional. "
            "Run everything with --skip-existing."
        )
    if {each.finding.status for own in marks.values() for each in own} == {EMPTY}:
        yield f"warning: no submission has a file to run ({', '.join(contest.allow)}). Check `allow` and the folders."
    ran = [each for own in marks.values() for each in own if each.measurement.runtime]
    fine = {each.case for each in ran if each.finding.status not in (Status.ERROR, UNREPORTED)}
    hopeless = [case.id for case in contest.cases if case not in fine and sum(each.case is case for each in ran) > 1]
    if hopeless:
        yield f"warning: no submission gave an answer to {_some(hopeless)}. Check the harness and the patterns."


def _doubts(contest: CompetitionConfig, marks: Marks) -> Iterator[str]:
    for name, own in marks.items():
        for each in own:
            if each.refutes_reference:
                yield (
                    f"contradiction: the reference of {each.case.id} is wrong. {contest.references_file.name} has "
                    f"{each.reference.benchmark:.12g} as optimal, but {name} has a valid plan of cost "
                    f"{each.finding.value:.12g}."
                )
            if each.finding.status == Status.UNVERIFIED:
                yield f"unverified: the plan of {name} for {each.case.id} has no marks yet: {each.finding.reason}"


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:_MAX_NAMED]) + (f" and {len(names) - _MAX_NAMED} more" if len(names) > _MAX_NAMED else "")
