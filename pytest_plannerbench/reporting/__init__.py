"""Tables, figures and the web page, made from a sandbox alone."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

__all__ = ["load_rows", "write_view"]

# Each function imports what it needs, since a sweep imports this package just to check its views.


def load_rows(sandbox_dir: str | os.PathLike[str], *, per_pair: bool = False) -> list[dict[str, Any]]:
    """A dict for each run that a sandbox was asked for, with the columns of `results.csv`.

    With `per_pair`, one dict stands for all repetitions of a pair, as in `pairs.csv`. Damaged and stale results are
    MISSING, with the cause under `reason`. `pandas.DataFrame(load_rows("experiment/sandbox"))` makes a table of them.
    """
    from pytest_plannerbench.reporting.records import read_records

    return read_records(sandbox_dir, per_pair)


def write_view(
    rows: Iterable[Mapping[str, Any]],
    view: Mapping[str, Any] | str | os.PathLike[str],
    output_dir: str | os.PathLike[str],
) -> dict[str, Any]:
    """Write a view's tables and figures into `output_dir`, and return the content of its `view.json`.

    `rows` are dicts as `load_rows` gives them, which may be filtered or added to: every further numeric key is an
    attribute. `view` is a view's file, or a dict with the same keys.
    """
    from pytest_plannerbench.reporting.views.notebook import write_view_of_records

    return write_view_of_records(rows, view, output_dir)
