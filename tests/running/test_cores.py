"""`cfgs.cores`: who gets which CPUs, on machines that are made up and on this one."""

import itertools
import os
import sys
import threading
from contextlib import ExitStack

import pytest

from pytest_plannerbench.errors import UserError
from pytest_plannerbench.running.cores import Cpu, allot, check_cores, reserved_cpus, runs_share_cores

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux pins processes")


def machine(packages, cores, threads):
    """Numbered as Linux does on x86: every core's first thread, and then every second one."""
    places = itertools.product(range(threads), range(packages), range(cores))
    return [Cpu(package, core, number) for number, (_, package, core) in enumerate(places)]


@pytest.mark.parametrize(
    ("cpus", "runs", "size", "expected"),
    [
        (machine(1, 4, 2), 4, 1, [(0,), (1,), (2,), (3,)]),
        (machine(1, 4, 2), 2, 2, [(0, 1), (2, 3)]),
        (machine(1, 4, 2), 3, 2, [(0, 4), (1, 5), (2, 6)]),
        (machine(1, 4, 2), 5, 1, [(0,), (4,), (1,), (2,), (3,)]),
        (machine(2, 3, 1), 2, 2, [(0, 1), (3, 4)]),
        (machine(2, 3, 1), 3, 2, [(0, 1), (2, 3), (4, 5)]),
        ([Cpu(0, 6, 6), Cpu(0, 6, 7), Cpu(0, 10, 10)], 2, 1, [(6,), (10,)]),
        (machine(1, 2, 2), 5, 1, []),
    ],
    ids=[
        "a core each",
        "two cores each",
        "hyperthreads within a run",
        "as few shared cores as can be",
        "within packages",
        "across packages if need be",
        "only what the process was given",
        "too many",
    ],
)
def test_allotting(cpus, runs, size, expected):
    assert allot(cpus, runs, size) == expected


@pytest.mark.parametrize("cpus", [machine(2, 3, 2), machine(1, 3, 4), machine(2, 4, 2)[3:13]])
def test_whatever_fits_gets_cpus_of_its_own(cpus):
    for size in range(1, len(cpus) + 1):
        for runs in range(1, len(cpus) // size + 1):
            sets = allot(cpus, runs, size)
            used = set(itertools.chain(*sets))
            assert [len(cpu_set) for cpu_set in sets] == [size] * runs
            assert len(used) == runs * size
            assert used <= {cpu.number for cpu in cpus}


def test_sharing_a_physical_core_is_noticed():
    cpus = machine(1, 4, 2)
    assert not runs_share_cores(cpus, allot(cpus, 4, 2))
    assert runs_share_cores(cpus, allot(cpus, 5, 1))


@on_linux
def test_more_workers_than_fit_are_refused():
    count = len(os.sched_getaffinity(0))
    assert check_cores(None, count + 1) == []
    assert check_cores(count, 1) == []
    with pytest.raises(UserError, match=f"Use -n {count} or fewer"):
        check_cores(1, count + 1)
    with pytest.raises(UserError, match=f"may use only {count}"):
        check_cores(count + 1, 1)


@on_linux
def test_runs_of_one_sweep_never_share_a_cpu(tmp_path):
    given = os.sched_getaffinity(0)
    late = []

    def one_more():
        with reserved_cpus(1, str(tmp_path)) as cpus:
            late.append(cpus)

    thread = threading.Thread(target=one_more)
    with ExitStack() as stack:
        held = [stack.enter_context(reserved_cpus(1, str(tmp_path))) for _ in given]
        assert set(itertools.chain(*held)) == given
        with reserved_cpus(1, str(tmp_path / "another sweep")) as cpus:
            assert len(cpus) == 1
        thread.start()
        thread.join(0.2)
        assert late == []
    thread.join()
    assert len(late) == 1


@on_linux
def test_a_sweep_pins_its_runs_and_refuses_too_many_workers(bench):
    bench.configure(cores=1)
    bench.add_planner("a", "print('cpus', len(os.sched_getaffinity(0))); write()", patterns={"cpus": r"cpus (\d+)"})
    too_many = len(os.sched_getaffinity(0)) + 1
    assert "cfgs.cores" in bench.pytest("-n", too_many, code=4)
    bench.pytest()
    assert bench.results()["a", "p1"]["stats"] == {"cpus": 1}
