"""The filters under which the page lists the runs behind a view's counts."""

from collections.abc import Sequence

from pytest_plannerbench.reporting.views.planners import Lineup

_Filter = dict[str, str | list[str]]


class Links:
    """The filters of one table. `counted` has the tasks behind each count, by the name that it has in an address."""

    def __init__(self, lineup: Lineup, table: str) -> None:
        self._virtual = lineup.virtual
        self._table = table
        self.counted: dict[str, list[str]] = {}

    def runs(self, tags: Sequence[str], task_ids: list[str], count: str) -> _Filter | None:
        """These planners' runs on the tasks behind a count. A virtual planner's runs are those of its members."""
        if not task_ids:
            return None
        planners = list(dict.fromkeys(real for tag in tags for real in self._real(tag)))
        if len(task_ids) == 1:
            return {"planner": planners, "task": task_ids[0]}
        name = f"{self._table}: {count}"
        self.counted[name] = task_ids
        return {"planner": planners, "counted": name}

    def _real(self, tag: str) -> list[str]:
        virtual = self._virtual.get(tag)
        if virtual is None:
            return [tag]
        return [real for member in virtual.best_of or virtual.in_turn for real in self._real(member)]
