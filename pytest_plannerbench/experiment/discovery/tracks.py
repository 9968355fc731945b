"""Decides a domain's track from its text, without the PDDL reader, which is slower and may refuse the file."""

import os
import re

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.experiment.discovery.heads import growing_heads
from pytest_plannerbench.experiment.task import Track

# Longer files are grounded domains of up to many megabytes, whose declarations nearly always settle the track.
_READ_WHOLE = 128 * 1024

_TIMED_WORDS = ("durative-action", "process", "event")
_TRACK_KEYWORD = re.compile(rf":(task|method|durative-method|hierarchy|htn|{'|'.join(_TIMED_WORDS)})[\s()]")
_TASK = re.compile(r":task(?![^\s()])")
_ACTION = re.compile(r":action\s")
_REQUIREMENTS = re.compile(r":requirements([^()]*)")
_FUNCTIONS = re.compile(r":functions(?![^\s(])(.*?)(?=\(\s*:|\Z)", re.DOTALL)
_DECLARED = re.compile(r"\(\s*([^\s()]+)")
_UPDATE = re.compile(r"\(\s*+(?:increase|decrease|assign|scale-up|scale-down)(\s*+\(\s*+|\s++)([^\s()]+)")
_COST = "total-cost"


def track_of(domain_file: str | os.PathLike[str], action_costs_track: Track = "classical") -> Track:
    """The track of a domain's tasks.

    It is hierarchical with tasks or methods, else temporal with durative actions, processes or events, and else
    numeric with a changing function besides `total-cost`.
    """
    try:
        text, keyword = _deciding_text(os.fspath(domain_file))
    except OSError as error:
        raise UserError(
            f"{domain_file}: cannot read it ({error.strerror}). Check the path and its permissions."
        ) from error
    if keyword:
        # Every method names its task, and a plain search for that word is far quicker than the expression.
        has_tasks = keyword[1] not in _TIMED_WORDS or (":task" in text and _TASK.search(text))
        return "hierarchical" if has_tasks else "temporal"
    declared = _declared_functions(text)
    if not declared and _COST not in text:
        return "classical"
    # Without its brackets, `(assign truck ...)` is an update only if truck is a function: assign may be a predicate.
    has_costs = _COST in declared
    for update in _UPDATE.finditer(text):
        bracket, name = update.groups()
        if "(" not in bracket and name not in declared:
            continue
        if name != _COST:
            return "numeric"
        has_costs = True
    if has_costs:
        return action_costs_track
    return "numeric" if declared else "classical"


def _deciding_text(path: str) -> tuple[str, re.Match[str] | None]:
    """The file in lower case, or as much of a long one as settles its track; and its first `_TRACK_KEYWORD`."""
    is_long = os.path.getsize(path) > _READ_WHOLE
    text = ""
    keyword = None
    for head in growing_heads(path, _READ_WHOLE // 8 if is_long else _READ_WHOLE):
        # The head before this one has been searched, but may have ended within a keyword.
        searched = max(text.rfind(")"), 0)
        text = head.lower()
        keyword = _TRACK_KEYWORD.search(text, searched)
        if keyword:
            break
        if is_long and _declares_only_actions_and_costs(text):
            # A name that the end of the head cuts in two would pass for another function.
            return text[: text.rfind(")") + 1], None
    return text, keyword


def _declares_only_actions_and_costs(head: str) -> bool:
    if not _ACTION.search(head):
        return False
    requirements = _REQUIREMENTS.search(head)
    if requirements and any(word in requirements[1] for word in (":durative", ":time", "fluents")):
        return False
    return _declared_functions(head) <= {_COST}


def _declared_functions(text: str) -> set[str]:
    start = text.find(":functions")
    section = _FUNCTIONS.search(text, start) if start >= 0 else None
    return set(_DECLARED.findall(section[1])) if section else set()
