"""A study's groups and cases as pytest's collectors and items."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.experiment.task import TRACKS
from pytest_plannerbench.plugin.selection import track_keyword
from pytest_plannerbench.plugin.study import Case, Outcome, Study

_KEYWORDS = {track: track_keyword(track) for track in TRACKS}


class GroupFile(pytest.File):
    """The collector of one planner, submission or author."""

    def __init__(self, *, study: Study, cases: list[Case], **arguments: Any) -> None:
        super().__init__(**arguments)
        self._study = study
        self._cases = cases
        self.extra_keyword_matches.add(cases[0].group.label)

    def collect(self) -> Iterator["CaseItem"]:
        marks = {track: getattr(pytest.mark, track) for track in TRACKS}
        for case in self._cases:
            item = CaseItem.from_parent(self, name=case.name, study=self._study, case=case)
            if case.track in marks:
                item.add_marker(marks[case.track])
                item.extra_keyword_matches.add(_KEYWORDS[case.track])
            yield item


class CaseItem(pytest.Item):
    """The item of one case."""

    def __init__(self, *, study: Study, case: Case, **arguments: Any) -> None:
        super().__init__(**arguments)
        self._study = study
        self.case = case
        self.outcome: Outcome | None = None

    def runtest(self) -> None:
        """Run the case. A planner's failure raises nothing: `shape_report` tells pytest, without a traceback."""
        try:
            self.outcome = self._study.run(self.case)
        except UserError as error:
            self.outcome = Outcome("failed", "!", "STOPPED", str(error))
            self.session.shouldfail = f"plannerbench stopped the session: {error}"
        scalars = (str, int, float, bool)
        self.user_properties += [
            (name, value) for name, value in self.outcome.data.items() if isinstance(value, scalars)
        ]

    def shape_report(self, report: pytest.TestReport) -> None:
        """Put the outcome into pytest's report on the item."""
        outcome = self.outcome
        if outcome is None:
            return
        message = outcome.message.encode(errors="backslashreplace").decode()
        if outcome.verdict == "failed":
            report.outcome, report.longrepr = "failed", message
        elif outcome.verdict == "skipped":
            report.outcome, report.longrepr = "skipped", (str(self.path), 1, message)
        elif outcome.verdict == "xfailed":
            report.outcome, report.wasxfail = "skipped", message
        # Attributes of a report travel to xdist's controller.
        vars(report)["plannerbench"] = {"letter": outcome.letter, "word": outcome.word, "data": dict(outcome.data)}

    def teardown(self) -> None:
        self.outcome = None

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"{self.case.group.label} on {self.name}"
