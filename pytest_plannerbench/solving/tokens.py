"""Groups of atoms that behave like places for tokens: no action raises the number that hold.

The schemas only suggest groups. Each is then checked against every ground action.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import product

from pytest_plannerbench.solving.facts import Fact
from pytest_plannerbench.solving.grounding import GroundTask, bits
from pytest_plannerbench.solving.strips import Schema, StripsDomain

# For each predicate, the places of the arguments that say which group a fact is in.
_Pattern = dict[str, tuple[int, ...]]
_MOST_PATTERNS = 500


def token_groups(domain: StripsDomain, task: GroundTask) -> list[int]:
    """Sets of atoms of which no action raises the number that hold."""
    suggested: dict[int, None] = {}
    for pattern in _balanced_patterns(domain):
        groups: dict[Fact, int] = defaultdict(int)
        for atom, fact in enumerate(task.atoms):
            if fact[0] in pattern:
                groups[_key(fact, pattern)] |= 1 << atom
        suggested |= {group: None for group in groups.values() if group.bit_count() > 1}
    return _never_raised(list(suggested), task)


def _never_raised(groups: list[int], task: GroundTask) -> list[int]:
    """The groups in which every ground action consumes at least as many atoms as it adds."""
    groups_of: dict[int, list[int]] = defaultdict(list)
    for place, group in enumerate(groups):
        for atom in bits(group):
            groups_of[atom].append(place)
    raised = set()
    for action in task.actions:
        consumed = action.pre & action.delete
        for atom in action.adds:
            for place in groups_of[atom]:
                if (action.add & groups[place]).bit_count() > (consumed & groups[place]).bit_count():
                    raised.add(place)
    return [group for place, group in enumerate(groups) if place not in raised]


def _balanced_patterns(domain: StripsDomain) -> Iterator[_Pattern]:
    """The patterns in which every schema consumes a fact of the same group for each that it adds."""
    queue: list[_Pattern] = []
    for predicate in sorted(domain.fluent_predicates()):
        places = range(1, len(domain.predicates[predicate]) + 1)
        for counted in (0, *places):
            queue.append({predicate: tuple(place for place in places if place != counted)})
    for tried, pattern in enumerate(queue):
        if tried == _MOST_PATTERNS:
            return
        gaps = (gap for schema in domain.schemas.values() for gap in _unpaid_adds(schema, pattern))
        gap = next(gaps, None)
        if gap is None:
            yield pattern
        else:
            queue += [wider for wider in _widened(pattern, *gap) if wider not in queue]


def _key(fact: Fact, pattern: _Pattern) -> Fact:
    return tuple(fact[place] for place in pattern[fact[0]])


def _consumed(schema: Schema) -> list[Fact]:
    return [fact for fact in schema.deletes if fact in schema.needs]


def _unpaid_adds(schema: Schema, pattern: _Pattern) -> Iterator[tuple[Schema, Fact]]:
    """The groups to which the schema adds a fact without consuming one."""
    paid = [_key(fact, pattern) for fact in _consumed(schema) if fact[0] in pattern]
    for fact in schema.adds:
        if fact[0] in pattern and fact not in schema.needs and _key(fact, pattern) not in paid:
            yield schema, _key(fact, pattern)


def _widened(pattern: _Pattern, schema: Schema, key: Fact) -> Iterator[_Pattern]:
    """The pattern with one more predicate, whose consumed fact pays for the added one."""
    for fact in _consumed(schema):
        if fact[0] not in pattern and set(key) <= set(fact[1:]):
            options = [[place for place in range(1, len(fact)) if fact[place] == term] for term in key]
            for places in product(*options):
                yield pattern | {fact[0]: places}
