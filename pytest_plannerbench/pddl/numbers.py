"""Decimal text to exact numbers, and back."""

import re
from decimal import Context, Decimal
from fractions import Fraction
from functools import lru_cache

from pytest_plannerbench.pddl.model import Number

# The bounds keep a short text such as 1e999999999 from asking for a huge integer.
NUMBER = r"[-+]?(?:[0-9]{1,400}+(?:\.[0-9]{0,400}+)?+|\.[0-9]{1,400}+)(?:[eE][-+]?[0-9]{1,3}+)?+"
NUMBER_LIMITS = "at most 400 digits on each side of the point and 3 in the exponent"

_is_number = re.compile(NUMBER).fullmatch


# Tasks and plans repeat a few numbers many times.
@lru_cache(maxsize=1024)
def parse_number(word: str) -> Number | None:
    """The exact value of a decimal number, or None if the word is not one."""
    if not _is_number(word):
        return None
    if word.isdigit():
        return int(word)
    numerator, denominator = Decimal(word).as_integer_ratio()
    return numerator if denominator == 1 else Fraction(numerator, denominator)


def format_number(number: Number, digits: int = 15) -> str:
    """The number as text, rounded to so many significant digits. Only a very large or small one has an exponent."""
    context = Context(prec=digits)
    value = context.divide(number.numerator, number.denominator).normalize(context)
    return format(value, "f" if -20 < value.adjusted() < 20 else "e")
