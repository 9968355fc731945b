"""The folder of figures: which are drawn, under which names, and when old ones go."""

import hashlib
import os
import re
from collections.abc import Collection
from itertools import combinations
from pathlib import Path

import msgspec

from pytest_plannerbench.common.errors import UserError, suggest
from pytest_plannerbench.common.files import WriteError, hashed_name, safe_name, write_atomically
from pytest_plannerbench.reporting.evaluation import Evaluation

DEFAULT_FORMATS = ("pdf", "png")
FORMATS = ("pdf", "png", "svg", "eps", "ps", "jpg", "jpeg", "tif", "tiff", "webp")
OVERVIEWS = ("survival", "survival-per-track", "memory-survival", "coverage-per-track", "outcomes")

# Up to this many planners, each two get their scatter plots.
_FEW_PLANNERS = 4
_OUR_FILE = re.compile(rf"({'|'.join(OVERVIEWS)}|(runtime|cost)-.+-vs-.+)\.({'|'.join(FORMATS)})")
# Holds a digest of the numbers that the figures beside it show.
_STAMP = ".drawn-from"


class FigureSet(msgspec.Struct, frozen=True):
    # With none, nothing is drawn.
    formats: tuple[str, ...]
    reference: str | None = None
    all_pairs: bool = False

    def check(self, evaluation: Evaluation) -> None:
        if self.reference is not None and self.reference not in evaluation.planners:
            hint = suggest(self.reference, evaluation.planners)
            raise UserError(f"--reference: the sandbox has no planner '{self.reference}'. {hint}")

    def update(self, evaluation: Evaluation, folder: Path) -> dict[str, bytes]:
        """Returns the current figures as PNG, by name. Figures that show other numbers than the tables are removed."""
        if not self.formats and not folder.is_dir():
            return {}
        stamp = _stamp(evaluation)
        current = _read(folder / _STAMP) == stamp
        if not self.formats:
            if not current:
                _remove_all_but(folder, ())
            found = ((name, _read(folder / f"{name}.png")) for name in [*OVERVIEWS, *_scatter_plots(folder)])
            return {name: picture for name, picture in found if picture}
        from pytest_plannerbench.reporting.figures import draw_all

        pictures = {}
        for name, files in draw_all(evaluation, self.scatter_pairs(evaluation), {*self.formats, "png"}):
            pictures[name] = files["png"]
            for kind in self.formats:
                write_atomically(folder / f"{name}.{kind}", files[kind])
        _remove_all_but(
            folder, [f"{name}.{kind}" for name in pictures for kind in (FORMATS if current else self.formats)]
        )
        write_atomically(folder / _STAMP, stamp)
        return pictures

    def scatter_pairs(self, evaluation: Evaluation) -> dict[str, tuple[str, str]]:
        """The planners on the x and the y axis of each scatter plot, by its name."""
        attempted = evaluation.attempted
        if self.all_pairs or (self.reference is None and len(attempted) <= _FEW_PLANNERS):
            scatter_pairs = list(combinations(attempted, 2))
        else:
            reference = self.reference or evaluation.planners[0]
            scatter_pairs = [(reference, tag) for tag in attempted if tag != reference]
        meeting = [(x, y) for x, y in scatter_pairs if not attempted[x].keys().isdisjoint(attempted[y])]
        return {f"{_file_part(x)}-vs-{_file_part(y)}": (x, y) for x, y in meeting}


def parse_formats(text: str) -> tuple[str, ...]:
    formats = tuple(dict.fromkeys(kind.lstrip(".") for kind in text.lower().replace(",", " ").split()))
    for kind in formats or ("",):
        if kind not in FORMATS:
            raise UserError(f"--formats: '{kind}' is not a figure format. {suggest(kind, FORMATS)}")
    return formats


def _file_part(tag: str) -> str:
    """Two of these must fit into one file name, and say where one ends."""
    if len(tag) <= 80 and "-vs-" not in f"-{tag}-":
        return safe_name(tag)
    readable, _, checksum = hashed_name(tag).rpartition("-")
    return f"{readable[:70]}-{checksum}"


def _stamp(evaluation: Evaluation) -> bytes:
    shown = [
        (p.planner, p.task.task_id, p.task.track, p.status, p.plan_seconds, p.cost, p.peak_memory_mb, p.limits)
        for p in evaluation.pairs
    ]
    return hashlib.sha256(msgspec.json.encode([shown, evaluation.unvalidated])).hexdigest().encode()


def _scatter_plots(folder: Path) -> list[str]:
    return sorted(path.stem for path in folder.glob("*-vs-*.png") if _OUR_FILE.fullmatch(path.name))


def _read(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None


def _remove_all_but(folder: Path, kept: Collection[str]) -> None:
    """Files under other names than those of our figures are the user's."""
    try:
        for name in set(filter(_OUR_FILE.fullmatch, os.listdir(folder))).difference(kept):
            (folder / name).unlink(missing_ok=True)
    except OSError as error:
        raise WriteError(folder, error) from error
