"""A view with every name in it looked up. This is the whole check of a view, and it needs no results."""

from collections.abc import Collection, Mapping

import msgspec

from pytest_plannerbench.common.errors import suggest
from pytest_plannerbench.common.files import safe_name
from pytest_plannerbench.experiment.task import Task
from pytest_plannerbench.reporting.attributes import Attribute
from pytest_plannerbench.reporting.evaluation import domains_of
from pytest_plannerbench.reporting.views.definition import FigureKeys, TableKeys, View
from pytest_plannerbench.reporting.views.planners import Lineup
from pytest_plannerbench.reporting.views.tasks import chosen_tasks, domain_names
from pytest_plannerbench.reporting.views.vocabulary import Vocabulary

COLOURINGS = ("track", "domain", "none")


class TableDesign(msgspec.Struct, frozen=True):
    """A table's keys, with its attributes and each two planners that it compares."""

    keys: TableKeys
    attributes: list[Attribute]
    compared: list[tuple[str, str]]


class FigureDesign(msgspec.Struct, frozen=True):
    """A figure's keys, with its attribute and, for a scatter plot, the planners on its x and y axis."""

    keys: FigureKeys
    attribute: Attribute
    planners: tuple[str, str] | None


class Design:
    """What a view shows: `lineup` has its planners, and `tables` and `figures` go by the stems of their files.

    By task id, `tasks` has its tasks, `own_domain_of` their domains, and `domain_of` their names after grouping.
    It is given the real planners in their order, each with its place in a grid.
    """

    def __init__(
        self,
        view: View,
        planners: Mapping[str, Mapping[str, str]],
        tasks: Collection[Task],
        vocabulary: Vocabulary,
    ) -> None:
        self.view = view
        self.vocabulary = vocabulary
        self.lineup = Lineup(view, planners)
        self.tasks = {task.task_id: task for task in chosen_tasks(view, tasks)}
        self.own_domain_of = domains_of({task.task_id: task for task in tasks})
        self.domain_of = domain_names(view, tasks, self.own_domain_of)
        self.tables = {name: self._table(keys, f"tables.{name}") for name, keys in view.tables.items()}
        self.figures: dict[str, FigureDesign] = {}
        for name, keys in view.figures.items():
            self._add_figures(name, keys, f"figures.{name}")

    def _table(self, keys: TableKeys, place: str) -> TableDesign:
        attributes = [self.vocabulary.attribute(name, f"{place}.attributes") for name in dict.fromkeys(keys.attributes)]
        return TableDesign(keys, attributes, self.lineup.compared(keys.compare, f"{place}.compare"))

    def _add_figures(self, name: str, keys: FigureKeys, place: str) -> None:
        attribute = self.vocabulary.attribute(keys.attribute or "first_plan_seconds", f"{place}.attribute")
        self._check_colour(keys.colour, f"{place}.colour")
        plotted = self.lineup.plotted(keys, place) if keys.is_scatter else [None]
        for planners in plotted:
            stem = safe_name(f"{name}-{planners[0]}-vs-{planners[1]}") if planners and keys.compare else name
            if stem in self.figures:
                raise self.view.mistake(place, f"another figure is called '{stem}' too. Rename one.")
            self.figures[stem] = FigureDesign(keys, attribute, planners)

    def _check_colour(self, colour: tuple[str, ...], place: str) -> None:
        if len(colour) == 1 and colour[0] in COLOURINGS:
            return
        domains = {self.domain_of[task_id] for task_id in self.tasks}
        for word in colour:
            if word not in domains:
                hint = suggest(word, [*COLOURINGS, *domains])
                raise self.view.mistake(place, f"'{word}' is neither track, domain, none nor a domain's name. {hint}")
