"""A sweep's rows, grouped and counted once for every table and figure."""

from collections import Counter
from collections.abc import Collection
from functools import cached_property
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

import msgspec

from pytest_plannerbench.experiment.details import Limits, Settings
from pytest_plannerbench.experiment.discovery import domain_id
from pytest_plannerbench.experiment.task import Task
from pytest_plannerbench.reporting.attributes import FIRST_PLAN_SECONDS, Attribute, attributes_of
from pytest_plannerbench.reporting.claims import Contradiction, beyond_bounds, find_contradictions
from pytest_plannerbench.reporting.scores import Scorer
from pytest_plannerbench.results.row import Row, collapse
from pytest_plannerbench.results.rows import SandboxContents
from pytest_plannerbench.results.status import FAULTS, Status

# The statuses of a run whose planner said that it had a plan.
CLAIMED = (Status.SOLVED, Status.INVALID, Status.UNVERIFIED)


class Domain(NamedTuple):
    """A row of a table per domain."""

    track: str
    # The domain's name, with its suite, IPC year or path where another domain has the same name.
    label: str


class Coverage(msgspec.Struct):
    """How many of some tasks a planner solved."""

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
    """What a sandbox holds, arranged for reporting. Whatever is dear is worked out when it is first asked for.

    `runs` has a row for each repetition, and `pairs` one for each planner and task. `attempted` and `solved` hold the
    pairs by planner, in the order of their names, and then by task id. `planners` lists those that solved most first.
    """

    def __init__(self, contents: SandboxContents) -> None:
        self.contents = contents
        self.manifest = contents.manifest
        self.name = self.manifest.name if self.manifest else ""
        self.settings = self.manifest.settings if self.manifest else Settings()
        self.at_time_limit = contents.at_time_limit
        self.runs = contents.rows
        self.pairs = collapse(self.runs)
        self.scorer = Scorer(self.pairs)
        self.tasks = {pair.task.task_id: pair.task for pair in self.pairs}
        self.domain_of = domains_of(self.tasks)
        self.domains = sorted(set(self.domain_of.values()))
        self.tracks = sorted({domain.track for domain in self.domains})
        self.attempted: dict[str, dict[str, Row]] = {tag: {} for tag in sorted({row.planner for row in self.pairs})}
        for pair in self.pairs:
            self.attempted[pair.planner][pair.task.task_id] = pair
        self.solved = {tag: _solved(pairs) for tag, pairs in self.attempted.items()}
        # Ties go by name, never by time: a planner that failed quickly has won nothing.
        self.planners = sorted(self.attempted, key=lambda tag: -len(self.solved[tag]))

    def part(self, tags: Collection[str], task_ids: Collection[str]) -> "Evaluation":
        """These planners on these tasks. A claim stays refuted, though the planner that refutes it is left out."""

        def inside(run: Row) -> bool:
            return run.planner in tags and run.task.task_id in task_ids

        part = Evaluation(msgspec.structs.replace(self.contents, rows=list(filter(inside, self.runs))))
        part.contradictions = [found for found in self.contradictions if inside(found.claim)]
        return part

    @cached_property
    def attributes(self) -> dict[str, Attribute]:
        """Every attribute that these runs can be asked for, by name."""
        timed = msgspec.structs.replace(FIRST_PLAN_SECONDS, label=f"{self.clock} to the first plan")
        return attributes_of(self.runs, self.scorer) | {timed.name: timed}

    @cached_property
    def contradictions(self) -> list[Contradiction]:
        """Of the runs as they were measured: a plan found after a lowered limit still refutes an earlier claim."""
        return find_contradictions(self.contents.measured_rows or self.runs, self.settings.epsilon)

    @cached_property
    def notes(self) -> list[str]:
        """Sentences on results that were left out or cannot be right."""
        return self.contents.notes + beyond_bounds(self.contents.measured_rows or self.runs)

    @cached_property
    def tallies(self) -> dict[str, Tally]:
        """By planner."""
        return {tag: self._tally(tag) for tag in self.planners}

    @cached_property
    def faults(self) -> list[Row]:
        """The runs that somebody has to look into. They are single runs, so repetitions cannot outvote one."""
        return sorted([run for run in self.runs if run.status in FAULTS], key=lambda run: run.name)

    @cached_property
    def unvalidated(self) -> int:
        """How many solved runs were taken on trust."""
        return sum([run.solved for run in self.runs if not run.validated])

    @cached_property
    def disturbed(self) -> int:
        """How many runs say nothing about their planner."""
        return len([run for run in self.runs if run.disturbed])

    @cached_property
    def lacks_a_time_limit(self) -> bool:
        """Whether some run has none, as imported ones may."""
        return any(not limits.time_seconds for limits in self.limits)

    @cached_property
    def limits(self) -> set[Limits]:
        """All that some run had."""
        # Neighbours nearly always have the same, and comparing is quicker than hashing.
        return {limits for limits, _ in groupby(map(attrgetter("limits"), self.runs)) if limits}

    @cached_property
    def tasks_in(self) -> dict[Domain, list[str]]:
        """The task ids of each domain."""
        task_ids: dict[Domain, list[str]] = {domain: [] for domain in self.domains}
        for task_id, domain in self.domain_of.items():
            task_ids[domain].append(task_id)
        return task_ids

    @cached_property
    def repetitions(self) -> int:
        """How many runs a pair has."""
        return max([run.repetition for run in self.runs], default=1)

    @cached_property
    def same_tasks(self) -> bool:
        """Whether every planner attempted every task."""
        return all(len(pairs) == len(self.tasks) for pairs in self.attempted.values())

    @cached_property
    def clock(self) -> str:
        """The clock that the limits used, as a label names it."""
        clocks = {limits.clock for limits in self.limits}
        if "cpu" not in clocks:
            return "wall time"
        return "CPU time" if len(clocks) == 1 else "wall or CPU time"

    def _tally(self, tag: str) -> Tally:
        pairs = self.attempted[tag]
        attempted = Counter(map(self.domain_of.__getitem__, pairs))
        solved = Counter(map(self.domain_of.__getitem__, self.solved[tag]))
        per_domain = {domain: Coverage(attempted[domain], solved[domain]) for domain in sorted(attempted)}
        per_track: dict[str, Coverage] = {}
        for domain, coverage in per_domain.items():
            track = per_track.setdefault(domain.track, Coverage())
            track.attempted += coverage.attempted
            track.solved += coverage.solved
        counts = Counter([pair.status for pair in pairs.values()])
        if self.repetitions > 1:
            claimed = sum(map(_mostly_claimed, pairs.values()))
        else:
            claimed = sum(counts[status] for status in CLAIMED)
        return Tally(
            total=Coverage(len(pairs), counts[Status.SOLVED]),
            claimed=claimed,
            supported=len(pairs) - counts[Status.UNSUPPORTED],
            statuses={status: counts[status] for status in Status if counts[status]},
            per_track=per_track,
            per_domain=per_domain,
        )


def _solved(pairs: dict[str, Row]) -> dict[str, Row]:
    solved = Status.SOLVED
    return {task_id: pair for task_id, pair in pairs.items() if pair.status is solved}


def _mostly_claimed(pair: Row) -> bool:
    return 2 * sum(run.status in CLAIMED for run in pair.runs) > len(pair.runs)


class _Origin(NamedTuple):
    """What tells apart two domains of one name."""

    name: str
    suite: str
    ipc: str | None
    folder: str


def domains_of(tasks: dict[str, Task]) -> dict[str, Domain]:
    """Each task's domain, by task id."""
    places = {
        task_id: (task.track, task.domain, task.suite, task.ipc, domain_id(task)) for task_id, task in tasks.items()
    }
    origins = {place: _Origin(*place[1:]) for place in set(places.values())}
    namesakes: dict[str, set[_Origin]] = {}
    for origin in origins.values():
        namesakes.setdefault(origin.name, set()).add(origin)
    domains = {}
    for place, origin in origins.items():
        label = _label(origin, namesakes[origin.name])
        domains[place] = Domain(place[0] or "unknown", label or "unknown")
    return {task_id: domains[place] for task_id, place in places.items()}


def _label(own: _Origin, namesakes: set[_Origin]) -> str:
    """The domain's name, with just enough to tell it from the others of that name."""
    marks = []
    if own.suite and any(other.suite != own.suite for other in namesakes):
        marks.append(own.suite)
    if own.ipc and any(other.ipc != own.ipc for other in namesakes):
        marks.append(own.ipc)
    # Where suite and year do not tell them apart, the folder's path within the suite does.
    twins = [other for other in namesakes if (other.suite, other.ipc) == (own.suite, own.ipc)]
    name = own.folder.split(":", 1)[-1] if len(twins) > 1 else own.name
    return f"{name} ({', '.join(marks)})" if marks else name
