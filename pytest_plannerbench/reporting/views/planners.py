"""Which planners a view shows, under which names, and which of them it compares."""

from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase

import msgspec

from pytest_plannerbench.common.errors import suggest
from pytest_plannerbench.reporting.attributes import MATRIX_PREFIX
from pytest_plannerbench.reporting.latex import escape
from pytest_plannerbench.reporting.views.definition import Compare, FigureKeys, Name, View, Virtual

VIRTUAL_MARK = "\N{DAGGER}"


class Shown(msgspec.Struct, frozen=True):
    """A planner as a view names it."""

    tag: str
    text: str
    # None where LaTeX sets the text.
    latex: str | None
    virtual: bool

    @property
    def marked(self) -> str:
        """Its name in a table or a figure."""
        return self.text + VIRTUAL_MARK if self.virtual else self.text

    @property
    def marked_latex(self) -> str:
        name = escape(self.text) if self.latex is None else self.latex
        return name + escape(VIRTUAL_MARK) if self.virtual else name


class Lineup:
    """A view's planners, held against the real ones, which are given in their order with their places in a grid.

    `shown` goes by tag, in the view's order. `virtual` has each virtual planner with its members' full tags.
    """

    def __init__(self, view: View, real: Mapping[str, Mapping[str, str]]) -> None:
        self._view = view
        self._real = real
        self.virtual: dict[str, Virtual] = {}
        for tag, virtual in view.virtual.items():
            self.virtual[tag] = self._with_members(tag, virtual)
        self.shown = self._shown()

    @property
    def involved(self) -> set[str]:
        """The real planners that are shown, or that a virtual one is made of."""
        members = [tag for virtual in self.virtual.values() for tag in (*virtual.best_of, *virtual.in_turn)]
        return {*self.shown, *members} & self._real.keys()

    def name_of(self, tag: str) -> str:
        return self.shown[tag].marked if tag in self.shown else tag

    def compared(self, compare: Compare, place: str) -> list[tuple[str, str]]:
        """Each two planners that `compare` asks for, the baseline first."""
        words = [entry[0] for entry in compare if len(entry) == 1]
        if len(words) == len(compare) == 2 and not any(map(self._axis, words)):
            # One pair, written without its inner brackets.
            compare = (tuple(words),)
        found: list[tuple[str, str]] = []
        for entry in compare:
            if len(entry) == 1:
                found += self._along(entry[0], place)
            elif len(entry) == 2:
                found.append(self._two(entry[0], entry[1], place))
            else:
                raise self._view.mistake(place, 'each entry is two planners, as in [["a", "b"]], or a matrix axis.')
        return list(dict.fromkeys(found))

    def plotted(self, figure: FigureKeys, place: str) -> list[tuple[str, str]]:
        """The planners on the x and the y axis of each scatter plot that this entry asks for."""
        if figure.x and figure.y:
            return [self._two(figure.x, figure.y, place)]
        if figure.compare:
            return self.compared(figure.compare, f"{place}.compare")
        if len(self.shown) != 2:
            raise self._view.mistake(place, f"name the planners x and y. Choose from: {', '.join(self.shown)}.")
        first, second = self.shown
        return [(first, second)]

    def _matching(self, pattern: str, place: str, exact: Iterable[str]) -> list[str]:
        """A glob matches only real planners. A tag such as `A*` stands for itself."""
        known = [*self._real, *exact]
        if pattern in known:
            return [pattern]
        tags = [tag for tag in self._real if fnmatchcase(tag, pattern)]
        if not tags:
            raise self._view.mistake(place, f"there is no planner '{pattern}'. {suggest(pattern, known)}")
        return tags

    def _with_members(self, tag: str, virtual: Virtual) -> Virtual:
        place = f"virtual.{tag}"
        if tag in self._real:
            raise self._view.mistake(place, "a real planner has this tag. Choose another.")
        best_of = [member for word in virtual.best_of for member in self._members(word, place, self.virtual)]
        in_turn = {}
        for word, seconds in virtual.in_turn.items():
            in_turn.update(dict.fromkeys(self._members(word, place, ()), seconds))
        return Virtual(tuple(dict.fromkeys(best_of)), in_turn)

    def _members(self, word: str, place: str, exact: Iterable[str]) -> list[str]:
        """The planners that a virtual one names by a tag, by the name that the view gives, or by a glob."""
        patterns = {name.text.strip(): pattern for pattern, name in self._view.planners.items() if name.text}
        pattern = word if word in self._real else patterns.get(word, word)
        return self._matching(pattern, place, exact)

    def _shown(self) -> dict[str, Shown]:
        view = self._view
        names = {} if view.planners else dict.fromkeys(self._real, Name())
        for pattern, name in view.planners.items():
            tags = self._matching(pattern, "planners", self.virtual)
            if name != Name() and len(tags) > 1:
                problem = f"one name is given to {len(tags)} planners. Write null here, and name each by its tag."
                raise view.mistake(f"planners.{pattern}", problem)
            for tag in tags:
                if name != Name() or tag not in names:
                    names[tag] = name
        for tag in self.virtual:
            names.setdefault(tag, Name())
        shown = {
            tag: Shown(tag, (name.text or tag).strip(), name.latex, tag in self.virtual) for tag, name in names.items()
        }
        owners: dict[str, str] = {}
        for planner in shown.values():
            owner = owners.setdefault(planner.text, planner.tag)
            if owner != planner.tag:
                raise view.mistake(
                    "planners", f"{owner} and {planner.tag} are both called '{planner.text}'. Rename one."
                )
        return shown

    def _two(self, first: str, second: str, place: str) -> tuple[str, str]:
        tags = self._one(first, place), self._one(second, place)
        if tags[0] == tags[1]:
            raise self._view.mistake(place, f"'{first}' is compared with itself. Name two planners.")
        return tags

    def _one(self, word: str, place: str) -> str:
        """The shown planner with this tag, or else with this name."""
        tags = {planner.text: tag for tag, planner in self.shown.items()} | {tag: tag for tag in self.shown}
        if word in tags:
            return tags[word]
        if word in self._real:
            raise self._view.mistake(place, f"the view does not show '{word}'. Add it to planners.")
        raise self._view.mistake(place, f"there is no planner '{word}'. {suggest(word, tags)}")

    def _axis(self, word: str) -> str | None:
        axes = {axis for matrix in self._real.values() for axis in matrix}
        return next((axis for axis in (word, word.removeprefix(MATRIX_PREFIX)) if axis in axes), None)

    def _along(self, word: str, place: str) -> list[tuple[str, str]]:
        """Among planners that differ only on this axis, the first against each later one."""
        axis = self._axis(word)
        if axis is None:
            axes = {axis for matrix in self._real.values() for axis in matrix}
            hint = suggest(word, axes) if axes else 'To compare two planners, write [["a", "b"]].'
            raise self._view.mistake(place, f"no planner has a matrix axis '{word}'. {hint}")
        on_axis = [tag for tag in self.shown if axis in self._real.get(tag, {})]
        groups: dict[tuple[tuple[str, str], ...], list[str]] = {}
        for tag in on_axis:
            others = tuple(sorted(item for item in self._real[tag].items() if item[0] != axis))
            groups.setdefault(others, []).append(tag)
        found = []
        for tags in groups.values():
            for first, *rest in self._by_grid(tags, axis):
                found += [(first, tag) for tag in rest]
        if not found:
            raise self._view.mistake(place, f"no two of the shown planners differ only in '{axis}'. Show more.")
        return found

    def _by_grid(self, tags: list[str], axis: str) -> list[list[str]]:
        """Two planner files can have the same axes. Their planners are told apart by the rest of the tag."""
        if len({self._real[tag][axis] for tag in tags}) == len(tags):
            return [tags]
        grids: dict[str, list[str]] = {}
        for tag in tags:
            before, _, after = tag.rpartition(self._real[tag][axis])
            grids.setdefault(before + after, []).append(tag)
        return list(grids.values())
