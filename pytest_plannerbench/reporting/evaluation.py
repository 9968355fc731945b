"""A sweep's rows, grouped and counted once for every table and figure."""

from collections import Counter
from functools import cached_property
from typing import NamedTuple

import msgspec

from pytest_plannerbench.experiment.details import Settings
from pytest_plannerbench.experiment.discovery import domain_id
from pytest_plannerbench.experiment.task import Task
from pytest_plannerbench.reporting.claims import beyond_bounds, find_contradictions
from pytest_plannerbench.results.rows import Row, SandboxContents, collapse
from pytest_plannerbench.results.status import FAULTS, Status

_CLAIMED = (Status.SOLVED, Status.INVALID, Status.UNVERIFIED)


class Domain(NamedTuple):
    track: str
    # The domain's name, with its suite, IPC year or path where another domain has the same name.
    label: str


class Coverage(msgspec.Struct):
    attempted: int = 0
    solved: int = 0


class Tally(msgspec.Struct):
    """One planner's pairs, counted."""

    total: Coverage
    # Those for which the planner said that it had a plan, whatever the validator said.
    claimed: int
    supported: int
    statuses: dict[Status, int]
    per_track: dict[str, Coverage]
    per_domain: dict[Domain, Coverage]


class Evaluation:
    def __init__(self, sweep: SandboxContents) -> None:
        self.name = sweep.manifest.name if sweep.manifest else ""
        self.at_time_limit = sweep.at_time_limit
        self.runs = sweep.rows
        measured = sweep.measured_rows or sweep.rows
        self.pairs = collapse(self.runs)
        self.notes = sweep.notes + beyond_bounds(measured)
        # A plan found after a lowered limit still refutes a claim made before it.
        self.contradictions = find_contradictions(
            measured, (sweep.manifest.settings if sweep.manifest else Settings()).epsilon
        )
        self.tasks = {pair.task.task_id: pair.task for pair in self.pairs}
        self.domain_of = _domains(self.tasks)
        self.domains = sorted(set(self.domain_of.values()))
        self.tracks = sorted({domain.track for domain in self.domains})
        # Both go by planner, in the order of their names, and then by task id.
        self.attempted: dict[str, dict[str, Row]] = {tag: {} for tag in sorted({row.planner for row in self.pairs})}
        for pair in self.pairs:
            self.attempted[pair.planner][pair.task.task_id] = pair
        solved = Status.SOLVED
        self.solved = {
            tag: {id_: pair for id_, pair in pairs.items() if pair.status is solved}
            for tag, pairs in self.attempted.items()
        }
        # Ties go by name, never by time: a planner that failed quickly has won nothing.
        self.planners = sorted(self.attempted, key=lambda tag: -len(self.solved[tag]))

    @cached_property
    def tallies(self) -> dict[str, Tally]:
        return {tag: self._tally(tag) for tag in self.planners}

    @cached_property
    def faults(self) -> list[Row]:
        """Single runs, so that repetitions cannot outvote an invalid plan."""
        return sorted((run for run in self.runs if run.status in FAULTS), key=lambda run: run.name)

    @cached_property
    def unvalidated(self) -> int:
        """How many solved runs were taken on trust."""
        return sum([run.solved for run in self.runs if not run.validated])

    @cached_property
    def repetitions(self) -> int:
        return max([run.repetition for run in self.runs], default=1)

    @cached_property
    def same_tasks(self) -> bool:
        """Whether every planner attempted every task."""
        return all(len(pairs) == len(self.tasks) for pairs in self.attempted.values())

    @cached_property
    def clock(self) -> str:
        """As a label names it."""
        clocks = {run.limits.clock for run in self.runs if run.limits}
        return "CPU time" if clocks == {"cpu"} else "wall or CPU time" if "cpu" in clocks else "wall time"

    def _tally(self, tag: str) -> Tally:
        pairs, domain_of = self.attempted[tag], self.domain_of.__getitem__
        attempted, solved = Counter(map(domain_of, pairs)), Counter(map(domain_of, self.solved[tag]))
        per_domain = {domain: Coverage(attempted[domain], solved[domain]) for domain in sorted(attempted)}
        per_track: dict[str, Coverage] = {}
        for domain, coverage in per_domain.items():
            track = per_track.setdefault(domain.track, Coverage())
            track.attempted += coverage.attempted
            track.solved += coverage.solved
        counts = Counter([pair.status for pair in pairs.values()])
        return Tally(
            total=Coverage(len(pairs), counts[Status.SOLVED]),
            claimed=sum([_mostly_claimed(pair) if pair.runs else pair.status in _CLAIMED for pair in pairs.values()]),
            supported=len(pairs) - counts[Status.UNSUPPORTED],
            statuses={status: counts[status] for status in Status if counts[status]},
            per_track=per_track,
            per_domain=per_domain,
        )


def _mostly_claimed(pair: Row) -> bool:
    return 2 * sum(run.status in _CLAIMED for run in pair.runs) > len(pair.runs)


class _Origin(NamedTuple):
    """What tells apart two domains of one name."""

    name: str
    suite: str
    ipc: str | None
    folder: str


def _domains(tasks: dict[str, Task]) -> dict[str, Domain]:
    """By task id."""
    places = {id_: (task.track, task.domain, task.suite, task.ipc, domain_id(task)) for id_, task in tasks.items()}
    origins = {place: _Origin(*place[1:]) for place in set(places.values())}
    namesakes: dict[str, set[_Origin]] = {}
    for origin in origins.values():
        namesakes.setdefault(origin.name, set()).add(origin)
    domains = {
        place: Domain(place[0] or "unknown", _label(origin, namesakes[origin.name]) or "unknown")
        for place, origin in origins.items()
    }
    return {id_: domains[place] for id_, place in places.items()}


def _label(own: _Origin, namesakes: set[_Origin]) -> str:
    marks = [
        own.suite if any(other.suite != own.suite for other in namesakes) else None,
        own.ipc if any(other.ipc != own.ipc for other in namesakes) else None,
    ]
    # Where suite and year do not tell them apart, the folder's path within the suite does.
    twins = sum((other.suite, other.ipc) == (own.suite, own.ipc) for other in namesakes) > 1
    name = own.folder.split(":", 1)[-1] if twins else own.name
    return f"{name} ({', '.join(filter(None, marks))})" if any(marks) else name
