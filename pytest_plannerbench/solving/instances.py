"""Finds the instances of a domain's actions that could apply if nothing were ever deleted."""

from collections import defaultdict, deque
from collections.abc import Iterator, Mapping

from pytest_plannerbench.solving.budget import Budget
from pytest_plannerbench.solving.facts import Fact
from pytest_plannerbench.solving.strips import EQUALS, LiftedTask, Schema, bind, is_of

_Row = tuple[str, ...]
# An instance costs about as much time as this many steps elsewhere.
_STEPS_PER_INSTANCE = 40


def reachable_instances(task: LiftedTask, budget: Budget) -> Iterator[tuple[Schema, _Row]]:
    """Each schema with each tuple of arguments, once. Negative conditions count only where they are static."""
    # The empty fact sets off the actions that need nothing.
    queue: deque[Fact] = deque([("",), *sorted(task.init), *((EQUALS, name, name) for name in sorted(task.objects))])
    reached = set(queue)
    fluent = task.domain.fluent_predicates()
    joins: dict[str, list[_Join]] = defaultdict(list)
    tables: dict[str, list[_Table]] = defaultdict(list)
    for schema in task.domain.schemas.values():
        for trigger in schema.needs or [("",)]:
            join = _Join(schema, trigger, task.objects)
            joins[trigger[0]].append(join)
            for table in join.tables:
                tables[table.pattern[0]].append(table)
    found: set[tuple[str, _Row]] = set()
    while queue:
        fact = queue.popleft()
        budget.spend(1 + 4 * len(tables[fact[0]]))
        for table in tables[fact[0]]:
            table.add(fact)
        for join in joins[fact[0]]:
            schema = join.schema
            for arguments in join.complete(fact, budget):
                if (schema.name, arguments) in found:
                    continue
                found.add((schema.name, arguments))
                budget.spend(_STEPS_PER_INSTANCE)
                binding = dict(zip(schema.parameters, arguments, strict=True))
                if any(other[0] not in fluent and other in reached for other in bind(schema.forbids, binding)):
                    continue
                yield schema, arguments
                new = [added for added in bind(schema.adds, binding) if added not in reached]
                reached.update(new)
                queue.extend(new)


def _variables(pattern: Fact) -> list[str]:
    return [term for term in dict.fromkeys(pattern[1:]) if term.startswith("?")]


class _Table:
    """The facts that fit one precondition, looked up by the variables that are bound before it."""

    def __init__(self, pattern: Fact, bound: list[str], values: Mapping[str, frozenset[str]]) -> None:
        self.pattern = pattern
        self.values = values
        self.known = [name for name in _variables(pattern) if name in bound]
        self.new = [name for name in _variables(pattern) if name not in bound]
        self.columns = [bound.index(name) for name in self.known]
        self.rows: dict[_Row, list[_Row]] = {}

    def unify(self, fact: Fact) -> dict[str, str] | None:
        """The values of the variables that turn the pattern into the fact, or None if there are none."""
        if len(fact) != len(self.pattern):
            return None
        binding: dict[str, str] = {}
        for term, value in zip(self.pattern[1:], fact[1:], strict=True):
            if value not in self.values.get(term, (term,)) or binding.setdefault(term, value) != value:
                return None
        return binding

    def add(self, fact: Fact) -> None:
        binding = self.unify(fact)
        if binding is not None:
            key = tuple(binding[name] for name in self.known)
            self.rows.setdefault(key, []).append(tuple(binding[name] for name in self.new))


class _Join:
    """Completes a new fact for one precondition with earlier facts for the others."""

    def __init__(self, schema: Schema, trigger: Fact, objects: Mapping[str, str]) -> None:
        values = {}
        for parameter, types in schema.parameters.items():
            values[parameter] = frozenset(name for name, declared in objects.items() if is_of(declared, types))
        self.schema = schema
        self.trigger = _Table(trigger, [], values)
        self.tables: list[_Table] = []
        bound = _variables(trigger)
        waiting = [pattern for pattern in schema.needs if pattern != trigger]
        while waiting:
            pattern = min(waiting, key=lambda pattern: _fan_out(pattern, bound))
            waiting.remove(pattern)
            self.tables.append(_Table(pattern, bound, values))
            bound += self.tables[-1].new
        unconstrained = [parameter for parameter in schema.parameters if parameter not in bound]
        self.choices = [sorted(values[parameter]) for parameter in unconstrained]
        self.order = [(bound + unconstrained).index(parameter) for parameter in schema.parameters]

    def complete(self, fact: Fact, budget: Budget) -> list[_Row]:
        """The schema's arguments for each way in which the fact and earlier ones meet its preconditions."""
        binding = self.trigger.unify(fact)
        if binding is None:
            return []
        rows = [tuple(binding[name] for name in self.trigger.new)]
        for table in self.tables:
            matches = [table.rows.get(tuple([row[column] for column in table.columns]), []) for row in rows]
            budget.spend(2 * (len(rows) + sum(map(len, matches))))
            rows = [row + more for row, match in zip(rows, matches, strict=True) for more in match]
        for choice in self.choices:
            budget.spend(2 * len(rows) * len(choice))
            rows = [(*row, value) for row in rows for value in choice]
        return [tuple([row[column] for column in self.order]) for row in rows]


def _fan_out(pattern: Fact, bound: list[str]) -> tuple[bool, bool, int]:
    """A key that orders the preconditions of a join: filters first, then those that share a bound variable."""
    variables = _variables(pattern)
    unbound = sum(name not in bound for name in variables)
    return unbound > 0, unbound == len(variables), unbound
