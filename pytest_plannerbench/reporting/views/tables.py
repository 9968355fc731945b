"""A view's tables: for people as `Table`s, and with every digit as the records of a CSV file."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import msgspec

from pytest_plannerbench.common.tables import Cell, Table, mark_highest, mark_lowest, number
from pytest_plannerbench.reporting.tables import count_cell, row_label
from pytest_plannerbench.reporting.views.design import TableDesign
from pytest_plannerbench.reporting.views.differences import Difference, better_and_worse, tested
from pytest_plannerbench.reporting.views.links import Links
from pytest_plannerbench.reporting.views.notes import AGGREGATES, attribute_notes, comparison_notes, virtual_notes
from pytest_plannerbench.reporting.views.values import Results, Summary, Values

_MINUS = "\N{MINUS SIGN}"
# The columns that name a row.
_LABELS = {"total": [], "track": ["track"], "domain": ["domain"], "task": ["domain", "task"]}


class _Line(msgspec.Struct, frozen=True, gc=False):
    """The numbers of one row."""

    # The names of its track, its domain, or its domain and task.
    names: tuple[str, ...]
    task_ids: Sequence[str]
    summaries: dict[str, Summary]
    # For each two compared planners: the difference, and the tasks on which the second is better and worse.
    compared: list[tuple[float | None, list[str], list[str]]]


class ViewTable:
    """One entry of a view's `tables`. It is a table for each attribute, or under `per: total` one for all."""

    def __init__(
        self,
        design: TableDesign,
        results: Results,
        differences: Mapping[tuple[str, str, str], Difference],
        links: Links,
    ) -> None:
        self._design = design
        self._per = design.keys.per
        self._results = results
        self._differences = differences
        self._shown = results.design.lineup.shown
        self._links = links
        self._values = [results.values(attribute) for attribute in design.attributes]
        self._lines = [self._lines_of(values) for values in self._values]
        self._totals = [self._line(values, ("total",), values.task_ids) for values in self._values]

    def tables(self) -> list[Table]:
        """The tables for people."""
        if self._per == "total":
            return [self._summary()]
        return list(map(self._table, self._values, self._lines, self._totals))

    def records(self, caveats: Sequence[str]) -> list[list[Any]]:
        """A header and every row, none folded. What stands under a table is in the last column of its total."""
        labels = _LABELS[self._per]
        header = ["attribute", *labels, "tasks", *(planner.text for planner in self._shown.values())]
        for a, b in self._design.compared:
            first, second = self._shown[a].text, self._shown[b].text
            header += [f"{second} minus {first}", f"{second} better than {first}", f"{second} worse than {first}"]
        records: list[list[Any]] = [[*header, "notes"]]
        for values, lines, total in zip(self._values, self._lines, self._totals, strict=True):
            for line in [*lines, total]:
                names = [*line.names, ""][: len(labels)]
                numbers = [summary.value for summary in line.summaries.values()]
                compared = [value for less, won, lost in line.compared for value in (less, len(won), len(lost))]
                notes = " ".join([*self._notes([values]), *caveats]) if line is total else None
                records.append([values.attribute.name, *names, len(line.task_ids), *numbers, *compared, notes])
        return records

    def _lines_of(self, values: Values) -> list[_Line]:
        if self._per == "total":
            return []
        if self._per != "task":
            groups = self._results.grouped(values.task_ids, self._per)
            return [self._line(values, (name,), task_ids) for name, task_ids in groups.items()]
        # A task goes by its own domain, since the domains of a group may have tasks of one name.
        design = self._results.design
        task_ids = sorted(values.task_ids, key=lambda task_id: design.own_domain_of[task_id].label)
        return [
            self._line(values, (design.own_domain_of[task_id].label, design.tasks[task_id].instance), [task_id])
            for task_id in task_ids
        ]

    def _line(self, values: Values, names: tuple[str, ...], task_ids: Sequence[str]) -> _Line:
        """Only a task's row has two names."""
        if len(names) == 2:
            summaries = {tag: values.on_task(tag, task_ids[0]) for tag in self._shown}
        else:
            summaries = {tag: values.summary(tag, task_ids) for tag in self._shown}
        compared = [
            (_subtracted(summaries[b], summaries[a]), *better_and_worse(values, a, b, task_ids))
            for a, b in self._design.compared
        ]
        return _Line(names, task_ids, summaries, compared)

    def _summary(self) -> Table:
        rows = []
        for values, total in zip(self._values, self._totals, strict=True):
            label = row_label(_described(values), len(total.task_ids))
            rows.append([label, *self._cells(values, total)])
        return self._finished(self._design.keys.title or "Summary", ["attribute"], rows, self._values)

    def _table(self, values: Values, lines: list[_Line], total: _Line) -> Table:
        labels = _LABELS[self._per]
        rows = []
        for line in [*self._folded(values, lines), total]:
            if len(line.names) == 2:
                names = [Cell(name) for name in line.names]
            else:
                names = [row_label(line.names[0], len(line.task_ids)), Cell("")][: len(labels)]
            rows.append(names + self._cells(values, line))
        what = _described(values)
        title = f"{what[:1].upper()}{what[1:]} per {self._per}"
        if self._design.keys.title:
            title = self._design.keys.title + (f": {what}" if len(self._values) > 1 else "")
        return self._finished(title, labels, rows, [values])

    def _folded(self, values: Values, lines: list[_Line]) -> list[_Line]:
        """With `fold`, the rows on which all planners are equal become one."""
        if not self._design.keys.fold:
            return lines
        equal = [line for line in lines if _all_equal(line)]
        if len(equal) < 2:
            return lines
        task_ids = [task_id for line in equal for task_id in line.task_ids]
        folded = self._line(values, (f"{len(equal)} other {self._per}s",), task_ids)
        return [*(line for line in lines if not _all_equal(line)), folded]

    def _cells(self, values: Values, line: _Line) -> list[Cell]:
        cells = {tag: _value_cell(values, summary, len(line.task_ids)) for tag, summary in line.summaries.items()}
        if values.attribute.name == "coverage":
            for tag, cell in cells.items():
                solved = list(filter(values.counted[tag].get, line.task_ids))
                cell.runs = self._links.runs([tag], solved, f"{line.names[0]}, solved by {tag}")
        # A virtual planner is made of the others, so it would always hide the best of them.
        rivals = [cell for tag, cell in cells.items() if not self._shown[tag].virtual]
        better = values.better(line.task_ids)
        if better and len(rivals) > 1:
            mark = mark_highest if better == "higher" else mark_lowest
            mark(rivals)
        row = list(cells.values())
        for (a, b), (difference, won, lost) in zip(self._design.compared, line.compared, strict=True):
            row += [
                _signed(values, difference),
                self._wins(values, line, b, a, won),
                self._wins(values, line, a, b, lost),
            ]
        return row

    def _wins(self, values: Values, line: _Line, winner: str, loser: str, task_ids: list[str]) -> Cell:
        """The count of these tasks, which leads to both planners' runs on them."""
        attribute = values.attribute.name
        count = f"{line.names[0]}, {winner} beats {loser} in {attribute}"
        cell = number(len(task_ids))
        cell.runs = self._links.runs([winner, loser], task_ids, count)
        if cell.runs and attribute in self._results.evaluation.attributes:
            cell.runs["column"] = attribute
        return cell

    def _finished(self, title: str, labels: list[str], rows: list[list[Cell]], shown: list[Values]) -> Table:
        header = [*labels, *(planner.marked for planner in self._shown.values())]
        latex = {planner.marked: planner.marked_latex for planner in self._shown.values() if planner.latex is not None}
        directed = any(values.attribute.better for values in shown)
        attached: tuple[int, ...] = ()
        for a, b in self._design.compared:
            first, second = self._shown[a], self._shown[b]
            attached += (len(header) + 1, len(header) + 2)
            heading = f"{second.marked} {_MINUS} {first.marked}"
            header += [heading, *(("better", "worse") if directed else ("higher", "lower"))]
            if first.latex is not None or second.latex is not None:
                latex[heading] = f"{second.marked_latex} $-$ {first.marked_latex}"
        if self._results.evaluation.unvalidated:
            title += ", plans not validated"
        return Table(title, header, rows, len(labels), self._per != "total", self._notes(shown), latex, attached)

    def _notes(self, shown: list[Values]) -> list[str]:
        compared = [
            (values, self._differences[values.attribute.name, a, b])
            for values in shown
            for a, b in self._design.compared
        ]
        family = len(tested(self._differences.values()))
        return [
            *attribute_notes(self._results, shown),
            *virtual_notes(self._results),
            *comparison_notes(self._results.design.lineup, compared, family),
        ]


def formatted(values: Values, value: float | None) -> Cell:
    """A value of this attribute, as a table or a macro shows it."""
    attribute = values.attribute
    decimals = attribute.decimals
    if decimals is None and attribute.follows_metric and value and abs(value) >= 1 and value != int(value):
        decimals = 2
    return number(value, decimals)


def _described(values: Values) -> str:
    """The attribute with its aggregate, which for coverage and scores goes without saying."""
    attribute = values.attribute
    if (attribute.aggregate, attribute.over, attribute.better) == ("sum", "all", "higher"):
        return attribute.title
    return f"{attribute.title}, {AGGREGATES[attribute.aggregate]}"


def _value_cell(values: Values, summary: Summary, tasks: int) -> Cell:
    """It says how many tasks are behind it only where the row's label says otherwise."""
    if summary.value is None:
        return Cell("-")
    if values.attribute.name == "coverage" and values.attribute.aggregate == "sum" and type(summary.value) is int:
        return count_cell(summary.value, summary.tasks, tasks)
    cell = formatted(values, summary.value)
    cell.field = summary.out_of
    if summary.tasks != tasks:
        cell.text += f" ({summary.tasks})"
    return cell


def _subtracted(of_b: Summary, of_a: Summary) -> float | None:
    if of_a.value is None or of_b.value is None or of_a.out_of != of_b.out_of:
        return None
    return 0 if math.isclose(of_a.value, of_b.value, rel_tol=1e-12) else of_b.value - of_a.value


def _signed(values: Values, difference: float | None) -> Cell:
    cell = formatted(values, difference)
    if cell.value is not None and cell.value > 0:
        cell.text = f"+{cell.text}"
    return cell


def _all_equal(line: _Line) -> bool:
    return len(set(line.summaries.values())) == 1
