"""List the tasks in benchmark folders, or those that an experiment selects.

Each problem file that is no task is named in a note on stderr.
"""

import argparse
import json
import sys
from collections import Counter
from collections.abc import Iterable

from msgspec.structs import replace

from pytest_plannerbench.cli.task_options import add_task_arguments, task_overrides
from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.experiment.details import TaskSettings
from pytest_plannerbench.experiment.discovery import domain_id
from pytest_plannerbench.experiment.loading import load_details
from pytest_plannerbench.experiment.selection import find_tasks
from pytest_plannerbench.experiment.size import counted
from pytest_plannerbench.experiment.task import TRACKS, Task

EXAMPLE = "plannerbench discover --tasks-dir mine=benchmarks/tasks --tracks numeric temporal"

_JSON_FIELDS = ("task_id", "suite", "domain", "instance", "track", "ipc", "domain_file", "problem_file")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--exp-dir", "--exp-details-dir", metavar="DIR", help="start from this experiment's selection")
    parser.add_argument("--json", action="store_true", help="print every task as JSON instead of the counts")
    parser.add_argument(
        "--duplicates", action="store_true", help="list the tasks that are the same up to the names of their objects"
    )
    add_task_arguments(parser)


def run(options: argparse.Namespace) -> int:
    settings = load_details(options.exp_dir).tasks if options.exp_dir else TaskSettings()
    settings = replace(settings, **task_overrides(options))
    if not settings.dirs:
        raise UserError('no tasks are named. Pass --tasks-dir PATH, or --exp-dir for an experiment with "dirs".')
    tasks, notes = find_tasks(settings)
    _print_notes(notes)
    if options.duplicates:
        print(_duplicates(tasks, options.json))
    elif options.json:
        print(json.dumps(_records(tasks), indent=2))
    else:
        print(_counts(tasks))
    return 0


def _print_notes(notes: Iterable[str]) -> None:
    for note in notes:
        print(f"note: {note}", file=sys.stderr)


def _records(tasks: list[Task]) -> list[dict[str, object]]:
    return [{field: getattr(task, field) for field in _JSON_FIELDS} for task in tasks]


def _duplicates(tasks: list[Task], as_json: bool) -> str:
    from pytest_plannerbench.equivalence.duplicates import find_duplicates

    found = find_duplicates(tasks)
    _print_notes(found.notes)
    if as_json:
        return json.dumps([_records(group) for group in found.groups], indent=2)
    lines = [" = ".join(task.task_id for task in group) for group in found.groups]
    repeats = sum(len(group) - 1 for group in found.groups)
    return "\n".join([*lines, f"{counted(repeats, 'duplicate')} among {counted(len(tasks), 'task')}"])


def _counts(tasks: list[Task]) -> str:
    """A row for each domain, then the totals, which thus stay on the screen."""
    counts = Counter((task.track, domain_id(task)) for task in tasks)
    width = max(10, *(len(track) for track, _ in counts))
    lines = [f"{'track':<{width}} {'tasks':>6}  suite:domain"]
    totals = []
    for track in TRACKS:
        sizes = {domain: count for (own, domain), count in counts.items() if own == track}
        if sizes:
            lines += [f"{track:<{width}} {count:>6}  {domain}" for domain, count in sizes.items()]
            totals.append(f"{track:<{width}} {sum(sizes.values()):>6}  in {counted(len(sizes), 'domain')}")
    return "\n".join([*lines, "", *totals, counted(len(tasks), "task")])
