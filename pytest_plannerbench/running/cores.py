"""`cfgs.cores`: the CPUs that each run has to itself."""

import os
import socket
import time
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from errno import EADDRINUSE
from functools import cache
from pathlib import Path
from typing import NamedTuple

from pytest_plannerbench.common.errors import UserError

# The numbers of the CPUs that one run is pinned to.
CpuSet = tuple[int, ...]

_RETRY_SECONDS = 0.05


class Cpu(NamedTuple):
    """A logical CPU. Those with the same package and core are hyperthreads of one physical core."""

    package: int
    core: int
    number: int


def allot(cpus: Sequence[Cpu], runs: int, size: int) -> list[CpuSet]:
    """Give `size` CPUs to each of `runs` runs, or return nothing if there are too few.

    The first way that fits is taken: a physical core for every CPU; hyperthreads that share a core only within a run;
    runs that share physical cores. In the first two, a run stays within one package where it can.
    """
    if runs * size > len(cpus):
        return []
    cores = _physical_cores(cpus)
    for threads_a_core in range(1, max(map(len, cores)) + 1):
        for within_packages in (True, False):
            sets = _sets_of_whole_cores(cores, size, threads_a_core, within_packages)
            if len(sets) >= runs:
                return sets[:runs]
    # Every core's first thread is used before any second one.
    by_thread = sorted((thread, cpu) for core in cores for thread, cpu in enumerate(core))
    chosen = sorted(cpu for _, cpu in by_thread[: runs * size])
    return [_numbers(chosen[start : start + size]) for start in range(0, len(chosen), size)]


def _physical_cores(cpus: Sequence[Cpu]) -> list[list[Cpu]]:
    cores: dict[tuple[int, int], list[Cpu]] = {}
    for cpu in sorted(cpus):
        cores.setdefault((cpu.package, cpu.core), []).append(cpu)
    return list(cores.values())


def _sets_of_whole_cores(cores: list[list[Cpu]], size: int, threads_a_core: int, within_packages: bool) -> list[CpuSet]:
    """As many sets as can be made when no two of them have threads of the same core."""
    sets = []
    gathered: list[Cpu] = []
    for core in cores:
        if within_packages and gathered and gathered[0].package != core[0].package:
            gathered = []
        gathered += core[:threads_a_core]
        if len(gathered) >= size:
            sets.append(_numbers(gathered[:size]))
            gathered = []
    return sets


def _numbers(cpus: list[Cpu]) -> CpuSet:
    return tuple(sorted(cpu.number for cpu in cpus))


@cache
def given_cpus() -> tuple[Cpu, ...]:
    """The CPUs that this process may use, as `taskset`, Slurm or a container has left them."""
    if not hasattr(os, "sched_getaffinity"):
        raise UserError("cfgs.cores: only Linux can pin a run to CPUs. Remove the key from exp-details.json.")
    return tuple(_read_cpu(number) for number in sorted(os.sched_getaffinity(0)))


def _read_cpu(number: int) -> Cpu:
    topology = Path(f"/sys/devices/system/cpu/cpu{number}/topology")
    if not topology.is_dir():
        return Cpu(0, number, number)
    package = int((topology / "physical_package_id").read_text())
    # A list such as "0,64" or "0-1". Its first CPU names the core, since `core_id` can repeat within a package.
    siblings = (topology / "thread_siblings_list").read_text()
    core = int(siblings.replace("-", ",").split(",")[0])
    return Cpu(package, core, number)


def check_cores(size: int | None, workers: int) -> list[str]:
    """Refuse more workers than fit, and return a warning if their runs would share physical cores."""
    if size is None:
        return []
    cpus = given_cpus()
    fitting = len(cpus) // size
    if fitting == 0:
        raise UserError(
            f"cfgs.cores: a run is to have {size} CPUs, and this process may use only {len(cpus)}. "
            "Lower it in exp-details.json, or ask your scheduler for more CPUs."
        )
    if workers > fitting:
        raise UserError(
            f"cfgs.cores: {workers} workers with {size} each need {workers * size} CPUs, and this process may use only "
            f"{len(cpus)}. Use -n {fitting} or fewer, or lower cfgs.cores in exp-details.json."
        )
    if runs_share_cores(cpus, allot(cpus, workers, size)):
        return [
            f"{workers} workers share {len(_physical_cores(cpus))} physical cores: runs on hyperthreads of one core "
            "slow each other down. For times that you publish, use fewer workers."
        ]
    return []


def runs_share_cores(cpus: Sequence[Cpu], sets: list[CpuSet]) -> bool:
    """Whether any physical core has threads in two of the sets."""
    for core in _physical_cores(cpus):
        threads = {cpu.number for cpu in core}
        if sum(1 for cpu_set in sets if threads.intersection(cpu_set)) > 1:
            return True
    return False


@contextmanager
def reserved_cpus(size: int | None, sandbox_dir: str) -> Iterator[CpuSet]:
    """Hold `size` CPUs that no other run for this sandbox has on this machine; none if `size` is None.

    Sets are reserved and not numbered by worker, since shards and a worker that replaces a dead one have no number of
    their own. CPUs that another sweep holds are avoided while there are others. If this sweep holds all, it waits.
    """
    if size is None:
        yield ()
        return
    sweep = f"sweep-{zlib.crc32(os.fsencode(os.path.realpath(sandbox_dir)))}"
    workers = int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", 1))
    candidates = _candidates(size, workers)
    while True:
        for scopes in ([sweep, "machine"], [sweep]):
            for cpu_set in candidates:
                names = [f"plannerbench-{scope}-cpu-{number}" for scope in scopes for number in cpu_set]
                with ExitStack() as held:
                    if all(_reserve(name, held) for name in names):
                        yield cpu_set
                        return
        time.sleep(_RETRY_SECONDS)


@cache
def _candidates(size: int, workers: int) -> list[CpuSet]:
    """The sets to try, best first: those for this many workers, and then those that more runs would get."""
    check_cores(size, 1)
    cpus = given_cpus()
    fitting = len(cpus) // size
    sets = []
    for runs in range(min(workers, fitting), fitting + 1):
        sets += allot(cpus, runs, size)
    return list(dict.fromkeys(sets))


def _reserve(name: str, held: ExitStack) -> bool:
    """Take a name that only one process can have. It is an abstract socket's, so no kill leaves it taken."""
    holder = held.enter_context(socket.socket(socket.AF_UNIX))
    try:
        holder.bind(f"\0{name}")
    except OSError as error:
        if error.errno != EADDRINUSE:
            raise
        return False
    return True
