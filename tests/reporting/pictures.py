"""Checks on a figure as matplotlib lays it out, and on a table as LaTeX does."""

import subprocess
from itertools import combinations

from bench import require_tool


def compile_latex(folder, fragments, text=""):
    """The fragments fit a two-column paper that loads booktabs alone."""
    require_tool("pdflatex")
    inputs = "".join(rf"\input{{{path.relative_to(folder)}}}\clearpage" for path in fragments)
    preamble = r"\documentclass[twocolumn]{article}\usepackage{booktabs}\textwidth=7in\textheight=9in"
    (folder / "whole.ltx").write_text(rf"{preamble}\begin{{document}}{inputs}{text}.\end{{document}}")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "-draftmode", "whole.ltx"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace", timeout=240)
    assert done.returncode == 0, done.stdout[-2000:]
    assert [line for line in done.stdout.splitlines() if "Float too large" in line or "Overfull" in line] == []


def assert_tidy(figure):
    """Nothing leaves the figure, and no legend or tick overprints anything."""
    figure.draw_without_rendering()
    width, height = figure.get_size_inches()
    drawn = figure.get_tightbbox()
    assert min(drawn.x0, drawn.y0, width - drawn.x1, height - drawn.y1) > -0.01
    for axes in figure.axes:
        assert not any(legend.get_window_extent().overlaps(axes.get_tightbbox()) for legend in figure.legends)
        assert len(_tick_boxes(axes.xaxis)) >= 2
        for axis in (axes.xaxis, axes.yaxis):
            assert not any(a.overlaps(b) for a, b in combinations(_tick_boxes(axis), 2))


def _tick_boxes(axis):
    """A label that starts with a line break stands below the others."""
    low, high = sorted(axis.get_view_interval())
    labels = [tick.label1 for tick in axis.get_major_ticks() if low <= tick.get_loc() <= high]
    return [label.get_window_extent() for label in labels if label.get_text()[:1] not in ("", "\n")]
