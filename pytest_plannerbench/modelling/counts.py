"""The counts of one author's answers, in one domain or in all."""

import math
from collections import Counter
from dataclasses import dataclass, field
from statistics import NormalDist
from typing import Any

from pytest_plannerbench.modelling.plan_verdicts import NO_PLAN, SYNTAX
from pytest_plannerbench.modelling.verdict_files import StoredComparison, StoredPlan

# The kinds of failure that are counted by name. The validator's rarer causes count as "other".
FAILURES = (NO_PLAN, SYNTAX, "unknown-action", "bad-arguments", "precondition", "goal", "other")
_CONFIDENCE = 0.95


@dataclass
class ProblemCounts:
    """How many problems passed each of the three questions."""

    attempted: int = 0
    parseable: int = 0
    solvable: int = 0
    equivalent: int = 0
    unknown: int = 0
    # Rows without a verdict yet. They are not among the attempted.
    missing: int = 0

    def add(self, verdict: StoredComparison | None) -> None:
        if verdict is None:
            self.missing += 1
            return
        self.attempted += 1
        self.parseable += verdict.parseable
        self.solvable += verdict.solvable is True
        self.equivalent += verdict.equivalent is True
        self.unknown += verdict.equivalent is None


@dataclass
class PlanCounts:
    """How many plans were valid, and how the others failed."""

    attempted: int = 0
    parseable: int = 0
    valid: int = 0
    optimal: int = 0
    # The attempted rows that give a best cost. Only they can be optimal.
    with_best_cost: int = 0
    # Plans that the validator cannot judge.
    unknown: int = 0
    # Rows without a verdict yet. They are not among the attempted.
    missing: int = 0
    failures: Counter[str] = field(default_factory=Counter)

    def add(self, verdict: StoredPlan | None, best_cost: float | None) -> None:
        if verdict is None:
            self.missing += 1
            return
        self.attempted += 1
        self.parseable += verdict.parseable
        self.valid += verdict.valid is True
        self.optimal += is_optimal(verdict, best_cost) is True
        self.with_best_cost += best_cost is not None
        self.unknown += verdict.valid is None
        if verdict.failure:
            self.failures[verdict.failure if verdict.failure in FAILURES else "other"] += 1

    def summary(self) -> dict[str, Any]:
        """The counts as `summary.json` has them."""
        return {
            "attempted": self.attempted,
            "parseable": self.parseable,
            "valid": self.valid,
            "valid-interval": wilson_interval(self.valid, self.attempted),
            "optimal": self.optimal,
            "with-best-cost": self.with_best_cost,
            "optimal-interval": wilson_interval(self.optimal, self.with_best_cost),
            "unknown": self.unknown,
            "missing": self.missing,
            "failures": {kind: self.failures[kind] for kind in FAILURES},
        }


def is_optimal(verdict: StoredPlan, best_cost: float | None) -> bool | None:
    """Whether the plan is valid and at least as good as the best cost. None if there is no best cost."""
    if best_cost is None:
        return None
    if verdict.cost is None:
        return False
    return math.isclose(verdict.cost, best_cost) or beats(verdict, best_cost)


def beats(verdict: StoredPlan, best_cost: float | None) -> bool:
    """Whether the plan is valid and better than the best cost, which is then wrong."""
    if verdict.cost is None or best_cost is None or math.isclose(verdict.cost, best_cost):
        return False
    return verdict.cost > best_cost if verdict.maximize else verdict.cost < best_cost


def wilson_interval(successes: int, trials: int) -> tuple[float, float] | None:
    """Wilson's 95% score interval for a share. Unlike the textbook one, it has a width at 0% and at 100%."""
    if not trials:
        return None
    z = NormalDist().inv_cdf((1 + _CONFIDENCE) / 2)
    centre = (successes + z**2 / 2) / (trials + z**2)
    spread = z * math.sqrt(successes * (trials - successes) / trials + z**2 / 4) / (trials + z**2)
    return round(max(0.0, centre - spread), 6), round(min(1.0, centre + spread), 6)
