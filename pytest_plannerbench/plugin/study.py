"""What the plugin needs from a kind of experiment: a sweep, a competition or a modelling study."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import pytest


@dataclass(frozen=True, slots=True, eq=False)
class Group:
    """A planner, a submission or an author. Its path is the part of a node id before `::`."""

    path: Path
    # What `-k` matches it by.
    label: str
    # Whether others have the same path, as the planners of a grid do. Its label is then a part of its node ids.
    shares_path: bool = False

    @property
    def prefix(self) -> str:
        """What stands between the path and a case's name in a node id."""
        return f"{self.label}::" if self.shares_path else ""


@dataclass(slots=True, eq=False)
class Case:
    """One item."""

    group: Group
    # Unique within the group: the part of a node id after `::`.
    name: str
    # pytest-timeout's backstop, well beyond the case's own limits. Zero means none.
    timeout: float
    # The study's own description of the work.
    subject: Any
    track: str | None = None


@dataclass(frozen=True)
class Outcome:
    """How one item ended, as pytest shows it."""

    verdict: Literal["passed", "xfailed", "skipped", "failed"]
    letter: str
    word: str
    # One line for an xfail or a skip; for a failure, the whole text, with the gist first.
    message: str = ""
    # Goes to `--json-report` and, where a value is a scalar, to `--junitxml`. Plain JSON values only.
    data: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Summary:
    """What a study says at the end of the session."""

    text: str
    # Whether the session must exit 1 although no item failed.
    failed: bool = False


class Study:
    """Built in every process. A `UserError` from any method is shown as a message and stops the session.

    The controller is the process that the user started; without xdist it also runs the cases.
    """

    def __init__(self, directory: Path, config: pytest.Config, shared: bytes | None) -> None:
        """Load and check the experiment. In an xdist worker, `shared` is what the controller's `share` gave."""
        self.directory = directory
        self.config = config

    def share(self) -> bytes | None:
        """What workers should get instead of loading it again."""
        return None

    def check(self) -> list[str]:
        """In the controller, unless it only collects: refuse what cannot run, and return lines for the header."""
        return []

    def cases(self) -> list[Case]:
        """All of them, in an order that every process agrees on."""
        raise NotImplementedError

    # Gives a case's place, in a study whose cases must run in an order of its own.
    order_key: Callable[[Case], tuple[int, ...]] | None = None

    def expect(self, cases: Sequence[Case]) -> None:
        """In the controller of a study with an `order_key`, before any case runs: these are the ones that will."""

    def has_seen_enough(self, data: Mapping[str, Any]) -> bool:
        """In the controller, with each outcome's data as it arrives: whether the remaining cases are to be left out."""
        return False

    def begin(self, asked: Sequence[Case]) -> None:
        """In one process, before any case runs. `asked` is what `-k`, `-m` and node ids leave, in all shards."""

    def run(self, case: Case) -> Outcome:
        raise NotImplementedError

    def finish(self, data: Sequence[Mapping[str, Any]], sharded: bool) -> Summary:
        """In the controller, after the last case. `data` has that of each case's outcome.

        Tables come from the sandbox, so that serial, parallel and resumed runs agree; a shard builds none.
        """
        raise NotImplementedError
