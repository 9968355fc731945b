"""Derived predicates, worked out only for the atoms that are asked for."""

from collections.abc import Callable
from operator import contains

from pytest_plannerbench.pddl import model as m
from pytest_plannerbench.validation import strata
from pytest_plannerbench.validation.evaluation import Compiler
from pytest_plannerbench.validation.state import State
from pytest_plannerbench.validation.verdict import CannotJudge, Invalid, NoValue, weightier

_STACK_BUDGET = 250  # Python frames that rules which call rules may take.


class _Postponed(Exception):
    """The stack is deep: work out this atom from the top, then try again."""

    def __init__(self, fact: m.Fact) -> None:
        self.fact = fact


class _Fixpoint:
    """The atoms of mutually recursive predicates that one question has led to."""

    def __init__(self, group: str, fact: m.Fact) -> None:
        self.group = group
        self.current = fact
        self.pending = [fact]
        # For each atom, the atoms whose rules asked for it.
        self.askers: dict[m.Fact, dict[m.Fact, None]] = {fact: {}}
        # The atoms whose rules met an undefined value when they were last tried.
        self.failures: dict[m.Fact, NoValue] = {}

    def note(self, fact: m.Fact) -> None:
        """Records that the current atom asks for this one."""
        if fact not in self.askers:
            self.askers[fact] = {}
            self.pending.append(fact)
        self.askers[fact][self.current] = None

    def spread_failures(self, proved: dict[m.Fact, bool]) -> None:
        """An unproved atom that asked for one without a value has none either."""
        pending = list(self.failures)
        while pending:
            fact = pending.pop()
            for asker in self.askers[fact]:
                if asker not in proved and asker not in self.failures:
                    self.failures[asker] = self.failures[fact]
                    pending.append(asker)


class Derivation:
    """Answers `state.holds` for derived atoms.

    Within a recursive group, an atom that is not proved yet counts as false, and whoever asked is tried again once it
    is proved. That gives the least fixpoint without recursion, because such atoms never stand under a negation.
    """

    def __init__(self, state: State) -> None:
        state.holds = self.holds
        self._facts = state.facts
        self._known = state.known_derived
        uses = strata.dependencies(state.domain.derived)
        self._group = strata.recursive_groups(uses)
        # The predicates whose rules use no others, and so need no fixpoint.
        self._direct = {name for name in uses if not uses[name]}
        self._rules: dict[str, list[Callable[[m.Fact], bool]]] = {}
        self._frames = dict.fromkeys(self._group.values(), 0)
        for name, rules in state.domain.derived.items():
            self._rules[name] = [_compile(state, rule) for rule in rules]
            deepest = 6 + max(_frames(rule.body) for rule in rules)
            group = self._group[name]
            self._frames[group] = max(self._frames[group], deepest)
        self._fixpoint: _Fixpoint | None = None
        self._stack = 0
        # Postponed atoms that turned out to have no value, while one question is open.
        self._failures: dict[m.Fact, NoValue] = {}

    def holds(self, fact: m.Fact) -> bool:
        known = self._known
        if fact in known:
            return known[fact]
        if fact[0] in self._direct:
            known[fact] = self._follows(fact)
        elif self._fixpoint is None:
            self._solve_from_the_top(fact)
        elif self._fixpoint.group == self._group[fact[0]]:
            self._fixpoint.note(fact)
            return False
        elif fact in self._failures:
            raise self._failures[fact]
        elif self._stack > _STACK_BUDGET:
            raise _Postponed(fact)
        else:
            self._solve(fact)
        return known[fact]

    def _solve_from_the_top(self, fact: m.Fact) -> None:
        self._failures.clear()
        questions = [fact]
        while questions:
            try:
                self._solve(questions[-1])
                questions.pop()
            except _Postponed as postponed:
                questions.append(postponed.fact)
            except (Invalid, CannotJudge) as error:
                self._failures[questions.pop()] = error
        if fact in self._failures:
            raise self._failures[fact]

    def _solve(self, question: m.Fact) -> None:
        """Makes the atom known, with all of its group that it leads to, or raises if it has no value."""
        outer = self._fixpoint
        fixpoint = _Fixpoint(self._group[question[0]], question)
        self._fixpoint = fixpoint
        self._stack += self._frames[fixpoint.group]
        try:
            self._prove_pending(fixpoint)
        finally:
            self._fixpoint = outer
            self._stack -= self._frames[fixpoint.group]
        if fixpoint.failures:
            fixpoint.spread_failures(self._known)
        for fact in fixpoint.askers:
            if fact not in fixpoint.failures:
                self._known.setdefault(fact, False)
        if question in fixpoint.failures:
            raise fixpoint.failures[question]

    def _prove_pending(self, fixpoint: _Fixpoint) -> None:
        while fixpoint.pending:
            fact = fixpoint.pending.pop()
            if fact in self._known:
                continue
            fixpoint.current = fact
            if fixpoint.failures:
                fixpoint.failures.pop(fact, None)
            try:
                if self._follows(fact):
                    self._known[fact] = True
                    fixpoint.pending += fixpoint.askers[fact]
            except (Invalid, CannotJudge) as error:
                fixpoint.failures[fact] = error

    def _follows(self, fact: m.Fact) -> bool:
        """Whether any rule gives the atom. One that does outweighs another that meets an undefined value."""
        args = fact[1:]
        failure: NoValue | None = None
        for rule in self._rules[fact[0]]:
            try:
                if rule(args):
                    return True
            except (Invalid, CannotJudge) as error:
                failure = weightier(failure, error)
        if fact in self._facts:
            return True
        if failure:
            raise failure
        return False


def _compile(state: State, rule: m.Rule) -> Callable[[m.Fact], bool]:
    """A test of whether the rule gives its head for some arguments."""
    compiler = Compiler(state, [parameter.name for parameter in rule.parameters])
    body = compiler.test(rule.body)
    types = [state.members(parameter.types) for parameter in rule.parameters]
    other_slots = compiler.environment()[len(types) :]

    def applies(args: m.Fact) -> bool:
        if len(args) != len(types) or not all(map(contains, types, args)):
            return False
        return body([*args, *other_slots])

    return applies


def _frames(node: m.Condition | m.Expression) -> int:
    """An upper bound on the stack that evaluating takes."""
    own = 3 + len(node.variables) if isinstance(node, m.Exists | m.Forall) else 1
    return own + max(map(_frames, m.children(node)), default=1)
