"""Cancel a sandbox's Slurm jobs, and no others.

Finished results stay. `generate --skip-existing` and `submit_all.sh` go on from there.
"""

import argparse

from pytest_plannerbench.cli.status import add_sandbox_arguments, named_sandbox
from pytest_plannerbench.cluster.queue import cancel_jobs
from pytest_plannerbench.cluster.submissions import slurm_dir
from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.common.listing import first_few

EXAMPLE = "plannerbench cancel --exp-dir experiment"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_sandbox_arguments(parser, "the experiment whose sandbox is meant")


def run(options: argparse.Namespace) -> int:
    sandbox = named_sandbox(options)
    if not slurm_dir(sandbox).is_dir():
        raise UserError(f"{sandbox.root}: has no Slurm jobs. Name the folder that `generate` wrote as --sandbox-dir.")
    ids, still_ending = cancel_jobs(sandbox)
    if not ids:
        print(f"No job of {sandbox.root} is in the queue.")
        return 0
    print(f"Cancelled job(s) {first_few(ids, 10)}.")
    if still_ending:
        print(f"{still_ending} of their elements have not ended yet. `plannerbench status` shows when they have.")
    print("Finished results stay. To go on, generate again with --skip-existing, and submit.")
    return 0
