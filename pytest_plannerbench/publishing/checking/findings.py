"""What a check of a bundle has found."""

from collections import Counter

from pytest_plannerbench.common.listing import first_few


class Findings:
    """The differences, what was confirmed, and what could not be checked.

    Attributes:
        differences: a sentence for each.
        confirmed: how many things of each kind were checked, such as "plan(s)".
        unchecked: by a sentence on what could not be checked and why, the runs or files that it concerns.
    """

    def __init__(self) -> None:
        self.differences: list[str] = []
        self.confirmed: Counter[str] = Counter()
        self.unchecked: dict[str, list[str]] = {}

    def differ(self, subject: str, difference: str) -> None:
        self.differences.append(f"{subject}: {difference}")

    def skip(self, subject: str, why: str) -> None:
        self.unchecked.setdefault(why, []).append(subject)

    def add(self, other: "Findings") -> None:
        self.differences += other.differences
        self.confirmed += other.confirmed
        for why, subjects in other.unchecked.items():
            self.unchecked.setdefault(why, []).extend(subjects)

    def unchecked_lines(self) -> list[str]:
        return [f"{why}: {first_few(subjects, 3)}" for why, subjects in self.unchecked.items()]
