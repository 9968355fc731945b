"""The keys of a view's file, and the mistakes that show without any results."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import msgspec

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.common.files import read_text, safe_name
from pytest_plannerbench.experiment.config_file import convert_config, read_config
from pytest_plannerbench.experiment.units import TimeLimit
from pytest_plannerbench.reporting.attributes import Aggregate, Better, Over
from pytest_plannerbench.reporting.drawings import Layout

# JSON5 is slow to read, and a view is a page or two.
MAX_VIEW_BYTES = 2**16

_Section = TypeVar("_Section")
# Each entry is two planners, or the name of a matrix axis.
Compare = tuple[tuple[str, ...], ...]


class Name(msgspec.Struct, frozen=True):
    """What a planner is called. Only `latex` is passed on as typed."""

    text: str | None = None
    latex: str | None = None


class Virtual(msgspec.Struct, frozen=True, rename="kebab"):
    """A planner that is worked out from others. It has one of the two keys."""

    best_of: tuple[str, ...] = ()
    in_turn: dict[str, TimeLimit] = {}


class AttributeKeys(msgspec.Struct, frozen=True):
    """A new attribute, or changes to one that exists."""

    formula: str | None = None
    aggregate: Aggregate | None = None
    better: Better | None = None
    over: Over | None = None
    floor: Annotated[float, msgspec.Meta(gt=0, le=1e300)] | None = None
    label: str | None = None
    unit: str | None = None
    decimals: Annotated[int, msgspec.Meta(ge=0, le=12)] | None = None


class TableKeys(msgspec.Struct, frozen=True):
    """One entry of `tables`."""

    attributes: Annotated[tuple[str, ...], msgspec.Meta(min_length=1)] = ("coverage",)
    per: Literal["total", "track", "domain", "task"] = "total"
    compare: Compare = ()
    # Whether rows on which all planners are equal become one.
    fold: bool = False
    title: str | None = None


class FigureKeys(Layout, frozen=True, rename="kebab"):
    """One entry of `figures`. Without `kind`, it is a scatter plot if it names planners, and else a survival plot."""

    kind: Literal["scatter", "survival", "quality-over-time"] | None = None
    attribute: str | None = None
    x: str | None = None
    y: str | None = None
    compare: Compare = ()
    relative: bool = False
    # "track", "domain", "none", or the domains that get a colour.
    colour: tuple[str, ...] = ()

    @property
    def is_scatter(self) -> bool:
        return self.kind == "scatter" if self.kind else bool(self.x or self.y or self.compare)


def _planners(value: Any) -> Any:
    """A list of tags stands for the same tags without names."""
    if isinstance(value, str):
        return {value: None}
    if isinstance(value, list | tuple):
        return dict.fromkeys(map(str, value))
    return value


class _Keys(msgspec.Struct, frozen=True, rename="kebab"):
    """The file's top level. Its entries are read one by one, so that a message can name the entry."""

    planners: Annotated[dict[str, Any], msgspec.Meta(extra={"parse": _planners})] = {}
    where: str | None = None
    group_domains: Any = None
    virtual: dict[str, Any] = {}
    attributes: dict[str, Any] = {}
    tables: dict[str, Any] = {}
    figures: dict[str, Any] = {}


class View(msgspec.Struct, frozen=True):
    """A view as it was written. Nothing in it has been held against planners, tasks or results yet."""

    # The stem of its file, and what a message calls the file.
    name: str
    source: str
    # The file's text, of which the report keeps a copy. None for a view that a sandbox alone cannot give again.
    text: str | None
    planners: dict[str, Name]
    where: str | None
    group_domains: Literal["ipc"] | dict[str, tuple[str, ...]]
    virtual: dict[str, Virtual]
    attributes: dict[str, AttributeKeys]
    tables: dict[str, TableKeys]
    figures: dict[str, FigureKeys]

    def mistake(self, place: str, problem: str) -> UserError:
        """The error for a mistake at this place of the file."""
        return UserError(f"{self.source}: {place}: {problem}")


def read_view(path: str | os.PathLike[str], name: str | None = None) -> View:
    """The view in this file. Its name is by default the file's stem."""
    if os.path.isfile(path) and os.path.getsize(path) > MAX_VIEW_BYTES:
        raise UserError(f"{path}: larger than {MAX_VIEW_BYTES // 1024} KB, the limit for a view. Split it.")
    text = read_text(path, MAX_VIEW_BYTES)
    name = name or Path(path).stem
    if name.lower() == "plots" or name.startswith("."):
        raise UserError(f"{path}: a view is built into report/{name}/, which cannot be used. Rename the file.")
    return view_from(read_config(path), name, str(path), text)


def view_from(values: Any, name: str, source: str, text: str | None = None) -> View:
    """The view that these plain values describe."""
    if not isinstance(values, Mapping):
        raise UserError(f'{source}: a view is one JSON object, such as {{"tables": {{"main": {{"per": "domain"}}}}}}.')
    keys = convert_config(dict(values), _Keys, source)
    names = {tag: {"text": given} if isinstance(given, str) else given for tag, given in keys.planners.items()}
    figures = {figure: _british(given) for figure, given in keys.figures.items()}
    tables = keys.tables if keys.tables or figures else {"coverage": {"per": "domain"}}
    view = View(
        name=name,
        source=source,
        text=text,
        planners=_entries(names, Name, f"{source}: planners"),
        where=keys.where,
        group_domains=_groups(keys.group_domains, f"{source}: group-domains"),
        virtual=_entries(keys.virtual, Virtual, f"{source}: virtual"),
        attributes=_entries(keys.attributes, AttributeKeys, f"{source}: attributes"),
        tables=_entries(tables, TableKeys, f"{source}: tables"),
        figures=_entries(figures, FigureKeys, f"{source}: figures"),
    )
    _check_names(view)
    for tag, virtual in view.virtual.items():
        if bool(virtual.best_of) == bool(virtual.in_turn):
            raise view.mistake(f"virtual.{tag}", "give exactly one of best-of and in-turn.")
    for figure, given in view.figures.items():
        problem = _figure_problem(given)
        if problem:
            raise view.mistake(f"figures.{figure}", problem)
    return view


def _entries(entries: Mapping[str, Any], kind: type[_Section], place: str) -> dict[str, _Section]:
    return {
        name: convert_config({} if values is None else values, kind, f"{place}.{name}")
        for name, values in entries.items()
    }


def _british(figure: Any) -> Any:
    if not isinstance(figure, dict) or "colour" in figure:
        return figure
    return {"colour" if key == "color" else key: value for key, value in figure.items()}


def _groups(given: Any, place: str) -> Literal["ipc"] | dict[str, tuple[str, ...]]:
    if given is None:
        return {}
    if isinstance(given, dict):
        return convert_config(given, dict[str, tuple[str, ...]], place)
    if str(given).strip().lower() == "ipc":
        return "ipc"
    raise UserError(f'{place}: write "ipc", or each group with its domains: {{"barman": ["barman-*"]}}.')


def _check_names(view: View) -> None:
    """A table's or a figure's name becomes that of its files."""
    for section, names in (("tables", view.tables), ("figures", view.figures)):
        for name in names:
            if safe_name(name) != name or len(name) > 80:
                problem = "this becomes a file's name, so use up to 80 letters, digits, '-' and '_'."
                raise view.mistake(f"{section}.{name}", problem)
    for name in view.tables:
        if re.fullmatch(r"macros|.*\.caption", name, re.IGNORECASE):
            raise view.mistake(f"tables.{name}", f"{name}.tex is taken. Choose another name.")
    for tag, given in view.planners.items():
        if given.text is not None and not given.text.strip():
            raise view.mistake(f"planners.{tag}", "the name is empty. Write null to keep the tag.")
        if given.latex and re.search("[\b\t\n\v\f\r]", given.latex):
            problem = r"JSON reads \b, \f, \n, \r, \t and \v as control characters. Double each backslash: \\text."
            raise view.mistake(f"planners.{tag}.latex", problem)


def _figure_problem(figure: FigureKeys) -> str | None:
    for key, ends in (("x-range", figure.x_range), ("y-range", figure.y_range)):
        if ends and not -1e100 <= ends[0] < ends[1] <= 1e100:
            return f"{key}: write it as [low, high], with the lower number first."
    if figure.scale == "log" and figure.x_range and figure.x_range[0] <= 0:
        return 'x-range: a logarithmic axis starts above 0. Raise it, or set "scale": "linear".'
    if not figure.is_scatter:
        unused = [key for key in ("x", "y", "compare", "relative", "colour") if getattr(figure, key)]
        if unused:
            return f'{unused[0]}: only a figure of "kind": "scatter" takes this key. Remove it.'
        if figure.kind == "quality-over-time" and figure.attribute not in (None, "quality_score", "plan_cost"):
            return "attribute: a quality-over-time figure always shows the quality score. Remove it."
        return None
    if figure.compare and (figure.x or figure.y):
        return "give either x and y, or compare."
    if bool(figure.x) != bool(figure.y):
        return "name a planner for both x and y."
    if (figure.relative or figure.scale == "log") and figure.y_range and figure.y_range[0] <= 0:
        return "y-range: a logarithmic axis starts above 0. Raise it."
    return None
