"""Works a view out on some results, and writes its folder."""

import math
from collections.abc import Collection
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from pytest_plannerbench.common.files import write_atomically
from pytest_plannerbench.common.storage import encode_stored
from pytest_plannerbench.common.tables import Table, csv_text
from pytest_plannerbench.reporting import latex, markdown, text
from pytest_plannerbench.reporting.attributes import matrix_columns, registry
from pytest_plannerbench.reporting.caveats import caveats
from pytest_plannerbench.reporting.drawings.folder import update_figures
from pytest_plannerbench.reporting.evaluation import Evaluation
from pytest_plannerbench.reporting.output import remove_files, write_files
from pytest_plannerbench.reporting.views.built import BuiltView
from pytest_plannerbench.reporting.views.definition import View
from pytest_plannerbench.reporting.views.design import Design
from pytest_plannerbench.reporting.views.differences import differences
from pytest_plannerbench.reporting.views.figures import drawing
from pytest_plannerbench.reporting.views.links import Links
from pytest_plannerbench.reporting.views.macros import macros
from pytest_plannerbench.reporting.views.places import COPY_FILE, FORMAT_VERSION, NUMBERS_FILE, written_files
from pytest_plannerbench.reporting.views.tables import ViewTable
from pytest_plannerbench.reporting.views.values import Results, Values
from pytest_plannerbench.reporting.views.vocabulary import Vocabulary, expected_statistics

_ROWS_ON_THE_PAGE = 1000
_ROWS_IN_A_TERMINAL = 100


class ComputedView:
    """A view on an evaluation. Making one finds every mistake of the view, and writes nothing.

    `files` has the text of each file but the figures', by name; it holds no date and no path.
    `drawings` has a function that works out each figure.
    """

    def __init__(self, view: View, evaluation: Evaluation) -> None:
        self.view = view
        self._results = Results(_design(view, evaluation), evaluation)
        design = self._results.design
        names = {tag: planner.text for tag, planner in design.lineup.shown.items()}
        self.caveats = [*_scope(design, evaluation), *caveats(self._results.evaluation, names)]
        self._differences = differences(self._results)
        self.tables: list[Table] = []
        self.files: dict[str, str] = {}
        self._counted: dict[str, list[str]] = {}
        for name, table in design.tables.items():
            links = Links(design.lineup, f"{view.name}/{name}")
            self._add_table(name, ViewTable(table, self._results, self._differences, links))
            self._counted |= links.counted
        named = {attribute.name: attribute for table in design.tables.values() for attribute in table.attributes}
        shown = [self._results.values(attribute) for attribute in named.values()]
        self.drawings = {}
        for name, figure in design.figures.items():
            # A formula's mistake shows only when it is evaluated.
            self._results.values(figure.attribute)
            self.drawings[name] = partial(drawing, figure, self._results, self.caveats)
        self.files["macros.tex"] = macros(self._results, shown, self._differences)
        self.files[NUMBERS_FILE] = encode_stored(self._numbers(shown)).decode()

    def write(self, folder: Path, formats: Collection[str]) -> BuiltView:
        """Write the files, and draw the figures in these formats. Files of an earlier build that are outdated go."""
        remove_files(folder, written_files(folder) - self.files.keys())
        # The list of tables comes first, so that a build that is cut short leaves no file that the next overlooks.
        write_atomically(folder / NUMBERS_FILE, self.files[NUMBERS_FILE])
        write_files(folder, {COPY_FILE: self.view.text, **self.files})
        pictures, captions = update_figures(folder, self.drawings, formats)
        tables = [_shortened(table, _ROWS_ON_THE_PAGE) for table in self.tables]
        return BuiltView(self.view.name, tables, self.caveats, pictures, captions, self._counted)

    def for_terminal(self) -> str:
        """The tables as text, with long ones cut short."""
        return text.tables_text([_shortened(table, _ROWS_IN_A_TERMINAL) for table in self.tables], self.caveats)

    def _add_table(self, name: str, table: ViewTable) -> None:
        tables = table.tables()
        self.tables += tables
        texts = [text.table_text(each, self.caveats, width=math.inf) for each in tables]
        self.files[f"{name}.txt"] = text.paragraphs(texts) + "\n"
        self.files[f"{name}.md"] = markdown.document(tables, self.caveats)
        self.files[f"{name}.tex"] = latex.fragment(f"{self.view.name}-{name}", tables, self.caveats)
        self.files[f"{name}.csv"] = csv_text(table.records(self.caveats))

    def _numbers(self, shown: list[Values]) -> dict[str, Any]:
        design = self._results.design
        compared: dict[str, list[Any]] = {}
        for (name, _, _), difference in self._differences.items():
            compared.setdefault(name, []).append(difference)
        return {
            "format-version": FORMAT_VERSION,
            "planners": {
                tag: {"name": each.text, "virtual": each.virtual} for tag, each in design.lineup.shown.items()
            },
            "tasks": len(self._results.evaluation.tasks),
            "at-time-limit": self._results.evaluation.at_time_limit,
            "tables": list(design.tables),
            "figures": list(design.figures),
            "caveats": self.caveats,
            "attributes": {values.attribute.name: _method(values) for values in shown},
            "values": {values.attribute.name: self._values(values) for values in shown},
            "comparisons": compared,
        }

    def _values(self, values: Values) -> dict[str, Any]:
        """By planner. A domain or track without a task that counts is null."""
        domains, tracks = self._results.domains, self._results.tracks
        found = {}
        for tag in values.counted:
            total = values.summary(tag, values.task_ids)
            found[tag] = {
                "total": total.value,
                "tasks": total.tasks,
                "tracks": {name: values.summary(tag, task_ids).value for name, task_ids in tracks.items()},
                "domains": {name: values.summary(tag, task_ids).value for name, task_ids in domains.items()},
            }
        return found


def _method(values: Values) -> dict[str, Any]:
    attribute = values.attribute
    floor = values.floor if attribute.aggregate == "geomean" else None
    return {"aggregate": attribute.aggregate, "over": attribute.over, "better": attribute.better, "floor": floor}


def _design(view: View, evaluation: Evaluation) -> Design:
    """Planners come in the experiment's order, which for a grid is that of its axes."""
    described = {planner.tag: planner for planner in evaluation.manifest.planners} if evaluation.manifest else {}
    grid = {}
    for tag in dict.fromkeys([*described, *evaluation.attempted]):
        if tag in evaluation.attempted:
            grid[tag] = next((pair.matrix for pair in evaluation.attempted[tag].values() if pair.matrix), {})
    # A statistic that no run has printed yet is no mistake.
    attributes = registry(expected_statistics(described.values()), evaluation.scorer) | evaluation.attributes
    vocabulary = Vocabulary(view, attributes, matrix_columns(grid.values()))
    return Design(view, grid, evaluation.tasks.values(), vocabulary)


def _scope(design: Design, evaluation: Evaluation) -> list[str]:
    if len(design.tasks) == len(evaluation.tasks):
        return []
    return [f"Only the {len(design.tasks)} of {len(evaluation.tasks)} tasks count where {design.view.where}."]


def _shortened(table: Table, most: int) -> Table:
    """The table's first rows and its total."""
    if len(table.rows) <= most:
        return table
    rows = [*table.rows[: most - 1], table.rows[-1]]
    note = f"{len(table.rows) - len(rows)} more rows are in the view's files, and count in the total."
    return msgspec.structs.replace(table, rows=rows, notes=[note, *table.notes])
