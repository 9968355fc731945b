"""Is this plan valid, and what does it cost? The rules are in docs/validation.md.

Nothing is grounded. Each action that a plan uses is turned, once, into closures over a list of its arguments
(`evaluation`, `schemas`). `uses` ties the steps to them, `timeline` orders the events, `execution` applies them,
`outcome` tests the goal, and `judge` gives the verdict. `hybrid` adds PDDL+ and `hierarchical` adds HDDL; each is
imported only for a task that needs it.
"""

from pytest_plannerbench.validation.judge import validate_plan
from pytest_plannerbench.validation.verdict import Verdict

__all__ = ["Verdict", "validate_plan"]
