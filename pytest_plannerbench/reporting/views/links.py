"""The filters under which the page lists the runs behind a view's counts of solved tasks."""

from collections import Counter
from collections.abc import Sequence

from pytest_plannerbench.reporting.views.values import Results
from pytest_plannerbench.results.status import Status

_Filter = dict[str, str | list[str]]


class Links:
    """Gives a filter where the page can list exactly the counted runs, and else None."""

    def __init__(self, results: Results) -> None:
        design = results.design
        self._domain_of = design.own_domain_of
        self._virtual = design.lineup.virtual
        attempted = set().union(*(results.pairs[tag] for tag in design.lineup.shown))
        # A task of the view that no shown planner attempted adds no run to a list.
        listed = [task_id for task_id in self._domain_of if task_id in attempted or task_id not in design.tasks]
        self._sizes = Counter(self._domain_of[task_id] for task_id in listed)
        self._incomplete = {pair.planner for pair in results.evaluation.pairs if pair.status is Status.MISSING}

    def solved(self, tag: str, task_ids: Sequence[str]) -> _Filter | None:
        """The runs with which the planner solved any of these tasks."""
        scope = None if tag in self._virtual else self._scope(task_ids)
        return None if scope is None else {"planner": tag, "outcome": "SOLVED", **scope}

    def solved_alone(self, tag: str, other: str, task_ids: Sequence[str]) -> _Filter | None:
        """Those of them whose task the other planner did not solve. The page does not take MISSING for a failure."""
        solved = self.solved(tag, task_ids)
        if solved is None or other in self._virtual or other in self._incomplete:
            return None
        return solved | {"unsolved-by": other}

    def _scope(self, task_ids: Sequence[str]) -> _Filter | None:
        """The page can name one task, and whole tracks and domains."""
        if len(task_ids) == 1:
            return {"task": task_ids[0]}
        if len(task_ids) == self._sizes.total():
            return {}
        domains = {self._domain_of[task_id] for task_id in task_ids}
        tracks = {domain.track for domain in domains}
        labels = {domain.label for domain in domains}
        in_tracks = {domain: size for domain, size in self._sizes.items() if domain.track in tracks}
        if sum(in_tracks.values()) == len(task_ids):
            return {"track": sorted(tracks)}
        if sum(size for domain, size in in_tracks.items() if domain.label in labels) == len(task_ids):
            return {"track": sorted(tracks), "domain": sorted(labels)}
        return None
