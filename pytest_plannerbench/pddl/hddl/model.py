"""What the hierarchical part of a domain and of a problem consists of. The conventions are those of `pddl`."""

from collections.abc import Mapping

from msgspec import Struct

from pytest_plannerbench.pddl import model as m


class Task(Struct, frozen=True):
    """A compound task or an action, with its arguments."""

    name: str
    args: tuple[str, ...] = ()


class Network(Struct, frozen=True):
    """The subtasks of a method, or the initial tasks of a problem."""

    parameters: tuple[m.Parameter, ...]
    # Sorted so that each comes after its predecessors.
    tasks: tuple[Task, ...]
    # For each task, the indexes of those that are said to come before it.
    predecessors: tuple[tuple[int, ...], ...]
    # On the parameters alone, whatever the state.
    constraints: m.Condition = m.TRUE

    @property
    def is_totally_ordered(self) -> bool:
        return all(index - 1 in self.predecessors[index] for index in range(1, len(self.tasks)))


class Method(Struct, frozen=True):
    """One way to carry out a compound task. Its parameters are those of its network."""

    name: str
    task: Task
    precondition: m.Condition
    network: Network

    @property
    def key(self) -> tuple[str, str]:
        """What tells it from the domain's other methods: two tasks may each have a method of one name."""
        return self.task.name, self.name


class Methods(Struct, frozen=True):
    """A domain's compound tasks and their methods."""

    # Each compound task's parameters.
    tasks: Mapping[str, tuple[m.Parameter, ...]]
    # For each compound task, its methods by name.
    methods: Mapping[str, Mapping[str, Method]]
