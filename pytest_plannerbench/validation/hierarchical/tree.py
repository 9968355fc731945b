"""Joins the lines of a hierarchical plan to a tree, in which every id has exactly one place."""

import sys
from collections.abc import Sequence

from msgspec import Struct

from pytest_plannerbench.common.errors import suggest
from pytest_plannerbench.pddl import model as m
from pytest_plannerbench.pddl.hddl.model import Method, Methods, Network, Task
from pytest_plannerbench.pddl.plans import CompoundTask, Decomposition, Step
from pytest_plannerbench.validation.verdict import Invalid

# The `first` of a node that has no step below it, so that a minimum ignores it.
_NEVER = sys.maxsize
_ROOT_ID = -1


class Node(Struct, eq=False):
    """A step, a compound task or the root of a plan."""

    id: int
    name: str
    args: tuple[str, ...]
    # None for a step. The root's is the initial network, as a method without a name.
    method: Method | None = None
    # In the order of the plan's line.
    children: list["Node"] = []
    # The steps below it lie within `steps[first:end]`, and both bounds are tight.
    first: int = _NEVER
    end: int = 0
    # The number of nodes from it downwards.
    size: int = 1

    @property
    def is_root(self) -> bool:
        return self.id == _ROOT_ID

    def __str__(self) -> str:
        if self.is_root:
            return "the initial network"
        kind = "task" if self.method else "action"
        return f"{kind} {self.id} ({' '.join((self.name, *self.args))})"

    def invalid(self, reason: str) -> Invalid:
        """The error for something that is wrong with this node's method."""
        if self.is_root or self.method is None:
            return _invalid(f"{self}: {reason}")
        return _invalid(f"{self}, by method {self.method.name}: {reason}")


def build_tree(domain: m.Domain, initial: Network, steps: list[Step], decomposition: Decomposition) -> list[Node]:
    """The root and then the compound tasks, each before those below it."""
    methods = domain.htn or Methods({}, {})
    roots, tasks = _without_wrapper(decomposition, methods)
    nodes: dict[int, Node] = {}
    for index, (step_id, step) in enumerate(zip(decomposition.step_ids, steps, strict=True)):
        _add(nodes, _step_node(step_id, step, index, domain))
    for task in tasks:
        _add(nodes, _task_node(task, methods, domain))
    root = Node(_ROOT_ID, "", (), Method("", Task(""), m.TRUE, initial))
    parents: dict[int, Node] = {}
    _adopt(root, roots, nodes, parents)
    for task in tasks:
        _adopt(nodes[task.id], task.subtasks, nodes, parents)
    compound = _top_down(root)
    _refuse_strays(nodes, parents, compound)
    _measure(compound)
    return compound


def _invalid(reason: str) -> Invalid:
    return Invalid(reason, "decomposition")


def _without_wrapper(decomposition: Decomposition, methods: Methods) -> tuple[Sequence[int], Sequence[CompoundTask]]:
    """The roots and the tasks, without the task `__top` that some planners put above the initial ones."""
    wrappers = [task for task in decomposition.tasks if (task.id,) == decomposition.roots]
    if len(wrappers) != 1 or wrappers[0].name != "__top" or "__top" in methods.tasks:
        return decomposition.roots, decomposition.tasks
    return wrappers[0].subtasks, [task for task in decomposition.tasks if task is not wrappers[0]]


def _add(nodes: dict[int, Node], node: Node) -> None:
    if node.id in nodes:
        raise _invalid(f"{nodes[node.id]} and {node} have the same id")
    nodes[node.id] = node


def _step_node(step_id: int, step: Step, index: int, domain: m.Domain) -> Node:
    node = Node(step_id, step.name, step.args, first=index, end=index + 1)
    if step.name in domain.actions:
        return node
    if domain.htn and step.name in domain.htn.tasks:
        raise _invalid(f"{node}: '{step.name}' is a compound task, which needs a method and cannot be a step")
    hint = suggest(step.name[:100], domain.actions)
    raise Invalid(f"{node}: there is no action '{step.name}'. {hint}", "unknown-action")


def _task_node(task: CompoundTask, methods: Methods, domain: m.Domain) -> Node:
    choices = methods.methods.get(task.name)
    if choices is not None and task.method in choices:
        return Node(task.id, task.name, task.args, choices[task.method])
    if choices is not None:
        reason = f"'{task.name}' has no method '{task.method}'. {suggest(task.method[:100], choices)}"
    elif task.name in domain.actions:
        reason = f"'{task.name}' is an action, which has no methods"
    else:
        reason = f"there is no compound task '{task.name}'. {suggest(task.name[:100], methods.tasks)}"
    raise Invalid(f"task {task.id} ({' '.join((task.name, *task.args))}): {reason}", "unknown-action")


def _adopt(parent: Node, ids: Sequence[int], nodes: dict[int, Node], parents: dict[int, Node]) -> None:
    """Gives the parent its children, none of which may have a parent yet."""
    for child_id in ids:
        if child_id not in nodes:
            error = parent.invalid(f"no line of the plan has the id {child_id}")
            # This is what a file that was cut short looks like.
            error.fault = "syntax"
            raise error
        child = nodes[child_id]
        if child_id in parents:
            raise parent.invalid(f"{child} is used twice: it is already a subtask of {parents[child_id]}")
        parents[child_id] = parent
        parent.children.append(child)


def _top_down(root: Node) -> list[Node]:
    """The root and the compound tasks below it, in the order in which one reads the tree."""
    found = []
    pending = [root]
    while pending:
        node = pending.pop()
        found.append(node)
        pending += [child for child in reversed(node.children) if child.method]
    return found


def _refuse_strays(nodes: dict[int, Node], parents: dict[int, Node], reached: list[Node]) -> None:
    for node in nodes.values():
        if node.id not in parents:
            raise _invalid(f"{node} is no subtask of any task, and not on the line 'root'")
    reached_ids = {node.id for node in reached}
    for node in nodes.values():
        if node.method and node.id not in reached_ids:
            raise _invalid(f"{node} does not descend from the root: it lies in or below a cycle of tasks")


def _measure(top_down: list[Node]) -> None:
    """Sets `first`, `end` and `size`, from the leaves upwards."""
    for node in reversed(top_down):
        for child in node.children:
            node.first = min(node.first, child.first)
            node.end = max(node.end, child.end)
            node.size += child.size
