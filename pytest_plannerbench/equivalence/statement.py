"""A domain and a problem as they were given: text, model and, where there is one, the STRIPS form."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache

from msgspec import structs

from pytest_plannerbench.common.listing import first_few
from pytest_plannerbench.equivalence.extraction import end_of_form, extract_problem
from pytest_plannerbench.equivalence.fragment import problem_graph, require_declared_names, strips_domain
from pytest_plannerbench.equivalence.graphs import ProblemGraph
from pytest_plannerbench.pddl import Domain, PddlError, Problem, parse_domain, parse_problem
from pytest_plannerbench.pddl import model as m
from pytest_plannerbench.pddl.fit import misfits
from pytest_plannerbench.solving.facts import Fact, show
from pytest_plannerbench.solving.strips import StripsDomain
from pytest_plannerbench.validation.judge import judge_plan

_EPSILON = 0.001


@dataclass(frozen=True, eq=False)
class Statement:
    """A problem with its domain, each as text and as the reader's model."""

    domain_text: str
    domain: Domain
    text: str
    problem: Problem

    def strips(self) -> tuple[StripsDomain, ProblemGraph]:
        """The domain and the problem as STRIPS. Raises `BeyondStripsError` if they are not."""
        domain = strips_domain(self.domain)
        graph = problem_graph(self.domain, self.problem)
        require_declared_names(domain, graph)
        return domain, graph

    def with_goal(self, facts: Iterable[Fact]) -> "Statement":
        """The same problem with another goal, for validating plans only: the text keeps its goal."""
        goal = m.And(tuple(m.Atom(fact[0], fact[1:]) for fact in sorted(facts)))
        return replace(self, problem=structs.replace(self.problem, goal=goal))

    def is_solved_by(self, plan: list[Fact]) -> bool:
        return judge_plan(self.domain, self.problem, "\n".join(map(show, plan)), _EPSILON).valid is True


@lru_cache(maxsize=32)
def read_domain_text(text: str, source: str) -> Domain:
    return parse_domain(with_newlines(text), source)


def read_statement(domain_text: str, domain: Domain, text: str, source: str) -> Statement:
    """The problem that stands in a text. Raises `PddlError` unless there is one that fits the domain."""
    definition = extract_problem(with_newlines(text))
    problem = parse_problem(definition, domain, source)
    mentioned = problem.facts | _denied_at_start(definition)
    faults = misfits(domain, structs.replace(problem, facts=mentioned))
    if faults:
        raise PddlError(f"{source}: does not fit the domain {domain.name}: {first_few(faults, 3, '; ')}.")
    return Statement(with_newlines(domain_text), domain, definition, problem)


def _denied_at_start(definition: str) -> set[Fact]:
    """The facts that the initial state negates. The reader drops them, but their names must still be declared."""
    text = without_comments(definition)
    denied = set()
    for section in re.finditer(r"\(\s*:init\b", text):
        init = text[section.start() : end_of_form(text, section.start())]
        for fact in re.findall(r"\(\s*not\s*\(\s*(\w[^()]*)\)", init):
            denied.add(tuple(fact.split()))
    return denied


def without_comments(text: str) -> str:
    """The text without comments, and in lower case."""
    return re.sub(r";.*", "", text).lower()


def with_newlines(text: str) -> str:
    """The text with bare newlines and without a byte order mark, as if it had been read from a file."""
    return text.replace("\r\n", "\n").replace("\r", "\n").removeprefix("\ufeff")
