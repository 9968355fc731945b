"""The numbers that patterns find in a planner's output. They are its own word."""

import math
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from pytest_plannerbench.experiment.patterns import Pattern
from pytest_plannerbench.running.reading.output import GAP, Output, Window

Value = int | float | str

_WITH_COMMAS = re.compile(r"[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?")
_WHOLE_NUMBER = re.compile(r"[+-]?\d{1,18}")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
_LONGEST_TEXT = 1000


class Statistics(NamedTuple):
    values: dict[str, Value]
    # The patterns whose value may depend on output that was left out.
    uncertain: set[str]


def read_statistics(patterns: Mapping[str, Pattern], output: Output) -> Statistics:
    """The value of each pattern that has one."""
    found = Statistics({}, set())
    lasts = {name: pattern for name, pattern in patterns.items() if pattern.take == "last"}
    others = {name: pattern for name, pattern in patterns.items() if pattern.take != "last"}
    if lasts:
        _search(lasts, output.windows(backwards=True), found)
    if others:
        _search(others, output.windows(), found)
    return Statistics({name: found.values[name] for name in patterns if name in found.values}, found.uncertain)


def _search(patterns: dict[str, Pattern], windows: Iterator[Window], found: Statistics) -> None:
    """Go through the windows until every pattern has its value."""
    for window in windows:
        if window is GAP:
            found.uncertain.update(patterns)
            continue
        for name, pattern in list(patterns.items()):
            value = _taken(pattern, _matches(pattern, window), found.values.get(name))
            if value is None:
                continue
            found.values[name] = value
            if pattern.take in ("first", "last"):
                del patterns[name]
        if not patterns:
            return


def _matches(pattern: Pattern, window: Window) -> list[str]:
    expression = re.compile(pattern.regex, re.MULTILINE)
    if window.end > len(window.text):
        return expression.findall(window.text)
    group = min(expression.groups, 1)
    return [match[group] or "" for match in expression.finditer(window.text) if match.start() < window.end]


def _taken(pattern: Pattern, matches: list[str], so_far: Value | None) -> Value | None:
    """The pattern's value after one more window's matches."""
    if pattern.take == "count":
        return int(so_far or 0) + len(matches)
    if not matches:
        return so_far
    if pattern.take in ("first", "last"):
        return _number_or_text(matches[0] if pattern.take == "first" else matches[-1])
    values = [so_far, *map(_number_or_text, matches)]
    numbers = [value for value in values if isinstance(value, int | float)]
    if not numbers:
        return None
    if pattern.take == "sum":
        # Rounded, so that 0.1 and 0.2 make 0.3.
        total = sum(numbers)
        return total if isinstance(total, int) else float(f"{total:.14g}")
    return min(numbers) if pattern.take == "min" else max(numbers)


def _number_or_text(text: str) -> Value:
    text = text.strip()[:_LONGEST_TEXT]
    plain = text.replace(",", "") if "," in text and _WITH_COMMAS.fullmatch(text) else text
    if _WHOLE_NUMBER.fullmatch(plain):
        return int(plain)
    if _NUMBER.fullmatch(plain) and math.isfinite(float(plain)):
        return float(plain)
    return text
