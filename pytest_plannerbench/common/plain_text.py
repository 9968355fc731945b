"""Keeps a name or a planner's output from being taken for anything but text."""

import re

TERMINAL_CODE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_FORMULA_STARTS = ("=", "+", "-", "@")


def printable(text: str) -> str:
    """For a terminal: text that neither moves the cursor nor breaks the line."""
    return text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)


def without_colours(text: str) -> str:
    """The text without the codes that colour it on a terminal."""
    return TERMINAL_CODE.sub("", text) if "\x1b" in text else text


def csv_cell(text: str) -> str:
    """For a spreadsheet: text that starts no formula."""
    # Older versions of the csv module leave a carriage return unquoted, which would start a new line.
    text = text.replace("\r", " ").replace("\0", " ")
    return f"'{text}" if text.startswith("\t") or text.lstrip().startswith(_FORMULA_STARTS) else text
