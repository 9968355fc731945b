"""Paths as people type them: relative, with `~`, or with `$NAME`."""

import os
import re

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.experiment.config_file import Source

_VARIABLE = re.compile(r"\$(?:\{(?P<braced>[A-Za-z_]\w*)\}|(?P<bare>[A-Za-z_]\w*))", re.ASCII)


def absolute(path: Source, start: Source = ".") -> str:
    """The whole path of a command-line argument. `$NAME` stays as it is, since the shell has had its turn."""
    return os.path.abspath(os.path.join(start, os.path.expanduser(path)))


def expanded(path: Source, start: Source = ".") -> str:
    """The whole path of one in a file. `~` and `$NAME` are expanded, but not in the part that exists as typed."""
    existing, rest = _split_where_absent(os.fspath(path), start)
    if not existing:
        rest = os.path.expanduser(rest)
    return os.path.abspath(os.path.join(start, existing + os.path.expandvars(rest)))


def configured_path(path: str, start: Source, place: str) -> str:
    """Like `expanded`, for the key at `place`. A variable without a value is refused, as it would name another path."""
    _, rest = _split_where_absent(path, start)
    for found in _VARIABLE.finditer(rest):
        name = found["braced"] or found["bare"]
        if not os.environ.get(name):
            raise UserError(f"{place}: '{path}' uses the variable {name}, which is not set. Set it, or write the path.")
    return expanded(path, start)


def split_suite(suite: str, start: Source = ".") -> tuple[str, str]:
    """`[LABEL=]PATH` as `LABEL=`, which may be empty, and the path."""
    label, equals, path = suite.partition("=")
    if not equals or os.sep in label:
        return "", suite
    # A folder may have `=` in its name. Its first part must exist, or `a=../../b` would be shortened to `b`.
    first_folder = os.path.join(start, suite.split(os.sep)[0])
    if os.path.isdir(first_folder) and os.path.isdir(expanded(suite, start)):
        return "", suite
    return label + equals, path


def absolute_suite(suite: str, start: Source = ".") -> str:
    """`[LABEL=]PATH`, with the path made absolute."""
    label, path = split_suite(suite, start)
    return label + absolute(path, start)


def expanded_suite(suite: str, start: Source) -> str:
    """Like `absolute_suite`, for a suite that a file names."""
    label, path = split_suite(suite, start)
    return label + expanded(path, start)


def _split_where_absent(path: str, start: Source) -> tuple[str, str]:
    """The longest start of the path that exists, and the rest."""
    if "$" not in path and not path.startswith("~"):
        return path, ""
    existing = ""
    for part in re.findall(r"[^/]*/|[^/]+", path):
        if not os.path.lexists(os.path.join(start, existing + part)):
            break
        existing += part
    return existing, path.removeprefix(existing)
