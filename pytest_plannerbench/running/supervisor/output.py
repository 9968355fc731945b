"""A planner's output on disk, bounded however much it prints."""

import os
from collections import deque

from pytest_plannerbench.running.supervisor.disk_watch import is_for_lack_of_room
from pytest_plannerbench.running.supervisor.protocol import write_all

MAX_LOG_BYTES = 10_000_000
# Statistics and plans are looked for in this much of the start, and in the end.
_SPOOL_BYTES = 128 * 2**20
_TAIL_BYTES = MAX_LOG_BYTES // 2
# Of the start and of the end, where the disk has no room for more.
_LEAST_BYTES = 2**16


class Spool:
    """A file that takes a stream's start as it comes. Of the rest, the end is held in memory until `flush`.

    Attributes:
        size: the bytes in the file.
        met_full_disk: whether a write has failed for lack of room. What follows is held in memory too.
    """

    def __init__(self, path: str) -> None:
        self._file = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_APPEND, 0o666)
        self._tail: deque[bytes] = deque()
        self._tail_bytes = 0
        self._dropped = 0
        self.size = 0
        self.met_full_disk = False

    def add(self, chunk: bytes) -> None:
        if self.size < _SPOOL_BYTES and not self.met_full_disk and self._try_to_write(chunk):
            return
        self._tail.append(chunk)
        self._tail_bytes += len(chunk)
        while self._tail_bytes - len(self._tail[0]) > _TAIL_BYTES:
            oldest = len(self._tail.popleft())
            self._tail_bytes -= oldest
            self._dropped += oldest

    def flush(self) -> None:
        """Write what is held in memory. If the disk has no room for it, keep only a little of the start and the end."""
        if not self._tail:
            return
        end = b"".join(self._tail)
        gap = _gap(self._dropped) if self._dropped else b""
        if not self._try_to_write(gap + end):
            whole = self.size + self._dropped + len(end)
            self.size = min(self.size, _LEAST_BYTES)
            os.ftruncate(self._file, self.size)
            end = end[-_LEAST_BYTES:]
            self._write(_gap(whole - self.size - len(end)) + end)
        self._tail.clear()
        self._tail_bytes = 0
        self._dropped = 0

    def close(self) -> None:
        os.close(self._file)

    def _try_to_write(self, data: bytes) -> bool:
        """Write all of it, or nothing if the disk is full."""
        try:
            self._write(data)
        except OSError as error:
            if not is_for_lack_of_room(error):
                raise
            os.ftruncate(self._file, self.size)
            self.met_full_disk = True
            return False
        return True

    def _write(self, data: bytes) -> None:
        write_all(self._file, data)
        self.size += len(data)


def keep_as_log(spool: str, log: str) -> None:
    """Move the output to its lasting place, without its middle if it is too long."""
    size = os.path.getsize(spool)
    if size > MAX_LOG_BYTES:
        half = MAX_LOG_BYTES // 2 - 100
        with open(spool, "r+b") as file:
            file.seek(size - half)
            end = file.read()
            file.seek(half)
            file.write(_gap(size - 2 * half) + end)
            file.truncate()
    try:
        os.replace(spool, log)
    except FileNotFoundError:
        os.makedirs(os.path.dirname(log), exist_ok=True)
        os.replace(spool, log)


def _gap(size: int) -> bytes:
    return f"\n[plannerbench: at least {size} bytes of output are left out here]\n".encode()
