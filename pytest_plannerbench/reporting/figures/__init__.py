"""The figures. This is the only package that imports matplotlib."""

import io
from collections.abc import Callable, Collection, Iterator
from functools import partial

import matplotlib.style
from matplotlib.figure import Figure

from pytest_plannerbench.common.progress import with_progress
from pytest_plannerbench.reporting.evaluation import Evaluation
from pytest_plannerbench.reporting.figures import bars, scatter, survival
from pytest_plannerbench.reporting.figures.style import SETTINGS

# Without a date, the same results give the same file, and a paper's repository sees no change.
_UNDATED = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}


def draw_all(
    evaluation: Evaluation, scatter_pairs: dict[str, tuple[str, str]], formats: Collection[str]
) -> Iterator[tuple[str, dict[str, bytes]]]:
    """Each figure's name, and its file in each format."""
    drawings: dict[str, Callable[[Evaluation], Figure]] = {
        "survival": survival.by_time,
        "survival-per-track": survival.by_time_and_track,
        "memory-survival": survival.by_memory,
        "coverage-per-track": bars.coverage,
        "outcomes": bars.outcomes,
    }
    for name, (x, y) in scatter_pairs.items():
        drawings[f"runtime-{name}"] = partial(scatter.runtime, x=x, y=y)
        drawings[f"cost-{name}"] = partial(scatter.cost, x=x, y=y)
    for name in with_progress(list(drawings), "drawing figures"):
        with matplotlib.style.context(["default", SETTINGS]):
            files = _files(drawings[name](evaluation), formats)
        yield name, files


def _files(figure: Figure, formats: Collection[str]) -> dict[str, bytes]:
    # Laid out once, which is half of the work, and not again for each format.
    figure.draw_without_rendering()
    figure.set_layout_engine(None)
    files = {}
    for kind in formats:
        content = io.BytesIO()
        figure.savefig(content, format=kind, metadata=_UNDATED.get(kind))
        files[kind] = content.getvalue()
    return files
