"""Pairs the subtasks that a plan lists for a task with those that its method declares.

The plan does not say which is which, and a method may have several subtasks of one name. A pairing must agree in
names and arguments, under one binding of the method's parameters. The method's order must hold among the steps, and
the format also wants it to hold among the ids on the line. So a totally ordered method has at most one pairing.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import islice

from pytest_plannerbench.common.errors import suggest
from pytest_plannerbench.pddl import model as m
from pytest_plannerbench.pddl.hddl.model import Method, Network, Task
from pytest_plannerbench.validation.hierarchical.pairing import Matching, Pairing, Slots, show_task
from pytest_plannerbench.validation.hierarchical.tree import Node
from pytest_plannerbench.validation.state import State
from pytest_plannerbench.validation.verdict import CannotJudge

# In a partial order, pairing is NP-hard. So the search has a budget, which plain plans never come near.
_SPARE_TRIES = 300_000
_TRIES_PER_LINE = 20


class Matcher:
    """Finds the pairings for the tasks of one plan."""

    def __init__(self, state: State, plan_lines: int) -> None:
        self._state = state
        self._tries_left = _SPARE_TRIES + _TRIES_PER_LINE * plan_lines
        self._slots: dict[tuple[str, str], Slots] = {}
        self._first: dict[int, Matching] = {}

    def check(self, node: Node) -> None:
        """Raises `Invalid` unless the task has some pairing."""
        method = node.method
        assert method
        self._check_arguments(node)
        names = sorted(child.name for child in node.children)
        if names != self._slots_of(method).names:
            raise node.invalid(_why_names_differ(node, method.network))
        misfits: list[str] = []
        first = next(self._search(node, method, misfits), None)
        if first is None:
            raise node.invalid(misfits[0])
        self._first[node.id] = first

    def matchings(self, node: Node) -> Iterator[Matching]:
        """Every pairing of a task that has been checked, but for those that only swap equal subtasks."""
        yield self._first[node.id]
        if node.method and self._slots_of(node.method).is_ambiguous:
            for matching in islice(self._search(node, node.method, []), 1, None):
                # Each pairing has all of its subtasks placed again.
                self._spend(node, node.size)
                yield matching

    def _slots_of(self, method: Method) -> Slots:
        if method.key not in self._slots:
            self._slots[method.key] = Slots(method.network, self._state)
        return self._slots[method.key]

    def _spend(self, node: Node, tries: int) -> None:
        self._tries_left -= tries
        if self._tries_left < 0:
            raise CannotJudge(f"so many ways to pair the subtasks of {node} with the declared ones")

    def _check_arguments(self, node: Node) -> None:
        """Checks a task's arguments against its declaration, which may be narrower than its method's parameters."""
        methods = self._state.domain.htn
        if node.is_root or methods is None:
            return
        parameters = methods.tasks[node.name]
        if len(node.args) != len(parameters):
            raise node.invalid(f"'{node.name}' takes {len(parameters)} argument(s), not {len(node.args)}")
        for value, parameter in zip(node.args, parameters, strict=True):
            if value not in self._state.members(parameter.types):
                raise node.invalid(self._wrong_argument(value, parameter))

    def _wrong_argument(self, value: str, parameter: m.Parameter) -> str:
        objects = self._state.members(("object",))
        if value not in objects:
            return f"there is no object '{value}'. {suggest(value[:100], objects)}"
        return f"'{value}' is not of type {' or '.join(parameter.types)}, as {parameter.name} requires"

    def _search(self, node: Node, method: Method, misfits: list[str]) -> Iterator[Matching]:
        """Backtracks through the pairings, child by child. The reason for the first dead end goes to `misfits`."""
        pairing = Pairing(self._slots_of(method))
        misfit = pairing.bind_task(method.task, node)
        if misfit:
            misfits.append(misfit)
            return
        children = node.children
        if not children:
            yield pairing.matching()
            return
        # For each child that is paired, and for the next: the slots that have not been tried for it.
        untried = [pairing.open_slots(children[0])]
        while untried:
            child = children[len(untried) - 1]
            if not untried[-1]:
                if not misfits:
                    misfits.append(pairing.why_no_slot(child))
                untried.pop()
                if untried:
                    pairing.take_back()
                continue
            self._spend(node, 1)
            if not pairing.fill(untried[-1].pop(), child):
                continue
            if len(untried) < len(children):
                untried.append(pairing.open_slots(children[len(untried)]))
            else:
                yield pairing.matching()
                pairing.take_back()


def _why_names_differ(node: Node, network: Network) -> str:
    """Says which subtask is missing, and which is one too many."""
    declared = Counter(task.name for task in network.tasks)
    listed = Counter(child.name for child in node.children)
    missing = declared - listed
    surplus = listed - declared
    reasons = []
    if missing:
        calls = {Task(child.name, child.args) for child in node.children}
        candidates = [task for task in network.tasks if task.name in missing]
        lacking = next((task for task in candidates if task not in calls), candidates[-1])
        reasons.append(f"its subtask {show_task(lacking, {})} is missing")
    if surplus:
        extra = [child for child in node.children if child.name in surplus][-1]
        reasons.append(f"it has no place for {extra}")
    return ", and ".join(reasons)
