"""Knows the folder layouts: which folder is a problem's domain, and where its domain file may lie."""

from typing import NamedTuple

from pytest_plannerbench.experiment.discovery.names import numbers, without_filler, words
from pytest_plannerbench.experiment.discovery.pairing import DomainChoice, Unpaired
from pytest_plannerbench.experiment.discovery.walk import Folder, PddlFile

# Subfolders that hold the domain files of the problems around them.
DOMAIN_FOLDERS = ("domains", "domain")


class _Namesake(NamedTuple):
    """A folder of problems, and the domain file that it is named after: `oven/` or `oven_test/` and `oven.pddl`."""

    folder: Folder
    domain: PddlFile
    exact: bool


def home_of(folder: Folder) -> Folder:
    """The folder that names the domain of this folder's problems."""
    if folder.parent and is_instance_folder(folder):
        folder = folder.parent
    if folder.parent and _is_instances(folder):
        return folder.parent
    source = _nearest_with_domains(folder)
    if source is None:
        return folder
    namesake = _namesake(folder, source)
    if namesake and _is_one_of_several_domains(namesake.domain, source):
        return namesake.folder
    return source


def is_instance_folder(folder: Folder) -> bool:
    """Whether the folder is one task, like `15-puzzle/instances/korf1`."""
    problems = folder.problems or folder.appended_problems
    return len(problems) == 1 and folder.parent is not None and _is_instances(folder.parent)


class DomainFinder:
    """Pairs the problems of one folder with the nearest domain files at or above it."""

    def __init__(self, folder: Folder) -> None:
        self._source = _nearest_with_domains(folder)
        self._is_near = self._source is folder or (self._source is home_of(folder) and _under_instances(folder))
        if self._source:
            self._namesake = _namesake(folder, self._source)
            self._choice = DomainChoice(self._source.domains, _in_domains_folder(self._source), folder.problems)

    def find(self, problem: PddlFile) -> PddlFile:
        """The problem's domain file. Raises `Unpaired`."""
        if problem.holds_its_domain:
            return problem
        if self._source is None:
            raise Unpaired("there is no domain file in this folder or above it")
        if self._namesake and self._namesake.domain.domain_name == problem.domain_name:
            return self._namesake.domain
        try:
            return self._by_file_name(problem)
        except Unpaired:
            if self._namesake and self._namesake.exact:
                return self._namesake.domain
            raise

    def _by_file_name(self, problem: PddlFile) -> PddlFile:
        domain = self._choice.choose(problem)
        # Benchmarks do have problems that misname their domain, but a far-off file needs more than its place.
        if not self._is_near and domain.domain_name != problem.domain_name:
            raise Unpaired(f"no domain file nearby defines '{problem.domain_name}'")
        return domain


def _namesake(folder: Folder, source: Folder) -> _Namesake | None:
    """The topmost folder between `source` and this one that is named after one of the source's domain files."""
    domains = _domains_of(source)
    by_words: dict[object, list[PddlFile]] = {}
    for domain in domains:
        by_words.setdefault(words(domain.name), []).append(domain)
    way_up = list(folder.upwards())
    for between in reversed(way_up[: way_up.index(source)]):
        key = words(between.name)
        # The mere start of a name does not outrank a domain.pddl, which has no words.
        shortest = max(len(key), 1) if () in by_words else 1
        for length in range(len(key), shortest - 1, -1):
            fitting = by_words.get(key[:length], [])
            if len(fitting) == 1:
                return _Namesake(between, fitting[0], exact=length == len(key))
    return None


def _is_one_of_several_domains(domain: PddlFile, source: Folder) -> bool:
    """Whether the file is a domain in its own right, rather than the folder's own domain or that of one instance."""
    key = without_filler(words(domain.name))
    return len(_domains_of(source)) > 1 and key != numbers(key) and key != words(source.name)


def _nearest_with_domains(folder: Folder) -> Folder | None:
    for above in folder.upwards():
        if above.domains or _in_domains_folder(above):
            return above
    return None


def _domains_of(folder: Folder) -> list[PddlFile]:
    return folder.domains + _in_domains_folder(folder)


def _in_domains_folder(folder: Folder) -> list[PddlFile]:
    domains = []
    for name in DOMAIN_FOLDERS:
        child = folder.children.get(name)
        if child and not child.problems:
            domains += child.domains
    return domains


def _is_instances(folder: Folder) -> bool:
    return folder.name.lower() == "instances" and folder.parent is not None


def _under_instances(folder: Folder) -> bool:
    return _is_instances(folder) or is_instance_folder(folder)
