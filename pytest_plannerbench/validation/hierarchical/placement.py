"""Finds each method a state in which its precondition holds.

A precondition counts as a subtask without effects that comes before the method's other subtasks. So it may hold in
any state after all that is ordered before the task, and before the task's first step and all that is ordered after.
Placing each as early as it can be leaves the most room for the others, so only pairings need to be tried in turn.

A state is named by its position: the number of steps before it.
"""

from collections.abc import Generator
from typing import NamedTuple

from pytest_plannerbench.pddl.hddl.model import Method
from pytest_plannerbench.validation.hierarchical.history import History
from pytest_plannerbench.validation.hierarchical.matching import Matcher
from pytest_plannerbench.validation.hierarchical.pairing import Binding, Matching
from pytest_plannerbench.validation.hierarchical.preconditions import MethodCondition
from pytest_plannerbench.validation.hierarchical.tree import Node
from pytest_plannerbench.validation.verdict import Invalid


class _Window(NamedTuple):
    """A task, and the first and last position that the order allows it."""

    node: Node
    earliest: int
    latest: int


class _Failure(NamedTuple):
    """Why a task has no place in a window."""

    error: Invalid
    # The window of the task that gave up last: this task's own, or a subtask's.
    window: _Window


# The earliest position by which all of a task can be over, or why there is none.
_Outcome = int | _Failure
# Yields the window of a subtask, and is sent that subtask's outcome. This stands in for recursion.
_Work = Generator[_Window, _Outcome, _Outcome]


class Placement:
    """Places the preconditions of one plan."""

    def __init__(self, history: History, matcher: Matcher) -> None:
        self._history = history
        self._matcher = matcher
        self._conditions: dict[tuple[str, str], MethodCondition] = {}

    def check(self, root: Node) -> None:
        """Raises `Invalid` unless every method has a place."""
        known: dict[_Window, _Outcome] = {}
        whole = _Window(root, 0, len(self._history.steps))
        stack = [(whole, self._place(whole))]
        answer: _Outcome | None = None
        while stack:
            window, work = stack[-1]
            try:
                wanted = next(work) if answer is None else work.send(answer)
            except StopIteration as done:
                answer = known[window] = done.value
                stack.pop()
                continue
            answer = known.get(wanted)
            if answer is None:
                stack.append((wanted, self._place(wanted)))
        if isinstance(answer, _Failure):
            raise answer.error

    def _place(self, window: _Window) -> _Work:
        """The best outcome of the task's pairings."""
        node = window.node
        ends = []
        errors = []
        for matching in self._matcher.matchings(node):
            outcome = yield from self._place_matching(window, matching)
            if isinstance(outcome, _Failure):
                errors.append(outcome.error)
                if _fails_in_any_pairing(outcome, window):
                    break
            elif node.is_root or outcome == max(window.earliest, node.end):
                return outcome
            else:
                ends.append(outcome)
        if ends:
            return min(ends)
        return _Failure(errors[0], window)

    def _place_matching(self, window: _Window, matching: Matching) -> _Work:
        node = window.node
        method = node.method
        assert method
        try:
            start = self._place_precondition(window, method, matching.binding)
        except Invalid as error:
            return _Failure(error, window)
        predecessors = method.network.predecessors
        deadlines = _deadlines(matching.children, predecessors, window.latest)
        ends: list[int] = []
        for child, earlier_ones, deadline in zip(matching.children, predecessors, deadlines, strict=True):
            if child.method is None:
                ends.append(child.end)
                continue
            earliest = max([start, *(ends[index] for index in earlier_ones)])
            outcome = yield _Window(child, earliest, deadline)
            if isinstance(outcome, _Failure):
                return outcome
            ends.append(outcome)
        return max([start, *ends])

    def _place_precondition(self, window: _Window, method: Method, binding: Binding) -> int:
        """The first position of the window at which the method applies. Raises `Invalid` if there is none."""
        node = window.node
        condition = self._condition(method)
        if condition.without_objects:
            raise node.invalid(f"there is no object of the type that {condition.without_objects[0].name} requires")
        if condition.is_trivial:
            return window.earliest
        env = condition.environment(binding)
        if not condition.constraints_hold(env):
            raise node.invalid(f"its constraint {condition.why_constraints_fail(binding)}")
        latest = min(window.latest, node.first)
        for position in range(window.earliest, latest + 1):
            self._history.go_to(position)
            try:
                if condition.holds(env):
                    return position
            except Invalid as undefined:
                # A state in which the precondition reads an undefined value is just not the one.
                if position == latest:
                    raise node.invalid(f"its precondition {undefined}, {self._describe(latest)}") from None
        reason = f"its precondition {condition.why_precondition_fails(binding)} {self._describe(latest)}"
        if window.earliest < latest:
            reason += f", and the precondition holds in no earlier state, back to {self._describe(window.earliest)}"
        raise node.invalid(reason)

    def _condition(self, method: Method) -> MethodCondition:
        key = method.key
        if key not in self._conditions:
            self._conditions[key] = MethodCondition(self._history.state, method)
        return self._conditions[key]

    def _describe(self, position: int) -> str:
        if position == len(self._history.steps):
            return "at the plan's end"
        return f"before step {position + 1}"


def _fails_in_any_pairing(failure: _Failure, window: _Window) -> bool:
    """Whether a subtask failed although it had all of its parent's window."""
    failed = failure.window
    return failed.node is not window.node and (failed.earliest, failed.latest) == (window.earliest, window.latest)


def _deadlines(children: tuple[Node, ...], predecessors: tuple[tuple[int, ...], ...], latest: int) -> list[int]:
    """For each subtask, the position of the first step that is ordered after it."""
    deadlines = [latest] * len(children)
    for index in reversed(range(len(children))):
        limit = min(deadlines[index], children[index].first)
        for earlier in predecessors[index]:
            deadlines[earlier] = min(deadlines[earlier], limit)
    return deadlines
