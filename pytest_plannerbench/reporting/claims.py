"""Claims that no validator can check, held against the other results and the known bounds."""

from collections.abc import Sequence
from typing import Literal

import msgspec

from pytest_plannerbench.results.row import Row, is_number
from pytest_plannerbench.results.status import Status

# Bounds files round their costs.
_RELATIVE_SLACK = 1e-9
_INITIAL_ESTIMATE = ("initial-h-value", "initial_h_value")

# What was claimed: that there is no plan, that a plan is the best, or that no plan beats the initial heuristic value.
_Kind = Literal["unsolvable", "optimal", "heuristic"]


class Contradiction(msgspec.Struct, frozen=True):
    """A run whose claim another result refutes, and a sentence that says how."""

    claim: Row
    text: str
    kind: _Kind


def find_contradictions(runs: Sequence[Row], epsilon: float) -> list[Contradiction]:
    """Every refuted claim, in the order of the runs' names."""
    unsolvable = Status.UNSOLVABLE
    claims = [run for run in runs if run.optimal or run.status is unsolvable]
    if not claims:
        return []
    valid = _best_plans([run for run in runs if run.validated and run.solved])
    imported = _best_plans([run for run in runs if run.imported_from and run.solved])
    found = []
    for claim in claims:
        witness = valid.get(claim.task.task_id)
        texts: dict[_Kind, str | None] = {}
        if claim.status is unsolvable:
            texts["unsolvable"] = _false_proof(claim, witness, imported.get(claim.task.task_id))
        if claim.optimal:
            texts["optimal"] = _false_optimum(claim, witness, epsilon)
            texts["heuristic"] = _overestimate(claim, witness)
        found += [Contradiction(claim, f"{claim.name}: {text}", kind) for kind, text in texts.items() if text]
    return sorted(found, key=lambda contradiction: contradiction.claim.name)


def known_cost(row: Row) -> float | None:
    """The bound that a known plan reaches: the upper one, or for a maximised metric the lower."""
    if not row.task.bounds:
        return None
    lower, upper = row.task.bounds
    return lower if row.maximize else upper


def beyond_bounds(runs: Sequence[Row]) -> list[str]:
    """A sentence for each valid plan that the bounds file says cannot exist."""
    notes = []
    for run in runs:
        if not run.task.bounds or not run.validated or run.true_cost is None:
            continue
        lower, upper = run.task.bounds
        bound = upper if run.maximize else lower
        if bound is not None and _gain(run, run.true_cost, bound) > _RELATIVE_SLACK * abs(bound):
            notes.append(
                f"{run.name}: its valid plan costs {run.true_cost:.10g}, beyond the proven bound {bound:.10g}."
            )
    return notes


def _gain(row: Row, cost: float, other: float) -> float:
    """By how much `cost` is better than `other`."""
    return cost - other if row.maximize else other - cost


def _best_plans(solved: Sequence[Row]) -> dict[str, Row]:
    """By task id, the run with the best cost."""
    best: dict[str, Row] = {}
    for run in solved:
        to_beat = best.setdefault(run.task.task_id, run).true_cost
        cost = run.true_cost
        if cost is not None and (to_beat is None or _gain(run, cost, to_beat) > 0):
            best[run.task.task_id] = run
    return best


def _false_proof(claim: Row, witness: Row | None, imported: Row | None) -> str | None:
    if witness:
        return f"claims UNSOLVABLE, but {witness.planner} has a valid plan."
    known = known_cost(claim)
    if known is not None:
        return f"claims UNSOLVABLE, but the bounds file knows a plan of cost {known:.10g}."
    if imported:
        return f"claims UNSOLVABLE, but {imported.planner} solved it (imported, and not validated here)."
    return None


def _false_optimum(claim: Row, witness: Row | None, epsilon: float) -> str | None:
    cost = claim.true_cost
    if cost is None:
        return None
    slack = _RELATIVE_SLACK * abs(cost)
    if claim.task.track == "temporal":
        # Two optimal schedules can differ by the gaps that their planners leave between dependent actions.
        slack = epsilon * (claim.plan_length or 1)
    start = f"claims that cost {cost:.10g} is optimal, but"
    if witness and witness.true_cost is not None and _gain(claim, witness.true_cost, cost) > slack:
        return f"{start} {witness.planner} has a valid plan of cost {witness.true_cost:.10g}."
    known = known_cost(claim)
    if known is not None and _gain(claim, known, cost) > slack:
        return f"{start} the bounds file knows a plan of cost {known:.10g}."
    return None


def _overestimate(claim: Row, witness: Row | None) -> str | None:
    """An optimal planner's heuristic must be admissible, and no optimal cost is above that of a valid plan."""
    if witness is None or witness.true_cost is None or witness.maximize:
        return None
    cost = witness.true_cost
    for name in _INITIAL_ESTIMATE:
        estimate = claim.stats.get(name, "")
        if is_number(estimate) and estimate - cost > _RELATIVE_SLACK * abs(cost):
            return (
                f"is marked optimal and has the initial heuristic value {estimate:.10g}, "
                f"but {witness.planner} has a valid plan of cost {cost:.10g}."
            )
    return None
