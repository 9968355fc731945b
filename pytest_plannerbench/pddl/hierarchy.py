"""Which objects a type has."""

from collections.abc import Iterable

from pytest_plannerbench.pddl.model import Domain, Problem


class Hierarchy:
    """A task's objects and constants, by type."""

    def __init__(self, domain: Domain, problem: Problem) -> None:
        self.declared = {**domain.constants, **problem.objects}
        for name, types in domain.constants.items():
            self.declared[name] = tuple(dict.fromkeys(types + self.declared[name]))
        self._subtypes: dict[str, list[str]] = {}
        for name, parents in domain.types.items():
            for parent in parents:
                self._subtypes.setdefault(parent, []).append(name)
        self._members: dict[tuple[str, ...], dict[str, None]] = {("object",): dict.fromkeys(self.declared)}

    def members(self, types: tuple[str, ...]) -> dict[str, None]:
        """The objects of any of these types or their subtypes: a set that keeps the order of declaration."""
        if types not in self._members:
            below = self._with_subtypes(types)
            self._members[types] = {
                name: None for name, own in self.declared.items() if "object" in below or not below.isdisjoint(own)
            }
        return self._members[types]

    def _with_subtypes(self, types: Iterable[str]) -> set[str]:
        found = set()
        pending = list(types)
        while pending:
            name = pending.pop()
            if name not in found:
                found.add(name)
                pending += self._subtypes.get(name, ())
        return found
