"""The content of the standard report's tables. A count says in `Cell.runs` which runs the page lists for it."""

from collections import Counter
from collections.abc import Iterable, Mapping

from pytest_plannerbench.common.tables import Cell, Table, fraction, mark_highest, mark_lowest, number, percent
from pytest_plannerbench.reporting import attributes
from pytest_plannerbench.reporting.caveats import disturbance
from pytest_plannerbench.reporting.comparisons import (
    CommonRuntime,
    DomainStatistic,
    HeadToHead,
    MeanCoverage,
    Runtime,
    Spread,
)
from pytest_plannerbench.reporting.evaluation import CLAIMED, Coverage, Domain, Evaluation
from pytest_plannerbench.reporting.paired import PairedTest
from pytest_plannerbench.reporting.scorecards import Scorecard, Scores
from pytest_plannerbench.reporting.significance import FEWEST_FOR_AN_INTERVAL, RESAMPLES, p_text
from pytest_plannerbench.results.row import median
from pytest_plannerbench.results.status import Status

_RUNTIME_COLUMNS = ["tasks", "mean", "geo. mean", "median", "max", "mean MB"]
_Filter = dict[str, str | list[str]]


def row_label(name: str, tasks: int) -> Cell:
    """A row's name with the number of tasks behind it, as in `gripper (20)`."""
    return Cell(f"{name} ({tasks})")


def count_cell(solved: int, attempted: int, tasks: int) -> Cell:
    """A bare count, or a fraction if the planner did not attempt all the tasks of the row."""
    if attempted != tasks:
        return fraction(solved, attempted)
    return Cell(str(solved), solved, attempted)


def coverage(evaluation: Evaluation, means: dict[str, MeanCoverage]) -> Table:
    """Tasks solved, by planner and track. `means` is empty without repetitions."""
    tallies = evaluation.tallies
    rows = []
    for tag, tally in tallies.items():
        tracks = [_solved(_fraction(tally.per_track.get(track)), tag, {"track": track}) for track in evaluation.tracks]
        rows.append([Cell(tag), *tracks, _solved(_fraction(tally.total), tag, {})])
    table = Table("Coverage (solved/attempted)", ["planner", *evaluation.tracks, "total"], rows)
    _mark_highest_in(table, range(1, len(table.header)))
    _add_column(table, "share", [percent(tally.total.solved / tally.total.attempted) for tally in tallies.values()])
    if means:
        _add_column(table, "mean", [Cell(means[tag].text, means[tag].mean) for tag in tallies])
        table.notes.append("mean: the tasks solved in one repetition, with the standard deviation over repetitions.")
    if any(tally.claimed != tally.total.solved for tally in tallies.values()):
        claimed = [
            _linked(fraction(tally.claimed, tally.total.attempted), {"planner": tag, "outcome": list(CLAIMED)})
            for tag, tally in tallies.items()
        ]
        _add_column(table, "claimed", claimed)
        table.notes.append("claimed: the planner's own word, with INVALID and UNVERIFIED plans; only solved counts.")
    if any(tally.supported != tally.total.attempted for tally in tallies.values()):
        supported = [_solved(fraction(tally.total.solved, tally.supported), tag, {}) for tag, tally in tallies.items()]
        _add_column(table, "of supported", supported)
        table.notes.append("of supported: without the tasks that the planner cannot express (UNSUPPORTED).")
    table.notes += _disturbed(evaluation)
    return table


def outcomes(evaluation: Evaluation) -> Table:
    """How many pairs ended in each way."""
    return _outcomes("Outcomes", {tag: tally.statuses for tag, tally in evaluation.tallies.items()}, "outcome")


def run_outcomes(evaluation: Evaluation) -> Table:
    """The same for single runs, where repetitions cannot outvote a fault. It has no rows without repetitions."""
    counts: dict[str, dict[Status, int]] = {}
    if evaluation.repetitions > 1:
        for tag in evaluation.planners:
            counts[tag] = Counter(run.status for pair in evaluation.attempted[tag].values() for run in pair.runs)
    return _outcomes("Outcomes of the single runs", counts, "status")


def _outcomes(title: str, counts: dict[str, dict[Status, int]], key: str) -> Table:
    seen = {Status.SOLVED}.union(*counts.values())
    statuses = [status for status in Status if status in seen]
    rows = []
    for tag, own in counts.items():
        cells = [_linked(number(own.get(status, 0)), {"planner": tag, key: status}) for status in statuses]
        cells[0].field = sum(own.values())
        rows.append([Cell(tag), *cells])
    table = Table(title, ["planner", *map(str, statuses)], rows)
    _mark_highest_in(table, [1])
    return table


def per_domain(evaluation: Evaluation) -> Table:
    """Tasks solved, by domain and planner."""
    rows = []
    for domain, task_ids in evaluation.tasks_in.items():
        found = {tag: tally.per_domain.get(domain) for tag, tally in evaluation.tallies.items()}
        counts = _counts(found, len(task_ids), _within(domain))
        rows.append([*_domain_labels(evaluation, domain, len(task_ids)), *counts])
    labels = _domain_header(evaluation)
    totals = {tag: tally.total for tag, tally in evaluation.tallies.items()}
    total_labels = [row_label("total", len(evaluation.tasks)), Cell("")][: len(labels)]
    rows.append([*total_labels, *_counts(totals, len(evaluation.tasks), {})])
    notes = ["In brackets is the number of tasks behind a row.", *_disturbed(evaluation)]
    return Table("Coverage per domain", [*labels, *evaluation.planners], rows, len(labels), True, notes)


def _counts(found: Mapping[str, Coverage | None], tasks: int, scope: _Filter) -> list[Cell]:
    cells = [
        _solved(count_cell(own.solved, own.attempted, tasks), tag, scope) if own else Cell("-")
        for tag, own in found.items()
    ]
    mark_highest(cells)
    return cells


def scores(evaluation: Evaluation, cards: dict[str, Scorecard]) -> Table:
    """The IPC's scores, and after forfeits if there are any."""
    columns = ["solved", "quality", "time", "agile"]
    rows = []
    for tag, card in cards.items():
        solved, *earned = _scores(card.plain)
        attempted = _linked(number(len(evaluation.attempted[tag])), {"planner": tag})
        rows.append([Cell(tag), attempted, _solved(solved, tag, {}), *earned])
    notes = [
        "quality: best known cost / cost. time: 1 / (1 + log10(t / best t)). agile: 1 - log t / log limit. "
        f"t is the {evaluation.clock} to the first valid plan, and at least 1 s."
    ]
    if evaluation.lacks_a_time_limit:
        notes.append("Where no time limit is recorded, a solved task has an agile score of 1.")
    table = Table("IPC scores (at most 1 a task)", ["planner", "tasks", *columns], rows, notes=notes)
    forfeits = [f"{tag}: {_some(card.forfeited)}" for tag, card in cards.items() if card.forfeited]
    if forfeits:
        table.header += [f"{column}*" for column in columns]
        for row, (tag, card) in zip(rows, cards.items(), strict=True):
            solved, *earned = _scores(card.after_forfeits)
            row += [_solved(solved, tag, {"outside": card.forfeited}), *earned]
        notes.append(
            f"*: an invalid or falsely optimal plan forfeits its domain, as in the IPC ({'; '.join(forfeits)})."
        )
    else:
        notes.append("No planner forfeits a domain by an invalid or falsely optimal plan.")
    for row, tag in zip(rows, cards, strict=True):
        for cell in row:
            cell.field = len(evaluation.attempted[tag])
    _mark_highest_in(table, range(2, len(table.header)))
    return table


def own_runtime(evaluation: Evaluation, runtimes: dict[str, Runtime]) -> Table:
    """Each planner's runtime on the tasks that it solved."""
    notes = ["These are different tasks for each planner, so the rows are no ranking."] if len(runtimes) > 1 else []
    return Table(
        f"Runtime on each planner's solved tasks (seconds of {evaluation.clock} to the first valid plan)",
        ["planner", *_RUNTIME_COLUMNS],
        [[Cell(tag), *_runtime(found, tag, {})] for tag, found in runtimes.items()],
        notes=notes + _memory_notes(evaluation),
    )


def common_runtime(evaluation: Evaluation, groups: list[CommonRuntime]) -> Table:
    """The planners' runtimes on the tasks that all of them solved."""
    rows = []
    for group in groups:
        tracks = "all" if 1 < len(group.tracks) == len(evaluation.tracks) else ", ".join(group.tracks)
        scope: _Filter = {"track": group.tracks, "among": "common"}
        block = [[Cell(tracks), Cell(tag), *_runtime(found, tag, scope)] for tag, found in group.planners.items()]
        for column in list(zip(*block, strict=True))[3:]:
            mark_lowest(column)
        rows += block
    return Table(
        f"Runtime on commonly solved tasks (seconds of {evaluation.clock} to the first valid plan)",
        ["tracks", "planner", *_RUNTIME_COLUMNS],
        rows,
        labels=2,
        notes=["Only tasks solved by every planner that solved any in those tracks.", *_memory_notes(evaluation)],
    )


def head_to_head(evaluation: Evaluation, found: HeadToHead) -> Table:
    """Coverage on the tasks that every planner attempted. It has no rows for a single planner."""
    rows = []
    if found.tasks and len(found.solved) > 1:
        for tag, solved in found.solved.items():
            shared = _solved(fraction(solved, found.tasks), tag, {"among": "shared"})
            rows.append([Cell(tag), shared, _solved(number(found.unique[tag]), tag, {"among": "unique"})])
    table = Table(
        f"Head-to-head on the {found.tasks} task(s) that every planner attempted",
        ["planner", "solved", "unique"],
        rows,
        notes=["unique: solved by no other planner.", *_disturbed(evaluation)],
    )
    _mark_highest_in(table, [1, 2])
    return table


def paired_coverage(tests: list[PairedTest]) -> Table:
    """For each two planners, who solves more, by domains and by tasks."""
    rows = [
        [
            Cell(test.a),
            Cell(test.b),
            _solved(number(test.only_a), test.a, {"unsolved-by": test.b}),
            _solved(number(test.only_b), test.b, {"unsolved-by": test.a}),
            _interval(test.coverage_difference_interval, whole=True),
            Cell(f"{test.domains_won_a}:{test.domains_won_b}", test.domains_won_a - test.domains_won_b),
            Cell(p_text(test.domain_p_value_holm), test.domain_p_value_holm),
            Cell(p_text(test.p_value_holm), test.p_value_holm),
        ]
        for test in tests
    ]
    notes = [
        f"95% interval: of how many more tasks A solves than B; {_resampling()}.",
        "domains: in how many A solved more, and in how many B. p: two-sided sign test on these.",
        "p (tasks): exact McNemar test, which takes tasks for independent and so is too confident.",
        f"Both have Holm's correction for {len(tests)} comparison(s). A task counts if both planners have a result.",
    ]
    header = ["A", "B", "only A", "only B", "95% interval", "domains", "p", "p (tasks)"]
    return Table("Paired comparisons of coverage", header, rows, labels=2, notes=notes)


def paired_times(tests: list[PairedTest]) -> Table:
    """For each two planners, who is faster."""
    rows = [
        [
            Cell(test.a),
            Cell(test.b),
            _solved(number(test.both_solved), test.a, {"solved-by": test.b}),
            number(test.time_ratio),
            _interval(test.time_ratio_domain_interval),
            _interval(test.time_ratio_interval),
        ]
        for test in tests
    ]
    notes = [
        f"time A/B: geometric mean on the tasks that both solved. 95% interval: {_resampling()}.",
        "by tasks: the same from resampling tasks, which is too narrow. Intervals are uncorrected for their number.",
    ]
    header = ["A", "B", "both", "time A/B", "95% interval", "by tasks"]
    return Table("Paired comparisons of time", header, rows, labels=2, notes=notes)


def spreads(found: dict[str, Spread]) -> Table:
    """How much each planner's repetitions differ."""
    rows = []
    for tag, spread in found.items():
        mixed = _linked(number(spread.mixed_pairs), {"planner": tag, "among": "mixed"})
        rows.append([Cell(tag), mixed, percent(spread.median_range), percent(spread.max_range)])
    return Table(
        "Spread over repetitions",
        ["planner", "mixed pairs", "median range", "max range"],
        rows,
        notes=["mixed: solved in some runs only. range: a pair's longest less its shortest time, over its median."],
    )


def statistic(evaluation: Evaluation, name: str, domains: list[DomainStatistic]) -> Table:
    """The medians of one statistic, by domain and planner."""
    tags = [tag for tag in evaluation.planners if any(tag in domain.medians for domain in domains)]
    better = attributes.statistic(attributes.attribute_name(name), [name]).better
    rows = []
    for found in domains:
        medians = [number(found.medians.get(tag)) for tag in tags]
        if len(found.medians) > 1:
            mark = mark_highest if better == "higher" else mark_lowest
            mark(medians)
        rows.append([*_domain_labels(evaluation, Domain(found.track, found.domain), found.tasks), *medians])
    labels = _domain_header(evaluation)
    notes = ["As the planners report it. In brackets: the tasks solved by every planner that has a value in the row."]
    return Table(f"Median {name} per domain", [*labels, *tags], rows, labels=len(labels), notes=notes)


def _domain_header(evaluation: Evaluation) -> list[str]:
    """The track is shown only where there are several."""
    return ["track", "domain"] if len(evaluation.tracks) > 1 else ["domain"]


def _domain_labels(evaluation: Evaluation, domain: Domain, tasks: int) -> list[Cell]:
    label = _linked(row_label(domain.label, tasks), _within(domain))
    return [Cell(domain.track), label] if len(evaluation.tracks) > 1 else [label]


def _within(domain: Domain) -> _Filter:
    return {"track": domain.track, "domain": domain.label}


def _linked(cell: Cell, runs: _Filter) -> Cell:
    cell.runs = runs
    return cell


def _solved(cell: Cell, tag: str, scope: _Filter) -> Cell:
    """The cell of a count of this planner's solved pairs."""
    return cell if cell.value is None else _linked(cell, {"planner": tag, "outcome": "SOLVED", **scope})


def _disturbed(evaluation: Evaluation) -> list[str]:
    sentence = disturbance(evaluation)
    return [sentence] if sentence else []


def _resampling() -> str:
    return f"percentile bootstrap over domains ({RESAMPLES} resamples, fixed seed, none below {FEWEST_FOR_AN_INTERVAL})"


def _interval(ends: tuple[float, float] | None, whole: bool = False) -> Cell:
    if ends is None:
        return Cell("-")
    low, high = (number(round(end) if whole else end).text for end in ends)
    return Cell(f"[{low}, {high}]", ends[0])


def _memory_notes(evaluation: Evaluation) -> list[str]:
    base = median([run.base_memory_mb for run in evaluation.runs if run.base_memory_mb is not None])
    return [f"An engine's memory includes about {base:.0f} MB that Unified Planning holds."] if base else []


def _some(domains: list[str]) -> str:
    return ", ".join(domains) if len(domains) <= 3 else f"{len(domains)} domains"


def _fraction(found: Coverage | None) -> Cell:
    return fraction(found.solved, found.attempted) if found else Cell("-")


def _scores(found: Scores) -> list[Cell]:
    return [number(found.solved), *(number(value, 2) for value in (found.quality, found.time, found.agile))]


def _runtime(found: Runtime, tag: str, scope: _Filter) -> list[Cell]:
    times = (found.mean_seconds, found.geometric_mean_seconds, found.median_seconds, found.max_seconds)
    seconds = [number(value, 3 if value and value < 0.1 else 2) for value in times]
    return [_solved(number(found.tasks), tag, scope), *seconds, number(found.mean_memory_mb, 0)]


def _add_column(table: Table, name: str, cells: list[Cell]) -> None:
    table.header.append(name)
    for row, cell in zip(table.rows, cells, strict=True):
        row.append(cell)


def _mark_highest_in(table: Table, columns: Iterable[int]) -> None:
    for column in columns:
        mark_highest(row[column] for row in table.rows)
