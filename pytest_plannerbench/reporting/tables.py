"""The content of every table."""

from collections.abc import Iterable

from pytest_plannerbench.common.tables import Cell, Table, fraction, mark_highest, mark_lowest, number, percent
from pytest_plannerbench.reporting.comparisons import (
    CommonRuntime,
    DomainStatistic,
    HeadToHead,
    PairedTest,
    Runtime,
    Spread,
)
from pytest_plannerbench.reporting.evaluation import Coverage, Evaluation
from pytest_plannerbench.reporting.scorecards import Scorecard, Scores
from pytest_plannerbench.reporting.significance import FEWEST_FOR_AN_INTERVAL, RESAMPLES
from pytest_plannerbench.results.row import median
from pytest_plannerbench.results.status import Status

_RUNTIME_COLUMNS = ["tasks", "mean", "geo. mean", "median", "max", "mean MB"]


def coverage(evaluation: Evaluation) -> Table:
    tallies = evaluation.tallies.values()
    rows = [
        [Cell(tag), *(_coverage(tally.per_track.get(track)) for track in evaluation.tracks), _coverage(tally.total)]
        for tag, tally in evaluation.tallies.items()
    ]
    table = Table("Coverage (solved/attempted)", ["planner", *evaluation.tracks, "total"], rows)
    _mark_highest_in(table, range(1, len(table.header)))
    _add_column(table, "share", [percent(tally.total.solved / tally.total.attempted) for tally in tallies])
    if any(tally.claimed != tally.total.solved for tally in tallies):
        _add_column(table, "claimed", [fraction(tally.claimed, tally.total.attempted) for tally in tallies])
        table.notes.append("claimed: the planner's own word, with INVALID and UNVERIFIED plans; only solved counts.")
    if any(tally.supported != tally.total.attempted for tally in tallies):
        _add_column(table, "of supported", [fraction(tally.total.solved, tally.supported) for tally in tallies])
        table.notes.append("of supported: without the tasks that the planner cannot express (UNSUPPORTED).")
    return table


def outcomes(evaluation: Evaluation) -> Table:
    tallies = evaluation.tallies
    statuses = [s for s in Status if s is Status.SOLVED or any(s in tally.statuses for tally in tallies.values())]
    rows = [[Cell(tag), *(number(tally.statuses.get(s, 0)) for s in statuses)] for tag, tally in tallies.items()]
    table = Table("Outcomes", ["planner", *map(str, statuses)], rows)
    for row, tally in zip(rows, tallies.values(), strict=True):
        row[1].field = tally.total.attempted
    _mark_highest_in(table, [1])
    return table


def per_domain(evaluation: Evaluation) -> Table:
    tallies = evaluation.tallies.values()
    rows = [
        [Cell(domain.track), Cell(domain.label), *(_coverage(tally.per_domain.get(domain)) for tally in tallies)]
        for domain in evaluation.domains
    ]
    rows.append([Cell("total"), Cell(""), *(_coverage(tally.total) for tally in tallies)])
    for row in rows:
        mark_highest(row[2:])
    header = ["track", "domain", *evaluation.planners]
    return Table("Coverage per domain (solved/attempted)", header, rows, labels=2, has_total=True)


def scores(evaluation: Evaluation, cards: dict[str, Scorecard]) -> Table:
    columns = ["solved", "quality", "time", "agile"]
    rows = [[Cell(tag), number(len(evaluation.attempted[tag])), *_scores(card.plain)] for tag, card in cards.items()]
    notes = [
        "quality: best known cost / cost. time: 1 / (1 + log10(t / best t)). agile: 1 - log t / log limit. "
        f"t is the {evaluation.clock} to the first valid plan, and at least 1 s."
    ]
    table = Table("IPC scores (at most 1 a task)", ["planner", "tasks", *columns], rows, notes=notes)
    if forfeits := [f"{tag}: {_some(card.forfeited)}" for tag, card in cards.items() if card.forfeited]:
        table.header += [f"{column}*" for column in columns]
        for row, card in zip(rows, cards.values(), strict=True):
            row += _scores(card.after_forfeits)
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
    return Table(
        f"Runtime on each planner's solved tasks (seconds of {evaluation.clock} to the first valid plan)",
        ["planner", *_RUNTIME_COLUMNS],
        [[Cell(tag), *_runtime(found)] for tag, found in runtimes.items()],
        notes=["These are different tasks for each planner, so the rows are no ranking."] * (len(runtimes) > 1)
        + _memory_notes(evaluation),
    )


def common_runtime(evaluation: Evaluation, groups: list[CommonRuntime]) -> Table:
    rows = []
    for group in groups:
        tracks = "all" if 1 < len(group.tracks) == len(evaluation.tracks) else ", ".join(group.tracks)
        block = [[Cell(tracks), Cell(tag), *_runtime(found)] for tag, found in group.planners.items()]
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


def head_to_head(found: HeadToHead) -> Table:
    compared = found.solved if found.tasks and len(found.solved) > 1 else {}
    table = Table(
        f"Head-to-head on the {found.tasks} task(s) that every planner attempted",
        ["planner", "solved", "unique"],
        [[Cell(tag), fraction(solved, found.tasks), number(found.unique[tag])] for tag, solved in compared.items()],
        notes=["unique: solved by no other planner."],
    )
    _mark_highest_in(table, [1, 2])
    return table


def paired_tests(tests: list[PairedTest]) -> Table:
    rows = []
    for test in tests:
        ends = test.time_ratio_interval
        p_value = Cell("<0.001" if test.p_value < 0.001 else f"{test.p_value:.3f}", test.p_value)
        interval = Cell(f"[{number(ends[0]).text}, {number(ends[1]).text}]", ends[0]) if ends else Cell("-")
        coverage = [number(test.tasks), number(test.only_a), number(test.only_b), p_value]
        rows.append(
            [Cell(test.a), Cell(test.b), *coverage, number(test.both_solved), number(test.time_ratio), interval]
        )
    notes = [
        "p: two-sided exact McNemar test of coverage, on the tasks for which both have a result; "
        f"uncorrected for multiple comparisons ({len(tests)} here).",
        "time A/B: geometric mean on the tasks that both solved, with a percentile bootstrap over tasks "
        f"({RESAMPLES} resamples, fixed seed; none below {FEWEST_FOR_AN_INTERVAL} tasks).",
        "Both treat tasks as independent, which those of one domain are not.",
    ]
    header = ["A", "B", "tasks", "only A", "only B", "p", "both", "time A/B", "95% interval"]
    return Table("Paired comparisons", header, rows, labels=2, notes=notes)


def spreads(found: dict[str, Spread]) -> Table:
    return Table(
        "Spread over repetitions",
        ["planner", "mixed pairs", "median range", "max range"],
        [[Cell(t), number(s.mixed_pairs), percent(s.median_range), percent(s.max_range)] for t, s in found.items()],
        notes=["mixed: solved in some runs only. range: a pair's longest less its shortest time, over its median."],
    )


def statistic(evaluation: Evaluation, name: str, domains: list[DomainStatistic]) -> Table:
    tags = [tag for tag in evaluation.planners if any(tag in domain.medians for domain in domains)]
    rows = [
        [Cell(d.track), Cell(d.domain), number(d.tasks), *(number(d.medians.get(t)) for t in tags)] for d in domains
    ]
    notes = ["As the planners report it, on the tasks solved by every planner that has a value in the row."]
    return Table(f"Median {name} per domain", ["track", "domain", "tasks", *tags], rows, labels=2, notes=notes)


def _memory_notes(evaluation: Evaluation) -> list[str]:
    base = median([run.base_memory_mb for run in evaluation.runs])
    return [f"An engine's memory includes about {base:.0f} MB that Unified Planning holds."] if base else []


def _some(domains: list[str]) -> str:
    return ", ".join(domains) if len(domains) <= 3 else f"{len(domains)} domains"


def _coverage(found: Coverage | None) -> Cell:
    return fraction(found.solved, found.attempted) if found else Cell("-")


def _scores(found: Scores) -> list[Cell]:
    return [number(found.solved), *(number(value, 2) for value in (found.quality, found.time, found.agile))]


def _runtime(found: Runtime) -> list[Cell]:
    seconds = (found.mean_seconds, found.geometric_mean_seconds, found.median_seconds, found.max_seconds)
    return [number(found.tasks), *(number(value, 2) for value in seconds), number(found.mean_memory_mb, 0)]


def _add_column(table: Table, name: str, cells: list[Cell]) -> None:
    table.header.append(name)
    for row, cell in zip(table.rows, cells, strict=True):
        row.append(cell)


def _mark_highest_in(table: Table, columns: Iterable[int]) -> None:
    for column in columns:
        mark_highest(row[column] for row in table.rows)
