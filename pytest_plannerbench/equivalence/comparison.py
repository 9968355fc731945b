"""The three questions about a candidate problem: is it parseable, solvable, and equivalent to the reference?"""

from dataclasses import dataclass, replace
from functools import lru_cache

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.common.files import read_text
from pytest_plannerbench.equivalence import reasons
from pytest_plannerbench.equivalence.beyond_strips import solvability_beyond_strips
from pytest_plannerbench.equivalence.brought_domain import note_on_brought_domain
from pytest_plannerbench.equivalence.decision import ISOMORPHISM_STEPS, Decision, GoalComparison
from pytest_plannerbench.equivalence.fragment import BeyondStripsError, strips_domain
from pytest_plannerbench.equivalence.isomorphism import find_isomorphism
from pytest_plannerbench.equivalence.oracles.matching import MatchedOracle, match_oracle
from pytest_plannerbench.equivalence.oracles.registry import known_oracles
from pytest_plannerbench.equivalence.solvability import Solvability, StripsProblem
from pytest_plannerbench.equivalence.statement import Statement, read_domain_text, read_statement
from pytest_plannerbench.equivalence.structures import scene_structure, written_structure
from pytest_plannerbench.pddl import PddlError
from pytest_plannerbench.pddl.syntax import MAX_BYTES
from pytest_plannerbench.solving.budget import Budget, Deadline, OutOfStepsError, OutOfTimeError

# The CPU time that one pair may take, Fast Downward's included.
BUDGET_SECONDS = 30.0
# The search for a plan leaves this much of it, since problems can be shown to differ without one.
_RESERVED_SHARE = 0.1


@dataclass(frozen=True)
class Verdict:
    """The answers to the three questions. None means unknown: neither answer could be proved."""

    parseable: bool
    solvable: bool | None
    equivalent: bool | None
    # The mapping of the objects, what differs, or what stayed open.
    reason: str

    def __str__(self) -> str:
        if self.solvable is False:
            return self.reason
        words = {True: "equivalent", False: "not equivalent", None: "unknown"}
        return f"{words[self.equivalent]}: {self.reason}"


def compare_problems(
    domain_text: str,
    reference_text: str,
    candidate_text: str,
    placeholder: bool = False,
    *,
    budget: float = BUDGET_SECONDS,
) -> Verdict:
    """Decide whether the candidate means the same as the reference. It may stand inside prose or a code fence.

    With `placeholder`, the initial states and the goals may match under different renamings. What is not proved
    within `budget` CPU seconds is unknown. A domain or a reference that cannot be read raises an error, since it is
    not the candidate's fault.
    """
    if not budget > 0:
        raise UserError(f"budget must be a positive number of seconds, not {budget}.")
    reference = read_statement(domain_text, read_domain_text(domain_text, "domain"), reference_text, "reference")
    return judge_candidate(reference, candidate_text, placeholder, budget=budget)


def compare_files(domain: str, reference: str, candidate: str, placeholder: bool, budget: float) -> Verdict:
    """As `compare_problems`, on files, whose paths its messages name."""
    domain_text = read_text(domain, MAX_BYTES)
    reference_text = read_text(reference, MAX_BYTES)
    candidate_text = read_text(candidate, MAX_BYTES)
    statement = read_statement(domain_text, read_domain_text(domain_text, domain), reference_text, reference)
    return judge_candidate(statement, candidate_text, placeholder, source=candidate, budget=budget)


def judge_candidate(
    reference: Statement, text: str, placeholder: bool, *, source: str = "candidate", budget: float = BUDGET_SECONDS
) -> Verdict:
    """As `compare_problems`, on a reference that has been read."""
    try:
        candidate = read_statement(reference.domain_text, reference.domain, text, source)
    except PddlError as error:
        verdict = Verdict(False, False, False, f"not parseable: {error}")
    else:
        verdict = _judge_parsed(reference, candidate, placeholder, budget)
    note = note_on_brought_domain(text, reference.domain)
    if note:
        return replace(verdict, reason=f"{verdict.reason.removesuffix('.')}; {note}")
    return verdict


def _judge_parsed(reference: Statement, candidate: Statement, placeholder: bool, budget: float) -> Verdict:
    """Answer the second and the third question."""
    reserve = _RESERVED_SHARE * budget
    deadline = Deadline(budget - reserve)
    strips_reference = _as_strips(reference, deadline)
    strips_candidate = _as_strips(candidate, deadline)
    solvability = _solvability(candidate, strips_candidate, deadline, budget)
    deadline.extend(reserve)
    if solvability.solvable is False:
        return Verdict(True, False, False, f"not solvable: {solvability.reason}")
    try:
        if isinstance(strips_reference, str):
            decision = _compare_as_written(reference, candidate, strips_reference, deadline)
        elif isinstance(strips_candidate, str):
            decision = _compare_as_written(reference, candidate, strips_candidate, deadline)
        else:
            decision = _compare_strips(strips_reference, strips_candidate, placeholder, deadline)
            if decision.equivalent:
                decision = _compare_metrics(reference, candidate, deadline) or decision
    except OutOfStepsError:
        decision = Decision(None, "the isomorphism test ran out of steps")
    except OutOfTimeError as error:
        decision = Decision(None, _out_of_time(error, budget))
    return _verdict(solvability, decision)


def _solvability(statement: Statement, strips: StripsProblem | str, deadline: Deadline, budget: float) -> Solvability:
    """Whether the problem has a plan, as far as that can be told before the deadline."""
    try:
        if isinstance(strips, StripsProblem):
            return strips.solvability
        return solvability_beyond_strips(statement, deadline)
    except OutOfTimeError as error:
        unknown = Solvability(None, _out_of_time(error, budget))
        if isinstance(strips, StripsProblem):
            strips.solvability = unknown
        return unknown


def _out_of_time(error: OutOfTimeError, budget: float) -> str:
    details = f": {error}" if str(error) else ""
    return f"the budget of {budget:g} CPU seconds ran out{details}"


def _verdict(solvability: Solvability, decision: Decision) -> Verdict:
    """Join the two answers. A candidate for which a plan was sought in vain is not called equivalent."""
    if solvability.solvable or decision.equivalent is False:
        return Verdict(True, solvability.solvable, decision.equivalent, decision.reason)
    reason = f"{decision.reason}; it is not known to be solvable: {solvability.reason}"
    return Verdict(True, None, None if solvability.attempted else decision.equivalent, reason)


def _as_strips(statement: Statement, deadline: Deadline) -> StripsProblem | str:
    """The problem in STRIPS, or the feature that keeps it out."""
    try:
        domain, graph = statement.strips()
    except BeyondStripsError as feature:
        return str(feature)
    return StripsProblem(statement, domain, graph, _oracle_for(statement.domain_text, known_oracles()), deadline)


@lru_cache(maxsize=32)
def _oracle_for(domain_text: str, oracles: tuple[type, ...]) -> MatchedOracle | None:
    return match_oracle(strips_domain(read_domain_text(domain_text, "domain")), oracles)


def _compare_as_written(reference: Statement, candidate: Statement, feature: str, deadline: Deadline) -> Decision:
    """Look for a renaming of the problems as they stand, without completing their goals."""
    unread = reference.domain.unsupported + reference.problem.unsupported + candidate.problem.unsupported
    if unread:
        return Decision(None, f"the reader has no model of {unread[0]}")
    left = written_structure(reference.domain, reference.problem)
    right = written_structure(candidate.domain, candidate.problem)
    mapping = find_isomorphism(left, right, Budget(ISOMORPHISM_STEPS, deadline))
    if mapping is None:
        return Decision(None, f"not a renaming of the reference, and beyond STRIPS ({feature}) goals are not completed")
    return Decision(True, f"the same up to renaming: {reasons.renaming(mapping, reference.problem.objects)}")


def _compare_metrics(reference: Statement, candidate: Statement, deadline: Deadline) -> Decision | None:
    """The decision on problems that are equivalent apart from their metrics. None if the metrics do not matter."""
    if not reference.domain.functions or reference.problem.metric == candidate.problem.metric:
        return None
    decision = _compare_as_written(reference, candidate, "metrics", deadline)
    if decision.equivalent:
        return decision
    return Decision(None, "the same but for the metrics, which are written differently")


def _compare_strips(
    reference: StripsProblem, candidate: StripsProblem, placeholder: bool, deadline: Deadline
) -> Decision:
    """Compare the problems as they stand, then their initial states, and only then their completed goals."""
    constants = reference.domain.fixed_names()
    left = scene_structure(reference.graph.init, constants, reference.graph.goal.facts)
    right = scene_structure(candidate.graph.init, constants, candidate.graph.goal.facts)
    mapping = find_isomorphism(left, right, Budget(ISOMORPHISM_STEPS, deadline))
    if mapping is not None:
        return Decision(True, f"the same up to renaming: {reasons.renaming(mapping, mapping)}")
    left = scene_structure(reference.graph.init, constants)
    right = scene_structure(candidate.graph.init, constants)
    mapping = find_isomorphism(left, right, Budget(ISOMORPHISM_STEPS, deadline))
    if mapping is None:
        return Decision(False, reasons.initial_difference(reference.graph.init, candidate.graph.init))
    if candidate.solvability.solvable is None:
        return Decision(None, "the initial states match")
    if reference.solvability.solvable is None:
        return Decision(None, f"the reference is not known to be solvable: {reference.solvability.reason}")
    if not reference.solvability.solvable:
        return Decision(False, f"the reference is not solvable: {reference.solvability.reason}")
    return GoalComparison(reference, candidate, mapping, placeholder, deadline).decide()
