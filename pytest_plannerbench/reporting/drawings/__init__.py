"""What a figure shows, as plain data. `reporting.figures` turns it into a picture."""

from typing import Annotated, Any, Literal

import msgspec

from pytest_plannerbench.results.row import Row
from pytest_plannerbench.results.status import Status

# An axis needs room beyond its greatest value, and a float ends at 1e308.
LARGEST_DRAWN = 1e100

Scale = Literal["log", "linear", "symlog"]
_Inches = Annotated[float, msgspec.Meta(ge=1.5, le=20)]


def _legend(value: Any) -> Any:
    if isinstance(value, bool):
        return "auto" if value else "none"
    return value


class Layout(msgspec.Struct, frozen=True, rename="kebab"):
    """What a view can set of a figure's look. None leaves it to the figure."""

    x_range: tuple[float, float] | None = None
    y_range: tuple[float, float] | None = None
    x_label: str | None = None
    y_label: str | None = None
    title: str | None = None
    # Its width and height.
    size: tuple[_Inches, _Inches] | None = None
    # "auto" is inside where a corner is free, and else above.
    legend: Annotated[Literal["auto", "inside", "above", "right", "none"], msgspec.Meta(extra={"parse": _legend})] = (
        "auto"
    )
    scale: Literal["log", "linear"] | None = None


class Series(msgspec.Struct, frozen=True):
    """One planner as a figure gets it: its pairs, and the values that it has, both by task id."""

    name: str
    # The number of its colour and marker.
    look: int
    pairs: dict[str, Row]
    values: dict[str, float]


class Axis(msgspec.Struct, frozen=True):
    """A range of numbers. Beyond its ends lie bands for what has no place on it, each with a name."""

    label: str
    scale: Scale
    low: float
    high: float
    # From the range outwards.
    below: tuple[str, ...] = ()
    above: tuple[str, ...] = ()
    # Where a symlog axis turns from linear to logarithmic.
    threshold: float = 1.0


class Drawing(msgspec.Struct, frozen=True, kw_only=True):
    """The base of all figures. The caption has all that a reader must know, and is not part of the picture."""

    caption: str
    layout: Layout = Layout()


# A number on an axis, or the name of one of its bands.
Place = float | str


class Dots(msgspec.Struct, frozen=True):
    """The points of one colour."""

    name: str
    # None for grey.
    look: int | None
    points: list[tuple[Place, Place]]


class Scatter(Drawing, frozen=True):
    """Two planners against each other, with a point for each task."""

    title: str
    x: Axis
    y: Axis
    relative: bool
    groups: list[Dots]


class Curve(msgspec.Struct, frozen=True):
    """A staircase: its height at the left end, and its height from each later x on."""

    name: str
    look: int
    start: float
    steps: list[tuple[float, float]]


class Curves(Drawing, frozen=True):
    """A curve for each planner, in panels side by side that go by their titles."""

    x: Axis
    y_label: str
    panels: dict[str, list[Curve]]


class Share(msgspec.Struct, frozen=True):
    """One planner's bar."""

    name: str
    look: int
    solved: int
    attempted: int


class CoverageBars(Drawing, frozen=True):
    """The bars of each track."""

    tracks: dict[str, list[Share]]


class OutcomeBars(Drawing, frozen=True):
    """For each planner, how many pairs ended in each way."""

    planners: dict[str, dict[Status, int]]
