"""Notices that a run has met a full disk, even if its files are gone again by the time that it ends."""

import errno
import os

from pytest_plannerbench.running.supervisor import procfs
from pytest_plannerbench.running.supervisor.protocol import RunPaths

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT)
# The system's words for these errors, which nearly every program prints as they are.
_COMPLAINTS = [os.strerror(number).encode() for number in _NO_ROOM]
_LONGEST_COMPLAINT = max(map(len, _COMPLAINTS))
# File systems refuse writes a little before their last block is taken.
_RESERVE_BYTES = 2**20


def is_for_lack_of_room(error: OSError) -> bool:
    return error.errno in _NO_ROOM


class DiskWatch:
    """Watches the disks of a run's two folders, and its output, since a disk can fill and empty between two looks.

    Attributes:
        disturbance: how the run met a full disk, once it has.
    """

    def __init__(self, paths: RunPaths) -> None:
        self._folders = {"working directory": paths.work_dir, "temporary folder": paths.temp_dir}
        self._written_before = procfs.bytes_written()
        self._end_of_output = b""
        self.disturbance: str | None = None

    def look(self, written: int = 0) -> None:
        """Note a disk that is full, or that has no room for this many bytes."""
        for name, folder in self._folders.items():
            if not _has_room(folder, written):
                self.note(f"the disk of its {name} was full")

    def look_after_failure(self, output_bytes: int) -> None:
        """Note a disk that has less room than a failed run wrote, as when it removed its files without a word."""
        # The planner wrote its output once, and the supervisor up to twice.
        self.look(procfs.bytes_written() - self._written_before - 3 * output_bytes)

    def read_output(self, chunk: bytes) -> None:
        text = self._end_of_output + chunk
        self._end_of_output = text[-_LONGEST_COMPLAINT:]
        for complaint in _COMPLAINTS:
            if complaint in text:
                self.note(f"it met a full disk, and printed '{complaint.decode()}'")

    def note(self, disturbance: str) -> None:
        self.disturbance = self.disturbance or disturbance


def _has_room(folder: str, size: int) -> bool:
    try:
        disk = os.statvfs(folder)
    except (FileNotFoundError, NotADirectoryError, PermissionError):  # the planner has removed or locked it
        return True
    # Root may use what is set aside for it. Some file systems give no totals, and then nothing is known.
    is_root = os.geteuid() == 0
    if disk.f_files and (disk.f_ffree if is_root else disk.f_favail) == 0:
        return False
    free = (disk.f_bfree if is_root else disk.f_bavail) * disk.f_frsize
    reserve = min(_RESERVE_BYTES, disk.f_blocks * disk.f_frsize // 100)
    return not disk.f_blocks or free > max(size, 0) + reserve
