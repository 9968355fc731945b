"""The flags that name and select tasks. Each one replaces the experiment's setting."""

import argparse
from collections.abc import Iterable
from typing import Any

from pytest_plannerbench.common.errors import UserError, suggest
from pytest_plannerbench.experiment.paths import absolute_suite
from pytest_plannerbench.experiment.task import TRACKS


def add_task_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the flags that `task_overrides` reads."""
    group = parser.add_argument_group("task selection (each flag replaces the experiment's setting)")
    several: dict[str, Any] = {"nargs": "+", "action": "extend"}
    group.add_argument(
        "--tasks-dir",
        "--planning-tasks-dir",
        action="append",
        metavar="[LABEL=]PATH",
        help="a folder of tasks, called LABEL or else by its own name; repeatable",
    )
    group.add_argument(
        "--suite-tracks",
        action="append",
        metavar="LABEL=TRACKS",
        help="take only these tracks from one suite, as in pddl-instances=numeric,temporal; repeatable",
    )
    group.add_argument("--tracks", metavar="TRACK", help=f"any of {', '.join(TRACKS)}", **several)
    group.add_argument("--domains", "--include-domains", metavar="GLOB", help="keep only these domains", **several)
    group.add_argument("--exclude-domains", metavar="GLOB", help="leave out these domains", **several)
    group.add_argument("--ipc-years", metavar="YEAR", help="keep only the tasks of these competitions", **several)
    group.add_argument(
        "--sets", metavar="NAME", help="keep only these domains, DOMAIN:FILE tasks and sets of suites.py", **several
    )
    group.add_argument(
        "--drop-duplicates",
        action=argparse.BooleanOptionalAction,
        help="keep only the first of tasks that are the same",
    )
    group.add_argument(
        "--max-instances-per-domain", "--max-instances", type=int, metavar="N", help="at most N a domain; 0 means all"
    )
    group.add_argument(
        "--selection",
        type=str.lower,
        choices=("even", "first"),
        help="which N: spread evenly from the first instance to the last, or the first ones",
    )


def task_overrides(options: argparse.Namespace) -> dict[str, Any]:
    """The fields of `TaskSettings` whose flags were given."""
    values = {
        "dirs": options.tasks_dir and tuple(map(absolute_suite, options.tasks_dir)),
        "suite_tracks": options.suite_tracks and _suite_tracks(options.suite_tracks),
        "tracks": options.tracks and _tracks(options.tracks, "--tracks"),
        "include_domains": options.domains and tuple(options.domains),
        "exclude_domains": options.exclude_domains and tuple(options.exclude_domains),
        "ipc_years": options.ipc_years and _split(options.ipc_years),
        "sets": options.sets and tuple(name for value in options.sets for name in value.split(",")),
        "drop_duplicates": options.drop_duplicates,
        "max_instances_per_domain": options.max_instances_per_domain,
        "selection": options.selection,
    }
    return {field: value for field, value in values.items() if value is not None}


def _suite_tracks(entries: list[str]) -> dict[str, tuple[str, ...]]:
    by_suite: dict[str, tuple[str, ...]] = {}
    for entry in entries:
        label, _, tracks = (part.strip() for part in entry.partition("="))
        if not label or not tracks:
            raise UserError(f"--suite-tracks {entry}: expected LABEL=TRACKS, such as pddl-instances=temporal.")
        by_suite[label] = by_suite.get(label, ()) + _tracks([tracks], "--suite-tracks")
    return by_suite


def _tracks(values: list[str], flag: str) -> tuple[str, ...]:
    tracks = _split(value.lower() for value in values)
    for track in tracks:
        if track not in TRACKS:
            raise UserError(f"{flag}: there is no track '{track}'. {suggest(track, TRACKS)}")
    return tracks


def _split(values: Iterable[str]) -> tuple[str, ...]:
    """The words of a flag's values: `a b`, `"a b"` and `a,b` all mean the same."""
    return tuple(word for value in values for word in value.replace(",", " ").split())
