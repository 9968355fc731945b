"""`tasks.sets`: a union of domains, single tasks and named sets."""

import os
from collections.abc import Iterable, Mapping

from pytest_plannerbench.common.errors import UserError, suggest
from pytest_plannerbench.common.listing import first_few
from pytest_plannerbench.experiment.config_file import fold
from pytest_plannerbench.experiment.discovery import domain_id
from pytest_plannerbench.experiment.named_sets import PREFIX, SETS_FILE, NamedSets
from pytest_plannerbench.experiment.task import Task


class SetChoice:
    """The tasks that the entries of `sets` name, among those that were found. `suites` maps labels to folders.

    `task_ids` are those tasks. `domains` has the name of each domain that was asked for, in lower case, also where it
    has no task. `misses` has a sentence for each named set of which a part is absent.
    """

    def __init__(self, entries: Iterable[str], found: list[Task], suites: Mapping[str, str]) -> None:
        self.task_ids: set[str] = set()
        self.domains: set[str] = set()
        self.misses: list[str] = []
        self._found = found
        self._suites = suites
        self._files: dict[str, NamedSets] | None = None
        self._by_name: dict[str, list[Task]] = {}
        for task in found:
            for name in _names_of(task):
                self._by_name.setdefault(name, []).append(task)
        for entry in entries:
            self._add(entry.strip())

    def _add(self, entry: str) -> None:
        tasks = self._by_name.get(entry.casefold())
        if tasks:
            self.task_ids.update(task.task_id for task in tasks)
        elif not self._add_named_set(entry):
            raise UserError(f"sets: '{entry}' is no domain, task or named set. {self._hint(entry)}")

    def _add_named_set(self, entry: str) -> bool:
        """Add the set of this name from each suite that has one, and return whether any has."""
        known = False
        for label, file in self._set_files().items():
            for name in file.names:
                if fold(entry) in (fold(name), fold(PREFIX + name), fold(f"{label}:{name}")):
                    self._add_members(label, name, file.members(name))
                    known = True
        return known

    def _add_members(self, label: str, name: str, members: list[str]) -> None:
        absent = []
        for member in members:
            tasks = [task for task in self._by_name.get(member.casefold(), []) if task.suite == label]
            self.task_ids.update(task.task_id for task in tasks)
            self.domains.add(member.partition(":")[0].casefold())
            if not tasks:
                absent.append(member)
        if absent:
            self.misses.append(f"{name} is incomplete, as {self._suites[label]} lacks {first_few(absent, 10)}.")

    def _set_files(self) -> dict[str, NamedSets]:
        if self._files is None:
            paths = {label: os.path.join(folder, SETS_FILE) for label, folder in self._suites.items()}
            self._files = {label: NamedSets(path) for label, path in paths.items() if os.path.isfile(path)}
        return self._files

    def _hint(self, entry: str) -> str:
        domain, colon, _ = entry.rpartition(":")
        siblings = self._by_name.get(domain.casefold())
        if colon and siblings:
            return suggest(entry, [f"{domain}:{os.path.basename(task.problem_file)}" for task in siblings])
        known = {task.domain for task in self._found}
        if colon:
            return suggest(domain, known)
        if not self._set_files():
            return f"{suggest(entry, known)} Named sets need a {SETS_FILE} in the task folder, and there is none."
        return suggest(entry, known | {name for file in self._set_files().values() for name in file.names})


def _names_of(task: Task) -> set[str]:
    """Each entry that names the task or its domain, in lower case."""
    folder = domain_id(task).partition(":")[2]
    domains = {task.domain, folder, f"{task.suite}:{task.domain}", domain_id(task)}
    instances = {task.task_id.rpartition(":")[2], task.path.removeprefix(f"{folder}/")}
    if os.path.basename(task.path).startswith(task.instance):
        instances |= {os.path.basename(task.path), task.instance}
    names = domains | {f"{domain}:{instance}" for domain in domains for instance in instances}
    return {name.casefold() for name in names}
