"""What `submit_all.sh` runs first, to refuse runs that are queued already. Generated scripts name this module.

Its arguments are the sandbox and the folders in `jobs/` that are about to be submitted.
"""

import shlex
import sys

from pytest_plannerbench.cluster.frozen import runs_of_job
from pytest_plannerbench.cluster.queue import SlurmError, runs_in_queue
from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.common.listing import first_few
from pytest_plannerbench.results.sandbox import Sandbox


def refuse_queued_runs(sandbox: Sandbox, jobs: list[str]) -> None:
    """Raise a `UserError` unless it is certain that no run of these frozen jobs is in the queue."""
    runs = {run for job in jobs for run in runs_of_job(sandbox, job)}
    try:
        queued, ids = runs_in_queue(sandbox, runs)
    except SlurmError as error:
        raise UserError(
            f"cannot tell whether these runs are queued already: {error} --force submits anyway."
        ) from error
    if queued:
        raise UserError(
            f"{len(queued)} of these {len(runs)} run(s) are already queued or running, in job(s) {first_few(ids, 5)}. "
            f"Let those end, or run `plannerbench cancel --sandbox-dir {shlex.quote(str(sandbox.root))}`. "
            "To submit only the others, generate again with --skip-queued."
        )


if __name__ == "__main__":
    try:
        refuse_queued_runs(Sandbox(sys.argv[1]), sys.argv[2:])
    except UserError as refusal:
        print(f"Nothing was submitted: {refusal}", file=sys.stderr)
        sys.exit(2)
