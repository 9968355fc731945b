"""Formulas to closures that evaluate them in the current state.

The closures of one action, rule or goal share an environment: a list with a slot for each variable, and also for each
predicate and constant, so that a single `itemgetter` call builds a fact. No text ever becomes code.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from operator import itemgetter
from typing import Any

from pytest_plannerbench.pddl import model as m
from pytest_plannerbench.validation import closures
from pytest_plannerbench.validation.arithmetic import NEGATED, OPERATIONS, Env, Test, Value
from pytest_plannerbench.validation.closures import Candidates, FactMaker, Search
from pytest_plannerbench.validation.state import State, undefined

__all__ = ["DURATION", "Compiler", "Env", "Search", "Signed", "Test", "Value", "signed_conjuncts"]

# A condition, and whether it is wanted to be true or false.
Signed = tuple[m.Condition, bool]
# Gives a metric's `total-time` and `is-violated`.
Measured = Callable[[m.Expression], m.Number]

DURATION = " duration"  # The slot's name; the space keeps it apart from any name in a file.


def signed_conjuncts(condition: m.Condition, wanted: bool = True) -> list[Signed]:
    """The parts that must all come out as signed, for the condition to come out as wanted."""
    if isinstance(condition, m.Not):
        return signed_conjuncts(condition.body, not wanted)
    if isinstance(condition, m.And | m.Or) and isinstance(condition, m.And) == wanted:
        found = []
        for part in condition.parts:
            found += signed_conjuncts(part, wanted)
        return found
    if isinstance(condition, m.Imply) and not wanted:
        return signed_conjuncts(condition.premise) + signed_conjuncts(condition.conclusion, False)
    return [(condition, wanted)]


class Compiler:
    """Compiles formulas that share one environment.

    Make environments only after the last formula is compiled, since each may add slots.
    """

    def __init__(self, state: State, parameters: Iterable[str] = ()) -> None:
        self.state = state
        self.slots = {name: index for index, name in enumerate(parameters)}
        self._template: Env = list(self.slots)
        self._fluents: dict[m.Fluent, Value] = {}

    def environment(self, arguments: Sequence[object] = ()) -> Env:
        """A new environment, with the arguments in the parameters' slots."""
        return [*arguments, *self._template[len(arguments) :]]

    def binding(self, env: Env, variables: Iterable[m.Parameter]) -> dict[str, str]:
        """The object that each variable now stands for."""
        return {variable.name: env[self.slots[variable.name]] for variable in variables}

    def slot(self, word: str) -> int:
        if word not in self.slots:
            self.slots[word] = len(self._template)
            self._template.append(word)
        return self.slots[word]

    def fact(self, name: str, args: tuple[str, ...]) -> FactMaker:
        """A closure that builds the ground atom or fluent."""
        if not args:
            constant = (name,)
            return lambda _: constant
        return itemgetter(self.slot(name), *map(self.slot, args))

    def test(self, condition: m.Condition, wanted: bool = True) -> Test:
        """A test that the condition comes out as wanted.

        It evaluates from left to right, and no further than it must: a guarded value may be undefined.
        """
        return _TESTS[type(condition)](self, condition, wanted)

    def holds_now(self, condition: m.Condition, wanted: bool = True) -> bool:
        """Whether a condition without free variables comes out as wanted.

        This is `test` for a single use: it compiles only the parts that it reaches, and keeps none of them.
        """
        if type(condition) is m.Atom and condition.predicate not in self.state.domain.derived:
            return ((condition.predicate, *condition.args) in self.state.facts) is wanted
        if type(condition) is m.Not:
            return self.holds_now(condition.body, not wanted)
        if type(condition) is m.And or type(condition) is m.Or:
            # A false part decides an `and`, and a true part an `or`.
            deciding = type(condition) is m.Or
            for part in condition.parts:
                if self.holds_now(part, deciding):
                    return deciding == wanted
            return deciding != wanted
        test = _TESTS[type(condition)](self, condition, wanted)
        # A quantifier sets its variables before it reads them, so the template can serve without a copy.
        return test(self._template)

    def _atom(self, atom: m.Atom, wanted: bool) -> Test:
        fact = self.fact(atom.predicate, atom.args)
        if atom.predicate in self.state.domain.derived:
            holds = self.state.holds
            return lambda env: holds(fact(env)) is wanted
        facts = self.state.facts
        return lambda env: (fact(env) in facts) is wanted

    def _negation(self, negation: m.Not, wanted: bool) -> Test:
        return _TESTS[type(negation.body)](self, negation.body, not wanted)

    def _comparison(self, comparison: m.Comparison, wanted: bool) -> Test:
        symbol = comparison.operator if wanted else NEGATED[comparison.operator]
        return self.state.precision.comparison(symbol, self.value(comparison.left), self.value(comparison.right))

    def _junction(self, junction: m.And | m.Or, wanted: bool) -> Test:
        if (type(junction) is m.And) != wanted:
            return closures.any_of([self.test(part, wanted) for part in junction.parts])
        return self._all([(part, wanted) for part in junction.parts])

    def _all(self, parts: list[Signed]) -> Test:
        """A test that all parts come out as signed. The plain atoms that most start with need no closures."""
        atoms: list[FactMaker] = []
        tests: list[Test] = []
        for part, wanted in parts:
            if wanted and not tests and type(part) is m.Atom and part.predicate not in self.state.domain.derived:
                atoms.append(self.fact(part.predicate, part.args))
            else:
                tests.append(self.test(part, wanted))
        return closures.all_of(tests, atoms, self.state.facts)

    def _equality(self, equality: m.Equals, wanted: bool) -> Test:
        left = self.slot(equality.left)
        right = self.slot(equality.right)
        return lambda env: (env[left] == env[right]) is wanted

    def _implication(self, implication: m.Imply, wanted: bool) -> Test:
        return self.test(m.Or((m.Not(implication.premise), implication.conclusion)), wanted)

    def _quantifier(self, quantifier: m.Exists | m.Forall, wanted: bool) -> Test:
        """Looks for a witness of `exists`, or a counterexample to `forall`."""
        existential = isinstance(quantifier, m.Exists)
        cases = self._cases(quantifier.variables, signed_conjuncts(quantifier.body, existential))
        searches = [self.search(quantifier.variables, parts) for parts in cases]
        return closures.finds(searches, if_found=existential == wanted)

    def _cases(self, variables: Sequence[m.Parameter], parts: list[Signed]) -> list[list[Signed]]:
        """Splits a search for "literals and (b or c)" in two, where static atoms in b and in c narrow each down."""
        compound = [signed for signed in parts if not isinstance(signed[0], m.Atom | m.Equals)]
        if len(compound) != 1 or self._narrows(variables, parts):
            return [parts]
        if any(self.state.reads_numbers(part) for part, _ in parts):
            return [parts]
        choice, wanted = compound[0]
        branches = [signed_conjuncts(part, not sign) for part, sign in signed_conjuncts(choice, not wanted)]
        if not all(self._narrows(variables, branch) for branch in branches):
            return [parts]
        literals = [signed for signed in parts if signed is not compound[0]]
        return [literals + branch for branch in branches]

    def _narrows(self, variables: Sequence[m.Parameter], parts: list[Signed]) -> bool:
        """Whether a static atom among the parts mentions one of the variables."""
        names = {variable.name for variable in variables}
        return any(not names.isdisjoint(atom.args) for atom in self._static_atoms(parts))

    def value(self, expression: m.Expression, measured: Measured | None = None) -> Value:
        """A closure that gives the expression's value."""
        if isinstance(expression, m.Fluent):
            return self._fluents.get(expression) or self._fluent(expression)
        if isinstance(expression, m.Operation):
            return self._operation(expression.operator, [self.value(part, measured) for part in expression.operands])
        if isinstance(expression, m.Duration):
            return itemgetter(self.slot(DURATION))
        if isinstance(expression, m.TotalTime | m.IsViolated):
            assert measured, "the reader allows these only in a metric"
            return self.value(measured(expression))
        return lambda _: expression

    def _fluent(self, fluent: m.Fluent) -> Value:
        fact = self.fact(fluent.function, fluent.args)
        values = self.state.values

        def value(env: Env) -> m.Number:
            try:
                return values[fact(env)]
            except KeyError:
                raise undefined(fact(env)) from None

        self._fluents[fluent] = value
        return value

    def _operation(self, operator: str, operands: list[Value]) -> Value:
        precision = self.state.precision
        if operator not in OPERATIONS:
            return lambda env: precision.function(operator, [operand(env) for operand in operands])
        first, *others = operands
        if not others and operator == "-":
            return lambda env: -first(env)
        operate = OPERATIONS[operator]
        bound = precision.bound
        if len(others) == 1:
            second = others[0]
            return lambda env: bound(operate(first(env), second(env)))

        def value(env: Env) -> m.Number:
            result = first(env)
            for operand in others:
                result = bound(operate(result, operand(env)))
            return result

        return value

    def search(self, variables: Sequence[m.Parameter], parts: list[Signed]) -> Search:
        """Finds the bindings under which all parts hold, trying each part as soon as its variables are bound.

        From the first numeric part on, parts keep their order and come last, because they may read an undefined value.
        """
        if not variables:
            return closures.guarded(self._all(parts), closures.once)
        numeric = [index for index, (part, _) in enumerate(parts) if self.state.reads_numbers(part)]
        movable = parts[: numeric[0]] if numeric else parts
        levels = self._levels(variables, self._static_atoms(movable))
        depths = {name: depth for depth, name in enumerate(levels, 1)}
        # What to test before the first variable is bound, after the first, after the second, and so on.
        parts_by_depth: list[list[Signed]] = [[] for _ in range(len(levels) + 1)]
        for part, wanted in movable:
            depth = max((depths.get(term, 0) for term in _terms(part)), default=0)
            parts_by_depth[depth].append((part, wanted))
        parts_by_depth[-1] += parts[len(movable) :]
        search: Search | None = None
        for name in reversed(levels):
            search = closures.loop(self.slot(name), levels[name], self._all(parts_by_depth[depths[name]]), search)
        assert search, "there is a variable"
        return closures.guarded(self._all(parts_by_depth[0]), search) if parts_by_depth[0] else search

    def _static_atoms(self, parts: list[Signed]) -> list[m.Atom]:
        atoms = [part for part, wanted in parts if wanted and isinstance(part, m.Atom)]
        return [atom for atom in atoms if atom.predicate not in self.state.changing_predicates]

    def _levels(self, variables: Sequence[m.Parameter], static: list[m.Atom]) -> dict[str, Candidates]:
        """The variables in the order in which to bind them, each with its candidates."""
        unbound = {variable.name: variable for variable in variables}
        levels = {}
        while unbound:
            variable, candidates = self._next_variable(unbound, static)
            del unbound[variable.name]
            levels[variable.name] = candidates
        return levels

    def _next_variable(
        self, unbound: Mapping[str, m.Parameter], static: list[m.Atom]
    ) -> tuple[m.Parameter, Candidates]:
        """The variable that a static atom narrows down most, with its candidates; else the first, with its type's."""
        usable = [atom for atom in static if not unbound.keys().isdisjoint(atom.args)]
        if not usable:
            variable = next(iter(unbound.values()))
            members = self.state.members(variable.types)
            return variable, lambda _: members
        atom = max(usable, key=lambda atom: sum(term not in unbound for term in atom.args))
        given = tuple(place for place, term in enumerate(atom.args) if term not in unbound)
        wanted = next(place for place, term in enumerate(atom.args) if term in unbound)
        variable = unbound[atom.args[wanted]]
        index = self.state.static_index(atom.predicate, given, wanted, variable.types)
        known = self.fact(atom.predicate, tuple(atom.args[place] for place in given))
        return variable, lambda env: index.get(known(env), ())


# A table is several times faster than a `match`, which shows in a goal with thousands of parts.
_TESTS: dict[type, Callable[[Compiler, Any, bool], Test]] = {
    m.Atom: Compiler._atom,
    m.Not: Compiler._negation,
    m.Comparison: Compiler._comparison,
    m.And: Compiler._junction,
    m.Or: Compiler._junction,
    m.Equals: Compiler._equality,
    m.Imply: Compiler._implication,
    m.Exists: Compiler._quantifier,
    m.Forall: Compiler._quantifier,
}


def _terms(condition: m.Condition) -> set[str]:
    """The variables and objects in the condition's atoms and equalities."""
    terms: set[str] = set()
    for node in m.walk(condition):
        if isinstance(node, m.Atom):
            terms.update(node.args)
        elif isinstance(node, m.Equals):
            terms.update((node.left, node.right))
    return terms
