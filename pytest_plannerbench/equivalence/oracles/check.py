"""Tests an oracle against the enumeration of all reachable states."""

import random
from collections.abc import Iterator
from dataclasses import dataclass

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.equivalence.fragment import BeyondStripsError, lifted_task
from pytest_plannerbench.equivalence.graphs import ProblemGraph, SceneGraph
from pytest_plannerbench.equivalence.oracle import Oracle, own_domain
from pytest_plannerbench.equivalence.oracles.matching import MatchedOracle, match_oracle
from pytest_plannerbench.equivalence.statement import Statement, read_statement
from pytest_plannerbench.solving.budget import Budget, OutOfStepsError
from pytest_plannerbench.solving.facts import Fact, is_negated, show, show_some
from pytest_plannerbench.solving.grounding import ground, reachable_states

_STEPS = 20_000_000


@dataclass(frozen=True)
class OracleCheck:
    """How many goals were tried, and for how many the oracle gave a completion and a plan, all of them right."""

    goals: int
    completed: int
    planned: int


def check_oracle(oracle: type[Oracle], problem_text: str, goals: int = 100, seed: int = 0) -> OracleCheck:
    """Test an oracle on a small problem of its domain, and raise `AssertionError` at its first mistake.

    Besides the problem's own goal, it tries `goals` random parts of reachable states.
    """
    model, _ = own_domain(oracle)
    statement = read_statement(oracle.domain, model, problem_text, "problem")
    try:
        domain, graph = statement.strips()
        task = ground(lifted_task(domain, graph), Budget(_STEPS))
        states = reachable_states(task, Budget(_STEPS))
    except BeyondStripsError as feature:
        raise UserError(f"problem: an oracle is never asked about a problem with {feature}.") from feature
    except OutOfStepsError:
        raise UserError("problem: has too many states to enumerate. Use fewer objects.") from None
    matched = match_oracle(domain, [oracle])
    assert matched, "a domain matches itself"
    plain = []
    for state in states:
        plain.append(task.permanent.union(fact for fact in task.facts(state) if not is_negated(fact)))
    tried = 0
    completed = 0
    planned = 0
    for goal in dict.fromkeys([graph.goal.facts, *_random_goals(plain, task.permanent, goals, seed)]):
        goal_states = [state for state in plain if goal <= state]
        if goal_states:
            problem = ProblemGraph(graph.init, SceneGraph(graph.init.objects, goal))
            if oracle().inflate(oracle().reduce(problem)) != problem:
                raise AssertionError(f"{oracle.__name__}.inflate does not undo reduce, for {_describe(problem)}")
            tried += 1
            completed += _check_completion(matched, problem, goal_states)
            planned += _check_plan(matched, problem, statement)
    return OracleCheck(tried, completed, planned)


def _random_goals(
    states: list[frozenset[Fact]], permanent: frozenset[Fact], count: int, seed: int
) -> Iterator[frozenset[Fact]]:
    chance = random.Random(seed)
    for _ in range(count):
        share = chance.random()
        yield frozenset(fact for fact in sorted(chance.choice(states) - permanent) if chance.random() < share)


def _check_completion(oracle: MatchedOracle, problem: ProblemGraph, goal_states: list[frozenset[Fact]]) -> bool:
    """Compare the oracle's completed goal with the true one. Returns whether it gave one."""
    found = oracle.completed_goal(problem)
    if found is None:
        return False
    truth = frozenset.intersection(*goal_states)
    if found != truth:
        fault = f"adds {show_some(found - truth)}" if found - truth else f"misses {show_some(truth - found)}"
        raise AssertionError(f"{oracle.name}.fully_specify {fault}, for {_describe(problem)}")
    return True


def _check_plan(oracle: MatchedOracle, problem: ProblemGraph, statement: Statement) -> bool:
    """Validate the oracle's plan. Returns whether it gave one."""
    plan = oracle.plan(problem)
    if plan is not None and not statement.with_goal(problem.goal.facts).is_solved_by(plan):
        raise AssertionError(f"{oracle.name}.plan is not valid for {_describe(problem)}: {' '.join(map(show, plan))}")
    return plan is not None


def _describe(problem: ProblemGraph) -> str:
    return f"the goal (and {' '.join(map(show, sorted(problem.goal.facts)))})"
