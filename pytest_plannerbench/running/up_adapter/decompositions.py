"""An engine's hierarchical plan as text, in the format of IPC 2020. UP's own text leaves out the decomposition."""

from collections import deque
from graphlib import TopologicalSorter
from typing import Any

from unified_planning.plans import ActionInstance

from pytest_plannerbench.pddl.plans import CompoundTask, Decomposition, Plan, Step


def hierarchical_lines(plan: Any, actions: list[Any], problem: Any) -> list[str]:
    """The lines of a `HierarchicalPlan`, whose actions are given in the order of their execution."""
    # Two uses of one action are equal, and only their identity tells them apart.
    ids = {id(action): number for number, action in enumerate(actions)}
    pending: deque[Any] = deque()

    def ids_of_subtasks(network: Any, decomposition: Any) -> tuple[int, ...]:
        instances = [decomposition.subtasks[label] for label in _labels_in_order(network, decomposition)]
        for instance in instances:
            if id(instance) not in ids:
                ids[id(instance)] = len(ids)
                if not isinstance(instance, ActionInstance):
                    pending.append(instance)
        return tuple(ids[id(instance)] for instance in instances)

    roots = ids_of_subtasks(problem.task_network, plan.decomposition)
    tasks = []
    while pending:
        instance = pending.popleft()
        method = instance.method
        subtasks = ids_of_subtasks(method, instance.decomposition)
        name = method.achieved_task.task.name
        tasks.append(CompoundTask(ids[id(instance)], name, _task_arguments(instance), method.name, subtasks))
    steps = [Step(action.action.name, tuple(map(str, action.actual_parameters))) for action in actions]
    return Plan(steps, decomposition=Decomposition(tuple(range(len(steps))), roots, tuple(tasks))).lines()


def _labels_in_order(network: Any, decomposition: Any) -> list[str]:
    """The labels of the decomposed subtasks, in an order that the network allows, as the format wants."""
    sorter: TopologicalSorter[str] = TopologicalSorter()
    for subtask in network.subtasks:
        sorter.add(subtask.identifier)
    for label in decomposition.subtasks:
        sorter.add(label)
    for earlier, later in network.partial_order() or ():
        sorter.add(later, earlier)
    # What the engine left out stays out, for the validator to find.
    return [label for label in sorter.static_order() if label in decomposition.subtasks]


def _task_arguments(instance: Any) -> tuple[str, ...]:
    """The arguments of the task that a method instance achieves."""
    method = instance.method
    values = {parameter.name: value for parameter, value in zip(method.parameters, instance.parameters, strict=True)}
    return tuple(str(values[parameter.name]) for parameter in method.achieved_task.parameters)
