"""Notes what each plan file holds and when it was written, while the planner runs."""

import glob
import os
import re
import stat
import time
from contextlib import suppress

from pytest_plannerbench.running.supervisor.protocol import Clocks, Job, PlanSnapshot

# Of all of a run's plans together. A plan that is cut at this size cannot pass validation.
_MAX_BYTES = 256 * 2**20
# A file that never stops changing is read again when the run is this much older, and at this pace at most.
_REREAD_SHARE = 0.02
_REREAD_BYTES_A_SECOND = 20 * 2**20

# Changes whenever a file is written or replaced: its inode, size and time.
_Signature = tuple[int, int, int]


def _signature(found: os.stat_result) -> _Signature:
    return found.st_ino, found.st_size, found.st_mtime_ns


class _PlanFile:
    """What is known of one path.

    Attributes:
        signature: at the last look.
        unread_since: when it was last written, if it has not been read since.
        next_read: the wall time before which it is read only if it has stopped changing.
        versions: its different contents. The one that was read last comes last.
    """

    def __init__(self, signature: _Signature | None = None) -> None:
        self.signature = signature
        self.unread_since: Clocks | None = None
        self.next_read = 0.0
        self.versions: list[PlanSnapshot] = []

    def add(self, content: bytes, moment: Clocks) -> None:
        """Keep a version. One that was seen before keeps its first time, and one that has only grown is dropped."""
        for version in self.versions:
            if version.content == content:
                moment = version.moment
        if self.versions and content.startswith(self.versions[-1].content):
            self.versions.pop()
        self.versions = [version for version in self.versions if version.content != content]
        self.versions.append(PlanSnapshot(moment, content))

    def size(self) -> int:
        return sum(len(version.content) for version in self.versions)


class PlanWatch:
    """Looks at a run's plan files at each sample, and keeps every version that it sees.

    Attributes:
        caught_empty: whether the last look found a file emptied for rewriting. Another look should come soon.
    """

    def __init__(self, job: Job, work_dir: str, started: float) -> None:
        """`started` is the run's start on the monotonic clock."""
        self._started = started
        self._started_by_calendar = time.time() - (time.monotonic() - started)
        self._job = job
        self._work_dir = work_dir
        self._previous = Clocks(0, 0)
        self._files: dict[str, _PlanFile] = {}
        self._present: dict[str, os.stat_result] = {}
        self._bytes = 0
        self.caught_empty = False
        if job.plan_globs:
            # A glob can reach outside the working directory, to a plan that some earlier run has left.
            self._files = {path: _PlanFile(_signature(found)) for path, found in self._list().items()}

    def look(self, now: Clocks, *, last: bool = False) -> None:
        """Read the files that have changed. One that keeps changing, as a long plan does, is not read every time."""
        self._present = self._list()
        self.caught_empty = False
        for path, found in self._present.items():
            file = self._files.setdefault(path, _PlanFile())
            changed = file.signature != _signature(found)
            if changed:
                file.signature = _signature(found)
                file.unread_since = self._moment_of(found.st_mtime, now)
            settled = last or not changed
            if file.unread_since is not None and (settled or now.wall >= file.next_read):
                self._read(path, file, now, settled=settled)
        self._previous = now

    def snapshots(self) -> list[PlanSnapshot]:
        """Every version as of the last look, oldest first. A file that the planner took away counts as replaced."""
        found = []
        for path, file in self._files.items():
            for version in file.versions:
                current = version is file.versions[-1] and path in self._present
                # File times are coarse, so plan.9 and plan.10 can share one.
                order = (version.moment.wall, len(path), path)
                found.append((order, version._replace(replaced=not current)))
        found.sort(key=lambda entry: entry[0])
        return [version for _, version in found]

    def _list(self) -> dict[str, os.stat_result]:
        """The plan files that are there now, in the order of their numbers."""
        paths: set[str] = set()
        for pattern in self._job.plan_globs:
            paths.update(glob.glob(pattern, root_dir=self._work_dir))
        if self._job.plan_names:
            # A planner may remove its folder, or lock it. Then it has no plan there.
            with suppress(FileNotFoundError, NotADirectoryError, PermissionError):
                paths.update(name for name in os.listdir(self._work_dir) if re.fullmatch(self._job.plan_names, name))
        files = {}
        for path in sorted(paths, key=lambda path: (len(path), path)):
            try:
                found = os.stat(os.path.join(self._work_dir, path))
            except OSError:  # renamed since the listing, or a broken link
                continue
            if stat.S_ISREG(found.st_mode):
                files[path] = found
        return files

    def _moment_of(self, modified: float, now: Clocks) -> Clocks:
        """Date a write. File times can be forged, or be a file server's, so they only place it between two looks."""
        before = self._previous
        wall = min(max(modified - self._started_by_calendar, before.wall), now.wall)
        share = (wall - before.wall) / (now.wall - before.wall) if now.wall > before.wall else 1
        return Clocks(wall, before.cpu + share * (now.cpu - before.cpu))

    def _read(self, path: str, file: _PlanFile, now: Clocks, *, settled: bool) -> None:
        assert file.unread_since is not None
        try:
            with open(os.path.join(self._work_dir, path), "rb") as stream:
                size = os.fstat(stream.fileno()).st_size
                content = stream.read(self._make_room(file, size))
                written_meanwhile = _signature(os.fstat(stream.fileno())) != file.signature
        except (FileNotFoundError, PermissionError):  # taken away since the listing: then it is no plan
            return
        if not content and not settled:
            self.caught_empty = True
            return
        moment = Clocks(time.monotonic() - self._started, now.cpu) if written_meanwhile else file.unread_since
        self._bytes -= file.size()
        file.add(content, moment)
        self._bytes += file.size()
        file.unread_since = None
        file.next_read = now.wall + max(_REREAD_SHARE * now.wall, size / _REREAD_BYTES_A_SECOND)

    def _make_room(self, file: _PlanFile, size: int) -> int:
        """How many of `size` bytes may be read. If need be, versions between the file's first and last give way."""
        while self._bytes + size > _MAX_BYTES and len(file.versions) > 2:
            self._bytes -= len(file.versions.pop(1).content)
        return max(min(size, _MAX_BYTES - self._bytes), 0)
