"""A view's numbers: each attribute's value for each planner and task, and what some tasks sum up to."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import msgspec

from pytest_plannerbench.reporting.attributes import SHORTEST_SECONDS, Attribute, Better, aggregated
from pytest_plannerbench.reporting.evaluation import Evaluation
from pytest_plannerbench.reporting.views.design import Design
from pytest_plannerbench.reporting.views.virtual import best_of, in_turn
from pytest_plannerbench.results.row import Row, is_number


class Summary(msgspec.Struct, frozen=True, gc=False):
    """One planner's values on some tasks, aggregated."""

    value: float | None
    # How many values went into it.
    tasks: int
    # Two summaries of one row can be ranked and subtracted only if this is the same.
    out_of: int


class Values:
    """One attribute in one view.

    `known` has each shown planner's values by task id; under `over: common` only solved pairs have one. `counted` keeps
    of those what the tables sum up, which under `common` is the tasks for which all have a value. `task_ids` are those.
    """

    def __init__(self, attribute: Attribute, known: dict[str, dict[str, float]], results: "Results") -> None:
        self.attribute = attribute
        self.known = known
        self._pairs = results.pairs
        self._repeated = results.evaluation.repetitions > 1
        with_values = list(map(set, known.values()))
        wanted = set.intersection(*with_values) if attribute.over == "common" else set.union(*with_values)
        self.task_ids = [task_id for task_id in results.design.tasks if task_id in wanted]
        self.counted = {
            tag: {task_id: values[task_id] for task_id in self.task_ids if task_id in values}
            for tag, values in known.items()
        }
        self._maximised = results.maximised if attribute.follows_metric else set()

    @cached_property
    def floor(self) -> float:
        """What a geometric mean lifts smaller values to."""
        if self.attribute.floor is not None:
            return self.attribute.floor
        # The median of an even number of whole numbers may end in a half.
        step = 0.5 if self._repeated else 1
        whole = all(value % step == 0 for values in self.known.values() for value in values.values())
        return 1 if whole else SHORTEST_SECONDS

    def aggregate(self, values: Sequence[float]) -> float | None:
        return aggregated(values, self.attribute.aggregate, self.floor)

    def summary(self, tag: str, task_ids: Sequence[str]) -> Summary:
        """A sum of which more is better is out of all attempted tasks: a missing value can only do it harm."""
        counted = self.counted[tag]
        values = [counted[task_id] for task_id in task_ids if task_id in counted]
        out_of = len(values)
        if self.attribute.aggregate == "sum" and self.attribute.better == "higher":
            out_of = sum(map(self._pairs[tag].__contains__, task_ids))
        return Summary(self.aggregate(values), len(values), out_of)

    def on_task(self, tag: str, task_id: str) -> Summary:
        """A single task's value as it is, and not lifted to a floor."""
        value = self.counted[tag].get(task_id)
        count = int(value is not None)
        return Summary(value, count, count)

    def better(self, task_ids: Sequence[str]) -> Better | None:
        """Which end is better on these tasks. None where some maximise their metric and others minimise it."""
        if self._maximised.isdisjoint(task_ids):
            return self.attribute.better
        return "higher" if self._maximised.issuperset(task_ids) else None


class Results:
    """The pairs of a view's planners on its tasks, by planner and then by task id, with the virtual planners'.

    Scores stay those of the whole sandbox's real planners, so neither a virtual planner nor a choice changes one.
    """

    def __init__(self, design: Design, evaluation: Evaluation) -> None:
        self.design = design
        self.evaluation = evaluation.part(design.lineup.involved, design.tasks)
        self.scorer = evaluation.scorer
        self.pairs = {tag: self.evaluation.attempted.get(tag, {}) for tag in design.lineup.involved}
        self.maximised = {pair.task.task_id for pair in self.evaluation.pairs if pair.maximize}
        for tag in design.lineup.virtual:
            self.pairs[tag] = self._virtual_pairs(tag)
        self.domains = self.grouped(design.tasks, "domain")
        self.tracks = self.grouped(design.tasks, "track")
        self._values: dict[str, Values] = {}

    def values(self, attribute: Attribute) -> Values:
        if attribute.name not in self._values:
            known = {tag: self._known(attribute, tag) for tag in self.design.lineup.shown}
            self._values[attribute.name] = Values(attribute, known, self)
        return self._values[attribute.name]

    def grouped(self, task_ids: Iterable[str], per: str) -> dict[str, list[str]]:
        """The tasks by track or by domain, in the order of those names."""
        groups: dict[str, list[str]] = {}
        for task_id in task_ids:
            name = self.design.domain_of[task_id] if per == "domain" else self.design.tasks[task_id].track
            groups.setdefault(name or "unknown", []).append(task_id)
        return dict(sorted(groups.items()))

    def _virtual_pairs(self, tag: str) -> dict[str, Row]:
        """It attempts a task if one of its members did."""
        virtual = self.design.lineup.virtual[tag]
        pairs = {}
        for task_id in self.design.tasks:
            members = [member for member in virtual.best_of or virtual.in_turn if task_id in self.pairs[member]]
            if members and virtual.best_of:
                pairs[task_id] = best_of(tag, [self.pairs[member][task_id] for member in members])
            elif members:
                turns = [(self.pairs[member][task_id], virtual.in_turn[member]) for member in members]
                pairs[task_id] = in_turn(tag, turns)
        return pairs

    def _known(self, attribute: Attribute, tag: str) -> dict[str, float]:
        virtual = self.design.lineup.virtual.get(tag)
        if virtual and virtual.best_of and attribute.better:
            return self._best_known(attribute, tag, virtual.best_of)
        everything = attribute.over == "all"
        values: dict[str, Any] = {
            task_id: attribute.of(pair) for task_id, pair in self.pairs[tag].items() if everything or pair.solved
        }
        return {task_id: value for task_id, value in values.items() if value is not None and is_number(value)}

    def _best_known(self, attribute: Attribute, tag: str, members: Sequence[str]) -> dict[str, float]:
        """On each task the members' best value. One that failed there does not count while another solved it."""
        known = {member: self._known(attribute, member) for member in members}
        best = {}
        for task_id, pair in self.pairs[tag].items():
            rivals = [
                values[task_id]
                for member, values in known.items()
                if task_id in values and self.pairs[member][task_id].solved == pair.solved
            ]
            if rivals:
                best[task_id] = max(rivals) if attribute.better_on(pair) == "higher" else min(rivals)
        return best
