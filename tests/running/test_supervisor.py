"""What the supervisor records of planners that are awkward to measure, and of runs that the machine disturbs."""

import os
import resource
import shutil
import signal
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path

import psutil
import pytest
from bench import alive, eventually, require_tool, scripted
from running.supervised import Supervised

from pytest_plannerbench.running.supervisor.delay_meter import seconds_lost

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="limits are best-effort off Linux")

MB = 2**20
GOOD = b"(go hall study)\n(go study attic)\n"
TRUE = [shutil.which("true")]


@pytest.fixture
def supervised(tmp_path):
    supervised = Supervised(tmp_path)
    yield supervised
    supervised.helper.close()


@pytest.mark.parametrize(("plans", "size"), [(10, 4 * MB), (2000, 10_000)], ids=["long plans", "many plans"])
def test_a_peak_does_not_depend_on_the_run_before(supervised, plans, size):
    alone = supervised.run(TRUE).peak_bytes
    supervised.run(f"for n in range({plans}): write(str(n) + 'x' * {size}, f'.{{n}}')")
    assert supervised.run(TRUE).peak_bytes == pytest.approx(alone, abs=1.5 * MB)


def test_a_supervisor_that_took_over_can_be_stopped(supervised):
    supervised.run("for n in range(2000): write(str(n) + 'x' * 10_000, f'.{n}')")
    supervised.start("trace(); hang()")
    planner_of(supervised).parent().terminate()
    assert supervised.finish().stop == "outside"


def test_a_peak_is_never_zero(supervised):
    leaves_a_child = [shutil.which("sh"), "-c", "sleep 5 &"]
    for command in (TRUE, leaves_a_child) * 20:
        assert MB < supervised.run(command).peak_bytes < 20 * MB


@pytest.mark.parametrize(
    "save", ["write(suffix='.new'); os.rename('plan.new', 'plan')", "write()"], ids=["renamed", "in place"]
)
def test_a_plan_that_is_saved_again_and_again_is_dated_by_its_first_version(supervised, save):
    script = f"""
        for _ in range(600):
            {save}
            time.sleep(0.001)
        write("")
    """
    measured = supervised.run(script)
    (snapshot,) = [snapshot for snapshot in measured.snapshots if snapshot.content == GOOD]
    assert snapshot.moment.wall < measured.moment.wall - 0.3


def test_a_plan_that_grows_is_one_plan(supervised):
    script = """
        with open(plan, "w") as file:
            for _ in range(100):
                print("(go hall study)", file=file, flush=True)
                time.sleep(0.002)
    """
    (snapshot,) = supervised.run(script).snapshots
    assert snapshot.content.count(b"\n") == 100
    assert snapshot.moment.wall > 0.2


@pytest.mark.parametrize("language", ["Python", "C"])
def test_a_printed_plan_needs_no_flush(supervised, language):
    prints = {"Python": "print(GOOD, end='')", "C": "import ctypes; ctypes.CDLL(None).printf(GOOD.encode())"}
    measured = supervised.run(f"{prints[language]}; os.kill(os.getpid(), signal.SIGKILL)", capture_stdout=True)
    assert Path(supervised.paths.stdout).read_bytes() == GOOD
    assert measured.stdout_marks[-1][0] == len(GOOD)


def test_standard_output_arrives_whole_and_unchanged(supervised):
    measured = supervised.run("sys.stdout.buffer.write(bytes(range(256)) * 4000)", capture_stdout=True)
    assert Path(supervised.paths.stdout).read_bytes() == bytes(range(256)) * 4000
    assert measured.output_bytes == 256 * 4000


def test_a_planner_inherits_no_ignored_signal(supervised):
    supervised.run([shutil.which("grep"), "SigIgn", "/proc/self/status"])
    ignored = int(Path(supervised.paths.output).read_text().split()[1], 16)
    for number in (signal.SIGPIPE, signal.SIGXFSZ, signal.SIGTERM, signal.SIGINT, signal.SIGCHLD):
        assert not ignored & (1 << (number - 1))


def test_ignoring_sigchld_is_stated(supervised):
    assert supervised.run("children(2, lambda: burn(0.1))").caveats == ()
    (caveat,) = supervised.run("signal.signal(signal.SIGCHLD, signal.SIG_IGN); time.sleep(0.5)").caveats
    assert "SIGCHLD" in caveat


def test_a_session_with_over_1024_open_files(tmp_path):
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    with ExitStack() as stack:
        resource.setrlimit(resource.RLIMIT_NOFILE, (2048, limits[1]))
        stack.callback(resource.setrlimit, resource.RLIMIT_NOFILE, limits)
        for _ in range(1100):
            stack.enter_context(open(os.devnull))
        supervised = Supervised(tmp_path)
        stack.callback(supervised.helper.close)
        assert supervised.run(TRUE).returncode == 0


def test_a_job_is_pinned_with_its_children(supervised):
    cpu = max(os.sched_getaffinity(0))
    supervised.run("children(1, lambda: print(os.sched_getaffinity(0), flush=True))", cpus=(cpu,))
    assert Path(supervised.paths.output).read_text() == f"{{{cpu}}}\n"


@contextmanager
def busy(cpu):
    """Keeps a CPU busy, for 20 s at most."""
    script = f"os.sched_setaffinity(0, [{cpu}]); signal.alarm(20); print(flush=True); burn(20)"
    with subprocess.Popen(scripted(script)["command"], stdout=subprocess.PIPE) as hog:
        try:
            hog.stdout.readline()
            yield
        finally:
            hog.kill()


def planner_of(supervised):
    trace = supervised.root / "trace"
    assert eventually(lambda: trace.exists() and trace.read_text())
    return psutil.Process(int(trace.read_text()))


def test_waiting_for_a_core_disturbs_only_a_run_that_reaches_the_wall_limit(supervised):
    cpu = max(os.sched_getaffinity(0))
    with busy(cpu):
        timed_out = supervised.run("burn(20)", seconds=1, cpus=(cpu,))
        finished = supervised.run("burn(0.2)", cpus=(cpu,))
        out_of_cpu_time = supervised.run("burn(20)", cpu_seconds=0.2, cpus=(cpu,))
    assert "waited for a core" in timed_out.disturbed
    assert finished.disturbed is None
    assert out_of_cpu_time.stop == "time"
    assert out_of_cpu_time.disturbed is None


def test_a_planner_that_sleeps_is_not_disturbed(supervised):
    measured = supervised.run([shutil.which("sleep"), "20"], seconds=2)
    assert measured.stop == "time"
    assert measured.disturbed is None


@pytest.mark.parametrize(
    ("used", "waited", "cpus", "lost"),
    [(1, 0, 4, 0), (0.25, 0.75, 4, 0.75), (2, 6, 2, 0), (1, 7, 2, 0.5), (2, 2, 8, 0.5), (0.1, 0.1, 1, 0.1)],
    ids=["alone", "starved", "its own threads", "threads on half the cores", "four at half speed", "mostly asleep"],
)
def test_the_time_that_waiting_costs(used, waited, cpus, lost):
    assert seconds_lost(1, used, waited, cpus) == pytest.approx(lost)


def test_a_suspended_planner_is_disturbed(supervised):
    measured = supervised.run([shutil.which("sh"), "-c", "kill -STOP $$"], seconds=1)
    assert "paused" in measured.disturbed


def test_a_run_that_reaches_its_cpu_limit_after_a_pause_is_disturbed(supervised):
    pausing = "(sleep 1; kill -CONT $$) & kill -STOP $$; while :; do :; done"
    measured = supervised.run([shutil.which("sh"), "-c", pausing], cpu_seconds=0.2)
    assert measured.moment.cpu >= 0.2
    assert "paused" in measured.disturbed


def test_a_run_that_is_suspended_with_its_supervisor_is_disturbed(supervised):
    supervised.start([shutil.which("sh"), "-c", 'echo $$ > "$TRACE"; exec sleep 20'], seconds=2)
    planner = planner_of(supervised)
    job = [planner.parent(), planner]
    for process in job:
        process.suspend()
    with pytest.raises(TimeoutError):
        supervised.helper.receive(2)
    for process in reversed(job):
        process.resume()
    assert "paused" in supervised.finish().disturbed


_ON_A_SMALL_DISK = """
import os, pathlib, sys
from running.supervised import Supervised
supervised = Supervised(pathlib.Path(sys.argv[1]))
measured = supervised.run(sys.argv[2])
with open(supervised.paths.output) as log:
    print(measured.disturbed, log.read()[-20:], sep="|")
supervised.helper.close()
"""
_FILLS = """
def fill_disk():
    with open("scratch", "wb", buffering=0) as file:
        file.write(bytes(8 << 20))
"""


@pytest.fixture
def on_a_small_disk(tmp_path):
    """Runs a script on a disk of 4 MB, which no other process sees. Returns `disturbed` and the end of the log."""
    require_tool("unshare")
    mounting = ["unshare", "-rm", "sh", "-c", 'mount -t tmpfs -o size=4m small "$0" && exec "$@"', tmp_path]
    if subprocess.run([*mounting, "true"], check=False).returncode:
        pytest.skip("this user cannot mount a file system in a namespace")

    def run(script):
        command = [*mounting, sys.executable, "-c", _ON_A_SMALL_DISK, tmp_path, _FILLS + script]
        env = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
        return subprocess.check_output(command, env=env, text=True).strip().split("|")

    return run


@pytest.mark.parametrize(
    ("script", "last_words"),
    [
        ("fill_disk(); print('gave up')", "gave up"),
        ("fill_disk(); os.unlink('scratch'); sys.exit(1)", ""),
        ("fill_disk(); os.unlink('scratch'); print(os.strerror(28))", "left on device"),
        ("print('x' * (6 << 20), 'done')", "done"),
    ],
    ids=["files left", "silent failure", "complaint", "its own output"],
)
def test_a_full_disk_disturbs_a_run_and_its_log_is_kept(on_a_small_disk, script, last_words):
    disturbed, log = on_a_small_disk(script)
    assert "full" in disturbed
    assert log.endswith(last_words)


def test_a_failure_on_a_disk_with_room_is_the_planner_s_own(on_a_small_disk):
    disturbed, _ = on_a_small_disk("write('x' * (1 << 20)); sys.exit(1)")
    assert disturbed == "None"


def test_a_small_planner_that_lives_long_enough_gets_its_own_peak(supervised):
    short = supervised.run(TRUE).peak_bytes
    assert MB / 2 < supervised.run([shutil.which("sleep"), "1"]).peak_bytes < short / 2


def test_a_planner_ends_when_its_supervisor_and_the_guardian_are_killed_together(supervised):
    supervised.start("trace(); hang()")
    planner = planner_of(supervised)
    helpers = planner.parents()[:2]
    for number in (signal.SIGSTOP, signal.SIGKILL):
        for process in helpers:
            process.send_signal(number)
    assert eventually(lambda: not alive(planner.pid), 10)


def test_a_run_leaves_its_supervisor_as_it_was(supervised):
    state = "print(os.sched_getaffinity(0), open('/proc/self/limits').read())"
    supervised.run(state, seconds=0)
    before = Path(supervised.paths.output).read_text()
    supervised.run(TRUE, cpu_seconds=1, memory_bytes=50 * MB, cpus=(max(os.sched_getaffinity(0)),))
    assert supervised.run(["/no/such/program"], memory_bytes=50 * MB).returncode == 127
    assert "cannot start /no/such/program" in Path(supervised.paths.output).read_text()
    supervised.run(state, seconds=0)
    assert Path(supervised.paths.output).read_text() == before
