"""The counts of a modelling experiment, by author and domain."""

import csv
import io
import json
from collections.abc import Sequence
from dataclasses import asdict, astuple, dataclass, fields

from pytest_plannerbench.common.files import write_atomically
from pytest_plannerbench.common.plain_text import csv_cell
from pytest_plannerbench.equivalence.comparison import Verdict
from pytest_plannerbench.modelling.answers import Answer
from pytest_plannerbench.modelling.verdict_files import FORMAT_VERSION, read_verdict
from pytest_plannerbench.results.sandbox import Sandbox


@dataclass
class _Counts:
    attempted: int = 0
    parseable: int = 0
    solvable: int = 0
    equivalent: int = 0
    unknown: int = 0
    # Rows without a verdict yet. They are not among the attempted.
    missing: int = 0

    def add(self, verdict: Verdict | None) -> None:
        if verdict is None:
            self.missing += 1
            return
        self.attempted += 1
        self.parseable += verdict.parseable
        self.solvable += verdict.solvable is True
        self.equivalent += verdict.equivalent is True
        self.unknown += verdict.equivalent is None


_HEADER = ["author", "domain", *(field.name for field in fields(_Counts))]


def write_analysis(sandbox: Sandbox, answers: Sequence[Answer]) -> str:
    """Writes `summary.json` and `summary.csv`, and returns the table."""
    from tabulate import tabulate

    totals: dict[str, _Counts] = {}
    by_domain: dict[str, dict[str, _Counts]] = {}
    for answer in sorted(answers, key=lambda answer: (answer.author, answer.domain.path.stem)):
        verdict = read_verdict(sandbox, answer)
        totals.setdefault(answer.author, _Counts()).add(verdict)
        by_domain.setdefault(answer.author, {}).setdefault(answer.domain.path.stem, _Counts()).add(verdict)
    authors = {
        author: asdict(total) | {"per-domain": {name: asdict(counts) for name, counts in by_domain[author].items()}}
        for author, total in totals.items()
    }
    summary = {"format-version": FORMAT_VERSION, "authors": authors}
    write_atomically(sandbox.analysis_dir / "summary.json", json.dumps(summary, indent=1) + "\n")
    rows = []
    for author, total in totals.items():
        rows += [[author, name, *astuple(counts)] for name, counts in by_domain[author].items()]
        if len(by_domain[author]) > 1:
            rows.append([author, "(all)", *astuple(total)])
    write_atomically(sandbox.analysis_dir / "summary.csv", _as_csv([row for row in rows if row[1] != "(all)"]))
    shown = len(_HEADER) - (not any(total.missing for total in totals.values()))
    return tabulate([row[:shown] for row in rows], _HEADER[:shown], disable_numparse=[0, 1])


def _as_csv(rows: list[list[str]]) -> str:
    text = io.StringIO()
    safe = [[csv_cell(str(cell)) for cell in row] for row in rows]
    csv.writer(text, lineterminator="\n").writerows([_HEADER, *safe])
    return text.getvalue()
