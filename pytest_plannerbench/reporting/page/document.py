"""Fills the page's template with its style, its scripts and its data."""

import base64
import os
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

import jinja2
import msgspec

from pytest_plannerbench.common.tables import Table
from pytest_plannerbench.reporting.page.run_data import attribute_parts, counted_part, reasons_part, runs_part
from pytest_plannerbench.reporting.page.run_details import PACK_SIZE, detail_parts
from pytest_plannerbench.reporting.report import Report
from pytest_plannerbench.reporting.views.built import BuiltView
from pytest_plannerbench.results.sandbox import Sandbox

_HERE = Path(__file__).parent
# They become one script, in which each uses what those before it define.
_SCRIPTS = (
    "elements", "text", "data", "address", "table", "causes", "filters", "axis", "scatter", "comparison",
    "screen-tables", "screen-domains", "screen-runs", "screen-failures", "screen-compare", "screen-run", "main",
)  # fmt: skip
_PLACE_OF_DATA = b"<!-- data -->"
# Without scripts, the page lists this many contradictions.
_LISTED_CONTRADICTIONS = 100


def page(
    report: Report,
    tables: Sequence[Table],
    pictures: dict[str, bytes],
    sandbox: Sandbox,
    folder: Path,
    *,
    folded: Sequence[Table] = (),
    views: Sequence[BuiltView] = (),
    captions: Mapping[str, str] | None = None,
) -> bytes:
    """The page that will lie in `folder`. The summary shows `tables`, and then the `folded` ones closed."""
    evaluation = report.evaluation
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    html = environment.from_string(_read("page.html")).render(
        evaluation=evaluation,
        faults=Counter(run.status for run in evaluation.faults),
        listed_contradictions=_LISTED_CONTRADICTIONS,
        tables=tables,
        caveats=report.caveats,
        figures=_figures(pictures, captions or {}),
        views=[(view.name, _figures(view.pictures, view.captions)) for view in views],
        style=_read("page.css"),
        script="\n".join(['"use strict";', *(_read(f"scripts/{name}.js") for name in _SCRIPTS)]),
    )
    about = {
        "tables": tables,
        "caveats": report.caveats,
        "views": [view.name for view in views],
        "sandbox": os.fsencode(os.path.relpath(sandbox.root, folder)).decode(errors="replace"),
        "packSize": PACK_SIZE,
        "onCpuClock": evaluation.clock == "CPU time",
    }
    parts: dict[str, object] = {
        "report": about,
        "folded": folded,
        "views": [{"tables": view.tables, "caveats": view.caveats} for view in views],
        "counted": counted_part(evaluation, views),
        "runs": runs_part(evaluation),
        "reasons": reasons_part(evaluation),
    }
    parts |= attribute_parts(evaluation)
    parts |= detail_parts(evaluation, sandbox)
    # The data is most of a large page, and the template would hold several copies of it.
    before, _, after = html.encode(errors="replace").partition(_PLACE_OF_DATA)
    return b"".join([before, *(_data_element(name, content) for name, content in parts.items()), after])


def _read(name: str) -> str:
    return (_HERE / name).read_text(encoding="utf-8")


def _figures(pictures: Mapping[str, bytes], captions: Mapping[str, str]) -> list[tuple[str, str, str]]:
    """The name, the PNG in base 64 and the caption of each."""
    return [(name, base64.b64encode(png).decode(), captions.get(name, "")) for name, png in pictures.items()]


def _data_element(name: str, content: object) -> bytes:
    """One part of the data. Each has an element of its own, so that the browser parses only those that it needs."""
    # Within a script element only "<" can end the data, and within JSON it stands only in strings.
    data = msgspec.json.encode(content).replace(b"<", rb"\u003c")
    return b'<script type="application/json" id="data-%b">%b</script>\n' % (name.encode(), data)
