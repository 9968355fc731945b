"""Reads a hierarchical plan, in the format of the International Planning Competition of 2020.

==>
1 drive van a b                     the steps, each with an id
root 0                              the ids of the initial tasks
0 reach van b -> by-road 1          each compound task, with its method and the ids of its subtasks
<==
"""

import re

from pytest_plannerbench.pddl.plans.grammar import UnreadableLine
from pytest_plannerbench.pddl.plans.model import CompoundTask, Decomposition, Plan, Step

_LINE = re.compile(r"^[ \t]*+([^\s;][^\n;]*+)", re.MULTILINE)
# Planners also write `1 (drive van a b)` and `1 drive[van,a,b]`.
_WELL_BRACKETED = re.compile(r"[^()\[\]]*+(?:\([^()\[\]]*+\)|\[[^()\[\]]*+\])?+[^()\[\]]*+")
_PUNCTUATION = str.maketrans("()[],", "     ")
_MAX_ID_DIGITS = 30

_STEP_SHAPE = "a step such as '1 drive a b', or the line 'root ID ...'"
_TASK_SHAPE = "a task with its method and subtasks, such as '0 reach b -> by-road 1 2'"


def parse_hierarchical(text: str, source: str) -> Plan:
    """The plan in a lower-case text that starts with `==>`. Without a `root` line it has no decomposition."""
    steps: list[Step] = []
    step_ids: list[int] = []
    roots: tuple[int, ...] | None = None
    tasks: list[CompoundTask] = []
    lines = _LINE.finditer(text, text.find("\n", _opening(text)) + 1 or len(text))
    for line in lines:
        words = _words(line[1])
        if words == ["<=="]:
            break
        if roots is not None:
            task = _compound_task(words)
            if task is None:
                raise UnreadableLine(text, line.start(), source, _TASK_SHAPE)
            tasks.append(task)
        elif words[:1] == ["root"] and all(map(_is_id, words[1:])):
            roots = tuple(map(int, words[1:]))
        elif len(words) > 1 and _is_id(words[0]) and "->" not in words:
            step_ids.append(int(words[0]))
            steps.append(Step(words[1], tuple(words[2:])))
        else:
            raise UnreadableLine(text, line.start(), source, _STEP_SHAPE)
    if roots is None:
        return Plan(steps)
    return Plan(steps, decomposition=Decomposition(tuple(step_ids), roots, tuple(tasks)))


def _opening(text: str) -> int:
    """Where `==>` stands, below any comments."""
    first = _LINE.search(text)
    return first.start() if first else 0


def _words(line: str) -> list[str]:
    """The words of a line, or none if its brackets do not match."""
    if not _WELL_BRACKETED.fullmatch(line):
        return []
    return line.translate(_PUNCTUATION).split()


def _is_id(word: str) -> bool:
    return word.isascii() and word.isdigit() and len(word) <= _MAX_ID_DIGITS


def _compound_task(words: list[str]) -> CompoundTask | None:
    if words.count("->") != 1:
        return None
    arrow = words.index("->")
    task = words[:arrow]
    method = words[arrow + 1 :]
    if len(task) < 2 or not method or not all(map(_is_id, [task[0], *method[1:]])):
        return None
    return CompoundTask(int(task[0]), task[1], tuple(task[2:]), method[0], tuple(map(int, method[1:])))
