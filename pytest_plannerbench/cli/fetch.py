"""Clone benchmark repositories without their history, and record each one's commit in sources.json.

Without a name, it takes classical-domains, numeric-domains and pddl-instances (for the temporal track).
"""

import argparse
from pathlib import Path

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.experiment.paths import absolute
from pytest_plannerbench.experiment.task import PDDL_TRACKS
from pytest_plannerbench.workspace.repositories import BY_NAME, fetch, repository_named

EXAMPLE = "plannerbench fetch numeric ipc=downward-benchmarks --tasks-dir benchmark-tasks"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("sources", nargs="*", metavar="[LABEL=]SOURCE", help=f"{', '.join(BY_NAME)}, or any git repository's URL")
    add("--tasks-dir", "--into", default="benchmark-tasks", metavar="DIR", help="for the clones (default: %(default)s)")
    add("--revision", metavar="REV", help="a branch, a tag or a commit's full hash; for one source")
    add("--update", action="store_true", help="move the clones that are there to the newest commit")


def run(options: argparse.Namespace) -> int:
    repositories = [repository_named(source) for source in options.sources or PDDL_TRACKS]
    if options.revision and len(repositories) != 1:
        raise UserError("--revision: belongs to one repository. Name exactly one source.")
    tasks_dir = Path(absolute(options.tasks_dir))
    for repository in repositories:
        print(f"Fetching {repository.label}", flush=True)
        print(" ", fetch(repository, tasks_dir, revision=options.revision, update=options.update))
    return 0
