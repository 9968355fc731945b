"""Which of a study's cases a session takes: node ids, tracks and shards."""

import os
import re
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

from pytest_plannerbench.common.errors import UserError, suggest
from pytest_plannerbench.experiment.task import TRACKS
from pytest_plannerbench.plugin.study import Case

T = TypeVar("T")

# A track's name as a whole word of a -k expression, by pytest's idea of a word.
_BARE_TRACK = re.compile(rf"(?<![^\s(])({'|'.join(TRACKS)})(?![^\s)])", re.IGNORECASE)


def track_keyword(track: str) -> str:
    return f"[track:{track}]"


def with_exact_tracks(expression: str) -> str:
    """-k matches any part of any name, so `numeric` would also take a classical task from `numeric-domains`."""
    return _BARE_TRACK.sub(lambda found: track_keyword(found[1]), expression)


class Shard(NamedTuple):
    number: int
    total: int

    @classmethod
    def parse(cls, text: str) -> "Shard":
        found = re.fullmatch(r"\s*(\d{1,9})\s*/\s*(\d{1,9})\s*", text)
        if not found or not 1 <= int(found[1]) <= int(found[2]):
            raise UserError(f"--shard {text}: write it as i/N, with i from 1 to N, such as --shard 1/4.")
        return cls(int(found[1]), int(found[2]))

    def take(self, things: Sequence[T], case_of: Callable[[T], Case]) -> list[T]:
        """Dealt out after a fixed shuffle, since neighbouring tasks are alike and the hard ones come together."""
        names = (f"{case.group.label}\0{case.name}".encode(errors="replace") for case in map(case_of, things))
        # A checksum alone keeps patterns of similar names; the multiplication scatters them.
        keys = [zlib.crc32(name) * 0x9E3779B1 % 2**32 for name in names]
        shuffled = sorted(range(len(things)), key=keys.__getitem__)
        return [things[index] for index in sorted(shuffled[self.number - 1 :: self.total])]


def named_cases(cases: list[Case], selectors: Sequence[str], starts: Sequence[Path]) -> list[Case]:
    """The cases under these paths and node ids, which may be relative to any of `starts`; all, if there are none."""
    if not selectors:
        return cases
    by_group: dict[str, dict[str, Case]] = {}
    for group in dict.fromkeys(case.group for case in cases):
        by_group[os.path.realpath(group.path)] = {case.name: case for case in cases if case.group is group}
    chosen: set[Case] = set()
    for selector in selectors:
        path, _, name = selector.partition("::")
        places = [Path(os.path.realpath(start / path)) for start in starts]
        groups = [named for group, named in by_group.items() if any(map(Path(group).is_relative_to, places))]
        if not groups:
            hint = suggest(os.path.relpath(places[0]), map(os.path.relpath, by_group))
            raise UserError(f"{selector}: is no part of this experiment. {hint}")
        found = [case for named in groups for case in ([named.get(name)] if name else named.values()) if case]
        if not found:
            raise UserError(f"{selector}: there is no such item. {suggest(name, groups[0])}")
        chosen.update(found)
    return [case for case in cases if case in chosen]
