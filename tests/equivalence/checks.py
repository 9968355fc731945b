"""One random trial of each property. The tests run a few seeds of each."""

from random import Random

from equivalence.brute_force import TooManyStatesError, completed_goal, label, states_of
from equivalence.worlds import WORLDS, Puzzle, invented, near_miss, oddly_started, some_of

from pytest_plannerbench.equivalence import compare_problems
from pytest_plannerbench.equivalence.completion import Completion
from pytest_plannerbench.equivalence.solvability import StripsProblem
from pytest_plannerbench.equivalence.statement import read_domain_text, read_statement
from pytest_plannerbench.solving.budget import Budget
from pytest_plannerbench.solving.search import find_plan

_SMALL = {"blocksworld": (1, 4), "gripper": (3, 6), "floor-tile": (4, 7), "rover-single": (4, 7), "invented": (2, 3)}
NAMES = list(_SMALL)


def small_puzzle(world: str, chance: Random) -> Puzzle:
    """Half of them start in a state that the domain's author did not foresee. Most can be solved."""
    while True:
        puzzle = WORLDS.get(world, invented)(chance.randint(*_SMALL[world]), chance)
        for _ in range(chance.choice((0, 0, 0, 1, 1, 2))):
            puzzle = oddly_started(puzzle, chance)
        try:
            states = states_of(puzzle)
        except TooManyStatesError:
            continue
        if chance.random() < 0.3:
            return puzzle
        if len(states) > 1 or chance.random() < 0.1:
            return puzzle.with_goal(some_of(some_of(chance.choice(states), chance), chance))


def check_verdict(world: str, seed: int) -> tuple[bool, bool] | None:
    """Returns the label, or None if the pair was too large to label."""
    chance = Random(seed)
    reference = small_puzzle(world, chance)
    completed = completed_goal(reference)
    fuller = reference.with_goal(reference.goal | some_of(completed or (), chance))
    candidate = near_miss(fuller, chance) if chance.random() < 0.7 else fuller.renamed(chance)
    placeholder = chance.random() < 0.4
    try:
        expected = label(reference, candidate, placeholder)
    except TooManyStatesError:
        return None
    verdict = compare_problems(reference.domain, reference.text, candidate.text, placeholder)
    found = verdict.solvable, verdict.equivalent
    assert found == expected, f"seed {seed}: {verdict}\n{reference.domain}\n{reference.text}\n{candidate.text}"
    return expected


def check_negation(world: str, seed: int) -> bool | None:
    """With one negated fact more, the goal states are as before or fewer. Returns whether they are as before."""
    chance = Random(seed)
    reference = small_puzzle(world, chance)
    denied = chance.choice([reference.random_fact(chance), *sorted(chance.choice(states_of(reference)))[:3]])
    goal_states = [state for state in states_of(reference) if reference.goal <= state]
    left = [state for state in goal_states if denied not in state]
    candidate = reference.text.replace("(:goal (and", f"(:goal (and (not ({' '.join(denied)}))")
    verdict = compare_problems(reference.domain, reference.text, candidate)
    expected = bool(left), bool(left) and left == goal_states
    assert (verdict.solvable, verdict.equivalent) == expected, (
        f"seed {seed}: {verdict}\n{reference.domain}\n{candidate}"
    )
    return expected[1] if left else None


def check_each_proof(world: str, seed: int) -> bool:
    """No other method may cover for one that is unsound. Returns whether the problem was solvable."""
    puzzle = small_puzzle(world, Random(seed))
    story = f"seed {seed}\n{puzzle.domain}\n{puzzle.text}"
    statement = read_statement(puzzle.domain, read_domain_text(puzzle.domain, "d"), puzzle.text, "p")
    problem, truth = StripsProblem(statement, *statement.strips(), None), completed_goal(puzzle)
    invariants, task = problem.invariants, problem.invariants.task
    if not any(map(task.never_holds, puzzle.goal)):
        plan = find_plan(invariants.actions, task.init, task.mask(puzzle.goal), Budget(10**8))
        assert (plan is None) == (truth is None), story
    assert problem.solvability.solvable == (truth is not None), story
    if truth is None:
        return False

    def fresh() -> Completion:
        return Completion(invariants, puzzle.goal, problem.end_of(problem.solvability.plan))

    searched, enumerated = fresh(), fresh()
    searched.search(searched.undecided, 10**8, Budget(10**9))
    enumerated.enumerate_states(10**8)
    assert searched.proved == enumerated.proved == truth, story
    assert not searched.undecided | enumerated.undecided, story
    problem.strengthen_invariants()
    deduced = fresh()
    deduced.apply_conservation_laws(deduced.undecided)
    assert deduced.proved <= truth <= deduced.proved | deduced.undecided, story
    for state in map(task.state, states_of(puzzle)[::7]):
        assert not invariants.excluded_by(state) & state, story
    return True
