"""The machine that a result was measured on."""

import os
import subprocess
import sys
from functools import cache

from pytest_plannerbench.common.files import MB


@cache
def cpu_model() -> str:
    """The processor's name, as its maker gives it."""
    if sys.platform == "darwin":
        ask = ["/usr/sbin/sysctl", "-n", "machdep.cpu.brand_string"]
        return subprocess.run(ask, capture_output=True, text=True, check=False).stdout.strip() or os.uname().machine
    with open("/proc/cpuinfo") as file:
        first_block = file.read(8192).partition("\n\n")[0]
    first = {}
    for line in first_block.splitlines():
        key, _, value = line.partition(":")
        first[key.strip()] = value.strip()
    # Arm has no model name, only numbers for the maker and the part.
    parts = (os.uname().machine, first.get("CPU implementer"), first.get("CPU part"))
    return first.get("model name") or " ".join(filter(None, parts))


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def memory_mb() -> int:
    """The machine's memory, or less where a container caps it."""
    total = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    if os.access("/sys/fs/cgroup/memory.max", os.R_OK):
        with open("/sys/fs/cgroup/memory.max") as file:
            cap = file.read().strip()
        if cap.isdigit():
            total = min(total, int(cap))
    return total // MB


def crowding_warnings(workers: int, memory_limit_mb: int) -> list[str]:
    """Warnings that planners which run side by side would distort each other's results."""
    warnings = []
    if workers > usable_cores():
        warnings.append(
            f"{workers} workers exceed the {usable_cores()} cores: planners will slow each other down. "
            f"For times that you publish, use -n {usable_cores()} or fewer."
        )
    if workers * memory_limit_mb > memory_mb():
        warnings.append(
            f"the memory limits together ({workers} x {memory_limit_mb} MB) exceed the machine's {memory_mb()} MB: "
            "it may swap, or kill a planner that is within its limit. Lower memorylimit or the number of workers."
        )
    return warnings
