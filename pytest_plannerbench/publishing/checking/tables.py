"""Builds a bundle's report again, and compares every file of it."""

import json
import re
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path
from typing import Any

from pytest_plannerbench.common.listing import first_few
from pytest_plannerbench.publishing import layout
from pytest_plannerbench.publishing.archive import file_names
from pytest_plannerbench.publishing.checking.findings import Findings
from pytest_plannerbench.publishing.logs import same_value
from pytest_plannerbench.reporting.drawings.folder import RECORD_FILE
from pytest_plannerbench.reporting.report import Report
from pytest_plannerbench.reporting.views.places import COPY_FILE, NUMBERS_FILE
from pytest_plannerbench.results.row import is_number
from pytest_plannerbench.results.sandbox import Sandbox

_PICTURES = (".png", ".pdf")
_NUMBER_FILES = ("report.json", "summary.json", NUMBERS_FILE)
# Only a float that is written out in full has digits that differ between machines.
_LONG_FLOAT = re.compile(r"(?<![\d.])(\d{1,30}\.\d{8,30}(?:e[+-]?\d{1,3})?)")
# The page's pictures and its packs of plans and logs.
_COMPRESSED = re.compile(r'(;base64,|id="data-pack-\d+">")[A-Za-z0-9+/=]*')
_SHOWN_CHARACTERS = 100


def check_report(report: Report, sandbox: Sandbox, index: layout.Index) -> Findings:
    """Compare the bundle's `analysis/` and `report/` with those that its results give."""
    # No bundle has these folders, and the page's links are the same from them.
    analysis_dir, report_dir = sandbox.root / "analysis-again", sandbox.root / "report-again"
    written = layout.build_report(report, sandbox, analysis_dir, report_dir, figures=index.figures)
    comparison = _Comparison(index)
    for mistake in written.views.unfit_copies.values():
        comparison.findings.differ("a view cannot be built", mistake)
    comparison.folders(sandbox.analysis_dir, analysis_dir)
    comparison.folders(sandbox.report_dir, report_dir)
    if comparison.laid_out_otherwise:
        # A bundle can name any release, so that excuses no file.
        comparison.findings.differ(
            first_few(comparison.laid_out_otherwise, 5),
            f"not what this release writes. The bundle names release {index.release}, whose layout may differ, "
            "so verify it with that one",
        )
    return comparison.findings


class _Comparison:
    """Compares files as strictly as the release and the libraries that made them allow."""

    def __init__(self, index: layout.Index) -> None:
        self.findings = Findings()
        # The files that differ, of a bundle that names another release.
        self.laid_out_otherwise: list[str] = []
        self._index = index
        self._same_release = index.release == layout.this_release()
        self._same_tools = index.drawn_with == layout.drawing_tools()

    def folders(self, bundled: Path, rebuilt: Path) -> None:
        for name in sorted({*file_names(bundled), *file_names(rebuilt)}):
            self._files(f"{layout.SANDBOX_FOLDER}/{bundled.name}/{name}", bundled / name, rebuilt / name)

    def _files(self, name: str, bundled: Path, rebuilt: Path) -> None:
        if bundled.name == COPY_FILE:
            return
        is_drawn = name.endswith(_PICTURES) or bundled.name == RECORD_FILE
        difference = self._difference(name, bundled, rebuilt)
        if difference is None:
            self.findings.confirmed["file(s) of the report"] += 1
        elif is_drawn and not self._same_tools and bundled.is_file() and rebuilt.is_file():
            self.findings.skip(name, f"Figures, as other libraries drew them ({self._index.drawn_with})")
        elif not self._same_release:
            self._of_another_release(name, bundled, rebuilt)
        else:
            self.findings.differ(name, difference)

    def _difference(self, name: str, bundled: Path, rebuilt: Path) -> str | None:
        if not bundled.is_file():
            return "the report should have this file"
        if not rebuilt.is_file():
            return "the results and the views give no such file"
        found, expected = bundled.read_bytes(), rebuilt.read_bytes()
        if found == expected:
            return None
        if name.endswith(_PICTURES):
            return "it is not the figure that the results give"
        texts = [content.decode(errors="replace") for content in (found, expected)]
        if name == layout.PAGE_FILE and not self._same_tools:
            self.findings.skip(
                name, "The page's pictures and its copies of plans and logs, as other libraries packed them"
            )
            texts = [_COMPRESSED.sub(r"\1", text) for text in texts]
        return _differing_line(*texts)

    def _of_another_release(self, name: str, bundled: Path, rebuilt: Path) -> None:
        """Another release lays out its tables otherwise, but the keys of its JSON files keep their meaning."""
        if bundled.name not in _NUMBER_FILES or not rebuilt.is_file():
            self.laid_out_otherwise.append(name)
            return
        if not bundled.is_file():
            self.findings.differ(name, "the report should have this file")
            return
        found, expected = json.loads(bundled.read_bytes()), json.loads(rebuilt.read_bytes())
        difference = next(_differing_numbers(found, expected, ""), None)
        if difference:
            self.findings.differ(name, difference)
        else:
            self.laid_out_otherwise.append(name)


def _differing_line(found: str, expected: str) -> str | None:
    lines = zip_longest(found.split("\n"), expected.split("\n"), fillvalue="(the end of the file)")
    for number, (one, other) in enumerate(lines, 1):
        if one != other and not _same_but_for_rounding(one, other):
            place = next((at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), 0)
            start = max(place - _SHOWN_CHARACTERS // 2, 0)
            shown = [" ".join(line[start : start + _SHOWN_CHARACTERS].split()) for line in (one, other)]
            return f"line {number} has '{shown[0]}', and the results give '{shown[1]}'"
    return None


def _same_but_for_rounding(one: str, other: str) -> bool:
    # Every second part is a number.
    ones, others = _LONG_FLOAT.split(one), _LONG_FLOAT.split(other)
    if ones[::2] != others[::2]:
        return False
    return all(map(same_value, map(float, ones[1::2]), map(float, others[1::2])))


def _differing_numbers(found: Any, expected: Any, place: str) -> Iterator[str]:
    """A sentence for each number of the bundle's that is another today."""
    if isinstance(found, dict) and isinstance(expected, dict):
        for key in found.keys() & expected.keys():
            yield from _differing_numbers(found[key], expected[key], f"{place}/{key}")
    elif isinstance(found, list) and isinstance(expected, list):
        for number, (one, other) in enumerate(zip(found, expected, strict=False)):
            yield from _differing_numbers(one, other, f"{place}/{number}")
    elif (is_number(found) or is_number(expected)) and not same_value(found, expected):
        yield f"{place} is {found}, and the results give {expected}"
