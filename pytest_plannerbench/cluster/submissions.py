"""`slurm/submitted.jsonl`: a line for each job that `submit_all.sh` has handed to Slurm."""

from pathlib import Path

import msgspec

from pytest_plannerbench.common.files import read_text
from pytest_plannerbench.common.storage import check_version
from pytest_plannerbench.results.sandbox import Sandbox

FORMAT_VERSION = 1


class Submission(msgspec.Struct, frozen=True, rename="kebab"):
    """One call of sbatch. It is written before the call without an id, and after it with one."""

    format_version: int
    # The file name of the script, and the folder in `jobs/` that it ran at that time. The report job has none.
    script: str = ""
    job: str = ""
    # The numeric id of the user who submitted.
    user: str = ""
    id: str = ""
    # Empty unless sbatch was told to use another cluster.
    cluster: str = ""


def slurm_dir(sandbox: Sandbox) -> Path:
    """The folder of the sandbox's Slurm scripts."""
    return sandbox.root / "slurm"


def submissions_file(sandbox: Sandbox) -> Path:
    return slurm_dir(sandbox) / "submitted.jsonl"


def read_submissions(sandbox: Sandbox) -> list[Submission]:
    """What has been submitted from this sandbox, oldest first."""
    path = submissions_file(sandbox)
    if not path.exists():
        return []
    submissions = []
    for line in read_text(path).splitlines():
        try:
            submission = msgspec.json.decode(line, type=Submission)
        except msgspec.DecodeError:
            continue  # a full disk has cut it short. The queue still shows its job, by the path of its script
        check_version(submission.format_version, FORMAT_VERSION, path)
        submissions.append(submission)
    return submissions
