"""One line on why two problems are the same, or are not."""

from collections import Counter
from collections.abc import Collection, Mapping

from pytest_plannerbench.equivalence.graphs import SceneGraph
from pytest_plannerbench.solving.facts import Fact, show_some


def renaming(mapping: Mapping[str, str], objects: Collection[str]) -> str:
    """The renaming of these objects, without those that keep their names."""
    pairs = [f"{name} -> {mapping[name]}" for name in sorted(objects) if mapping[name] != name]
    if not pairs:
        return "every object keeps its name"
    return ", ".join(pairs) + (", and the others keep their names" if len(pairs) < len(objects) else "")


def initial_difference(reference: SceneGraph, candidate: SceneGraph) -> str:
    """The plainest difference between two initial states that no renaming makes equal."""
    counts = _first_difference(Counter(reference.objects.values()), Counter(candidate.objects.values()))
    if counts:
        kind = "" if counts[0] == "object" else f" of type {counts[0]}"
        return f"the objects differ: the reference has {counts[1]}{kind}, the candidate {counts[2]}"
    if reference.objects == candidate.objects and len(reference.facts ^ candidate.facts) <= 8:
        return f"the initial states differ: {difference(reference.facts, candidate.facts)}"
    predicates = [Counter(fact[0] for fact in scene.facts) for scene in (reference, candidate)]
    counts = _first_difference(*predicates)
    if counts:
        return f"the initial states differ: the reference has {counts[1]} of '{counts[0]}', the candidate {counts[2]}"
    return "the initial states differ: they have as many facts of each predicate, but no renaming makes them equal"


def difference(reference: frozenset[Fact], candidate: frozenset[Fact]) -> str:
    """The facts that only one side has."""
    sides = {"reference": reference - candidate, "candidate": candidate - reference}
    return "; ".join(f"only the {side} has {show_some(facts)}" for side, facts in sides.items() if facts)


def shortfall(strict: str, lax: str, counterparts: Mapping[Fact, Fact], alike: int) -> str:
    """That one goal implies these facts, while the other does not imply their counterparts.

    `alike` counts the facts of the same kind that the stricter goal implies.
    """
    same_names = all(fact == other for fact, other in counterparts.items())
    lacking = "" if same_names else f" require {show_some(counterparts.values())}, which would correspond"
    rest = "; no other renaming helps" if alike > len(counterparts) else ""
    return f"the goals differ: the {strict} requires {show_some(counterparts)}, but the {lax} does not{lacking}{rest}"


def _first_difference(left: Counter[str], right: Counter[str]) -> tuple[str, int, int] | None:
    """The first key that the two count differently, with both counts."""
    for key in sorted(left | right):
        if left[key] != right[key]:
            return key, left[key], right[key]
    return None
