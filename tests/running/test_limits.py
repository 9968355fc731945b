"""Limits and measurements, against what the planner's own processes can see of themselves."""

import os
import subprocess
import sys

import pytest
from bench import alive, scripted

from pytest_plannerbench.running.host import crowding_warnings, memory_mb, usable_cores
from pytest_plannerbench.running.supervisor.tree import PortableTree

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="limits are best-effort off Linux")


def test_a_tree_that_ignores_sigterm_is_stopped(bench):
    result = bench.solve("daemon(); trace(); hang()", seconds=1)
    assert result.status == "TIMEOUT"
    assert result.run.stopped_at == "time"
    assert result.timings.total_seconds >= 1
    assert [alive(pid) for pid in bench.started()] == [False, False]


def test_nothing_written_after_the_limit_counts(bench):
    script = "signal.signal(signal.SIGTERM, lambda *_: (write(), print('n 5', flush=True), trace())); time.sleep(40)"
    result = bench.solve(scripted(script, patterns={"n": r"n (\d+)"}), seconds=1)
    assert result.status == "TIMEOUT"
    assert result.plans == []
    assert result.stats == {}


def test_the_cpu_clock_counts_the_tree_and_not_waiting(bench):
    assert bench.solve("time.sleep(0.6); write()", seconds=0.4, clock="cpu").status == "SOLVED"
    result = bench.solve("children(4, lambda: burn(0.3)); write()", seconds=0.5, clock="cpu")
    assert result.status == "TIMEOUT"
    assert result.timings.cpu_seconds >= 0.5


def test_cpu_time_agrees_with_the_kernel(bench):
    script = """
        import resource
        children(8, lambda: burn(0.1)); write()
        print("cpu", time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]), flush=True)
        os._exit(0)
    """
    result = bench.solve(scripted(script, patterns={"cpu": r"cpu (\S+)"}))
    assert result.timings.cpu_seconds == pytest.approx(result.stats["cpu"], rel=0.03)


def test_ignoring_sigchld_does_not_hide_cpu_time(bench):
    script = """
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        out, into = os.pipe()
        child(lambda: (burn(0.4), time.sleep(0.3)))
        os.close(into); os.read(out, 1); write()
    """
    assert bench.solve(script).timings.cpu_seconds > 0.4


# Each child says when it has its memory, and keeps it until all of them have.
_TOGETHER = """
def together(count, megabytes):
    ready, release = os.pipe(), os.pipe()
    def hold():
        block = fill(megabytes); os.write(ready[1], b"."); os.read(release[0], 1)
    pids = [child(hold) for _ in range(count)]
    for _ in pids: os.read(ready[0], 1)
    time.sleep(0.7); os.write(release[1], b"." * count)
    for pid in pids: os.waitpid(pid, 0)
"""


@pytest.mark.parametrize(
    ("script", "megabytes"),
    [
        (_TOGETHER + "together(2, 100)", 200),
        (_TOGETHER + "shared = fill(200); together(3, 0)", 200),
        ("fill(200)", 200),
        ("import subprocess; block = fill(200)\nfor _ in range(100): subprocess.run('true')", 200),
    ],
    ids=["children add up", "shared pages count once", "a spike", "vfork"],
)
def test_peak_memory(bench, script, megabytes):
    result = bench.solve(f"{script}\nwrite()", megabytes=300)
    assert result.status == "SOLVED"
    assert megabytes <= result.metrics.peak_memory_mb <= megabytes + 25


def test_peak_memory_is_not_that_of_the_session(bench):
    assert bench.solve({"command": ["true"]}).metrics.peak_memory_mb < 15


_WITHOUT_ITS_FIRST_THREAD = """
import ctypes, threading
def work():
    time.sleep(0.1); block = fill(220); time.sleep(10); write(); os._exit(0)
threading.Thread(target=work).start(); ctypes.CDLL(None).pthread_exit(0)
"""


@pytest.mark.parametrize(
    "script", [_TOGETHER + "together(3, 80)", "fill(220)", _WITHOUT_ITS_FIRST_THREAD], ids=["tree", "spike", "thread"]
)
def test_the_memory_limit(bench, script):
    result = bench.solve(f"{script}\nwrite()", megabytes=200)
    assert result.status == "MEMOUT"
    assert result.run.stopped_at == "memory"


def test_rlimits_stand_behind_the_supervisor(bench):
    script = "import resource as r; print('limits', r.getrlimit(r.RLIMIT_DATA)[0] >> 20, r.getrlimit(r.RLIMIT_CPU)[0])"
    result = bench.solve(script, seconds=10, megabytes=100, clock="cpu")
    data, cpu = map(int, result.logs[0].split()[1:])
    assert 100 < data < 1000 + 64 * os.cpu_count()
    assert 10 < cpu < 20


def test_a_planner_s_locked_folders_are_removed(bench):
    keep = bench.write("precious/file", "kept")
    bench.solve(f"os.makedirs('a/b'); os.chmod('a', 0); os.symlink({str(keep.parent)!r}, 'link'); write()")
    assert bench.leftovers() == []
    assert keep.read_text() == "kept"


def test_folders_deeper_than_the_longest_path_are_removed(bench):
    result = bench.solve("write()\nfor _ in range(50): os.mkdir('d' * 100); os.chdir('d' * 100)")
    assert result.status == "SOLVED"
    assert bench.leftovers() == []


def test_the_portable_tree_finds_and_measures_descendants():
    script = "import subprocess as s; p = s.Popen('cat', stdin=0); print(p.pid, flush=True); p.wait()"
    with subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as parent:
        grandchild = int(parent.stdout.readline())
        resident = {sample.pid: sample.resident for sample in PortableTree().samples()}
    assert resident[parent.pid] > resident[grandchild] > 0
    assert os.getpid() not in resident


def test_crowding_is_warned_of():
    assert crowding_warnings(usable_cores(), 1) == []
    assert "cores" in crowding_warnings(usable_cores() + 1, 1)[0]
    assert "memory" in crowding_warnings(1, memory_mb() + 1)[0]
