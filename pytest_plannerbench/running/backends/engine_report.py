"""What the Unified Planning adapter reports while it runs."""

from typing import Any

import msgspec

from pytest_plannerbench.results.record import EngineWords


class EngineReport(msgspec.Struct, frozen=True):
    """All that the adapter got to say. For any other planner it is empty."""

    done: bool = False
    missing: str | None = None
    unsupported: str | None = None
    declined: str | None = None
    problem_kind: list[str] = []
    parse_seconds: float | None = None
    solve_seconds: float | None = None
    up_status: str | None = None
    messages: list[str] = []
    stats: dict[str, Any] = {}
    error_type: str | None = None
    error_message: str = ""
    traceback: str | None = None
    engines: list[str] = []
    broken_plugins: dict[str, str] = {}

    def words(self) -> EngineWords | None:
        """The part that a result has no other place for."""
        words = EngineWords(self.missing, self.unsupported, self.declined, self.messages, self.stats)
        return None if words == EngineWords() else words


def read_reports(reports: bytes) -> EngineReport:
    """The adapter's lines of JSON as one report."""
    if not reports:
        return EngineReport()
    import json

    merged: dict[str, Any] = {}
    # The last line is empty, or was cut short.
    for line in reports.split(b"\n")[:-1]:
        merged |= json.loads(line)
    return EngineReport(**merged)
