"""The attributes that a view can name: those of the registry, with the view's changes, and its formulas."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from msgspec.structs import asdict, replace

from pytest_plannerbench.common.errors import suggest
from pytest_plannerbench.experiment.planner import Planner
from pytest_plannerbench.reporting.attributes import ALL_COLUMNS, Attribute, Column, attribute_name
from pytest_plannerbench.reporting.views.definition import AttributeKeys, View
from pytest_plannerbench.reporting.views.formulas import Formula
from pytest_plannerbench.results.row import Row, is_number

MAX_FORMULAS_IN_ONE = 50


class Vocabulary:
    """Finds an attribute by the name that a view gives. A formula may also read the columns that hold text.

    `unknown` is asked for a name that is in neither, and returns an attribute if that name may yet get values.
    """

    def __init__(
        self,
        view: View,
        registry: Mapping[str, Attribute],
        text_columns: Iterable[Column],
        unknown: Callable[[str], Attribute | None] = lambda name: None,
    ) -> None:
        self._view = view
        self._registry = registry
        self._texts = {attribute_name(column.name): column for column in (*ALL_COLUMNS, *text_columns)}
        self._unknown = unknown
        self._defined = {attribute_name(name): name for name in view.attributes}
        for name in view.attributes:
            if self._defined[attribute_name(name)] != name:
                raise view.mistake(f"attributes.{name}", "it is given twice, in two spellings. Keep one.")
            self.attribute(name, "attributes")

    def attribute(self, name: str, place: str) -> Attribute:
        """The attribute, under the name as it was typed."""
        return replace(self._find(name, place, within=(), used=[]), name=name)

    def formula_of(self, attribute: Attribute) -> str | None:
        """The formula that defines it in this view, if one does."""
        defined = self._defined.get(attribute_name(attribute.name))
        return self._view.attributes[defined].formula if defined else None

    def _find(self, name: str, place: str, within: tuple[str, ...], used: list[str]) -> Attribute:
        """`within` are the formulas that lead here, and `used` collects all that the outermost one is made of."""
        key = attribute_name(name)
        # In its own formula, a name means the attribute that it replaces.
        if key not in self._defined or within[-1:] == (key,):
            return self._plain(key, name, place)
        if key in within:
            raise self._view.mistake(place, f"'{name}' is defined by itself: {' -> '.join([*within, key])}.")
        keys = self._view.attributes[self._defined[key]]
        if keys.formula is None:
            return _changed(self._plain(key, name, place, " A new attribute needs a formula."), keys)
        used.append(key)
        if len(used) > MAX_FORMULAS_IN_ONE:
            raise self._view.mistake(place, f"it is made of over {MAX_FORMULAS_IN_ONE} formulas. Simplify it.")
        return _changed(self._computed(key, keys.formula, (*within, key), used), keys)

    def _plain(self, key: str, name: str, place: str, hint: str = "") -> Attribute:
        attribute = self._registry.get(key)
        if attribute is None and key in self._texts:
            raise self._view.mistake(place, f"'{name}' is not a number. A formula can compare it with a text.")
        attribute = attribute or self._unknown(key)
        if attribute is None:
            formulas = [name for name, keys in self._view.attributes.items() if keys.formula]
            # Downward Lab's word, for which the nearest spelling would be another attribute.
            known = ["plan_cost"] if key == "cost" else [*self._registry, *formulas]
            nearest = suggest(name, [each for each in known if each != name])
            raise self._view.mistake(place, f"there is no attribute '{name}'. {nearest}{hint}")
        return attribute

    def _computed(self, key: str, text: str, within: tuple[str, ...], used: list[str]) -> Attribute:
        place = f"attributes.{self._defined[key]}.formula"
        formula = Formula(text, f"{self._view.source}: {place}")
        inputs: dict[str, Column] = {}
        for name in formula.names:
            is_text = name in self._texts and name not in self._registry and name not in self._defined
            inputs[name] = self._texts[name] if is_text else self._find(name, place, within, used)

        def of(row: Row) -> Any:
            value = formula.value({name: column.of(row) for name, column in inputs.items()})
            if isinstance(value, bool):
                return int(value)
            if isinstance(value, str | list | tuple):
                raise formula.mistake(f"it gives {value!r}, and an attribute is a number.")
            return value if is_number(value) else None

        if key in self._registry:
            return replace(self._registry[key], of=of)
        return Attribute(key, of, key.replace("_", " "), better=None, aggregate="sum")


def expected_statistics(planners: Iterable[Planner]) -> set[str]:
    """The names of the statistics that these planners' patterns and presets read."""
    # Imported here, as a report has no other use for the code that runs planners.
    from pytest_plannerbench.running.backends import backend_for

    names: set[str] = set()
    for planner in planners:
        names.update(planner.patterns)
        names.update(backend_for(planner).output_rules().patterns)
    return names


def _changed(attribute: Attribute, keys: AttributeKeys) -> Attribute:
    changes = {key: value for key, value in asdict(keys).items() if value is not None and key != "formula"}
    if keys.better:
        changes["follows_metric"] = False
    return replace(attribute, **changes)
