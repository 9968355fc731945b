"""A domain and a problem as they were given: text, model and, where there is one, the STRIPS form."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache

from msgspec import structs

from pytest_plannerbench.equivalence.extraction import end_of_form, extract_problem
from pytest_plannerbench.equivalence.fragment import problem_graph, strips_domain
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
    domain_text: str
    domain: Domain
    text: str
    problem: Problem

    def strips(self) -> tuple[StripsDomain, ProblemGraph]:
        """Raises `BeyondStripsError` if there is no such form."""
        return strips_domain(self.domain), problem_graph(self.domain, self.problem)

    def with_goal(self, facts: Iterable[Fact]) -> "Statement":
        """For validating plans only: the text keeps its goal."""
        goal = m.And(tuple(m.Atom(fact[0], fact[1:]) for fact in sorted(facts)))
        return replace(self, problem=structs.replace(self.problem, goal=goal))

    def is_solved_by(self, plan: list[Fact]) -> bool:
        return judge_plan(self.domain, self.problem, "\n".join(map(show, plan)), _EPSILON).valid is True


@lru_cache(maxsize=32)
def read_domain_text(text: str, source: str) -> Domain:
    return parse_domain(_with_newlines(text), source)


def read_statement(domain_text: str, domain: Domain, text: str, source: str) -> Statement:
    """Raises `PddlError` unless the text holds a problem that fits the domain."""
    definition = extract_problem(_with_newlines(text))
    problem = parse_problem(definition, domain, source)
    if faults := misfits(domain, structs.replace(problem, facts=problem.facts | _denied_at_start(definition))):
        more = f"; and {len(faults) - 3} more" if len(faults) > 3 else ""
        raise PddlError(f"{source}: does not fit the domain {domain.name}: {'; '.join(faults[:3])}{more}.")
    return Statement(_with_newlines(domain_text), domain, definition, problem)


def _denied_at_start(definition: str) -> set[Fact]:
    """The reader drops `(not ...)` from the initial state, since it says nothing. Its names must still be declared."""
    text = without_comments(definition)
    inits = (text[found.start() : end_of_form(text, found.start())] for found in re.finditer(r"\(\s*:init\b", text))
    return {tuple(fact.split()) for init in inits for fact in re.findall(r"\(\s*not\s*\(\s*(\w[^()]*)\)", init)}


def without_comments(text: str) -> str:
    """And in lower case."""
    return re.sub(r";.*", "", text).lower()


def _with_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n").removeprefix("\ufeff")
