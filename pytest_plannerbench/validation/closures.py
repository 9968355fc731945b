"""Joins compiled tests and searches into larger ones.

The loops here are written out, since they take half the time of `all` and `any` over a generator.

A binding under which a quantifier's body has no value, because it reads an undefined fluent, must not decide more
for being tried first. So a search goes on past it, and raises its error only after the last binding.
"""

from collections.abc import Callable, Container, Iterable, Iterator

from pytest_plannerbench.pddl.model import Fact
from pytest_plannerbench.validation.arithmetic import Env, Test
from pytest_plannerbench.validation.verdict import CannotJudge, Invalid, NoValue, weightier

# Binds some variables in place, and yields once for each binding.
Search = Callable[[Env], Iterator[None]]
# The objects that a variable may stand for.
Candidates = Callable[[Env], Iterable[str]]
FactMaker = Callable[[Env], Fact]


def all_of(tests: list[Test], atoms: Iterable[FactMaker] = (), facts: Container[Fact] = ()) -> Test:
    """A test that first the atoms are among the facts, and then each of the tests holds."""
    if len(tests) == 1 and not atoms:
        return tests[0]

    def test(env: Env) -> bool:
        for atom in atoms:
            if atom(env) not in facts:
                return False
        for each in tests:  # noqa: SIM110
            if not each(env):
                return False
        return True

    return test


def any_of(tests: list[Test]) -> Test:
    def test(env: Env) -> bool:
        for each in tests:  # noqa: SIM110
            if each(env):
                return True
        return False

    return test


def finds(searches: list[Search], if_found: bool) -> Test:
    """A test that gives `if_found` if any search yields, and else the opposite. Only a lone search may raise."""

    def test(env: Env) -> bool:
        for search in searches:
            for _ in search(env):
                return if_found
        return not if_found

    return test


def once(_: Env) -> Iterator[None]:
    """The search over no variables."""
    yield


def guarded(guard: Test, search: Search) -> Search:
    """The search, where the guard holds."""
    return lambda env: search(env) if guard(env) else iter(())


def loop(slot: int, candidates: Candidates, test: Test, inner: Search | None) -> Search:
    """A search that puts each candidate in the slot, and goes on to the inner search where the test holds."""

    def search(env: Env) -> Iterator[None]:
        failure: NoValue | None = None
        for candidate in candidates(env):
            env[slot] = candidate
            try:
                if not test(env):
                    continue
                if inner:
                    yield from inner(env)
                else:
                    yield
            except (Invalid, CannotJudge) as error:
                failure = weightier(failure, error)
        if failure:
            raise failure

    return search
