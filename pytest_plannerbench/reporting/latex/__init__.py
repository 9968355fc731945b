"""Tables as LaTeX fragments that need booktabs and nothing else."""

from pytest_plannerbench.reporting.latex.escaping import escape, number_latex
from pytest_plannerbench.reporting.latex.floats import fragment

__all__ = ["escape", "fragment", "number_latex"]
