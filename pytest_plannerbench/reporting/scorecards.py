"""Each planner's IPC scores, with and without the domains that it forfeits."""

import math
from collections.abc import Collection

import msgspec

from pytest_plannerbench.reporting.evaluation import Evaluation
from pytest_plannerbench.results.row import Row
from pytest_plannerbench.results.status import Status


class Scores(msgspec.Struct, frozen=True):
    """The sums over some solved tasks."""

    solved: int
    quality: float
    time: float
    agile: float


class Scorecard(msgspec.Struct, frozen=True):
    """One planner's scores."""

    plain: Scores
    # The domains in which the planner gave an invalid or falsely optimal plan, and its scores without them.
    forfeited: list[str]
    after_forfeits: Scores


def scorecards(evaluation: Evaluation) -> dict[str, Scorecard]:
    """By planner."""
    cards = {}
    for tag, forfeited in _forfeited_domains(evaluation).items():
        solved = evaluation.solved[tag]
        plain = _scores(evaluation, solved.values())
        after_forfeits = plain
        if forfeited:
            kept = [pair for task_id, pair in solved.items() if evaluation.domain_of[task_id].label not in forfeited]
            after_forfeits = _scores(evaluation, kept)
        cards[tag] = Scorecard(plain, sorted(forfeited), after_forfeits)
    return cards


def _scores(evaluation: Evaluation, solved: Collection[Row]) -> Scores:
    def total(name: str) -> float:
        return math.fsum(map(evaluation.attributes[name].of, solved))

    return Scores(len(solved), total("quality_score"), total("time_score"), total("agile_score"))


def _forfeited_domains(evaluation: Evaluation) -> dict[str, set[str]]:
    offences = [run for run in evaluation.faults if run.status is Status.INVALID]
    refuted = {found.claim.name for found in evaluation.contradictions if found.kind == "optimal"}
    if refuted:
        # At a lowered time limit, only a claim that was made in time counts.
        offences += [run for run in evaluation.runs if run.optimal and run.solved and run.name in refuted]
    forfeited: dict[str, set[str]] = {tag: set() for tag in evaluation.planners}
    for run in offences:
        forfeited[run.planner].add(evaluation.domain_of[run.task.task_id].label)
    return forfeited
