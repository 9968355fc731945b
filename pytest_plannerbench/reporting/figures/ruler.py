"""Lays an axis of a drawing out between 0 and 1, with its bands beyond, and chooses its ticks."""

import math

import matplotlib.axis
from matplotlib.ticker import MaxNLocator

from pytest_plannerbench.reporting.drawings import Axis, Place
from pytest_plannerbench.reporting.figures import style

# The distance between two bands, and from the range to the first, as a share of the range.
BAND = 0.075


class Ruler:
    """Says where a number or a band lies. `margin` is the room around the outermost places."""

    def __init__(self, axis: Axis, margin: float) -> None:
        self.axis = axis
        self._start = self._scaled(axis.low)
        self._length = self._scaled(axis.high) - self._start or 1.0
        self.bands = {name: -BAND * number for number, name in enumerate(axis.below, 1)}
        self.bands |= {name: 1 + BAND * number for number, name in enumerate(axis.above, 1)}
        self.ends = (-BAND * len(axis.below) - margin, 1 + BAND * len(axis.above) + margin)

    def at(self, place: Place) -> float:
        if isinstance(place, str):
            return self.bands[place]
        return (self._scaled(place) - self._start) / self._length

    def mark(self, drawn: matplotlib.axis.Axis, inches: float) -> None:
        """Set few ticks, in plain numbers. A number that would overprint a band's name or another goes."""
        unit = inches / (self.ends[1] - self.ends[0])
        across = isinstance(drawn, matplotlib.axis.XAxis)

        def room(text: str) -> float:
            return (style.inches(text) + 0.06) / 2 if across else style.LINE_HEIGHT / 2

        # Across, a word for a band at the left stands a line lower, and leaves the first numbers their room.
        lowered = {self.bands[name]: f"\n{name}" for name in self.axis.below if across and len(name) > 1}
        labels = {place: name for name, place in self.bands.items() if place not in lowered}
        for tick in self._ticks():
            place, text = self.at(tick), _tick_text(tick)
            if all(abs(other - place) * unit >= room(text) + room(labels[other]) for other in labels):
                labels[place] = text
        labels |= lowered
        drawn.set_ticks(list(labels), list(labels.values()))
        drawn.set_ticks([self.at(tick) for tick in self._minor_ticks()], minor=True)

    def _scaled(self, value: float) -> float:
        if self.axis.scale == "log":
            return math.log10(value)
        if self.axis.scale == "linear":
            return value
        size = abs(value) / self.axis.threshold
        return math.copysign(size if size <= 1 else 1 + math.log10(size), value)

    def _ticks(self) -> list[float]:
        low, high, threshold = self.axis.low, self.axis.high, self.axis.threshold
        if self.axis.scale == "log":
            return _log_ticks(low, high)
        if self.axis.scale == "linear":
            return _even_ticks(low, high)
        step = math.ceil(self._length / 5)
        sizes = [threshold * 10.0 ** (step * n - 1) for n in range(1, 6)]
        return [tick for tick in (0, *sizes, *(-size for size in sizes)) if low <= tick <= high]

    def _minor_ticks(self) -> list[float]:
        low, high = self.axis.low, self.axis.high
        if self.axis.scale != "log" or not 1 < self._length < 6:
            return []
        return _multiples(range(1, 10), low, high)


def _multiples(steps: range | tuple[int, ...], low: float, high: float) -> list[float]:
    """These multiples of each power of ten, within the range."""
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    ticks = [float(f"{step}e{power}") for power in powers for step in steps]
    return [tick for tick in ticks if low <= tick <= high]


def _log_ticks(low: float, high: float) -> list[float]:
    for steps in ((1,), (1, 3), (1, 2, 5)):
        ticks = _multiples(steps, low, high)
        if len(ticks) >= 3:
            stride = math.ceil(len(ticks) / 7)
            # Where some are skipped, 1 is not.
            first = ticks.index(1) % stride if 1 in ticks else 0
            return ticks[first::stride]
    return _even_ticks(low, high)


def _even_ticks(low: float, high: float) -> list[float]:
    return [float(tick) for tick in MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(low, high) if low <= tick <= high]


def _tick_text(value: float) -> str:
    for size, suffix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if 1e4 <= abs(value) < 1e12 and abs(value) >= size:
            return f"{value / size:g}{suffix}"
    return f"{value:g}"
