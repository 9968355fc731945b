"""A planner's output on disk, read in windows so that a flood of it needs little memory."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import BinaryIO, NamedTuple

from pytest_plannerbench.common.files import MB
from pytest_plannerbench.running.supervisor.output import MAX_LOG_BYTES

_WINDOW_BYTES = MB
# How far a match may reach beyond its window, for the sake of patterns that span lines.
_OVERLAP_BYTES = 2**16
_GAP_WORDS = "bytes of output are left out here]"
# What the supervisor puts in the place of output that it left out, with the lines that this has cut in two.
_GAP = re.compile(r"^.*\n\[plannerbench: at least \d+ " + re.escape(_GAP_WORDS) + r"\n.*\n?", re.MULTILINE)


def may_be_cut(log_bytes: int) -> bool:
    """Whether a log is as large as one is whose middle was left out."""
    return log_bytes > 0.99 * MAX_LOG_BYTES


class Window(NamedTuple):
    """A stretch of output. It owns the matches that start before `end`; the text goes on a little further."""

    text: str
    end: int


# Stands for the place where output was left out.
GAP = Window("", 0)


class Output:
    """The first `size` bytes of a file. If the planner was `cut_off`, a last line without its end is dropped."""

    def __init__(self, path: str, size: int, *, cut_off: bool = False) -> None:
        self._path = path
        self._size = size
        self._cut_off = cut_off

    @property
    def may_be_cut(self) -> bool:
        return may_be_cut(self._size)

    def end(self) -> str:
        """The last megabyte or so, as it was printed."""
        if self._size <= _WINDOW_BYTES:
            return self._whole
        with open(self._path, "rb") as file:
            start = self._line_start(file, self._size - _WINDOW_BYTES)
            return _read(file, start, self._size)

    def windows(self, *, backwards: bool = False) -> Iterator[Window]:
        """The whole lines of the output, in order or from the end, with `GAP` wherever some were left out."""
        if self._size <= _WINDOW_BYTES:
            text = self._without_cut_line(self._whole)
            yield from _around_gaps(Window(text, len(text) + 1), backwards)
            return
        with open(self._path, "rb") as file:
            starts = [self._line_start(file, place) for place in range(0, self._size, _WINDOW_BYTES)]
            spans = list(zip(starts, [*starts[1:], self._size], strict=True))
            for start, end in reversed(spans) if backwards else spans:
                yield from _around_gaps(self._window(file, start, end), backwards)

    @cached_property
    def _whole(self) -> str:
        if not self._size:
            return ""
        with open(self._path, "rb", buffering=0) as file:
            return _text(file.read(self._size))

    def _window(self, file: BinaryIO, start: int, end: int) -> Window:
        own = _read(file, start, end)
        further = self._line_start(file, end + _OVERLAP_BYTES)
        text = own + _read(file, end, further)
        return Window(self._without_cut_line(text) if further == self._size else text, len(own))

    def _line_start(self, file: BinaryIO, place: int) -> int:
        """The start of the next line, so that no number is cut; `place` itself within a line that never ends."""
        if place == 0 or place >= self._size:
            return min(place, self._size)
        file.seek(place)
        return min(place + file.read(_OVERLAP_BYTES).find(b"\n") + 1, self._size)

    def _without_cut_line(self, text: str) -> str:
        if not self._cut_off:
            return text
        return text[: max(text.rfind("\n"), text.rfind("\r")) + 1]


def _around_gaps(window: Window, backwards: bool) -> list[Window]:
    if _GAP_WORDS not in window.text:
        return [window]
    parts, start = [], 0
    for gap in _GAP.finditer(window.text):
        parts += [Window(window.text[start : gap.start()], window.end - start), GAP]
        start = gap.end()
    parts.append(Window(window.text[start:], window.end - start))
    return parts[::-1] if backwards else parts


def _read(file: BinaryIO, start: int, end: int) -> str:
    file.seek(start)
    return _text(file.read(end - start))


def _text(content: bytes) -> str:
    text = content.decode(errors="replace")
    # Looking for one character is many times quicker than looking for two.
    return text.replace("\r\n", "\n") if "\r" in text else text
