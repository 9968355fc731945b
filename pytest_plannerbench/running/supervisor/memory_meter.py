"""The peak resident memory of a whole process tree, with each page counted once."""

import time

from pytest_plannerbench.running.supervisor.tree import ProcessSample, Tree

# Pages that are touched while a child starts, on top of those that it inherits.
_SLACK_BYTES = 4 * 2**20
# A run has been seen well once it was sampled this often, and was by then at least as large as any loaded program.
_ENOUGH_SAMPLES = 20
_SMALLEST_PROGRAM_BYTES = 2**19


class MemoryMeter:
    """Keeps the highest of several figures, since no one number gives a tree's memory.

    Each figure is a lower bound, so that no planner is stopped for memory that it did not use.

    Attributes:
        peak: the highest figure so far, in bytes.
        resident: the plain sum at the last sample, in which shared pages count several times.
        growing: whether that sum has just risen.
    """

    def __init__(self, tree: Tree, limit: int, inherited: int) -> None:
        """`inherited` is the supervisor's memory, with which the kernel starts the first process's high-water mark."""
        self._tree = tree
        self._limit = limit
        self._inherited = inherited
        self._samples = 0
        self._seen: set[int] = set()
        self._previous: dict[int, ProcessSample] = {}
        self._next_exact_count = 0.0
        # At the last exact count of these same processes: the total, less each one's anonymous memory.
        self._offset: int | None = None
        self.peak = 0
        self.resident = 0
        self.growing = False

    def count(self, samples: list[ProcessSample]) -> None:
        self._samples += 1
        previous = self._previous
        current = {sample.pid: sample for sample in self._with_memory_of_their_own(samples)}
        self._previous = current
        resident = sum(sample.resident for sample in current.values())
        self.growing = resident > 1.02 * self.resident
        self.resident = resident
        self._count_high_water_marks(current)
        if previous.keys() != current.keys():
            self._offset = None
        if len(current) < 2:
            return
        if resident > self.peak and time.monotonic() >= self._next_exact_count:
            self._count_exactly(list(current.values()))
        elif self._offset is not None:
            # Until one of them forks, whatever anonymous memory they gain is shared with no other.
            self.peak = max(self.peak, self._offset + _most_anonymous(previous, current))

    def recorded_peak(self) -> int:
        """The peak for the result, which is never zero.

        The samples of a very short run would give a figure that depends on when they fell. It gets the kernel's mark
        instead, which is exact above the inherited memory, and an upper bound below it.
        """
        if self._samples >= _ENOUGH_SAMPLES and self.peak >= _SMALLEST_PROGRAM_BYTES:
            return self.peak
        return max(self.peak, self._tree.reaped_peak, self._inherited)

    def _count_high_water_marks(self, current: dict[int, ProcessSample]) -> None:
        """Take in the kernel's marks, which catch spikes between samples, but only those of single processes."""
        for sample in current.values():
            self.peak = max(self.peak, sample.peak_resident)
        # The mark of a dead process starts at the size of the process that forked it.
        if self._tree.reaped_peak > self._inherited + _SLACK_BYTES:
            self.peak = max(self.peak, self._tree.reaped_peak)

    def _with_memory_of_their_own(self, samples: list[ProcessSample]) -> list[ProcessSample]:
        """Leave out the children that are between vfork and exec, which show their parent's memory as their own."""
        seen_before = self._seen
        self._seen = {sample.pid for sample in samples}
        sizes = {sample.pid: (sample.resident, sample.anonymous) for sample in samples}

        def may_be_borrowed(sample: ProcessSample) -> bool:
            if not sample.only_forked or sample.parent not in sizes:
                return False
            return sample.pid not in seen_before or sizes[sample.parent] == sizes[sample.pid]

        return [sample for sample in samples if sample.resident and not may_be_borrowed(sample)]

    def _count_exactly(self, samples: list[ProcessSample]) -> None:
        started = time.thread_time()
        shares = [self._tree.sharing(sample.pid) for sample in samples]
        # This slows the planner too, so it gets a tenth of the time, or half where the limit may have been passed.
        pause = 1 if self._limit and self.resident > self._limit else 9
        self._next_exact_count = time.monotonic() + pause * (time.thread_time() - started)
        for before in samples:
            after = self._tree.sample(before.pid)
            if after is None or after.resident < 0.9 * before.resident:
                return  # pages that it let go of meanwhile may have been counted for another process as well
        proportional = sum(share.proportional for share in shares)
        # This one also holds the pages that are shared with processes outside the tree.
        around_one = sum(share.private for share in shares) + max(share.resident - share.private for share in shares)
        total = max(proportional, around_one)
        self.peak = max(self.peak, total)
        self._offset = total - sum(share.anonymous for share in shares)


def _most_anonymous(previous: dict[int, ProcessSample], current: dict[int, ProcessSample]) -> int:
    """The sum now, or at a spike since the previous sample, which a risen high-water mark gives away."""
    least = {pid: min(now.anonymous, previous[pid].anonymous) for pid, now in current.items()}
    most = sum(now.anonymous for now in current.values())
    for pid, now in current.items():
        if now.peak_resident > previous[pid].peak_resident:
            others = sum(least.values()) - least[pid]
            spike = now.anonymous + now.peak_resident - now.resident
            most = max(most, others + spike)
    return most
