"""PDDL text to a model: domains, problems and plans.

The model (`model.py`) is a tree of frozen structs that can be compared and taken apart with `match`. Nothing may
change it, since one parsed task serves many plans.

- Every name is in lower case. A term is a string: a variable if it starts with `?`, else an object.
- A ground atom or fluent is a `Fact`, the tuple `(name, *objects)`. A number is an `int` or an exact `Fraction`.
- A condition keeps the shape that it was written in, except that nested `and`, `or`, `+` and `*` are merged, and a
  variable that would hide another is renamed. `TRUE` is the empty `And`.
- Effects are flat: each `Effect` says "for all these variables, when this holds, add, delete and update these".
- A durative action is already split into its start, its interval and its end.
- A feature that has no model here, such as object fluents, is named in `unsupported`. The rest is then incomplete.
  PDDL+ and HDDL do have a model, and are named there too, so that only code which asks for them gets to see them.

The reader is as lenient as the IPC files need: it ignores requirements and the domain name in a problem, and accepts
undeclared names. `fit.misfits` lists what a strict reader would refuse, and `hierarchy` says which objects a type has.
"""

from pytest_plannerbench.pddl.domains import parse_domain, read_domain
from pytest_plannerbench.pddl.model import Domain, Problem
from pytest_plannerbench.pddl.problems import parse_problem, read_problem
from pytest_plannerbench.pddl.syntax import PddlError

__all__ = ["Domain", "PddlError", "Problem", "parse_domain", "parse_problem", "read_domain", "read_problem"]
