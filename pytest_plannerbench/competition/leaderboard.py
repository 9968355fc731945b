"""From the stored measurements to the leaderboard, the table of marks and the feedback files."""

import os
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from pytest_plannerbench.common.files import safe_name, write_atomically, writing
from pytest_plannerbench.common.plain_text import printable
from pytest_plannerbench.common.tables import Cell, Table, as_text, csv_text, number
from pytest_plannerbench.competition.definition import CompetitionConfig
from pytest_plannerbench.competition.feedback import feedback
from pytest_plannerbench.competition.marking import Mark, mark, row_of
from pytest_plannerbench.competition.references import Reference
from pytest_plannerbench.competition.store import Store
from pytest_plannerbench.competition.summary import Marks, doubts, mark_notes, submission_notes
from pytest_plannerbench.results.status import Status

# The leaderboard's rows, best first, by the submission's name.
_Ranking = dict[str, dict[str, float | None]]
_LONGEST_FILE_STEM = 200
_MARKING_AGAIN = "After a change of references or weights, add --skip-existing to mark again without running again."


class Published(NamedTuple):
    """The organiser's summary."""

    text: str
    # Whether the organiser has something to mend before the marks can stand.
    doubtful: bool


def publish(store: Store, references: Mapping[str, Reference]) -> Published:
    """Mark every current measurement, and write the leaderboard, the marks and the feedback."""
    competition = store.competition
    marks = _mark_all(store, references)
    ranking = _ranked(competition, marks)
    header = ["submission", *row_of([], competition.questions)]
    records = [[name, *row.values()] for name, row in ranking.items()]
    write_atomically(store.sandbox / "leaderboard.csv", csv_text([header, *records]))
    write_atomically(store.sandbox / "marks.csv", csv_text(_mark_records(marks)))
    _write_feedback(store, marks)
    to_mend = list(doubts(competition, marks))
    notes = [*submission_notes(store, marks), *mark_notes(competition, marks), *to_mend]
    place = os.path.relpath(store.sandbox)
    files = f"leaderboard: {place}/leaderboard.csv\nfeedback:    {place}/feedback/"
    parts = [_table(header, ranking), "\n".join(map(printable, notes)), files, _MARKING_AGAIN]
    return Published("\n\n".join(part for part in parts if part), bool(to_mend))


def _mark_all(store: Store, references: Mapping[str, Reference]) -> Marks:
    marks: dict[str, list[Mark]] = {name: [] for name in store.roots}
    # Case by case, since the validator keeps one task at a time.
    for case in store.competition.cases:
        for name in marks:
            measurement = store.current(name, case)
            if measurement:
                marks[name].append(mark(case, measurement, references[case.id]))
    return marks


def _ranked(competition: CompetitionConfig, marks: Marks) -> _Ranking:
    def rank(name: str) -> tuple[float, int, str]:
        # Only time that earned something breaks a tie: a submission that failed quickly has won nothing.
        earning = sum(each.measurement.runtime for each in marks[name] if each.points)
        return -row_of(marks[name], competition.questions)["total"], earning, name

    return {name: _row(competition, marks[name]) for name in sorted(marks, key=rank) if marks[name]}


def _row(competition: CompetitionConfig, own: Sequence[Mark]) -> dict[str, float | None]:
    """One submission's row. A question with a case that was not run or not judged has no score, not a low one."""
    settled = {each.case for each in own if each.finding.status != Status.UNVERIFIED}
    blanks = {f"score_{case.question}": None for case in competition.cases if case not in settled}
    return {**row_of(own, competition.questions), **blanks}


def _mark_records(marks: Marks) -> Iterator[Sequence[object]]:
    """The header and the rows of `marks.csv`."""
    yield (
        *("submission", "question", "case", "hidden", "status", "rule", "value", "basis"),
        *("benchmark", "weight", "points", "runtime", "reason"),
    )
    for name, own in marks.items():
        for each in own:
            case = each.case
            finding = each.finding
            yield (
                *(name, case.question, case.name, case.hidden, finding.status, case.rule, finding.value, each.basis),
                *(each.reference.benchmark, case.weight, round(each.points, 6), each.measurement.runtime),
                finding.reason,
            )


def _write_feedback(store: Store, marks: Marks) -> None:
    """Write a file for each submission with marks, and remove the others."""
    folder = store.sandbox / "feedback"
    current = {folder / _feedback_file(name): name for name, own in marks.items() if own}
    for file, name in current.items():
        submission = store.submission(name)
        write_atomically(file, feedback(name, marks[name], submission.ignored, submission.notes))
    # An earlier file may show marks that no longer hold, or a case that is hidden by now.
    with writing(str(folder)):
        for file in set(folder.glob("*.txt")) - current.keys():
            file.unlink(missing_ok=True)


def _feedback_file(name: str) -> str:
    """The file's name. The submission's own will do, unless it leaves no room for the suffix."""
    stem = name if len(os.fsencode(name)) < _LONGEST_FILE_STEM else safe_name(name)
    return f"{stem}.txt"


def _table(header: list[str], ranking: _Ranking) -> str:
    rows = []
    for name, row in ranking.items():
        cells = [number(value, decimals=0 if column == "runtime" else 3) for column, value in row.items()]
        rows.append([Cell(name), *cells])
    return as_text(Table("", header, rows))
