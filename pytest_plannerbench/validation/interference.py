"""Whether simultaneous events clash."""

from collections.abc import Iterator

from pytest_plannerbench.pddl import model as m
from pytest_plannerbench.validation.evaluation import Compiler, signed_conjuncts
from pytest_plannerbench.validation.explanation import Binding
from pytest_plannerbench.validation.footprints import Footprints, Pattern, as_place, effect_reads, is_ground, patterns
from pytest_plannerbench.validation.state import ADDITIVE, Changes, State, show_fact
from pytest_plannerbench.validation.uses import Event
from pytest_plannerbench.validation.verdict import Invalid

# The index of an event among the simultaneous ones, and what it does to a fact or fluent: "reads", "adds" and so on.
_Access = tuple[int, str]
_CONFLICTING_WRITES = (("adds", "deletes"), ("assigns", "assigns"), ("assigns", "changes"))


class Interference:
    """Events that happen at one time, with what each would change. Use it in the state before them."""

    def __init__(self, events: list[Event], changes: list[Changes], state: State, footprints: Footprints) -> None:
        self._events = events
        self._state = state
        self._footprints = footprints
        self._writers = _writers(changes)
        self._written_by_name: dict[object, list[m.Fact]] = {}
        for place in self._writers:
            self._written_by_name.setdefault(place[0], []).append(place)

    def refuse_clashes(self) -> None:
        """Raises `Invalid` if one event changes what another reads, or two change one place in conflicting ways."""
        for place, ways in self._writers.items():
            if len(ways) > 1 or "assigns" in ways:
                self._refuse_conflicting_writes(place, ways)
        for index, (use, snap) in enumerate(self._events):
            binding = use.call.schema.binding(use.call.env)
            self._refuse_changed_reads(index, snap.reads, binding)
            for effect, reads in snap.conditional_reads:
                if any(self._changed_by_others(index, reads, binding)):
                    chosen = use.call.schema.compiler.binding(use.call.env, snap.free_variables)
                    for own in self._may_fire(index, effect, {**binding, **chosen}):
                        self._refuse_changed_reads(index, effect_reads(effect, ()), own)

    def _refuse_conflicting_writes(self, place: m.Fact, ways: dict[str, list[int]]) -> None:
        for way, other_way in _CONFLICTING_WRITES:
            for one in ways.get(way, ()):
                for other in ways.get(other_way, ()):
                    if one != other:
                        raise self._clash(place, (one, way), (other, other_way))

    def _refuse_changed_reads(self, index: int, reads: list[Pattern], binding: Binding) -> None:
        for place, write in self._changed_by_others(index, reads, binding):
            raise self._clash(place, (index, "reads"), write)

    def _changed_by_others(
        self, index: int, reads: list[Pattern], binding: Binding
    ) -> Iterator[tuple[m.Fact, _Access]]:
        """Each place among the reads that another event writes, with that event and how it does."""
        footprints = self._footprints
        by_name = self._written_by_name
        relevant = [read for read in reads if read[0] in by_name or footprints.is_derived(read)]
        if not relevant:
            return
        for read in footprints.reads(relevant, binding):
            if is_ground(read):
                places = [tuple(map(str, read))] if read in self._writers else []
            else:
                places = [place for place in by_name.get(read[0], ()) if footprints.matches(read, place)]
            for place in places:
                for way, writers in self._writers[place].items():
                    yield from ((place, (other, way)) for other in writers if other != index)

    def _may_fire(self, index: int, effect: m.Effect, binding: Binding) -> Iterator[Binding]:
        """The effect's bindings, but for those ruled out by a part of its condition which no other event touches.

        There the effect stays off in any order of the events, so nothing else that it mentions matters.
        """
        parts = signed_conjuncts(effect.condition)
        settled = []
        for part, wanted in parts:
            if not any(self._changed_by_others(index, patterns([part], effect.variables), binding)):
                settled.append((part, wanted))
        if len(settled) < len(parts):
            # Without the parts that guard it, a comparison might read an undefined value.
            settled = [(part, wanted) for part, wanted in settled if not self._state.reads_numbers(part)]
        compiler = Compiler(self._state, binding)
        search = compiler.search(effect.variables, settled)
        env = compiler.environment(list(binding.values()))
        return ({**binding, **compiler.binding(env, effect.variables)} for _ in search(env))

    def _clash(self, place: m.Fact, one: _Access, other: _Access) -> Invalid:
        first = self._describe(one[0])
        second = self._describe(other[0])
        fact = show_fact((place[0].removeprefix("="), *place[1:]))
        return Invalid(f"{first}: it {one[1]} {fact}, and clashes with {second}, which {other[1]} it", "interference")

    def _describe(self, index: int) -> str:
        use, snap = self._events[index]
        return use.describe(snap)


def _writers(changes: list[Changes]) -> dict[m.Fact, dict[str, list[int]]]:
    """For each fact or fluent and each way of changing it, the events that do so. Two are enough to find "another"."""
    writers: dict[m.Fact, dict[str, list[int]]] = {}
    for index, change in enumerate(changes):
        writes = [(fact, "adds") for fact in change.adds]
        writes += [(fact, "deletes") for fact in change.deletes]
        for operator, fluent, _ in change.updates:
            writes.append((as_place(fluent), "changes" if operator in ADDITIVE else "assigns"))
        for place, way in writes:
            indexes = writers.setdefault(place, {}).setdefault(way, [])
            if len(indexes) < 2 and index not in indexes:
                indexes.append(index)
    return writers
