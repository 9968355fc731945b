"""Whether simultaneous events clash."""

from collections.abc import Iterator

from pytest_plannerbench.pddl import model as m
from pytest_plannerbench.validation.evaluation import Compiler, is_numeric, signed_conjuncts
from pytest_plannerbench.validation.explanation import Binding
from pytest_plannerbench.validation.footprints import Footprints, Pattern, as_place, effect_reads, is_ground, patterns
from pytest_plannerbench.validation.state import ADDITIVE, Changes, State, show_fact
from pytest_plannerbench.validation.timeline import Event
from pytest_plannerbench.validation.verdict import Invalid

# The index of an event among the simultaneous ones, and what it does to a fact or fluent: "reads", "adds" and so on.
_Access = tuple[int, str]
_CONFLICTING_WRITES = (("adds", "deletes"), ("assigns", "assigns"), ("assigns", "changes"))


class Interference:
    """Events that happen at one time, with what each would change. Use it in the state before them."""

    def __init__(self, events: list[Event], changes: list[Changes], state: State, footprints: Footprints) -> None:
        self._events, self._state, self._footprints = events, state, footprints
        self._writers = _writers(changes)
        self._written_by_name: dict[object, list[m.Fact]] = {}
        for place in self._writers:
            self._written_by_name.setdefault(place[0], []).append(place)

    def refuse_clashes(self) -> None:
        for place, ways in self._writers.items():
            if len(ways) > 1 or "assigns" in ways:
                self._refuse_conflicting_writes(place, ways)
        for index, (use, snap) in enumerate(self._events):
            binding = use.schema.binding(use.env)
            self._refuse_changed_reads(index, snap.reads, binding)
            for effect, reads in snap.conditional_reads:
                if any(self._changed_by_others(index, reads, binding)):
                    chosen = use.schema.compiler.binding(use.env, snap.free_variables)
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
        footprints, by_name = self._footprints, self._written_by_name
        relevant = [read for read in reads if read[0] in by_name or footprints.is_derived(read)]
        for read in footprints.reads(relevant, binding) if relevant else ():
            if is_ground(read):
                places = [tuple(map(str, read))] if read in self._writers else []
            else:
                places = [place for place in by_name.get(read[0], ()) if footprints.matches(read, place)]
            for place in places:
                for way, writers in self._writers[place].items():
                    yield from ((place, (other, way)) for other in writers if other != index)

    def _may_fire(self, index: int, effect: m.Effect, binding: Binding) -> Iterator[Binding]:
        """Leaves out the bindings that are ruled out by a part of the condition which no other event touches.

        There the effect stays off in any order of the events, so nothing else that it mentions matters.
        """
        parts = signed_conjuncts(effect.condition)
        settled = [
            (part, wanted)
            for part, wanted in parts
            if not any(self._changed_by_others(index, patterns([part], effect.variables), binding))
        ]
        if len(settled) < len(parts):
            # Without the parts that guard it, a comparison might read an undefined value.
            settled = [(part, wanted) for part, wanted in settled if not is_numeric(part)]
        compiler = Compiler(self._state, binding)
        search = compiler.search(effect.variables, settled)
        env = compiler.environment(list(binding.values()))
        return ({**binding, **compiler.binding(env, effect.variables)} for _ in search(env))

    def _clash(self, place: m.Fact, one: _Access, other: _Access) -> Invalid:
        first, second = (use.describe(snap) for use, snap in (self._events[one[0]], self._events[other[0]]))
        fact = show_fact((place[0].removeprefix("="), *place[1:]))
        return Invalid(f"{first}: it {one[1]} {fact}, and clashes with {second}, which {other[1]} it", "interference")


def _writers(changes: list[Changes]) -> dict[m.Fact, dict[str, list[int]]]:
    """For each fact or fluent and each way of changing it, the events that do so. Two are enough to find "another"."""
    writers: dict[m.Fact, dict[str, list[int]]] = {}
    for index, change in enumerate(changes):
        writes = [(fact, "adds") for fact in change.adds] + [(fact, "deletes") for fact in change.deletes]
        writes += [(as_place(fluent), "changes" if how in ADDITIVE else "assigns") for how, fluent, _ in change.updates]
        for place, way in writes:
            indexes = writers.setdefault(place, {}).setdefault(way, [])
            if len(indexes) < 2 and index not in indexes:
                indexes.append(index)
    return writers
