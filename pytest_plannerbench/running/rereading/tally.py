"""What became of the results that were read again."""

from collections import Counter

from pytest_plannerbench.results.result import Result
from pytest_plannerbench.running.reading.stored import OtherTask

SAME_STATUS = "with the same status"


class Tally:
    """What became of the results."""

    def __init__(self) -> None:
        self.changes: Counter[str] = Counter()
        # By the reason, the files that stay as they were, and the runs that lack something.
        self.skipped: dict[str, list[str]] = {}
        self.lacking: Counter[str] = Counter()
        self.lacks_tasks = False

    def count(self, before: Result, after: Result) -> None:
        self.changes[SAME_STATUS if after.status is before.status else f"from {before.status} to {after.status}"] += 1

    def note_lack(self, result: Result) -> None:
        """Count the result if its log could not tell all that the reading asks."""
        if result.record and result.record.lacks:
            self.lacking[f"{result.planner.tag}: {result.record.lacks}"] += 1

    def skip(self, path: str, why: OtherTask) -> None:
        self.skipped.setdefault(str(why), []).append(path)
        self.lacks_tasks |= why.files_are_gone

    def add(self, other: "Tally") -> None:
        self.changes += other.changes
        self.lacking += other.lacking
        for why, paths in other.skipped.items():
            self.skipped.setdefault(why, []).extend(paths)

    def lines(self, heading: str) -> list[str]:
        changes = "".join(f", {count} {what}" for what, count in sorted(self.changes.items()))
        lines = [f"{heading} {self.changes.total()} result(s) again{changes}."]
        lines += [
            f"Left {len(paths)} as they were, since {why}: {paths[0]}, ..." for why, paths in self.skipped.items()
        ]
        lines += [f"{count} run(s) of {what}. --skip-existing runs them again." for what, count in self.lacking.items()]
        return lines
