"""Reads many small files in a second process, while this one decodes them.

Opening and reading takes a third of the time for which a large sandbox is read, and more over a network. This file is
also that process's program, so it imports only the standard library.
"""

import marshal
import os
import sys
from collections.abc import Iterator, Sequence

# For fewer files, starting the process takes longer than it saves.
_FEWEST_FILES = 3000
_BATCH_SIZE = 100
# With room for whole batches, neither process waits for the other.
_PIPE_BYTES = 2**19
_LARGEST_FILE = 2**16


def read_ahead(paths: Sequence[str]) -> Iterator[bytes | None]:
    """Each file's content, or None for one that is left to the caller: a large one, or one that gave an error."""
    if len(paths) < _FEWEST_FILES:
        yield from [None] * len(paths)
        return
    import subprocess

    command = [sys.executable, "-I", "-S", __file__]
    # In a session of its own it is spared Ctrl-C. It ends when its output is closed.
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True, pipesize=_PIPE_BYTES
    ) as reader:
        assert reader.stdin
        assert reader.stdout
        with reader.stdin:
            reader.stdin.write(marshal.dumps(list(paths)))
        for _ in range(0, len(paths), _BATCH_SIZE):
            size = int.from_bytes(reader.stdout.read(8))
            yield from marshal.loads(reader.stdout.read(size))


def _small_file(path: str) -> bytes | None:
    try:
        descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
        try:
            content = os.read(descriptor, _LARGEST_FILE)
        finally:
            os.close(descriptor)
    except OSError:
        return None  # the caller meets the same error, and reports it
    is_whole = len(content) < _LARGEST_FILE and content.endswith((b"\n}", b"\n}\n"))
    return content if is_whole else None


def _main() -> None:
    import signal

    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    paths = marshal.loads(sys.stdin.buffer.read())
    for start in range(0, len(paths), _BATCH_SIZE):
        batch = marshal.dumps([_small_file(path) for path in paths[start : start + _BATCH_SIZE]])
        sys.stdout.buffer.write(len(batch).to_bytes(8) + batch)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    _main()
