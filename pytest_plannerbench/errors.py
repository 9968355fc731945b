"""The public home of the error that the library raises for input that it cannot read."""

from pytest_plannerbench.common.errors import UserError

__all__ = ["UserError"]
