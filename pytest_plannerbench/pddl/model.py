"""What a domain and a problem consist of. The package's docstring gives the conventions."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from fractions import Fraction
from typing import TYPE_CHECKING

from msgspec import Struct

if TYPE_CHECKING:
    from pytest_plannerbench.pddl.hddl.model import Methods, Network

Number = int | Fraction
Fact = tuple[str, ...]

# What PDDL+ and its dialects add. These are modelled, and named in `unsupported` all the same, so that code which
# knows only plain actions refuses them.
PROCESSES = "PDDL+ processes"
EVENTS = "PDDL+ events"
CONTINUOUS_EFFECTS = "continuous effects"
GLOBAL_CONSTRAINTS = "global numeric constraints"
# The mathematical functions, each with its number of operands and its name as a feature.
FUNCTIONS = {
    "^": 2,
    "abs": 1,
    "sin": 1,
    "cos": 1,
    "tan": 1,
    "asin": 1,
    "acos": 1,
    "atan": 1,
    "exp": 1,
    "log": 1,
    "sqrt": 1,
}
FUNCTION_FEATURES = {name: f"the operator '{name}'" for name in FUNCTIONS}
HYBRID_FEATURES = frozenset([PROCESSES, EVENTS, CONTINUOUS_EFFECTS, GLOBAL_CONSTRAINTS, *FUNCTION_FEATURES.values()])
HIERARCHY = "hierarchical tasks"  # HDDL, which is modelled and named likewise.


class Parameter(Struct, frozen=True):
    """A typed variable."""

    name: str
    types: tuple[str, ...] = ("object",)  # Several stand for `either`.


class Fluent(Struct, frozen=True):
    """A numeric function applied to terms."""

    function: str
    args: tuple[str, ...] = ()


class Operation(Struct, frozen=True):
    """Arithmetic on some expressions."""

    operator: str  # + - * /, or one of FUNCTIONS
    operands: tuple[Expression, ...]


class Duration(Struct, frozen=True):
    """`?duration`."""


class TotalTime(Struct, frozen=True):
    """`total-time`, in a metric."""


class IsViolated(Struct, frozen=True):
    """How often a preference is violated, in a metric."""

    preference: str


Expression = Number | Fluent | Operation | Duration | TotalTime | IsViolated


class Atom(Struct, frozen=True):
    """A predicate applied to terms."""

    predicate: str
    args: tuple[str, ...] = ()


class Equals(Struct, frozen=True):
    """Two terms name the same object."""

    left: str
    right: str


class Comparison(Struct, frozen=True):
    """Two numbers stand in some order."""

    operator: str  # < <= = >= >
    left: Expression
    right: Expression


class Not(Struct, frozen=True):
    """The body is false."""

    body: Condition


class And(Struct, frozen=True):
    """All parts hold."""

    parts: tuple[Condition, ...]


class Or(Struct, frozen=True):
    """Some part holds."""

    parts: tuple[Condition, ...]


class Imply(Struct, frozen=True):
    """The conclusion holds if the premise does."""

    premise: Condition
    conclusion: Condition


class Exists(Struct, frozen=True):
    """The body holds for some objects."""

    variables: tuple[Parameter, ...]
    body: Condition


class Forall(Struct, frozen=True):
    """The body holds for all objects."""

    variables: tuple[Parameter, ...]
    body: Condition


class Preference(Struct, frozen=True):
    """A soft condition. It stands only below `And` and `Forall`, in a goal, a constraint or an action's condition."""

    name: str  # Empty if it has none.
    body: Condition


class Modal(Struct, frozen=True):
    """A PDDL3 operator, such as `always-within` or `at end`. Stands only in constraints."""

    operator: str
    times: tuple[Number, ...]
    parts: tuple[Condition, ...]


Condition = Atom | Equals | Comparison | Not | And | Or | Imply | Exists | Forall | Preference | Modal
TRUE = And(())


class Update(Struct, frozen=True):
    """A change of a fluent. In a continuous effect, the value is a rate: so much for each unit of time."""

    operator: str  # assign increase decrease scale-up scale-down
    target: Fluent
    value: Expression


class Effect(Struct, frozen=True):
    """For all these variables, when the condition holds, add, delete and update these."""

    variables: tuple[Parameter, ...] = ()
    condition: Condition = TRUE  # Read in the state just before the effect.
    adds: tuple[Atom, ...] = ()
    deletes: tuple[Atom, ...] = ()
    updates: tuple[Update, ...] = ()
    # An effect at the end of a durative action may also depend on its start and its interval.
    if_at_start: Condition = TRUE
    if_over_all: Condition = TRUE


class Action(Struct, frozen=True):
    """An instantaneous action, or a PDDL+ event, or a process, whose effects are all continuous."""

    name: str
    parameters: tuple[Parameter, ...] = ()
    precondition: Condition = TRUE
    effects: tuple[Effect, ...] = ()
    variables: tuple[Parameter, ...] = ()  # PDDL 1.2's `:vars`, which the precondition binds.


class DurationBound(Struct, frozen=True):
    """One constraint on `?duration`."""

    operator: str  # ?duration stands on its left.
    value: Expression
    at_end: bool = False


class DurativeAction(Struct, frozen=True):
    """An action that takes time, split into its start, its interval and its end."""

    name: str
    parameters: tuple[Parameter, ...] = ()
    bounds: tuple[DurationBound, ...] = ()
    at_start: Condition = TRUE
    over_all: Condition = TRUE
    at_end: Condition = TRUE
    start_effects: tuple[Effect, ...] = ()
    end_effects: tuple[Effect, ...] = ()
    continuous_effects: tuple[Effect, ...] = ()


class GlobalConstraint(Struct, frozen=True):
    """ENHSP's `(:constraint ...)`: a condition that holds at all times."""

    name: str
    condition: Condition


class Rule(Struct, frozen=True):
    """One way to derive a predicate."""

    parameters: tuple[Parameter, ...]
    body: Condition


class Domain(Struct, frozen=True):
    """A whole domain file."""

    name: str
    requirements: frozenset[str]
    types: Mapping[str, tuple[str, ...]]  # Each declared type's direct supertypes; `object` has none.
    constants: Mapping[str, tuple[str, ...]]  # Each constant's declared types, usually one.
    predicates: Mapping[str, tuple[Parameter, ...]]
    functions: Mapping[str, tuple[Parameter, ...]]
    actions: Mapping[str, Action | DurativeAction]
    derived: Mapping[str, tuple[Rule, ...]]
    constraints: Condition
    unsupported: tuple[str, ...]
    htn: Methods | None = None  # HDDL's compound tasks and methods.
    processes: tuple[Action, ...] = ()
    events: tuple[Action, ...] = ()
    global_constraints: tuple[GlobalConstraint, ...] = ()


class TimedChange(Struct, frozen=True):
    """A timed initial literal or fluent."""

    time: Number
    effect: Effect


class Metric(Struct, frozen=True):
    """What a plan's cost is, and which way is better."""

    maximize: bool
    expression: Expression


class Problem(Struct, frozen=True):
    """A whole problem file."""

    name: str
    domain_name: str
    objects: Mapping[str, tuple[str, ...]]  # Each object's declared types; the domain's constants are not repeated.
    facts: frozenset[Fact]
    values: Mapping[Fact, Number]
    timed: tuple[TimedChange, ...]
    goal: Condition
    constraints: Condition
    metric: Metric | None
    unsupported: tuple[str, ...]
    htn: Network | None = None  # HDDL's initial task network.


def conjoin(*conditions: Condition) -> Condition:
    """The conjunction, with no `And` directly within it."""
    parts: list[Condition] = []
    for condition in conditions:
        parts += conjuncts(condition)
    return parts[0] if len(parts) == 1 else And(tuple(parts))


def conjuncts(condition: Condition) -> tuple[Condition, ...]:
    return condition.parts if type(condition) is And else (condition,)


def effects_of(action: Action | DurativeAction) -> tuple[Effect, ...]:
    """The effects that happen at an instant."""
    return action.effects if isinstance(action, Action) else action.start_effects + action.end_effects


def continuous_effects(domain: Domain) -> list[Effect]:
    """Those of the processes and of the durative actions."""
    effects: list[Effect] = []
    for process in domain.processes:
        effects += process.effects
    for action in domain.actions.values():
        if isinstance(action, DurativeAction):
            effects += action.continuous_effects
    return effects


def rule_bodies(domain: Domain) -> Iterator[Condition]:
    for rules in domain.derived.values():
        for rule in rules:
            yield rule.body


def repeated_parameters(parameters: tuple[Parameter, ...]) -> list[tuple[int, int]]:
    """Where a list names a variable again: the index of its first place, and of the later one, which was renamed."""
    first_places: dict[str, int] = {}
    repeated = []
    for place, parameter in enumerate(parameters):
        first = first_places.setdefault(parameter.name.rstrip("?"), place)
        if first != place:
            repeated.append((first, place))
    return repeated


def children(node: Condition | Expression) -> tuple[Condition | Expression, ...]:
    """The formulas directly within this one."""
    match node:
        case Atom() | Fluent():
            return ()
        case And() | Or() | Modal():
            return node.parts
        case Not() | Exists() | Forall() | Preference():
            return (node.body,)
        case Comparison():
            return node.left, node.right
        case Imply():
            return node.premise, node.conclusion
        case Operation():
            return node.operands
    return ()


def walk(*roots: Condition | Expression) -> Iterator[Condition | Expression]:
    """The roots and everything within them, in the order of the text."""
    pending = list(reversed(roots))
    while pending:
        node = pending.pop()
        yield node
        pending.extend(reversed(children(node)))
