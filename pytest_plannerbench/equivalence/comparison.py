"""The three questions about a candidate problem: is it parseable, solvable, and equivalent to the reference?"""

from dataclasses import dataclass
from functools import lru_cache

from pytest_plannerbench.common.files import read_text
from pytest_plannerbench.equivalence import reasons
from pytest_plannerbench.equivalence.beyond_strips import solvability_beyond_strips
from pytest_plannerbench.equivalence.decision import ISOMORPHISM_STEPS, Answer, GoalComparison
from pytest_plannerbench.equivalence.fragment import BeyondStripsError, strips_domain
from pytest_plannerbench.equivalence.isomorphism import find_isomorphism
from pytest_plannerbench.equivalence.oracles.matching import MatchedOracle, match_oracle
from pytest_plannerbench.equivalence.oracles.registry import known_oracles
from pytest_plannerbench.equivalence.solvability import Solvability, StripsProblem
from pytest_plannerbench.equivalence.statement import Statement, read_domain_text, read_statement
from pytest_plannerbench.equivalence.structures import scene_structure, written_structure
from pytest_plannerbench.pddl import PddlError
from pytest_plannerbench.pddl.syntax import MAX_BYTES
from pytest_plannerbench.solving.budget import Budget, OutOfStepsError


@dataclass(frozen=True)
class Verdict:
    """None means unknown: neither answer could be proved."""

    parseable: bool
    solvable: bool | None
    equivalent: bool | None
    # The mapping of the objects, what differs, or what stayed open.
    reason: str

    def __str__(self) -> str:
        words = {True: "equivalent", False: "not equivalent", None: "unknown"}
        return f"{words[self.equivalent]}: {self.reason}" if self.solvable is not False else self.reason


def compare_problems(domain_text: str, reference_text: str, candidate_text: str, placeholder: bool = False) -> Verdict:
    """Whether the candidate means the same as the reference. It may stand inside prose or a code fence.

    With `placeholder`, the initial states and the goals may match under different renamings. A domain or a
    reference that cannot be read raises an error, since it is not the candidate's fault.
    """
    reference = read_statement(domain_text, read_domain_text(domain_text, "domain"), reference_text, "reference")
    return judge_candidate(reference, candidate_text, placeholder)


def compare_files(domain: str, reference: str, candidate: str, placeholder: bool) -> Verdict:
    """As `compare_problems`, with the paths in its messages."""
    domain_text, reference_text, candidate_text = (
        read_text(path, MAX_BYTES) for path in (domain, reference, candidate)
    )
    statement = read_statement(domain_text, read_domain_text(domain_text, domain), reference_text, reference)
    return judge_candidate(statement, candidate_text, placeholder, candidate)


def judge_candidate(reference: Statement, text: str, placeholder: bool, source: str = "candidate") -> Verdict:
    try:
        candidate = read_statement(reference.domain_text, reference.domain, text, source)
    except PddlError as error:
        return Verdict(False, False, False, f"not parseable: {error}")
    theirs, ours = _as_strips(reference), _as_strips(candidate)
    solvability = ours.solvability if isinstance(ours, StripsProblem) else solvability_beyond_strips(candidate)
    if solvability.solvable is False:
        return Verdict(True, False, False, f"not solvable: {solvability.reason}")
    try:
        if isinstance(theirs, str) or isinstance(ours, str):
            answer = _compare_as_written(reference, candidate, theirs if isinstance(theirs, str) else str(ours))
        else:
            answer = _compare_strips(theirs, ours, placeholder)
            if answer[0] and reference.domain.functions and reference.problem.metric != candidate.problem.metric:
                answer = _compare_metrics(reference, candidate)
    except OutOfStepsError:
        answer = None, "the isomorphism test ran out of steps"
    return _verdict(solvability, *answer)


def _verdict(solvability: Solvability, equivalent: bool | None, reason: str) -> Verdict:
    if solvability.solvable is None and equivalent is not False:
        reason = f"{reason}; it is not known to be solvable: {solvability.reason}"
        equivalent = None if solvability.attempted else equivalent
    return Verdict(True, solvability.solvable, equivalent, reason)


def _as_strips(statement: Statement) -> StripsProblem | str:
    """The problem in STRIPS, or the feature that keeps it out."""
    try:
        domain, graph = statement.strips()
    except BeyondStripsError as feature:
        return str(feature)
    return StripsProblem(statement, domain, graph, _oracle_for(statement.domain_text, known_oracles()))


@lru_cache(maxsize=32)
def _oracle_for(domain_text: str, oracles: tuple[type, ...]) -> MatchedOracle | None:
    return match_oracle(strips_domain(read_domain_text(domain_text, "domain")), oracles)


def _compare_as_written(reference: Statement, candidate: Statement, feature: str) -> Answer:
    if unread := reference.domain.unsupported + reference.problem.unsupported + candidate.problem.unsupported:
        return None, f"the reader has no model of {unread[0]}"
    left, right = (written_structure(side.domain, side.problem) for side in (reference, candidate))
    if (mapping := find_isomorphism(left, right, Budget(ISOMORPHISM_STEPS))) is None:
        return None, f"not a renaming of the reference, and beyond STRIPS ({feature}) goals are not completed"
    return True, f"the same up to renaming: {reasons.renaming(mapping, reference.problem.objects)}"


def _compare_metrics(reference: Statement, candidate: Statement) -> Answer:
    """For problems that are otherwise equivalent."""
    answer = _compare_as_written(reference, candidate, "metrics")
    return answer if answer[0] else (None, "the same but for the metrics, which are written differently")


def _compare_strips(reference: StripsProblem, candidate: StripsProblem, placeholder: bool) -> Answer:
    graphs, constants = (reference.graph, candidate.graph), reference.domain.constants
    left, right = (scene_structure(graph.init, constants, graph.goal.facts) for graph in graphs)
    if (mapping := find_isomorphism(left, right, Budget(ISOMORPHISM_STEPS))) is not None:
        return True, f"the same up to renaming: {reasons.renaming(mapping, mapping)}"
    left, right = (scene_structure(graph.init, constants) for graph in graphs)
    if (mapping := find_isomorphism(left, right, Budget(ISOMORPHISM_STEPS))) is None:
        return False, reasons.initial_difference(reference.graph.init, candidate.graph.init)
    if candidate.solvability.solvable is None:
        return None, "the initial states match"
    if reference.solvability.solvable is None:
        return None, f"the reference is not known to be solvable: {reference.solvability.reason}"
    if not reference.solvability.solvable:
        return False, f"the reference is not solvable: {reference.solvability.reason}"
    return GoalComparison(reference, candidate, mapping, placeholder).decide()
