"""Which of a study's cases a session takes: node ids, ignored paths, tracks and shards."""

import os
import re
import zlib
from collections.abc import Callable, Sequence
from fnmatch import fnmatch
from pathlib import Path
from typing import NamedTuple, TypeVar

from pytest_plannerbench.common.errors import UserError, suggest
from pytest_plannerbench.experiment.task import TRACKS
from pytest_plannerbench.plugin.study import Case, Group

T = TypeVar("T")

# A track's name as a whole word of a -k expression, by pytest's idea of a word.
_BARE_TRACK = re.compile(rf"(?<![^\s(])({'|'.join(TRACKS)})(?![^\s)])", re.IGNORECASE)


def track_keyword(track: str) -> str:
    return f"[track:{track}]"


def with_exact_tracks(expression: str) -> str:
    """The -k expression with each track's name standing for that track alone.

    -k matches any part of any name, so `numeric` would also take a classical task from `numeric-domains`.
    """
    return _BARE_TRACK.sub(lambda found: track_keyword(found[1]), expression)


class Shard(NamedTuple):
    """The `number`-th of `total` even parts of a study, counted from 1."""

    number: int
    total: int

    @classmethod
    def parse(cls, text: str) -> "Shard":
        found = re.fullmatch(r"\s*(\d{1,9})\s*/\s*(\d{1,9})\s*", text)
        if not found or not 1 <= int(found[1]) <= int(found[2]):
            raise UserError(f"--shard {text}: write it as i/N, with i from 1 to N, such as --shard 1/4.")
        return cls(int(found[1]), int(found[2]))

    def take(self, things: Sequence[T], case_of: Callable[[T], Case]) -> list[T]:
        """This shard's things, dealt out after a fixed shuffle: neighbours are alike, and hard ones come together."""
        names = (f"{case.group.label}\0{case.name}".encode(errors="replace") for case in map(case_of, things))
        # A checksum alone keeps patterns of similar names; the multiplication scatters them.
        keys = [zlib.crc32(name) * 0x9E3779B1 % 2**32 for name in names]
        shuffled = sorted(range(len(things)), key=keys.__getitem__)
        return [things[index] for index in sorted(shuffled[self.number - 1 :: self.total])]


def named_cases(cases: list[Case], selectors: Sequence[str], starts: Sequence[Path]) -> list[Case]:
    """The cases under these paths and node ids, which may be relative to any of `starts`; all, if there are none."""
    if not selectors:
        return cases
    by_group: dict[Group, dict[str, Case]] = {}
    for case in cases:
        by_group.setdefault(case.group, {})[case.name] = case
    chosen: set[Case] = set()
    for selector in selectors:
        path, _, name = selector.partition("::")
        groups = _groups_under(list(by_group), [start / path for start in starts])
        if not groups:
            hint = suggest(os.path.relpath(starts[0] / path), {os.path.relpath(group.path) for group in by_group})
            raise UserError(f"{selector}: is no part of this experiment. {hint}")
        found = [case for group in groups for case in _named(group, by_group[group], name)]
        if not found:
            known = [f"{group.prefix}{each}" for group in groups[:20] for each in by_group[group]]
            raise UserError(f"{selector}: there is no such item. {suggest(name, known)}")
        chosen.update(found)
    return [case for case in cases if case in chosen]


def _named(group: Group, cases: dict[str, Case], name: str) -> list[Case]:
    """The group's cases that the part of a node id after its path names."""
    if not name or f"{name}::" == group.prefix:
        return list(cases.values())
    case = cases.get(name.removeprefix(group.prefix))
    return [case] if case else []


def _groups_under(groups: list[Group], paths: Sequence[Path]) -> list[Group]:
    """The groups at or below any of the paths. A link is a group of its own, and not also the file that it leads to."""
    for resolve in (_with_real_folder, _real):
        places = [resolve(path) for path in paths]
        found = [group for group in groups if any(map(resolve(group.path).is_relative_to, places))]
        if found:
            return found
    return []


def _with_real_folder(path: Path) -> Path:
    whole = Path(os.path.abspath(path))
    return _real(whole.parent) / whole.name


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def without_ignored(cases: list[Case], paths: Sequence[str], globs: Sequence[str], start: Path) -> list[Case]:
    """The cases that pytest's --ignore and --ignore-glob leave."""
    if not paths and not globs:
        return cases
    places = [_with_real_folder(start / path) for path in paths]
    patterns = [os.path.abspath(start / pattern) for pattern in globs]
    ignored = set()
    for group in {case.group for case in cases}:
        is_below = any(map(_with_real_folder(group.path).is_relative_to, places))
        if is_below or any(fnmatch(str(group.path), pattern) for pattern in patterns):
            ignored.add(group)
    return [case for case in cases if case.group not in ignored]
