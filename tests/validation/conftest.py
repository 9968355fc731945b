import pytest

from pytest_plannerbench.pddl import parse_domain, parse_problem
from pytest_plannerbench.validation.judge import judge_plan


@pytest.fixture(scope="session")
def judge():
    """Judges a plan, given the sections of its domain and of its problem."""

    def verdict(domain_sections, problem_sections, plan, epsilon=0.001, time_step=None):
        domain = parse_domain(f"(define (domain d) {domain_sections})")
        problem = parse_problem(f"(define (problem p) (:domain d) {problem_sections})", domain)
        return judge_plan(domain, problem, plan, epsilon, time_step=time_step)

    return verdict
