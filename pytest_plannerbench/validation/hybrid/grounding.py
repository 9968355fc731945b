"""Formulas to terms and guards, with all that only changes at an instant replaced by its current value."""

from collections.abc import Iterable, Iterator
from itertools import product

from pytest_plannerbench.pddl import model as m
from pytest_plannerbench.validation.arithmetic import COMPARISONS, NEGATED
from pytest_plannerbench.validation.evaluation import DURATION
from pytest_plannerbench.validation.explanation import Binding, show
from pytest_plannerbench.validation.hybrid.terms import Disputed, Gap, Guard, HasSign, Junction, Node, Term, operate
from pytest_plannerbench.validation.state import State, show_fact, undefined
from pytest_plannerbench.validation.verdict import CannotJudge, Invalid, Undecided

_MAX_NESTED_RULES = 4
_SIGNS = {symbol: tuple(sign for sign in (-1, 0, 1) if holds(sign, 0)) for symbol, holds in COMPARISONS.items()}


class Continuity:
    """Which functions of a domain can change continuously, and which derived predicates depend on those."""

    def __init__(self, domain: m.Domain) -> None:
        self.functions: set[str] = set()
        for effect in m.continuous_effects(domain):
            self.functions.update(update.target.function for update in effect.updates)
        self.predicates: set[str] = set()
        count = -1
        while count < len(self.predicates):
            count = len(self.predicates)
            for name, rules in domain.derived.items():
                if self.affects(*(rule.body for rule in rules)):
                    self.predicates.add(name)

    def affects(self, *formulas: m.Condition | m.Expression) -> bool:
        """Whether the formulas can change their value while time passes."""
        for node in m.walk(*formulas):
            if isinstance(node, m.Fluent) and node.function in self.functions:
                return True
            if isinstance(node, m.Atom) and node.predicate in self.predicates:
                return True
        return False


class Grounder:
    """Grounds formulas in the current state. What it gives is right until the next step or event."""

    def __init__(self, state: State, continuity: Continuity) -> None:
        self.state = state
        self._continuity = continuity
        self._nested_rules = 0
        # The fluents without a value that a formula has read, and those that a process has tried to change.
        self._read_undefined: set[m.Fact] = set()
        self._changed_undefined: set[m.Fact] = set()

    def bindings(self, variables: tuple[m.Parameter, ...], outer: Binding) -> Iterator[Binding]:
        """The outer binding, with each choice of objects for the variables."""
        names = [variable.name for variable in variables]
        for objects in product(*[self.state.members(variable.types) for variable in variables]):
            yield {**outer, **dict(zip(names, objects, strict=True))}

    def target(self, fluent: m.Fluent, binding: Binding) -> m.Fact | None:
        """The ground fluent that a process changes, or None if it has no value, and so gets none."""
        fact = _fact(fluent.function, fluent.args, binding)
        if fact in self.state.values:
            return fact
        self._changed_undefined.add(fact)
        self._refuse_disputed(fact)
        return None

    def fluent(self, fluent: m.Fluent, binding: Binding) -> m.Fact:
        """The ground fluent, which must have a value."""
        fact = _fact(fluent.function, fluent.args, binding)
        if fact in self.state.values:
            return fact
        self._read_undefined.add(fact)
        self._refuse_disputed(fact)
        raise undefined(fact)

    def _refuse_disputed(self, fact: m.Fact) -> None:
        """Some planners start such a fluent at 0, and others leave it undefined. That matters once it is read."""
        if fact in self._read_undefined and fact in self._changed_undefined:
            raise Undecided(f"a process changes {show_fact(fact)}, which is read but has no value. Set it in :init")

    def term(self, expression: m.Expression, binding: Binding) -> Term:
        """Raises `Invalid` if the expression has no value."""
        if isinstance(expression, m.Fluent):
            fact = self.fluent(expression, binding)
            return fact if expression.function in self._continuity.functions else self.state.values[fact]
        if isinstance(expression, m.Duration):
            duration: m.Number = binding[DURATION]
            return duration
        if isinstance(expression, m.Operation):
            operands = [self.term(operand, binding) for operand in expression.operands]
            numbers = [operand for operand in operands if not isinstance(operand, tuple | Node)]
            if len(numbers) == len(operands):
                return operate(expression.operator, numbers, self.state)
            return Node(expression.operator, tuple(operands))
        assert isinstance(expression, m.Number), "the reader allows anything else only in a metric"
        return expression

    def guard(self, condition: m.Condition, binding: Binding, wanted: bool = True) -> Guard:
        """A guard that the condition comes out as wanted. A comparison without a value is false."""
        match condition:
            case m.Atom():
                return self._atom(condition, binding, wanted)
            case m.Not():
                return self.guard(condition.body, binding, not wanted)
            case m.Comparison():
                return self._comparison(condition, binding, wanted)
            case m.Equals(left, right):
                return (binding.get(left, left) == binding.get(right, right)) is wanted
            case m.And() | m.Or():
                parts = (self.guard(part, binding, wanted) for part in condition.parts)
                return _joined(parts, needs_all=isinstance(condition, m.And) == wanted)
            case m.Imply():
                return self.guard(m.Or((m.Not(condition.premise), condition.conclusion)), binding, wanted)
            case m.Forall() | m.Exists():
                inner_bindings = self.bindings(condition.variables, binding)
                parts = (self.guard(condition.body, inner, wanted) for inner in inner_bindings)
                return _joined(parts, needs_all=isinstance(condition, m.Forall) == wanted)
        raise CannotJudge("preferences in events")

    def _atom(self, atom: m.Atom, binding: Binding, wanted: bool) -> Guard:
        fact = _fact(atom.predicate, atom.args, binding)
        if atom.predicate not in self.state.domain.derived or fact in self.state.facts:
            return (fact in self.state.facts) is wanted
        if atom.predicate in self._continuity.predicates:
            return self._unfolded(fact, wanted)
        try:
            return self.state.holds(fact) is wanted
        except Invalid as error:
            return Disputed(f"the rule for {show_fact(fact)} {error}. Planners disagree on its truth")

    def _unfolded(self, fact: m.Fact, wanted: bool) -> Guard:
        """A derived atom as the bodies of its rules."""
        if self._nested_rules >= _MAX_NESTED_RULES:
            raise CannotJudge(f"recursive or deeply nested rules on values that change continuously ('{fact[0]}')")
        self._nested_rules += 1
        args = fact[1:]
        bodies = []
        for rule in self.state.domain.derived[fact[0]]:
            if len(args) != len(rule.parameters):
                continue
            pairs = list(zip(rule.parameters, args, strict=True))
            if all(name in self.state.members(parameter.types) for parameter, name in pairs):
                bodies.append(self.guard(rule.body, {parameter.name: name for parameter, name in pairs}, wanted))
        self._nested_rules -= 1
        return _joined(bodies, needs_all=not wanted)

    def _comparison(self, comparison: m.Comparison, binding: Binding, wanted: bool) -> Guard:
        signs = _SIGNS[comparison.operator if wanted else NEGATED[comparison.operator]]
        try:
            left = self.term(comparison.left, binding)
            right = self.term(comparison.right, binding)
        except Invalid as error:
            if wanted:
                return False
            return Disputed(f"the condition {show(m.Not(comparison), binding)} {error}. Planners disagree on its truth")
        if isinstance(left, tuple | Node) or isinstance(right, tuple | Node):
            return HasSign(Gap(left, right), signs)
        return self.state.precision.sign(left - right) in signs


def _fact(name: str, args: tuple[str, ...], binding: Binding) -> m.Fact:
    return name, *[binding.get(term, term) for term in args]


def _joined(parts: Iterable[Guard], needs_all: bool) -> Guard:
    """The junction, without the parts that are settled."""
    open_parts = []
    for part in parts:
        if not isinstance(part, bool):
            open_parts.append(part)
        elif part != needs_all:
            return part
    if not open_parts:
        return needs_all
    return open_parts[0] if len(open_parts) == 1 else Junction(needs_all, tuple(open_parts))
