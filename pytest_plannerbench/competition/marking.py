"""The three rules, and the row that a submission's marks add up to."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from pytest_plannerbench.competition.definition import Case
from pytest_plannerbench.competition.findings import Finding, examine
from pytest_plannerbench.competition.measurement import Measurement
from pytest_plannerbench.competition.references import Reference

# A self-reported number that is too good to be true.
IMPLAUSIBLE = "IMPLAUSIBLE"


class Mark(NamedTuple):
    """What one submission earned on one case, with all that it was worked out from."""

    case: Case
    measurement: Measurement
    reference: Reference
    # Its reason is for the competitor, so it never holds a reference.
    finding: Finding
    # From 0 to 1.
    share: float

    @property
    def points(self) -> float:
        return self.share * self.case.weight

    @property
    def basis(self) -> str:
        """Whether the value was validated or self-reported. Empty if there is none."""
        if self.finding.value is None:
            return ""
        return "self-reported" if self.case.self_reported else "validated"

    @property
    def refutes_reference(self) -> bool:
        """Whether a valid plan beats what was said to be the optimum."""
        cost = self.finding.value
        best = self.reference.benchmark
        if cost is None or self.case.self_reported or not (self.reference.optimal or self.case.optimal):
            return False
        if math.isclose(cost, best):
            return False
        return cost > best if self.finding.maximize else cost < best


def mark(case: Case, measurement: Measurement, reference: Reference) -> Mark:
    """Mark a measurement by its case's rule."""
    finding = examine(case, measurement)
    if finding.value is None:
        return Mark(case, measurement, reference, finding, 0.0)
    doubt = _doubt(case, finding.value, reference)
    if doubt:
        return Mark(case, measurement, reference, finding._replace(status=IMPLAUSIBLE, reason=doubt), 0.0)
    share = _share(finding.value, reference.benchmark, more_is_better=case.rule == "score" or finding.maximize)
    if not share:
        finding = finding._replace(reason=f"a {case.rule} of {finding.value:g} earns nothing")
    return Mark(case, measurement, reference, finding, share)


def _doubt(case: Case, value: float, reference: Reference) -> str | None:
    """Why a self-reported number cannot be true, if it cannot."""
    if case.rule == "expansions" and (value <= 0 or value < reference.floor):
        return "no search finds a plan with so few expansions"
    if case.rule == "cost" and case.self_reported and value < reference.benchmark:
        return "the cost is below the best known, and there is no plan to prove it"
    return None


def _share(value: float, benchmark: float, more_is_better: bool) -> float:
    """How near the value comes to the benchmark, from 0 to 1."""
    as_good = value >= benchmark if more_is_better else value <= benchmark
    if as_good:
        return 1.0
    smaller, larger = sorted((value, benchmark))
    if larger < 0:  # a metric may be negative throughout
        return larger / smaller
    return smaller / larger if smaller > 0 else 0.0


def row_of(marks: Sequence[Mark], questions: Iterable[str]) -> dict[str, float]:
    """A submission's total, its runtime, and its score in every question."""
    scores = {}
    for question in questions:
        scores[f"score_{question}"] = math.fsum(each.points for each in marks if each.case.question == question)
    row = {"total": math.fsum(scores.values()), "runtime": sum(each.measurement.runtime for each in marks), **scores}
    return {name: round(value, 3) for name, value in row.items()}
