"""The tables and summary files of a modelling study, by author and domain."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, astuple, dataclass, field, fields
from typing import Any

from pytest_plannerbench.common.files import shown, write_atomically
from pytest_plannerbench.common.listing import first_lines
from pytest_plannerbench.common.plain_text import printable
from pytest_plannerbench.common.storage import write_stored
from pytest_plannerbench.common.tables import as_text, csv_text, percent, plain_table
from pytest_plannerbench.modelling.answers import PlanAnswer, ProblemAnswer
from pytest_plannerbench.modelling.counts import FAILURES, PlanCounts, ProblemCounts, beats, wilson_interval
from pytest_plannerbench.modelling.verdict_files import FORMAT_VERSION, StoredComparison, StoredPlan, read_verdict
from pytest_plannerbench.results.sandbox import Sandbox

_PROBLEM_HEADER = ["author", "domain", *(column.name for column in fields(ProblemCounts))]
_PLAN_CSV_HEADER = [
    *("author", "domain", "attempted", "parseable", "valid", "valid_low", "valid_high"),
    *("optimal", "with_best_cost", "optimal_low", "optimal_high", "unknown", "missing"),
    *(kind.replace("-", "_") for kind in FAILURES),
]
_MOST_CONTRADICTIONS = 10


@dataclass
class _Counts:
    """One author's counts, in one domain or in all."""

    problems: ProblemCounts = field(default_factory=ProblemCounts)
    plans: PlanCounts = field(default_factory=PlanCounts)

    def summary(self) -> dict[str, Any]:
        return asdict(self.problems) | {"plans": self.plans.summary()}


class _Tally:
    """The counts of a whole study, from the verdicts in its sandbox."""

    def __init__(self, sandbox: Sandbox, answers: Sequence[ProblemAnswer | PlanAnswer]) -> None:
        self.totals: dict[str, _Counts] = defaultdict(_Counts)
        self.by_domain: dict[str, dict[str, _Counts]] = defaultdict(lambda: defaultdict(_Counts))
        # One line for each best cost that a valid plan beats.
        self.contradictions: list[str] = []
        for answer in sorted(answers, key=lambda answer: (answer.author, answer.domain.name)):
            self._add(sandbox, answer)

    def _add(self, sandbox: Sandbox, answer: ProblemAnswer | PlanAnswer) -> None:
        author = shown(answer.author)
        total = self.totals[author]
        in_domain = self.by_domain[author][shown(answer.domain.name)]
        if isinstance(answer, ProblemAnswer):
            comparison = read_verdict(sandbox, answer, StoredComparison)
            total.problems.add(comparison)
            in_domain.problems.add(comparison)
            return
        plan = read_verdict(sandbox, answer, StoredPlan)
        total.plans.add(plan, answer.best_cost)
        in_domain.plans.add(plan, answer.best_cost)
        if plan and beats(plan, answer.best_cost):
            self.contradictions.append(
                f"contradiction: {printable(str(answer.file))}:{answer.line}: best-cost is {answer.best_cost:.12g}, "
                f"but the plan is valid and costs {plan.cost:.12g}. It counts as optimal."
            )

    def rows(self, part: str, with_totals: bool) -> Iterator[tuple[str, str, Any]]:
        """The author, domain and counts wherever there are answers of this part: `problems` or `plans`."""
        for author, domains in self.by_domain.items():
            own = {domain: getattr(counts, part) for domain, counts in domains.items()}
            own = {domain: counts for domain, counts in own.items() if counts.attempted or counts.missing}
            for domain, counts in own.items():
                yield author, domain, counts
            if with_totals and len(own) > 1:
                yield author, "(all)", getattr(self.totals[author], part)

    def summary(self) -> dict[str, Any]:
        authors = {}
        for author, total in self.totals.items():
            per_domain = {domain: counts.summary() for domain, counts in self.by_domain[author].items()}
            authors[author] = total.summary() | {"per-domain": per_domain}
        return {"format-version": FORMAT_VERSION, "authors": authors}


def write_analysis(sandbox: Sandbox, answers: Sequence[ProblemAnswer | PlanAnswer]) -> str:
    """Write `summary.json`, `summary.csv` and `plans.csv`, and return the tables as text."""
    tally = _Tally(sandbox, answers)
    write_stored(sandbox.analysis_dir / "summary.json", tally.summary())
    problem_records = [_problem_record(*row) for row in tally.rows("problems", with_totals=False)]
    write_atomically(sandbox.analysis_dir / "summary.csv", csv_text([_PROBLEM_HEADER, *problem_records]))
    plan_records = [_plan_record(*row) for row in tally.rows("plans", with_totals=False)]
    write_atomically(sandbox.analysis_dir / "plans.csv", csv_text([_PLAN_CSV_HEADER, *plan_records]))
    parts = []
    if problem_records:
        parts.append(_problem_table(tally))
    if plan_records:
        parts += _plan_tables(tally)
    if tally.contradictions:
        parts.append("\n".join(first_lines(tally.contradictions, _MOST_CONTRADICTIONS)))
    return "\n\n".join(parts)


def _problem_record(author: str, domain: str, counts: ProblemCounts) -> list[object]:
    return [author, domain, *astuple(counts)]


def _plan_record(author: str, domain: str, counts: PlanCounts) -> list[object]:
    valid_interval = wilson_interval(counts.valid, counts.attempted) or (None, None)
    optimal_interval = wilson_interval(counts.optimal, counts.with_best_cost) or (None, None)
    return [
        *(author, domain, counts.attempted, counts.parseable, counts.valid, *valid_interval),
        *(counts.optimal, counts.with_best_cost, *optimal_interval, counts.unknown, counts.missing),
        *(counts.failures[kind] for kind in FAILURES),
    ]


def _problem_table(tally: _Tally) -> str:
    records = [_problem_record(*row) for row in tally.rows("problems", with_totals=True)]
    return _table(_PROBLEM_HEADER, records, unless_zero=["missing"])


def _plan_tables(tally: _Tally) -> list[str]:
    """One table of the valid and the optimal plans, and one of the failures."""
    successes: list[list[object]] = []
    failures: list[list[object]] = []
    for author, domain, counts in tally.rows("plans", with_totals=True):
        valid = _share(counts.valid, counts.attempted)
        optimal = _share(counts.optimal, counts.with_best_cost)
        successes.append([author, domain, counts.parseable, valid, optimal, counts.unknown, counts.missing])
        failures.append([author, domain, *(counts.failures[kind] for kind in FAILURES)])
    success_header = ["author", "domain", "parseable", "valid", "optimal", "unknown", "missing"]
    failure_header = ["author", "domain", *(kind.replace("-", " ") for kind in FAILURES)]
    return [
        "Plans, with 95% Wilson intervals. Only rows with a best-cost count towards `optimal`.\n"
        + _table(success_header, successes, unless_zero=["unknown", "missing"]),
        "Why plans failed. Each counts once.\n"
        + _table(failure_header, failures, unless_zero=["syntax", "bad arguments", "other"]),
    ]


def _share(successes: int, trials: int) -> str:
    """As in `3/4  75% [30%, 95%]`."""
    interval = wilson_interval(successes, trials)
    if interval is None:
        return "-"
    low, high = (percent(end).text for end in interval)
    return f"{successes}/{trials} {percent(successes / trials).text:>4} {f'[{low}, {high}]':>12}"


def _table(header: list[str], records: list[list[object]], unless_zero: list[str]) -> str:
    """The records as a text table. The columns named in `unless_zero` are left out if they hold only zeros."""
    kept = []
    for column, name in enumerate(header):
        if name not in unless_zero or any(record[column] for record in records):
            kept.append(column)
    rows = [[record[column] for column in kept] for record in records]
    return as_text(plain_table([header[column] for column in kept], rows, labels=2))
