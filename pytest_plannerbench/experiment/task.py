"""A PDDL task, and the track that it belongs to."""

from typing import Literal, get_args

import msgspec

Track = Literal["classical", "numeric", "temporal", "hierarchical"]
TRACKS: tuple[Track, ...] = get_args(Track)
PDDL_TRACKS: tuple[Track, ...] = ("classical", "numeric", "temporal")


class Task(msgspec.Struct, frozen=True, gc=False):
    """A problem with its domain. The fields are those of `tasks.json` and `discover --json`; files are absolute."""

    task_id: str
    suite: str
    domain: str
    instance: str
    track: str
    ipc: str | None
    domain_file: str
    problem_file: str
    # The problem's path within its suite, with forward slashes: the key of a bounds file.
    path: str = ""
    # Known lower and upper bounds on the best plan's cost.
    bounds: tuple[float | None, float | None] | None = None
