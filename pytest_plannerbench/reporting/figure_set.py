"""The standard report's figures: which are drawn, and under which names."""

import re
from collections.abc import Callable, Iterable
from functools import partial
from itertools import combinations, permutations
from pathlib import Path

import msgspec
from msgspec.structs import replace

from pytest_plannerbench.common.errors import UserError, suggest
from pytest_plannerbench.common.files import hashed_name, safe_name
from pytest_plannerbench.reporting.attributes import PEAK_MEMORY, PLAN_COST, Attribute
from pytest_plannerbench.reporting.drawings import CoverageBars, Drawing, Layout, OutcomeBars, Series, Share
from pytest_plannerbench.reporting.drawings.curves import survival
from pytest_plannerbench.reporting.drawings.folder import FORMATS, update_figures
from pytest_plannerbench.reporting.drawings.points import Colouring, scatter
from pytest_plannerbench.reporting.evaluation import Evaluation
from pytest_plannerbench.reporting.output import remove_files
from pytest_plannerbench.reporting.scores import comparable_costs

OVERVIEWS = ("survival", "survival-per-track", "memory-survival", "coverage-per-track", "outcomes")

# Up to this many planners, each two get their scatter plots.
_FEW_PLANNERS = 4
# Version 1.0 left this file beside its figures, and no list of them.
_OLDER_RECORD = ".drawn-from"
_OLDER_FIGURE = re.compile(rf"({'|'.join(OVERVIEWS)}|(runtime|cost)-.+-vs-.+)\.({'|'.join(FORMATS)})")


class FigureSet(msgspec.Struct, frozen=True):
    """The user's choice of figures. With no formats, nothing is drawn."""

    formats: tuple[str, ...]
    reference: str | None = None
    all_pairs: bool = False

    def check(self, evaluation: Evaluation) -> None:
        """Refuse a reference that is no planner."""
        if self.reference is not None and self.reference not in evaluation.planners:
            hint = suggest(self.reference, evaluation.planners)
            raise UserError(f"--reference: the sandbox has no planner '{self.reference}'. {hint}")

    def update(
        self, evaluation: Evaluation, caveats: list[str], folder: Path
    ) -> tuple[dict[str, bytes], dict[str, str]]:
        """Bring the folder up to date, and return the current figures as PNG and their captions, by name."""
        if not self.formats and not folder.is_dir():
            return {}, {}
        if (folder / _OLDER_RECORD).exists():
            older = [path.name for path in folder.iterdir() if _OLDER_FIGURE.fullmatch(path.name)]
            remove_files(folder, [*older, _OLDER_RECORD])
        # Whichever scatter plots an earlier run chose can stay.
        pairs = self.scatter_pairs(evaluation) if self.formats else _named(permutations(evaluation.attempted, 2))
        drawings = {
            name: partial(_captioned, make, caveats) for name, make in standard_drawings(evaluation, pairs).items()
        }
        return update_figures(folder, drawings, self.formats)

    def scatter_pairs(self, evaluation: Evaluation) -> dict[str, tuple[str, str]]:
        """The planners on the x and the y axis of each scatter plot, by its name."""
        attempted = evaluation.attempted
        if self.all_pairs or (self.reference is None and len(attempted) <= _FEW_PLANNERS):
            pairs = list(combinations(attempted, 2))
        else:
            reference = self.reference or evaluation.planners[0]
            pairs = [(reference, tag) for tag in attempted if tag != reference]
        return _named((x, y) for x, y in pairs if not attempted[x].keys().isdisjoint(attempted[y]))


def standard_drawings(evaluation: Evaluation, pairs: dict[str, tuple[str, str]]) -> dict[str, Callable[[], Drawing]]:
    """By name, a function that works out each figure."""
    seconds = evaluation.attributes["first_plan_seconds"]
    drawings: dict[str, Callable[[], Drawing]] = {
        "survival": partial(_survival, evaluation, seconds, per_track=False),
        "survival-per-track": partial(_survival, evaluation, seconds, per_track=True),
        "memory-survival": partial(_survival, evaluation, PEAK_MEMORY, per_track=False),
        "coverage-per-track": partial(_coverage, evaluation),
        "outcomes": partial(_outcomes, evaluation),
    }
    for name, (x, y) in pairs.items():
        drawings[f"runtime-{name}"] = partial(_runtime, evaluation, seconds, x, y)
        drawings[f"cost-{name}"] = partial(_cost, evaluation, x, y)
    return drawings


def _captioned(make: Callable[[], Drawing], caveats: list[str]) -> Drawing:
    drawing = make()
    return replace(drawing, caption=" ".join([drawing.caption, *caveats]))


def _named(pairs: Iterable[tuple[str, str]]) -> dict[str, tuple[str, str]]:
    return {f"{_file_part(x)}-vs-{_file_part(y)}": (x, y) for x, y in pairs}


def _file_part(tag: str) -> str:
    """A tag as part of a file's name. Two of these must fit into one name, and say where one ends."""
    if len(tag) <= 80 and "-vs-" not in f"-{tag}-":
        return safe_name(tag)
    readable, _, checksum = hashed_name(tag).rpartition("-")
    return f"{readable[:70]}-{checksum}"


def _look(evaluation: Evaluation, tag: str) -> int:
    """By the order of names, so that a planner keeps its look when the ranking changes."""
    return list(evaluation.attempted).index(tag)


def _series(evaluation: Evaluation, attribute: Attribute, tag: str) -> Series:
    values = {task_id: attribute.of(pair) for task_id, pair in evaluation.solved[tag].items()}
    known = {task_id: value for task_id, value in values.items() if value is not None}
    return Series(tag, _look(evaluation, tag), evaluation.attempted[tag], known)


def _survival(evaluation: Evaluation, attribute: Attribute, per_track: bool) -> Drawing:
    series = [_series(evaluation, attribute, tag) for tag in evaluation.planners]
    if not per_track:
        return survival(attribute, series, Layout())
    panels = {}
    for track in evaluation.tracks:
        task_ids = [task_id for task_id, domain in evaluation.domain_of.items() if domain.track == track]
        plural = "" if len(task_ids) == 1 else "s"
        panels[f"{track} ({len(task_ids)} task{plural})"] = task_ids
    return survival(attribute, series, Layout(), panels)


def _coverage(evaluation: Evaluation) -> Drawing:
    tracks: dict[str, list[Share]] = {track: [] for track in evaluation.tracks}
    for tag, tally in evaluation.tallies.items():
        for track, found in tally.per_track.items():
            tracks[track].append(Share(tag, _look(evaluation, tag), found.solved, found.attempted))
    return CoverageBars(tracks, caption="The share of its tasks that each planner solved, by track.")


def _outcomes(evaluation: Evaluation) -> Drawing:
    counts = {tag: tally.statuses for tag, tally in evaluation.tallies.items()}
    return OutcomeBars(counts, caption="How each planner's tasks ended.")


def _by_track(evaluation: Evaluation) -> Colouring:
    return Colouring("track", {task_id: domain.track for task_id, domain in evaluation.domain_of.items()})


def _runtime(evaluation: Evaluation, seconds: Attribute, x: str, y: str) -> Drawing:
    across, up = _series(evaluation, seconds, x), _series(evaluation, seconds, y)
    return scatter(seconds, across, up, _by_track(evaluation), relative=False, layout=Layout())


def _cost(evaluation: Evaluation, x: str, y: str) -> Drawing:
    """Where one of a task's two costs is unknown, both plans go by makespan or length."""
    values: dict[str, dict[str, float]] = {x: {}, y: {}}
    attribute = PLAN_COST
    for task_id in evaluation.attempted[x].keys() & evaluation.attempted[y].keys():
        solutions = [evaluation.solved[tag][task_id] for tag in (x, y) if task_id in evaluation.solved[tag]]
        costs, true_costs = comparable_costs(solutions)
        if not true_costs:
            attribute = replace(PLAN_COST, label="plan length or makespan")
        for pair, cost in zip(solutions, costs, strict=True):
            if cost is not None:
                values[pair.planner][task_id] = cost
    across, up = (Series(tag, _look(evaluation, tag), evaluation.attempted[tag], values[tag]) for tag in (x, y))
    return scatter(attribute, across, up, _by_track(evaluation), relative=False, layout=Layout())
