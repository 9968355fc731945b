"""Whoever is killed, no planner or scratch folder remains, and no finished result is lost."""

import resource
import signal
import subprocess
import sys
from contextlib import contextmanager

import psutil
import pytest
from bench import alive, eventually

from pytest_plannerbench.running.helper_process import HelperDied, HelperProcess
from pytest_plannerbench.running.supervisor.pid_file import kill_listed
from pytest_plannerbench.running.supervisor.procfs import start_time

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux lets a process adopt its orphans")

HANGS = "daemon(); trace(); hang()"


@contextmanager
def sweep(bench, *options, processes=2):
    """Yields pytest's process and the planner's first, once the planner is under way."""
    before = len(bench.started())
    command = bench.pytest_command(*options)
    with subprocess.Popen(command, cwd=bench.root, env=bench.env, stdout=subprocess.DEVNULL) as session:
        try:
            assert eventually(lambda: len(bench.started()) == before + processes)
            yield (
                session,
                psutil.Process(min(bench.started()[before:], key=lambda pid: len(psutil.Process(pid).parents()))),
            )
            assert eventually(lambda: not any(map(alive, bench.started())), 20)
            session.wait(60)
        finally:
            session.kill()


def assert_killed(bench):
    assert eventually(lambda: not bench.leftovers())
    assert bench.results()["a", "p1"]["status"] == "KILLED"


@pytest.mark.parametrize(("stop", "workers"), [("SIGINT", 0), ("SIGINT", 1), ("SIGTERM", 0), ("SIGKILL", 1)])
def test_pytest_is_stopped(bench, stop, workers):
    bench.add_planner("a", HANGS)
    with sweep(bench, "-n", workers) as (session, _):
        session.send_signal(signal.Signals[stop])
    assert_killed(bench)


@pytest.mark.parametrize(
    ("generation", "stop"), [(0, "SIGKILL"), (0, "SIGTERM"), (2, "SIGKILL")], ids=["supervisor", "scheduler", "worker"]
)
def test_the_sweep_goes_on_when_a_helper_dies(bench, generation, stop):
    bench.add_planner("a", HANGS)
    bench.add_planner("b", "write()")
    with sweep(bench, "-n", 1) as (session, planner):
        planner.parents()[generation].send_signal(signal.Signals[stop])
    assert_killed(bench)
    assert (session.returncode, bench.results()["b", "p1"]["status"]) == (1, "SOLVED")


@pytest.mark.parametrize("stop", ["SIGKILL", "SIGTERM"])
def test_a_run_ends_with_its_guardian(bench, stop):
    bench.add_planner("a", HANGS)
    with sweep(bench) as (_, planner):
        planner.parents()[1].send_signal(signal.Signals[stop])
    assert_killed(bench)


def test_a_suspended_supervisor_does_not_hold_the_session(bench):
    bench.add_planner("a", HANGS)
    with sweep(bench) as (session, planner):
        planner.parent().suspend()
        session.send_signal(signal.SIGINT)
    assert_killed(bench)


def test_the_next_session_clears_up_where_nobody_was_left(bench):
    bench.add_planner("a", HANGS)
    bench.add_planner("b", "write()")
    with sweep(bench) as (_, planner):
        assert eventually(lambda: any(pid_file.read_text() for pid_file in bench.sandbox.glob("running/*.pids")))
        everyone = planner.parents()[:3]
        # Or whoever kills pytest by name would leave nobody either.
        assert not any("pytest" in word for helper in everyone[:2] for word in helper.cmdline()[1:])
        for number in (signal.SIGSTOP, signal.SIGKILL):
            for process in everyone:
                process.send_signal(number)
        assert bench.leftovers()
        bench.pytest("exp/planners/b.json")
    assert_killed(bench)


def test_a_validator_that_dies_once_costs_no_verdict(bench, monkeypatch):
    receive, victims = HelperProcess.receive, []

    def die_first(helper, seconds=None, lifeline=None):
        if seconds and not victims:  # only the validator is waited for with a deadline
            victims.append(helper)
            raise HelperDied(helper.close(kill=True))
        return receive(helper, seconds, lifeline)

    monkeypatch.setattr(HelperProcess, "receive", die_first)
    assert (bench.solve("write()").status, len(victims)) == ("SOLVED", 1)


def test_a_process_that_only_reuses_an_id_is_spared(bench):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as stranger:
        kill_listed(bench.write("run.pids", f"{stranger.pid} {start_time(stranger.pid)}0\n{stranger.pid}"))
    assert stranger.returncode == 0


def test_an_interrupted_run_never_replaces_a_finished_result(bench):
    bench.add_planner("a", "trace(); write() if len(open(os.environ['TRACE']).readlines()) == 1 else hang()")
    bench.pytest()
    finished = bench.results()
    with sweep(bench, processes=1) as (session, _):
        session.terminate()
    assert eventually(lambda: not bench.leftovers())
    assert bench.results() == finished


def test_two_sessions_share_a_sandbox(bench):
    waits = """
        trace()
        for _ in range(2000):
            time.sleep(0 if os.path.exists(os.environ["TRACE"] + ".go") else 0.02)
        write()
    """
    bench.add_planner("first", waits)
    bench.add_planner("second", "write()")
    with sweep(bench, "-k", "first", processes=1):
        bench.pytest("-k", "second")
        bench.write("trace.go", "")
    assert {tag: row["solved"] for tag, row in bench.summary().items()} == {"first": 1, "second": 1}


@pytest.mark.parametrize("workers", [0, 1])
def test_a_failed_write_stops_the_sweep(bench, workers):
    """A limit on file size fails writes as a full disk does, and needs no mount."""
    bench.add_problems(6)
    bench.add_planner("a", "trace(); print('x' * 200_000); write()")
    done = subprocess.run(
        bench.pytest_command("-n", workers),
        cwd=bench.root,
        env=bench.env | {"PYTHONDONTWRITEBYTECODE": "1"},
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000)),
    )
    assert (done.returncode != 0, "cannot write" in done.stdout, "Traceback" in done.stdout) == (True, True, False)
    assert len(bench.started()) < 3
    assert (bench.results(), bench.leftovers()) == ({}, [])
    assert not any(map(alive, bench.started()))
