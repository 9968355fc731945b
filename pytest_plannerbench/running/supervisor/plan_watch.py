"""Notes what each plan file holds and when it was written, while the planner runs."""

import glob
import os
import re
import stat
import time
from collections.abc import Iterator
from contextlib import suppress

from pytest_plannerbench.running.supervisor.protocol import Clocks, Job, PlanSnapshot

# Of all of a run's plans together. A plan that is cut at this size cannot pass validation.
_MAX_BYTES = 256 * 2**20


def _signature(found: os.stat_result) -> tuple[int, int, int]:
    return found.st_ino, found.st_size, found.st_mtime_ns


class PlanWatch:
    def __init__(self, job: Job, work_dir: str, started: float) -> None:
        self._started_by_calendar = time.time() - (time.monotonic() - started)
        self._job = job
        self._work_dir = work_dir
        self._previous = Clocks(0, 0)
        # A glob can reach outside the working directory, to a plan that some earlier run has left.
        self._signatures = {path: _signature(found) for path, found in self._files()} if job.plan_globs else {}
        self._unread: dict[str, Clocks] = {}
        self._versions: dict[str, list[PlanSnapshot]] = {}
        self._bytes = 0

    def look(self, now: Clocks, *, last: bool = False) -> None:
        """A file is read once it has stopped changing, so a long plan is not read again and again as it grows."""
        for path, found in self._files():
            signature = _signature(found)
            changed = self._signatures.get(path) != signature
            if changed:
                self._signatures[path] = signature
                self._unread[path] = self._moment_of(found.st_mtime, now)
            if path in self._unread and (last or not changed):
                self._read(path, self._unread.pop(path))
        self._previous = now

    def snapshots(self) -> list[PlanSnapshot]:
        """Oldest first. A file that the planner took away again counts as replaced."""
        present = {path for path, _ in self._files()}
        found = [
            (version._replace(replaced=True) if version is not versions[-1] or path not in present else version, path)
            for path, versions in self._versions.items()
            for version in versions
        ]
        # File times are coarse, so plan.9 and plan.10 can share one.
        found.sort(key=lambda each: (each[0].moment.wall, len(each[1]), each[1]))
        return [version for version, _ in found]

    def _files(self) -> Iterator[tuple[str, os.stat_result]]:
        paths = {path for pattern in self._job.plan_globs for path in glob.glob(pattern, root_dir=self._work_dir)}
        if names := self._job.plan_names:
            # A planner may remove its folder, or lock it. Then it has no plan there.
            with suppress(FileNotFoundError, NotADirectoryError, PermissionError):
                paths.update(name for name in os.listdir(self._work_dir) if re.fullmatch(names, name))
        for path in sorted(paths, key=lambda path: (len(path), path)):
            try:
                found = os.stat(os.path.join(self._work_dir, path))
            except OSError:  # renamed since the listing, or a broken link
                continue
            if stat.S_ISREG(found.st_mode):
                yield path, found

    def _moment_of(self, modified: float, now: Clocks) -> Clocks:
        """File times can be forged, or come from a file server's clock, so they only place it between two looks."""
        before = self._previous
        wall = min(max(modified - self._started_by_calendar, before.wall), now.wall)
        share = (wall - before.wall) / (now.wall - before.wall) if now.wall > before.wall else 1
        return Clocks(wall, before.cpu + share * (now.cpu - before.cpu))

    def _read(self, path: str, moment: Clocks) -> None:
        full_path = os.path.join(self._work_dir, path)
        try:
            with open(full_path, "rb") as file:
                content = file.read(min(os.fstat(file.fileno()).st_size, _MAX_BYTES - self._bytes))
        except (FileNotFoundError, PermissionError):  # taken away since the listing: then it is no plan
            return
        versions = self._versions.setdefault(path, [])
        if versions and versions[-1].content == content:
            return
        if versions and content.startswith(versions[-1].content):
            self._bytes -= len(versions.pop().content)
        versions.append(PlanSnapshot(moment, content))
        self._bytes += len(content)
