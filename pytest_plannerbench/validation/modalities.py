"""What each PDDL3 operator means, given when its conditions were true.

States are numbered from 0, the initial one. A state lasts until the next, and the last one for ever.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence

from pytest_plannerbench.pddl.model import Modal, Number

# The states in which a condition changed its truth, starting from false.
Flips = list[int]


def breach(modal: Modal, flips: Sequence[Flips], times: Sequence[Number]) -> int | None:
    """The state that breaks the constraint beyond repair; `len(times)` if a longer plan could keep it; else None."""
    first = flips[0]
    never = len(times)
    match modal.operator, modal.times:
        case "always", _:
            return _first_false(first, 0, never)
        case "sometime", _:
            return None if first else never
        case "at-most-once", _:
            return first[2] if len(first) > 2 else None
        case "within", (deadline,):
            return _missed(first, 0, deadline, times)
        case "sometime-before", _:
            return _unprepared(first, flips[1])
        case "sometime-after", _:
            return None if _is_followed(first, flips[1], never) else never
        case "always-within", (delay,):
            return _unanswered(first, flips[1], delay, times)
        case "hold-after", (start,):
            return _not_held(first, _in_force(start, times), never, start, times)
        case "hold-during", (start, end):
            since = min(_in_force(start, times), bisect_left(times, start))
            return _not_held(first, since, bisect_left(times, end), start, times) if start < end else None
    raise ValueError(f"{modal} is not about a whole trajectory")


def _unprepared(trigger: Flips, earlier: Flips) -> int | None:
    """The state in which the trigger first holds, unless the other condition has held before."""
    if not trigger or (earlier and earlier[0] < trigger[0]):
        return None
    return trigger[0]


def _is_followed(trigger: Flips, later: Flips, states: int) -> bool:
    """Whether the other condition holds in or after the last state in which the trigger does."""
    if not trigger:
        return True
    holds_at_end = len(trigger) % 2 == 1
    last_true = states - 1 if holds_at_end else trigger[-1] - 1
    return _first_true(later, last_true) is not None


def _first_with(truth: bool, flips: Flips, since: int) -> int | None:
    """The first state from `since` on in which the condition has this truth."""
    passed = bisect_right(flips, since)
    if passed % 2 == truth:
        return since
    return flips[passed] if passed < len(flips) else None


def _first_true(flips: Flips, since: int) -> int | None:
    return _first_with(True, flips, since)


def _first_false(flips: Flips, since: int, before: int) -> int | None:
    found = _first_with(False, flips, since)
    return found if found is not None and found < before else None


def _in_force(time: Number, times: Sequence[Number]) -> int:
    """The state that holds at this time."""
    return max(bisect_right(times, time) - 1, 0)


def _not_held(flips: Flips, since: int, before: int, start: Number, times: Sequence[Number]) -> int | None:
    """The first of these states in which the condition is false. A plan that ends before `start` could mend it."""
    found = _first_false(flips, since, before)
    return len(times) if found is not None and times[-1] < start else found


def _missed(flips: Flips, since: int, deadline: Number, times: Sequence[Number]) -> int | None:
    """The first state after the deadline, unless the condition has held by then."""
    met = _first_true(flips, since)
    return None if met is not None and times[met] <= deadline else bisect_right(times, deadline)


def _unanswered(trigger: Flips, answer: Flips, delay: Number, times: Sequence[Number]) -> int | None:
    """The first state in which the trigger has waited for the answer for longer than the delay."""
    # A wait is longest from where the trigger turns true, or the answer turns false.
    for state in sorted(trigger[::2] + answer[1::2]):
        if _first_true(trigger, state) != state:
            continue
        missed = _missed(answer, state, times[state] + delay, times)
        if missed is not None:
            return missed
    return None
