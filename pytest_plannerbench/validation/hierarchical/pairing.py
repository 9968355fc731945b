"""One pairing of a task's children with its method's subtasks, built up and taken back a child at a time.

A child is a subtask as the plan lists it. A slot is the index of a subtask in the method's network.
"""

from collections import defaultdict
from typing import NamedTuple

from pytest_plannerbench.pddl.hddl.model import Network, Task
from pytest_plannerbench.validation.hierarchical.tree import Node
from pytest_plannerbench.validation.state import State

Binding = dict[str, str]


class Matching(NamedTuple):
    """A complete pairing."""

    # In the order of the slots.
    children: tuple[Node, ...]
    # The parameters that the task or a subtask mentions.
    binding: Binding


class Slots:
    """What pairing needs to know of a network, worked out once."""

    def __init__(self, network: Network, state: State) -> None:
        self.network = network
        self.names = sorted(task.name for task in network.tasks)
        self.types = {parameter.name: parameter.types for parameter in network.parameters}
        self.objects = {name: state.members(types) for name, types in self.types.items()}
        self.is_ambiguous = len(set(self.names)) < len(self.names) and not network.is_totally_ordered
        # What a child must look like: the whole call if that has no variables, else just the name.
        self.keys = [task.name if self.types.keys() & task.args else task for task in network.tasks]
        # For each slot, those that wait for it to be filled, and the number of those that it waits for.
        self.waiting: list[list[int]] = [[] for _ in network.tasks]
        self.awaited = [0] * len(network.tasks)
        for slot, predecessors in enumerate(network.predecessors):
            for earlier in predecessors:
                self._make_wait(slot, earlier)
        self._queue_twins()
        self.initially_open = [slot for slot, count in enumerate(self.awaited) if not count]

    def _make_wait(self, slot: int, earlier: int) -> None:
        self.waiting[earlier].append(slot)
        self.awaited[slot] += 1

    def _queue_twins(self) -> None:
        """Has slots with the same call and the same place in the order filled in turn: swapping them is no news."""
        successors = [tuple(slots) for slots in self.waiting]
        last_of_kind: dict[object, int] = {}
        for slot, task in enumerate(self.network.tasks):
            kind = (task, self.network.predecessors[slot], successors[slot])
            if kind in last_of_kind:
                self._make_wait(slot, last_of_kind[kind])
            last_of_kind[kind] = slot


class _Filled(NamedTuple):
    """A slot's child."""

    child: Node
    # Of the child and all that must come before it, the one whose steps end last.
    last_to_end: Node
    newly_bound: Binding


class Pairing:
    """The slots that are filled so far, and the binding that they make."""

    def __init__(self, slots: Slots) -> None:
        self._slots = slots
        self._tasks = slots.network.tasks
        self._binding: Binding = {}
        # In the order in which they were filled.
        self._filled: dict[int, _Filled] = {}
        self._awaited = slots.awaited.copy()
        # The empty slots that wait for no other, by their keys.
        self._open: defaultdict[Task | str, set[int]] = defaultdict(set)
        for slot in slots.initially_open:
            self._open[slots.keys[slot]].add(slot)

    def bind_task(self, task: Task, node: Node) -> str:
        """Binds the parameters in the method's own task. Returns why that fails, or nothing."""
        new = self._unify(task, node)
        if isinstance(new, str):
            return new
        self._binding = new
        return ""

    def open_slots(self, child: Node) -> list[int]:
        """The slots that the child might fill next, with the first of them last."""
        slots = self._open[child.name] | self._open[Task(child.name, child.args)]
        return sorted(slots, reverse=True)

    def fill(self, slot: int, child: Node) -> bool:
        """Puts the child in an open slot, if it fits there."""
        filled = self._fit(slot, child)
        if isinstance(filled, str):
            return False
        self._filled[slot] = filled
        self._binding.update(filled.newly_bound)
        keys = self._slots.keys
        self._open[keys[slot]].remove(slot)
        for later in self._slots.waiting[slot]:
            self._awaited[later] -= 1
            if not self._awaited[later]:
                self._open[keys[later]].add(later)
        return True

    def take_back(self) -> None:
        """Empties the slot that was filled last."""
        slot, filled = self._filled.popitem()
        for name in filled.newly_bound:
            del self._binding[name]
        keys = self._slots.keys
        self._open[keys[slot]].add(slot)
        for later in self._slots.waiting[slot]:
            self._awaited[later] += 1
            self._open[keys[later]].discard(later)

    def matching(self) -> Matching:
        children = [self._filled[slot].child for slot in range(len(self._tasks))]
        return Matching(tuple(children), self._binding.copy())

    def why_no_slot(self, child: Node) -> str:
        """Why the child fits none of the empty slots of its name."""
        empty = [slot for slot, task in enumerate(self._tasks) if task.name == child.name and slot not in self._filled]
        fitting = [slot for slot in empty if not isinstance(self._unify(self._tasks[slot], child), str)]
        if not fitting:
            return str(self._unify(self._tasks[empty[0]], child))
        slot = fitting[0]
        for earlier in self._slots.network.predecessors[slot]:
            if earlier not in self._filled:
                awaited = show_task(self._tasks[earlier], self._binding)
                return f"{awaited} must come before {child}, but the ids are not listed in that order"
        return str(self._fit(slot, child))

    def _fit(self, slot: int, child: Node) -> _Filled | str:
        """The child in the slot, whose predecessors are filled, or why it cannot be there."""
        new = self._unify(self._tasks[slot], child)
        if isinstance(new, str):
            return new
        last_to_end = child
        for predecessor in self._slots.network.predecessors[slot]:
            earlier = self._filled[predecessor].last_to_end
            if earlier.end > child.first:
                return (
                    f"{earlier} must come before {child}, but it ends with step {earlier.end} "
                    f"and the other starts with step {child.first + 1}"
                )
            if earlier.end > last_to_end.end:
                last_to_end = earlier
        return _Filled(child, last_to_end, new)

    def _unify(self, task: Task, node: Node) -> Binding | str:
        """The further parameters to bind so that the task becomes the node, or why there are none."""
        if len(task.args) != len(node.args):
            return f"{node} should have {len(task.args)} argument(s)"
        objects = self._slots.objects
        new: Binding = {}
        for term, value in zip(task.args, node.args, strict=True):
            wanted = self._binding.get(term) or new.get(term)
            if wanted is None and term in objects:
                if value not in objects[term]:
                    types = " or ".join(self._slots.types[term])
                    return f"in {node}, '{value}' is no object of type {types}, as {term} requires"
                new[term] = value
            elif value != (wanted or term):
                return f"it needs {show_task(task, self._binding | new)}, and has {node}"
        return new


def show_task(task: Task, binding: Binding) -> str:
    args = [binding.get(term, term) for term in task.args]
    return f"({' '.join([task.name, *args])})"
