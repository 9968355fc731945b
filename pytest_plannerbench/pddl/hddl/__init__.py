"""Reads what HDDL adds to PDDL: compound tasks, their methods, and a problem's initial task network.

The PDDL reader reads the rest of the file, and imports this package only when it meets one of those sections.
Unlike that reader, this one is strict: a misspelt name in a method would only ever show as a planner's invalid plan.
"""

from pytest_plannerbench.pddl.hddl.sections import with_methods, with_network

__all__ = ["with_methods", "with_network"]
