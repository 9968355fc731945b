"""Chooses a problem's domain file among those of one folder. When in doubt it chooses none."""

from collections.abc import Callable, Iterable

from pytest_plannerbench.experiment.discovery.names import (
    Words,
    numbers,
    shape,
    without_filler,
    without_glued_roles,
    words,
)
from pytest_plannerbench.experiment.discovery.notes import listed
from pytest_plannerbench.experiment.discovery.walk import PddlFile


class Unpaired(Exception):
    """The message says why a problem has no domain file. It is the same for problems with the same fault."""


class DomainChoice:
    """The domain files that serve some problems: shared ones, and ones named after a single problem."""

    def __init__(self, beside: list[PddlFile], in_domains_folder: list[PddlFile], problems: Iterable[PddlFile]) -> None:
        self._domains = beside + in_domains_folder
        self._plain = [domain for domain in self._domains if not words(domain.name)]
        named = [domain for domain in self._domains if words(domain.name)]
        problem_keys = [words(problem.name) for problem in problems] if named else []
        self._by_name = _grouped(named, tuple)
        self._by_number = _grouped(named, without_filler)
        self._by_bare_words = _grouped(filter(_says_more_than_a_number, named), without_glued_roles)
        self._by_numbers_alone = _grouped(named, numbers)
        if self._plain and not all(map(self._named_exactly, problem_keys)):
            # Beside a domain.pddl, a stray domain2.pddl is a variant of it, not the domain of p2.pddl.
            self._by_number = _grouped([domain for domain in named if domain in in_domains_folder], without_filler)
        self._taken = {domain for key in problem_keys for domain in self._named_exactly(key)}
        self._series_with_own_domains = {shape(key) for key in problem_keys if self._own_domains(key)}

    def choose(self, problem: PddlFile) -> PddlFile:
        """The problem's domain file. Raises `Unpaired`."""
        if not self._by_name and len(self._plain) == 1:
            return self._plain[0]
        key = words(problem.name)
        candidates = self._own_domains(key) or self._shared_domains(problem, key) or self._sibling_domains(problem, key)
        if not candidates:
            raise Unpaired("their own domain file is absent")
        return _only(candidates, problem)

    def _named_exactly(self, key: Words) -> list[PddlFile]:
        named = self._by_name.get(key) or self._by_number.get(without_filler(key))
        if named or not self._by_bare_words:
            return named or []
        return self._by_bare_words.get(without_glued_roles(key), [])

    def _own_domains(self, key: Words) -> list[PddlFile]:
        """The files named after the problem. `p01-domain` also serves `p01-airport1`, unless there is a `p01`."""
        exact = self._named_exactly(key)
        if exact:
            return exact
        for length in range(len(key) - 1, 0, -1):
            start = key[:length]
            own = self._named_exactly(start)
            if own and not numbers(start):
                # A bare name, such as pipes.pddl for pipes-1.pddl, does not outrank domain.pddl.
                return own + self._plain
            free = [domain for domain in own if domain not in self._taken]
            if free:
                return free
        return []

    def _shared_domains(self, problem: PddlFile, key: Words) -> list[PddlFile]:
        """The files that are not named after another problem."""
        shared = [domain for domain in self._domains if not self._is_named_after_another(domain, key)]
        if self._taken or len(shared) < len(self._domains):
            # Others have a domain file each, so this one's may be absent. Only the declared name can vouch for a pair.
            return [domain for domain in shared if domain.domain_name == problem.domain_name]
        return shared

    def _sibling_domains(self, problem: PddlFile, key: Words) -> list[PddlFile]:
        """For a series without domain files of its own, those of the series that it varies: `dom01` for `satprob01`."""
        if shape(key) in self._series_with_own_domains:
            return []
        return [
            domain
            for domain in self._by_numbers_alone.get(numbers(key), [])
            if set(without_filler(words(domain.name))) <= set(key) and domain.domain_name == problem.domain_name
        ]

    def _is_named_after_another(self, domain: PddlFile, problem_key: Words) -> bool:
        key = without_filler(words(domain.name))
        if not numbers(key):
            return False
        return domain in self._taken or shape(key) == shape(without_filler(problem_key))[: len(key)]


def _grouped(domains: Iterable[PddlFile], spelling: Callable[[Words], Words]) -> dict[Words, list[PddlFile]]:
    """The domain files by this spelling of their names."""
    groups: dict[Words, list[PddlFile]] = {}
    for domain in domains:
        key = spelling(words(domain.name))
        if key:
            groups.setdefault(key, []).append(domain)
    return groups


def _says_more_than_a_number(domain: PddlFile) -> bool:
    key = without_glued_roles(words(domain.name))
    return key != numbers(key)


def _only(candidates: list[PddlFile], problem: PddlFile) -> PddlFile:
    """The one candidate. Of several, those that define the domain which the problem names win, then domain.pddl."""
    if len(candidates) > 1:
        candidates = [domain for domain in candidates if domain.domain_name == problem.domain_name] or candidates
        candidates = [domain for domain in candidates if not words(domain.name)] or candidates
    if len(candidates) > 1:
        names = listed((domain.name for domain in candidates), most=3)
        raise Unpaired(f"several domain files fit ({names}; call the right one domain.pddl)")
    return candidates[0]
