"""Checks of flags' values, for argparse's `type=`."""

import argparse
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")
Number = TypeVar("Number", bound=float)


def spelled(parse: Callable[[str], T]) -> Callable[[str], T]:
    """A `type=` that shows the parser's own message. argparse hides the message of a `ValueError`."""

    def convert(text: str) -> T:
        try:
            return parse(text)
        except ValueError as error:
            raise argparse.ArgumentTypeError(str(error)) from error

    return convert


def positive(parse: Callable[[str], Number]) -> Callable[[str], Number]:
    """A `type=` that takes only finite numbers above zero."""

    def convert(text: str) -> Number:
        value = parse(text)
        if not 0 < value < float("inf"):
            raise ValueError(f"'{text}' is not a number above zero")
        return value

    return spelled(convert)


def as_typed(check: Callable[[str], object]) -> Callable[[str], str]:
    """A `type=` that checks a value and keeps its text, for a file, where "30m" reads better than 1800.0."""

    def convert(text: str) -> str:
        check(text)
        return text.strip()

    return convert
