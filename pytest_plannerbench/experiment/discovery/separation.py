"""Gives the domain and the problem a file each, since most planners refuse a file with two definitions."""

import os
import re

from pytest_plannerbench.common.files import read_text, write_atomically
from pytest_plannerbench.experiment.discovery.heads import definitions, without_comments

_PARENTHESIS = re.compile(r"[()]")


def separate_files(domain_file: str, problem_file: str, folder: str) -> tuple[str, str]:
    """The paths that a planner gets. A file with one definition keeps its own; a part of another goes into `folder`."""
    return _alone(domain_file, "domain", folder), _alone(problem_file, "problem", folder)


def _alone(path: str, kind: str, folder: str) -> str:
    found = definitions(without_comments(read_text(path)))
    wanted = [text for header, text in found if header.kind == kind]
    if len(found) < 2 or not wanted:
        return path
    extension = ".hddl" if path.lower().endswith(".hddl") else ".pddl"
    part = os.path.join(folder, kind + extension)
    write_atomically(part, _first_form(wanted[0]) + "\n")
    return part


def _first_form(text: str) -> str:
    """The text up to the parenthesis that closes its first."""
    depth = 0
    for found in _PARENTHESIS.finditer(text):
        depth += 1 if found[0] == "(" else -1
        if depth == 0:
            return text[: found.end()]
    return text
