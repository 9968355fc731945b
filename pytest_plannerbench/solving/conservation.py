"""Conservation laws, such as a vehicle's load counter that always equals the number of things in it.

Two reachable states differ by a sum of whole multiples of the actions' effects. A difference outside the span of
these effects is therefore impossible.
"""

from pytest_plannerbench.solving.budget import Budget
from pytest_plannerbench.solving.grounding import bits
from pytest_plannerbench.solving.invariants import Invariants

# What has no solution modulo a prime has none in whole numbers, and the numbers stay small.
_PRIME = 1_000_003

_Vector = dict[int, int]


class Conservation:
    """The effects of a task's actions as vectors, and what their span rules out."""

    def __init__(self, invariants: Invariants) -> None:
        self._groups = [group for group, capacity in invariants.capacities.items() if capacity == 1]
        self._effects: list[tuple[int, int]] = []
        # Atoms that some action adds or deletes without its being known whether that changes them.
        self._loose = 0
        for action in invariants.actions:
            false_before = invariants.false_before(action)
            self._loose |= (action.add | action.delete & ~action.pre) & ~false_before
            self._effects.append((action.add, action.delete & action.pre))

    def forced(self, atom: int, true: int, false: int, budget: Budget) -> bool:
        """Whether an atom of one reachable state with these true and false atoms holds in all such states."""
        own = 1 << atom
        containing = [group for group in self._groups if group & own]
        for group in (own, *containing):
            if not group & self._loose:
                span = self._span((true | false | group) & ~self._loose, budget)
                # A state without the atom has one other of its group instead, or none.
                differences = [{atom: -1}, *({atom: -1, other: 1} for other in bits(group & ~false & ~own))]
                if all(_remainder(difference, span, budget) for difference in differences):
                    return True
        return False

    def _span(self, atoms: int, budget: Budget) -> dict[int, _Vector]:
        """A basis of the effects on these atoms. Each vector is under its highest atom, where it is 1."""
        budget.spend(len(self._effects))
        basis: dict[int, _Vector] = {}
        distinct_effects = dict.fromkeys((gained & atoms, lost & atoms) for gained, lost in self._effects)
        for gained, lost in distinct_effects:
            effect = dict.fromkeys(bits(gained), 1) | dict.fromkeys(bits(lost), -1)
            vector = _remainder(effect, basis, budget)
            if vector:
                inverse = pow(vector[max(vector)], -1, _PRIME)
                basis[max(vector)] = {atom: value * inverse % _PRIME for atom, value in vector.items()}
        return basis


def _remainder(vector: _Vector, basis: dict[int, _Vector], budget: Budget) -> _Vector:
    """What is left of the vector once the basis is subtracted. It is empty exactly if the vector is in the span."""
    while vector:
        highest = max(vector)
        row = basis.get(highest)
        if not row:
            break
        budget.spend(5 + 2 * (len(vector) + len(row)))
        factor = vector[highest]
        vector = vector | {atom: (vector.get(atom, 0) - factor * value) % _PRIME for atom, value in row.items()}
        vector = {atom: value for atom, value in vector.items() if value}
    return vector
