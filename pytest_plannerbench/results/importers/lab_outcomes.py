"""Downward Lab's names for how a run ended, in its attribute `error`, beside our statuses."""

from pytest_plannerbench.common.plain_text import printable
from pytest_plannerbench.results.importers.lab_file import LabRun
from pytest_plannerbench.results.status import Status

# The names of Lab's `downward/outcomes.py`, old and new. The first of each is the one that an export writes.
_NAMES = {
    Status.UNSOLVABLE: ("search-unsolvable", "translate-unsolvable", "unsolvable"),
    Status.EXHAUSTED: (
        "search-unsolved-incomplete",
        "search-unsolvable-incomplete",
        "incomplete-search-found-no-plan",
    ),
    Status.TIMEOUT: ("search-out-of-time", "translate-out-of-time", "timeout"),
    Status.MEMOUT: (
        "search-out-of-memory",
        "translate-out-of-memory",
        "out-of-memory",
        # A portfolio whose parts met both limits. The Fast Downward preset reads that exit code in the same way.
        "search-out-of-memory-and-time",
        "timeout-and-out-of-memory",
    ),
    Status.UNSUPPORTED: ("search-unsupported", "driver-unsupported", "unsupported-feature-requested"),
    Status.ERROR: (
        "critical-error",
        "input-error",
        "translate-critical-error",
        "translate-input-error",
        "search-critical-error",
        "search-input-error",
        "driver-critical-error",
        "driver-critital-error",  # as Lab spells it
        "driver-input-error",
        "sigkill",
        "segfault",
    ),
    # Lab has no names for these, so they are ours.
    Status.INVALID: ("invalid-plan",),
    Status.UNVERIFIED: ("unverified-plan",),
}
_STATUS_OF = {name: status for status, names in _NAMES.items() for name in names}


def outcome_of(run: LabRun) -> tuple[Status, str | None]:
    """The run's status and the reason for it. A failure whose cause Lab did not record is UNSOLVED."""
    if run.solved:
        return Status.SOLVED, None
    error = run.attributes.get("error")
    recorded = isinstance(error, str) and error not in ("", "none")
    name = str(error).removeprefix("unexplained-")
    reason = f"Lab recorded the error '{printable(str(error)[:200])}'"
    if name in _STATUS_OF:
        return _STATUS_OF[name], reason
    if run.attributes.get("unsolvable") == 1:
        return Status.UNSOLVABLE, "Lab recorded the task as unsolvable"
    if name.startswith("exitcode-"):
        return Status.ERROR, reason
    if recorded:
        return Status.UNSOLVED, reason
    if run.attributes.get("coverage") is None:
        return Status.UNSOLVED, "Lab recorded no coverage"
    return Status.UNSOLVED, "Lab recorded no cause"


def lab_name_of(status: Status) -> str:
    """The value of `error` for a run with this status."""
    if status is Status.SOLVED:
        return "success"
    if status is Status.UNSOLVED:
        return "none"
    if status in _NAMES:
        return _NAMES[status][0]
    return status.lower()
